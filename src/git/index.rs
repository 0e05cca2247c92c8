//! A private copy of git's index, which can be brought up to the working tree.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Repo;
use super::change::MAX_FILES;
use super::repo::{checked, nul_terminated, records};
use super::status::{self, Difference, State};
use crate::model::change::LeftOut;
use crate::sys::process::Cmd;
use crate::sys::reaper::Scratch;
use crate::sys::{paths, text, threads};

const MAX_UNTRACKED_FILE_BYTES: usize = 32 << 20;
pub(super) const MAX_UNTRACKED_BYTES: usize = 1 << 30;

/// What it takes to bring the index up to the working tree.
#[derive(Default)]
pub(super) struct Plan {
    pub is_clean: bool,
    pub has_dirty_submodule: bool,
    pub edited: Vec<Vec<u8>>,
    /// With their sizes.
    pub untracked: BTreeMap<Vec<u8>, u64>,
    pub remove: Vec<Vec<u8>>,
    /// Conflicts that the working tree has no side of. They stay as `HEAD` has them.
    pub reset: Vec<Vec<u8>>,
    pub left_out: Vec<LeftOut>,
}

impl Plan {
    pub fn is_too_large(&self) -> bool {
        self.edited.len() + self.untracked.len() > MAX_FILES
            || self.untracked.values().sum::<u64>() > MAX_UNTRACKED_BYTES as u64
    }

    pub fn leave_out(&mut self, raw_path: &[u8], reason: impl Into<String>) {
        let path = String::from_utf8_lossy(raw_path);
        self.left_out.push(LeftOut {
            path: path.trim_end_matches('/').to_owned(),
            reason: reason.into(),
        });
    }

    /// Decides what becomes of a changed path. It opens the file first, since git gives up on the whole tree at one it cannot read.
    fn consider(&mut self, repo: &Repo, raw_path: Vec<u8>, untracked: bool) {
        let path = repo.root.join(OsStr::from_bytes(&raw_path));
        let readable = fs::symlink_metadata(&path).and_then(|found| {
            if found.is_file() {
                File::open(&path)?;
            }
            Ok(found)
        });
        match readable {
            Err(error) if error.kind() == ErrorKind::NotFound => self.remove.push(raw_path),
            Err(error) => self.leave_out(&raw_path, format!("unreadable ({})", error.kind())),
            Ok(found) if untracked && found.is_dir() => {
                self.leave_out(&raw_path, "a nested repository; review it from inside");
            }
            Ok(found) if found.is_dir() && !path.join(".git").exists() => {
                self.leave_out(&raw_path, "a submodule in conflict that is not checked out");
                self.reset.push(raw_path);
            }
            Ok(found) if !(found.is_file() || found.is_symlink() || found.is_dir()) => {
                // Sandboxes mount /dev/null over absent dotfiles. Those are nobody's work.
                if !untracked {
                    self.leave_out(&raw_path, "a device, pipe or socket is in its place");
                }
            }
            Ok(found) if untracked && found.len() > MAX_UNTRACKED_FILE_BYTES as u64 => {
                let limit = text::size(MAX_UNTRACKED_FILE_BYTES);
                self.leave_out(&raw_path, format!("untracked and over {limit}"));
            }
            Ok(found) if untracked => drop(self.untracked.insert(raw_path, found.len())),
            Ok(_) => self.edited.push(raw_path),
        }
    }
}

pub(super) struct IndexCopy<'a> {
    repo: &'a Repo,
    path: PathBuf,
    /// The paths that were marked skip-worktree.
    held_back: HashSet<Vec<u8>>,
    _scratch: Scratch,
}

impl<'a> IndexCopy<'a> {
    pub fn new(repo: &'a Repo) -> Result<Self> {
        Self::copy(repo).context("could not copy git's index")
    }

    fn copy(repo: &'a Repo) -> io::Result<Self> {
        let scratch = Scratch::new()?;
        let path = scratch.path().join("index");
        let named = paths::from_env("GIT_INDEX_FILE").map(|named| repo.root.join(named));
        let source = named.unwrap_or_else(|| repo.git_dir.join("index"));
        if let Some(mut source) = crate::sys::fs::if_present(File::open(source))? {
            let mut copy = File::create(&path)?;
            io::copy(&mut source, &mut copy)?;
            // git tells by this time which files may have changed within the second it looked.
            copy.set_modified(source.metadata()?.modified()?)?;
        }
        Ok(Self {
            repo,
            path,
            held_back: HashSet::new(),
            _scratch: scratch,
        })
    }

    pub fn git(&self, args: &[&str]) -> Cmd {
        let settings = [
            "core.splitIndex=false",
            "core.untrackedCache=false",
            "core.ignoreStat=false",
            "core.safecrlf=false",
            "index.skipHash=true",
        ];
        let command = self.repo.git(settings.iter().flat_map(|s| ["-c", s]));
        command.env("GIT_INDEX_FILE", &self.path).args(args)
    }

