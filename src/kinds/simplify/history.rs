//! Which commits wrote the code, and which one added it.

use std::ops::RangeInclusive;

use anyhow::Result;

use crate::checks::{self, Origin};
use crate::git::Repo;
use crate::run::workspace::Workspace;
use crate::syntax::{Definition, Source};

const MOST_REWRITES: usize = 10;

/// The commits that wrote the lines, oldest first, less the one that stands for uncommitted work.
pub fn origins(
    workspace: &Workspace,
    path: &str,
    lines: RangeInclusive<u32>,
) -> Result<Vec<Origin>> {
    let scope = &workspace.scope;
    let mut origins = oldest_first(&workspace.repo, &scope.head, path, lines)?;
    origins.retain(|origin| !(scope.uncommitted && origin.commit == scope.head));
    Ok(origins)
}

/// The commit that added `definition`, given the `oldest` to write one of its lines. Blame stops
/// at a commit that moved or reformatted it, so this goes on while the parent had it too.
pub fn added_in(repo: &Repo, path: &str, definition: &Definition, oldest: &Origin) -> Origin {
    let earlier = |later: &Origin| {
        let parent = format!("{}^", later.commit);
        let source = Source::parse(path, repo.text_at(&parent, path).ok()??)?;
        let same = |d: &&Definition| {
            d.is_nameable() && (&d.name, &d.owner) == (&definition.name, &definition.owner)
        };
        let lines = source.definitions().iter().find(same)?.lines.clone();
        let first = oldest_first(repo, &parent, path, lines)
            .ok()?
            .into_iter()
            .next()?;
        // None of its lines is left.
        let lines = Vec::new();
        Some(Origin { lines, ..first })
    };
    let chain = std::iter::successors(earlier(oldest), earlier).take(MOST_REWRITES);
    chain.last().unwrap_or_else(|| oldest.clone())
}

fn oldest_first(
    repo: &Repo,
    commit: &str,
    path: &str,
    lines: RangeInclusive<u32>,
) -> Result<Vec<Origin>> {
    let mut origins = checks::blame(repo, commit, path, &[lines])?;
    origins.sort_by(|a, b| a.date.cmp(&b.date));
    if origins.windows(2).any(|pair| pair[0].date == pair[1].date) {
        let commits = String::from_iter(origins.iter().flat_map(|o| [o.commit.as_str(), "\n"]));
        let list = repo.git(["rev-list", "--no-walk", "--format=%H %at", "--stdin"]);
        let times = repo.text(list.stdin(commits.as_str()))?;
        origins.sort_by_cached_key(|origin| {
            let time = times
                .lines()
                .find_map(|line| line.strip_prefix(origin.commit.as_str()));
            time.and_then(|time| time.trim().parse::<i64>().ok())
        });
    }
    Ok(origins)
}
