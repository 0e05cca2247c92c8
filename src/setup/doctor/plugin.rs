//! Checks on Claude Code: the host itself, the plugin in it, and whether its hooks will run.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::{Check, Status, Subject};
use crate::setup::VERSION;
use crate::setup::bundle::Bundle;
use crate::setup::host::{GET_CLAUDE, Host, PLUGIN, Plugin};
use crate::setup::programs::{BINARIES, at_least, version_of};
use crate::setup::rules::{MANAGED_SETTINGS, settings_files};

/// The first version with every hook feature that the plugin uses.
const OLDEST_HOST: &str = "2.1.295";
const INSTALL: &str = "run `gainsay install`";

pub fn in_host(subject: &Subject) -> Vec<Check> {
    let Some(host) = Host::find(&subject.cwd) else {
        return vec![
            Check::problem("claude", "not found", GET_CLAUDE),
            Check::skipped("plugin", "needs Claude Code").with_remedy(format!("then {INSTALL}")),
            Check::skipped("hooks", "need the plugin"),
        ];
    };
    let (plugin, hooks) = match registered(&host, subject) {
        Ok(checks) => checks,
        Err(error) => (
            Check::problem("plugin", format!("{error:#}"), "see `claude doctor`"),
            None,
        ),
    };
    let hooks = hooks.unwrap_or_else(|| Check::skipped("hooks", "need the plugin"));
    vec![version(&host), plugin, hooks]
}

fn version(host: &Host) -> Check {
    let update = "run `claude update`";
    match version_of(&host.program) {
        Ok(version) if at_least(&version, OLDEST_HOST) => {
            Check::ok("claude", format!("{version} at {}", host.program.display()))
        }
        Ok(version) => {
            let detail = format!("{version}, but the plugin's hooks need {OLDEST_HOST}");
            Check::warning("claude", detail, update)
        }
        Err(error) => Check::problem("claude", format!("{error:#}"), GET_CLAUDE),
    }
}

/// The plugin's check and, if the host loads it, its hooks'.
fn registered(host: &Host, subject: &Subject) -> Result<(Check, Option<Check>)> {
    let installations = host.installations()?;
    let enabled: Vec<&Plugin> = installations.iter().filter(|one| one.enabled).collect();
    let problem =
        |detail: String, remedy: &str| Ok((Check::problem("plugin", detail, remedy), None));
    let Some(plugin) = enabled
        .iter()
        .find(|one| one.id == PLUGIN)
        .or(enabled.first())
    else {
        return match installations.first() {
            None => problem("not installed".into(), INSTALL),
            Some(Plugin { id, .. }) => problem(
                "installed, but disabled here".into(),
                &format!("run `claude plugin enable {id}`"),
            ),
        };
    };
    if let Some(error) = plugin.errors.first() {
        let reason = error
            .as_str()
            .map_or_else(|| error.to_string(), str::to_owned);
        return problem(format!("it does not load: {reason}"), INSTALL);
    }
    let mut check = freshness(plugin, subject)?;
    let twin = enabled.iter().find(|other| other.id != plugin.id);
    if let (Status::Ok, Some(Plugin { id, .. })) = (check.status, twin) {
        let detail = format!("{id} is enabled too, so every hook runs twice");
        check = Check::warning(
            "plugin",
            detail,
            format!("run `claude plugin uninstall {id}`"),
        );
    }
    Ok((check, Some(hooks(plugin.root(), subject))))
}

fn freshness(plugin: &Plugin, subject: &Subject) -> Result<Check> {
    let (root, version) = (plugin.root(), &plugin.version);
    let found = format!("{version}, enabled, at {}", root.display());
    if version != VERSION {
        let detail = format!("{found}, but gainsay is {VERSION}");
        return Ok(Check::problem("plugin", detail, INSTALL));
    }
    // Added from the repository, it has the files as they are there, fitted to no binaries.
    let expected = if root.join("Cargo.toml").exists() {
        Bundle::as_published()
    } else {
        Bundle::fitted_to(&subject.binaries)?
    };
    Ok(match expected.first_difference(root) {
        None => Check::ok("plugin", found),
        Some(file) => {
            let detail = format!("{found}, but its {} is not this build's", file.display());
            Check::problem("plugin", detail, INSTALL)
        }
    })
}

fn hooks(root: &Path, subject: &Subject) -> Check {
    let off = "so the evidence gate is off and reviewers' answers are not captured";
    let files = settings_files(&[&subject.cwd, &subject.project]);
    if let Some((file, key)) = hooks_disabled_by(&files) {
        let detail = format!("disabled by `{key}` in {}, {off}", file.display());
        return Check::problem("hooks", detail, format!("remove `{key}` from that file"));
    }
    let broken = |name: &&str| {
        let link = root.join("bin").join(name);
        let dangling = link.is_symlink() && !link.exists();
        dangling || !subject.binaries.contains_key(name)
    };
    match BINARIES
        .into_iter()
        .filter(|name| *name != "cross-review")
        .find(broken)
    {
        Some(name) => {
            let detail = format!("those that run {name} do nothing, since they cannot find it");
            Check::problem("hooks", detail, format!("with {name} in place, {INSTALL}"))
        }
        None => Check::ok("hooks", "live"),
    }
}

fn hooks_disabled_by(files: &[(PathBuf, Value)]) -> Option<(&Path, &'static str)> {
    let managed = files
        .iter()
        .filter(|(file, _)| file == Path::new(MANAGED_SETTINGS));
    let switches = [
        ("allowManagedHooksOnly", managed.collect::<Vec<_>>()),
        ("disableAllHooks", files.iter().collect()),
    ];
    switches.into_iter().find_map(|(key, files)| {
        let (file, settings) = files.into_iter().find(|(_, json)| json[key].is_boolean())?;
        (settings[key] == true).then_some((file.as_path(), key))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_strongest_file_that_speaks_decides() {
        let file = |name: &str, off: Value| (name.into(), json!({ "disableAllHooks": off }));
        let files = [
            file("a", Value::Null),
            file("b", false.into()),
            file("c", true.into()),
        ];
        assert_eq!(hooks_disabled_by(&files), None);
        assert_eq!(
            hooks_disabled_by(&files[2..]),
            Some((Path::new("c"), "disableAllHooks"))
        );
    }

    #[test]
    fn only_an_administrator_can_limit_hooks_to_managed_ones() {
        let limited = |name: &str| [(name.into(), json!({ "allowManagedHooksOnly": true }))];
        assert!(hooks_disabled_by(&limited(MANAGED_SETTINGS)).is_some());
        assert!(hooks_disabled_by(&limited("settings.json")).is_none());
    }
}
