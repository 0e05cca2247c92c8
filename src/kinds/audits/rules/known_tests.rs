//! Checks that the tests which an all-clear names are really in the project.

use anyhow::Result;
use lazy_regex::regex;

use super::Ground;
use crate::syntax::{Source, is_test_path, is_word_at};
use crate::sys::text::{one_line, shorten};

/// A test that is named without its file is looked for in this many test files.
const MOST_SEARCHED: usize = 100;
const FAULTS_SHOWN: usize = 5;

pub struct Files<'a> {
    pub paths: &'a [String],
    pub read: &'a dyn Fn(&str) -> Result<Option<String>>,
}

impl Files<'_> {
    /// The inner error is worded to go back to the model.
    pub fn check(&self, pairs: &[Ground]) -> Result<Result<(), String>> {
        let mut unknown = Vec::new();
        for pair in pairs {
            if unknown.len() < FAULTS_SHOWN && !self.has(&pair.evidence)? {
                unknown.push(format!("\"{}\"", one_line(&shorten(&pair.evidence, 120))));
            }
        }
        Ok(match unknown.is_empty() {
            true => Ok(()),
            false => Err(format!(
                "the all-clear rests on tests that are not in the project: {}; name each as \
                 `path::test_name`, or report a MISSING-TEST for its claim",
                unknown.join(", ")
            )),
        })
    }

    fn has(&self, reference: &str) -> Result<bool> {
        let (mut files, mut words) = (Vec::new(), reference.to_owned());
        let file = regex!(r"(?<path>[\w./@+-]*\w\.\w+)(?::L?(?<line>[0-9]{1,9})(?:-[0-9]+)?)?");
        for found in file.captures_iter(reference) {
            let written = found["path"].trim_start_matches("./");
            let fitting = self.fitting(written);
            // "Shop.test_price" is a name, and "tests/ghost.py" a file that is not there.
            if !fitting.is_empty() {
                words = words.replacen(&found[0], " ", 1);
                files.push((
                    fitting,
                    found.name("line").and_then(|n| n.as_str().parse().ok()),
                ));
            } else if written.contains('/') || is_test_path(written) {
                return Ok(false);
            }
        }
        if files.is_empty() {
            let tests = self.paths.iter().filter(|path| is_test_path(path));
            files.push((tests.take(MOST_SEARCHED).collect(), None));
        }
        let mut texts = String::new();
        for (fitting, line) in files {
            match self.holder(&fitting, line, &words)? {
                Some(text) => texts.extend([&text, "\n"]),
                None => return Ok(false),
            }
        }
        // What can only be meant as the name of a test.
        let mut names = regex!(r"\b(test_\w+|Test[A-Z_]\w*|[A-Z]\w+Tests?)\b|::(\w+_\w+)")
            .captures_iter(&words)
            .filter_map(|c| c.get(1).or(c.get(2)));
        Ok(names.all(|name| has_word(&texts, name.as_str())))
    }

    fn fitting(&self, written: &str) -> Vec<&String> {
        let ending = format!("/{written}");
        match self.paths.iter().find(|path| *path == written) {
            Some(exact) => vec![exact],
            None => Vec::from_iter(self.paths.iter().filter(|path| path.ends_with(&ending))),
        }
    }

    /// The text of the first of `paths` that has the test.
    fn holder(&self, paths: &[&String], line: Option<u32>, words: &str) -> Result<Option<String>> {
        for path in paths.iter().take(MOST_SEARCHED) {
            let text = (self.read)(path)?.filter(|text| holds_test(path, text, line, words));
            if text.is_some() {
                return Ok(text);
            }
        }
        Ok(None)
    }
}

/// Whether the file has a test that `words` name, alone or by its class, or that spans `line`.
/// With neither, any will do.
fn holds_test(path: &str, text: &str, line: Option<u32>, words: &str) -> bool {
    let name = words.trim_matches(|c: char| !c.is_alphanumeric() && c != '_');
    let whole_file = line.is_none() && name.is_empty();
    let source = Source::parse(path, text).filter(|source| source.tests().next().is_some());
    if let Some(source) = source {
        return whole_file
            || source.tests().any(|test| {
                has_word(words, &test.name)
                    || test.owner.as_deref() == Some(name)
                    || line.is_some_and(|line| test.lines.contains(&line))
            });
    }
    // No parser can tell this file's tests from its other code.
    let name = name.rsplit([':', '#']).next().unwrap_or_default();
    let has_line = line.is_some_and(|line| (1..=text.lines().count()).contains(&(line as usize)));
    is_test_path(path) && (whole_file || has_line || has_word(text, name))
}

fn has_word(text: &str, word: &str) -> bool {
    let mut places = text.match_indices(word).map(|(at, _)| at..at + word.len());
    !word.is_empty() && places.any(|place| is_word_at(text, &place))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILES: [(&str, &str); 5] = [
        ("src/shop.py", "def price():\n    pass\n"),
        ("src/lib.rs", "fn add() {}\n#[test]\nfn adds_up() {}\n"),
        (
            "tests/test_shop.py",
            "def helper():\n    pass\n\ndef test_price():\n    pass\n\n\
             class CartTests(TestCase):\n    def test_empty(self):\n        pass\n",
        ),
        ("web/cart.test.js", "test('adds, then totals', () => {});\n"),
        ("spec/cart_spec.rb", "it 'is empty at first' do\nend\n"),
    ];

    fn has(reference: &str) -> bool {
        let paths = FILES.map(|(path, _)| path.to_owned());
        let read = |path: &str| Ok(FILES.iter().find(|f| f.0 == path).map(|f| f.1.to_owned()));
        let files = Files {
            paths: &paths,
            read: &read,
        };
        files.has(reference).unwrap()
    }

    #[test]
    fn a_real_test_is_found_however_it_is_named() {
        for reference in [
            "tests/test_shop.py::test_price",
            "`test_price` (test_shop.py)",
            "./tests/test_shop.py:5",
            "tests/test_shop.py::test_price[2], src/lib.rs::tests::adds_up",
            "test_price",
            "tests/test_shop.py::CartTests",
            "web/cart.test.js::adds, then totals",
            "spec/cart_spec.rb::is empty at first",
        ] {
            assert!(has(reference), "{reference}");
        }
    }

    #[test]
    fn an_invented_test_and_code_that_is_no_test_are_not() {
        for reference in [
            "tests/test_ghost.py::test_price",
            "tests/test_shop.py::test_prices",
            "tests/test_shop.py::test_price, test_tax",
            "tests/test_shop.py::helper",
            "tests/test_shop.py::GhostTests::test_empty",
            "tests/test_shop.py:99",
            "src/shop.py::price",
            "src/lib.rs::add",
            "spec/cart_spec.rb::is full",
            "the existing suite",
        ] {
            assert!(!has(reference), "{reference}");
        }
    }
}
