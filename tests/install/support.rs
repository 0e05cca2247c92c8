//! What the install tests share: binaries that can be taken away, and questions about the host.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::common::{Project, run};
use crate::host::{BINARIES, Host, Reply, Session, in_order};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A host with no gainsay binary on its `PATH`.
pub fn bare_host(project: &Project) -> Host<'_> {
    let host = Host::without_plugin(project);
    for binary in BINARIES {
        fs::remove_file(host.programs.join(Path::new(binary).file_name().unwrap())).unwrap();
    }
    host
}

/// Copies the binaries into `dir`, as `cargo install` would.
pub fn copy_binaries(project: &Project, dir: &Path) {
    fs::create_dir_all(dir).unwrap();
    run(project.command("cp").args(BINARIES).arg(dir), "").expect_code(0);
}

pub fn plugin_folder(project: &Project) -> PathBuf {
    project.home.join(".claude/gainsay-plugin")
}

/// The host's own record of each installation of the plugin.
pub fn installations(host: &Host) -> Vec<Value> {
    let listed = host.exec("claude", &["plugin", "list", "--json"]).json();
    let all = listed.as_array().unwrap().iter();
    all.filter(|plugin| plugin["id"] == "gainsay@gainsay")
        .cloned()
        .collect()
}

/// What the user was told at session start.
pub fn announcement(session: &Session) -> Option<String> {
    let hooks = session.hooks("SessionStart");
    assert!(!hooks.is_empty(), "the plugin's hooks did not run");
    hooks.iter().find_map(|hook| {
        let reply: Value = serde_json::from_str(hook["stdout"].as_str()?).ok()?;
        Some(reply["systemMessage"].as_str()?.to_owned())
    })
}

/// Ticks a task with no evidence, which only a live gate refuses. Returns whether it went through.
pub fn tick_goes_through(project: &Project, host: Host) -> (bool, Session) {
    let plan = ".harness/PLAN.md";
    project.write(plan, "### 1. Add paging\n**Status:** [ ]\n");
    let tick = Reply::edit(&project.root.join(plan), "[ ]", "[x]");
    let session = host
        .permission_mode("acceptEdits")
        .run("Finish", in_order([tick]));
    (project.read(plan).contains("[x]"), session)
}

/// What the Bash tool prints for `gainsay --version`.
pub fn version_seen_by_bash(host: Host) -> (String, Session) {
    let session = host
        .allow("Bash")
        .run("Go", in_order([Reply::bash("gainsay --version")]));
    (session.results()[0].text.clone(), session)
}
