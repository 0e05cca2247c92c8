//! Which files can be evidence: the project's own tests and documents.

use std::path::Path;

use super::files;
use crate::syntax::{self, FileKind};
use crate::sys::repo_path::{file_name, folders_above};

const BORROWED_FOLDERS: [&str; 5] = ["vendor", "third_party", "third-party", "Pods", "deps"];

pub fn is_code(path: &Path) -> bool {
    syntax::is_code(&path.to_string_lossy())
}

/// Whether a path, or a word that may be one, is a document. `README` is one and `changes` is not.
pub fn is_document(path: &str) -> bool {
    let name = file_name(path);
    syntax::is_prose(path) && (name.contains('.') || !name.contains(char::is_lowercase))
        || name.ends_with(".txt") && folders_above(path).any(|f| file_name(f).starts_with("doc"))
}

/// Whether `relative`, a path from the top of a project, is the project's own and not a
/// dependency's or a build's.
pub fn is_own(relative: &str) -> bool {
    // Under `src` or `tests`, `vendor` is the name of a module.
    let is_source = |folder: &&str| ["src", "app", "test", "tests", "spec"].contains(folder);
    let mut outer = relative.split('/').take_while(|folder| !is_source(folder));
    !files::is_tool_output(relative) && !outer.any(|folder| BORROWED_FOLDERS.contains(&folder))
}

pub fn is_test(relative: &str) -> bool {
    syntax::file_kind(relative) == FileKind::Test
}

/// Whether Rust source holds a test attribute or opens a module of tests, and not just a mention of one.
pub fn has_inline_tests(source: &str) -> bool {
    source.lines().any(|line| {
        let line = line.trim_start();
        let item = line.trim_start_matches("#[cfg(test)]").trim_start();
        let for_tests = item.len() < line.len() || item.starts_with("mod tests ");
        if for_tests && item.starts_with("mod ") && item.contains('{') {
            return true;
        }
        let attribute = item.strip_prefix("#[").unwrap_or_default();
        let name = attribute.split([']', '(']).next().unwrap_or_default();
        matches!(name, "test" | "rstest" | "test_case") || name.ends_with("::test")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_known_by_each_language_s_names() {
        let tests = "test_a.py a/b_test.go A/BTest.java FooIT.java Foo.Tests/Bar.cs a_spec.rb \
            a.test.tsx src/__tests__/a.js tests/vendor/a.rs src/tests.rs t/a.t a.bats ASpec.scala";
        for path in tests.split(' ') {
            assert!(is_test(path) && is_own(path), "{path}");
        }
        let others = "latest.py contest/a.py Contest.java tests/a.md tests/a.json a.test.snap \
            api_spec.py test_helper.go OpenApiSpec.java EDIT.java t/a.py Testimony.java tests";
        for path in others.split(' ') {
            assert!(!is_test(path), "{path}");
        }
        for path in [
            "a/node_modules/b/test/c.js",
            "vendor/a/b_test.go",
            ".venv/test_a.py",
            "target/tests/a.rs",
        ] {
            assert!(!is_own(path), "{path}");
        }
    }

    #[test]
    fn a_mention_of_a_test_attribute_is_not_a_test() {
        assert!(has_inline_tests(
            "mod t {\n  #[tokio::test(flavor = \"x\")]\n"
        ));
        assert!(has_inline_tests("#[cfg(test)] mod t { #[test] fn a() {} }"));
        assert!(has_inline_tests(
            "#[cfg(test)]\nmod tests {\n  cases!(a);\n}"
        ));
        assert!(!has_inline_tests(
            "// add a #[test]\n#[cfg(test)]\nmod tests;"
        ));
    }
}
