//! Puts tests to `gainsay check` as findings, and reads back what became of each.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::common::{GAINSAY, Project, run};

#[track_caller]
pub fn tool(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(".tools")
        .join(path);
    let missing = |_| {
        panic!(
            "{} is missing; run scripts/install-toolchains",
            path.display()
        )
    };
    path.canonicalize().unwrap_or_else(missing)
}

/// The binary, with every toolchain on its `PATH` and no pytest.
pub fn gainsay(project: &Project) -> Command {
    let real_home = std::env::home_dir().unwrap();
    let node = which::which("node").expect("the tests need node on PATH");
    let cargo = Path::new(env!("CARGO")).parent().unwrap();
    let folders = [
        &project.bin,
        &tool("go").join("bin"),
        cargo,
        node.parent().unwrap(),
        Path::new("/usr/bin"),
        Path::new("/bin"),
    ];
    let mut command = project.command(GAINSAY);
    let temporary = project.outer.join("tmp");
    std::fs::create_dir_all(&temporary).unwrap();
    command.env("TMPDIR", temporary);
    command.env("PATH", std::env::join_paths(folders).unwrap());
    command.env(
        "RUSTUP_HOME",
        std::env::var_os("RUSTUP_HOME").unwrap_or(real_home.join(".rustup").into()),
    );
    command
}

/// Gives the project an empty `.venv`, and returns its `site-packages`.
pub fn with_venv(project: &Project) -> PathBuf {
    let mut venv = project.command(tool("python").join("bin/python"));
    run(venv.args(["-m", "venv", "--without-pip", ".venv"]), "").expect_code(0);
    project.write(".venv/.gitignore", "*");
    packages(&project.root.join(".venv"))
}

pub fn with_pytest(project: &Project) {
    let (own, installed) = (with_venv(project), packages(&tool("python")));
    let mut copy = project.command("cp");
    run(copy.arg("-pR").arg(installed.join(".")).arg(own), "").expect_code(0);
}

fn packages(venv: &Path) -> PathBuf {
    let version = venv.join("lib").read_dir().unwrap().next().unwrap();
    version.unwrap().path().join("site-packages")
}

/// An answer with one finding at the first line of `cited` for each `(label, path, code)`.
pub fn answer(cited: &str, tests: &[(&str, &str, &str)]) -> String {
    let finding = |(label, path, code): &(&str, &str, &str)| {
        let comment = if path.ends_with(".py") || path.ends_with(".sh") {
            "#"
        } else {
            "//"
        };
        format!(
            "DEFECT: {cited}:1\nSummary: {label}\nExpected: right\nActual: wrong\nReproducer: the test\n```\n{comment} {path}\n{code}\n```\n\n"
        )
    };
    tests.iter().map(finding).collect()
}

/// A repair that puts `new` in place of the line `old`.
pub fn repair(path: &str, old: &str, new: &str) -> String {
    let added: String = new.lines().flat_map(|line| ["+", line, "\n"]).collect();
    format!("```diff\n--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-{old}\n{added}```\n")
}

/// [`expect`], with the same repair under each finding.
#[track_caller]
pub fn expect_repaired(
    project: &Project,
    cited: &str,
    repair: &str,
    tests: &[(&str, &str, &str)],
) -> Checked {
    let findings = tests.iter().map(|test| answer(cited, &[*test]) + repair);
    let text: String = findings.collect();
    let ran = run(gainsay(project).args(["check", "--format", "json"]), &text);
    Checked(ran.expect_code(0).json()).expect_as_labelled(tests)
}

pub struct Checked(pub Value);

#[track_caller]
pub fn check(project: &Project, cited: &str, tests: &[(&str, &str, &str)]) -> Checked {
    check_with(gainsay(project), cited, tests)
}

#[track_caller]
pub fn check_with(mut gainsay: Command, cited: &str, tests: &[(&str, &str, &str)]) -> Checked {
    let ran = run(
        gainsay.args(["check", "--format", "json"]),
        &answer(cited, tests),
    );
    Checked(ran.expect_code(0).json())
}

impl Checked {
    /// The finding or dropped claim with this label.
    #[track_caller]
    pub fn claim(&self, label: &str) -> &Value {
        let listed = ["findings", "dropped"].map(|list| self.0[list].as_array().unwrap());
        // Findings that one repair mends are reported as one.
        let merged = listed[0].iter().flat_map(|own| own["merged"].as_array());
        let mut claims = listed.into_iter().chain(merged).flatten();
        claims
            .find(|claim| claim["summary"] == label)
            .unwrap_or_else(|| panic!("no {label} in {:#}", self.0))
    }

    #[track_caller]
    pub fn text(&self, label: &str, field: &str) -> &str {
        self.claim(label)[field].as_str().unwrap_or_default()
    }

    /// Each label starts with the result it should get; `inconclusive, flaky` also names words
    /// that the reason must hold.
    #[track_caller]
    pub fn expect_as_labelled(self, tests: &[(&str, &str, &str)]) -> Self {
        let wrong = |(label, ..): &(&str, &str, &str)| {
            let wanted = label.split(':').next().unwrap();
            let (result, words) = wanted.split_once(", ").unwrap_or((wanted, ""));
            let got = [self.text(label, "proof"), self.text(label, "reason")];
            let right = got.contains(&result) && self.text(label, "proof_reason").contains(words);
            let shown =
                ["proof_reason", "head_output", "base_output"].map(|field| self.text(label, field));
            (!right).then(|| format!("{label}: got {}\n{}\n", got.concat(), shown.join("\n")))
        };
        let wrong: String = tests.iter().filter_map(wrong).collect();
        assert!(wrong.is_empty(), "\n{wrong}");
        self
    }
}

#[track_caller]
pub fn expect(project: &Project, cited: &str, tests: &[(&str, &str, &str)]) -> Checked {
    check(project, cited, tests).expect_as_labelled(tests)
}
