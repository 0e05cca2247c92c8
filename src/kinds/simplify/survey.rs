//! What git and the parser know before a model is asked: who wrote the code, who uses it, and what
//! is too long.

use std::collections::BTreeSet;

use anyhow::Result;

use super::history::{added_in, origins};
use crate::checks::{self, Callers, LongFlag, Origin, Usage};
use crate::contract::prompt;
use crate::model::change::{Change, FileDiff, LineKind, Side, Status};
use crate::report::text::short;
use crate::review::material;
use crate::run::workspace::Workspace;
use crate::syntax::{Definition, Language, Source, is_code};
use crate::sys::text::{count, one_line};

const MOST_FILES_BLAMED: usize = 60;
const MOST_NAMES_SEARCHED: usize = 400;
const MOST_NAMES_SHOWN: usize = 120;
/// Each costs a parse of the file as it once was.
const MOST_NAMES_TRACED: usize = 25;
const COMMITS_A_FILE: usize = 10;
const SITES_A_NAME: usize = 3;
const MAX_LINES: usize = 500;

struct Candidate<'a> {
    path: &'a str,
    definition: Definition,
    /// The first commit to write any of its present lines.
    oldest: Option<Origin>,
}

/// The sections of a job that a reader with no shell could not work out.
pub fn for_job(workspace: &Workspace, part: &Change) -> Result<String> {
    let (mut history, mut candidates) = (String::new(), Vec::new());
    for (done, file) in living(part).enumerate() {
        let text = workspace.text(Side::New, &file.path)?.unwrap_or_default();
        // Here history is only context, so a file that git cannot blame goes without.
        let origins = match text.lines().count() as u32 {
            last @ 1.. if done < MOST_FILES_BLAMED => {
                origins(workspace, &file.path, 1..=last).unwrap_or_default()
            }
            _ => Vec::new(),
        };
        history += &file_history(file, &origins);
        candidates.extend(definitions(file, text, &origins));
    }
    candidates.truncate(MOST_NAMES_SEARCHED);
    let flag = |flag: &LongFlag| match flag.function {
        Some(_) => format!("{}:{}: {flag}\n", one_line(&flag.path), flag.line),
        None => format!("{flag}\n"),
    };
    let long = String::from_iter(long(workspace, part)?.iter().map(flag));
    let section = |title: &str, label, text: &str| match text.is_empty() {
        true => String::new(),
        false => title.to_owned() + &material::fence(label, text),
    };
    let uses = uses(workspace, &candidates)?;
    Ok([
        section(prompt!("simplify-history"), "history", &history),
        section(prompt!("simplify-uses"), "uses", &uses),
        section(prompt!("simplify-long"), "long", &long),
    ]
    .concat())
}

pub fn commit(origin: &Origin) -> String {
    let (id, subject) = (short(&origin.commit), one_line(&origin.subject));
    format!("{id} ({}) \"{subject}\"", origin.date)
}

/// The files and functions that are over 500 lines.
pub fn long(workspace: &Workspace, change: &Change) -> Result<Vec<LongFlag>> {
    let paths = Vec::from_iter(living(change).map(|file| &file.path));
    let texts = workspace.repo.texts(&workspace.scope.head, &paths)?;
    let mut flags = Vec::new();
    for (path, text) in paths.into_iter().zip(texts) {
        let text = text.unwrap_or_default();
        let is_code = is_code(path) || text.starts_with("#!");
        let lines = text.lines().count();
        if Language::of(path).is_some() {
            flags.extend(checks::long_flags(path, &text));
        } else if is_code && lines > MAX_LINES {
            flags.push(LongFlag {
                path: path.clone(),
                function: None,
                line: 1,
                lines: lines as u32,
            });
        }
    }
    Ok(flags)
}

fn living(change: &Change) -> impl Iterator<Item = &FileDiff> {
    let is_there = |file: &&FileDiff| file.skipped.is_none() && file.status != Status::Deleted;
    change.files.iter().filter(is_there)
}

