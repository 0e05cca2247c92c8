//! The flag that chooses the simplify recipe, whose target may also be a file or a folder.

use std::path::Path;

use anyhow::Result;

use super::Options;
use crate::git::{Repo, Target};
use crate::model::usage::UsageError;
use crate::run::kind::{Asked, Choose, Chosen};
use crate::settings::PROJECT_FILE;

#[derive(Debug, clap::Args)]
#[group(id = "simplify-flags")]
pub struct Flags {
    /// Propose removals that keep behaviour, each tried against the tests; TARGET may also be a
    /// file, FILE:FIRST-LAST or a folder
    #[arg(long, conflicts_with = "cross")]
    simplify: bool,
}

impl Choose for Flags {
    fn choose(&self, repo: &Repo, asked: &Asked) -> Result<Option<Chosen>> {
        if !self.simplify {
            return Ok(None);
        }
        let target = &asked.target;
        let Some((path, lines)) = target.spec.as_deref().and_then(place) else {
            return Ok(Some(Chosen::new(
                repo.resolve(target)?,
                &Options::default(),
            )));
        };
        if target.base.is_some() {
            let remedy =
                "a file or folder has no base; to narrow a change, write `--base REF -- PATH`";
            return Err(UsageError(remedy.to_owned()).into());
        }
        if !target.paths.is_empty() {
            let remedy =
                "a file or folder takes no `-- PATH`; name the narrower path as the target";
            return Err(UsageError(remedy.to_owned()).into());
        }
        if lines.is_some_and(|(first, last)| first == 0 || last < first) {
            return Err(
                UsageError("write lines as FILE:FIRST-LAST, counting from 1".to_owned()).into(),
            );
        }
        let mut scope = repo.resolve(&Target {
            spec: None,
            base: Some(repo.empty_tree()?),
            paths: vec![path.to_owned()],
        })?;
        scope.base = settings_alone(repo, &scope.head)?;
        scope.target = "the working tree".to_owned();
        scope.base_reason = "nothing, since whole files are read".to_owned();
        let options = Options {
            whole_files: true,
            lines,
        };
        Ok(Some(Chosen::new(scope, &options)))
    }
}

/// A tree with nothing of `commit` but the project's settings, which a run reads from its base.
fn settings_alone(repo: &Repo, commit: &str) -> Result<String> {
    let entry = repo.text(repo.git(["ls-tree", "--full-tree", commit, "--", PROJECT_FILE]))?;
    repo.text(repo.git(["mktree"]).stdin(entry.as_str()))
}

/// The file or folder that a target names, and any lines of it. `@` is how Claude Code mentions one.
fn place(target: &str) -> Option<(&str, Option<(u32, u32)>)> {
    let mentioned = target.strip_prefix('@');
    let mut spellings = [target].into_iter().chain(mentioned);
    spellings.find_map(|target| {
        if Path::new(target).exists() {
            return Some((target, None));
        }
        let (file, lines) = target.rsplit_once(':')?;
        let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
        let lines = (first.parse().ok()?, last.parse().ok()?);
        Path::new(file).is_file().then_some((file, Some(lines)))
    })
}
