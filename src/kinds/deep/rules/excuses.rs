//! A scorer's reasons to keep quiet about a claim that may well be true. Each is checked first.

use std::collections::BTreeSet;

use anyhow::Result;
use lazy_regex::regex;
use serde::{Deserialize, Serialize};

use super::angles::{extension, is_about_the_task};
use super::form::quotes_the_task;
use super::place::{near, on_changed_line};
use super::scores::Score;
use super::siblings::is_sibling;
use crate::contract::records::choice;
use crate::contract::{Citation, Code};
use crate::model::change::Side;
use crate::model::finding::{Finding, ProofResult};

/// A comment silences only the code that it stands beside.
const COMMENT_REACH: u32 = 10;
/// From this impact a claim is no nitpick, by the scorer's own number.
const MATTERS: u8 = 41;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Excuse {
    Old,
    Linter,
    Nitpick,
    Silenced(Option<Citation>),
    Deliberate(Option<Citation>),
    KnownRed { path: String, name: Option<String> },
}

/// `Ok` says why the excuse holds, and `Err` why it does not.
pub type Checked = Result<String, String>;

impl Excuse {
    /// Returns `None` for a word that is not in the catalogue.
    pub fn read(said: &str, cited: Option<Citation>, test: Option<&str>) -> Option<Self> {
        let test = test.unwrap_or_default().trim_matches(['`', ' ']);
        let (path, name) = test.split_once("::").unwrap_or((test, ""));
        let known_red = Self::KnownRed {
            path: path.to_owned(),
            name: (!name.is_empty()).then(|| name.to_owned()),
        };
        let catalogue = [
            ("old", &Self::Old),
            ("linter", &Self::Linter),
            ("nitpick", &Self::Nitpick),
            ("silenced", &Self::Silenced(cited.clone())),
            ("deliberate", &Self::Deliberate(cited)),
            ("known-red", &known_red),
        ];
        choice(said, &catalogue).cloned()
    }

    /// `run` runs a test that is said to be red, and rules on it.
    pub fn check(
        &self,
        (finding, score): (&Finding, &Score),
        code: &dyn Code,
        spec: Option<&str>,
        run: impl FnOnce(&str, Option<&str>) -> Checked,
    ) -> Result<Checked> {
        let no = |why: &str| Err(why.to_owned());
        Ok(match self {
            _ if finding.proof.result.reproduced() => no("the claim's own test fails"),
            Self::Old if is_sibling(finding) => no("a sibling is meant to be in untouched code"),
            Self::Old if on_changed_line(&finding.at, code.change()) => {
                no("this change wrote or removed the cited line")
            }
            Self::Old if is_about_the_task(finding) => no("work that is missing is not old"),
            Self::Old => Ok("an old issue in untouched code".to_owned()),
            Self::Linter if !is_linted(&finding.at.path, code)? => {
                no("that file is not compiled, and the project sets up no linter")
            }
            Self::Linter => Ok("a compiler or linter reports it".to_owned()),
            Self::Nitpick if score.is_latent => no("a race or a trap is no nitpick"),
            Self::Nitpick if score.impact >= MATTERS => no("a claim of that impact is no nitpick"),
            Self::Nitpick => Ok("a nitpick".to_owned()),
            Self::Silenced(cited) => silenced(cited.as_ref(), finding, code)?,
            Self::Deliberate(cited) => deliberate(cited.as_ref(), finding, code, spec)?,
            Self::KnownRed { path, .. } if code.text(Side::Old, path)?.is_none() => {
                Err(format!("the base has no test file {path}"))
            }
            Self::KnownRed { path, name } => run(path, name.as_deref()),
        })
    }
}

