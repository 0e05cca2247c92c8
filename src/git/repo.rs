//! Finds the repository and runs git in it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::Listing;
use crate::model::change::Change;
use crate::sys::process::{Cmd, Ending, Finished};
use crate::sys::reaper::Scratch;
use crate::sys::text::{one_line, shorten};

const TIMEOUT: Duration = Duration::from_secs(300);
const MAX_OUTPUT: usize = 256 << 20;

/// Variables that change what git prints or matches, whatever its arguments say.
const OVERRIDING_VARIABLES: [&str; 6] = [
    "GIT_DIFF_OPTS",
    "GIT_ATTR_SOURCE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

#[derive(Debug, Clone)]
pub struct Repo {
    /// The top of the working tree.
    pub root: PathBuf,
    /// This worktree's git directory.
    pub git_dir: PathBuf,
    /// The git directory that all worktrees share.
    pub common_dir: PathBuf,
    /// Where the user stands, from `root`: empty, or ending in `/`.
    pub prefix: String,
    pub(super) learned: Arc<Learned>,
    /// Where new objects go, if not to the repository: see [`Repo::transient`].
    pub(super) transient_store: Option<Arc<Scratch>>,
}

/// What this command has had from git already, and would otherwise ask for again.
#[derive(Debug, Default)]
pub(super) struct Learned {
    /// By commit, oldest first.
    pub listings: Mutex<Vec<(String, Listing)>>,
    /// The untracked and ignored files, as they were when the working tree was first looked at.
    pub outside_index: OnceLock<Vec<String>>,
    /// A change that was read to choose the scope, after its base and head.
    pub change: Mutex<Option<(String, String, Change)>>,
}

impl Repo {
    pub fn discover(dir: &Path) -> Result<Self> {
        let asked = [
            "--show-toplevel",
            "--git-dir",
            "--git-common-dir",
            "--show-prefix",
        ];
        let command = git_in(dir).args(["rev-parse", "--path-format=absolute"]);
        let finished = start(command.args(asked))?;
        let lines: Vec<&[u8]> = finished.stdout.split(|&byte| byte == b'\n').collect();
        let (true, [root, git_dir, common_dir, prefix, _]) = (finished.succeeded(), &lines[..])
        else {
            bail!(
                "{} is not in a git working tree ({}); run this inside a checkout, or `git init` first",
                dir.display(),
                one_line(finished.stderr_text().trim()),
            );
        };
        let path = |bytes| PathBuf::from(OsStr::from_bytes(bytes));
        Ok(Self {
            root: path(root),
            git_dir: path(git_dir),
            common_dir: path(common_dir),
            prefix: String::from_utf8_lossy(prefix).into_owned(),
            learned: Arc::default(),
            transient_store: None,
        })
    }

    /// The checkout that linked worktrees belong to.
    pub fn main_checkout(&self) -> &Path {
        if self.git_dir == self.common_dir {
            &self.root
        } else if self.common_dir.ends_with(".git") {
            self.common_dir.parent().unwrap_or(&self.common_dir)
        } else {
            &self.common_dir
        }
    }

    /// Where work in progress lives. It stays writable inside Claude Code's sandbox.
    pub fn work_dir(&self) -> PathBuf {
        self.common_dir.join("gainsay")
    }

    /// A git command at the top of the working tree, for [`Repo::output`] or [`Repo::attempt`].
    pub fn git(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Cmd {
        self.with_store(git_in(&self.root)).args(args)
    }

    /// The command's stdout. Any failure is an error, so it can never pass for an empty result.
    pub fn output(&self, command: Cmd) -> Result<Vec<u8>> {
        Ok(checked(start(command)?)?.stdout)
    }

    /// [`Repo::output`] as trimmed text.
    pub fn text(&self, command: Cmd) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.output(command)?)
            .trim()
            .to_owned())
    }

    /// For commands whose exit status is their answer.
    pub fn attempt(&self, command: Cmd) -> Result<Finished> {
        start(command)
    }

    /// The text of a command that exits with 1 to say "there is none".
    pub(super) fn optional(&self, command: Cmd) -> Result<Option<String>> {
        let finished = start(command)?;
        if finished.ending == Ending::Exited(1) && finished.stderr.is_empty() {
            return Ok(None);
        }
        Ok(Some(checked(finished)?.stdout_text().trim().to_owned()))
    }

    /// A git command that sees no working tree and no index, so their attributes cannot reach it.
    pub(super) fn git_on_objects(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Cmd {
        self.with_store(git_in(&self.git_dir))
            .env("GIT_DIR", &self.git_dir)
            .env("GIT_WORK_TREE", &self.git_dir)
            .env("GIT_INDEX_FILE", self.work_dir().join("no-index"))
            .env("GIT_ATTR_NOSYSTEM", "1")
            .args(["-c", "core.attributesFile=/dev/null", "-c", "attr.tree="])
            .args([
                "-c",
                "core.sparseCheckout=false",
                "-c",
                "core.splitIndex=false",
            ])
            .args(args)
    }
}

pub(super) fn checked(finished: Finished) -> Result<Finished> {
    if !finished.succeeded() {
        bail!("git {}: {}", finished.ending, complaint(&finished));
    }
    Ok(finished)
}

/// What a program said on stderr, fit for one line of an error.
pub(super) fn complaint(finished: &Finished) -> String {
    let said = finished.stderr_text();
    let words: Vec<&str> = said.split_whitespace().collect();
    one_line(&shorten(&words.join(" "), 600))
}

/// The records of `-z` output.
pub(super) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let ends = memchr::memchr_iter(0, output).chain([output.len()]);
    ends.map(move |end| &output[std::mem::replace(&mut start, end + 1)..end])
        .filter(|record| !record.is_empty())
}

/// The records of `-z` output, as text.
pub(super) fn names(output: &[u8]) -> impl Iterator<Item = String> {
    records(output).map(|record| String::from_utf8_lossy(record).into_owned())
}

/// Records as `-z --stdin` takes them.
pub(super) fn nul_terminated(records: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut input = Vec::new();
    for record in records {
        input.extend_from_slice(record.as_ref());
        input.push(0);
    }
    input
}

pub(super) fn git_in(dir: &Path) -> Cmd {
    Cmd::new("git", TIMEOUT)
        .cwd(dir)
        .max_output(MAX_OUTPUT)
        .with(|command| {
            for name in OVERRIDING_VARIABLES {
                command.env_remove(name);
            }
        })
        .env("LC_ALL", "C")
        .env("GIT_OPTIONAL_LOCKS", "0")
        .env("GIT_TERMINAL_PROMPT", "0")
        .args(["-c", "core.quotePath=false", "-c", "core.fsmonitor=false"])
        .args(["-c", "core.hooksPath=/dev/null", "-c", "color.ui=false"])
}

fn start(command: Cmd) -> Result<Finished> {
    command
        .run()
        .context("could not start git; install git 2.39 or later and put it on PATH")
}
