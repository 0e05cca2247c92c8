//! What a file is for, judged by its path. The hook asks on every read, so nothing is compiled.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// Code that holds tests, or stands among them.
    Test,
    /// What tests use and no runner runs: fixtures, snapshots, mocks and shared set-up.
    TestSupport,
    /// The product's code.
    Source,
    /// Documents, which can name code without running it.
    Prose,
    /// Settings, data, styles and everything else.
    Other,
}

impl FileKind {
    /// Returns true for a test and for its support.
    pub fn belongs_to_tests(self) -> bool {
        matches!(self, Self::Test | Self::TestSupport)
    }
}

const CODE: &str = "bash bats c cc cjs clj cljc cljs coffee cpp cr cs cts cu cxx dart elm erl ex \
    exs f90 fs go groovy h hh hpp hs java jl js jsx kt kts lua m mjs ml mm mts nim php pl pm ps1 \
    psm1 py pyi r rb rs scala sh sol sql svelte swift t ts tsx vb vue zig zsh";
/// `.txt` is not here, because of `requirements.txt` and `CMakeLists.txt`.
const PROSE: &str = "adoc markdown md mdown mdx org rdoc rst";
const PROSE_NAMES: &str = "authors changelog changes history license news readme";
const TEST_FOLDERS: &str = "test tests spec specs __tests__ e2e testthat";
const SUPPORT_FOLDERS: &str = "__fixtures__ __mocks__ __snapshots__ fixtures testdata testFixtures";

/// Classifies a path given from the project's root, with `/` between its parts.
pub fn file_kind(path: &str) -> FileKind {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let among_tests = folders.split('/').any(|f| is_test_folder(f, extension));
    let is_support = folders.split('/').any(|f| listed(SUPPORT_FOLDERS, f));
    if is_code(path) {
        if is_test_name(stem, extension) {
            FileKind::Test
        } else if is_support || stem.eq_ignore_ascii_case("conftest") {
            FileKind::TestSupport
        } else if among_tests {
            FileKind::Test
        } else {
            FileKind::Source
        }
    } else if is_support || among_tests {
        FileKind::TestSupport
    } else if is_prose(path) {
        FileKind::Prose
    } else {
        FileKind::Other
    }
}

/// Returns true if the file is in a programming language, whether it is a test or not.
pub fn is_code(path: &str) -> bool {
    listed(CODE, path.rsplit_once('.').map_or("", |(_, end)| end))
}

/// Returns true for a document, wherever it stands.
pub fn is_prose(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, "txt"));
    listed(PROSE, extension) || listed("txt", extension) && listed(PROSE_NAMES, stem)
}

fn listed(list: &str, word: &str) -> bool {
    list.split(' ')
        .any(|known| known.eq_ignore_ascii_case(word))
}

fn ends_with_any(name: &str, endings: &str) -> bool {
    endings.split(' ').any(|ending| name.ends_with(ending))
}

fn is_test_folder(name: &str, extension: &str) -> bool {
    listed(TEST_FOLDERS, name)
        || name == "t" && extension == "t"
        || ends_with_any(name, "Tests Test _test _tests -tests")
}

fn is_test_name(stem: &str, extension: &str) -> bool {
    let lower = stem.to_ascii_lowercase();
    let endings = "_test _tests -test _unittest .test .tests .test-d .spec .cy .e2e -spec";
    listed("bats", extension)
        || listed("test tests", stem)
        || ends_with_any(&lower, endings)
        || stem.ends_with("_SUITE")
        || lower.contains(".test.")
        || lower.ends_with("_spec") && listed("rb lua js ts cr exs sh", extension)
        || (lower.starts_with("test_") || lower.starts_with("test-")) && !listed("go rs", extension)
        || is_test_class(stem, extension)
}

/// Returns true for the names that test classes have where a file is named after its class.
fn is_test_class(stem: &str, extension: &str) -> bool {
    let prefixed = (stem.strip_prefix("Test")).is_some_and(|s| s.starts_with(char::is_uppercase));
    let integration = (stem.strip_suffix("IT")).is_some_and(|s| s.ends_with(char::is_lowercase));
    listed(
        "java kt scala groovy cs fs vb php swift m mm cpp cc hs",
        extension,
    ) && (prefixed || ends_with_any(stem, "Test Tests TestCase"))
        || listed("java kt", extension) && integration
        || listed("scala groovy kt hs swift", extension) && ends_with_any(stem, "Spec Suite")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_ecosystem_names_its_files_its_own_way() {
        let tests = "src/MoneyIT.java src/FooSpec.scala src/TestFoo.java App.Tests/Helper.cs \
            cypress/login.cy.js specs/helper.py a_test.go lib/a.Test.TS t/basic.t";
        let support =
            "conftest.py fixtures/data.py testdata/x.py tests/data.json a/__mocks__/fs.js";
        let source = "src/Audit.java src/LIMIT.java src/test_support.rs src/latest.py t/x.js a.sql";
        for (paths, kind) in [
            (tests, FileKind::Test),
            (support, FileKind::TestSupport),
            (source, FileKind::Source),
            ("README docs/a.MD CHANGES.txt", FileKind::Prose),
            ("requirements.txt Makefile a.json", FileKind::Other),
        ] {
            for path in paths.split(' ') {
                assert_eq!(file_kind(path), kind, "{path}");
            }
        }
    }
}
