//! The findings that the user has dismissed, and the edits that can be made to that list.

use serde::{Deserialize, Serialize};

use super::anchor::Anchor;
use super::wording::Wording;

const MOST_REWORDINGS: usize = 20;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dismissal {
    /// The finding's. Claims with one summary about identical lines of one file can share it.
    pub id: String,
    pub kind: Kind,
    pub reason: Option<String>,
    /// The general rule behind the finding, if an amplifier derived one.
    pub rule: Option<String>,
    /// When it was dismissed, in RFC 3339.
    pub dismissed: String,
    /// Where the code was then. Only the anchor is used to find it.
    pub line: u32,
    pub anchor: Anchor,
    pub wording: Wording,
    /// Other wordings that the matcher has confirmed, newest last.
    pub rewordings: Vec<Wording>,
}

impl Dismissal {
    pub fn is_worded_as(&self, wording: &Wording) -> bool {
        let mut known = self.rewordings.iter().chain([&self.wording]);
        known.any(|known| known.is_same(wording))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// The claim is wrong, and so is its rule.
    NotReal,
    /// This instance may stay, and the rule holds.
    WontFix,
}

impl Kind {
    pub fn label(self) -> &'static str {
        match self {
            Self::NotReal => "not-real",
            Self::WontFix => "wont-fix",
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "edit", rename_all = "kebab-case")]
pub enum Edit {
    Add {
        dismissal: Box<Dismissal>,
    },
    Undo {
        id: String,
    },
    Reword {
        id: String,
        dismissed: String,
        wording: Wording,
    },
}

impl Edit {
    /// `dismissals` are oldest first.
    pub fn apply(&self, dismissals: &mut Vec<Dismissal>) {
        match self {
            Self::Add { dismissal } => {
                let mut new = Dismissal::clone(dismissal);
                let replaced = |old: &mut Dismissal| {
                    old.id == new.id
                        && old.anchor.is_at(&new.anchor)
                        && old.is_worded_as(&new.wording)
                };
                let old: Vec<Dismissal> = dismissals.extract_if(.., replaced).collect();
                new.rewordings
                    .extend(old.into_iter().flat_map(|old| old.rewordings));
                dismissals.push(new);
            }
            Self::Undo { id } => dismissals.retain(|dismissal| dismissal.id != *id),
            Self::Reword {
                id,
                dismissed,
                wording,
            } => {
                let meant = |d: &&mut Dismissal| d.id == *id && d.dismissed == *dismissed;
                if let Some(Dismissal { rewordings, .. }) = dismissals.iter_mut().find(meant) {
                    rewordings.retain(|known| known != wording);
                    rewordings.push(wording.clone());
                    rewordings.drain(..rewordings.len().saturating_sub(MOST_REWORDINGS));
                }
            }
        }
    }
}

/// The rules that later reviews must not amplify.
pub fn invalid_rules(dismissals: &[Dismissal]) -> Vec<String> {
    let not_real = dismissals.iter().filter(|d| d.kind == Kind::NotReal);
    let mut rules: Vec<String> = not_real.filter_map(|d| d.rule.clone()).collect();
    rules.sort();
    rules.dedup();
    rules
}
