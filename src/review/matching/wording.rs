//! Compares two claims without a model. It may miss a rewording, and must not confuse two bugs.

use std::collections::HashSet;

use lazy_regex::regex;
use serde::{Deserialize, Serialize};

use super::evidence::{Observation, test_hash};
use crate::model::finding::Finding;

const FILLER: &str = "a an the this that these those it its is are was were be been being do does \
    did will would can could may might should must has have of there here which now actually \
    really simply just also currently still";
/// Words that turn a claim into another by being added to it.
const TURNING: &str = "not no never none nothing without except unless only but and or when if \
    before after first last zero one two empty negative";
/// Edge cases. A claim that names one which another does not may well be about something else.
const CASES: &str = "negative empty zero none null nil undefined missing overflow unicode \
    duplicate concurrent race";
const FAILING: &str = "error exception raise throw crash panic fail";
/// Words that any two claims share.
const COMMON: &str = "to in on at for from with by as so and or when if not no than instead return";
const SOME_WORDS: f32 = 0.35;
const MOST_WORDS: f32 = 0.6;

/// What a finding says, apart from where it is and how it is filed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wording {
    pub summary: String,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub reproducer: Option<String>,
    /// A hash of its test.
    pub test: Option<String>,
}

impl Wording {
    pub fn of(finding: &Finding) -> Self {
        let reproducer = finding.reproducer.as_deref().unwrap_or_default();
        let hash = |code: &str| test_hash(code, &[&finding.summary, reproducer]);
        Self {
            summary: finding.summary.clone(),
            expected: finding.expected.clone(),
            actual: finding.actual.clone(),
            reproducer: finding.reproducer.clone(),
            test: finding.test.as_ref().and_then(|test| hash(&test.code)),
        }
    }

    /// Whether two claims about the same code are surely one.
    pub fn is_same(&self, other: &Self) -> bool {
        self == other
            || self.has_same_evidence(other)
            || self.has_same_summary(other)
            || self.has_same_details(other)
    }

    /// Whether they come with one test, or with one call that gives one result.
    pub fn has_same_evidence(&self, other: &Self) -> bool {
        let same_result = self.same_call(other).is_some_and(|(ours, theirs)| {
            let least = if ours.is_telling {
                f32::EPSILON
            } else {
                SOME_WORDS
            };
            ours.result.is_some() && ours == theirs && self.overlap(other) >= least
        });
        self.test.is_some() && self.test == other.test
            || same_result && self.cases() == other.cases()
    }

    /// Whether they have enough words in common to be one claim. It is a reason to ask a model or
    /// to link two findings, and never to hide one.
    pub fn resembles(&self, other: &Self) -> bool {
        let summary = |w: &Self| telling([&w.summary].into_iter());
        self.overlap(other)
            .max(share(&summary(self), &summary(other)))
            >= SOME_WORDS
            || self.is_same(other)
    }

    /// Whether most of their words are the same.
    pub fn mostly_agrees(&self, other: &Self) -> bool {
        self.overlap(other) >= MOST_WORDS || self.is_same(other)
    }

    /// The share of their telling words that two claims have in common, from 0 to 1. Reproducers
    /// are left out: any two for one function look alike.
    pub fn overlap(&self, other: &Self) -> f32 {
        let prose = |w: &Self| telling(w.expected.iter().chain(&w.actual).chain([&w.summary]));
        share(&prose(self), &prose(other))
    }

    fn has_same_summary(&self, other: &Self) -> bool {
        let (a, b) = (words(&self.summary), words(&other.summary));
        if !alike(&a, &b) {
            return false;
        }
        // A claim with no summary of its own is summed up by its symptom.
        let is_symptom = |w: &Self, summary| w.actual.iter().any(|t| words(t).starts_with(summary));
        if is_symptom(self, &a) || is_symptom(other, &b) {
            return self.has_same_cause(other);
        }
        let (ours, theirs) = (telling(self.details()), telling(other.details()));
        let backed = ours.is_empty() || theirs.is_empty() || share(&ours, &theirs) >= 0.3;
        // A summary as short as "off by one" fits more than one bug.
        backed || a == b && a.len() > 3
    }

    /// For two claims with one symptom. One line can raise one error for many reasons.
    fn has_same_cause(&self, other: &Self) -> bool {
        let (ours, theirs) = (
            telling(self.expected.iter()),
            telling(other.expected.iter()),
        );
        let one_promise = ours.is_empty() || theirs.is_empty() || share(&ours, &theirs) >= 0.5;
        let two_inputs = self.reproducer.is_some() && other.reproducer.is_some();
        let fails = words(&self.summary).iter().any(|word| is_error(word));
        self.cases() == other.cases()
            && (self.same_call(other).is_some() || one_promise && !(two_inputs && fails))
    }

