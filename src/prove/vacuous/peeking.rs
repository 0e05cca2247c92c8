//! Spots a test that tells the sides apart by the code's text or names, without running it.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::Test;
use super::shapes::is_string;
use crate::prove::output::pattern;
use crate::syntax::{Language, is_test_path};
use crate::sys::repo_path::file_name;

impl Test<'_> {
    pub(super) fn reads_source<'a>(&self, paths: impl Iterator<Item = &'a str>) -> bool {
        static REFLECTS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"getsource|__code__|open\(\w+\.__file__|Path\(\w+\.__file__\)\.read")
        });
        static READS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?i)\bopen\(|read_?(text|bytes|file|to_string)|exists|is_?file|include_(str|bytes)|os\.Stat|grep",
            )
        });
        static OWN_FILES: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?i)tmp|temp_?(dir|file|orary)|mkdtemp"));
        static ABSENCE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(not |False\()hasattr\(|not in (dir|vars)\("));
        let assertions: Vec<&Node> = self
            .nodes
            .iter()
            .filter(|n| self.is_assertion(**n))
            .collect();
        let only_absence = !assertions.is_empty()
            && assertions
                .iter()
                .all(|n| ABSENCE.is_match(self.source.of(**n)));
        if only_absence || REFLECTS.is_match(&self.code) {
            return true;
        }
        let strings = self
            .nodes
            .iter()
            .filter(|n| is_string(**n) && self.import_around(**n).is_none());
        let named: HashSet<&str> = strings
            .map(|n| file_name(self.source.of(*n).trim_matches(['"', '\'', '`'])))
            .collect();
        let mut sources = paths.filter(|path| named.contains(file_name(path)));
        READS.is_match(&self.code)
            && !OWN_FILES.is_match(&self.code)
            && sources.any(|path| Language::of(path).is_some() && !is_test_path(path))
    }
}
