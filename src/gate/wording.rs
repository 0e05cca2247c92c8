//! Everything the gate says. Text from a plan or a command is cut short and kept to one line.

use super::judge::Unmet;
use super::ledger::Basis;
use super::matching;
use super::shell::Hidden;
use crate::plan::{Named, Requirement, Task, Tick};
use crate::settings::gate::Require;
use crate::sys::text::{count, one_line, shorten};

/// The most tasks, paths or commands that one message lists.
pub const MOST_TASKS: usize = 3;
const LONGEST_QUOTE: usize = 160;

/// Why a run is not evidence.
#[derive(Debug)]
pub enum Flaw {
    Failed,
    Hidden(Hidden),
    NoTests,
    NoCount,
    Cached,
    /// It was pointed at this place, which is not the project's.
    Elsewhere(String),
    Spent,
    /// This file has changed since.
    Stale(String),
}

pub fn quote(text: &str) -> String {
    one_line(&shorten(text, LONGEST_QUOTE))
}

fn list(items: impl IntoIterator<Item = String>, between: &str) -> String {
    let mut items = items.into_iter();
    let first: Vec<String> = items.by_ref().take(MOST_TASKS).collect();
    match items.count() {
        0 => first.join(between),
        more => format!("{}{between}{more} more", first.join(between)),
    }
}

pub fn task_at(task: &Task, plan: &str) -> String {
    format!(
        "\"{}\" ({}:{})",
        quote(&task.title),
        one_line(plan),
        task.line
    )
}

fn code(command: impl AsRef<str>) -> String {
    format!("`{}`", quote(command.as_ref()))
}

/// Whether a code span is worth showing as a command. Any span may be one.
pub fn is_likely_command(span: &str) -> bool {
    span.contains(' ') || span.starts_with("./")
}

/// The runs that satisfy a task with no Evidence line. `checks` are `[gate] commands`.
pub fn passing_runs(named: &Named, checks: &[String]) -> String {
    let own = named.commands.iter().filter(|span| is_likely_command(span));
    let commands = own.chain(checks).map(code);
    let runs = list(["the tests".to_owned()].into_iter().chain(commands), " or ");
    format!("a passing run of {runs}")
}

pub fn needs(requirement: &Requirement, require: Require, checks: &[String]) -> String {
    let named = match requirement {
        Requirement::OptOut(reason) => return format!("nothing; it opts out: {}", quote(reason)),
        Requirement::Read(patterns) => {
            return format!(
                "a read of {}",
                list(patterns.iter().map(|p| quote(p)), " or ")
            );
        }
        Requirement::Run(commands) => {
            let commands = list(commands.iter().map(code), " and ");
            return format!(
                "a passing run of {commands} from the project's root, with no file changed since"
            );
        }
        Requirement::Usual(named) => named,
    };
    // Any word may be a path; only likely ones are worth showing.
    let has_extension = |word: &str| {
        word.rsplit_once('.')
            .is_some_and(|(name, end)| name.len() > 1 && end.starts_with(char::is_alphabetic))
    };
    let likely_path = |word: &&String| !word.contains([' ', '(', ']']) && has_extension(word);
    let runs = passing_runs(named, checks);
    let paths = named
        .paths
        .iter()
        .filter(likely_path)
        .map(|path| quote(path));
    let reads = list(["a test file".to_owned()].into_iter().chain(paths), " or ");
    let documents = named
        .words
        .iter()
        .filter(|word| matching::is_document(word));
    let writes = match list(documents.map(|path| quote(path)), " or ") {
        none if none.is_empty() => none,
        documents => format!(", or a write of {documents}"),
    };
    match require {
        Require::Run => format!("{runs} ([gate] require = \"run\", so reads do not count)"),
        Require::Any => format!("a read of {reads}, or {runs}{writes}"),
    }
}

/// Says that the latest run of `command` failed. `is_own` if the task names that command.
pub fn red(command: &str, is_own: bool) -> String {
    let otherwise = match is_own {
        true => "",
        false => ", or run this task's own tests if the failure is not its doing",
    };
    format!(
        "the latest run of {} failed, and no read counts until it passes; fix the failure and run it again{otherwise}",
        code(command)
    )
}

