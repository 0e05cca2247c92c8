//! Checks that need no model. What is sure becomes a finding; what is only worth knowing becomes
//! a fact in the job of whoever reviews that file.

mod blame;
mod callers;
mod codebase;
mod dangling;
mod history;
pub mod hollow;
mod impact;
mod long;
mod modules;
mod place;
mod references;
mod removed;
mod reverts;
mod secrets;
pub mod untested;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use blame::{Origin, blame};
pub use callers::{Callers, Site, Usage, callers, callers_at_head};
pub use history::is_code;
pub use long::{LongFlag, long_flags};

use crate::git::Repo;
use crate::model::change::{Change, FileDiff, LineKind, Scope, Status};
use crate::model::finding::{Finding, Location};
use crate::review::rank::Cause;
use crate::sys::text::{count, one_line, shorten};
use crate::sys::threads;
use codebase::Codebase;

const MAX_FACTS_A_FILE: usize = 12;
const MAX_FURTHER_PLACES: usize = 20;

/// What checks found. Every text in it comes from the change, with secrets masked.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Checked {
    pub findings: Vec<Finding>,
    /// For each finding, how to recognise a reviewer's about the same fault.
    pub causes: Vec<Cause>,
    /// By changed file, one line each, weightiest first.
    pub facts: BTreeMap<String, Vec<String>>,
    /// For the report, and never defects.
    pub notes: Vec<String>,
    /// What a limit or a failure kept the checks from.
    pub not_reached: Vec<String>,
}

impl Checked {
    /// Up to `limit` facts about these files, each after its path. Every file's weightiest fact
    /// comes before any file's second.
    pub fn facts_about<'a>(
        &self,
        paths: impl Iterator<Item = &'a str>,
        limit: usize,
    ) -> Vec<String> {
        let ranked = |path| {
            self.facts
                .get(path)
                .into_iter()
                .flatten()
                .enumerate()
                .map(move |(rank, fact)| (rank, path, fact))
        };
        let mut facts: Vec<(usize, &str, &String)> = paths.flat_map(ranked).collect();
        facts.sort();
        facts.truncate(limit);
        facts.sort_by_key(|&(rank, path, _)| (path, rank));
        facts
            .iter()
            .map(|(_, path, fact)| format!("{}: {fact}", one_line(path)))
            .collect()
    }

    /// These results, followed by those of a `later` check.
    fn and(mut self, later: Self) -> Self {
        self.findings.extend(later.findings);
        self.causes.extend(later.causes);
        self.notes.extend(later.notes);
        self.not_reached.extend(later.not_reached);
        for (path, facts) in later.facts {
            for fact in facts {
                self.keep_fact(&path, fact);
            }
        }
        self
    }

    fn add_fact(&mut self, path: &str, fact: &str) {
        self.keep_fact(path, one_line(&shorten(fact, 400)));
    }

    fn keep_fact(&mut self, path: &str, fact: String) {
        let facts = self.facts.entry(path.to_owned()).or_default();
        if facts.len() < MAX_FACTS_A_FILE && !facts.contains(&fact) {
            facts.push(fact);
        }
    }

    /// Adds a finding, and tells the reviewer of the file `changed` so that it is not made again.
    /// If it is, at the same place and with one of `words`, the two become one.
    fn add_finding(&mut self, changed: &str, finding: Finding, words: &[&str]) {
        let is_elsewhere = !finding.at.in_diff || finding.at.path != changed;
        self.causes.push(Cause {
            of: finding.id.clone(),
            words: words.iter().map(|&word| word.to_owned()).collect(),
            origin: is_elsewhere.then(|| changed.to_owned()),
        });
        self.add_fact(changed, &format!("already reported: {}", finding.summary));
        self.findings.push(finding);
    }

    /// Adds a further place to the finding at `index`, whose cause it shares.
    fn add_place(&mut self, changed: &str, index: usize, at: Location) {
        let finding = &mut self.findings[index];
        let is_known = finding.at == at || finding.also_at.contains(&at);
        if !is_known && finding.also_at.len() < MAX_FURTHER_PLACES {
            finding.also_at.push(at);
        }
        let fact = format!("already reported: {}", finding.summary);
        self.add_fact(changed, &fact);
    }
}

