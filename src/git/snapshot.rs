//! Pins the working tree as a commit, through a copy of the index. Only objects are written.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::Repo;
use super::change::MAX_FILES;
use super::repo::{checked, nul_terminated, records};
use super::status::{self, Difference, State};
use crate::model::change::LeftOut;
use crate::sys::process::Cmd;
use crate::sys::reaper::Scratch;
use crate::sys::{paths, text};

const MAX_UNTRACKED_FILE_BYTES: usize = 32 << 20;
const MAX_UNTRACKED_BYTES: usize = 1 << 30;

#[derive(Debug, Clone)]
pub struct Snapshot {
    /// `HEAD` itself when nothing differs from it. Otherwise no ref names it.
    pub commit: String,
    /// Whether work outside the paths asked for was too large to record.
    pub is_partial: bool,
    pub left_out: Vec<LeftOut>,
}

impl Repo {
    /// The working tree now, untracked files included. The same tree and `HEAD` give the same
    /// commit.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.snapshot_for(self.head()?.as_deref(), &[])
    }

    /// Work outside `pathspecs` is kept too, as context, unless that would pass the limits.
    pub(super) fn snapshot_for(
        &self,
        head: Option<&str>,
        pathspecs: &[String],
    ) -> Result<Snapshot> {
        let index = IndexCopy::new(self).context("could not copy git's index")?;
        let held_back = index.clear_flags()?;
        let mut plan = index.plan(&held_back, &[])?;
        let is_partial = plan.is_too_large();
        if !pathspecs.is_empty() {
            let narrow = index.plan(&held_back, pathspecs)?;
            if is_partial {
                plan = narrow;
            } else {
                plan.left_out = narrow.left_out;
            }
        }
        if plan.is_too_large() {
            bail!(
                "the uncommitted work is over the limit of {MAX_FILES} files, or {} untracked; \
                 add build output to .gitignore, or narrow it with `-- PATH…`",
                text::size(MAX_UNTRACKED_BYTES)
            );
        }
        let commit = match head {
            Some(head) if plan.is_clean => head.to_owned(),
            _ => {
                let tree = index.write_tree(&mut plan);
                self.commit_tree(&tree.context("could not record the working tree")?, head)?
            }
        };
        Ok(Snapshot {
            commit,
            is_partial,
            left_out: plan.left_out,
        })
    }

    fn commit_tree(&self, tree: &str, head: Option<&str>) -> Result<String> {
        let mut command = self
            .git(["-c", "i18n.commitEncoding=UTF-8", "commit-tree", tree])
            .args(["--no-gpg-sign", "-m", "Uncommitted work"]);
        if let Some(head) = head {
            if self.text(self.git(["rev-parse", &format!("{head}^{{tree}}")]))? == tree {
                return Ok(head.to_owned());
            }
            command = command.args(["-p", head]);
        }
        for who in ["AUTHOR", "COMMITTER"] {
            command = command
                .env(format!("GIT_{who}_NAME"), "gainsay")
                .env(format!("GIT_{who}_EMAIL"), "gainsay@localhost")
                .env(format!("GIT_{who}_DATE"), "2000-01-01T00:00:00Z");
        }
        self.text(command)
    }
}

/// What it takes to bring the index up to the working tree.
#[derive(Default)]
struct Plan {
    is_clean: bool,
    add: Vec<Vec<u8>>,
    remove: Vec<Vec<u8>>,
    /// Conflicts that the working tree has no side of. They stay as `HEAD` has them.
    reset: Vec<Vec<u8>>,
    untracked_bytes: u64,
    left_out: Vec<LeftOut>,
}

impl Plan {
    fn is_too_large(&self) -> bool {
        self.add.len() > MAX_FILES || self.untracked_bytes > MAX_UNTRACKED_BYTES as u64
    }

    fn leave_out(&mut self, raw_path: &[u8], reason: impl Into<String>) {
        let path = String::from_utf8_lossy(raw_path);
        self.left_out.push(LeftOut {
            path: path.trim_end_matches('/').to_owned(),
            reason: reason.into(),
        });
    }

    /// Looks at the file first, since git gives up on the whole tree at one it cannot read.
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
            Ok(found) => {
                self.untracked_bytes += if untracked { found.len() } else { 0 };
                self.add.push(raw_path);
            }
        }
    }
}

struct IndexCopy<'a> {
    repo: &'a Repo,
    path: PathBuf,
    _scratch: Scratch,
}

impl<'a> IndexCopy<'a> {
    fn new(repo: &'a Repo) -> io::Result<Self> {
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
            _scratch: scratch,
        })
    }

    fn git(&self, args: &[&str]) -> Cmd {
        let settings = [
            "core.splitIndex=false",
            "core.untrackedCache=false",
            "core.ignoreStat=false",
            "core.safecrlf=false",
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

    /// Clears the flags that keep git from looking at a file, and returns the paths that were
    /// marked skip-worktree. Those that a sparse checkout leaves absent keep their mark.
    fn clear_flags(&self) -> Result<HashSet<Vec<u8>>> {
        let listing = self.repo.output(self.git(&["ls-files", "-v", "-z"]))?;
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
        self.update(&["--no-assume-unchanged"], &assumed)?;
        self.update(&["--no-skip-worktree"], &skipped)?;
        Ok(skipped.into_iter().map(<[u8]>::to_vec).collect())
    }

    fn plan(&self, held_back: &HashSet<Vec<u8>>, pathspecs: &[String]) -> Result<Plan> {
        let command = self
            .git(&["status", "--porcelain=v2", "-z", "--no-renames"])
            .args(["--untracked-files=all", "--ignored=matching"])
            .args(["--ignore-submodules=none", "--"]);
        let finished = checked(self.repo.attempt(command.args(pathspecs))?)?;
        let differences = status::parse(&finished.stdout);
        let differences = differences.context("git status printed something unexpected")?;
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
            }
            match state {
                State::Ignored if self.is_hidden_rule_file(&raw_path)? => {
                    plan.leave_out(&raw_path, "ignored itself, so what it ignores goes unseen");
                }
                State::Staged | State::Ignored => {}
                _ if held_back.contains(&raw_path) => {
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

    fn write_tree(&self, plan: &mut Plan) -> Result<String> {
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
        let stderr = self.update(&["--add", "--remove", "--replace"], &plan.add)?;
        for path in stderr
            .lines()
            .filter_map(|l| l.strip_prefix("Ignoring path "))
        {
            plan.leave_out(path.as_bytes(), "git does not allow this name");
        }
        self.repo.text(self.git(&["write-tree", "--missing-ok"]))
    }
}
