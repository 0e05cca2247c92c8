//! What the roles' small answer forms have in common.

use crate::contract::Citation;

pub const AT: (&str, &[&str]) = ("at", &["at"]);
pub const QUOTE: (&str, &[&str]) = ("quote", &["quote"]);
pub const REASON: (&str, &[&str]) = ("reason", &["reason", "why"]);

/// Lower-case words with single spaces, so that case, spacing and punctuation do not count.
pub fn plain_words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    words.join(" ").to_lowercase()
}

/// Whether two sentences are the same to the letter. Symbols count, as `<` and `>` must.
pub fn same_sentence(one: &str, other: &str) -> bool {
    let letters = |text: &str| {
        let text = text.trim_end().trim_end_matches('.').to_lowercase();
        text.replace(|c: char| c.is_whitespace() || "`'\"".contains(c), "")
    };
    letters(one) == letters(other)
}

/// Returns true if the quote is a passage of the task. A word or two would be in any task.
pub fn quotes_the_task(cited: &Citation, spec: Option<&str>) -> bool {
    const FEWEST_WORDS: usize = 3;
    let quote = plain_words(cited.quote.as_deref().unwrap_or_default());
    quote.split(' ').count() >= FEWEST_WORDS
        && spec.is_some_and(|spec| plain_words(spec).contains(&quote))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_tell_sentences_apart_and_dress_does_not() {
        assert!(same_sentence("`Size` is  too big.", "size is too big"));
        assert!(!same_sentence("fails when n < 0", "fails when n > 0"));
    }
}