pub const OPT_OUT: &str = "The project has no tests, and the task names nothing to read or run. If there is \
    nothing to check, add `**Evidence:** none — <reason>` to the task in an edit of its own; the user sees the reason.";
pub const NO_SUCH_EVIDENCE: &str = "No such file has anything in it. Produce it, or correct the \
    Evidence line in an edit of its own.";

/// Why the task's own Evidence line, which the agent may be counting on, was not used.
pub fn caveat(tick: &Tick, requirement: &Requirement) -> &'static str {
    let overrides = !matches!(tick.task.requirement(), Requirement::Usual(_));
    match requirement {
        _ if overrides && tick.task.requirement() != *requirement => {
            ". An Evidence line does not count in the edit that ticks"
        }
        Requirement::Usual(named) if named.reason_missing => {
            ". Its opt-out needs a reason: `none — <reason>`"
        }
        _ => "",
    }
}

pub fn spent_read(path: &str) -> String {
    format!(
        "{} was read, but an earlier tick spent that; read it again",
        quote(path)
    )
}

pub fn spent_failure(command: &str) -> String {
    format!(
        "{} failed as asked, but an earlier tick spent that; run it again",
        code(command)
    )
}

pub fn deeper_read(path: &str, glob: &str) -> String {
    format!(
        "a read of {}, but the `*` in {} stays within one folder; `**/` crosses folders",
        quote(path),
        quote(glob)
    )
}

pub fn other_reads(paths: &[String]) -> String {
    format!(
        "reads of other files ({})",
        list(paths.iter().map(|path| quote(path)), ", ")
    )
}

pub fn other_run(command: &str, dir: &str) -> String {
    format!("a run of `{}` in {}", quote(command), quote(dir))
}

pub fn flawed_run(command: &str, flaw: &Flaw) -> String {
    let what = match flaw {
        Flaw::Failed => "failed; fix the failure and run it again".into(),
        Flaw::NoTests => "ran no test; choose tests that exist and are not skipped".into(),
        Flaw::NoCount => {
            "passed, but printed no count of tests run; have it print its usual summary, \
            or if it has none, add it to `[gate] commands` in .gainsay.toml"
                .into()
        }
        Flaw::Cached => {
            "ran no test, since Gradle found them up to date; add `--rerun-tasks`".into()
        }
        Flaw::Elsewhere(place) => format!("tested {}; run this project's own tests", quote(place)),
        Flaw::Spent => "passed, but an earlier tick spent that; run it again".into(),
        Flaw::Stale(path) => format!(
            "passed, but {} has changed since; run it again, in a command of its own",
            quote(path)
        ),
        Flaw::Hidden(why) => {
            let by = match why {
                Hidden::Pipe => "a pipe",
                Hidden::Or => "`||`",
                Hidden::LaterCommand => "a later command",
                Hidden::Background => "running in the background",
                Hidden::Timeout => "a timeout",
                Hidden::Construct => "the shell code around it",
            };
            let how = match why {
                Hidden::Timeout => "with a longer timeout",
                Hidden::Background => "in the foreground",
                _ => "with nothing after it",
            };
            format!(
                "had its exit status hidden by {by}, with no whole summary of passing tests to go by; rerun it plainly, {how}"
            )
        }
    };
    format!("`{}` {what}", quote(command))
}

fn details(unmet: &[Unmet]) -> String {
    let detail = |Unmet {
                      task,
                      needs,
                      seen,
                      way_out,
                  }: &Unmet| {
        let way_out = way_out.map_or(String::new(), |advice| format!("  {advice}\n"));
        format!("{task}\n  Needs: {needs}.\n  Seen: {seen}.\n{way_out}")
    };
    let mut text: String = unmet.iter().take(MOST_TASKS).map(detail).collect();
    if unmet.len() > MOST_TASKS {
        text += &format!(
            "And {} without evidence.\n",
            count(unmet.len() - MOST_TASKS, "more task")
        );
    }
    text
}

