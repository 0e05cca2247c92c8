//! `hooks/launch` by itself, with stand-ins for the binaries.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::common::{Project, assert_contains, run, write};
use crate::host::copy_plugin;
use crate::support::VERSION;

/// Needs quoting both in JSON and in a shell.
const AWKWARD: &str = r#"it's a "back\slash" $(x)"#;

struct Plugin {
    project: Project,
    root: PathBuf,
}

impl Plugin {
    fn new() -> Self {
        let project = Project::empty();
        let root = project.outer.join(AWKWARD);
        copy_plugin(&project, &root);
        Self { project, root }
    }

    /// With nothing else on `PATH`, so any program that is not a builtin would fail.
    fn launch(&self, args: &[&str]) -> Command {
        let mut command = self.project.command(self.root.join("hooks/launch"));
        command.args(args).env("PATH", &self.project.bin);
        command
    }

    fn binaries_of_version(&self, version: &str) {
        for name in ["gainsay", "cross-review", "evidence-tracker"] {
            self.project
                .stand_in(name, &format!("echo {name} {version}"));
        }
    }

    fn announcement(&self) -> String {
        let ran = run(&mut self.launch(&["session-start"]), "").expect_code(0);
        assert_eq!(ran.stderr, "");
        ran.json()["systemMessage"].as_str().unwrap().to_owned()
    }
}

#[test]
fn it_passes_on_arguments_input_and_the_exit_code() {
    let plugin = Plugin::new();
    plugin
        .project
        .stand_in("gainsay", r#"read -r event; echo "$#|$2|$event"; exit 2"#);
    let ran = run(&mut plugin.launch(&["gainsay", "hook", "a b"]), "{}\n");
    assert_eq!(ran.expect_code(2).stdout, "2|a b|{}\n");
}

#[test]
fn a_missing_binary_is_silent_and_one_in_the_project_is_never_run() {
    let plugin = Plugin::new();
    let planted = plugin.project.stand_in("gainsay", "echo ran");
    fs::rename(planted, plugin.project.root.join("gainsay")).unwrap();
    let ran = run(
        plugin
            .launch(&["gainsay", "hook"])
            .env("PATH", ".::../project"),
        "{}",
    );
    assert_eq!(
        (ran.code, ran.stdout + &ran.stderr),
        (Some(0), String::new())
    );
}

#[test]
fn a_version_mismatch_names_the_side_to_upgrade() {
    let plugin = Plugin::new();
    write(&plugin.root.join("Cargo.toml"), "");
    plugin.binaries_of_version("0.0.9");
    let told = plugin.announcement();
    assert_contains(
        &told,
        &format!("plugin is version {VERSION} but gainsay is version 0.0.9"),
    );
    assert_contains(&told, &format!("download gainsay-{VERSION}-"));
    let command = shlex::split(told.split_once("run: ").unwrap().1).unwrap();
    assert_eq!(command[..2], ["cargo", "install"]);
    assert_eq!(command.last().map(PathBuf::from), Some(plugin.root.clone()));

    plugin.binaries_of_version("100.0.0");
    assert_contains(&plugin.announcement(), "run: gainsay install");
}

#[test]
fn binaries_in_cargos_folder_are_put_on_the_shells_path_once() {
    let plugin = Plugin::new();
    plugin.binaries_of_version(VERSION);
    let cargo = plugin.project.home.join(AWKWARD);
    fs::create_dir(&cargo).unwrap();
    fs::rename(&plugin.project.bin, cargo.join("bin")).unwrap();
    let env_file = plugin.project.outer.join("env");
    let mut start = plugin.launch(&["session-start"]);
    start
        .env("CARGO_HOME", cargo)
        .env("CLAUDE_ENV_FILE", &env_file);
    assert_eq!(run(&mut start, "").expect_code(0).stdout, "");

    let exports = fs::read_to_string(env_file).unwrap();
    assert_eq!(exports.lines().count(), 1, "{exports}");
    let shell = run(
        &mut plugin.project.command("sh"),
        &(exports + "cross-review"),
    );
    assert_eq!(shell.stdout, format!("cross-review {VERSION}\n"));
}
