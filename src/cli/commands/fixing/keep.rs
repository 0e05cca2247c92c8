//! `gainsay keep`: a finding's test, written into the working tree as a regression test.

use std::collections::HashSet;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{reports, workbench};
use crate::cli::{Exit, out};
use crate::git::Repo;
use crate::model::finding::Finding;
use crate::prove::{Replay, Replayed};
use crate::review::edit::{self, Splice};
use crate::run::archive::{find_finding, proven, written};
use crate::syntax::{FileKind, Source, file_kind};
use crate::sys::text::{decode, one_line};

/// How a scratch copy declares the module that holds a Rust test. Each kept test needs its own.
const SCRATCH_MODULE: &str = "] mod gainsay_proof";

pub fn run(repo: &Repo, id: &str) -> Result<Exit> {
    let reports = reports(repo);
    let (report, finding) = find_finding(&reports, id)?;
    let id = one_line(&finding.id);
    let test = finding.test.as_ref();
    let test = test.with_context(|| format!("finding {id} came with no test"))?;
    let refused = |why: anyhow::Error| {
        anyhow!("nothing was written: {why:#}; `gainsay show {id} --test` prints the test")
    };

    // There can be several ways to fit a test into a file, and running it shows which one works.
    let (repo, now) = &repo.working_tree()?;
    let mut bench = workbench(repo, report)?;
    let replay = proven::replay(repo, &mut bench, test, &report.run, now, &[])?;
    let splices = edits(repo, finding, &replay, &report.head, now).map_err(refused)?;
    written::write(repo, &splices).map_err(refused)?;

    let paths = one_line(&edit::paths(&splices).join(", "));
    let done = match &splices[..] {
        [] => format!("The test of [{id}] is in {} already", one_line(&test.path)),
        _ => format!("Wrote the test of [{id}] to {paths}"),
    };
    let result = match replay.result {
        Replayed::Passes => "It passes",
        _ => "It fails until the bug is fixed",
    };
    out::print(&format!("{done}. {result}.\n"))?;
    Ok(Exit::Finished)
}

/// The edits that put the test where it ran.
fn edits(
    repo: &Repo,
    finding: &Finding,
    replay: &Replay,
    reviewed: &str,
    now: &str,
) -> Result<Vec<Splice>> {
    if let Replayed::CouldNotRun(why) = &replay.result {
        bail!(
            "the test does not run on your files as they are ({})",
            one_line(why)
        );
    }
    let mut splices = Vec::new();
    for (path, text) in &replay.files {
        let content = repo.blobs(&[format!("{now}:{path}")])?.pop().flatten();
        let before = decode(content.as_deref().unwrap_or_default());
        let text = match &content {
            Some(_) => text.clone(),
            None => text.trim_start_matches('\n').to_owned(),
        };
        let Some(mut splice) = edit::between(path, content.as_deref(), &text) else {
            continue;
        };
        // Tests that live in the code under review are kept after a fix has changed that file.
        if file_kind(path) != FileKind::Source || content.is_none() {
            written::ensure_unmoved(repo, path, reviewed, now)?;
        }
        let shown = one_line(path);
        ensure!(
            splice.last < splice.first || str::from_utf8(&content.unwrap_or_default()).is_ok(),
            "{shown} is not UTF-8, and some of its lines would be rewritten"
        );
        if let Some(name) = repeated_names(path, &text)
            .difference(&repeated_names(path, &before))
            .next()
        {
            bail!(
                "{shown} has a `{}` already, which the test would replace",
                one_line(name)
            );
        }
        let (is_at_the_end, new) = (
            splice.last as usize == before.lines().count(),
            &mut splice.replacement,
        );
        while is_at_the_end && new.pop_if(|line| line.trim().is_empty()).is_some() {}
        if let Some(gap) = new.first_mut().filter(|line| line.trim().is_empty()) {
            gap.clear();
        }
        for line in new {
            *line = line.replace(SCRATCH_MODULE, &format!("] mod finding_{}", finding.id));
        }
        splices.push(splice);
    }
    Ok(splices)
}

/// The names that a Python file defines twice. There the later hides the earlier without a word.
fn repeated_names(path: &str, text: &str) -> HashSet<String> {
    let source = Source::parse(path, text).filter(|_| path.ends_with(".py"));
    let (mut seen, mut repeated) = (HashSet::new(), HashSet::new());
    for definition in source
        .iter()
        .flat_map(Source::definitions)
        .filter(|d| !d.local)
    {
        if !seen.insert((&definition.owner, &definition.name)) {
            repeated.insert(definition.name.clone());
        }
    }
    repeated
}
