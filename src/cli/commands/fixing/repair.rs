//! `gainsay apply` for findings: takes their verified repairs, all or none.

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::workbench;
use crate::cli::out;
use crate::git::Repo;
use crate::model::finding::Finding;
use crate::model::report::Report;
use crate::prove::{Edit, Replayed};
use crate::review::edit::{self, Splice, diff};
use crate::review::rank::verified_repair;
use crate::run::archive::{proven, written};
use crate::sys::text::one_line;

pub fn apply(repo: &Repo, findings: &[(&Report, &Finding)]) -> Result<()> {
    let (repo, now) = &repo.working_tree()?;
    let read = |path: &str| Ok(repo.blobs(&[format!("{now}:{path}")])?.pop().flatten());
    let (mut splices, mut said) = (Vec::new(), String::new());
    for (report, finding) in findings {
        let own =
            placed(repo, report, finding, now, &read).map_err(|why| refusal(finding, &why))?;
        let paths = edit::paths(&own).join(", ");
        said += &one_line(&format!(
            "Applied [{}] in {paths}: {}",
            finding.id, finding.summary
        ));
        said += "\n";
        // Two findings can have the very same repair.
        let new = Vec::from_iter(own.into_iter().filter(|splice| !splices.contains(splice)));
        splices.extend(new);
    }
    if let Some(Splice { path, first, .. }) = edit::overlap(&splices) {
        let path = one_line(path);
        bail!("two of these repairs overlap at {path}:{first}, so none was made; choose one");
    }
    let is_as_verified = matches!(findings, [(report, _)] if report.head == *now);
    if !is_as_verified {
        let files = edit::edited(&splices, &read)?.into_iter();
        let overlay = Vec::from_iter(files.map(|(path, new)| Edit {
            path,
            content: Some(new),
        }));
        for (report, finding) in findings {
            still_cures(repo, report, finding, now, &overlay)
                .map_err(|why| refusal(finding, &why))?;
        }
    }
    written::write(repo, &splices)?;
    out::print(&(said + "Review again, then run `gainsay verify`.\n"))
}

fn refusal(finding: &Finding, why: &anyhow::Error) -> anyhow::Error {
    let id = one_line(&finding.id);
    anyhow!("nothing was changed: {why:#}; `gainsay show {id}` has the finding, to fix by hand")
}

/// The repair's edits to the commit `now`, if their files are still what was reviewed.
fn placed(
    repo: &Repo,
    report: &Report,
    finding: &Finding,
    now: &str,
    read: &edit::Read,
) -> Result<Vec<Splice>> {
    let repair = verified_repair(finding);
    let repair = repair.with_context(|| format!("{} has no verified repair", finding.id))?;
    let splices = diff::place(repair, &finding.at, read)?
        .map_err(|why| anyhow!("the code has changed since it was reviewed ({why})"))?;
    for path in edit::paths(&splices) {
        written::ensure_unmoved(repo, path, &report.head, now)?;
    }
    Ok(splices)
}

/// Checks again what the repair rested on: the test fails without it and passes with it.
fn still_cures(
    repo: &Repo,
    report: &Report,
    finding: &Finding,
    now: &str,
    overlay: &[Edit],
) -> Result<()> {
    let test = finding.test.as_ref().context("its repair has no test")?;
    let mut bench = workbench(repo, report)?;
    let without = proven::replay(repo, &mut bench, test, &report.run, now, &[])?;
    ensure!(
        without.result != Replayed::Passes,
        "its test passes already"
    );
    match proven::replay(repo, &mut bench, test, &report.run, now, overlay)?.result {
        Replayed::Passes => Ok(()),
        Replayed::Fails => {
            bail!("with your files as they are now, its test fails in spite of the repair")
        }
        Replayed::CouldNotRun(why) => {
            bail!(
                "its test could not be run with the repair ({})",
                one_line(&why)
            )
        }
    }
}
