//! The hollow-test experiment: a test that stays green without a set-up line that it should depend
//! on is not testing what it says.

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::place::Places;
use super::untested::{green_run, why_no_result};
use crate::git::Repo;
use crate::model::change::Change;
use crate::model::claim::Kind;
use crate::model::finding::{Finding, Location, Priority};
use crate::prove::{Edit, Outcome, Run, Selection, Workbench};
use crate::syntax::{Language, Source, is_test_path};

const SOURCE: &str = "check:hollow-test";

/// A set-up line, and the test that should depend on it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Experiment {
    /// From the repository's root.
    pub path: String,
    pub line: u32,
    /// The test's file, when the line is in another, such as a shared fixture.
    pub test_path: Option<String>,
    /// Without a name, the test that the line is in; failing that, every test in the file.
    pub test_name: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Conclusion {
    Hollow(Box<Finding>),
    /// The test went red, as it should.
    Depends,
    /// The test was not green to begin with, or gave no result without the line.
    Inconclusive(String),
    /// The experiment names no statement that is worth deleting, or no test.
    Refused(String),
}

struct Prepared {
    text: String,
    without_line: String,
    test_path: String,
    test_name: Option<String>,
}

/// Runs the test as it is in `commit`, then without the statement on the experiment's line.
pub fn try_without(
    repo: &Repo,
    commit: &str,
    change: &Change,
    bench: &mut Workbench,
    experiment: &Experiment,
) -> Result<Conclusion> {
    let Experiment {
        path,
        line,
        test_path,
        ..
    } = experiment;
    let mut texts = repo
        .texts(
            commit,
            &[plain(path), plain(test_path.as_ref().unwrap_or(path))],
        )?
        .into_iter();
    let prepared = match prepare(experiment, texts.next().flatten(), texts.next().flatten()) {
        Ok(prepared) => prepared,
        Err(reason) => return Ok(Conclusion::Refused(reason.to_string())),
    };
    let selection = Selection::File {
        path: &prepared.test_path,
        name: prepared.test_name.as_deref(),
    };
    let before = bench.run_suite(commit, &[], &selection)?;
    match before.outcome {
        Outcome::Passed => {}
        Outcome::Failed(_) => {
            return Ok(Conclusion::Inconclusive("the test fails as it is".into()));
        }
        _ => return Ok(Conclusion::Inconclusive(why_no_result(&before))),
    }
    let edit = Edit {
        path: path.clone(),
        content: Some(prepared.without_line.clone().into_bytes()),
    };
    let after = bench.run_suite(commit, &[edit], &selection)?;
    Ok(match after.outcome {
        Outcome::Failed(_) => Conclusion::Depends,
        // Without a compiler, a name that is now missing fails the test as it runs.
        Outcome::DidNotBuild
            if matches!(
                Language::of(path),
                Some(Language::Python | Language::JavaScript)
            ) =>
        {
            Conclusion::Depends
        }
        Outcome::Passed if after.passed.len() < before.passed.len() => {
            Conclusion::Inconclusive("fewer tests run without the line".into())
        }
        Outcome::Passed => {
            let at = Places::new(change)?.in_text(path, &prepared.text, *line);
            Conclusion::Hollow(Box::new(finding(at, &prepared, after)))
        }
        _ => Conclusion::Inconclusive(format!("without the line, {}", why_no_result(&after))),
    })
}

/// The path, or one that names no file if it has `.` or `..` in it. git would read that from where
/// it runs, or fail on it.
fn plain(path: &str) -> &str {
    if path.split('/').any(|part| matches!(part, "" | "." | "..")) {
        ""
    } else {
        path
    }
}

fn prepare(
    experiment: &Experiment,
    text: Option<String>,
    test_text: Option<String>,
) -> Result<Prepared> {
    let Experiment { path, line, .. } = experiment;
    let test_path = experiment.test_path.as_ref().unwrap_or(path);
    let parse = |path: &str, text: Option<String>| {
        let text = text.with_context(|| format!("there is no file {path}"))?;
        Source::parse(path, text).with_context(|| {
            format!("{path} is not Rust, Python, JavaScript, TypeScript or Go of at most 1 MiB")
        })
    };
    let (source, tests) = (parse(path, text)?, parse(test_path, test_text)?);
    if !is_test_path(path) && !source.is_test_line(*line) {
        bail!("{path}:{line} is not test code; name a line that sets a test up");
    }
    let deletion = source
        .without_statement(*line)
        .with_context(|| format!("there is no statement at {path}:{line}"))?;
    let is_definition = source
        .around(*line)
        .any(|d| !d.local && d.callable && d.line >= *line)
        || source.tests().any(|test| test.line == *line);
    if is_definition || is_assertion(&deletion.statement) {
        bail!(
            "{path}:{line} is an assertion or a whole function, which any test passes without; name a line that sets the test up"
        );
    }
    let around = || {
        source
            .tests()
            .filter(|test| test_path == path && test.lines.contains(line))
            .last()
    };
    let test_name = match &experiment.test_name {
        Some(name) if !tests.tests().any(|test| test.name == *name) => {
            bail!("{test_path} has no test called `{name}`")
        }
        Some(name) => Some(name.clone()),
        None if tests.tests().next().is_none() => {
            bail!("{test_path} has no tests; name the file that has them")
        }
        None => around().map(|test| test.name.clone()),
    };
    Ok(Prepared {
        text: source.text().to_owned(),
        without_line: deletion.remainder,
        test_path: test_path.clone(),
        test_name,
    })
}

fn is_assertion(statement: &str) -> bool {
    let statement = statement
        .trim_start_matches("await ")
        .trim_start_matches("self.");
    let starts = [
        "assert",
        "debug_assert",
        "expect(",
        "require.",
        "t.assert",
        "t.equal",
        "t.deepEqual",
        "t.ok",
        "t.Error",
        "t.Fatal",
        "with pytest.raises",
        "with self.assert",
    ];
    let go_check = statement.starts_with("if ")
        && ["t.Error", "t.Fatal"]
            .iter()
            .any(|call| statement.contains(call));
    go_check || starts.iter().any(|start| statement.starts_with(start))
}

fn finding(at: Location, prepared: &Prepared, run: Run) -> Finding {
    let summary = match &prepared.test_name {
        Some(name) => format!("The test `{name}` passes without this set-up line"),
        None => format!(
            "Every test in {} passes without this set-up line",
            prepared.test_path
        ),
    };
    Finding {
        expected: Some("The test fails when what it sets up is missing".into()),
        actual: Some("It stays green, so it does not check the case that this line creates".into()),
        priority: Some(Priority::P2),
        proof: green_run(run, "this line deleted"),
        ..Finding::new(Kind::MissingTest, at, "test-coverage", &summary, SOURCE)
    }
}
