//! The user's `config.toml` and the project's `.gainsay.toml`, merged. Unknown keys are errors.

pub mod cross;
pub mod gate;
pub mod prove;
pub mod review;
pub mod scrub;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use toml::{Table, Value};

use crate::sys::{fs, paths};

pub const PROJECT_FILE: &str = ".gainsay.toml";
pub const USER_FILE: &str = "~/.config/gainsay/config.toml";
pub const MAX_BYTES: usize = 1 << 20;
/// The table of the user's file that holds settings for single projects, by their folders.
const BY_FOLDER: &str = "project";
/// The tables that a review reads from the base commit.
const READ_FROM_BASE: [&str; 2] = ["review", "prove"];

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub review: review::Review,
    pub cross: cross::Cross,
    pub scrub: scrub::Scrub,
    pub prove: prove::Prove,
    pub gate: gate::Gate,
    /// Parsed so that a mistake is found in any project. `load_for` applies the one that fits.
    #[serde(rename = "project")]
    _by_folder: BTreeMap<PathBuf, ForProject>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ForProject {
    #[serde(rename = "review")]
    _review: review::Review,
    #[serde(rename = "prove")]
    _prove: prove::Prove,
}

/// What a project may set. A project is somebody else's text, so everything else is the user's.
fn project_keys(section: &str) -> &'static [&'static str] {
    match section {
        "review" => review::PROJECT_KEYS,
        "prove" => prove::PROJECT_KEYS,
        "gate" => gate::PROJECT_KEYS,
        _ => &[],
    }
}

impl Settings {
    /// The user's settings, with each key in `project` (the text of a `.gainsay.toml`) on top.
    pub fn load(project: Option<&str>) -> Result<Self> {
        Self::load_for(&[], project)
    }

    /// The same, and on top of both, what the user has set for a project in one of `checkouts`.
    pub fn load_for(checkouts: &[&Path], project: Option<&str>) -> Result<Self> {
        let mut merged = user_table()?;
        let own = for_checkouts(&merged, checkouts);
        let project = parse(project.unwrap_or_default(), PROJECT_FILE)?;
        refuse_users_keys(&project)?;
        overlay(&mut merged, project);
        overlay(&mut merged, own);
        Ok(merged.try_into()?)
    }
}

/// The keys, such as `prove.command`, that a review ignores because the text of `.gainsay.toml` in
/// `newer` is not yet on `base`. Those that the user has set for the project are left out.
pub fn not_yet_on_base(
    checkouts: &[&Path],
    base: Option<&str>,
    newer: Option<&str>,
) -> Vec<String> {
    let [base, newer] = [base, newer].map(|text| text.unwrap_or_default().parse::<Table>());
    let (base, newer) = (base.unwrap_or_default(), newer.unwrap_or_default());
    let own = for_checkouts(&user_table().unwrap_or_default(), checkouts);
    let mut ignored = BTreeSet::new();
    for section in READ_FROM_BASE {
        for key in project_keys(section) {
            let [before, after, own] = [&base, &newer, &own].map(|t| t.get(section)?.get(key));
            if before != after && own.is_none() {
                ignored.insert(format!("{section}.{key}"));
            }
        }
    }
    ignored.into_iter().collect()
}

/// A report's note on the keys from [`not_yet_on_base`], if there are any.
pub fn ignored_note(keys: &[String]) -> Option<String> {
    (!keys.is_empty()).then(|| {
        format!(
            "The change to `{}` in {PROJECT_FILE} was ignored, since it is not yet on the base commit. \
             `gainsay doctor` shows how to use it now, from your own settings.",
            keys.join("`, `")
        )
    })
}

/// The heading under which the user's file holds `section` for the project at `root`.
pub fn heading_for(root: &Path, section: &str) -> String {
    let folder = root
        .to_string_lossy()
        .replace('\\', r"\\")
        .replace('"', "\\\"");
    format!("[{BY_FOLDER}.\"{folder}\".{section}]")
}

fn refuse_users_keys(project: &Table) -> Result<()> {
    for (section, keys) in project {
        let Value::Table(keys) = keys else {
            bail!("{PROJECT_FILE}: `{section}` must be a table, as in [{section}]");
        };
        let allowed = project_keys(section);
        if let Some(key) = keys.keys().find(|key| !allowed.contains(&key.as_str())) {
            bail!("{PROJECT_FILE} may not set `{section}.{key}`; move it to {USER_FILE}");
        }
    }
    Ok(())
}

/// Puts each key of each table in `upper` in place of the one in `lower`.
fn overlay(lower: &mut Table, upper: Table) {
    for (section, keys) in upper {
        let slot = lower.entry(section).or_insert(Table::new().into());
        if let (Value::Table(table), Value::Table(keys)) = (slot, keys) {
            table.extend(keys);
        }
    }
}

/// The user's tables for `checkouts`, of which the first wins.
fn for_checkouts(user: &Table, checkouts: &[&Path]) -> Table {
    let mut own = Table::new();
    let projects = user.get(BY_FOLDER).and_then(Value::as_table);
    for checkout in checkouts.iter().rev().flat_map(|path| path.canonicalize()) {
        for (folder, tables) in projects.into_iter().flatten() {
            let real = from_home(folder).canonicalize();
            if real.is_ok_and(|real| real == checkout) {
                overlay(&mut own, tables.as_table().cloned().unwrap_or_default());
            }
        }
    }
    own
}

fn from_home(folder: &str) -> PathBuf {
    match (Path::new(folder).strip_prefix("~"), paths::home()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => folder.into(),
    }
}

fn user_table() -> Result<Table> {
    let Some(path) = paths::user_settings() else {
        return Ok(Table::new());
    };
    let name = path.display().to_string();
    let text = fs::if_present(fs::read_text(&path, MAX_BYTES))
        .with_context(|| format!("could not read {name}"))?;
    let table = parse(&text.unwrap_or_default(), &name)?;
    let projects = table.get(BY_FOLDER).and_then(Value::as_table);
    for folder in projects.into_iter().flat_map(Table::keys) {
        if !from_home(folder).is_absolute() {
            bail!(
                "{name}: write [{BY_FOLDER}.\"{folder}\"] with the project's full path, from / or ~"
            );
        }
    }
    Ok(table)
}

/// Each file is checked alone, so that an error names the file and line it is on.
fn parse(text: &str, name: &str) -> Result<Table> {
    if text.is_empty() {
        return Ok(Table::new());
    }
    // The parser's own rendering quotes the line, and the file may be a link to anything.
    let invalid = |error: toml::de::Error| {
        let before = text
            .get(..error.span().map_or(0, |span| span.start))
            .unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        anyhow!(
            "{name} has a setting to correct on line {line}: {}",
            error.message()
        )
    };
    toml::from_str::<Settings>(text).map_err(invalid)?;
    text.parse().map_err(invalid)
}
