//! Turns what a test printed into something fit for a report.

use std::path::Path;

use crate::sys::text::{count, printable, shorten, without_colour};

const FIRST_LINES: usize = 25;
const LAST_LINES: usize = 15;
const LONGEST_LINE: usize = 240;

/// `text` within bounds, with each folder in `folders` replaced by its name. An empty name makes
/// the paths below that folder relative.
pub fn tidy(text: &str, folders: &[(&Path, &str)]) -> String {
    let mut text = without_colour(text);
    for (folder, name) in folders.iter().filter(|(dir, _)| dir.parent().is_some()) {
        let folder = folder.to_string_lossy();
        text = text.replace(&format!("file://{folder}"), &folder);
        text = match *name {
            "" => text
                .replace(&format!("{folder}/"), "")
                .replace(&*folder, "."),
            name => text.replace(&format!("{folder}/"), &format!("{name}/")),
        };
    }
    let lines = text.trim_matches('\n').trim_end().lines();
    let lines: Vec<&str> = lines.filter(|line| !is_runner_frame(line)).collect();
    let show = |lines: &[&str]| {
        let line = |line: &&str| printable(&cut_between_words(line.trim_end())).into_owned();
        lines.iter().map(line).collect::<Vec<_>>().join("\n")
    };
    match lines.len().checked_sub(FIRST_LINES + LAST_LINES) {
        Some(cut) if cut > 0 => format!(
            "{}\n… {} left out …\n{}",
            show(&lines[..FIRST_LINES]),
            count(cut, "line"),
            show(&lines[FIRST_LINES + cut..]),
        ),
        _ => show(&lines),
    }
}

/// Secrets are masked later, and half of one would not be recognised.
fn cut_between_words(line: &str) -> String {
    let short = shorten(line, LONGEST_LINE);
    if short == line {
        return line.to_owned();
    }
    let in_word = |c: char| !c.is_whitespace() && !"'\"`".contains(c);
    format!("{}…", short.trim_end_matches(in_word))
}

fn is_runner_frame(line: &str) -> bool {
    let line = line.trim_start();
    let foreign = ["node:", "node_modules/", "(<anonymous>)"];
    line.starts_with("Picked up JAVA_TOOL_OPTIONS")
        || line.starts_with("note: run with `RUST_BACKTRACE")
        || (line.starts_with("at ") && foreign.iter().any(|part| line.contains(part)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scratch_paths_become_relative_and_colour_goes() {
        let folders = [(Path::new("/s/a/tree"), ""), (Path::new("/s"), "<scratch>")];
        let text = "\x1b[31mat file:///s/a/tree/x.js:1\x1b[0m in /s/a/tree, /s/a/tmp/y\u{202e}";
        assert_eq!(
            tidy(text, &folders),
            "at x.js:1 in ., <scratch>/a/tmp/y\\u{202e}"
        );
    }

    #[test]
    fn long_output_keeps_both_ends() {
        let text: String = (0..1000).map(|n| format!("{n} {:900}.\n", "")).collect();
        let tidied = tidy(&text, &[]);
        assert!(tidied.starts_with("0 ") && tidied.contains("\n999 "));
        assert!(tidied.contains("… 960 lines left out …") && tidied.len() < 11_000);
    }

    #[test]
    fn a_long_line_is_not_cut_inside_a_value_that_may_need_masking() {
        let start = "x ".repeat(110);
        let line = format!("{start}'{}'", "K".repeat(40));
        assert_eq!(tidy(&line, &[]), format!("{start}'…"));
    }
}
