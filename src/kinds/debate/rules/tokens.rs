//! The debate's budget, in tokens estimated the same way for every model.

pub const TURNS: usize = 3;
pub const SCENARIOS: usize = 2;
pub const PER_TURN: usize = 300;
/// A scenario's test is evidence rather than argument, so it has an allowance of its own.
pub const PER_TEST: usize = 250;
pub const IN_ALL: usize = 1500;

const _: () = assert!(TURNS * PER_TURN + SCENARIOS * PER_TEST < IN_ALL);

const ASCII_PER_TOKEN: usize = 4;

/// A token for every four ASCII characters, rounded up, and one for each other character.
pub fn estimate(text: &str) -> usize {
    let weights = text.trim().chars().map(weight);
    weights.sum::<usize>().div_ceil(ASCII_PER_TOKEN)
}

fn weight(c: char) -> usize {
    if c.is_ascii() { 1 } else { ASCII_PER_TOKEN }
}

/// `text` on one line, cut with an ellipsis if it is over `limit` tokens.
pub fn clip(text: &str, limit: usize) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if estimate(&text) <= limit {
        return text;
    }
    let mut spent = weight('…');
    let kept = text.chars().take_while(|&c| {
        spent += weight(c);
        spent <= limit * ASCII_PER_TOKEN
    });
    kept.chain(['…']).collect()
}

/// The error is worded to go back to the model.
pub fn within_a_turn(tokens: usize) -> Result<usize, String> {
    if tokens <= PER_TURN {
        return Ok(tokens);
    }
    Err(format!(
        "the answer is about {tokens} tokens, and a turn holds {PER_TURN} ({} characters); give \
         only the form, with one short clause a field",
        PER_TURN * ASCII_PER_TOKEN
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ascii_is_four_to_a_token_and_other_text_one() {
        assert_eq!(["", "abcd", "abcde", "日本語"].map(estimate), [0, 1, 2, 3]);
    }

    #[test]
    fn clipped_text_fits_and_short_text_is_whole() {
        for text in ["word ".repeat(99), "語".repeat(99)] {
            assert_eq!(estimate(&clip(&text, 10)), 10);
        }
        assert_eq!(clip("a\n  b", 10), "a b");
    }
}
