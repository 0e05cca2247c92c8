//! How much of a step's output reaches the host, and what else in the line adds to it.

use regex::bytes::{Regex, RegexBuilder};

use super::Line;
use super::summary::Format;
use crate::gate::shell::{self, Form, Step};
use crate::gate::{effects, files};

/// How much of each end of a printed file is looked for in the output.
const COMPARED_BYTES: u64 = 256 << 10;
/// The most steps of one line, and the most files of one step, that are examined.
const MOST: usize = 100;

/// What the host sees of one step's output.
pub enum View {
    /// Its end, but only the lines that match every one of these patterns.
    End(Vec<Regex>),
    /// Some of it, through a filter that could leave out anything.
    Part,
    Unseen,
}

impl View {
    /// Follows the output of the step at `at` through pipes, and through a file that the line prints.
    pub fn of(steps: &[Step], mut at: usize) -> Self {
        let (mut patterns, mut is_whole) = (Vec::new(), true);
        loop {
            at = match (steps[at].redirected, steps[at].feeds) {
                (true, _) => match reader_of_output(steps, at) {
                    Some(reader) => reader,
                    None => return Self::Unseen,
                },
                (false, Some(next)) if next < steps.len() => next,
                (false, Some(_)) => return Self::Part,
                (false, None) if is_whole => return Self::End(patterns),
                (false, None) => return Self::Part,
            };
            let words = &steps[at].words;
            match shell::program(words) {
                "tail" | "tee" | "cat" => {}
                "grep" | "egrep" | "rg" => match selection(words) {
                    Some(pattern) => patterns.push(pattern),
                    None => is_whole = false,
                },
                _ => is_whole = false,
            }
        }
    }

    /// Whether the runners that printed these summaries would have been seen to fail.
    pub fn would_show_failure(&self, formats: &[&Format]) -> bool {
        let Self::End(patterns) = self else {
            return false;
        };
        let shown = |line: &&str| patterns.iter().all(|p| p.is_match(line.as_bytes()));
        formats
            .iter()
            .all(|format| format.failing.iter().any(shown))
    }
}

/// The later step that prints the file which the step at `at` wrote.
fn reader_of_output(steps: &[Step], at: usize) -> Option<usize> {
    let written = &steps[at].outputs;
    (at + 1..steps.len().min(at + MOST)).find(|&later| {
        let step = &steps[later];
        prints_files(step) && step.words[1..].iter().any(|word| written.contains(word))
    })
}

fn prints_files(step: &Step) -> bool {
    let searches = matches!(shell::program(&step.words), "grep" | "egrep" | "rg" | "awk");
    step.form == Form::Simple && (searches || effects::is_reader(step))
}

/// The pattern of a `grep` that prints each matching line whole. `None` for any other `grep`.
fn selection(words: &[String]) -> Option<Regex> {
    let mut is_extended = shell::program(words) != "grep";
    let (mut ignores_case, mut patterns) = (false, Vec::new());
    let mut rest = words[1..].iter();
    while let Some(word) = rest.next() {
        let Some(flags) = word.strip_prefix('-') else {
            if patterns.is_empty() {
                patterns.push(word.as_str());
            }
            continue;
        };
        if flags.starts_with("-color") || flags == "-line-buffered" {
            continue;
        }
        if !flags
            .chars()
            .all(|c| "EPieaABC".contains(c) || c.is_ascii_digit())
        {
            return None;
        }
        is_extended |= flags.contains(['E', 'P']);
        ignores_case |= flags.contains('i');
        if flags.ends_with('e') {
            patterns.push(rest.next()?);
        } else if flags.ends_with(['A', 'B', 'C']) {
            rest.next();
        }
    }
    let pattern = match is_extended {
        true => patterns.join("|"),
        false => as_extended(&patterns.join(r"\|")),
    };
    let mut builder = RegexBuilder::new(&pattern);
    builder.case_insensitive(ignores_case).build().ok()
}

/// Rewrites a basic regular expression, whose operators are the characters with a backslash.
fn as_extended(basic: &str) -> String {
    let (mut extended, mut escaped) = (String::new(), false);
    for c in basic.chars() {
        if c == '\\' && !escaped {
            escaped = true;
            continue;
        }
        if escaped != "|(){}+?".contains(c) {
            extended.push('\\');
        }
        extended.push(c);
        escaped = false;
    }
    extended
}

/// A line's output without what it echoed or printed from files that it did not itself write.
pub struct Own {
    pub text: String,
    /// False if the line printed a file that cannot be found, which may have held anything.
    pub is_certain: bool,
}

impl Own {
    pub fn of(line: &Line) -> Self {
        let mut foreign = String::new();
        let mut is_certain = true;
        for (at, step) in line.steps.iter().enumerate().take(MOST) {
            if step.redirected || shell::is_fed(line.steps, at) {
                continue;
            }
            if matches!(shell::program(&step.words), "echo" | "printf") {
                let words = step.words[1..].iter().filter(|word| *word != "-e");
                let words: Vec<&str> = words.map(String::as_str).collect();
                foreign += &(words.join(" ").replace("\\n", "\n") + "\n");
            } else if prints_files(step) && !prints_fresh_output(line.steps, at) {
                let printed = printed_text(step, line);
                is_certain &= printed.is_some() || !effects::is_reader(step);
                foreign += &printed.unwrap_or_default();
            }
        }
        Self {
            text: without_lines(line.output, &foreign),
            is_certain,
        }
    }
}

fn prints_fresh_output(steps: &[Step], at: usize) -> bool {
    let wrote_it = |earlier: usize| {
        super::runners::may_launch(&steps[earlier]) && reader_of_output(steps, earlier) == Some(at)
    };
    (0..at).any(wrote_it)
}

/// The text of the files that `step` names, or `None` if it names none that can be read.
fn printed_text(step: &Step, line: &Line) -> Option<String> {
    let dir = step.dir.as_deref().unwrap_or(line.cwd);
    let mut text = None::<String>;
    for word in step.words[1..].iter().chain(&step.input).take(MOST) {
        if let Ok(content) = files::read_ends(&dir.join(word), COMPARED_BYTES) {
            *text.get_or_insert_default() += &(content + "\n");
        }
    }
    text
}

/// `output` with each line of `foreign` taken out once.
fn without_lines(output: &str, foreign: &str) -> String {
    // A short word, such as `OK`, is as likely to be the runner's own.
    let telling = foreign.lines().map(str::trim).filter(|l| l.contains(' '));
    let mut left = crate::gate::reading::tally(telling);
    let mut kept = String::with_capacity(output.len());
    for line in output.split_inclusive('\n') {
        match left.get_mut(line.trim()) {
            Some(count) if *count > 0 => *count -= 1,
            _ => kept.push_str(line),
        }
    }
    kept
}
