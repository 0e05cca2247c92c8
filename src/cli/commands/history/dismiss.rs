//! `gainsay dismiss`.

use anyhow::{Result, bail};
use serde_json::json;

use super::{ListFormat, history, local_time};
use crate::cli::{Exit, UsageError, out};
use crate::git::Repo;
use crate::model::finding::Finding;
use crate::model::report::Report;
use crate::review::matching::ledger::{Dismissal, Edit, Kind};
use crate::review::matching::wording::Wording;
use crate::review::rank::claims;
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
                let undone = with_folded(stored, id, &archive.reports().0)?;
                let edits = undone.iter().map(|d| Edit::Undo { id: d.id.clone() });
                archive.edit_dismissals(&Vec::from_iter(edits))?;
                ("No longer dismissed:\n", undone)
            }
            Some(id) => {
                let new = self.dismissals(repo, id)?;
                let edits = new.iter().cloned().map(Box::new);
                archive.edit_dismissals(&Vec::from_iter(
                    edits.map(|dismissal| Edit::Add { dismissal }),
                ))?;
                ("Dismissed, until its code changes:\n", new)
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

    /// A dismissal for the finding, and one for each that was folded into it.
    fn dismissals(&self, repo: &Repo, id: &str) -> Result<Vec<Dismissal>> {
        let reason = self.reason()?;
        let reports = history(repo).reports;
        let (report, finding) = find_finding(&reports, id)?;
        let findings = Vec::from_iter(claims(finding));
        let mut dismissals = Vec::new();
        for (finding, anchor) in findings.iter().zip(anchors(repo, report, &findings)?) {
            dismissals.push(Dismissal {
                id: finding.id.clone(),
                kind: if self.action.not_real {
                    Kind::NotReal
                } else {
                    Kind::WontFix
                },
                reason: reason.clone(),
                rule: rule_of(finding, &reports),
                dismissed: jiff::Timestamp::now().to_string(),
                line: finding.at.line,
                anchor,
                wording: Wording::of(finding),
                rewordings: Vec::new(),
            });
        }
        Ok(dismissals)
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

/// The finding's general rule. Only a deep review derives one, and it need not be the last review
/// to report the finding.
fn rule_of(finding: &Finding, reports: &[Report]) -> Option<String> {
    let sightings = reports.iter().flat_map(|report| &report.findings);
    let mut sightings = sightings
        .flat_map(claims)
        .filter(|seen| seen.id == finding.id);
    sightings.find_map(|seen| seen.rule.clone())
}

/// The dismissals that `typed` names, then those of the findings that were folded into that one.
fn with_folded(stored: Vec<Dismissal>, typed: &str, reports: &[Report]) -> Result<Vec<Dismissal>> {
    let mut named = meant(stored.clone(), typed)?;
    if let Ok((_, finding)) = find_finding(reports, &named[0].id) {
        let is_folded = |d: &Dismissal| finding.merged.iter().any(|other| other.id == d.id);
        named.extend(stored.into_iter().filter(is_folded));
    }
    Ok(named)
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
