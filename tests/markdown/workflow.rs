//! The shell steps of the action and of the release workflow, run as GitHub would run them.
//! Releases are local files, and `gh`, `rustup`, `npm` and `sudo` are stand-ins.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use crate::common::{self, Project, Ran, assert_contains, assert_lacks};
use crate::host::{Host, Reply, isolated};
use crate::pages::in_source;

const ACTION: &str = "action.yml";
const RELEASE: &str = ".github/workflows/release.yml";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const FINDING: &str = "DEFECT: pager.py:1\nSummary: every page is empty <img src=x>\nQuote: size = 0\n\
    Expected: a page holds items\nActual: every page is empty\nReproducer: pager.size is 0\n\
    ```python\n# test_pager.py\nimport unittest, pager\nclass T(unittest.TestCase):\n    \
    def test_size(self): self.assertTrue(pager.size)\n```\n";

/// The script of the step with this name.
fn script(file: &str, name: &str) -> String {
    let text = fs::read_to_string(in_source(file)).unwrap();
    let (_, step) = text.split_once(&format!("- name: {name}\n")).unwrap();
    let (_, rest) = step.split_once("run: |\n").unwrap();
    rest.split("\n\n").next().unwrap().to_owned()
}

/// A job's machine: a pull request's checkout, and the files through which steps talk to GitHub.
struct Job {
    project: Project,
    /// A copy of the action's own files.
    action: PathBuf,
}

impl Job {
    fn new() -> Self {
        let project = Project::with(&[("pager.py", "size = 1\n")]);
        project.write("pager.py", "size = 0\n");
        project.commit("Shrink pages");
        project.git(&["checkout", "-q", "--detach"]);
        project.stand_in("gainsay", &format!("exec '{}' \"$@\"", common::GAINSAY));
        fs::create_dir(project.outer.join("temp")).unwrap();
        let action = project.outer.join("action");
        fs::create_dir_all(action.join("scripts/action")).unwrap();
        let scripts = ["action/install", "action/run", "install-system", "package"];
        let files = scripts.map(|name| format!("scripts/{name}"));
        for file in files
            .iter()
            .map(String::as_str)
            .chain(["Cargo.toml", "LICENSE", "README.md"])
        {
            fs::copy(in_source(file), action.join(file)).unwrap();
        }
        Self { project, action }
    }

