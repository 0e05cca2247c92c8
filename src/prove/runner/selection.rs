//! Which tests a run is for.

use std::ops::RangeInclusive;

use crate::prove::outcome::{Blame, Reading};
use crate::syntax::is_test_path;
use crate::sys::repo_path::{file_name, join};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tests {
    /// The test's file, or for a suite any path in its project.
    pub path: String,
    pub pick: Pick,
    /// Where in that file the test's own code starts.
    pub first_line: usize,
    /// It declares no tests, and makes its checks as it loads.
    pub is_script: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Pick {
    Suite,
    File,
    Named(Vec<String>),
    /// The tests declared on these lines of the file.
    Lines(RangeInclusive<usize>),
    /// All tests in the Rust module of this name.
    Module(&'static str),
}

impl Tests {
    /// Tests that the project already has.
    pub fn existing(path: &str, pick: Pick) -> Self {
        Self {
            path: path.to_owned(),
            pick,
            first_line: 1,
            is_script: false,
        }
    }

    /// The line of the file from which a fault is the test's, and not the reviewed code's.
    pub(super) fn own_from(&self) -> usize {
        if is_test_path(&self.path) {
            1
        } else {
            self.first_line
        }
    }

    pub(super) fn names(&self) -> &[String] {
        match &self.pick {
            Pick::Named(names) => names,
            _ => &[],
        }
    }

    /// The path from `dir`, in a form that no program takes for an option.
    pub(super) fn path_from(&self, dir: &str) -> String {
        let inner = self.path.strip_prefix(&join(dir, ""));
        format!("./{}", inner.unwrap_or(&self.path))
    }

    /// A case's name: in a suite, after the name of its file or class.
    pub(super) fn label(&self, holder: &str, name: &str) -> String {
        if self.pick == Pick::Suite && !holder.is_empty() {
            format!("{holder} > {name}")
        } else {
            name.to_owned()
        }
    }

    /// The result for a test whose file is somewhere that its runner does not look.
    pub(super) fn misplaced(&self, why: &str) -> Reading {
        Reading::Unbuilt(Blame::Test, format!("{} {why}", self.path))
    }

    /// Blames the test if `place`, a part of a runner's output, names its file.
    pub(super) fn blame(&self, place: &str) -> Blame {
        if self.pick == Pick::Suite {
            return Blame::Project;
        }
        let name = file_name(&self.path);
        let folder = &self.path[..self.path.len() - name.len()];
        for (at, _) in place.match_indices(name) {
            // The path is absolute, or starts at some folder above the test.
            let before = &place[..at];
            let mut words = before.rsplit(|c: char| c.is_whitespace() || "\"'`([=:,".contains(c));
            let start = words.next().unwrap_or_default();
            if before.ends_with(&format!("/tree/{folder}"))
                || folder.ends_with(start.trim_start_matches(['.', '/']))
            {
                return Blame::Test;
            }
        }
        Blame::Project
    }
}
