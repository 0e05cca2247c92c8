//! Records reads, by the host's tool or by `cat`, `head`, `tail` and `sed -n`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::event::Reply;
use super::files::{self, Glob};
use super::ledger::{Read, Record};
use super::shell::Step;
use super::{Gate, matching, watch};

/// How much of each end of a file is compared with what a command printed.
const COMPARED_BYTES: u64 = 2 << 20;
/// The most files that one command line is taken to have read.
const MOST_FILES: usize = 200;

pub fn by_tool(gate: &Gate, path: &Path, shown: Option<&str>) -> Result<Reply> {
    let inline_tests = is_rust(path)
        && match shown {
            Some(shown) => matching::has_inline_tests(shown),
            None => {
                files::read_ends(path, COMPARED_BYTES).is_ok_and(|t| matching::has_inline_tests(&t))
            }
        };
    gate.record(&[record(path, inline_tests)])?;
    watch::remember(gate, path)?;
    Ok(Reply::Pass)
}

/// A file counts only if some of it is in `output`. That settles what the command line leaves
/// open: a missing file, a branch not taken, a pipe into `wc`, `head -n 0`.
pub fn by_shell(gate: &Gate, steps: &[Step], output: &str) -> Result<()> {
    let named = steps
        .iter()
        .filter(|step| !step.redirected && is_reader(&step.words));
    let mut named = named
        .flat_map(|step| operands(step, gate.cwd))
        .take(MOST_FILES)
        .peekable();
    if named.peek().is_none() {
        return Ok(());
    }
    let printed = printed_lines(output);
    let by_bytes = steps
        .iter()
        .flat_map(|step| &step.words)
        .any(|w| w.starts_with("-c"));
    let mut records = Vec::new();
    for path in named {
        let text = files::read_ends(&path, COMPARED_BYTES).unwrap_or_default();
        let shown: Vec<&str> = text
            .lines()
            .filter(|line| printed.contains(line.trim()))
            .collect();
        if !shown.is_empty() || by_bytes && !printed.is_empty() && text.contains(output.trim()) {
            let inline_tests = is_rust(&path) && shown.into_iter().any(matching::has_inline_tests);
            records.push(record(&path, inline_tests));
            watch::remember(gate, &path)?;
        }
    }
    gate.record(&records)
}

fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}

fn record(path: &Path, inline_tests: bool) -> Record {
    let (real, asked) = (files::real(path), files::tidy(path));
    Record::Read(Read {
        link: (asked != real).then(|| files::text_of(&asked)),
        path: files::text_of(&real),
        inline_tests,
    })
}

fn is_reader(words: &[String]) -> bool {
    let has = |short: char, long: &str| {
        let bundle = |word: &String| {
            word.starts_with('-') && !word.starts_with("--") && word.contains(short)
        };
        words
            .iter()
            .any(|word| bundle(word) || word.starts_with(long))
    };
    match super::shell::program(words) {
        "cat" | "head" | "tail" => true,
        "sed" => has('n', "--quiet") && !has('i', "--in-place"),
        _ => false,
    }
}

/// Every word that could name a file. A count or a sed script names none, and drops out later.
fn operands(step: &Step, cwd: &Path) -> Vec<PathBuf> {
    let dir = step.dir.as_deref().unwrap_or(cwd);
    let words = step
        .words
        .iter()
        .skip(1)
        .filter(|word| !word.starts_with('-'));
    let expand = |word: &String| match dir.join(word) {
        path if path.exists() || !Glob::is_pattern(word) => vec![path],
        _ => Glob::new(dir, word)
            .map(|glob| glob.files())
            .unwrap_or_default(),
    };
    words.chain(&step.input).flat_map(expand).collect()
}

/// The output's lines, also without what `cat -n`, `cat -e` and `grep -n` add to them.
fn printed_lines(output: &str) -> HashSet<&str> {
    let variants = output.lines().flat_map(|line| {
        let line = line.trim();
        let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
        let unnumbered = unnumbered.strip_prefix(['\t', ':']).unwrap_or(line);
        [
            line,
            unnumbered.trim(),
            unnumbered.trim_end_matches('$').trim(),
        ]
    });
    variants.filter(|line| !line.is_empty()).collect()
}