/// Runs the quick checks, all at once. One that fails is listed in `not_reached`, and the others stand.
pub fn run(repo: &Repo, scope: &Scope, change: &Change) -> Checked {
    type Check = fn(&Repo, &Scope, &Change, &mut Checked) -> Result<()>;
    let checks: [(&str, Check); 3] = [
        ("added secrets", secrets::check),
        ("silent reverts", reverts::check),
        ("references and lengths", check_definitions),
    ];
    let apart = threads::in_shares(&checks, checks.len(), |share| {
        let mut checked = Checked::default();
        for (name, check) in share {
            if let Err(error) = check(repo, scope, change, &mut checked) {
                let failure = format!("The check of {name} failed: {error:#}");
                checked.not_reached.push(failure);
            }
        }
        checked
    });
    apart.into_iter().fold(Checked::default(), Checked::and)
}

/// The checks that parse. They share the parsed files, and one search of the head commit.
fn check_definitions(
    repo: &Repo,
    scope: &Scope,
    change: &Change,
    checked: &mut Checked,
) -> Result<()> {
    let is_source =
        |file: &&FileDiff| file.skipped.is_none() && codebase::is_own_source(&file.path);
    let mut files: Vec<&FileDiff> = change.files.iter().filter(is_source).collect();
    if files.is_empty() {
        return Ok(());
    }
    // Should the parsing budget run out, files that can lose a definition come first.
    files.sort_by_cached_key(|file| !can_lose_definitions(file));
    let losing = files.iter().filter(|file| can_lose_definitions(file));
    let losing: Vec<&str> = losing.map(|file| file.old_path()).collect();
    let mut base = Codebase::part(repo, &scope.base, &losing)?;
    let mut head = Codebase::at_head(repo, scope)?;
    base.parse_within(losing, codebase::CHANGED_BYTES)?;
    let existing = files.iter().filter(|file| file.status != Status::Added);
    head.parse_within(
        existing.map(|file| file.path.as_str()),
        codebase::CHANGED_BYTES,
    )?;

    let gone = removed::definitions(&files, &base, &head);
    let edited = impact::edited_functions(&files, &head);
    let gone_names: BTreeSet<&str> = gone.iter().map(|gone| gone.name.as_str()).collect();
    let edited_names = edited.iter().map(|edit| edit.function.name.as_str());
    let nearby = impact::nearby(&edited, &head);
    let hits = head.search(
        &gone_names.iter().copied().chain(edited_names).collect(),
        |path| nearby.contains(path) || (!gone.is_empty() && codebase::is_own_source(path)),
    )?;
    head.parse_within(hits.rarest_first(gone_names), codebase::REFERRING_BYTES)?;
    dangling::check(&gone, &hits, &head, change, checked)?;
    long::check(&files, &mut head, checked)?;

    let missed: BTreeSet<&str> = base.unread().chain(head.unread()).collect();
    if !missed.is_empty() {
        let (files, some) = (
            count(missed.len(), "file"),
            first_few(missed.iter().copied(), 3),
        );
        checked.not_reached.push(format!("The checks of references and lengths reached their size limits, and left {files} unread: {some}"));
    }
    let absent = head.absent_sources().count();
    if absent > 0 && !gone.is_empty() {
        let files = count(absent, "source file");
        checked.not_reached.push(format!(
            "The check of references did not read {files} that this partial clone lacks"
        ));
    }
    impact::add_facts(&edited, &hits, &mut head, change, checked)
}

fn can_lose_definitions(file: &FileDiff) -> bool {
    file.renamed_from.is_some() || file.lines().any(|line| line.kind == LineKind::Removed)
}

/// "a, b and 3 more".
fn first_few(items: impl IntoIterator<Item = impl AsRef<str>>, shown: usize) -> String {
    let mut items = items.into_iter();
    let first: Vec<String> = items
        .by_ref()
        .take(shown)
        .map(|item| one_line(item.as_ref()))
        .collect();
    match items.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}
