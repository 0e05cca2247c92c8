//! Works out what a file will hold after an edit, matching text as Claude Code does.

use super::event::{Change, Replacement};
use crate::plan::MAX_BYTES;

#[derive(Debug, PartialEq, Eq)]
pub enum Applied {
    Text(String),
    /// The text to replace is not there. The host checks that first, so it has matched it in some
    /// looser way and the edit will go ahead.
    Unmatched,
    TooLarge,
    Unreadable(String),
}

/// `before` has `\n` for its line endings, and is empty for a new file.
pub fn apply(before: &str, change: &Change) -> Applied {
    match change {
        Change::Unreadable(why) => Applied::Unreadable(why.clone()),
        Change::Write(text) if text.len() > MAX_BYTES => Applied::TooLarge,
        Change::Write(text) => Applied::Text(text.clone()),
        Change::Replace(replacements) => {
            let mut text = before.to_owned();
            for replacement in replacements {
                match replace(&text, replacement) {
                    Applied::Text(replaced) => text = replaced,
                    failure => return failure,
                }
            }
            Applied::Text(text)
        }
    }
}

fn replace(text: &str, Replacement { old, new, all }: &Replacement) -> Applied {
    if old.is_empty() {
        return match text.trim() {
            "" => Applied::Text(new.clone()),
            _ => Applied::Unmatched,
        };
    }
    let Some(found) = find(text, old) else {
        return Applied::Unmatched;
    };
    // Deleting text also deletes the line break after it.
    let with_break = format!("{found}\n");
    let eats_break = new.is_empty() && !found.ends_with('\n') && text.contains(&with_break);
    let old = if eats_break { &with_break } else { found };
    let count = if *all { text.matches(old).count() } else { 1 };
    if (text.len() - count * old.len()).saturating_add(count.saturating_mul(new.len())) > MAX_BYTES
    {
        return Applied::TooLarge;
    }
    Applied::Text(text.replacen(old, new, count))
}

/// `wanted` as `text` spells it: straight and curly quotes match each other.
fn find<'a>(text: &'a str, wanted: &'a str) -> Option<&'a str> {
    if text.contains(wanted) {
        return Some(wanted);
    }
    let straighten = |text: &str| text.replace(['‘', '’'], "'").replace(['“', '”'], "\"");
    let straight = straighten(text);
    let skipped = straight[..straight.find(&straighten(wanted))?]
        .chars()
        .count();
    let mut starts = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    let start = starts.nth(skipped)?;
    text.get(start..starts.nth(wanted.chars().count() - 1)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(text: &str, old: &str, new: &str, all: bool) -> Applied {
        let (old, new) = (old.into(), new.into());
        apply(text, &Change::Replace(vec![Replacement { old, new, all }]))
    }

    #[test]
    fn edits_come_out_as_the_host_makes_them() {
        for (text, old, new, expected) in [
            ("é “hi” it’s [ ]", "\"hi\" it's [ ]", "[x]", "é [x]"),
            ("[ ] \"hi\"", "[ ] “hi”", "[x]", "[x]"),
            ("- [ foo\nx] a\n", " foo", "", "- [x] a\n"),
            ("a\n\nb", "a\n", "", "\nb"),
            (" \n\n", "", "- [x] a", "- [x] a"),
            ("[ ] a", "[ ]", "[x] $& $1", "[x] $& $1 a"),
        ] {
            assert_eq!(edit(text, old, new, false), Applied::Text(expected.into()));
        }
        assert_eq!(edit("a a", "a", "b", true), Applied::Text("b b".into()));
    }

    #[test]
    fn other_differences_are_not_guessed_at() {
        assert_eq!(
            edit("\t- [ ] a", "    - [ ] a", "", false),
            Applied::Unmatched
        );
        assert_eq!(edit("- [ ] a", "", "- [x] a", false), Applied::Unmatched);
    }

    #[test]
    fn a_result_past_the_limit_is_never_built() {
        let megabyte = "a".repeat(1 << 20);
        assert_eq!(edit(&megabyte, "a", &megabyte, true), Applied::TooLarge);
    }
}
