//! Reads a run that wrote no report: its exit status, and the tests that its output names.

use lazy_regex::regex;
use regex::Regex;

use super::{Pick, Printed, Tests, diagnosis};
use crate::prove::outcome::{Blame, Case, Reading, Status};
use crate::sys::process::Ending;

/// The most lines of output kept for one case.
const SHOWN: usize = 60;

pub fn read(printed: &Printed, tests: &Tests) -> Reading {
    let output = printed.all();
    let mut cases = named_cases(&output);
    if printed.succeeded() {
        cases.retain(|case| case.status == Status::Passed);
        if cases.is_empty() && !says_none_ran(&output) {
            cases.push(Case::new(Case::WHOLE_RUN, Status::Passed, ""));
        }
        return Reading::Ran(cases);
    }
    // The shell could not find the program, or could not start it.
    if matches!(printed.ending, Ending::Exited(126 | 127)) {
        return Reading::Unbuilt(Blame::Project, output);
    }
    match diagnosis::status(&output, tests) {
        Status::Unbuilt(blame) if cases.is_empty() => Reading::Unbuilt(blame, output),
        Status::TimedOut if tests.pick != Pick::Suite => stopped(cases, output),
        _ if cases.is_empty() && says_none_ran(&output) => Reading::Ran(cases),
        _ => printed.with_crash(cases, &output),
    }
}

fn says_none_ran(output: &str) -> bool {
    let none = regex!(
        r"(?mi)^1\.\.0\b|^\s*0 passing|no tests (ran|found|to run)|^Ran 0 tests|^0 (examples|runs)|No test files found"
    );
    // mocha says "0 passing" also when all that ran failed.
    none.is_match(output) && !regex!(r"(?m)^\s*[1-9]\d* failing").is_match(output)
}

/// A run in which a test timed out. Only a failed assertion is sure to be no result of that: Node
/// also fails the suite around such a test.
fn stopped(mut cases: Vec<Case>, output: String) -> Reading {
    for case in &mut cases {
        if case.status == Status::Failed && !case.output.contains("AssertionError") {
            case.status = Status::TimedOut;
        }
    }
    if cases.iter().any(|case| case.status == Status::TimedOut) {
        Reading::Ran(cases)
    } else {
        Reading::TimedOut(output)
    }
}

/// The results in TAP, and in the one-line forms of cargo, Go, pytest and unittest.
pub fn named_cases(output: &str) -> Vec<Case> {
    let tap = regex!(r"^\s*(not )?ok \d+ ?(?:- )?(.*)");
    let not_run = regex!(r"(?i)# (SKIP|TODO)");
    let failed =
        regex!(r"^(?:test (\S+) \.\.\. FAILED|--- FAIL: (\S+)|(?:FAILED|FAIL:|ERROR:) ([^\s(]+))");
    let passed = regex!(r"^(?:test (\S+) \.\.\. ok|--- PASS: (\S+)|(\S+::\S+) PASSED)");
    let lines: Vec<&str> = output.lines().collect();
    let (mut cases, mut title) = (Vec::new(), "");
    for (at, line) in lines.iter().enumerate() {
        if let Some(found) = tap.captures(line).filter(|_| !not_run.is_match(line)) {
            let name = format!("{title} {}", &found[2]);
            let name = name.trim_start_matches(['#', ' ']);
            let details = lines[at + 1..].iter().take(SHOWN).copied();
            let mut shown = vec![title, line];
            shown.extend(details.take_while(|line| line.starts_with(' ')));
            let status = found.get(1).map_or(Status::Passed, |_| Status::Failed);
            cases.push(Case::new(name, status, shown.join("\n")));
        } else if line.starts_with("# ") {
            title = line;
        } else if let Some(name) = first_group(failed, line) {
            let end = &lines[lines.len().saturating_sub(SHOWN)..];
            cases.push(Case::new(name, Status::Failed, end.join("\n")));
        } else if let Some(name) = first_group(passed, line) {
            cases.push(Case::new(name, Status::Passed, ""));
        }
    }
    cases
}

fn first_group<'a>(pattern: &Regex, line: &'a str) -> Option<&'a str> {
    let found = pattern.captures(line)?.iter().skip(1).flatten().next();
    found.map(|group| group.as_str())
}
