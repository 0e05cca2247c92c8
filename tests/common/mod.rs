//! A throwaway git project with its own home folder, and the built binaries pointed at it.

// Each test binary uses its own part of this.
#![allow(dead_code)]

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const GAINSAY: &str = env!("CARGO_BIN_EXE_gainsay");
pub const CROSS_REVIEW: &str = env!("CARGO_BIN_EXE_cross-review");
pub const EVIDENCE_TRACKER: &str = env!("CARGO_BIN_EXE_evidence-tracker");

pub struct Project {
    _dir: TempDir,
    /// Holds the three folders below, and anything else a test wants outside the project.
    pub outer: PathBuf,
    pub root: PathBuf,
    pub home: PathBuf,
    /// First on `PATH`, for stand-in programs.
    pub bin: PathBuf,
}

impl Project {
    /// A repository on `main` with no commits.
    pub fn empty() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let outer = dir.path().canonicalize().unwrap();
        let [root, home, bin] = ["project", "home", "bin"].map(|name| outer.join(name));
        for folder in [&root, &home, &bin] {
            fs::create_dir(folder).unwrap();
        }
        let identity = "[user]\nname = dev\nemail = dev@example.com\n";
        fs::write(home.join(".gitconfig"), identity).unwrap();
        let project = Self {
            _dir: dir,
            outer,
            root,
            home,
            bin,
        };
        project.git(&["init", "-q", "-b", "main"]);
        project
    }

    /// A repository with these files in its first commit.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Self::empty();
        for (path, content) in files {
            project.write(path, content);
        }
        project.commit("start");
        project
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        write(&self.root.join(path), content);
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn user_settings(&self, toml: &str) {
        write(&self.home.join(".config/gainsay/config.toml"), toml);
    }

    /// Commits everything and returns the commit's id.
    pub fn commit(&self, message: &str) -> String {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let ran = run(self.command("git").args(args), "");
        ran.expect_code(0).stdout.trim().to_owned()
    }

    /// Every object in `.git/objects`.
    pub fn objects(&self) -> String {
        self.git(&["cat-file", "--batch-all-objects", "--batch-check"])
    }

    /// Puts a shell script on `PATH` and returns its path.
    pub fn stand_in(&self, name: &str, script: &str) -> PathBuf {
        // Written by a child, so no thread of ours can hold it open while another runs it.
        let path = self.bin.join(name);
        let mut tee = Command::new("tee");
        run(tee.arg(&path), &format!("#!/bin/sh\n{script}\n")).expect_code(0);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// A command in the project, with a cleared environment. Its `PATH` has the stand-ins and the
    /// system's folders, so no model CLI of the developer's own can be reached by accident.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut path = OsString::from(&self.bin);
        path.push(":/usr/bin:/bin");
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env_clear()
            .env("PATH", path)
            .env("HOME", &self.home)
            .env("CLAUDE_CONFIG_DIR", self.home.join(".claude"))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    pub fn gainsay(&self, args: &[&str]) -> Ran {
        self.gainsay_reading(args, "")
    }

    pub fn gainsay_reading(&self, args: &[&str], stdin: &str) -> Ran {
        run(self.command(GAINSAY).args(args), stdin)
    }
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

#[derive(Debug)]
pub struct Ran {
    /// `None` when a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn expect_code(self, code: i32) -> Self {
        let (stdout, stderr) = (&self.stdout, &self.stderr);
        assert_eq!(
            self.code,
            Some(code),
            "\nstdout: {stdout}\nstderr: {stderr}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

pub fn run(command: &mut Command, stdin: &str) -> Ran {
    let owned = std::mem::replace(command, Command::new("false"));
    let mut command = assert_cmd::Command::from_std(owned);
    let output = command.write_stdin(stdin).output().unwrap();
    Ran {
        code: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

#[track_caller]
pub fn assert_contains(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "expected {wanted:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, unwanted: &str) {
    assert!(!text.contains(unwanted), "found {unwanted:?} in:\n{text}");
}
