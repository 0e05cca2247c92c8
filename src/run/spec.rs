//! Finds what the change was meant to do. Commit messages are the author's reasoning, and stay out.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::subject::Subject;
use crate::gate::agentm::Agentm;
use crate::gate::{Glob, HARNESS, plans_of};
use crate::git::Repo;
use crate::model::change::Scope;
use crate::plan;
use crate::sys::{fs, text};

const MAX_BYTES: usize = 256 << 10;
/// A pattern that fits more files than this is not worth reading through for one task.
const MAX_PLANS: usize = 500;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    /// Where it came from, in words.
    pub source: String,
    pub text: String,
}

impl Spec {
    /// The pull request's description, else the task of a plan in the project.
    pub fn find(repo: &Repo, subject: &Subject) -> Result<Option<Self>> {
        let scope = &subject.scope;
        let described = scope
            .description
            .as_ref()
            .filter(|text| !text.trim().is_empty());
        match described {
            Some(description) => Ok(Some(Self {
                source: "the pull request's description".to_owned(),
                text: text::shorten(description, MAX_BYTES).into_owned(),
            })),
            None => {
                let plans = local_plans(&repo.root, &subject.settings.gate.plans);
                Self::from_plans(repo, scope, &plans)
            }
        }
    }

    /// The task of a plan in agentm's vault. A review goes on without it if agentm fails.
    pub fn from_agentm(repo: &Repo, scope: &Scope) -> Option<Self> {
        let plans = Agentm::find()?.plans(&repo.root).ok()?;
        Self::from_plans(repo, scope, &plans).ok()?
    }

    pub fn read(file: &Path) -> Result<Self> {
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

    /// The tasks that the change ticks in any plan, else the open task of the active one.
    fn from_plans(repo: &Repo, scope: &Scope, paths: &[PathBuf]) -> Result<Option<Self>> {
        let read = |path| PlanText::read(&repo.root, path);
        let plans: Vec<PlanText> = paths
            .iter()
            .map(PathBuf::as_path)
            .filter_map(read)
            .collect();
        // Today's plan says nothing about an older commit or somebody else's branch.
        if plans.is_empty() || (!scope.uncommitted && repo.head()?.as_ref() != Some(&scope.head)) {
            return Ok(None);
        }
        let local: Vec<&PlanText> = plans.iter().filter(|p| p.path.is_relative()).collect();
        let names: Vec<_> = local.iter().map(|p| p.path.to_string_lossy()).collect();
        let befores = repo.texts(&scope.base, &names)?;
        let ticked = local.into_iter().zip(befores).find_map(|(plan, before)| {
            let before = before.filter(|before| *before != plan.text)?;
            Some((plan, plan::finished_tasks(&before, &plan.text)?))
        });
        let found = ticked.or_else(|| open_task(&repo.root, &plans));
        Ok(found.map(|(plan, task)| Self {
            source: format!("the plan {}", plan.short_name().display()),
            text: text::shorten(&task, MAX_BYTES).into_owned(),
        }))
    }
}

struct PlanText<'a> {
    /// From the root, or absolute for a plan in a vault.
    path: &'a Path,
    text: String,
}

impl<'a> PlanText<'a> {
    fn read(root: &Path, full: &'a Path) -> Option<Self> {
        let path = full.strip_prefix(root).unwrap_or(full);
        // A link could lead out of the repository, and the task's text goes to a model.
        let stays = path.is_absolute() || full.canonicalize().ok()?.starts_with(root);
        if !stays || !full.is_file() {
            return None;
        }
        let text = fs::read_text(full, plan::MAX_BYTES).ok()?;
        Some(Self { path, text })
    }

    /// Where a vault is on the disk is nothing that a model needs.
    fn short_name(&self) -> &Path {
        let above = self
            .path
            .ancestors()
            .nth(2)
            .filter(|_| self.path.is_absolute());
        above
            .and_then(|above| self.path.strip_prefix(above).ok())
            .unwrap_or(self.path)
    }

    fn ends_with(&self, name: &str) -> bool {
        Path::new(&self.path.as_os_str().to_ascii_lowercase()).ends_with(name.to_ascii_lowercase())
    }
}

/// The plans in `.harness`, then the project's files that `[gate] plans` matches.
fn local_plans(root: &Path, patterns: &[String]) -> Vec<PathBuf> {
    let mut globs = Vec::from_iter(patterns.iter().flat_map(|p| Glob::new(root, p)));
    // The project's settings are somebody else's text, and may not reach outside it.
    globs.retain(|glob| glob.dir.starts_with(root) && glob.files().len() <= MAX_PLANS);
    plans_of(root, &globs)
}

/// From the plan that `.harness/active-plan` names, else the harness's `PLAN.md`, else the only
/// plan that has one. Among several, no task is better than the wrong one.
fn open_task<'p, 'a>(root: &Path, plans: &'p [PlanText<'a>]) -> Option<(&'p PlanText<'a>, String)> {
    let binding = fs::read_text(&root.join(HARNESS).join("active-plan"), 1024).unwrap_or_default();
    let slug = binding.trim();
    let bound = [format!("PLAN-{slug}.md"), format!("tasks/{slug}/plan.md")];
    let bound = bound.iter().filter(|_| !slug.is_empty());
    let usual = [format!("{HARNESS}/PLAN.md"), "_harness/PLAN.md".to_owned()];
    let with_task = |plan: &'p PlanText<'a>| Some((plan, plan::current_task(&plan.text)?));
    let named = |name: &String| plans.iter().find(|plan| plan.ends_with(name));
    if let Some(plan) = bound.chain(&usual).find_map(named) {
        return with_task(plan);
    }
    let mut open = plans.iter().filter_map(with_task);
    open.next().filter(|_| open.next().is_none())
}