fn added_lines(file: &FileDiff) -> BTreeSet<u32> {
    let added = file.lines().filter(|line| line.kind == LineKind::Added);
    added.map(|line| line.new).collect()
}

fn file_history(file: &FileDiff, origins: &[Origin]) -> String {
    let shown = BTreeSet::from_iter(file.lines().map(|line| line.new));
    let entry = |origin: &Origin| {
        let lines = origin.lines.iter().copied();
        let lines = Vec::from_iter(lines.filter(|line| shown.contains(line)));
        let runs = lines.chunk_by(|a, b| a + 1 == *b).take(COMMITS_A_FILE);
        let runs = Vec::from_iter(runs.map(|run| format!("{}-{}", run[0], run[run.len() - 1])));
        let place = format!("{}:{}", one_line(&file.path), runs.join(","));
        (!runs.is_empty()).then(|| format!("{place}: {}\n", commit(origin)))
    };
    origins
        .iter()
        .filter_map(entry)
        .take(COMMITS_A_FILE)
        .collect()
}

/// The definitions, tests aside, that have an added line.
fn definitions<'a>(file: &'a FileDiff, text: &str, origins: &[Origin]) -> Vec<Candidate<'a>> {
    let (source, added) = (Source::parse(&file.path, text), added_lines(file));
    let named = source.iter().flat_map(Source::definitions);
    let named = named.filter(|d| d.is_nameable() && !d.for_tests);
    let touched = named.filter(|d| added.range(d.lines.clone()).next().is_some());
    let candidates = touched.map(|d| {
        let wrote_it = |origin: &&Origin| origin.lines.iter().any(|line| d.lines.contains(line));
        Candidate {
            path: &file.path,
            definition: d.clone(),
            oldest: origins.iter().find(wrote_it).cloned(),
        }
    });
    candidates.collect()
}

fn uses(workspace: &Workspace, candidates: &[Candidate]) -> Result<String> {
    if candidates.is_empty() {
        return Ok(String::new());
    }
    let names = Vec::from_iter(candidates.iter().map(|c| c.definition.name.as_str()));
    let callers = checks::callers_at_head(&workspace.repo, &workspace.scope, &names)?;
    let mut both = Vec::from_iter(candidates.iter().zip(&callers));
    both.sort_by_key(|(_, callers)| (callers.usage == Usage::Living, callers.references.len()));
    let line = |(done, (candidate, callers)): (usize, (&Candidate, &Callers))| {
        let history = match &candidate.oldest {
            Some(oldest) if done < MOST_NAMES_TRACED => {
                let added = added_in(
                    &workspace.repo,
                    candidate.path,
                    &candidate.definition,
                    oldest,
                );
                format!("; added in {}", commit(&added))
            }
            Some(oldest) => format!("; its oldest line is from {}", commit(oldest)),
            None => String::new(),
        };
        format!("{}{history}\n", use_line(candidate, callers))
    };
    let shown = both.into_iter().take(MOST_NAMES_SHOWN);
    Ok(shown.enumerate().map(line).collect())
}

fn use_line(candidate: &Candidate, callers: &Callers) -> String {
    let sites = callers.references.iter().take(SITES_A_NAME);
    let sites = Vec::from_iter(sites.map(|site| format!("{}:{}", site.path, site.line))).join(", ");
    let places = count(callers.references.len(), "place");
    let usage = match callers.usage {
        Usage::Unused => "nothing refers to it".to_owned(),
        Usage::TestsOnly => format!("only tests refer to it, in {places}: {sites}"),
        Usage::Living => format!("referred to in {places}: {sites}"),
        Usage::Unknown => {
            format!("referred to in {places}, but some files were too large to search")
        }
    };
    let Definition { name, lines, .. } = &candidate.definition;
    let (path, first, last) = (candidate.path, lines.start(), lines.end());
    one_line(&format!("`{name}` at {path}:{first}-{last}: {usage}"))
}
