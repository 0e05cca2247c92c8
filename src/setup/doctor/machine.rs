//! Checks on what gainsay needs with or without Claude Code: programs and settings.

use std::path::Path;

use anyhow::Context;

use super::{Check, Subject};
use crate::prove;
use crate::settings::{PROJECT_FILE, Settings};
use crate::setup::programs::{BINARIES, at_least, on_path, version_of};
use crate::setup::{REINSTALL, VERSION};
use crate::sys::paths;
use crate::vendor::Backend;

const OLDEST_GIT: &str = "2.39";

pub fn git(_: &Subject) -> Vec<Check> {
    let remedy = format!("install git {OLDEST_GIT} or later");
    let program = on_path("git").context("not found on PATH");
    vec![match program.and_then(|program| version_of(&program)) {
        Ok(version) if at_least(&version, OLDEST_GIT) => Check::ok("git", version),
        Ok(version) => Check::problem("git", format!("{version} is too old"), remedy),
        Err(error) => Check::problem("git", format!("{error:#}"), remedy),
    }]
}

pub fn binaries(subject: &Subject) -> Vec<Check> {
    let check = |name| match subject.binaries.get(name) {
        Some(path) => binary(name, path),
        None => Check::problem(name, "not found beside gainsay or on PATH", REINSTALL),
    };
    BINARIES.map(check).into()
}

fn binary(name: &'static str, path: &Path) -> Check {
    let version = match version_of(path) {
        Ok(version) => version,
        Err(error) => return Check::problem(name, format!("{error:#}"), REINSTALL),
    };
    let found = format!("{version} at {}", path.display());
    if version != VERSION {
        return Check::problem(
            name,
            format!("{found}, but gainsay is {VERSION}"),
            REINSTALL,
        );
    }
    let folder = path.parent().unwrap_or(path).display();
    let remedy = format!("put {folder} at the front of PATH");
    match on_path(name) {
        None => Check::warning(name, format!("{found}, which is not on PATH"), remedy),
        Some(first) if first.canonicalize().ok() != path.canonicalize().ok() => {
            let detail = format!("{found}, but PATH leads to {}", first.display());
            Check::warning(name, detail, remedy)
        }
        Some(_) => Check::ok(name, found),
    }
}

/// The settings, and the checks that depend on them.
pub fn as_configured(subject: &Subject) -> Vec<Check> {
    let project_file = subject.project.join(PROJECT_FILE);
    let (check, settings) = match subject.settings() {
        Ok(settings) => (Check::ok("settings", in_use(&project_file)), settings),
        Err(error) => {
            let remedy = "correct or remove that setting";
            let check = Check::problem("settings", format!("{error:#}"), remedy);
            (check, Settings::default())
        }
    };
    vec![
        check,
        sandbox(&settings),
        chosen_backend("review.with", settings.review.with.as_deref()),
        chosen_backend("cross.with", settings.cross.with.as_deref()),
        second_vendors(),
    ]
}

fn in_use(project_file: &Path) -> String {
    let files = paths::user_settings()
        .into_iter()
        .chain([project_file.to_owned()]);
    let present: Vec<_> = files
        .filter(|file| file.exists())
        .map(|file| file.display().to_string())
        .collect();
    if present.is_empty() {
        return "no settings file, so the defaults apply".into();
    }
    present.join(" and ")
}

fn sandbox(settings: &Settings) -> Check {
    let status = prove::sandbox_status(&settings.prove);
    if status.usable {
        return Check::ok("sandbox", status.line);
    }
    let detail = "findings' tests will not be run";
    Check::warning("sandbox", detail, status.line)
}

fn chosen_backend(key: &'static str, setting: Option<&str>) -> Check {
    let change = format!("change `{key}` in your settings");
    let backend: Backend = match setting.map(str::parse) {
        None => return Check::skipped(key, "not set"),
        Some(Err(reason)) => return Check::problem(key, reason, change),
        Some(Ok(backend)) => backend,
    };
    let name = backend.name();
    match backend.locate() {
        Ok((path, _)) => Check::ok(key, format!("{name} at {}", path.display())),
        Err(_) => Check::problem(
            key,
            format!("{name} was not found"),
            format!("install it, or {change}"),
        ),
    }
}

/// Whether a vendor's account works is not known without a call, which doctor never makes.
fn second_vendors() -> Check {
    let all = [Backend::Agy, Backend::Codex, Backend::Gemini];
    let (present, absent): (Vec<_>, Vec<_>) = all.iter().partition(|one| one.locate().is_ok());
    let names = |list: &[&Backend]| {
        list.iter()
            .map(|one| one.name())
            .collect::<Vec<_>>()
            .join(", ")
    };
    match (names(&present), names(&absent)) {
        (_, absent) if present.is_empty() => {
            Check::skipped("backends", format!("not found: {absent}"))
                .with_remedy("for a second opinion from another vendor, install one and sign in")
        }
        (present, absent) if absent.is_empty() => {
            Check::ok("backends", format!("found: {present}"))
        }
        (present, absent) => {
            Check::ok("backends", format!("found: {present}; not found: {absent}"))
        }
    }
}
