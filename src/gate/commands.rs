//! Shell commands: the evidence they give, and the ticks they make behind the gate's back.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::event::{Ending, Ran, Reply};
use super::ledger::{Moment, Outcome, Record, Run, Time};
use super::shell::{self, Form, Hidden, Step};
use super::watch::{self, Snapshot};
use super::{Gate, effects, files, reading, runners, tree};
use crate::sys::text::{fingerprint, shorten};

/// The most commands recorded from one line.
const MOST_STEPS: usize = 100;
/// How much of each end of a long output is read.
const OUTPUT_BYTES: u64 = 1 << 20;

pub fn before(gate: &Gate, line: &str) -> Result<Reply> {
    let steps = shell::steps(line, gate.cwd);
    let mut snapshot = Snapshot::take(gate, line, &steps);
    let named = Named::in_plans(&snapshot);
    // A pass says nothing of what a later command in the line changes, so it vouches for now.
    let mut early = steps
        .iter()
        .enumerate()
        .filter(|&(at, _)| may_change_after(&steps, at));
    if let Some((_, step)) = early.find(|(_, step)| step.hidden.is_none() && named.matters(step)) {
        snapshot.moment = tree::moment(gate, &dir_of(step, gate));
    }
    match snapshot.save(gate) {
        Err(error) if snapshot.has_plans() => Ok(Reply::Notice(format!(
            "gainsay: the evidence gate cannot watch this command for ticks: {error:#}"
        ))),
        saved => saved.map(|()| Reply::Pass),
    }
}

pub fn after(gate: &Gate, ran: &Ran) -> Result<Reply> {
    let saved = Snapshot::load(gate, &ran.line);
    let steps = shell::steps(&ran.line, saved.as_ref().map_or(gate.cwd, |s| &s.cwd));
    let watched = saved.is_some();
    let snapshot = saved.unwrap_or_else(|| Snapshot::take(gate, &ran.line, &steps));
    let whole = ran
        .output_file
        .as_deref()
        .and_then(|path| files::read_ends(path, OUTPUT_BYTES).ok());
    let output = whole.as_deref().unwrap_or(&ran.output);
    // `check && sed …` ticks on the check. A file printed by the same line was not seen in time.
    let ran_recorded = gate.record(&runs(gate, ran, output, &steps, &snapshot, watched));
    let reply = match watched {
        true => watch::compare(gate, &snapshot, &steps),
        false => Reply::Pass,
    };
    if matches!(ran.ending, Ending::Backgrounded | Ending::TimedOut)
        || steps.iter().any(|s| s.hidden == Some(Hidden::Background))
    {
        watch::keep_for_background(gate, &ran.line, &steps);
    }
    let reads_recorded = match ran.ending {
        Ending::Passed | Ending::Answered => reading::by_shell(gate, &steps, output),
        _ => Ok(()),
    };
    match reply {
        Reply::Pass => ran_recorded.and(reads_recorded).map(|()| Reply::Pass),
        reply => Ok(reply),
    }
}

fn runs(
    gate: &Gate,
    ran: &Ran,
    output: &str,
    steps: &[Step],
    snapshot: &Snapshot,
    watched: bool,
) -> Vec<Record> {
    let named = Named::in_plans(snapshot);
    let ended = Time::now();
    let mut moments = HashMap::new();
    let mut record = |(at, step): (usize, &Step)| {
        let dir = dir_of(step, gate);
        let outcome = outcome(step, ran.ending);
        let moment = if watched && may_change_after(steps, at) {
            snapshot.moment.clone()
        } else if outcome == Outcome::Passed && named.matters(step) {
            let now = moments.entry(gate.project.tree_of(&dir));
            now.or_insert_with(|| tree::moment(gate, &dir)).clone()
        } else {
            Moment {
                at: ended,
                listing: None,
            }
        };
        let runner = is_runner(step);
        let tests = || runners::tests_run(&step.words, &without_echoes(output, steps));
        Record::Run(Box::new(Run {
            id: identity(step, &dir),
            env: step
                .env
                .iter()
                .map(|setting| fingerprint(&[setting]))
                .collect(),
            shown: (runner || named.includes(step))
                .then(|| shorten(&step.words.join(" "), 200).into()),
            dir: files::text_of(&dir),
            tests: runner.then(tests),
            outcome,
            ended,
            reach: reach(steps, at),
            moment,
        }))
    };
    steps
        .iter()
        .enumerate()
        .skip(steps.len().saturating_sub(MOST_STEPS))
        .map(&mut record)
        .collect()
}

