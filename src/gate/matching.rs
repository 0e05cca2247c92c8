//! Which files are tests, by each language's conventions.

use std::path::Path;

use super::files;

const CODE: &str = "py pyi js jsx mjs cjs ts tsx mts cts vue svelte coffee rs go java kt kts scala \
    groovy clj cljs cljc c cc cpp cxx h hh hpp cu m mm swift cs fs vb rb php ex exs erl hs ml elm \
    lua dart r jl pl pm t zig nim cr sol sql sh bash zsh bats ps1 psm1";
const TEST_FOLDERS: [&str; 8] = [
    "test",
    "tests",
    "spec",
    "specs",
    "__tests__",
    "e2e",
    "testthat",
    "t",
];
const BORROWED_FOLDERS: [&str; 5] = ["vendor", "third_party", "third-party", "Pods", "deps"];

fn among(extension: &str, extensions: &str) -> bool {
    extensions.split(' ').any(|known| known == extension)
}

pub fn is_code(path: &Path) -> bool {
    among(&files::extension(path), CODE)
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
    let (folders, name) = relative.rsplit_once('/').unwrap_or(("", relative));
    let Some((stem, extension)) = name.rsplit_once('.') else {
        return false;
    };
    let extension = extension.to_ascii_lowercase();
    let in_test_folder = || {
        folders
            .split('/')
            .any(|folder| is_test_folder(folder, &extension))
    };
    among(&extension, CODE) && (is_test_name(stem, &extension) || in_test_folder())
}

fn is_test_folder(name: &str, extension: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let suffixes = ["Tests", "Test", "_test", "_tests", "-tests"];
    TEST_FOLDERS.contains(&lower.as_str()) && (name != "t" || extension == "t")
        || suffixes.iter().any(|suffix| name.ends_with(suffix))
}

fn is_test_name(stem: &str, extension: &str) -> bool {
    let ends = |suffixes: &str| suffixes.split(' ').any(|suffix| stem.ends_with(suffix));
    let after = |prefix: &str| {
        stem.strip_prefix(prefix)
            .and_then(|rest| rest.chars().next())
    };
    let in_language = |extensions| among(extension, extensions);
    extension == "bats"
        || matches!(stem, "test" | "tests")
        || ends("_test _tests -test _unittest .test .tests .Tests .spec .cy .e2e -spec _SUITE")
        || stem.contains(".test.")
        || ends("_spec") && in_language("rb lua js ts cr exs sh")
        || after("test_").or(after("test-")).is_some() && !in_language("go rs")
        || in_language("java kt scala groovy cs fs vb php swift m mm cpp cc hs")
            && (ends("Test Tests TestCase") || after("Test").is_some_and(char::is_uppercase))
        || in_language("java kt")
            && stem
                .strip_suffix("IT")
                .is_some_and(|s| s.ends_with(char::is_lowercase))
        || in_language("scala groovy kt hs swift") && ends("Spec Suite")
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
