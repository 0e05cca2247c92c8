//! What recent commits did to given files, and what a change says about itself.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::Result;

use crate::git::Repo;
use crate::model::change::{DiffLine, Hunk, LineKind, Scope};
use crate::sys::fs;

/// How many commits before the base count as recent.
const RECENT_COMMITS: usize = 100;

/// The numbered lines on one side of an edit, trimmed, without blank lines and comment lines.
#[derive(Debug, Default)]
pub struct Lines(Vec<(u32, String)>);

impl Lines {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(_, text)| text.as_str())
    }

    /// The text without what formatters change.
    pub fn squeezed(&self) -> String {
        let kept = self
            .texts()
            .flat_map(str::chars)
            .filter(|c| !c.is_whitespace() && !matches!(c, ',' | ';'));
        kept.map(|c| if c == '\'' { '"' } else { c }).collect()
    }

    /// The numbers of the first run of lines that reads as `wanted` does.
    pub fn find(&self, wanted: &Self) -> Option<RangeInclusive<u32>> {
        if wanted.is_empty() {
            return None;
        }
        let run = self
            .0
            .windows(wanted.0.len())
            .find(|run| run.iter().map(|(_, text)| text.as_str()).eq(wanted.texts()))?;
        Some(run.first()?.0..=run.last()?.0)
    }

    fn push(&mut self, number: u32, text: &str) {
        let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        if is_code(text) {
            self.0.push((number, text.to_owned()));
        }
    }
}

/// Whether a line is neither blank nor a comment, as far as one line in an unknown language can tell.
pub fn is_code(line: &str) -> bool {
    let line = line.trim();
    let comment = ["//", "# ", "/*", "* ", "*/", "-- ", "<!--"]
        .iter()
        .any(|mark| line.starts_with(mark));
    !comment && !matches!(line, "" | "#" | "*")
}

pub fn is_import(line: &str) -> bool {
    ["import ", "from ", "use ", "pub use "]
        .iter()
        .any(|start| line.trim_start().starts_with(start))
}

/// One unbroken run of changed lines.
#[derive(Debug, Default)]
pub struct Edit {
    pub removed: Lines,
    pub added: Lines,
}

impl Edit {
    pub fn all_in<'a>(lines: impl Iterator<Item = DiffLine<'a>>) -> Vec<Self> {
        let lines: Vec<DiffLine> = lines.collect();
        let runs = lines
            .split(|line| line.kind == LineKind::Context)
            .filter(|run| !run.is_empty());
        let edit = |run: &[DiffLine]| {
            let mut edit = Self::default();
            for line in run {
                match line.kind {
                    LineKind::Added => edit.added.push(line.new, line.text),
                    _ => edit.removed.push(line.old, line.text),
                }
            }
            edit
        };
        runs.map(edit).collect()
    }
}

#[derive(Debug)]
pub struct Past {
    pub commit: String,
    pub edit: Edit,
}

/// The edits that the commits up to `base` made to `paths`, newest first, by path. `None` when a
/// partial clone cannot get them.
pub fn recent_edits(
    repo: &Repo,
    base: &str,
    paths: &[&str],
) -> Result<Option<BTreeMap<String, Vec<Past>>>> {
    let limit = format!("--max-count={RECENT_COMMITS}");
    let commits = repo.output(repo.git(["rev-list", "--no-merges", &limit, base, "--"]))?;
    repo.fetch_versions(&commits, paths)?;
    let options = [
        "--stdin",
        "-r",
        "-p",
        "-U0",
        "--text",
        "--no-renames",
        "--no-prefix",
        "--diff-filter=M",
        "--",
    ];
    let command = repo
        .git(["--literal-pathspecs", "diff-tree"])
        .args(options)
        .args(paths);
    match repo.output(repo.offline(command).stdin(commits)) {
        Ok(patches) => Ok(Some(parse(&String::from_utf8_lossy(&patches)))),
        Err(_) if repo.is_partial() => Ok(None),
        Err(error) => Err(error),
    }
}

/// Reads `diff-tree --stdin`: a line with a commit's id, then its patches.
fn parse(patches: &str) -> BTreeMap<String, Vec<Past>> {
    let mut past: BTreeMap<String, Vec<Past>> = BTreeMap::new();
    let (mut commit, mut path) = ("", "");
    let mut lines = patches.lines().peekable();
    while let Some(line) = lines.next() {
        if line.starts_with("@@ ") {
            let body =
                std::iter::from_fn(|| lines.next_if(|line| line.starts_with(['+', '-', '\\'])));
            let body = body
                .filter(|line| !line.starts_with('\\'))
                .flat_map(|line| [line, "\n"])
                .collect();
            let hunk = Hunk {
                old_start: 1,
                new_start: 1,
                heading: String::new(),
                body,
            };
            let edits = Edit::all_in(hunk.lines()).into_iter().map(|edit| Past {
                commit: commit.to_owned(),
                edit,
            });
            past.entry(path.to_owned()).or_default().extend(edits);
        } else if let Some(name) = line.strip_prefix("+++ ") {
            path = name.trim_end_matches('\t');
        } else if line.len() >= 40 && line.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            commit = line;
        }
    }
    past
}

/// The change's commit messages, description and name, and the word of a `git revert` under way.
pub fn what_it_says(repo: &Repo, scope: &Scope) -> Result<String> {
    let range = format!("{}..{}", scope.base, scope.head);
    let messages = repo.text(repo.git([
        "rev-list",
        "--max-count=1000",
        "--no-commit-header",
        "--format=%B",
        &range,
        "--",
    ]))?;
    let reverting =
        fs::read_text(&repo.git_dir.join("REVERT_HEAD"), 1024).is_ok() && scope.uncommitted;
    let description = scope.description.as_deref().unwrap_or_default();
    // A range's name has commit ids in it, which would pass for naming the commit it undoes.
    let name = scope.target.strip_prefix("branch ").unwrap_or_default();
    Ok([
        messages.as_str(),
        description,
        name,
        if reverting { "revert" } else { "" },
    ]
    .join("\n"))
}
