//! Tells when no read or run could satisfy a task, so that a refusal can show the way out.

use std::path::Path;

use super::Judge;
use super::reads::{glob, is_bare_name};
use crate::gate::{files, matching, wording};
use crate::plan::{Named, Requirement};
use crate::settings::gate::Require;
use crate::sys::repo_path::file_name;

const MOST_ENTRIES: usize = 50_000;
/// How many Rust files are searched for tests, and how much of each end of one.
const MOST_SOURCES: usize = 200;
const SOURCE_BYTES: u64 = 64 << 10;

impl Judge<'_> {
    /// What to do about a task for which the project holds no evidence to get.
    pub(super) fn way_out(&self, requirement: &Requirement) -> Option<&'static str> {
        match requirement {
            Requirement::Read(patterns) if !patterns.iter().any(|p| self.can_be_read(p)) => {
                Some(wording::NO_SUCH_EVIDENCE)
            }
            Requirement::Usual(named) if !self.can_be_met(named) => Some(wording::OPT_OUT),
            _ => None,
        }
    }

    /// Whether an Evidence line's path or glob stands for anything that a read would show.
    fn can_be_read(&self, pattern: &str) -> bool {
        let has_content = |path: &Path| {
            path != self.plan.path && path.metadata().is_ok_and(|found| found.len() > 0)
        };
        self.bases.iter().any(|base| match glob(base, pattern) {
            Some(glob) if glob.files().iter().any(|path| has_content(path)) => true,
            // It may name files in deeper folders, which the refusal already explains.
            Some(glob) => !self.reads.deeper(&glob).is_empty(),
            None => has_content(&base.join(pattern)),
        })
    }

    fn can_be_met(&self, named: &Named) -> bool {
        let root = self.gate.project.root();
        let takes_files = self.require == Require::Any;
        if !self.gate.project.commands().is_empty()
            || named
                .commands
                .iter()
                .any(|command| wording::is_likely_command(command))
            || takes_files && named.words.iter().any(|word| matching::is_document(word))
        {
            return true;
        }
        let (mut paths, _) = files::walk(root, usize::MAX, MOST_ENTRIES, files::is_tool_output);
        paths.retain(|path| matching::is_own(path) && root.join(path) != self.plan.path);
        let is_named = |path: &String| {
            let fits =
                |name: &String| name == path || is_bare_name(name) && name == file_name(path);
            takes_files && named.paths.iter().any(fits)
        };
        let has_inline_tests = |path: &String| {
            files::read_ends(&root.join(path), SOURCE_BYTES)
                .is_ok_and(|source| matching::has_inline_tests(&source))
        };
        let rust = paths.iter().filter(|path| path.ends_with(".rs"));
        paths
            .iter()
            .any(|path| matching::is_test(path) || is_named(path))
            || rust.take(MOST_SOURCES).any(has_inline_tests)
    }
}
