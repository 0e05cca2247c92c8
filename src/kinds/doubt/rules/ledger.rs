//! STOP: the cycles of one doubt so far, and whether there may be another.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::classing::{Class, Classing};
use crate::model::finding::Finding;
use crate::sys::text::fingerprint;

pub const MOST_CYCLES: usize = 3;
const SHORTEST_ID: usize = 4;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    pub cycles: Vec<Cycle>,
    /// An ending that the cycles alone do not show.
    pub ended: Option<Standing>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cycle {
    /// See [`substance`].
    pub artifact: String,
    pub review: Review,
    pub findings: Vec<Raised>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Review {
    Awaited,
    Given,
    Missing,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Raised {
    pub id: String,
    pub line: u32,
    pub summary: String,
    pub classing: Option<Classing>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Reviewing,
    Unclassed,
    Actionable,
    /// The reviewer gave no usable answer.
    Unreviewed,
    Settled,
    /// By the user.
    Stopped,
    OutOfCycles,
    NothingActedOn,
}

impl Standing {
    pub fn is_escalated(self) -> bool {
        matches!(self, Self::OutOfCycles | Self::NothingActedOn)
    }

    pub fn is_closed(self) -> bool {
        matches!(self, Self::Settled | Self::Stopped)
    }
}

/// Stands for an artifact. Blank lines and spacing within a line do not change it; indentation
/// does, since it can be the whole of a fix.
pub fn substance(artifact: &str) -> String {
    let squeeze = |line: &str| {
        let indent = &line[..line.len() - line.trim_start().len()];
        indent.to_owned() + &line.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let lines = artifact.lines().filter(|line| !line.trim().is_empty());
    fingerprint(&[&lines.map(squeeze).collect::<Vec<_>>().join("\n")])
}

impl Raised {
    pub fn is(&self, class: Class) -> bool {
        self.classing.as_ref().is_some_and(|c| c.class == class)
    }
}

impl Cycle {
    fn is_actionable(&self) -> bool {
        self.findings.iter().any(|f| f.is(Class::Actionable))
    }

    /// Whether it raised findings, and going on with `next` acts on none of them.
    fn is_ignored_by(&self, next: &str) -> bool {
        let acted_on = self.is_actionable() && self.artifact != next;
        !self.findings.is_empty() && !acted_on
    }
}

impl Ledger {
    /// The ledger with one more cycle, or the standing that rules one out.
    pub fn with_cycle(&self, artifact: String) -> Result<Self, Standing> {
        match self.standing() {
            Standing::Actionable | Standing::Unreviewed | Standing::Settled => {}
            other => return Err(other),
        }
        if self.cycles.len() >= MOST_CYCLES {
            return Err(Standing::OutOfCycles);
        }
        if self.ignores_two_cycles(&artifact) {
            return Err(Standing::NothingActedOn);
        }
        let mut next = self.clone();
        next.cycles.push(Cycle {
            artifact,
            review: Review::Awaited,
            findings: Vec::new(),
        });
        Ok(next)
    }

    /// Enters the latest cycle's findings, unless they are in already.
    pub fn hear(&mut self, findings: &[Finding], answered: bool) {
        let awaited = |cycle: &&mut Cycle| cycle.review == Review::Awaited;
        let Some(cycle) = self.cycles.last_mut().filter(awaited) else {
            return;
        };
        cycle.review = match answered {
            true => Review::Given,
            false => Review::Missing,
        };
        let raised = findings.iter().map(|finding| Raised {
            id: finding.id.clone(),
            line: finding.at.line,
            summary: finding.summary.clone(),
            classing: None,
        });
        cycle.findings = raised.collect();
    }

    pub fn standing(&self) -> Standing {
        let Some(last) = self.cycles.last() else {
            return Standing::Settled;
        };
        let has_work = !self.actionable().is_empty();
        match (self.ended, last.review) {
            (Some(ending), _) => ending,
            (_, Review::Awaited) => Standing::Reviewing,
            _ if self.unclassed().next().is_some() => Standing::Unclassed,
            // A cycle with something actionable may yet be acted on.
            _ if !last.is_actionable() && self.ignores_two_cycles(&last.artifact) => {
                Standing::NothingActedOn
            }
            (_, Review::Given) if !has_work => Standing::Settled,
            _ if self.cycles.len() >= MOST_CYCLES => Standing::OutOfCycles,
            _ if has_work => Standing::Actionable,
            _ => Standing::Unreviewed,
        }
    }

    pub fn unclassed(&self) -> impl Iterator<Item = &Raised> {
        let findings = self.cycles.iter().flat_map(|cycle| &cycle.findings);
        findings.filter(|finding| finding.classing.is_none())
    }

    /// What is actionable in the artifact as it is now, whichever cycle raised it.
    pub fn actionable(&self) -> Vec<&Raised> {
        let now = self.cycles.last().map(|cycle| &cycle.artifact);
        let cycles = self.cycles.iter().rev();
        let unchanged = cycles.filter(|cycle| Some(&cycle.artifact) == now);
        let mut seen = HashSet::new();
        let findings = unchanged.flat_map(|cycle| &cycle.findings);
        findings
            .filter(|finding| seen.insert(&finding.id) && finding.is(Class::Actionable))
            .collect()
    }

    /// The latest raising of the one finding of the present artifact whose id starts with `id`.
    pub fn finding_mut(&mut self, id: &str) -> Option<&mut Raised> {
        let now = self.cycles.last()?.artifact.clone();
        let cycles = self.cycles.iter_mut().rev();
        let unchanged = cycles.filter(|cycle| cycle.artifact == now);
        let findings = unchanged.flat_map(|cycle| &mut cycle.findings);
        let mut named = findings.filter(|f| id.len() >= SHORTEST_ID && f.id.starts_with(id));
        let latest = named.next()?;
        named.all(|other| other.id == latest.id).then_some(latest)
    }

    /// Whether the last two cycles go unheeded if `next` is the artifact after them.
    fn ignores_two_cycles(&self, next: &str) -> bool {
        let cycles = self.cycles.iter().rev();
        let mut raising = cycles.filter(|cycle| !cycle.findings.is_empty());
        match (raising.next(), raising.next()) {
            (Some(later), Some(earlier)) => {
                later.is_ignored_by(next) && earlier.is_ignored_by(&later.artifact)
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Class::{Actionable, MisreadContract, Noise, TradeOff};
    use super::*;

    /// Each cycle's artifact, and the class of its one finding if it raised any.
    fn ledger(cycles: &[(&str, Option<Class>)]) -> Ledger {
        let cycle = |(n, (artifact, class)): (usize, &(&str, Option<Class>))| Cycle {
            artifact: (*artifact).to_owned(),
            review: Review::Given,
            findings: Vec::from_iter(class.map(|class| Raised {
                id: n.to_string(),
                line: 1,
                summary: String::new(),
                classing: Some(Classing {
                    class,
                    cited: String::new(),
                    quote: String::new(),
                    reason: String::new(),
                }),
            })),
        };
        Ledger {
            cycles: cycles.iter().enumerate().map(cycle).collect(),
            ended: None,
        }
    }

    #[test]
    fn the_standing_follows_from_the_cycles() {
        let (act, noise) = (Some(Actionable), Some(Noise));
        let cases: [(&[_], _); 9] = [
            (&[("a", None)], Standing::Settled),
            (&[("a", Some(TradeOff))], Standing::Settled),
            (&[("a", act)], Standing::Actionable),
            (&[("a", act), ("b", noise)], Standing::Settled),
            (&[("a", act), ("a", None)], Standing::Actionable),
            (&[("a", act), ("a", noise)], Standing::NothingActedOn),
            (&[("a", noise), ("b", noise)], Standing::NothingActedOn),
            (&[("a", act), ("b", act), ("c", act)], Standing::OutOfCycles),
            (&[("a", act), ("b", act), ("c", None)], Standing::Settled),
        ];
        for (cycles, standing) in cases {
            assert_eq!(ledger(cycles).standing(), standing, "{cycles:?}");
        }
    }

    #[test]
    fn a_second_cycles_finding_can_still_be_acted_on() {
        let ledger = ledger(&[("a", Some(MisreadContract)), ("a", Some(Actionable))]);
        assert!(ledger.with_cycle("b".into()).is_ok());
        assert_eq!(ledger.with_cycle("a".into()), Err(Standing::NothingActedOn));
    }

    #[test]
    fn spacing_is_no_change_but_indentation_is() {
        assert_eq!(substance("a  b \n\nc"), substance("a b\r\nc\n"));
        assert_ne!(substance("if a:\n  b\nc"), substance("if a:\n  b\n  c"));
    }
}
