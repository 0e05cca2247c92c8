//! Everything the gate says. Text from a plan or a command is cut short and kept to one line.

use super::judge::Unmet;
use super::shell::Hidden;
use crate::plan::{Requirement, Task, Tick};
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

pub fn needs(requirement: &Requirement, require: Require) -> String {
    let code = |command: &String| format!("`{}`", quote(command));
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
    // Any word may be a path, and any code span a command; only likely ones are worth showing.
    let has_extension = |word: &str| {
        word.rsplit_once('.')
            .is_some_and(|(name, end)| name.len() > 1 && end.starts_with(char::is_alphabetic))
    };
    let likely_path = |word: &&String| !word.contains([' ', '(', ']']) && has_extension(word);
    let commands = named
        .commands
        .iter()
        .filter(|command| command.contains(' ') || command.starts_with("./"));
    let runs = list(
        ["the tests".to_owned()]
            .into_iter()
            .chain(commands.map(code)),
        " or ",
    );
    let paths = named
        .paths
        .iter()
        .filter(likely_path)
        .map(|path| quote(path));
    let reads = list(["a test file".to_owned()].into_iter().chain(paths), " or ");
    match require {
        Require::Run => {
            format!("a passing run of {runs} ([gate] require = \"run\", so reads do not count)")
        }
        Require::Any => format!("a read of {reads}, or a passing run of {runs}"),
    }
}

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
        Flaw::Failed => "failed".into(),
        Flaw::NoTests => "ran no test".into(),
        Flaw::NoCount => {
            "passed, but printed no count of tests run; rerun it plainly, with its output shown"
                .into()
        }
        Flaw::Spent => "passed, but an earlier tick spent that; run it again".into(),
        Flaw::Stale(path) => format!(
            "passed, but {} has changed since; run it again",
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
            format!(
                "had its exit status hidden by {by}; rerun it plainly, on its own and to the end"
            )
        }
    };
    format!("`{}` {what}", quote(command))
}

fn details(unmet: &[Unmet]) -> String {
    let detail = |Unmet { task, needs, seen }: &Unmet| {
        format!("{task}\n  Needs: {needs}.\n  Seen: {seen}.\n")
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
    format!("gainsay: ticked without evidence: {tasks}. See `evidence-tracker status`.")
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