pub fn refused(unmet: &[Unmet]) -> String {
    format!(
        "Tick refused: no evidence for {}Get the evidence, then make this edit again.",
        details(unmet)
    )
}

pub fn unmatched(unmet: &[Unmet]) -> String {
    let tasks = if unmet.is_empty() {
        String::new()
    } else {
        format!("There is no evidence for {}", details(unmet))
    };
    format!(
        "Edit refused: the text to replace is not in the plan as written, so the edit may tick any task.\n\
         {tasks}Read the plan again and copy the text exactly."
    )
}

pub fn ticked_by_shell(unmet: &[Unmet]) -> String {
    format!(
        "That command ticked a task without evidence: {}{PUT_RIGHT}",
        details(unmet)
    )
}

const PUT_RIGHT: &str =
    "The plan was left as it is. Untick the task, get its evidence, then tick it with an edit.";

pub fn before_stopping(tasks: &[String]) -> String {
    let tasks = list(tasks.iter().cloned(), ", ");
    format!(
        "Still ticked without evidence: {tasks}.\n{PUT_RIGHT} If you cannot, tell the user that it is unverified."
    )
}

pub fn left_unevidenced(tasks: &[String]) -> String {
    let tasks = list(tasks.iter().cloned(), ", ");
    format!("gainsay: ticked without evidence: {tasks}.")
}

/// The kind of evidence in the turn's summary, after its place in that sentence.
pub fn kind_of(basis: &Basis) -> (u8, &'static str) {
    match basis {
        Basis::Run(_) => (0, "on a passing run"),
        Basis::Failure(_) => (1, "on a failing test, as asked"),
        Basis::Read(_) => (2, "on reads alone"),
        Basis::Wrote(_) => (3, "on a written document"),
        Basis::OptOut(_) => (4, "on an opt-out"),
        Basis::Commit | Basis::Missing => (5, "without evidence"),
    }
}

/// Sums up a turn's ticks: how many are of each of the `kinds`, and how many `shared` one piece.
pub fn turn(tasks: usize, kinds: &[(usize, &str)], shared: Option<(usize, &Basis)>) -> String {
    let kinds: Vec<String> = kinds
        .iter()
        .map(|(n, kind)| format!("{n} {kind}"))
        .collect();
    let mut text = format!(
        "gainsay: {} ticked: {}.",
        count(tasks, "task"),
        kinds.join(", ")
    );
    let piece = match shared {
        Some((n, Basis::Read(path))) => Some((n, format!("read of {}", quote(path)))),
        Some((n, Basis::Wrote(path))) => Some((n, format!("write of {}", quote(path)))),
        Some((n, Basis::Run(run) | Basis::Failure(run))) => {
            Some((n, format!("run of {}", code(run))))
        }
        _ => None,
    };
    if let Some((sharing, piece)) = piece {
        text += &format!("\n{sharing} of them share one {piece}.");
    }
    text + "\n`evidence-tracker status` shows each."
}

pub fn opt_outs(tasks: &[(String, String)]) -> Option<String> {
    let line = |(task, reason): &(String, String)| {
        format!("{task} opts out of evidence: {}", quote(reason))
    };
    (!tasks.is_empty()).then(|| format!("gainsay: {}", list(tasks.iter().map(line), "; ")))
}

pub fn cannot_judge(path: &str, error: &anyhow::Error) -> String {
    format!(
        "Edit refused: the evidence gate cannot judge this edit to {}: {}\n\
         Put that right and try again, or tell the user.",
        one_line(path),
        shorten(&format!("{error:#}"), 600).trim_end(),
    )
}

pub fn cannot_judge_command(path: &str, error: &anyhow::Error) -> String {
    format!(
        "That command may have ticked a task in {}, and the evidence gate cannot judge it: {}\n\
         Untick what it ticked, or tell the user.",
        one_line(path),
        shorten(&format!("{error:#}"), 600).trim_end(),
    )
}
