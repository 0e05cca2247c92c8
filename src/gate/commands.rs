//! Shell commands: the evidence they give, and the ticks they make behind the gate's back.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::event::{Ending, Ran, Reply};
use super::ledger::{Moment, Outcome, Record, Run, Time};
use super::runs::{self, Finding, MOST_STEPS};
use super::shell::{self, Form, Hidden, Step};
use super::watch::{self, Snapshot};
use super::{Gate, effects, files, matching, reading, tree};
use crate::sys::text::{fingerprint, shorten};

/// How much of each end of a long output is read.
const OUTPUT_BYTES: u64 = 1 << 20;

pub fn before(gate: &Gate, line: &str) -> Result<Reply> {
    let steps = shell::steps(line, gate.cwd);
    let mut snapshot = Snapshot::take(gate, line, &steps);
    let context = Context::new(gate, &steps, &snapshot);
    // A pass says nothing of what a later command in the line changes, so it vouches for now.
    let early = (context.first_recorded()..steps.len())
        .find(|&at| context.may_change_after(at) && context.matters(&steps[at]));
    if let Some(at) = early {
        snapshot.moment = tree::moment(gate, &dir_of(&steps[at], gate));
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
    let steps = match &saved {
        Some(saved) => steps_as_asked(&ran.line, saved),
        None => shell::steps(&ran.line, gate.cwd),
    };
    let watched = saved.is_some();
    let snapshot = saved.unwrap_or_else(|| Snapshot::take(gate, &ran.line, &steps));
    let whole = ran
        .output_file
        .as_deref()
        .and_then(|path| files::read_ends(path, OUTPUT_BYTES).ok());
    let output = whole.as_deref().unwrap_or(&ran.output);
    // `check && sed …` ticks on the check. A file printed by the same line was not seen in time.
    let mut records = Context::new(gate, &steps, &snapshot).runs(ran, output, watched);
    records.extend(written_documents(&ran.line, &steps, &snapshot));
    let ran_recorded = gate.record(&records);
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

/// The steps of the `line` that ran, without any wrapper that another hook put around them.
fn steps_as_asked(line: &str, saved: &Snapshot) -> Vec<Step> {
    let mut steps = shell::steps(line, &saved.cwd);
    if line == saved.line {
        return steps;
    }
    let asked = shell::steps(&saved.line, &saved.cwd);
    if matches!(&steps[..], [only] if only.hidden.is_none() && only.words.contains(&saved.line)) {
        return asked;
    }
    for step in steps.iter_mut().filter(|step| step.form == Form::Simple) {
        let wrapped = |own: &&Step| own.form == Form::Simple && step.words.ends_with(&own.words);
        if let Some(own) = asked.iter().take(MOST_STEPS).find(wrapped) {
            step.words.clone_from(&own.words);
        }
    }
    steps
}

/// A record for each document that the line names, and that changed while it ran.
fn written_documents(line: &str, steps: &[Step], snapshot: &Snapshot) -> Vec<Record> {
    let writers = steps.iter().filter(|step| !effects::is_harmless(step));
    let dirs: BTreeSet<&Path> = writers
        .take(MOST_STEPS)
        .map(|step| step.dir.as_deref().unwrap_or(&snapshot.cwd))
        .collect();
    let words = line.split(|c: char| c.is_whitespace() || "'\"`<>()|;&,=".contains(c));
    let names = words.filter(|word| matching::is_document(word));
    let mut written = BTreeSet::new();
    for name in names.take(MOST_STEPS) {
        for path in dirs.iter().map(|dir| dir.join(name)) {
            if path.is_file() && tree::touched_since(&path, snapshot.moment.at.a_tick_earlier()) {
                written.insert(files::text_of(&files::real(&path)));
            }
        }
    }
    written.into_iter().map(Record::Wrote).collect()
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

/// The folder that `step` ran in. After a `cd` that only the shell could follow, the host knows.
fn dir_of(step: &Step, gate: &Gate) -> PathBuf {
    files::real(step.dir.as_deref().unwrap_or(gate.cwd))
}

/// A line's steps, with what the plans and settings say of them.
struct Context<'a> {
    gate: &'a Gate<'a>,
    steps: &'a [Step],
    snapshot: &'a Snapshot,
    /// The words of the plans and of `[gate] commands`, for a quick guess at whether they name a
    /// command. After a wrong guess the run is checked by its files' times and not their contents.
    named: String,
    /// The words of each plain command in `[gate] commands`.
    checks: Vec<Vec<String>>,
    is_gated: bool,
}

impl<'a> Context<'a> {
    fn new(gate: &'a Gate, steps: &'a [Step], snapshot: &'a Snapshot) -> Self {
        let entered = gate.project.holding(gate.cwd);
        let commands = entered.as_ref().unwrap_or(&gate.project).commands();
        let mut checks = Vec::new();
        for command in commands {
            if let [only] = &shell::steps(command, gate.cwd)[..] {
                checks.push(only.words.clone());
            }
        }
        Self {
            named: flatten(snapshot.texts().chain(commands.iter().map(String::as_str))),
            is_gated: snapshot.has_plans(),
            gate,
            steps,
            snapshot,
            checks,
        }
    }

    fn first_recorded(&self) -> usize {
        self.steps.len().saturating_sub(MOST_STEPS)
    }

    fn is_named(&self, step: &Step) -> bool {
        let words = step.words.iter().map(String::as_str);
        self.is_gated && self.named.contains(&flatten(words))
    }

    fn is_runner(&self, step: &Step) -> bool {
        runs::runner(step, &self.checks).is_some()
    }

    /// Whether a pass of `step` is worth listing the project's files for.
    fn matters(&self, step: &Step) -> bool {
        self.is_gated && self.is_runner(step) || step.hidden.is_none() && self.is_named(step)
    }

    /// How many of the steps straight after the one at `at` are its own parts or change no work.
    fn reach(&self, at: usize) -> usize {
        let steps = self.steps;
        let later = at + 1..steps.len().min(at + 1 + MOST_STEPS);
        let is_part = |&next: &usize| steps[at].form == Form::Compound && steps[next].inner;
        let parts = later.clone().take_while(is_part).count();
        let harmless = |&next: &usize| {
            let step = &steps[next];
            effects::is_harmless(step)
                || self.is_runner(step)
                || runs::runners::only_inspects(step)
                || shell::is_fed(steps, next) && effects::is_filter(step)
                || self.edits_only_plans(step)
        };
        parts + later.skip(parts).take_while(harmless).count()
    }

    /// Whether `step` is a `sed` or `perl` that names no file but plans.
    fn edits_only_plans(&self, step: &Step) -> bool {
        if !matches!(shell::program(&step.words), "sed" | "perl") || !step.outputs.is_empty() {
            return false;
        }
        let dir = dir_of(step, self.gate);
        let operands = step.words[1..].iter().filter(|word| !word.is_empty());
        let mut named: Vec<PathBuf> = operands.map(|word| dir.join(word)).collect();
        named.retain(|path| path.exists());
        !named.is_empty() && named.iter().all(|path| self.snapshot.watches(path))
    }

    /// Whether a command after the step at `at`, and not a part of it, may change the project.
    fn may_change_after(&self, at: usize) -> bool {
        self.reach(at) < MOST_STEPS.min(self.steps.len() - at - 1)
    }

    /// A record of each step. `watched` says that the snapshot is from before the line.
    fn runs(&self, ran: &Ran, output: &str, watched: bool) -> Vec<Record> {
        let line = runs::Line {
            text: &ran.line,
            steps: self.steps,
            cwd: &self.snapshot.cwd,
            ending: ran.ending,
            output,
            checks: &self.checks,
        };
        let found = line.findings();
        let mut recorder = Recorder {
            context: self,
            ended: Time::now(),
            moments: HashMap::new(),
            watched,
        };
        let mut runs = Vec::new();
        for at in self.first_recorded()..self.steps.len() {
            runs.push(recorder.run(at, found.by_step[at]));
        }
        if let Some((at, finding)) = found.unclaimed {
            // It is a run of the tests, but of no one command that a task could name.
            runs.push(Run {
                id: fingerprint(&[&ran.line]),
                shown: Some(self.launchers()),
                ..recorder.run(at, finding)
            });
        }
        runs.into_iter()
            .map(|run| Record::Run(run.into()))
            .collect()
    }

    /// The start of each command that may have launched the tests. The rest may hold a secret.
    fn launchers(&self) -> String {
        let launchers = self.steps.iter().filter(|s| runs::runners::may_launch(s));
        let starts = launchers.map(|step| step.words[..step.words.len().min(2)].join(" "));
        shorten(&starts.collect::<Vec<_>>().join("; "), 200).into()
    }
}

/// Makes the records of one line, listing each tree at most once.
struct Recorder<'a> {
    context: &'a Context<'a>,
    ended: Time,
    moments: HashMap<PathBuf, Moment>,
    watched: bool,
}

impl Recorder<'_> {
    fn run(&mut self, at: usize, (outcome, tests): Finding) -> Run {
        let (context, gate) = (self.context, self.context.gate);
        let step = &context.steps[at];
        let dir = dir_of(step, gate);
        let is_notable = tests.is_some() || context.is_named(step);
        let moment = if self.watched && context.may_change_after(at) && outcome == Outcome::Passed {
            context.snapshot.moment.clone()
        } else if outcome == Outcome::Passed && is_notable && context.is_gated {
            let now = self.moments.entry(gate.project.tree_of(&dir));
            now.or_insert_with(|| tree::moment(gate, &dir)).clone()
        } else {
            Moment {
                at: self.ended,
                listing: None,
            }
        };
        let aims = tests.map(|_| runs::aims(step, &dir)).unwrap_or_default();
        Run {
            id: identity(step, &dir),
            env: step.env.iter().map(|set| fingerprint(&[set])).collect(),
            shown: is_notable.then(|| shorten(&step.words.join(" "), 200).into()),
            aims: aims.iter().map(|path| files::text_of(path)).collect(),
            dir: files::text_of(&dir),
            tests,
            outcome,
            ended: self.ended,
            reach: context.reach(at),
            moment,
        }
    }
}

/// The words of `texts` without quotes or punctuation, with a space on each side of each.
fn flatten<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    let mut flat = String::from(" ");
    for text in texts {
        for word in text.split(|c: char| c.is_whitespace() || "`'\"\\();".contains(c)) {
            let word = word.trim_start_matches("./").trim_end_matches(['.', ',']);
            if !word.is_empty() {
                flat.extend([word, " "]);
            }
        }
    }
    flat
}