/// Whether any compiler or linter can be expected to see the file.
fn is_linted(path: &str, code: &dyn Code) -> Result<bool> {
    const COMPILED: &str = "c cc cpp cs dart go h hpp hs java kt ml rs scala swift ts tsx zig";
    const LINTERS: &str = "biome credo eslint flake8 luacheck mypy oxlint phpstan pre-commit psalm \
        pylint pyright rubocop ruff shellcheck sqlfluff";
    const SHARED_SETTINGS: [&str; 4] = ["pyproject.toml", "setup.cfg", "tox.ini", "package.json"];
    let names_one = |text: &str| LINTERS.split(' ').any(|linter| text.contains(linter));
    if COMPILED.split(' ').any(|known| known == extension(path)) {
        return Ok(true);
    }
    for other in code.paths()? {
        let name = other.rsplit('/').next().unwrap_or_default();
        let is_above = path.starts_with(&other[..other.len() - name.len()]);
        let is_shared = is_above && SHARED_SETTINGS.contains(&name);
        let settings = if is_shared {
            code.text(Side::New, other)?
        } else {
            None
        };
        if is_above && names_one(settings.unwrap_or(name)) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn silenced(cited: Option<&Citation>, finding: &Finding, code: &dyn Code) -> Result<Checked> {
    let Some(cited) = cited.filter(|cited| cited.has_quote()) else {
        return Ok(Err("the silencing comment was not quoted".to_owned()));
    };
    Ok(cited
        .locate_as_evidence(&finding.at.path, code)?
        .and_then(|at| {
            let is_beside = at.side == Side::New && near(&at, &finding.at, COMMENT_REACH);
            if is_beside && has_comment(&at.path, &at.excerpt.marked()) {
                Ok(format!(
                    "silenced by the comment at {}:{}",
                    at.path, at.line
                ))
            } else {
                Err("what was quoted is no comment beside that code".to_owned())
            }
        }))
}

/// Returns true if the text holds a comment or an annotation. Marks that are also operators count
/// only at the start of a line.
fn has_comment(path: &str, text: &str) -> bool {
    let comment = regex!(r#"(?m)^\s*(?:\* |--|@|"""|% )|(?:^|\s)(?:#|/\*|-- |;;|<!--)"#);
    let slashes_divide = matches!(&*extension(path), "py" | "pyi" | "lua");
    comment.is_match(text) || !slashes_divide && text.replace("://", "").contains("//")
}

fn deliberate(
    cited: Option<&Citation>,
    finding: &Finding,
    code: &dyn Code,
    spec: Option<&str>,
) -> Result<Checked> {
    let Some(cited) = cited.filter(|cited| cited.has_quote()) else {
        return Ok(Err("nothing was quoted that shows the intent".to_owned()));
    };
    if quotes_the_task(cited, spec) {
        return Ok(Ok("deliberate, as the task says".to_owned()));
    }
    Ok(cited
        .locate_as_evidence(&finding.at.path, code)?
        .and_then(|at| {
            if near(&at, &finding.at, 0) {
                return Err("the faulted line is no evidence of its own intent".to_owned());
            }
            Ok(format!("deliberate, as {}:{} shows", at.path, at.line))
        }))
}

/// Returns true if the claim's test fails on base too, and the change left its lines alone. Siblings
/// and work that the task asked for also fail on base, and are not counted.
pub fn is_old_issue(finding: &Finding, code: &dyn Code) -> bool {
    finding.proof.result == ProofResult::PreExisting
        && !on_changed_line(&finding.at, code.change())
        && !is_sibling(finding)
        && !is_about_the_task(finding)
}

/// How a run of tests failed: the tests' names, and the runner's output.
pub type Failure<'a> = (&'a [String], &'a str);

/// Whether head shows no failure that base does not.
pub fn same_failure(base: Failure, head: Failure) -> bool {
    let known = complaints(base.1);
    head.0.iter().all(|name| base.0.contains(name)) && complaints(head.1).is_subset(&known)
}

/// The output's lines, less what differs from run to run or moves with the code.
fn complaints(output: &str) -> BTreeSet<String> {
    let unstable =
        regex!(r"\.\w+(?::[0-9]+)+|line [0-9]+|at 0x[0-9a-f]+|' \([0-9]+\)|duration_ms.*");
    let time_or_address = regex!(r"0x[0-9a-f]+|[0-9.]+ ?m?s\b");
    // In an assertion, `30s` and `0x1f` are the values that differ.
    let assertion =
        regex!(r"(?i)\bassert|[=!]=|\b(?:expected|actual|received|got|want|left|right)\b");
    let steady = |line: &str| {
        let line = unstable.replace_all(line, "");
        match assertion.is_match(&line) {
            true => line.trim().to_owned(),
            false => time_or_address.replace_all(&line, "").trim().to_owned(),
        }
    };
    output.lines().map(steady).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moved_failure_is_the_same_and_another_value_is_not() {
        let names = ["test_total".to_owned()];
        let base = "t.py:4: in test_total\nE assert 3 == 2\n1 failed in 0.02s";
        let moved = "t.py:9: in test_total\nE assert 3 == 2\n1 failed in 0.31s";
        assert!(same_failure((&names, base), (&names, moved)));
        let other = moved.replace("3 == 2", "0 == 2");
        assert!(!same_failure((&names, base), (&names, &other)));
        let timed = |value: &str| base.replace("3 == 2", &format!("'{value}' == '60s'"));
        assert!(!same_failure(
            (&names, &timed("30s")),
            (&names, &timed("0s"))
        ));
        assert!(!same_failure((&[], base), (&names, base)));
    }
}