/// Stands for a step's words, however they spell the files in `dir`.
pub fn identity(step: &Step, dir: &Path) -> String {
    let inside = format!("{}/", dir.display());
    let words = step.words.iter().map(|word| {
        word.strip_prefix(&inside)
            .or(word.strip_prefix("./"))
            .unwrap_or(word)
    });
    let input = step.input.as_deref().filter(|file| *file != "/dev/null");
    fingerprint(&words.chain(input).collect::<Vec<_>>())
}

/// After a `cd` that only the shell could follow, the host knows where it ended up.
fn dir_of(step: &Step, gate: &Gate) -> PathBuf {
    files::real(step.dir.as_deref().unwrap_or(gate.cwd))
}

fn outcome(step: &Step, ending: Ending) -> Outcome {
    match (ending, step.hidden) {
        (Ending::TimedOut, _) => Outcome::Hidden(Hidden::Timeout),
        (Ending::Backgrounded, _) => Outcome::Hidden(Hidden::Background),
        (_, Some(why)) => Outcome::Hidden(why),
        (Ending::Passed, None) => Outcome::Passed,
        (Ending::Failed | Ending::Answered, None) => Outcome::Failed,
    }
}

fn is_runner(step: &Step) -> bool {
    step.form == Form::Simple && runners::is_runner(&step.words)
}

/// How many of the steps straight after the one at `at` are its own parts or change nothing.
fn reach(steps: &[Step], at: usize) -> usize {
    let later = &steps[at + 1..steps.len().min(at + 1 + MOST_STEPS)];
    let is_part = |step: &&Step| steps[at].form == Form::Compound && step.inner;
    let parts = later.iter().take_while(is_part).count();
    let harmless = |step: &&Step| effects::is_harmless(step) || is_runner(step);
    parts + later[parts..].iter().take_while(harmless).count()
}

/// Whether a command after the step at `at`, and not a part of it, may change the project.
fn may_change_after(steps: &[Step], at: usize) -> bool {
    reach(steps, at) < MOST_STEPS.min(steps.len() - at - 1)
}

/// A runner's summary does not count if the line itself printed it.
fn without_echoes(output: &str, steps: &[Step]) -> String {
    let echoes = steps
        .iter()
        .filter(|step| matches!(shell::program(&step.words), "echo" | "printf"));
    let echoed = echoes
        .take(MOST_STEPS)
        .map(|step| step.words[1..].join(" ").replace("\\n", ""));
    // A short word, such as `ok`, is as likely to be the runner's own.
    let telling = echoed.filter(|text| text.contains(' '));
    telling.fold(output.to_owned(), |output, text| {
        output.replacen(&text, "", 1)
    })
}

/// The plans' words, for a quick guess at whether one of them names a command. A wrong guess
/// costs only precision: the run is then checked by its files' times and not their contents.
struct Named {
    words: String,
    is_gated: bool,
}

impl Named {
    fn in_plans(snapshot: &Snapshot) -> Self {
        Self {
            words: Self::flatten(snapshot.texts()),
            is_gated: snapshot.has_plans(),
        }
    }

    fn flatten<'a>(texts: impl Iterator<Item = &'a str>) -> String {
        let words = texts
            .flat_map(|text| text.split(|c: char| c.is_whitespace() || "`'\"\\();".contains(c)));
        let words = words.map(|word| word.trim_start_matches("./").trim_end_matches(['.', ',']));
        let spaced = words
            .filter(|word| !word.is_empty())
            .flat_map(|word| [word, " "]);
        std::iter::once(" ").chain(spaced).collect()
    }

    fn includes(&self, step: &Step) -> bool {
        self.is_gated
            && self
                .words
                .contains(&Self::flatten(step.words.iter().map(String::as_str)))
    }

    /// Whether a pass of `step` is worth listing the project's files for.
    fn matters(&self, step: &Step) -> bool {
        self.is_gated && is_runner(step) || self.includes(step)
    }
}
