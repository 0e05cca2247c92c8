//! What a runner left behind: its exit status, its output and its results file.

use super::{Tests, diagnosis};
use crate::prove::outcome::{Case, Reading, Status};
use crate::sys::process::{Ending, Finished};
use crate::sys::text::without_colour;

#[derive(Debug)]
pub struct Printed {
    pub ending: Ending,
    pub(super) stdout: String,
    pub(super) stderr: String,
    /// The runner's results file.
    pub results: String,
}

impl Printed {
    pub fn new(finished: &Finished, results: String) -> Self {
        let flooded = finished.ending == Ending::TooMuchOutput;
        Self {
            ending: finished.ending,
            stdout: readable(&finished.stdout, flooded),
            stderr: readable(&finished.stderr, flooded),
            results,
        }
    }

    pub fn all(&self) -> String {
        format!("{}\n{}", self.stdout.trim_end(), self.stderr.trim_end())
    }

    pub(super) fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }

    /// `cases`, and one for the run itself, with `output`, if it failed and they do not say why.
    pub(super) fn with_crash(&self, mut cases: Vec<Case>, output: &str) -> Reading {
        if !self.succeeded() && cases.iter().all(|case| case.status == Status::Passed) {
            let output = format!("{}\nthe run {}", output.trim_end(), self.ending);
            cases.push(Case::new(Case::WHOLE_RUN, Status::Failed, output));
        }
        Reading::Ran(cases)
    }

    /// The result of a run that ended before it reported any test, as a file loaded.
    pub(super) fn failed_to_load(&self, tests: &Tests) -> Reading {
        Reading::Ran(vec![diagnosis::failure(Case::LOADING, &self.all(), tests)])
    }

    /// The result of a failed build, which is the test's fault if an error names its file.
    pub(super) fn failed_to_build(&self, tests: &Tests) -> Reading {
        let output = self.all();
        let errors = output.lines().filter(|line| {
            line.to_ascii_lowercase().contains("error")
                || line.starts_with("e: ")
                || line.contains("undefined reference")
        });
        let blame = tests.blame(&errors.collect::<Vec<_>>().join("\n"));
        Reading::Unbuilt(blame, output)
    }
}

/// Output as plain text. A flood has no result to read, so only its first lines are kept.
fn readable(bytes: &[u8], flooded: bool) -> String {
    const FLOOD_KEPT: usize = 64 << 10;
    let end = match bytes.get(..FLOOD_KEPT) {
        Some(start) if flooded => memchr::memrchr(b'\n', start).unwrap_or(FLOOD_KEPT),
        _ => bytes.len(),
    };
    without_colour(&String::from_utf8_lossy(&bytes[..end]))
}
