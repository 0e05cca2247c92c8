//! Records reads, by the host's tool or by `cat`, `head`, `tail` and `sed -n`.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::event::Reply;
use super::files::{self, Glob};
use super::ledger::{Read, Record};
use super::shell::{self, Form, Step};
use super::{Gate, effects, matching, watch};
use crate::sys::repo_path;

/// How much of each end of a file is compared with what a command printed.
const COMPARED_BYTES: u64 = 2 << 20;
/// The most files that one command line is taken to have read.
const MOST_FILES: usize = 200;

pub fn by_tool(
    gate: &Gate,
    path: &Path,
    shown: Option<&str>,
    lines: &Range<usize>,
) -> Result<Reply> {
    let asked_for_tests = || {
        let text = files::read_ends(path, COMPARED_BYTES).unwrap_or_default();
        let mut asked = text.lines().take(lines.end).skip(lines.start);
        asked.any(matching::has_inline_tests)
    };
    let inline_tests =
        is_rust(path) && shown.map_or_else(asked_for_tests, matching::has_inline_tests);
    gate.record(&[record(path, inline_tests)])?;
    watch::remember(gate, path)?;
    Ok(Reply::Pass)
}

/// Records the files that a command line printed.
///
/// A file counts only if some of it is in `output`, more often than the other files could explain.
/// That settles what the command line leaves open: a missing file, a branch not taken, a pipe into
/// `wc`, `head -n 0`.
pub fn by_shell(gate: &Gate, steps: &[Step], output: &str) -> Result<()> {
    let readers = steps
        .iter()
        .filter(|step| step.form == Form::Simple && !step.redirected && effects::is_reader(step));
    let mut seen = HashSet::new();
    let named = readers.flat_map(|step| operands(step, steps, gate.cwd));
    let named: Vec<_> = named
        .take(MOST_FILES)
        .filter(|path| seen.insert(files::real(path)))
        .collect();
    if named.is_empty() {
        return Ok(());
    }
    let printed = printed_lines(output);
    let fragment =
        Some(output.trim()).filter(|text| !text.is_empty() && steps.iter().any(cuts_bytes));
    let compare = |path: &PathBuf| {
        let text = files::read_ends(path, COMPARED_BYTES).unwrap_or_default();
        let shared = text
            .lines()
            .filter_map(|line| printed.get_key_value(line.trim()));
        (
            tally(shared.map(|(line, _)| *line)),
            fragment.is_some_and(|part| text.contains(part)),
        )
    };
    let compared: Vec<_> = named.iter().map(compare).collect();
    let mut in_all = HashMap::<&str, usize>::new();
    for (line, count) in compared.iter().flat_map(|(shared, _)| shared) {
        *in_all.entry(line).or_default() += count;
    }
    let mut records = Vec::new();
    for (path, (shared, holds_fragment)) in named.iter().zip(&compared) {
        let is_own = |(line, count): (&&str, &usize)| printed[line] > in_all[line] - count;
        if *holds_fragment || shared.iter().any(is_own) {
            let inline_tests =
                is_rust(path) && shared.keys().copied().any(matching::has_inline_tests);
            records.push(record(path, inline_tests));
            watch::remember(gate, path)?;
        }
    }
    gate.record(&records)
}

/// Whether `step` is `head -c` or `tail -c`, which may print less than a line.
fn cuts_bytes(step: &Step) -> bool {
    let in_bytes = |word: &String| word.starts_with("-c") || word.starts_with("--bytes");
    matches!(shell::program(&step.words), "head" | "tail") && step.words.iter().any(in_bytes)
}

/// How often each line occurs.
pub fn tally<'a>(lines: impl Iterator<Item = &'a str>) -> HashMap<&'a str, usize> {
    let mut counts = HashMap::new();
    for line in lines {
        *counts.entry(line).or_default() += 1;
    }
    counts
}

fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}

fn record(path: &Path, inline_tests: bool) -> Record {
    let (real, asked) = (files::real(path), repo_path::tidy(path));
    Record::Read(Read {
        link: (asked != real).then(|| files::text_of(&asked)),
        path: files::text_of(&real),
        inline_tests,
    })
}

/// Every word that could name a file. A count or a sed script names none, and drops out later.
fn operands(step: &Step, line: &[Step], cwd: &Path) -> Vec<PathBuf> {
    let dir = step.dir.as_deref().unwrap_or(cwd);
    let words = step.words.iter().skip(1).chain(&step.input);
    let mut words: Vec<&str> = words.map(String::as_str).collect();
    // A variable may stand for the folder in front of a path, or for a path that the line assigns
    // or loops over. The output settles which guess is right.
    let variables = words.iter().filter_map(|word| word.strip_prefix('$'));
    let guess = |variable| match str::split_once(variable, '/') {
        Some((_, below)) => vec![below],
        None => values(variable.trim_matches(['{', '}']), line),
    };
    let guesses = variables.take(MOST_FILES).flat_map(guess);
    let guesses: Vec<&str> = guesses.take(MOST_FILES).collect();
    words.extend(guesses);
    let expand = |word: &str| match dir.join(word) {
        path if path.exists() || !Glob::is_pattern(word) => vec![path],
        _ => Glob::new(dir, word)
            .map(|glob| glob.files())
            .unwrap_or_default(),
    };
    words.retain(|word| !word.is_empty() && !word.starts_with('-'));
    words.into_iter().flat_map(expand).collect()
}

/// What `line` assigns to the variable `name`, or has it loop over.
fn values<'a>(name: &str, line: &'a [Step]) -> Vec<&'a str> {
    let source = line.iter().filter(|step| step.form == Form::Compound);
    let words = source.flat_map(|step| &step.words);
    let words = words.flat_map(|word| word.split([';', '(']));
    let words: Vec<&str> = words.take(MOST_FILES).collect();
    let given = (0..words.len()).flat_map(|at| match words[at..] {
        ["for", variable, "in", ref rest @ ..] if variable == name => {
            rest.iter().copied().take_while(|w| *w != "do").collect()
        }
        _ => Vec::from_iter(
            words[at]
                .strip_prefix(name)
                .and_then(|w| w.strip_prefix('=')),
        ),
    });
    given.map(|word| word.trim_matches(['"', '\''])).collect()
}

/// Counts the output's lines, also without what `cat -n`, `cat -e` and `grep -n` add to them.
fn printed_lines(output: &str) -> HashMap<&str, usize> {
    let variants = output.lines().flat_map(|line| {
        let line = line.trim();
        let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
        let unnumbered = unnumbered.strip_prefix(['\t', ':']).unwrap_or(line);
        let mut forms = vec![
            line,
            unnumbered.trim(),
            unnumbered.trim_end_matches('$').trim(),
        ];
        forms.dedup();
        forms
    });
    tally(variants.filter(|line| !line.is_empty()))
}
