//! What a host tells the gate and what the gate answers, in no host's own terms.

use std::ops::Range;
use std::path::PathBuf;

#[derive(Debug)]
pub struct Event {
    pub session: String,
    /// The same before and after one tool call. Empty if the host gives none.
    pub call: String,
    pub cwd: PathBuf,
    /// Where the session began, if the host says.
    pub project_dir: Option<PathBuf>,
    pub happening: Happening,
}

/// Paths are absolute.
#[derive(Debug)]
pub enum Happening {
    Started,
    WillEdit(Edit),
    Edited(PathBuf),
    /// A read that returned something: the text `shown`, where the host passes it on.
    Read {
        path: PathBuf,
        shown: Option<String>,
        /// The lines that were asked for, from 0.
        lines: Range<usize>,
    },
    WillRun(String),
    Ran(Ran),
    /// `again`: a hook has already held this stop back.
    Stopping {
        again: bool,
    },
}

#[derive(Debug)]
pub struct Edit {
    pub path: PathBuf,
    pub change: Change,
}

#[derive(Debug)]
pub enum Change {
    Write(String),
    Replace(Vec<Replacement>),
    /// The event could not be read, for this reason.
    Unreadable(String),
}

#[derive(Debug)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    pub all: bool,
}

#[derive(Debug)]
pub struct Ran {
    pub line: String,
    pub ending: Ending,
    pub output: String,
    /// Holds the whole output when `output` is only its start.
    pub output_file: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Passed,
    /// A status other than 0 that the host takes for an answer, as when `grep` finds nothing.
    Answered,
    Failed,
    TimedOut,
    Backgrounded,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Reply {
    /// No objection. It never grants a permission.
    Pass,
    /// No objection, and something the user should see.
    Notice(String),
    /// For the agent. Before a tool or a stop it blocks; after a tool it can only tell.
    Refuse(String),
    /// The gate failed at something that must not hold the agent up.
    Trouble(String),
}

impl Reply {
    /// Adds something that must be said whatever the reply is.
    pub fn telling(self, notice: Option<String>) -> Self {
        match (self, notice) {
            (reply, None) => reply,
            (Self::Pass, Some(notice)) => Self::Notice(notice),
            (Self::Refuse(text), Some(notice)) => Self::Refuse(format!("{text}\n{notice}")),
            (Self::Notice(text) | Self::Trouble(text), Some(notice)) => {
                Self::Notice(format!("{text}\n{notice}"))
            }
        }
    }
}
