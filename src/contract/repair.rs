//! Tells a repair from any other fenced code.

pub fn is_diff_language(language: &str) -> bool {
    let names = ["diff", "patch", "udiff"];
    names.iter().any(|name| language.eq_ignore_ascii_case(name))
}

/// Returns the text of a fence that is marked as a diff or starts like one, if it edits a line.
pub fn from_fence(language: &str, lines: &[&str]) -> Option<String> {
    let start = lines.iter().position(|line| !line.trim().is_empty())?;
    let end = lines.iter().rposition(|line| !line.is_empty())?;
    let lines = &lines[start..=end];
    let starts_like_one = lines[0].starts_with("diff --git ")
        || lines[0].starts_with("@@ -")
        || has_file_header(&lines[..lines.len().min(2)]);
    let edits = lines.iter().any(|line| line.starts_with(['+', '-']));
    (edits && (is_diff_language(language) || starts_like_one)).then(|| lines.join("\n") + "\n")
}

/// Returns the diff with the headers that it lacks, taking it to be about the finding's own place.
pub fn completed(diff: &str, path: &str, line: u32) -> String {
    let lines: Vec<&str> = diff.lines().collect();
    if has_file_header(&lines) || diff.starts_with("diff --git ") {
        return diff.to_owned();
    }
    let hunk = match diff.starts_with("@@") {
        true => String::new(),
        false => format!("@@ -{line} +{line} @@\n"),
    };
    format!("--- a/{path}\n+++ b/{path}\n{hunk}{diff}")
}

fn has_file_header(lines: &[&str]) -> bool {
    let is_header = |pair: &[&str]| pair[0].starts_with("--- ") && pair[1].starts_with("+++ ");
    lines.windows(2).any(is_header)
}
