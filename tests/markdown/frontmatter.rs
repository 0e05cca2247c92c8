//! Commands, agents and skills load in the host, and name tools and models that it has. The host's
//! own validator accepts made-up ones.

use std::collections::BTreeMap;

use regex::Regex;
use serde_json::Value;

use crate::common::Project;
use crate::host::{Host, in_order, isolated};
use crate::pages::{self, Page, assert_none};

const MODELS: [&str; 5] = ["opus", "sonnet", "haiku", "fable", "inherit"];
/// Tools that print mode does not list under this name.
const UNLISTED_TOOLS: [&str; 2] = ["Agent", "AskUserQuestion"];

/// The frontmatter's keys and values, or why it has none. Only flat YAML is allowed.
pub fn fields(page: &Page) -> Result<BTreeMap<String, String>, String> {
    let block = page
        .text
        .strip_prefix("---\n")
        .and_then(|rest| rest.split_once("\n---\n"));
    let (block, _) = block.ok_or("it has no frontmatter")?;
    let field = |line: &str| {
        let (key, value) = line
            .split_once(": ")
            .ok_or(format!("`{line}` is not `key: value`"))?;
        let quoted = value.starts_with(['"', '\'']);
        if !quoted && (value.contains(": ") || value.contains(" #")) {
            return Err(format!("the value of `{key}` needs quotes"));
        }
        Ok((key.to_owned(), value.trim_matches(['"', '\'']).to_owned()))
    };
    block.lines().map(field).collect()
}

fn faults_of(page: &Page) -> Vec<String> {
    let fields = match fields(page) {
        Ok(fields) => fields,
        Err(reason) => return vec![reason],
    };
    let mut faults = Vec::new();
    if fields.get("name") != Some(&page.host_name()) {
        faults.push(format!("it needs `name: {}`", page.host_name()));
    }
    if fields.get("description").is_none_or(String::is_empty) {
        faults.push("it needs a description".into());
    }
    let model = fields
        .get("model")
        .filter(|model| !MODELS.contains(&model.as_str()));
    faults.extend(model.map(|model| format!("there is no model `{model}`")));
    faults
}

fn tools_named(page: &Page) -> Vec<String> {
    let rule = Regex::new(r"([A-Za-z_]\w*)(?:\([^)]*\))?").unwrap();
    let fields = fields(page).unwrap_or_default();
    let lists = ["tools", "disallowedTools", "allowed-tools"].map(|key| fields.get(key));
    let rules = lists
        .into_iter()
        .flatten()
        .flat_map(|list| rule.captures_iter(list));
    rules.map(|found| found[1].to_owned()).collect()
}

#[test]
fn each_has_its_name_a_description_and_a_real_model() {
    let components = pages::components();
    assert!(!components.is_empty());
    assert_none(
        components
            .iter()
            .flat_map(|page| faults_of(page).into_iter().map(|fault| page.fault(fault))),
    );
}

#[test]
fn the_host_loads_each_and_has_the_tools_it_names() {
    isolated(|| {
        let project = Project::empty();
        let session = Host::new(&project)
            .allow("Grep")
            .allow("Glob")
            .run("Hello", in_order([]));
        let lists = |key: &str, name: &str| {
            session.init()[key]
                .as_array()
                .unwrap()
                .contains(&Value::from(name))
        };
        let mut faults = Vec::new();
        for page in pages::components() {
            let name = format!("gainsay:{}", page.host_name());
            if !["agents", "slash_commands", "skills"]
                .iter()
                .any(|key| lists(key, &name))
            {
                faults.push(page.fault("the host does not load it"));
            }
            let mut tools = tools_named(&page);
            tools.retain(|tool| !lists("tools", tool) && !UNLISTED_TOOLS.contains(&tool.as_str()));
            faults.extend(
                tools
                    .iter()
                    .map(|tool| page.fault(format!("there is no tool `{tool}`"))),
            );
        }
        assert_none(faults);
    });
}
