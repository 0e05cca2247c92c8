//! Writes the fixes that survived into the user's files, if those have not moved.

use anyhow::{Result, bail};
use serde_json::json;

use super::fixing::{Fix, commit_and_test};
use super::{named, record};
use crate::model::finding::{Finding, Standing};
use crate::model::report::{Body, Section};
use crate::prove::Workbench;
use crate::review::edit::{self, Splice};
use crate::review::outcome::Draft;
use crate::run::pass::{Pass, Step};
use crate::run::workspace::Workspace;
use crate::steps::proofs::{with_workbench, workbench_key};
use crate::sys::fs::user_files::UserFiles;

const EFFECT: &str = "deep/delivery";

pub fn deliver(pass: &mut Pass, mut fixes: Vec<Fix>, draft: &mut Draft) -> Step<()> {
    fixes.retain(|fix| draft.findings.iter().any(|f| f.id == fix.finding.id));
    let withheld = if pass.is_cut_short(&workbench_key(EFFECT)) {
        vec![Some("the review did not finish".to_owned()); fixes.len()]
    } else {
        with_workbench(pass, EFFECT, |workspace, bench| {
            Ok(apply(workspace, bench, &fixes))
        })?
    };
    let head = &pass.workspace.scope.head;
    let mut lines = Vec::new();
    for (fix, withheld) in fixes.iter().zip(withheld) {
        let (applied, outcome) = outcome(fix, withheld, head);
        let doubts = fix
            .doubts
            .iter()
            .map(|doubt| format!("; unsettled: {doubt}"));
        let doubts: String = doubts.collect();
        lines.push(format!("{}: {outcome}{doubts}", named(&fix.finding)));
        let commit = fix.staged.as_ref().ok().map(|staged| &staged.commit);
        let entry = json!({
            "finding": fix.finding.id, "applied": applied, "detail": outcome, "commit": commit,
            "unsettled": fix.doubts,
        });
        record(draft, "fixes", [entry]);
        let mut findings = draft.findings.iter_mut();
        if let Some(finding) = findings.find(|f| applied && f.id == fix.finding.id) {
            finding.status = Some(Standing::Fixed);
        }
    }
    record(draft, "fixes", []);
    draft.sections.push(Section {
        title: "Fixes".to_owned(),
        body: Body::List(lines),
    });
    Ok(())
}

/// Whether the fix was applied, and that in words.
fn outcome(fix: &Fix, withheld: Option<String>, head: &str) -> (bool, String) {
    match (&fix.staged, withheld) {
        (Err(why), _) => (false, format!("not fixed; {why}")),
        (Ok(staged), Some(why)) => {
            let patch = format!("git diff {head:.12} {:.12}", staged.commit);
            (
                false,
                format!("not applied, because {why}; see the fix with `{patch}`"),
            )
        }
        (Ok(_), None) => {
            let test = match &fix.finding.test {
                None => "it has no test",
                Some(_) if fix.finding.proof.result.reproduced() => "its test now passes",
                Some(_) => "its test passes, but was not shown to fail before",
            };
            (true, format!("fixed in your files; {test}"))
        }
    }
}

/// Fixes of which no two clash.
#[derive(Default, Clone)]
struct Bundle<'a> {
    replacements: Vec<Splice>,
    findings: Vec<&'a Finding>,
}

impl<'a> Bundle<'a> {
    /// The fixes that clash with no earlier one and pass `check`, and why each other is held back.
    fn gather(
        fixes: &'a [Fix],
        mut check: impl FnMut(&Self) -> Result<(), String>,
    ) -> (Self, Vec<Option<String>>) {
        let mut bundle = Self::default();
        let mut withheld = vec![None; fixes.len()];
        for (fix, why) in fixes.iter().zip(&mut withheld) {
            let Ok(staged) = &fix.staged else { continue };
            let grown = bundle.with(&fix.finding, &staged.replacements);
            match grown.and_then(|grown| check(&grown).map(|()| grown)) {
                Ok(grown) => bundle = grown,
                Err(reason) => *why = Some(reason),
            }
        }
        (bundle, withheld)
    }

    fn with(&self, finding: &'a Finding, new: &[Splice]) -> Result<Self, String> {
        let mut grown = self.clone();
        grown.findings.push(finding);
        // Two findings can have the very same fix.
        for replacement in new.iter().filter(|r| !self.replacements.contains(r)) {
            if self
                .replacements
                .iter()
                .any(|r| r.clashes_with(replacement))
            {
                return Err("it overlaps another fix".to_owned());
            }
            grown.replacements.push(replacement.clone());
        }
        Ok(grown)
    }
}

/// For each fix, why it was held back, if it was.
fn apply(workspace: &Workspace, bench: &mut Workbench, fixes: &[Fix]) -> Vec<Option<String>> {
    let mut test = |bundle: &Bundle| match bundle.findings.len() {
        0 | 1 => Ok(()),
        _ => commit_and_test(workspace, bench, &bundle.replacements, &bundle.findings)
            .map(drop)
            .map_err(|why| format!("with the other fixes {why}")),
    };
    // Testing after each fix is added takes many more runs, so it is only for finding a culprit.
    let (mut bundle, mut withheld) = Bundle::gather(fixes, |_| Ok(()));
    if test(&bundle).is_err() {
        (bundle, withheld) = Bundle::gather(fixes, test);
    }
    if let Err(error) = write(workspace, &bundle.replacements) {
        for why in &mut withheld {
            why.get_or_insert_with(|| format!("{error:#}"));
        }
    }
    withheld
}

fn write(workspace: &Workspace, replacements: &[Splice]) -> Result<()> {
    if replacements.is_empty() {
        return Ok(());
    }
    let (repo, change) = (&workspace.repo, workspace.change()?);
    let moved = repo.moved_since(&workspace.scope.head)?;
    if let Some(path) = moved.iter().find(|path| change.file(path).is_some()) {
        bail!("your {path} is not what was reviewed");
    }
    let files = UserFiles::open(&repo.root, &repo.work_dir())?;
    let edited = edit::edited(replacements, &|path| files.read(path))?;
    files.write(Vec::from_iter(
        edited.into_iter().map(|(path, new)| (path, Some(new))),
    ))
}
