//! Finds the repository and runs git in it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::sys::process::{Cmd, Finished};
use crate::sys::text::one_line;

const TIMEOUT: Duration = Duration::from_secs(300);
const MAX_OUTPUT: usize = 256 << 20;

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
        git_in(&self.root).args(args)
    }

    /// The command's stdout. Any failure is an error, so it can never pass for an empty result.
    pub fn output(&self, command: Cmd) -> Result<Vec<u8>> {
        let finished = start(command)?;
        if !finished.succeeded() {
            bail!(
                "git {}: {}",
                finished.ending,
                one_line(finished.stderr_text().trim())
            );
        }
        Ok(finished.stdout)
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
}

fn git_in(dir: &Path) -> Cmd {
    Cmd::new("git", TIMEOUT)
        .cwd(dir)
        .max_output(MAX_OUTPUT)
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
