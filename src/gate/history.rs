//! Tells ticks that git brought from an existing commit from ticks that a command made itself.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::effects::{self, git_verb};
use super::files;
use super::shell::Step;
use crate::git::Repo;
use crate::plan::{self, Plan, Tick};

const TIMEOUT: Duration = Duration::from_secs(3);
/// How many branch tips and reflog entries, and how many versions of a plan, are looked at.
const MOST_TIPS: usize = 1000;
const MOST_VERSIONS: usize = 100;
/// The git commands that write committed content into the working tree.
const BRINGING: [&str; 15] = [
    "checkout",
    "switch",
    "restore",
    "reset",
    "merge",
    "pull",
    "rebase",
    "cherry-pick",
    "revert",
    "stash",
    "worktree",
    "clone",
    "submodule",
    "bisect",
    "sparse-checkout",
];

/// What existed before a command. A commit that the command makes must not vouch for its ticks.
#[derive(Default, Serialize, Deserialize)]
pub struct Before {
    /// Noted only if the command line runs git in a way that could bring a tick.
    tips: Vec<String>,
    /// `HEAD`'s reflog and its length, which show what a script did with git.
    reflog: Option<(PathBuf, u64)>,
}

fn runs(steps: &[Step], verbs: &[&str]) -> bool {
    steps
        .iter()
        .filter_map(git_verb)
        .any(|verb| verbs.contains(&verb))
}

fn brings(step: &Step) -> bool {
    git_verb(step).is_some_and(|verb| {
        BRINGING.contains(&verb) || step.redirected && matches!(verb, "show" | "cat-file")
    })
}

/// Whether the line also runs something that could tick, such as `sed` or a script. Any old commit
/// might then share a tick with it by chance, so only the commits that it names or visits can vouch.
fn may_tick_itself(steps: &[Step]) -> bool {
    let is_other = |step: &Step| git_verb(step).is_none() && !effects::is_harmless(step);
    steps.iter().any(is_other)
}

/// Every word that could be a revision to bring files from. `stash` is itself one.
fn revisions(steps: &[Step]) -> Vec<&str> {
    let words = steps
        .iter()
        .filter(|step| brings(step))
        .flat_map(|step| &step.words);
    let names = words.filter_map(|word| word.trim_start_matches("--source=").split(':').next());
    let names = names.map(|name| if name == "-" { "@{-1}" } else { name });
    let possible = |name: &&str| {
        name.starts_with(|c: char| c.is_alphanumeric() || c == '@')
            && !name.contains(char::is_whitespace)
    };
    let untracked = runs(steps, &["stash"]).then_some("stash^3");
    names
        .filter(possible)
        .chain(untracked)
        .chain(["HEAD"])
        .collect()
}

/// Whether the line fetches, with no push before that could have sent its own commit round.
fn fetches(steps: &[Step]) -> bool {
    let last = steps
        .iter()
        .rposition(|step| matches!(git_verb(step), Some("pull" | "fetch")));
    last.is_some_and(|at| !runs(&steps[..at], &["push"]))
}

impl Before {
    pub fn note(cwd: &Path, steps: &[Step]) -> Self {
        let tips = || -> Result<String> {
            let git = steps.iter().find(|step| git_verb(step).is_some());
            let dir = git
                .and_then(|step| step.dir.as_deref())
                .filter(|dir| dir.is_dir());
            let repo = Repo::discover(dir.unwrap_or(cwd))?;
            let listing = repo.git(["rev-list", "--no-walk", "--ignore-missing"]);
            let listing = match may_tick_itself(steps) {
                true => listing.args(revisions(steps)).args(["--"]),
                false => listing.args(["--all", "--reflog"]),
            };
            repo.text(listing.timeout(TIMEOUT))
        };
        let tips = steps.iter().any(brings).then(tips).and_then(Result::ok);
        let length = |path: PathBuf| Some((path.clone(), path.metadata().ok()?.len()));
        Self {
            tips: tips
                .iter()
                .flat_map(|tips| tips.lines())
                .take(MOST_TIPS)
                .map(str::to_owned)
                .collect(),
            reflog: reflog(cwd).and_then(length),
        }
    }

