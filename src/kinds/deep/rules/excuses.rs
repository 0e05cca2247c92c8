//! A scorer's reasons to keep quiet about a claim that may well be true. Each is checked first.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::angles::{extension, is_about_the_task};
use super::form::{Citation, plain_words};
use super::place::{near, on_changed_line};
use super::siblings::is_sibling;
use crate::contract::Code;
use crate::model::change::Side;
use crate::model::finding::{Finding, ProofResult};
use crate::sys::text::shorten;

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
    Unknown(String),
}

/// `Ok` says why the excuse holds, and `Err` why it does not.
pub type Checked = Result<String, String>;

impl Excuse {
    pub fn read(said: &str, cited: Option<Citation>, test: Option<&str>) -> Self {
        match plain_words(said).split(' ').next().unwrap_or_default() {
            "old" | "pre" | "preexisting" => Self::Old,
            "linter" | "compiler" | "lint" => Self::Linter,
            "nitpick" | "nit" => Self::Nitpick,
            "silenced" | "comment" => Self::Silenced(cited),
            "deliberate" | "intentional" | "intended" => Self::Deliberate(cited),
            "known" | "flaky" | "red" => {
                let test = test.or(said.split_whitespace().last()).unwrap_or_default();
                let test = test.trim_matches(['`', ' ']);
                let (path, name) = test.split_once("::").unwrap_or((test, ""));
                Self::KnownRed {
                    path: path.to_owned(),
                    name: (!name.is_empty()).then(|| name.to_owned()),
                }
            }
            _ => Self::Unknown(shorten(said, 80).into_owned()),
        }
    }

    /// `run` runs a test that is said to be red, and rules on it.
    pub fn check(
        &self,
        (finding, impact): (&Finding, u8),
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
            Self::Nitpick if impact >= MATTERS => no("a claim of that impact is no nitpick"),
            Self::Nitpick => Ok("a nitpick".to_owned()),
            Self::Silenced(cited) => silenced(cited.as_ref(), finding, code)?,
            Self::Deliberate(cited) => deliberate(cited.as_ref(), finding, code, spec)?,
            Self::KnownRed { path, .. } if code.text(Side::Old, path)?.is_none() => {
                Err(format!("the base has no test file {path}"))
            }
            Self::KnownRed { path, name } => run(path, name.as_deref()),
            Self::Unknown(said) => Err(format!("\"{said}\" is not in the catalogue")),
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
    let Some(cited) = cited.filter(|cited| cited.quote.is_some()) else {
        return Ok(Err("the silencing comment was not quoted".to_owned()));
    };
    Ok(cited.locate(&finding.at.path, code)?.and_then(|at| {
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

/// Annotations count. Marks that are also operators count only at the start of a line.
fn has_comment(path: &str, text: &str) -> bool {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)^\s*(?:\* |--|@|"""|% )|(?:^|\s)(?:#|/\*|-- |;;|<!--)"#)
            .expect("a valid pattern")
    });
    let slashes_divide = matches!(&*extension(path), "py" | "pyi" | "lua");
    COMMENT.is_match(text) || !slashes_divide && text.replace("://", "").contains("//")
}

fn deliberate(
    cited: Option<&Citation>,
    finding: &Finding,
    code: &dyn Code,
    spec: Option<&str>,
) -> Result<Checked> {
    let Some(cited) = cited.filter(|cited| cited.quote.is_some()) else {
        return Ok(Err("nothing was quoted that shows the intent".to_owned()));
    };
    if cited.is_from(spec) {
        return Ok(Ok("deliberate, as the task says".to_owned()));
    }
    Ok(cited.locate(&finding.at.path, code)?.and_then(|at| {
        if near(&at, &finding.at, 0) {
            return Err("the faulted line is no evidence of its own intent".to_owned());
        }
        Ok(format!("deliberate, as {}:{} shows", at.path, at.line))
    }))
}

/// An issue that its own test shows on base, in code that the change left alone. Work that the
/// change should have done fails on base too, and a sibling is old by definition.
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
    static UNSTABLE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"\.\w+(?::[0-9]+)+|line [0-9]+|at 0x[0-9a-f]+|' \([0-9]+\)|duration_ms.*";
        Regex::new(pattern).expect("a valid pattern")
    });
    static TIME_OR_ADDRESS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"0x[0-9a-f]+|[0-9.]+ ?m?s\b").expect("a valid pattern"));
    // In an assertion, `30s` and `0x1f` are the values that differ.
    static ASSERTION: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i)\bassert|[=!]=|\b(?:expected|actual|received|got|want|left|right)\b";
        Regex::new(pattern).expect("a valid pattern")
    });
    let steady = |line: &str| {
        let line = UNSTABLE.replace_all(line, "");
        match ASSERTION.is_match(&line) {
            true => line.trim().to_owned(),
            false => TIME_OR_ADDRESS.replace_all(&line, "").trim().to_owned(),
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
