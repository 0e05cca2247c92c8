//! Turns the paths a user typed into git pathspecs from the repository's root.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::Repo;
use super::revision::quoted;
use crate::model::change::Scope;
use crate::sys::repo_path;

const WILDCARDS: [char; 4] = ['*', '?', '[', '\\'];

#[derive(Debug)]
pub(super) struct Narrowing<'a> {
    typed: &'a str,
    /// From the root; empty for the root itself.
    path: String,
    /// `path`, with the part that is the user's own folder escaped.
    pattern: String,
    excludes: bool,
}

impl<'a> Narrowing<'a> {
    pub fn new(repo: &Repo, typed: &'a str) -> Result<Self> {
        ensure!(
            !typed.is_empty(),
            "a path after `--` is empty; write `.` for this folder"
        );
        let excluded = [":!", ":^", ":(exclude)"]
            .iter()
            .find_map(|m| typed.strip_prefix(m));
        let path = excluded.unwrap_or(typed);
        let absolute = match path.strip_prefix(":/") {
            Some(from_root) => repo.root.join(from_root),
            None => repo.root.join(&repo.prefix).join(path),
        };
        let path = within(&repo.root, &absolute).with_context(|| {
            format!(
                "{} is outside the repository at {}",
                quoted(typed),
                repo.root.display()
            )
        })?;
        Ok(Self {
            typed,
            pattern: pattern_from(Path::new(&repo.prefix), &path),
            path,
            excludes: excluded.is_some(),
        })
    }

    fn as_name(&self, excludes: bool) -> Vec<String> {
        let magic = self.path.contains(WILDCARDS).then_some("literal");
        vec![pathspec(&self.path, magic, excludes)]
    }

    /// `*` crosses folders, as it does for git. Only `glob` lets `**/` stand for no folder at all.
    fn as_pattern(&self, excludes: bool) -> Vec<String> {
        let with = |magic| pathspec(&self.pattern, magic, excludes);
        let glob = self.pattern.contains("**").then(|| with(Some("glob")));
        glob.into_iter().chain([with(None)]).collect()
    }

    /// Pathspecs for all that it could mean, before there are commits to check against.
    pub fn widest(&self) -> Vec<String> {
        [self.as_name(self.excludes), self.as_pattern(self.excludes)].concat()
    }
}

fn pathspec(path: &str, magic: Option<&str>, excludes: bool) -> String {
    let path = if path.is_empty() { "." } else { path };
    let magic = Vec::from_iter(magic.into_iter().chain(excludes.then_some("exclude")));
    if magic.is_empty() && !path.starts_with(':') {
        path.to_owned()
    } else {
        format!(":({}){path}", magic.join(","))
    }
}

/// `path` as a pattern, in which the folders that it shares with `here` match only themselves.
fn pattern_from(here: &Path, path: &str) -> String {
    let shared = here
        .ancestors()
        .find(|dir| Path::new(path).starts_with(dir));
    let shared = shared.map_or(0, |dir| dir.as_os_str().len());
    let mut pattern = String::new();
    for (at, c) in path.char_indices() {
        if at < shared && WILDCARDS.contains(&c) {
            pattern.push('\\');
        }
        pattern.push(c);
    }
    pattern
}

/// `path` from `root`, with `.` and `..` worked out. The file need not exist.
fn within(root: &Path, path: &Path) -> Option<String> {
    let clean = repo_path::tidy(path);
    // The user may have reached the root through a link.
    let is_root = |dir: &&Path| dir.canonicalize().is_ok_and(|real| real == root);
    let through_link = || clean.strip_prefix(clean.ancestors().find(is_root)?).ok();
    let inside = clean.strip_prefix(root).ok().or_else(through_link)?;
    Some(inside.to_string_lossy().into_owned())
}

impl Repo {
    /// A name that exists is taken literally, so `app/[id].ts` is not read as a pattern.
    pub(super) fn pathspecs(&self, narrowings: &[Narrowing], scope: &Scope) -> Result<Vec<String>> {
        let mut pathspecs = Vec::new();
        if narrowings.is_empty() {
            return Ok(pathspecs);
        }
        let empty = self.empty_tree()?;
        let matches = |pathspecs: Vec<String>| -> Result<bool> {
            for commit in [&scope.head, &scope.base] {
                let command = self.git_on_objects(["diff-tree", "-r", "--quiet"]);
                let command = command.args(["--ignore-submodules=none", &empty, commit, "--"]);
                if self.optional(command.args(&pathspecs))?.is_none() {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        for narrowing in narrowings {
            let Narrowing {
                typed,
                path,
                excludes,
                ..
            } = narrowing;
            let left_out = || {
                scope
                    .left_out
                    .iter()
                    .any(|l| Path::new(&l.path).starts_with(path))
            };
            if path.is_empty() || left_out() || matches(narrowing.as_name(false))? {
                pathspecs.extend(narrowing.as_name(*excludes));
            } else if *excludes || matches(narrowing.as_pattern(false))? {
                pathspecs.extend(narrowing.as_pattern(*excludes));
            } else {
                bail!(
                    "{} matches no file on either side of the change; paths start from the \
                     current folder, and files that git ignores are not reviewed",
                    quoted(typed)
                );
            }
        }
        Ok(pathspecs)
    }
}
