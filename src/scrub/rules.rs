//! Rule tables in gitleaks' TOML shape: the built-in one, and the user's.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};
use regex::bytes::{Captures, Regex, RegexBuilder};
use serde::Deserialize;

use super::hit::Hit;
use super::lines::Line;
use super::names::Class;
use super::{placeholder, values};
use crate::sys::{fs, paths};

const BUILT_IN: &str = include_str!("../../plugin/secrets.toml");
const MAX_FILE_BYTES: usize = 4 << 20;

/// Keys that only gitleaks has a use for are ignored, so that its files load as they are.
#[derive(Deserialize)]
struct Table {
    #[serde(default)]
    rules: Vec<Rule>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Rule {
    id: String,
    regex: Option<String>,
    /// A rule runs only on lines that hold one of these, in any letter case.
    pub keywords: Vec<String>,
    secret_group: usize,
    entropy: f64,
    tags: Vec<String>,
    path: Option<String>,
    /// Built-in rules compile on first use, since most texts need few of them.
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

pub fn built_in() -> Vec<Rule> {
    toml::from_str::<Table>(BUILT_IN)
        .expect("the built-in table is valid")
        .rules
}

/// The rules in one of the user's files, each checked now so that a mistake is never silent.
pub fn load(file: &Path) -> Result<Vec<Rule>> {
    let path =
        resolve(file).context("`scrub.rules` needs absolute paths when there is no home folder")?;
    let name = path.display();
    let text = fs::read_text(&path, MAX_FILE_BYTES).with_context(|| {
        format!("could not read {name}; correct `scrub.rules` in your settings")
    })?;
    let table: Table =
        toml::from_str(&text).with_context(|| format!("{name} has a rule to correct"))?;
    if table.rules.is_empty() {
        bail!("{name} has no [[rules]]; add one, or remove the file from `scrub.rules`");
    }
    let check = |rule: Rule| {
        let id = rule.id.clone();
        rule.checked()
            .with_context(|| format!("{name}: correct the rule `{id}`"))
    };
    // A rule with only a path flags a file's name, which leaves nothing to mask.
    table
        .rules
        .into_iter()
        .filter(|rule| rule.regex.is_some() || rule.path.is_none())
        .map(check)
        .collect()
}

/// Never relative to the working directory, which belongs to the change under review.
fn resolve(file: &Path) -> Option<PathBuf> {
    match file.strip_prefix("~") {
        Ok(under_home) => Some(paths::home()?.join(under_home)),
        Err(_) if file.is_absolute() => Some(file.to_owned()),
        Err(_) => Some(paths::user_settings()?.parent()?.join(file)),
    }
}

/// Without Unicode where possible, which compiles some hundred times faster.
fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern)
        .unicode(false)
        .build()
        .or_else(|_| Regex::new(pattern))
}

impl Rule {
    fn checked(mut self) -> Result<Self> {
        let regex = compile(self.regex.as_deref().context("it has no `regex`")?)?;
        if self.secret_group >= regex.captures_len() {
            bail!(
                "its `regex` has no group {}, which `secretGroup` names",
                self.secret_group
            );
        }
        let words: Vec<_> = self
            .id
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        let kind = words.join("-").to_ascii_lowercase();
        self.id = if placeholder::is_kind(&kind) {
            kind
        } else {
            "secret".to_owned()
        };
        self.keywords.retain(|keyword| !keyword.is_empty());
        self.compiled = regex.into();
        Ok(self)
    }

    /// Returns everything that decides what the rule masks, as text.
    pub fn definition(&self) -> String {
        let pattern = (&self.regex, &self.keywords, self.secret_group);
        format!("{:?}", (&self.id, pattern, self.entropy, &self.tags))
    }

    pub fn find<'r>(&'r self, line: &Line, hits: &mut Vec<Hit<'r>>) {
        let regex = self.compiled.get_or_init(|| {
            compile(self.regex.as_deref().unwrap_or_default()).expect("built-in patterns are valid")
        });
        // Far cheaper than asking for groups, and nearly always the end of it.
        if regex.is_match(line.body.as_bytes()) {
            hits.extend(
                regex
                    .captures_iter(line.body.as_bytes())
                    .filter_map(|found| self.judge(line, &found)),
            );
        }
    }

    fn judge(&self, line: &Line, found: &Captures) -> Option<Hit<'_>> {
        let secret = match self.secret_group {
            0 => found
                .iter()
                .skip(1)
                .flatten()
                .find(|group| !group.is_empty())
                .unwrap_or_else(|| found.get_match()),
            group => found.get(group)?,
        };
        let range = line.body.floor_char_boundary(secret.start())
            ..line.body.ceil_char_boundary(secret.end());
        let value = &line.body[range.clone()];
        if secret.is_empty() || values::entropy(value) < self.entropy {
            return None;
        }
        let tagged = |tag: &str| self.tags.iter().any(|own| own == tag);
        let hit = Hit::new(range, &self.id);
        let class = match (tagged("any-password"), tagged("any-token")) {
            (true, _) => Class::Password,
            (_, true) => Class::Token,
            _ => {
                return Some(
                    hit.sure_if(tagged("sure") && !values::is_made_up_token(value, line.file)),
                );
            }
        };
        let is_opaque = class == Class::Token
            && value.len() >= 8
            && values::is_token_shaped(value)
            && !values::is_wordy(value);
        let class = if is_opaque { Class::Secret } else { class };
        let sure = tagged("sure") && values::is_convincing(value, class, line.file);
        values::is_secret(value, "", class, line.file).then(|| hit.sure_if(sure))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_rule_is_well_formed() {
        for rule in built_in() {
            let id = rule.id.clone();
            assert!(!rule.keywords.is_empty(), "{id} would run on every line");
            assert_eq!(rule.checked().unwrap().id, id);
        }
    }
}
