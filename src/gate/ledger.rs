//! What a session read, ran and ticked, and what that adds up to.
//!
//! A record is known by its position in the ledger, counted from 1.

use std::collections::{BTreeMap, HashMap};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::matching;
use super::runs::Tests;
use super::shell::Hidden;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Record {
    Read(Read),
    Run(Box<Run>),
    /// An edit was let through. It counts once the same call is [`Record::Edited`].
    Allowed {
        call: String,
        ticked: Box<Ticked>,
    },
    Edited {
        call: String,
        path: String,
    },
    /// A shell command wrote this document.
    Wrote(String),
    /// A shell command ticked.
    Ticked(Box<Ticked>),
    /// The agent tried to stop, and was told of each tick without evidence that still stood.
    Reminded,
    /// The user was told what the ticks up to here rest on.
    Summarized,
    Reset,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Read {
    /// With links followed.
    pub path: String,
    /// As it was asked for, if that differs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    /// What was shown held Rust tests.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inline_tests: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Run {
    /// Stands for the command's words, which may hold a secret.
    pub id: String,
    /// Likewise for each variable set in front of it.
    pub env: Vec<String>,
    /// The words themselves, for a test runner or a command that a plan names.
    pub shown: Option<String>,
    pub dir: String,
    pub outcome: Outcome,
    /// The paths outside `dir` that a run of tests was pointed at.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aims: Vec<String>,
    /// For a run of tests.
    pub tests: Option<Tests>,
    /// When the line it was part of ended; the same for every command in that line.
    pub ended: Time,
    /// How many of the commands straight after it in that line are its parts or change no file.
    #[serde(default)]
    pub reach: usize,
    /// The state of the project that it vouches for.
    pub moment: Moment,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    Failed,
    /// Its status was not 0, but was an answer, as when `grep` finds nothing.
    Answered,
    Hidden(Hidden),
}

/// Nanoseconds since 1970.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Time(pub i64);

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        let elapsed = time
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default();
        Self(elapsed.as_nanos().try_into().unwrap_or(i64::MAX))
    }
}

impl Time {
    pub fn now() -> Self {
        SystemTime::now().into()
    }

    /// The earliest that a file changed now could be stamped: file systems keep a coarser clock.
    pub fn as_files_tell_it(self) -> Self {
        Self(self.0 - 2_000_000_000)
    }

    /// One tick of the kernel's clock earlier, for when a wider margin would credit old changes.
    pub fn a_tick_earlier(self) -> Self {
        Self(self.0 - 10_000_000)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Moment {
    pub at: Time,
    /// Names a saved listing of the files' contents. Without one, only their times can be compared.
    pub listing: Option<String>,
}

/// What one edit or command did to one plan.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Ticked {
    pub plan: String,
    pub at: Time,
    /// Each task's key, and what its tick rested on.
    pub ticks: Vec<(String, Basis)>,
    /// The evidence that justified them.
    pub spends: Vec<usize>,
    /// They are all checklist items, so the next item may rest on the same evidence.
    pub checklist: bool,
    /// Finished tasks' old and new keys.
    pub renamed: Vec<(String, String)>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    Read(String),
    Run(String),
    /// This command failed, as the task asks.
    Failure(String),
    /// The agent wrote this document, which the task names.
    Wrote(String),
    OptOut(String),
    /// Git brought it from an existing commit.
    Commit,
    Missing,
}

/// A read or a run, and how much use is left in it.
#[derive(Debug)]
pub struct Entry<T> {
    pub position: usize,
    pub what: T,
    pub standing: Standing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Fresh,
    /// Spent on checklist items, first by this record and at this time.
    Shared(usize, Time),
    Spent,
}

/// The latest tick of one task.
#[derive(Debug, Clone)]
pub struct Mark {
    pub basis: Basis,
    /// The position of the latest evidence that its edit spent. Ticks that share evidence share this.
    pub evidence: usize,
    pub position: usize,
    pub at: Time,
}

#[derive(Debug, Default)]
pub struct State {
    pub reads: Vec<Entry<Read>>,
    pub runs: Vec<Entry<Run>>,
    /// The documents written, by path.
    pub writes: Vec<Entry<String>>,
    /// Where each file was last edited.
    pub edits: HashMap<String, usize>,
    /// By plan, then by task key.
    pub marks: BTreeMap<String, HashMap<String, Mark>>,
    pub reminded: usize,
    pub summarized: usize,
    /// Where the last row of checklist ticks was broken.
    row_broken: usize,
}

impl State {
    pub fn of(records: Vec<Record>) -> Self {
        let mut state = Self::default();
        let mut allowed = HashMap::new();
        for (record, position) in records.into_iter().zip(1..) {
            match record {
                Record::Read(read) => state.reads.push(Entry::new(position, read)),
                Record::Run(run) => state.runs.push(Entry::new(position, *run)),
                Record::Allowed { call, ticked } => drop(allowed.insert(call, ticked)),
                Record::Edited { call, path } => match allowed.remove(&call) {
                    Some(ticked) => state.land(*ticked, position),
                    None => state.note_edit(path, position),
                },
                Record::Wrote(path) => state.note_edit(path, position),
                Record::Ticked(ticked) => state.land(*ticked, position),
                Record::Reminded => state.reminded = position,
                Record::Summarized => state.summarized = position,
                Record::Reset => (state.reads, state.runs, state.writes) = Default::default(),
            }
        }
        let reads = state.reads.iter_mut().map(|entry| &mut entry.standing);
        let runs = state.runs.iter_mut().map(|entry| &mut entry.standing);
        let writes = state.writes.iter_mut().map(|entry| &mut entry.standing);
        for standing in reads.chain(runs).chain(writes) {
            if matches!(*standing, Standing::Shared(since, _) if since < state.row_broken) {
                *standing = Standing::Spent;
            }
        }
        state
    }

    fn note_edit(&mut self, path: String, position: usize) {
        if matching::is_document(&path) {
            self.writes.push(Entry::new(position, path.clone()));
        }
        self.edits.insert(path, position);
    }

    fn land(&mut self, ticked: Ticked, position: usize) {
        let evidence = ticked.spends.iter().copied().max().unwrap_or_default();
        let at = ticked.at;
        if !ticked.checklist && !ticked.spends.is_empty() {
            self.row_broken = position + 1;
        }
        for spent in ticked.spends {
            let standing = standing_at(&mut self.reads, spent)
                .or(standing_at(&mut self.runs, spent))
                .or(standing_at(&mut self.writes, spent));
            if let Some(standing @ Standing::Fresh) = standing {
                *standing = Standing::Shared(position, at);
            }
        }
        let marks = self.marks.entry(ticked.plan).or_default();
        let moved = |(old, new): (String, String)| Some((new, marks.get(&old)?.clone()));
        let moved: Vec<_> = ticked.renamed.into_iter().filter_map(moved).collect();
        marks.extend(moved);
        for (key, basis) in ticked.ticks {
            // A tick keeps its history when it comes back from a commit or a stash.
            if basis != Basis::Commit || !marks.contains_key(&key) {
                marks.insert(
                    key,
                    Mark {
                        basis,
                        evidence,
                        position,
                        at,
                    },
                );
            }
        }
    }
}

impl<T> Entry<T> {
    fn new(position: usize, what: T) -> Self {
        Self {
            position,
            what,
            standing: Standing::Fresh,
        }
    }
}

fn standing_at<T>(entries: &mut [Entry<T>], position: usize) -> Option<&mut Standing> {
    let index = entries
        .binary_search_by_key(&position, |entry| entry.position)
        .ok()?;
    Some(&mut entries[index].standing)
}
