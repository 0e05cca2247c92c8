//! `gainsay dismiss`.

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::{ListFormat, history, local_time};
use crate::cli::{Exit, UsageError, out};
use crate::git::Repo;
use crate::review::matching::ledger::{Dismissal, Edit, Kind};
use crate::review::matching::wording::Wording;
use crate::run::archive::places::anchors;
use crate::run::archive::{Archive, find_finding, id_fits, typed_id};
use crate::scrub::Scrubber;
use crate::settings::Settings;
use crate::sys::text::one_line;

const MAX_REASON_CHARS: usize = 4000;

#[derive(Debug, clap::Parser)]
pub struct Dismiss {
    /// The id in brackets on the finding's first line, or the start of it
    #[arg(value_name = "FINDING-ID", required_unless_present = "list")]
    id: Option<String>,

    #[command(flatten)]
    action: Action,

    /// Why, for whoever reads a later report
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with_all = ["undo", "list"])]
    reason: Option<String>,

    /// How to print the dismissals
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: ListFormat,
}

#[derive(Debug, clap::Args)]
#[group(required = true, multiple = false)]
struct Action {
    /// The finding is wrong, so deep reviews also stop looking for others that break its rule
    #[arg(long)]
    not_real: bool,

    /// The finding is right and this instance may stay
    #[arg(long)]
    wont_fix: bool,

    /// Take a dismissal back
    #[arg(long)]
    undo: bool,

    /// List the dismissals
    #[arg(long, conflicts_with = "id")]
    list: bool,
}

impl Dismiss {
    pub fn run(self, repo: &Repo) -> Result<Exit> {
        out::print(&self.act(repo)?)?;
        Ok(Exit::Finished)
    }

    /// Does it, and gives what there is to print.
    pub fn act(&self, repo: &Repo) -> Result<String> {
        let archive = Archive::of(repo);
        let (stored, warnings) = archive.dismissals();
        warnings.iter().for_each(|warning| out::warn(warning));
        let (heading, shown) = match self.id.as_deref() {
            None if stored.is_empty() => ("Nothing is dismissed in this repository.\n", stored),
            None => ("", stored),
            Some(id) if self.action.undo => {
                let undone = meant(stored, id)?;
                archive.edit_dismissals(&[Edit::Undo {
                    id: undone[0].id.clone(),
                }])?;
                ("No longer dismissed:\n", undone)
            }
            Some(id) => {
                let new = self.dismissal(repo, id)?;
                archive.edit_dismissals(&[Edit::Add {
                    dismissal: Box::new(new.clone()),
                }])?;
                ("Dismissed, until its code changes:\n", vec![new])
            }
        };
        Ok(match self.format {
            ListFormat::Text => heading.to_owned() + &shown.iter().map(as_text).collect::<String>(),
            ListFormat::Json => {
                let shown: Vec<_> = shown.iter().map(as_json).collect();
                format!("{:#}\n", json!({"schema": 1, "dismissals": shown}))
            }
        })
    }

    fn dismissal(&self, repo: &Repo, id: &str) -> Result<Dismissal> {
        let reason = self.reason()?;
        let reports = history(repo).reports;
        let (report, finding) = find_finding(&reports, id)?;
        // Only a deep review derives a rule, and it need not be the last to report the finding.
        let sightings = reports.iter().flat_map(|report| &report.findings);
        let rule = sightings
            .filter(|seen| seen.id == finding.id)
            .find_map(|seen| seen.rule.clone());
        Ok(Dismissal {
            id: finding.id.clone(),
            kind: if self.action.not_real {
                Kind::NotReal
            } else {
                Kind::WontFix
            },
            reason,
            rule,
            dismissed: jiff::Timestamp::now().to_string(),
            line: finding.at.line,
            anchor: anchors(repo, report, &[finding])?
                .pop()
                .context("its code could not be read")?,
            wording: Wording::of(finding),
            rewordings: Vec::new(),
        })
    }

    fn reason(&self) -> Result<Option<String>> {
        let Some(reason) = self
            .reason
            .as_deref()
            .map(str::trim)
            .filter(|text| !text.is_empty())
        else {
            return Ok(None);
        };
        if reason.chars().count() > MAX_REASON_CHARS {
            bail!(UsageError(format!(
                "shorten --reason to {MAX_REASON_CHARS} characters"
            )));
        }
        Ok(Some(
            Scrubber::new(&Settings::load(None)?.scrub)?.mask_secrets(None, reason),
        ))
    }
}

/// The dismissals that `typed` names: at least one, and all with one id.
fn meant(mut dismissals: Vec<Dismissal>, typed: &str) -> Result<Vec<Dismissal>> {
    let typed = one_line(&typed_id(typed));
    dismissals.retain(|dismissal| id_fits(&dismissal.id, &typed));
    let Some(first) = dismissals.first() else {
        bail!("`{typed}` is not dismissed; `gainsay dismiss --list` shows what is");
    };
    if dismissals.iter().any(|other| other.id != first.id) {
        bail!("`{typed}` fits more than one dismissal; give more of the id");
    }
    Ok(dismissals)
}

fn as_text(dismissal: &Dismissal) -> String {
    let Dismissal {
        id,
        anchor,
        line,
        wording,
        ..
    } = dismissal;
    let title = format!("[{id}] {}:{line}: {}", anchor.path, wording.summary);
    let when = format!(
        "  {}, {}",
        dismissal.kind.label(),
        local_time(&dismissal.dismissed)
    );
    let reason = dismissal
        .reason
        .iter()
        .map(|reason| format!("  reason: {reason}"));
    let rule = dismissal.rule.iter().map(|rule| format!("  rule: {rule}"));
    [title, when]
        .into_iter()
        .chain(reason)
        .chain(rule)
        .map(|line| one_line(&line) + "\n")
        .collect()
}

fn as_json(dismissal: &Dismissal) -> serde_json::Value {
    json!({
        "id": dismissal.id, "kind": dismissal.kind, "path": dismissal.anchor.path,
        "line": dismissal.line, "summary": dismissal.wording.summary, "reason": dismissal.reason,
        "rule": dismissal.rule, "dismissed": dismissal.dismissed,
    })
}
