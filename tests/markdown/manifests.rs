//! The manifests agree with the crate, and each hook runs something real.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::common::{Project, run};
use crate::host::BINARIES;
use crate::pages::in_source;

fn read(path: &str) -> Value {
    serde_json::from_slice(&fs::read(in_source(path)).unwrap()).unwrap()
}

#[test]
fn the_manifests_agree_with_the_crate() {
    let plugin = read(".claude-plugin/plugin.json");
    assert_eq!(plugin["name"], env!("CARGO_PKG_NAME"));
    assert_eq!(plugin["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(plugin["license"], env!("CARGO_PKG_LICENSE"));
    let entry = &read(".claude-plugin/marketplace.json")["plugins"][0];
    assert_eq!(entry["name"], plugin["name"]);
    assert!(entry.get("version").is_none(), "plugin.json alone holds it");
}

#[test]
fn every_hook_runs_a_real_executable() {
    let hooks = read("hooks/hooks.json");
    let groups = hooks["hooks"].as_object().unwrap().values().flat_map(list);
    let handlers: Vec<&Value> = groups.flat_map(|group| list(&group["hooks"])).collect();
    assert!(!handlers.is_empty());
    let project = Project::empty();
    which::which(in_source("hooks/launch")).expect("the launcher is executable");
    for handler in handlers {
        assert_eq!(handler["command"], "${CLAUDE_PLUGIN_ROOT}/hooks/launch");
        let args: Vec<&str> = list(&handler["args"])
            .iter()
            .flat_map(Value::as_str)
            .collect();
        if args == ["session-start"] {
            continue;
        }
        let binary = BINARIES
            .iter()
            .find(|path| Path::new(path).ends_with(args[0]));
        let mut command = project.command(binary.unwrap_or_else(|| panic!("no binary: {handler}")));
        run(command.args(&args[1..]).arg("--help"), "").expect_code(0);
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}