    /// Returns what git said on stderr.
    fn update(&self, options: &[&str], paths: &[impl AsRef<[u8]>]) -> Result<String> {
        if paths.is_empty() {
            return Ok(String::new());
        }
        let command = self.git(&["update-index"]).args(options);
        let command = command.args(["-z", "--stdin"]).stdin(nul_terminated(paths));
        Ok(checked(self.repo.attempt(command)?)?.stderr_text())
    }

    /// Plans for the whole working tree, after clearing the flags that keep git from looking at a
    /// file. Those that a sparse checkout leaves absent keep their mark.
    pub fn plan_whole(&mut self) -> Result<Plan> {
        // Few indexes have such a flag, so git starts to look before we know.
        let flags = || self.repo.output(self.git(&["ls-files", "-v", "-z"]));
        let (listing, plan) = threads::both(flags, || self.plan(&[]));
        let listing = listing?;
        let present = |path| {
            self.repo
                .root
                .join(OsStr::from_bytes(path))
                .symlink_metadata()
                .is_ok()
        };
        let (mut assumed, mut skipped) = (Vec::new(), Vec::new());
        for record in records(&listing) {
            let [tag, b' ', path @ ..] = record else {
                continue;
            };
            if matches!(tag, b'h' | b's') {
                assumed.push(path);
            }
            if matches!(tag, b'S' | b's') && present(path) {
                skipped.push(path);
            }
        }
        if assumed.is_empty() && skipped.is_empty() {
            return plan;
        }
        self.update(&["--no-assume-unchanged"], &assumed)?;
        self.update(&["--no-skip-worktree"], &skipped)?;
        self.held_back = skipped.into_iter().map(<[u8]>::to_vec).collect();
        self.plan(&[])
    }

    pub fn plan(&self, pathspecs: &[String]) -> Result<Plan> {
        let command = self
            .git(&["status", "--porcelain=v2", "-z", "--no-renames"])
            .args(["--untracked-files=all", "--ignored=matching"])
            .args(["--ignore-submodules=none", "--"]);
        let finished = checked(self.repo.attempt(command.args(pathspecs))?)?;
        let differences = status::parse(&finished.stdout);
        let differences = differences.context("git status printed something unexpected")?;
        if pathspecs.is_empty() {
            let outside = || status::outside_index_files(&differences);
            self.repo.learned.outside_index.get_or_init(outside);
        }
        let mut plan = Plan {
            is_clean: differences.iter().all(|d| d.state == State::Ignored),
            ..Plan::default()
        };
        let stderr = finished.stderr_text();
        for folder in status::unreadable_folders(&stderr) {
            plan.leave_out(folder.as_bytes(), "an unreadable folder");
        }
        for Difference {
            raw_path,
            state,
            dirty_inside,
        } in differences
        {
            if dirty_inside {
                let reason = "a submodule with uncommitted work; review it from inside";
                plan.leave_out(&raw_path, reason);
                plan.has_dirty_submodule = true;
            }
            match state {
                State::Ignored if self.is_hidden_rule_file(&raw_path)? => {
                    plan.leave_out(&raw_path, "ignored itself, so what it ignores goes unseen");
                }
                State::Staged | State::Ignored => {}
                _ if self.held_back.contains(&raw_path) => {
                    plan.leave_out(&raw_path, "edited, but marked skip-worktree");
                }
                State::Removed => plan.remove.push(raw_path),
                State::Edited => plan.consider(self.repo, raw_path, false),
                State::Untracked => plan.consider(self.repo, raw_path, true),
            }
        }
        Ok(plan)
    }

    /// Whether an ignored path is a `.gitignore` among tracked files. Caches and virtual
    /// environments ignore themselves too, but hold nothing tracked.
    fn is_hidden_rule_file(&self, raw_path: &[u8]) -> Result<bool> {
        let folder = raw_path.strip_suffix(b".gitignore");
        let Some(folder) = folder.filter(|f| f.is_empty() || f.ends_with(b"/")) else {
            return Ok(false);
        };
        let command = self.git(&["--literal-pathspecs", "ls-files", "--"]);
        let folder = (!folder.is_empty()).then(|| OsStr::from_bytes(folder));
        Ok(!self.repo.output(command.args(folder))?.is_empty())
    }

    /// Brings the index up to the working tree. `options` are for the files that it takes in.
    pub fn follow(&self, plan: &mut Plan, options: &[&str]) -> Result<()> {
        if !plan.reset.is_empty() {
            let command = self.git(&[
                "--literal-pathspecs",
                "reset",
                "--quiet",
                "--no-refresh",
                "--",
            ]);
            let paths = plan.reset.iter().map(|path| OsStr::from_bytes(path));
            self.repo.output(command.args(paths))?;
        }
        self.update(&["--force-remove"], &plan.remove)?;
        let paths = Vec::from_iter(plan.edited.iter().chain(plan.untracked.keys()));
        let options = [&["--add", "--remove", "--replace"], options].concat();
        let stderr = self.update(&options, &paths)?;
        for path in stderr
            .lines()
            .filter_map(|l| l.strip_prefix("Ignoring path "))
        {
            plan.leave_out(path.as_bytes(), "git does not allow this name");
        }
        Ok(())
    }

    pub fn write_tree(&self) -> Result<String> {
        self.repo.text(self.git(&["write-tree", "--missing-ok"]))
    }
}