    fn same_call(&self, other: &Self) -> Option<(Observation, Observation)> {
        let seen = |w: &Self| Observation::read(w.reproducer.as_ref()?, w.actual.as_deref());
        let (ours, theirs) = (seen(self)?, seen(other)?);
        (ours.call == theirs.call).then_some((ours, theirs))
    }

    /// The edge cases and kinds of error that it names.
    fn cases(&self) -> HashSet<String> {
        let mut named = telling(self.details().chain([&self.summary]));
        named.retain(|word| listed(CASES, word) || is_error(word) && !listed(FAILING, word));
        named
    }

    fn has_same_details(&self, other: &Self) -> bool {
        let compare = |a: &Option<String>, b: &Option<String>| {
            Some(alike(&words(a.as_ref()?), &words(b.as_ref()?)))
        };
        let concrete = |text: &String| text.contains(['(', '[', '=']) && words(text).len() > 4;
        let substantial = telling(self.details())
            .len()
            .min(telling(other.details()).len())
            > 2;
        let expected = compare(&self.expected, &other.expected);
        let actual = compare(&self.actual, &other.actual);
        let inputs = self.reproducer.as_ref().zip(other.reproducer.as_ref());
        let reproducer =
            inputs.map(|(a, b)| alike(&words(a), &words(b)) && symbols(a) == symbols(b));
        match (expected, actual, reproducer) {
            (_, Some(true), Some(true)) | (Some(true), Some(true), None) => substantial,
            // The same input with the same result, described in other words.
            (_, _, Some(true)) => {
                // Two bugs can break one expectation, so that counts for nothing here.
                let fault = |w: &Self| telling(w.actual.iter().chain([&w.summary]));
                self.reproducer.as_ref().is_some_and(concrete)
                    && share(&fault(self), &fault(other)) >= 0.5
            }
            _ => false,
        }
    }

    fn details(&self) -> impl Iterator<Item = &String> {
        [&self.expected, &self.actual, &self.reproducer]
            .into_iter()
            .flatten()
    }
}

/// The same words, perhaps with two clauses swapped or a harmless word added. One word put for
/// another is never harmless: "the first item" is not "the last item".
fn alike(a: &[String], b: &[String]) -> bool {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    if short.len() == long.len() {
        let swapped = |at| short[at..].iter().chain(&short[..at]).eq(long);
        return (0..short.len()).any(swapped);
    }
    let mut wanted = short.iter().peekable();
    let mut added = long.iter().filter(|word| wanted.next_if_eq(word).is_none());
    let harmless = |word: &String| word.chars().all(char::is_alphabetic) && !listed(TURNING, word);
    (long.len() - short.len()) * 5 <= short.len() && added.all(harmless) && wanted.next().is_none()
}

/// Words, numbers and operators, without case, endings or filler.
fn words(text: &str) -> Vec<String> {
    let token = regex!(r#"\B-\d+|\w+|[<>=!]=|[<>+%]|&&|\|\||\[\]|\{\}|""|''"#);
    let text = text.to_lowercase().replace('’', "'");
    let spelled = [
        ("can't", "can not"),
        ("cannot", "can not"),
        ("won't", "will not"),
        ("n't", " not"),
        ("'s ", " "),
    ];
    let text = spelled
        .iter()
        .fold(text, |text, (short, long)| text.replace(short, long));
    let tokens = token.find_iter(&text).map(|token| token.as_str());
    tokens
        .filter(|word| !FILLER.split(' ').any(|filler| filler == *word))
        .map(stem)
        .collect()
}

/// What [`words`] drops and an input can turn on: `"../etc"` is not `"/etc"`. Inside quotes that
/// is all but letters and digits; outside, the operators and separators that prose has no use for.
fn symbols(text: &str) -> String {
    let symbol = regex!(r#""(?:\\.|[^"\\])*"|\B'(?:\\.|[^'\\])*'|\.*[/\\]|[*&|^~$@#]"#);
    let text = text.trim().trim_matches('*');
    let code = symbol
        .find_iter(text)
        .flat_map(|found| found.as_str().chars());
    code.filter(|c| !c.is_alphanumeric() && !matches!(c, '"' | '\''))
        .collect()
}

fn stem(word: &str) -> String {
    let cut = |ending: &&str| word.strip_suffix(ending).filter(|stem| stem.len() > 2);
    ["ing", "ed", "es", "s", "e"]
        .iter()
        .find_map(cut)
        .unwrap_or(word)
        .to_owned()
}

fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| stem(entry) == word)
}

