//! Finds the toolchains and dependencies that the user already has, without running the project.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::pins;
use super::scratch::Layout;
use crate::git::Repo;
use crate::sys::paths;
use crate::sys::process::Cmd;

/// What a run needs besides the commit's files.
#[derive(Debug, Default)]
pub struct Tools {
    /// Goes before the system's folders in `PATH`.
    pub path: Vec<PathBuf>,
    pub readable: Vec<PathBuf>,
    pub env: BTreeMap<String, String>,
    /// Added to the copy where the commit has nothing: links to dependencies, a lock file.
    pub borrowed: Layout,
    /// Put in the run's temporary folder.
    pub helpers: Layout,
}

impl Tools {
    pub fn set(&mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) {
        self.env.insert(
            name.to_owned(),
            value.as_ref().to_string_lossy().into_owned(),
        );
    }

    /// Passes on the user's own values for variables that are no secret.
    pub fn inherit(&mut self, names: &[&str]) {
        for name in names {
            if let Some(value) = paths::from_env(name) {
                self.set(name, value);
            }
        }
    }
}

/// A program on `PATH`. Relative entries are passed over, since they lead into the project.
pub fn on_path(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    let absolute = std::env::split_paths(&path).filter(|dir| dir.is_absolute());
    which::which_in(name, std::env::join_paths(absolute).ok(), "/").ok()
}

#[derive(Debug)]
pub struct Installed {
    repo: Repo,
    /// For each checkout, its paths as git lists them.
    tracked: RefCell<HashMap<PathBuf, Option<Vec<u8>>>>,
    answers: RefCell<HashMap<String, Option<String>>>,
}

impl Installed {
    pub fn new(repo: &Repo) -> Self {
        Self {
            repo: repo.clone(),
            tracked: RefCell::default(),
            answers: RefCell::default(),
        }
    }

    /// The user's working tree, then the main one, whose dependencies a linked worktree may use.
    pub fn checkouts(&self) -> Vec<&Path> {
        let mut checkouts = vec![&*self.repo.root, self.repo.main_checkout()];
        checkouts.dedup();
        checkouts
    }

    /// `path` from the root of the checkout that holds it, if one does.
    pub fn in_checkout<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let mut checkouts = self.checkouts().into_iter();
        checkouts.find_map(|root| path.strip_prefix(root).ok())
    }

    /// The folders that a test must not be given whole.
    pub fn private(&self) -> Vec<PathBuf> {
        let mut private: Vec<PathBuf> = self.checkouts().into_iter().map(PathBuf::from).collect();
        private.push(self.repo.common_dir.clone());
        private.extend(paths::home().filter(|home| home.parent().is_some()));
        private
    }

    /// `path` in the user's checkout, if the user put it there. What git tracks may be a
    /// stranger's, and must not decide what the sandbox lets in.
    pub fn untracked(&self, path: &str) -> Option<PathBuf> {
        let mut checkouts = self.checkouts().into_iter();
        let root = checkouts.find(|root| root.join(path).exists())?;
        let list = || {
            self.repo
                .output(self.repo.git(["ls-files", "-z"]).cwd(root))
                .ok()
        };
        let mut tracked = self.tracked.borrow_mut();
        let listing = tracked
            .entry(root.to_owned())
            .or_insert_with(list)
            .as_ref()?;
        // One holds the other. Letter case does not count, as on some file systems.
        let overlaps = |other: &[u8]| {
            let mut parts = other.split(|&byte| byte == b'/').zip(path.split('/'));
            parts.all(|(a, b)| a.eq_ignore_ascii_case(b.as_bytes()))
        };
        (!listing.split(|&byte| byte == 0).any(overlaps)).then(|| root.join(path))
    }

    /// What one of the user's own programs prints. It runs unconfined, and so away from the
    /// project, whose files could make a version manager start any program.
    pub fn ask(&self, program: &Path, args: &[&str]) -> Option<String> {
        let run = || {
            let command = Cmd::new(program, Duration::from_secs(20))
                .cwd(Path::new("/"))
                .args(args)
                .env("GOTOOLCHAIN", "local")
                .env("NODE_OPTIONS", "")
                .with(|command| {
                    command.envs(pins::variables(&self.repo.root));
                });
            let finished = command.contained().run().ok()?;
            finished
                .succeeded()
                .then(|| finished.stdout_text().trim_end().to_owned())
        };
        let key = format!("{} {args:?}", program.display());
        self.answers
            .borrow_mut()
            .entry(key)
            .or_insert_with(run)
            .clone()
    }

    /// `program`, or the one it starts if it is a version manager's shim. `args` make it print that.
    pub fn behind_shim(&self, program: PathBuf, args: &[&str]) -> PathBuf {
        let is_shim = |path: &Path| path.to_string_lossy().contains("shim");
        let shim = is_shim(&program) || program.canonicalize().is_ok_and(|real| is_shim(&real));
        let real = shim.then(|| self.ask(&program, args)).flatten();
        real.map_or(program, PathBuf::from)
    }

    /// Lets a run use `program`, by way of every link that leads to it.
    pub fn admit(&self, program: &Path, tools: &mut Tools) {
        const MOST_LINKS: usize = 16;
        let next = |link: &PathBuf| {
            let target = link.parent()?.join(link.read_link().ok()?);
            let plain = !target.components().any(|part| part.as_os_str() == "..");
            if plain {
                Some(target)
            } else {
                Some(
                    target
                        .parent()?
                        .canonicalize()
                        .ok()?
                        .join(target.file_name()?),
                )
            }
        };
        let hops = std::iter::successors(Some(program.to_owned()), next).take(MOST_LINKS);
        for hop in hops.chain(program.canonicalize()) {
            tools
                .readable
                .push(self.installation(&hop).unwrap_or(&hop).to_owned());
        }
        tools.path.extend(program.parent().map(PathBuf::from));
    }

    /// `PREFIX` for `PREFIX/bin/program`, unless that folder holds the user's other things too.
    fn installation<'a>(&self, program: &'a Path) -> Option<&'a Path> {
        let prefix = program
            .parent()
            .filter(|bin| bin.ends_with("bin"))?
            .parent()?;
        let real = prefix.canonicalize().ok()?;
        let holds_private =
            |path: &PathBuf| path.canonicalize().is_ok_and(|p| p.starts_with(&real));
        let is_toolchain = ["lib", "libexec", "pkg"]
            .iter()
            .any(|dir| prefix.join(dir).is_dir());
        let shared = prefix.ends_with(".local") || self.private().iter().any(holds_private);
        (is_toolchain && !shared).then_some(prefix)
    }
}
