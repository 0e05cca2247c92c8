//! New tests that pass with the whole change undone. They may pin old behaviour on purpose, so they
//! are a fact for a reviewer and never a finding.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::git::Repo;
use crate::model::change::{Change, FileDiff, Scope, Status};
use crate::syntax::{Language, Source};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct NewTest {
    pub path: String,
    pub line: u32,
    pub name: String,
}

/// The tests that the change adds, by names that their files did not have before.
pub fn added_by(repo: &Repo, scope: &Scope, change: &Change) -> Result<Vec<NewTest>> {
    let may_add = |file: &&FileDiff| {
        file.status != Status::Deleted
            && file.skipped.is_none()
            && Language::of(&file.path).is_some()
    };
    let files: Vec<&FileDiff> = change.files.iter().filter(may_add).collect();
    let old = repo.texts(
        &scope.base,
        &files.iter().map(|file| file.old_path()).collect::<Vec<_>>(),
    )?;
    let new = repo.texts(
        &scope.head,
        &files.iter().map(|file| &file.path).collect::<Vec<_>>(),
    )?;
    let mut tests = Vec::new();
    for (file, (old, new)) in files.iter().zip(old.into_iter().zip(new)) {
        let [old, new] = [old, new].map(|text| Source::parse(&file.path, text?));
        let is_new = |name: &String| {
            !old.iter()
                .flat_map(Source::tests)
                .any(|test| test.name == *name)
        };
        let added = new
            .iter()
            .flat_map(Source::tests)
            .filter(|test| is_new(&test.name));
        tests.extend(added.map(|test| NewTest {
            path: file.path.clone(),
            line: test.line,
            name: test.name.clone(),
        }));
    }
    Ok(tests)
}

impl NewTest {
    /// Whether it ran `before`, and every case of it that did is among those that passed `after`.
    pub fn passed_both(&self, before: &[String], after: &[String]) -> bool {
        let mut cases = before
            .iter()
            .filter(|case| is_case_of(case, &self.name))
            .peekable();
        cases.peek().is_some() && cases.all(|case| after.contains(case))
    }
}

/// Runners put files, modules and classes before a test's name, and parameters after it.
fn is_case_of(case: &str, test: &str) -> bool {
    case.match_indices(test).any(|(start, _)| {
        let (before, after) = (&case[..start], &case[start + test.len()..]);
        let ends = after.is_empty() || after.starts_with(['[', '/']) || after.starts_with(" (");
        ends && !before.ends_with(|c: char| c.is_alphanumeric() || c == '_')
    })
}

#[cfg(test)]
mod tests {
    use super::is_case_of;

    #[test]
    fn a_runners_name_is_matched_to_the_test_it_came_from() {
        for case in [
            "test_a",
            "tests/t.py::C::test_a[1-2]",
            "pkg test_a/sub",
            "test_a (t.C)",
        ] {
            assert!(is_case_of(case, "test_a"), "{case}");
        }
        for case in ["test_ab", "my_test_a", "test_a.py::test_b"] {
            assert!(!is_case_of(case, "test_a"), "{case}");
        }
    }
}
