//! Finds the project's existing tests that are most likely to run a source file.

use anyhow::Result;

use super::scratch::Layout;
use super::sides::{module_name, words};
use crate::syntax::{FileKind, Language, Source, file_kind};
use crate::sys::repo_path::{file_name, parent};

/// How many files are returned whether or not they name the module, and how many in all.
pub const CLOSEST: usize = 3;
const MOST: usize = 8;
/// How many of the closest test files are read, to see whether they name the module.
const MOST_READ: usize = 200;

/// Returns the test files nearest to `source`, nearest first. `hint` is a path that a test for it
/// was written to, which may exist.
pub fn nearby_tests(layout: &Layout, source: &str, hint: &str) -> Result<Vec<String>> {
    let module = module_name(source);
    let mut tests = Vec::new();
    for path in layout.paths() {
        let is_test = file_kind(path) == FileKind::Test && !file_name(path).starts_with("__");
        if is_test && family(path) == family(source) {
            let distance = (
                !is_named_after(path, module),
                std::cmp::Reverse(shared_folders(path, source)),
            );
            tests.push((distance, path.to_owned()));
        }
    }
    tests.sort();
    let tests = Vec::from_iter(tests.into_iter().take(MOST_READ).map(|(_, path)| path));

    let mut ranked = Vec::new();
    for (path, text) in tests.iter().zip(layout.texts(&tests)?) {
        let rank = if is_named_after(path, module) || path == hint {
            0
        } else if names(&text, module) {
            1
        } else if parent(path) == parent(source) || parent(path) == parent(hint) {
            2
        } else {
            3
        };
        ranked.push((rank, path, text));
    }
    ranked.sort_by_key(|(rank, ..)| *rank);

    let mut nearest = Vec::from_iter(has_inline_tests(layout, source)?.then(|| source.to_owned()));
    for (rank, path, text) in ranked {
        let room = if rank <= 1 { MOST } else { CLOSEST };
        if nearest.len() < room && !is_helper(path, &text) {
            nearest.push(path.clone());
        }
    }
    Ok(nearest)
}

/// Returns true for a file among the tests that checks nothing itself.
fn is_helper(path: &str, text: &str) -> bool {
    !text.contains("assert")
        && Source::parse(path, text).is_some_and(|own| own.tests().next().is_none())
}

/// Files of one family are run by the same tests.
pub fn family(path: &str) -> &str {
    match path.rsplit_once('.').map_or("", |(_, extension)| extension) {
        _ if Language::of(path) == Some(Language::JavaScript) => "js",
        "vue" | "svelte" => "js",
        "c" | "cc" | "cpp" | "cxx" | "h" | "hpp" => "c",
        "java" | "kt" | "groovy" | "scala" => "jvm",
        other => other,
    }
}

/// Returns true for `test_cart.py`, `cart.spec.ts` and `CartTest.java`, given `cart`.
fn is_named_after(test: &str, module: &str) -> bool {
    let own = module_name(test).to_lowercase();
    let own = lazy_regex::regex!(r"^tests?[_-]?|[_-]?(tests?|spec)$").replace_all(&own, "");
    own.eq_ignore_ascii_case(module)
}

fn names(text: &str, module: &str) -> bool {
    words(text).any(|word| word == module) || text.contains(&format!("/{module}"))
}

fn shared_folders(a: &str, b: &str) -> usize {
    let pairs = parent(a).split('/').zip(parent(b).split('/'));
    pairs.take_while(|(a, b)| a == b).count()
}

fn has_inline_tests(layout: &Layout, path: &str) -> Result<bool> {
    if Language::of(path) != Some(Language::Rust) {
        return Ok(false);
    }
    let source = Source::parse(path, layout.text(path)?.unwrap_or_default());
    Ok(source.is_some_and(|source| source.tests().next().is_some()))
}