    fn env(&self) -> [(&'static str, PathBuf); 5] {
        let at = |name| self.project.outer.join(name);
        [
            ("GITHUB_ACTION_PATH", self.action.clone()),
            ("RUNNER_TEMP", at("temp")),
            ("GITHUB_OUTPUT", at("output")),
            ("GITHUB_PATH", at("path-additions")),
            ("GITHUB_STEP_SUMMARY", at("summary")),
        ]
    }

    fn step_in(&self, dir: &Path, file: &str, name: &str, env: &[(&str, &str)]) -> Ran {
        let mut bash = self.project.command("bash");
        bash.args(["-eo", "pipefail", "-c", &script(file, name)]);
        common::run(
            bash.current_dir(dir)
                .envs(self.env())
                .envs(env.iter().copied()),
            "",
        )
    }

    fn step(&self, name: &str, env: &[(&str, &str)]) -> Ran {
        self.step_in(&self.project.root, ACTION, name, env)
    }

    /// Takes what steps have written to one of GitHub's files.
    fn take(&self, name: &str) -> String {
        let path = self.project.outer.join(name);
        let text = fs::read_to_string(&path).unwrap_or_default();
        common::write(&path, "");
        text
    }

    /// A stand-in that notes its arguments and its folder in the file `calls`.
    fn noting(&self, name: &str, then: &str) {
        let calls = self.project.outer.join("calls");
        let note = format!("echo \"{name} $* in $PWD\" >>'{}'", calls.display());
        self.project.stand_in(name, &format!("{note}\n{then}"));
    }

    /// Runs the release workflow's steps on stand-in binaries, and returns the folder of archives.
    fn release(&self) -> PathBuf {
        let triple = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
        for name in ["gainsay", "cross-review", "evidence-tracker"] {
            let binary = self.action.join(format!("target/{triple}/release/{name}"));
            common::write(&binary, format!("#!/bin/sh\necho {name} {VERSION}\n"));
            fs::set_permissions(binary, fs::Permissions::from_mode(0o755)).unwrap();
        }
        common::write(&self.action.join("docs/a.md"), "A page\n");
        common::write(&self.action.join("CHANGELOG.md"), "Changes\n");
        self.project
            .stand_in("rustc", &format!("echo host: {triple}"));
        for name in ["rustup", "cargo", "gh"] {
            self.noting(name, "");
        }
        let tag = format!("v{VERSION}");
        let env = [("GITHUB_REF_NAME", tag.as_str())];
        for name in ["Check the tag", "Build the archive", "Try the archive"] {
            self.step_in(&self.action, RELEASE, name, &env)
                .expect_code(0);
        }
        let dist = self.action.join("target/dist");
        self.step_in(&dist, RELEASE, "Publish", &env).expect_code(0);
        dist
    }
}

#[test]
fn a_proven_finding_reaches_the_summary_and_fails_only_verify() {
    let job = Job::new();
    let answer = job.project.outer.join("answer");
    common::write(&answer, FINDING);
    let model = format!("cat >/dev/null; cat '{}'", answer.display());
    job.project.stand_in("model", &model);
    let env = [
        ("BASE", "HEAD~"),
        ("BACKEND", "cmd:model"),
        ("ARGS", "--max-calls\n 9"),
    ];
    let log = job.step("Review", &env).expect_code(0).stdout;
    assert!(log.starts_with("::stop-commands::"), "{log}");
    assert_lacks(&log, "::warning::");
    assert_contains(&job.take("summary"), "every page is empty");
    let output = job.take("output");
    let sarif = output.lines().find_map(|line| line.strip_prefix("sarif="));
    assert_contains(&fs::read_to_string(sarif.unwrap()).unwrap(), "introduced");
    assert_eq!(job.project.git(&["status", "--porcelain", "--ignored"]), "");

    let verified = job.step("Verify", &[("VERIFY", "true")]).expect_code(4);
    assert_contains(&verified.stdout, "::error::A finding's test still fails");
    job.step("Verify", &[("VERIFY", "yes")]).expect_code(2);
}

#[test]
fn a_key_makes_claude_code_the_reviewer_and_a_clean_review_verifies() {
    isolated(|| {
        let job = Job::new();
        let mut host = Host::without_plugin(&job.project);
        for (name, value) in job.env() {
            host = host.env(name, value);
        }
        let host = host
            .env("BASE", "HEAD~")
            .env("API_KEY", "dummy")
            .env("VERIFY", "true");
        let both = [script(ACTION, "Review"), script(ACTION, "Verify")].join("\n");
        let clear = "NO ISSUES FOUND\nReviewed: pager.py\nCategories checked: spec, edge cases";
        let (ran, _) = host.exec_with_model("bash", &["-ec", &both], |_| Reply::text(clear));
        ran.expect_code(0);
        assert_contains(&job.take("output"), "status=0");
    });
}

#[test]
fn with_no_key_it_runs_the_checks_alone_and_a_failure_is_a_warning() {
    let job = Job::new();
    let log = |env: &[(&str, &str)]| job.step("Review", env).expect_code(0).stdout;
    assert_lacks(&log(&[("BASE", "HEAD~")]), "::warning::");
    assert_contains(&job.take("summary").to_lowercase(), "no model");
    job.step("Verify", &[("VERIFY", "true")]).expect_code(3);

    job.project
        .stand_in("model", "cat >/dev/null; echo Looks fine");
    job.take("output");
    for env in [
        [("BASE", "gone"), ("BACKEND", "")],
        [("BASE", "HEAD~"), ("BACKEND", "cmd:model")],
    ] {
        assert_contains(&log(&env), "::warning::");
        assert_contains(&job.take("summary"), "the change is not cleared");
        assert_lacks(&job.take("output"), "sarif=");
    }
}

#[test]
fn the_action_installs_what_a_release_publishes_only_if_its_digest_is_right() {
    let job = Job::new();
    let dist = job.release();
    assert_contains(
        &job.take("calls"),
        &format!("gh release create v{VERSION} ./gainsay-{VERSION}-"),
    );
    let wrong_tag = [("GITHUB_REF_NAME", "v99.0.0")];
    job.step_in(&job.action, RELEASE, "Check the tag", &wrong_tag)
        .expect_code(1);

    let (server, tag) = (job.project.outer.join("forge"), format!("v{VERSION}"));
    let downloads = server.join("a/gainsay/releases/download");
    fs::create_dir_all(&downloads).unwrap();
    symlink(dist, downloads.join(&tag)).unwrap();
    let server = format!("file://{}", server.display());
    let download = |sha256: &str| {
        let env = [
            ("GITHUB_SERVER_URL", server.as_str()),
            ("ACTION_REPOSITORY", "a/gainsay"),
            ("ACTION_REF", &tag),
            ("SHA256", sha256),
        ];
        job.step("Download gainsay", &env)
    };
    let installed = job.project.outer.join("temp/gainsay/bin");
    assert_contains(&download(&"0".repeat(64)).expect_code(1).stdout, "SHA-256");
    assert!(!installed.join("gainsay").exists());
    download("").expect_code(0);
    assert!(installed.join("evidence-tracker").exists());
    assert_contains(&job.take("path-additions"), installed.to_str().unwrap());
    assert_eq!(job.take("output"), "");
}

#[test]
fn without_a_release_it_builds_outside_the_checkout_under_a_key_for_the_source() {
    let job = Job::new();
    let key = || {
        job.step("Download gainsay", &[("ACTION_REF", "main")])
            .expect_code(0);
        job.take("output")
    };
    let first = key();
    assert!(first.starts_with("build-key=gainsay-"), "{first}");
    assert_eq!(key(), first);
    common::write(&job.action.join("src/lib.rs"), "");
    assert_ne!(key(), first);

    for name in ["rustup", "cargo", "npm", "sudo"] {
        job.noting(name, "");
    }
    job.step("Build gainsay", &[]).expect_code(0);
    job.step("Install Claude Code", &[]).expect_code(0);
    let calls = job.take("calls");
    assert_contains(&calls, "install --locked");
    assert_lacks(&calls, job.project.root.to_str().unwrap());
    let package = calls
        .split(' ')
        .find(|word| word.starts_with("@anthropic-ai/"))
        .unwrap();
    assert_contains(
        &fs::read_to_string(in_source("scripts/install-tools")).unwrap(),
        package,
    );

    job.project.stand_in("bwrap", "exit 1");
    let log = job.step("Install the sandbox", &[]).expect_code(0).stdout;
    assert_contains(&job.take("calls"), "sudo -n sysctl");
    assert_contains(&log, "::warning::bubblewrap does not work");
}
