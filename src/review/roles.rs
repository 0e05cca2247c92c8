//! The agents' prompts and the model table, embedded from the files that the host loads.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};

static AGENTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/agents");

static MODELS: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../plugin/models.toml")).expect("the model table parses")
});

pub const REVIEWER: &str = "adversarial-reviewer";

/// The host puts this before the names of our agents and commands.
pub const NAMESPACE: &str = "gainsay:";

/// The role's prompt, without its frontmatter.
pub fn prompt(role: &str) -> Result<&'static str> {
    let file = AGENTS.get_file(format!("{role}.md"));
    let body = file.and_then(|file| file.contents_utf8()?.split_once("\n---\n"));
    let (_, body) = body.with_context(|| format!("gainsay has no agent named {role}"))?;
    Ok(body.trim())
}

/// The model for a role or an angle. It never depends on the user's own conversation.
pub fn model(name: &str) -> &'static str {
    MODELS.get(name).unwrap_or(&MODELS["default"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_agent_names_the_model_that_the_table_gives_it() {
        for file in AGENTS.files() {
            let role = file.path().file_stem().unwrap().to_str().unwrap();
            let line = format!("\nmodel: {}\n", model(role));
            assert!(file.contents_utf8().unwrap().contains(&line), "{role}");
            assert!(!prompt(role).unwrap().is_empty());
        }
    }
}
