//! Finds what the change was meant to do. Commit messages are the author's reasoning, and stay out.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use crate::git::Repo;
use crate::model::change::Scope;
use crate::plan;
use crate::sys::{fs, text};

const MAX_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    /// Where it came from, in words.
    pub source: String,
    pub text: String,
}

impl Spec {
    /// The named file, else the pull request's description, else the plan's task.
    pub fn find(repo: &Repo, scope: &Scope, file: Option<&Path>) -> Result<Option<Self>> {
        if let Some(file) = file {
            return Self::read(file).map(Some);
        }
        let described = scope
            .description
            .as_ref()
            .filter(|text| !text.trim().is_empty());
        match described {
            Some(description) => Ok(Some(Self {
                source: "the pull request's description".to_owned(),
                text: text::shorten(description, MAX_BYTES).into_owned(),
            })),
            None => Self::from_plan(repo, scope),
        }
    }

    fn read(file: &Path) -> Result<Self> {
        let name = file.display();
        let text = fs::read_text(file, MAX_BYTES).with_context(|| {
            format!("could not read the spec {name}; give --spec a text file with just the task")
        })?;
        if text.trim().is_empty() {
            bail!("the spec {name} is empty; write the task in it, or leave out --spec");
        }
        let name = file.file_name().unwrap_or(file.as_os_str()).display();
        Ok(Self {
            source: format!("the file {name}"),
            text,
        })
    }

    fn from_plan(repo: &Repo, scope: &Scope) -> Result<Option<Self>> {
        let Some(path) = active_plan(&repo.root) else {
            return Ok(None);
        };
        // Today's plan says nothing about an older commit or somebody else's branch.
        if !scope.uncommitted && repo.text(repo.git(["rev-parse", "HEAD"]))? != scope.head {
            return Ok(None);
        }
        let Ok(now) = fs::read_text(&repo.root.join(&path), plan::MAX_BYTES) else {
            return Ok(None);
        };
        let path = path.to_string_lossy();
        let before = repo.text_at(&scope.base, &path)?;
        let ticked = before.and_then(|before| plan::finished_tasks(&before, &now));
        Ok(ticked
            .or_else(|| plan::current_task(&now))
            .map(|task| Self {
                source: format!("the plan {path}"),
                text: text::shorten(&task, MAX_BYTES).into_owned(),
            }))
    }
}

/// The plan that `.harness/active-plan` names, else `PLAN.md`, else the only named plan.
fn active_plan(root: &Path) -> Option<PathBuf> {
    let harness = Path::new(".harness");
    // A link could lead out of the repository, and the task's text goes to a model.
    if root.join(harness).is_symlink() {
        return None;
    }
    let entries = std::fs::read_dir(root.join(harness)).ok()?.flatten();
    let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    let names: Vec<String> = files
        .filter_map(|f| f.file_name().into_string().ok())
        .collect();
    let named = |wanted: &str| names.iter().find(|name| name.eq_ignore_ascii_case(wanted));
    let binding = fs::read_text(&root.join(harness).join("active-plan"), 1024).ok();
    let bound = binding.and_then(|slug| named(&format!("PLAN-{}.md", slug.trim())));
    let mut others = names
        .iter()
        .filter(|n| n.starts_with("PLAN-") && n.ends_with(".md"));
    let only = others.next().filter(|_| others.next().is_none());
    Some(harness.join(bound.or(named("PLAN.md")).or(only)?))
}
