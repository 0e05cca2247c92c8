//! Puts claims to `gainsay check` with one generation of the toolchains, and checks each result.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::common::{GAINSAY, Project, run};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Versions {
    Pinned,
    Current,
}

impl Versions {
    /// The folder in `.tools/` that holds this generation of `name`.
    pub fn of(self, name: &str) -> PathBuf {
        match self {
            Self::Pinned => tool(name),
            Self::Current => tool(&format!("{name}-current")),
        }
    }
}

/// Declares a module of two tests, which call the function of that name with each generation.
macro_rules! in_both_versions {
    ($($name:ident),+) => {$(
        mod $name {
            use crate::support::Versions;

            #[test]
            #[ignore = "slow; run scripts/test --test runners -- --include-ignored"]
            fn pinned() {
                super::$name(Versions::Pinned);
            }

            #[test]
            fn current() {
                super::$name(Versions::Current);
            }
        }
    )+};
}
pub(crate) use in_both_versions;

#[track_caller]
pub fn tool(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(".tools")
        .join(name);
    let found = path.canonicalize();
    found.unwrap_or_else(|_| panic!("{path:?} is missing; run scripts/install-toolchains"))
}

/// The binary, with that generation of the toolchains first on its `PATH`.
pub fn gainsay(project: &Project, versions: Versions) -> Command {
    let node = which::which("node").expect("the tests need node on PATH");
    let mut folders = vec![project.bin.clone()];
    if versions == Versions::Current {
        folders.extend([tool("current").join("bin"), tool("jvm-current").join("bin")]);
    }
    folders.extend([Path::new(env!("CARGO")), &node].map(|p| p.parent().unwrap().to_owned()));
    folders.extend(["/usr/bin", "/bin"].map(PathBuf::from));
    let rustup = std::env::home_dir().unwrap().join(".rustup");
    let mut command = project.command(GAINSAY);
    command.env("PATH", std::env::join_paths(folders).unwrap());
    command.env(
        "RUSTUP_HOME",
        std::env::var_os("RUSTUP_HOME").unwrap_or(rustup.into()),
    );
    command
}

/// A finding's test, and the result that it should get.
#[derive(Debug, Clone, Copy)]
pub struct Claim<'a> {
    result: &'a str,
    path: &'a str,
    code: &'a str,
    repair: Option<(&'a str, &'a str)>,
    shows: &'a str,
}

pub fn claim<'a>(result: &'a str, path: &'a str, code: &'a str) -> Claim<'a> {
    Claim {
        result,
        path,
        code,
        repair: None,
        shows: "",
    }
}

impl<'a> Claim<'a> {
    /// With a repair that puts the line `new` in place of `old` in the cited file.
    pub fn repaired(mut self, old: &'a str, new: &'a str) -> Self {
        self.repair = Some((old, new));
        self
    }

    /// Its reason or its output on head must hold `words`.
    pub fn showing(mut self, words: &'a str) -> Self {
        self.shows = words;
        self
    }

    fn as_finding(&self, cited: &str, number: usize) -> String {
        let Self { path, code, .. } = self;
        let is_script = [".py", ".rb", ".sh"].iter().any(|end| path.ends_with(end));
        let comment = if is_script { "#" } else { "//" };
        let mut text = format!(
            "DEFECT: {cited}:1\nSummary: claim {number}\nExpected: right\nActual: wrong\n\
             Reproducer: the test\n```\n{comment} {path}\n{code}\n```\n"
        );
        if let Some((old, new)) = self.repair {
            text += &format!(
                "```diff\n--- a/{cited}\n+++ b/{cited}\n@@ -1 +1 @@\n-{old}\n+{new}\n```\n"
            );
        }
        text + "\n"
    }
}

/// Checks `claims` about the file `cited`, each of which `runner` must run.
#[track_caller]
pub fn expect(mut gainsay: Command, runner: &str, cited: &str, claims: &[Claim]) {
    let findings = claims.iter().enumerate();
    let answer: String = findings.map(|(n, c)| c.as_finding(cited, n)).collect();
    let ran = run(gainsay.args(["check", "--format", "json"]), &answer);
    let report = ran.expect_code(0).json();
    let lists = ["findings", "dropped"].map(|list| report[list].as_array().unwrap());
    let all: Vec<&Value> = lists.into_iter().flatten().collect();
    let mut wrong = String::new();
    for (number, claim) in claims.iter().enumerate() {
        let summary = format!("claim {number}");
        let found = all.iter().find(|found| found["summary"] == summary);
        let found = found.unwrap_or_else(|| panic!("no {summary} in {report:#}"));
        let [proof, dropped, reason, output, used] =
            ["proof", "reason", "proof_reason", "head_output", "runner"]
                .map(|field| found[field].as_str().unwrap_or_default());
        let is_right = (proof == claim.result && used == runner) || dropped == claim.result;
        if !is_right || !format!("{reason}\n{output}").contains(claim.shows) {
            let base = found["base_output"].as_str().unwrap_or_default();
            wrong += &format!(
                "{claim:?}\ngot {proof}{dropped} from {used}: {reason}\n{output}\n{base}\n\n"
            );
        }
    }
    assert!(wrong.is_empty(), "\n{wrong}");
}

/// The check of this name from `gainsay doctor`.
#[track_caller]
pub fn doctors_check(mut gainsay: Command, name: &str) -> Value {
    let report = run(gainsay.args(["doctor", "--format", "json"]), "").json();
    let mut checks = report["checks"].as_array().unwrap().iter();
    checks
        .find(|check| check["name"] == name)
        .cloned()
        .unwrap_or_default()
}