fn is_error(word: &str) -> bool {
    listed(FAILING, word) || word.ends_with("error") || word.ends_with("exception")
}

fn telling<'a>(texts: impl Iterator<Item = &'a String>) -> HashSet<String> {
    texts
        .flat_map(|text| words(text))
        .filter(|word| !listed(COMMON, word))
        .collect()
}

fn share(a: &HashSet<String>, b: &HashSet<String>) -> f32 {
    2.0 * a.intersection(b).count() as f32 / (a.len() + b.len()).max(1) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    /// "summary|expected|actual|reproducer"
    fn wording(text: &str) -> Wording {
        let mut fields = text.split('|').map(str::to_owned);
        Wording {
            summary: fields.next().unwrap(),
            expected: fields.next(),
            actual: fields.next(),
            reproducer: fields.next(),
            test: None,
        }
    }

    const PAGER: &str = "a page holds one item too many|a page holds `size` items|it holds one more|page([1, 2, 3], 0, 2) returns [1, 2, 3]";

    #[test]
    fn the_same_claim_in_nearly_the_same_words() {
        let pairs = [
            (PAGER, "**Pages hold one item too many.**"),
            (
                PAGER,
                "off by one|A page should hold size items|It holds one more.|page([1,2,3], 0, 2) returns [1,2,3]",
            ),
            (
                PAGER,
                "each page has an extra item|size items in a page|one item more|page([1, 2, 3], 0, 2) returns [1, 2, 3]",
            ),
            (
                PAGER,
                "the slice overshoots|at most size entries|an extra element|`page([1,2,3], 0, 2)` gives [1,2,3], not [1,2]",
            ),
            (
                "it holds one more|a page holds `size` items|it holds one more|page([1, 2], 0, 1)",
                "it holds one more|pages hold size items|it holds one more|page([7, 8, 9], 1, 1)",
            ),
            (
                "it crashes when size is zero",
                "When size is zero, this crashes",
            ),
            (
                "the lock isn't released on error",
                "lock is not released on an error",
            ),
            (
                "the parser drops rows with quoted commas",
                "the parser silently drops rows with quoted commas",
            ),
        ];
        for (a, b) in pairs {
            assert!(
                wording(a).is_same(&wording(b)) && wording(b).is_same(&wording(a)),
                "{b}"
            );
        }
    }

    #[test]
    fn another_bug_is_not_the_same_however_close_its_words() {
        let pairs = [
            (PAGER, "a page holds one item too few"),
            (
                PAGER,
                "a negative start wraps around|an error|items from the end|page([1, 2, 3], -1, 2) returns [3]",
            ),
            (
                PAGER,
                "items may be None|a page holds `size` items|TypeError|page([1, 2, 3], 0, 2) returns [1, 2, 3]",
            ),
            (
                "the loop over the rows skips the first item of each",
                "the loop over the rows skips the last item of each",
            ),
            (
                "the lock on the index file is released on error",
                "the lock on the index file is not released on error",
            ),
            ("flush runs before close", "close runs before flush"),
            ("wrong when n < 0", "wrong when n > 0"),
            (
                "zero size|a list of rows|it raises an error|f(0)",
                "no items|a list of rows|it raises an error|f(None)",
            ),
            (
                "off by one|ten rows|eleven rows",
                "off by one|counts from zero|skips the header",
            ),
            (
                "it raises TypeError|a page of items|it raises TypeError|page(7, 0, 2)",
                "it raises TypeError|a page of items|it raises TypeError|page([1], 0, '2')",
            ),
            (
                "it raises TypeError|a page|it raises TypeError|Pager([1, 2]).page('x')",
                "it raises TypeError|a page|it raises TypeError|Pager([1, 2]).page(2.5)",
            ),
            (
                "the wrong rows come back|a page holds size rows|the wrong rows come back|page([1, 2], 0, 1)",
                "the wrong rows come back|a start below the first is refused|the wrong rows come back|page([1, 2], -2, 1)",
            ),
            (
                "a stale entry is kept|the user|nothing|find(7) returns None",
                "ids are compared as text|the user|no match|find(7) returns None",
            ),
            (
                PAGER,
                "a negative size is accepted|a refusal|a page|page([1, 2, 3], 0, 2) returns [1, 2, 3]",
            ),
            ("???", "!!!"),
        ];
        for (a, b) in pairs {
            assert!(
                !wording(a).is_same(&wording(b)) && !wording(b).is_same(&wording(a)),
                "{b}"
            );
        }
    }
}
