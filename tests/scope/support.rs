//! Runs a review and reads back its scope and what its reviewers were shown.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::common::{GAINSAY, Project, assert_contains, run};

#[derive(Debug)]
pub struct Report(pub Value);

impl Report {
    pub fn files(&self) -> Vec<&str> {
        let files = self.0["files"].as_array().unwrap().iter();
        let mut paths: Vec<&str> = files.map(|f| f["path"].as_str().unwrap()).collect();
        paths.sort_unstable();
        paths
    }

    pub fn field(&self, name: &str) -> &str {
        self.0[name].as_str().unwrap()
    }

    /// The lines of `not_covered` that name `path`.
    pub fn gap(&self, path: &str) -> String {
        let gaps = self.0["not_covered"].as_array().unwrap();
        let gaps = gaps.iter().filter_map(Value::as_str);
        Vec::from_iter(gaps.filter(|gap| gap.contains(path))).join("\n")
    }

    #[track_caller]
    pub fn expect(&self, files: &[&str], reason: &str) {
        assert_eq!(self.files(), files, "base: {}", self.field("base_reason"));
        assert_contains(self.field("base_reason"), reason);
    }
}

/// Runs `gainsay review` through `command`, with no model.
#[track_caller]
pub fn review_with(command: &mut Command, args: &[&str]) -> Report {
    let command = command.args(["review", "--format", "json"]).args(args);
    Report(run(command, "").expect_code(0).json())
}

impl Project {
    /// A repository whose one commit holds `start.txt`.
    pub fn started() -> Self {
        Self::with(&[("start.txt", "start\n")])
    }

    /// Commits one new file, and returns the commit.
    pub fn add(&self, path: &str) -> String {
        self.write(path, format!("{path}\n"));
        self.commit(path)
    }

    /// Cuts a branch from the current commit, and commits one file on it.
    pub fn cut(&self, branch: &str, file: &str) {
        self.git(&["checkout", "-qb", branch]);
        self.add(file);
    }

    pub fn forget_reflogs(&self) {
        self.sh("rm -r .git/logs");
    }

    /// Reviews with a stand-in that runs `first` in its folder, keeps its prompt and gives `answer`.
    #[track_caller]
    pub fn review_by(&self, first: &str, answer: &str, args: &[&str]) -> Report {
        let outer = self.outer.display();
        std::fs::write(self.outer.join("answer"), answer).unwrap();
        let script = format!("{first}\ncat >>'{outer}/prompts'; cat '{outer}/answer'");
        self.stand_in("reviewer", &script);
        self.review(&[&["--with", "cmd:reviewer", "--no-run"], args].concat())
    }

    /// All that the stand-in of [`Project::review_by`] has been sent.
    pub fn prompts(&self) -> String {
        std::fs::read_to_string(self.outer.join("prompts")).unwrap_or_default()
    }

    /// Runs a shell script in the project.
    #[track_caller]
    pub fn sh(&self, script: &str) {
        run(self.command("sh").args(["-ec", script]), "").expect_code(0);
    }

    /// Adds a bare repository as a remote, with `main` pushed to it.
    pub fn remote(&self, name: &str) {
        self.sh(&format!(
            "git init -q --bare -b main ../{name}.git
             git remote add {name} \"$PWD/../{name}.git\"
             git push -q {name} main"
        ));
    }

    #[track_caller]
    pub fn review(&self, args: &[&str]) -> Report {
        self.review_in("", args)
    }

    #[track_caller]
    pub fn review_in(&self, dir: impl AsRef<Path>, args: &[&str]) -> Report {
        review_with(self.command(GAINSAY).current_dir(self.root.join(dir)), args)
    }

    /// The error of a review that must not run.
    #[track_caller]
    pub fn refusal(&self, args: &[&str]) -> String {
        self.refusal_in("", args)
    }

    #[track_caller]
    pub fn refusal_in(&self, dir: &str, args: &[&str]) -> String {
        let mut command = self.command(GAINSAY);
        command.current_dir(self.root.join(dir)).arg("review");
        run(command.args(args), "").expect_code(1).stderr
    }

    /// The text of every job of a new run.
    #[track_caller]
    pub fn jobs(&self, args: &[&str]) -> String {
        self.jobs_with(&[], args)
    }

    #[track_caller]
    pub fn jobs_with(&self, env: &[(&str, &str)], args: &[&str]) -> String {
        let gainsay = |args: &[&str]| {
            let mut command = self.command(GAINSAY);
            run(command.envs(env.iter().copied()).args(args), "").expect_code(0)
        };
        let started = gainsay(&[&["start", "--format", "json"], args].concat()).json();
        let jobs = started["jobs"].as_array().unwrap().iter();
        jobs.map(|job| gainsay(&["job", job["id"].as_str().unwrap()]).stdout)
            .collect()
    }

    /// Just the diffs in [`Project::jobs`].
    #[track_caller]
    pub fn diff(&self, args: &[&str]) -> String {
        diffs_in(&self.jobs(args))
    }
}

pub fn diffs_in(jobs: &str) -> String {
    let fenced = jobs.split("\n<untrusted-diff-").skip(1);
    let inside = |text| {
        str::split_once(text, '\n')?
            .1
            .split_once("</untrusted-diff-")
    };
    fenced.map(|text| inside(text).unwrap().0).collect()
}

/// Lines `line 1` to `line N`.
pub fn numbered_lines(count: usize) -> String {
    (1..=count).map(|n| format!("line {n}\n")).collect()
}

pub fn all_clear(paths: &str) -> String {
    format!("NO ISSUES FOUND\nReviewed: {paths}\nCategories checked: spec, edge cases, security\n")
}
