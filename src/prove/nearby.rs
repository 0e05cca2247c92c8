//! Finds the project's existing tests that are most likely to run a source file.

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::Result;

use super::scratch::Layout;
use super::sides::{module_name, words};
use crate::syntax::{FileKind, Language, Source, file_kind};
use crate::sys::repo_path::{file_name, parent};

/// How many of the closest test files are read, to see what they speak of.
const MOST_READ: usize = 200;

/// What to look for tests of.
#[derive(Debug, Clone, Copy)]
pub struct Search<'a> {
    pub source: &'a str,
    /// A path that a test for it was written to, which may exist.
    pub hint: &'a str,
    /// Code about the behaviour in question. Tests that share its rarer words come first.
    pub topic: &'a str,
    pub most: usize,
}

/// Returns the three test files nearest to `source`, nearest first.
pub fn nearby_tests(layout: &Layout, source: &str, hint: &str) -> Result<Vec<String>> {
    let search = Search {
        source,
        hint,
        topic: "",
        most: 3,
    };
    search.run(layout)
}

impl Search<'_> {
    /// Returns test files, the likeliest to run the source first.
    pub fn run(self, layout: &Layout) -> Result<Vec<String>> {
        let Self { source, hint, .. } = self;
        let module = module_name(source);
        let tests = closest_by_path(layout, source);
        let texts = layout.texts(&tests)?;
        let scores = likeness(self.topic, &texts);
        let mut ranked = Vec::new();
        for ((path, text), score) in tests.iter().zip(&texts).zip(scores) {
            let rank = if is_named_after(path, module) || path == hint {
                0
            } else if names(text, module) {
                1
            } else if parent(path) == parent(source) || parent(path) == parent(hint) {
                2
            } else {
                3
            };
            ranked.push(((rank, Reverse(score)), path, text));
        }
        ranked.sort_by_key(|(order, ..)| *order);

        let mut nearest =
            Vec::from_iter(has_inline_tests(layout, source)?.then(|| source.to_owned()));
        for (_, path, text) in ranked {
            if nearest.len() < self.most && !is_helper(path, text) {
                nearest.push(path.clone());
            }
        }
        Ok(nearest)
    }
}

/// The test files in the source's language: those named after it, then those in the closest folders.
fn closest_by_path(layout: &Layout, source: &str) -> Vec<String> {
    let mut tests = Vec::new();
    for path in layout.paths() {
        let is_test = file_kind(path) == FileKind::Test && !file_name(path).starts_with("__");
        if is_test && family(path) == family(source) {
            let is_named = is_named_after(path, module_name(source));
            tests.push((Reverse((is_named, shared_folders(path, source))), path));
        }
    }
    tests.sort();
    let closest = tests.into_iter().take(MOST_READ);
    closest.map(|(_, path)| path.to_owned()).collect()
}

/// Scores each text by the words of `topic` that it has. A word's worth is shared among all the
/// texts that have it, so a common one counts for little.
fn likeness(topic: &str, texts: &[String]) -> Vec<usize> {
    const WORTH: usize = 10_000;
    let mut scores = vec![0; texts.len()];
    let wanted: HashSet<&str> = words(topic).collect();
    if wanted.is_empty() {
        return scores;
    }
    let mut shared: Vec<HashSet<&str>> = Vec::new();
    for text in texts {
        shared.push(words(text).filter(|word| wanted.contains(word)).collect());
    }
    for word in wanted {
        let holders = Vec::from_iter((0..texts.len()).filter(|&at| shared[at].contains(word)));
        for &at in &holders {
            scores[at] += WORTH / holders.len();
        }
    }
    scores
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
