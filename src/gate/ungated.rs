//! Finds files that look like plans and are not gated, such as Spec Kit's, Kiro's and OpenSpec's.

use std::path::Path;

use super::project::Project;
use super::{checkout, files};
use crate::plan::{self, Plan};
use crate::settings::PROJECT_FILE;
use crate::sys::repo_path::{file_name, parent};
use crate::sys::text::{count, one_line};

const DEPTH: usize = 7;
const MOST_ENTRIES: usize = 50_000;
const MOST_NAMED: usize = 5;

/// Plans with open tasks that the gate leaves alone, and the setting that would gate them.
pub struct Ungated {
    /// From the project's root.
    paths: Vec<String>,
    /// The present `[gate] plans`, and then what covers these.
    patterns: Vec<String>,
}

impl Ungated {
    /// Looks in the project around `dir`. `None` if it has no such plan.
    pub fn around(dir: &Path) -> Option<Self> {
        Self::of(&Project::around(dir))
    }

    pub(super) fn of(project: &Project) -> Option<Self> {
        let root = project.root();
        let (mut paths, _) = files::walk(root, DEPTH, MOST_ENTRIES, files::is_tool_output);
        let top = checkout::top_of(root);
        paths.retain(|path| {
            let full = root.join(path);
            is_named_as_plan(path)
                && !is_beside_its_tasks(&full)
                && checkout::top_of(&full) == top
                && has_open_task(&full)
                && !project.is_known_plan(&full)
        });
        paths.sort();
        let mut patterns = project.patterns().to_vec();
        for pattern in paths.iter().map(|path| pattern_for(path)) {
            if !patterns.contains(&pattern) {
                patterns.push(pattern);
            }
        }
        (!paths.is_empty()).then_some(Self { paths, patterns })
    }

    /// Names the plans, in one line.
    pub fn describe(&self) -> String {
        let mut names: Vec<String> = self.paths.iter().take(MOST_NAMED).cloned().collect();
        if self.paths.len() > MOST_NAMED {
            names.push(format!("and {} more", self.paths.len() - MOST_NAMED));
        }
        let plans = count(self.paths.len(), "plan");
        format!("{plans} not gated: {}", one_line(&names.join(", ")))
    }

    /// What to do about them, ending with the lines to paste.
    pub fn remedy(&self) -> String {
        let quoted = self
            .patterns
            .iter()
            .map(|p| serde_json::json!(p).to_string());
        format!(
            "put this in {PROJECT_FILE}, or replace `plans` if it has a [gate] table:\n[gate]\nplans = [{}]",
            quoted.collect::<Vec<_>>().join(", ")
        )
    }
}

fn is_plan_folder(name: &str) -> bool {
    matches!(name.to_lowercase().as_str(), "plans" | "tasks" | "stories")
}

/// Whether the file's name or folder says that it is a plan in use.
fn is_named_as_plan(path: &str) -> bool {
    let lower = path.to_lowercase();
    let mut words = file_name(&lower).split(|c: char| !c.is_alphanumeric());
    files::is_markdown(path.as_ref())
        && !["template", "archive"].iter().any(|w| lower.contains(w))
        && (words.any(|word| matches!(word, "plan" | "tasks"))
            || is_plan_folder(file_name(parent(path))))
}

/// Whether this is a design whose work is listed in the `tasks.md` beside it.
fn is_beside_its_tasks(path: &Path) -> bool {
    path.ends_with("plan.md") && path.with_file_name("tasks.md").exists()
}

fn has_open_task(path: &Path) -> bool {
    let text = files::read_plan(path).ok().flatten().unwrap_or_default();
    plan::may_hold_box(&text) && Plan::parse(&text).tasks.iter().any(|task| !task.done)
}

/// A glob for `path` and for the plans that the same tool will write after it.
fn pattern_for(path: &str) -> String {
    let (folder, name) = (parent(path), file_name(path));
    let escape = globset::escape;
    if is_plan_folder(file_name(folder)) {
        let extension = name.rsplit('.').next().unwrap_or(name);
        format!("{}/*.{extension}", escape(folder))
    } else if folder.contains('/') {
        format!("{}/*/{}", escape(parent(folder)), escape(name))
    } else {
        escape(path)
    }
}
