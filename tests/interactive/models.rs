//! Scripted models: a main loop that does what the plugin's text says, and the agents.

use std::path::PathBuf;

use lazy_regex::{regex, regex_captures};
use serde_json::json;

use crate::common::Project;
use crate::host::{Reply, Request};
use crate::pager::{self, ALL_CLEAR, INVENTED_FINDING, TRUE_FINDING};

/// What the main loop says while its agents work, and after a report.
pub const WAITING: &str = "The agents are at work.";
pub const REPORTED: &str = "That is the whole report.";

/// Returns the command that a hook has just told the model to run.
pub fn told_to_run(request: &Request) -> Option<&str> {
    regex_captures!(r"Now run `(gainsay next [^`]*)`", &request.latest).map(|(_, command)| command)
}

pub fn dispatch(listing: &str) -> Option<Reply> {
    let line = regex!(r"  ([0-9a-f]{8}-j\d+)  (gainsay:[a-z-]+)  \(\w+\) *(.*)");
    line.is_match(listing).then(|| {
        let calls = line.captures_iter(listing).map(|job| {
            let input =
                json!({ "prompt": &job[1], "subagent_type": &job[2], "description": &job[3] });
            Reply::call("Agent", input)
        });
        calls.collect()
    })
}

/// Follows `plugin/driving.md`, and gives sub-agents' requests to `agents`.
pub fn obedient(mut agents: impl FnMut(&Request) -> Reply) -> impl FnMut(&Request) -> Reply {
    let mut report = None;
    move |request| {
        if !request.is_main() {
            return agents(request);
        }
        if let Some(text) = report.take() {
            return Reply::text(text);
        }
        if let Some(command) = told_to_run(request) {
            return Reply::bash(command);
        }
        if let Some(calls) = dispatch(&request.latest) {
            return calls;
        }
        let said = match &request.results[..] {
            [] => return Reply::text("Understood."),
            [first, ..] if first.text.contains("agent launched") => return Reply::text(WAITING),
            [first, ..] => &first.text,
        };
        let Some((text, input)) = said.split_once("ReportFindings input:\n") else {
            return Reply::text(format!("```\n{said}\n```\n{REPORTED}"));
        };
        report = Some(format!("```\n{text}\n```\n{REPORTED}"));
        let input = serde_json::from_str(input.lines().next().unwrap()).unwrap();
        Reply::call("ReportFindings", input)
    }
}

pub fn snapshot(request: &Request) -> Option<PathBuf> {
    let mut lines = request.prompt.lines();
    let found = lines.find(|line| line.starts_with('/') && line.contains("/snapshot"));
    found.map(PathBuf::from)
}

/// An agent that first uses each of its tools on the snapshot, and then gives `answer`.
pub fn after_reading(request: &Request, answer: &str) -> Reply {
    match snapshot(request) {
        Some(dir) if request.turn == 0 => Reply::read(&dir.join("src/pager.py"))
            .and(Reply::call(
                "Grep",
                json!({ "pattern": "def", "path": dir }),
            ))
            .and(Reply::call(
                "Glob",
                json!({ "pattern": "**/*.py", "path": dir }),
            )),
        _ => {
            let failed = request.results.iter().find(|result| result.is_error);
            assert!(failed.is_none(), "{failed:?}");
            Reply::text(answer)
        }
    }
}

/// A reviewer with one true finding and one invented.
pub fn reviewer(request: &Request) -> Reply {
    after_reading(request, &format!("{TRUE_FINDING}\n{INVENTED_FINDING}"))
}

/// The agents of a deep review in which one finder sees the pager's bug.
pub fn deep_agents(request: &Request) -> Reply {
    let sees_it = request.prompt.contains("\n### correctness\n");
    match request.agent.as_deref().unwrap() {
        "finder" if sees_it => after_reading(request, TRUE_FINDING),
        "finder" => Reply::text(ALL_CLEAR),
        role => after_reading(request, usual_answer(role)),
    }
}

pub fn usual_answer(role: &str) -> &'static str {
    match role {
        "merger" => "NO DUPLICATES",
        "scorer" => "CLAIM 1\nConfidence: 90\nImpact: 90\n",
        "refuter" => {
            "VERDICT: STANDS\nAt: src/pager.py:3\nQuote: return items[start:start + size + 1]"
        }
        "amplifier" => "Rule: a slice ends after its size\nNO SIBLINGS",
        "prover" => "FINDING 1\nDecision: cannot-show\nReason: not scripted",
        other => panic!("no answer for {other}"),
    }
}

/// The pager's change in a linked worktree, with the session in a subfolder. There the Bash sandbox
/// can write to no git directory.
pub fn linked_worktree() -> Project {
    let mut project = pager::project();
    project.git(&["worktree", "add", "-q", "../linked"]);
    project.root = project.outer.join("linked/src");
    project.write("pager.py", pager::BROKEN);
    project
}
