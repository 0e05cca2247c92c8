//! Whether a task's words ask for a test that fails, as the first step of test-driven work does.

use lazy_regex::bytes_regex;

/// Returns true if `text` asks for a failing test, and does not go on to ask for a pass.
pub fn asks_for_failure(text: &str) -> bool {
    let failing = bytes_regex!(
        r"(?imx-u)\b(?:write|add|create|commit|with)\ (?:\w+\ ){0,2}(?:failing|red)\ (?:\S+\ ){0,2}(?:test|spec)s?\b
          | \b(?:(?:test|spec)s?\b[^.\n]{0,80}?\b(?:it|they|that|which|and|to)|(?:test|spec)s?|`)
            \ (?:(?:must|should|will|now|still)\ )?fails?
            (?:\ ?$|[.,:;)*]|\ \(|\ (?:first|before|until|with|because|as\ expected|for\ the\ right|for\ now))
          | \b(?:watch|see)\ (?:it|them)\ fail\b | \bexpect(?:ed)?\W+(?:to\ )?fail\b
          | ^\W*(?-i:RED)\b | [(\[]red[)\]]"
    );
    let passing = bytes_regex!(
        r"(?imx-u)\A\W*(?:\S*\d\S*\W+|step\W+\d+\W+)?(?:fix|repair|debug|investigate)\b
          | \b(?:make|get|then|and|now)\b[^.\n]{0,30}\b(?:pass|passes|passing|green|fix)\b
          | \bexpected\W+pass\b | \b(?:no|none|not|never)\b[^.\n]{0,20}\bfail"
    );
    failing.is_match(text.as_bytes()) && !passing.is_match(text.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::asks_for_failure;

    #[test]
    fn asking_for_a_failure_is_told_from_mending_one() {
        for text in [
            "**Step 1: Write the failing test**",
            "Add failing unit tests for totals",
            "Run test to verify it fails",
            "Run it\nExpected: FAIL with \"not defined\"",
            "Write a test that fails",
            "Totals\n`pytest tests/a.py` fails",
            "These tests MUST be written and MUST FAIL before any implementation",
            "RED: totals round up",
        ] {
            assert!(asks_for_failure(text), "{text}");
        }
        for text in [
            "Fix the failing test",
            "T004 Fix the test that fails",
            "Make the failing tests pass",
            "Write a failing test, then make it pass",
            "Test that login fails on a wrong password",
            "Make parsing fail on bad input",
            "Colour errors red",
            "Check that no tests fail",
        ] {
            assert!(!asks_for_failure(text), "{text}");
        }
    }
}
