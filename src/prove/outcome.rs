//! What a run of tests came to: in detail for this module, and in brief for its callers.

use std::time::Duration;

#[derive(Debug, Clone)]
pub struct Run {
    pub outcome: Outcome,
    /// The names of the tests that passed.
    pub passed: Vec<String>,
    /// What went wrong, bounded and free of scratch paths.
    pub output: String,
    pub runner: Option<String>,
    pub sandbox: Option<String>,
    pub elapsed: Duration,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    /// The failed tests, by names that hold from run to run.
    Failed(Vec<String>),
    DidNotBuild,
    NoTests,
    TimedOut,
    NotRun(String),
}

/// A runner's result, as we read it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reading {
    /// Skipped tests are left out, so this is empty when nothing ran.
    Ran(Vec<Case>),
    Unbuilt(Blame, String),
    TimedOut(String),
    /// It ran, but its result cannot be told. The reason, then the output.
    Unclear(String, String),
    NotRun(String),
}

/// Whose fault it is that a test could not start.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Blame {
    /// It is malformed, or names something that this side does not have.
    Test,
    /// The project's own code, or a dependency that is not installed.
    Project,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Case {
    pub name: String,
    pub status: Status,
    pub output: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failed,
    /// What a compiler would have refused, found at run time in a language without one.
    Unbuilt(Blame),
    /// The runner's own limit for one test stopped it.
    TimedOut,
}

impl Case {
    /// Ends the name of a failure that came before any test of a file started.
    pub const LOADING: &str = "(loading)";
    /// The name of a failure that the runner put down to no test, such as a crash.
    pub const WHOLE_RUN: &str = "(the whole run)";

    pub fn new(name: impl Into<String>, status: Status, output: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            status,
            output: output.into(),
        }
    }
}

impl Reading {
    /// Cases as one reading. A real failure outranks a test that could not start or finish.
    pub fn of(cases: Vec<Case>) -> Self {
        let unfinished = cases.iter().find_map(|case| match case.status {
            Status::Unbuilt(blame) => Some(Self::Unbuilt(blame, case.output.clone())),
            Status::TimedOut => Some(Self::TimedOut(case.output.clone())),
            _ => None,
        });
        match unfinished {
            Some(reading) if cases.iter().all(|case| case.status != Status::Failed) => reading,
            _ => Self::Ran(cases),
        }
    }

    pub fn cases(&self) -> &[Case] {
        match self {
            Self::Ran(cases) => cases,
            _ => &[],
        }
    }

    pub fn names(&self, wanted: impl Fn(Status) -> bool) -> Vec<String> {
        let cases = self.cases().iter().filter(|case| wanted(case.status));
        cases.map(|case| case.name.clone()).collect()
    }

    pub fn failed(&self) -> Vec<String> {
        self.names(|status| status == Status::Failed)
    }

    /// Returns true if a test is malformed, or names something that the code does not have.
    pub fn lacks_a_name(&self) -> bool {
        let is_unbuilt = |case: &Case| case.status == Status::Unbuilt(Blame::Test);
        matches!(self, Self::Unbuilt(Blame::Test, _)) || self.cases().iter().any(is_unbuilt)
    }

    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Ran(cases) if cases.is_empty() => Outcome::NoTests,
            Self::Ran(_) => match self.names(|status| status != Status::Passed) {
                red if red.is_empty() => Outcome::Passed,
                red => Outcome::Failed(red),
            },
            Self::Unbuilt(..) => Outcome::DidNotBuild,
            Self::TimedOut(_) => Outcome::TimedOut,
            Self::Unclear(reason, _) | Self::NotRun(reason) => Outcome::NotRun(reason.clone()),
        }
    }

    pub fn output(&self) -> String {
        match self {
            Self::Ran(cases) => {
                let red = cases.iter().filter(|case| case.status != Status::Passed);
                let mut outputs: Vec<&str> = red.map(|case| case.output.trim_end()).collect();
                outputs.dedup();
                outputs.join("\n\n")
            }
            Self::Unbuilt(_, output) | Self::TimedOut(output) | Self::Unclear(_, output) => {
                output.clone()
            }
            Self::NotRun(_) => String::new(),
        }
    }
}
