//! Checks on what a second opinion needs: agy and its model, a way through Claude Code's sandbox,
//! and no older script that would send code unmasked.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Check, Subject};
use crate::cross::{Reviewer, SANDBOX_REMEDY};
use crate::settings::Settings;
use crate::settings::cross::When;
use crate::setup::programs::{at_least, version_of};
use crate::setup::rules::settings_files;
use crate::sys::{fs, paths};
use crate::vendor::{Backend, Models, Tier};

/// The first version that takes `--agent`, which turns its tools off, with every kind of sign-in.
const OLDEST_AGY: &str = "1.4.7";
const OLD_SCRIPT: &str = "scripts/cross-review.sh";
const MAX_BYTES: usize = 16 << 20;

pub(super) fn examine(subject: &Subject) -> Vec<Check> {
    // Another check reports settings that cannot be read.
    let settings = Settings::load(None).unwrap_or_default();
    let mut checks = Vec::new();
    if let Ok((program, _)) = Backend::Agy.locate() {
        checks.push(agy_version(&program));
        checks.extend(agy_models(&settings));
    }
    if settings.cross.when != When::Never && sandbox_cuts_off(&[&subject.cwd, &subject.project]) {
        let detail = "Claude Code's Bash sandbox cuts a second opinion off from its vendor";
        checks.push(Check::warning("bash sandbox", detail, SANDBOX_REMEDY));
    }
    checks.extend(old_scripts().iter().map(|script| old_script(script)));
    checks
}

fn agy_version(program: &Path) -> Check {
    let remedy = format!("update agy to {OLDEST_AGY} or later");
    match version_of(program) {
        Ok(version) if at_least(&version, OLDEST_AGY) => Check::ok("agy", version),
        Ok(version) => {
            let detail = format!(
                "{version} may be unable to run without tools, and then its answers are refused"
            );
            Check::warning("agy", detail, remedy)
        }
        Err(error) => Check::warning("agy", format!("{error:#}"), remedy),
    }
}

/// Checks each model that the settings would ask agy for.
fn agy_models(settings: &Settings) -> Vec<Check> {
    let mut wanted = Vec::new();
    if let Ok(second) = Reviewer::new(None, &settings.cross)
        && second.backend == Backend::Agy
    {
        wanted.push((second.model, second.model_setting, second.tier));
    }
    let first = settings
        .review
        .with
        .as_deref()
        .and_then(|name| name.parse().ok());
    if first == Some(Backend::Agy) && (wanted.is_empty() || settings.review.model.is_some()) {
        wanted.push((
            settings.review.model.clone(),
            "`review.model`",
            Tier::Default,
        ));
    }
    if wanted.is_empty() {
        return Vec::new();
    }
    let models = match Models::ask() {
        Ok(models) => models,
        Err(why) => {
            let check = Check::skipped("agy model", format!("not checked: {why}"));
            return vec![check.with_remedy("run `agy` and sign in")];
        }
    };
    let checks = wanted.into_iter();
    checks
        .map(|(chosen, setting, tier)| agy_model(&models, chosen.as_deref(), setting, tier))
        .collect()
}

fn agy_model(models: &Models, chosen: Option<&str>, setting: &str, tier: Tier) -> Check {
    let chosen = Backend::Agy.model(chosen);
    let model = chosen.unwrap_or(tier.agy_model());
    if models.serves(model) {
        return Check::ok("agy model", model);
    }
    let missing = format!("agy does not serve {model}");
    let remedy = format!("set {setting} to one of: {models}");
    match models.stand_in_for(model).filter(|_| chosen.is_none()) {
        Some(other) => Check::warning(
            "agy model",
            format!("{missing}, so {other} answers in its place"),
            remedy,
        ),
        None => Check::problem("agy model", missing, remedy),
    }
}

/// Returns true if Claude Code, as set up for these folders, runs `cross-review` in its sandbox.
pub fn sandbox_cuts_off(folders: &[&Path]) -> bool {
    let files = settings_files(folders);
    let mut switches = files
        .iter()
        .filter_map(|(_, json)| json["sandbox"]["enabled"].as_bool());
    let lists = files
        .iter()
        .filter_map(|(_, json)| json["sandbox"]["excludedCommands"].as_array());
    let mut excluded = lists.flatten().filter_map(Value::as_str);
    switches.next() == Some(true)
        && !excluded.any(|rule| rule.starts_with("cross-review") && rule.ends_with('*'))
}

fn old_script(script: &Path) -> Check {
    let path = script.to_string_lossy();
    let quoted = shlex::try_quote(&path).unwrap_or(path.clone());
    Check::warning(
        "crickets",
        format!(
            "{path} sends code unmasked, and crickets runs it even when its plugin is disabled"
        ),
        format!(r#"run: printf '#!/bin/sh\nexec cross-review "$@"\n' > {quoted}"#),
    )
}

/// Returns the copies of crickets' script that do not forward to ours. crickets looks at the
/// installed `code-review` plugin and then at every version left in the cache.
fn old_scripts() -> Vec<PathBuf> {
    let mut roots =
        Vec::from_iter(paths::home().map(|home| home.join(".gemini/config/plugins/code-review")));
    if let Some(plugins) = paths::claude_config().map(|dir| dir.join("plugins")) {
        roots.extend(installed_roots(&plugins));
        for marketplace in children(&plugins.join("cache")) {
            roots.extend(children(&marketplace.join("code-review")));
        }
    }
    let mut scripts = Vec::from_iter(roots.iter().map(|root| root.join(OLD_SCRIPT)));
    scripts.retain(|script| script.is_file() && !forwards(script));
    scripts.sort();
    scripts.dedup();
    scripts
}

fn installed_roots(plugins: &Path) -> Vec<PathBuf> {
    let text =
        fs::read_text(&plugins.join("installed_plugins.json"), MAX_BYTES).unwrap_or_default();
    let record: Value = serde_json::from_str(&text).unwrap_or_default();
    let mut roots = Vec::new();
    for (id, entries) in record["plugins"].as_object().into_iter().flatten() {
        if id.starts_with("code-review@") {
            let entries = entries.as_array().into_iter().flatten();
            roots.extend(
                entries
                    .filter_map(|entry| entry["installPath"].as_str())
                    .map(PathBuf::from),
            );
        }
    }
    roots
}

fn children(dir: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

/// Returns true for a link to our binary, a copy of our script, or a script that runs the binary.
fn forwards(script: &Path) -> bool {
    let text = fs::read_text(script, MAX_BYTES).unwrap_or_default();
    script
        .canonicalize()
        .is_ok_and(|real| real.ends_with("cross-review"))
        || text.contains("# Forwards to the cross-review binary")
        || text
            .lines()
            .any(|line| line.starts_with("exec cross-review "))
}