    /// Splits `ticks` in the plan at `path` into those that git brought and the rest.
    pub fn sort<'a>(
        &self,
        path: &Path,
        steps: &[Step],
        after: &'a Plan,
        ticks: Vec<Tick<'a>>,
    ) -> (Vec<Tick<'a>>, Vec<Tick<'a>>) {
        let mut own: HashSet<_> = ticks
            .iter()
            .map(|tick| std::ptr::from_ref(tick.task))
            .collect();
        let versions = (!ticks.is_empty()).then(|| self.versions(path, steps).ok());
        for version in versions.into_iter().flatten().flatten() {
            let committed = Plan::parse(&version);
            for task in plan::compare(&committed, after).unchanged {
                own.remove(&std::ptr::from_ref(task));
            }
            if own.is_empty() {
                break;
            }
        }
        ticks
            .into_iter()
            .partition(|tick| !own.contains(&std::ptr::from_ref(tick.task)))
    }

    /// The plan as it is in the commits that the command could have brought it from.
    fn versions(&self, path: &Path, steps: &[Step]) -> Result<Vec<String>> {
        let moves = self.moves();
        let made = |(_, action): &&(String, String)| {
            action.starts_with("commit") || action.starts_with("am")
        };
        let own: Vec<&str> = moves
            .iter()
            .filter(made)
            .map(|(commit, _)| commit.as_str())
            .collect();
        let committed = runs(steps, &["commit", "am"]) || !own.is_empty();
        let visited = moves.iter().take_while(|entry| !made(entry));
        let mut tips = self.tips.clone();
        tips.extend(visited.map(|(commit, _)| commit.clone()));
        if !committed && (steps.iter().any(brings) || !moves.is_empty()) {
            tips.insert(0, "HEAD".into());
        }
        if fetches(steps) {
            tips.insert(0, "FETCH_HEAD".into());
        }
        let (Some(dir), false) = (path.parent(), tips.is_empty()) else {
            return Ok(Vec::new());
        };
        let repo = Repo::discover(dir)?;
        let name = files::text_of(path.strip_prefix(&repo.root)?);
        let most = format!("--max-count={MOST_VERSIONS}");
        let which: &[&str] = match may_tick_itself(steps) {
            true => &["--no-walk"],
            // A stash keeps untracked files in a parent that the simplified history leaves out.
            false => &["--full-history", &most, "--", &name],
        };
        let listing = repo
            .git([
                "--literal-pathspecs",
                "rev-list",
                "--ignore-missing",
                "--stdin",
            ])
            .args(which);
        let commits = repo.text(listing.stdin(tips.join("\n") + "\n").timeout(TIMEOUT))?;
        // The commit now checked out comes first, however old it is.
        let commits = tips
            .iter()
            .map(String::as_str)
            .filter(|tip| *tip == "HEAD")
            .chain(commits.lines().filter(|commit| !own.contains(commit)));
        let names: Vec<String> = commits.map(|commit| format!("{commit}:{name}")).collect();
        let blobs = repo.blobs(&names)?.into_iter().flatten();
        Ok(blobs.map(|blob| crate::sys::text::decode(&blob)).collect())
    }

    /// Each commit that `HEAD` has moved to since, and what the reflog says moved it.
    fn moves(&self) -> Vec<(String, String)> {
        let added = |(path, length): &(PathBuf, u64)| {
            let log = fs::read(path).ok()?;
            Some(String::from_utf8_lossy(log.get(usize::try_from(*length).ok()?..)?).into_owned())
        };
        let added = self.reflog.as_ref().and_then(added).unwrap_or_default();
        let action = |line: &str| {
            let (commits, action) = line.split_once('\t')?;
            let mut commits = commits.split(' ');
            let (from, to) = (commits.next()?, commits.next()?);
            (from != to).then(|| (to.to_owned(), action.to_owned()))
        };
        added.lines().filter_map(action).collect()
    }
}

/// Found without starting git, since this runs before every command.
fn reflog(cwd: &Path) -> Option<PathBuf> {
    let top = cwd.ancestors().find(|dir| dir.join(".git").exists())?;
    let git_dir = match fs::read_to_string(top.join(".git")) {
        Ok(pointer) => top.join(pointer.strip_prefix("gitdir:")?.trim()),
        Err(_) => top.join(".git"),
    };
    Some(git_dir.join("logs/HEAD"))
}
