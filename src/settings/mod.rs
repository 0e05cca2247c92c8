//! The user's `config.toml` and the project's `.gainsay.toml`, merged. Unknown keys are errors.

pub mod cross;
pub mod gate;
pub mod prove;
pub mod review;
pub mod scrub;

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use toml::{Table, Value};

use crate::sys::{fs, paths};

pub const PROJECT_FILE: &str = ".gainsay.toml";
pub const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub review: review::Review,
    pub cross: cross::Cross,
    pub scrub: scrub::Scrub,
    pub prove: prove::Prove,
    pub gate: gate::Gate,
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
        let mut merged = user_table()?;
        let project = parse(project.unwrap_or_default(), PROJECT_FILE)?;
        for (section, keys) in project {
            let Value::Table(keys) = keys else {
                bail!("{PROJECT_FILE}: `{section}` must be a table, as in [{section}]");
            };
            let allowed = project_keys(&section);
            if let Some(key) = keys.keys().find(|key| !allowed.contains(&key.as_str())) {
                bail!(
                    "{PROJECT_FILE} may not set `{section}.{key}`; move it to ~/.config/gainsay/config.toml"
                );
            }
            let slot = merged.entry(section).or_insert(Table::new().into());
            if let Value::Table(table) = slot {
                table.extend(keys);
            }
        }
        Ok(merged.try_into()?)
    }
}

fn user_table() -> Result<Table> {
    let Some(path) = paths::user_settings() else {
        return Ok(Table::new());
    };
    let name = path.display().to_string();
    let text = fs::if_present(fs::read_text(&path, MAX_BYTES))
        .with_context(|| format!("could not read {name}"))?;
    parse(&text.unwrap_or_default(), &name)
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
