//! Compares a test's runs, and words what they amount to.

use std::collections::HashSet;

use super::outcome::{Blame, Case, Outcome, Reading, Status};
use super::proof::Inquiry;
use super::sides::words;
use crate::model::finding::ProofResult;

pub type Verdict = (ProofResult, String);

pub fn inconclusive(reason: impl Into<String>) -> Verdict {
    (ProofResult::Inconclusive, reason.into())
}

/// Returns true if at least one test ran, and all that ran passed.
pub fn is_pass(reading: &Reading) -> bool {
    reading.outcome() == Outcome::Passed
}

/// Returns true if a test that failed in `head` passes in `other`.
pub fn clears(other: &Reading, head: &Reading, picks_tests: bool) -> bool {
    // A command's results may be single assertions, which need not recur from run to run.
    let other = match picks_tests {
        true => without_controls(other, head),
        false => other.clone(),
    };
    // Names can repeat, as assertions do in TAP, so one that also failed does not count as passing.
    let red = other.names(|status| status != Status::Passed);
    let green = other.names(|status| status == Status::Passed);
    let mut failing = head.failed().into_iter();
    is_pass(&other) || failing.any(|name| green.contains(&name) && !red.contains(&name))
}

/// Returns true if `again` went wrong as `first` did.
pub fn fails_alike(again: &Reading, first: &Reading) -> bool {
    match first {
        Reading::Ran(_) => {
            let failed = again.failed();
            first.failed().iter().all(|name| failed.contains(name))
        }
        _ => again.outcome() == first.outcome(),
    }
}

/// The verdict when a run on `side` neither passed nor failed.
pub fn undecided(reading: &Reading, side: &str) -> Option<Verdict> {
    Some(inconclusive(match reading {
        Reading::Ran(cases) if !cases.is_empty() => return None,
        Reading::Ran(_) => format!("no test matched on {side}"),
        Reading::Unbuilt(Blame::Test, _) => {
            format!("the test did not build on {side}, or stopped before it checked anything")
        }
        Reading::Unbuilt(Blame::Project, _) => {
            format!("the project did not build on {side}, or lacks a dependency")
        }
        Reading::TimedOut(_) => format!("the test timed out on {side}"),
        Reading::Unclear(reason, _) => format!("on {side}, {reason}"),
        Reading::NotRun(reason) if side == "head" => {
            return Some((ProofResult::NotRun, reason.clone()));
        }
        Reading::NotRun(reason) => format!("it fails on head, but was not run on {side}: {reason}"),
    }))
}

/// The verdict when `later`, a repeat on `side`, disagrees with the first run there.
pub fn unsteady(later: &Reading, side: &str) -> Verdict {
    match later {
        Reading::NotRun(reason) => inconclusive(format!(
            "the test could not be repeated on {side}: {reason}"
        )),
        _ => inconclusive(format!(
            "the test is flaky on {side}: it fails in some runs and not in others"
        )),
    }
}

/// The verdict on a test that fails on head, has no repair, and does not pass on base.
pub fn needs_a_repair(base: &Reading) -> Verdict {
    let on_base = match (base, undecided(base, "base")) {
        (_, None) => "fails on base too".to_owned(),
        (Reading::NotRun(reason), _) => format!("was not run on base ({reason})"),
        (_, Some((_, why))) => format!("does not pass on base ({why})"),
    };
    inconclusive(format!(
        "the test fails on head and {on_base}, so it was never seen to pass; a repair that makes it pass would settle it"
    ))
}

pub fn introduced(head: &Reading) -> Verdict {
    let reason = match head {
        Reading::Unbuilt(..) => {
            "the test passes on base, and on head what it calls is gone or takes other arguments"
        }
        Reading::TimedOut(_) => "the test times out on head and passes on base",
        _ => "the test fails on head and passes on base",
    };
    (ProofResult::Introduced, reason.to_owned())
}

/// The verdict on a test that passes with the repair and not on base. The bug is proved either
/// way; `base` only says how old it is.
pub fn proved_by_repair(inquiry: &Inquiry, base: &Reading) -> Verdict {
    let fails_there = match base {
        Reading::TimedOut(_) => inquiry.timed_out(),
        _ => matches!(base, Reading::Ran(_)),
    };
    let (result, on_base) = if base_lacks_the_code(inquiry, base) {
        (ProofResult::NewCode, "base lacks the code it calls")
    } else if fails_there && !base.output().is_empty() {
        let why = "it fails on base too: an old bug, or a case that the change misses";
        (ProofResult::PreExisting, why)
    } else if cites_added_lines(inquiry) {
        let why = "base gives no result, and the change wrote the cited lines";
        (ProofResult::NewCode, why)
    } else {
        let why = "base gives no result, and the cited lines are older than the change";
        (ProofResult::PreExisting, why)
    };
    let reason = format!("the test fails on head and passes with the repair; {on_base}");
    (result, reason)
}

/// Returns true if the cited file is new, or base complains of a name that the change brought in.
fn base_lacks_the_code(inquiry: &Inquiry, base: &Reading) -> bool {
    let Inquiry { sides, job, .. } = inquiry;
    if base.lacks_a_name() {
        return true;
    }
    let (on_base, on_head) = (said(base), said(inquiry.on_head.reading()));
    if on_base == on_head {
        return false;
    }
    let mut cited = inquiry.evidence.cited.iter();
    if cited.all(|at| !sides.base.has(&at.path)) {
        return true;
    }
    let code = &job.snippet.code;
    let new_names: HashSet<&str> = words(code).filter(|word| sides.is_new(word)).collect();
    let mut complaints = on_base.lines().map(str::trim);
    complaints.any(|line| {
        !on_head.contains(line)
            && !code.contains(line)
            && words(line).any(|word| new_names.contains(word))
    })
}

/// A run's output without the path of its copy, which differs between the sides.
fn said(reading: &Reading) -> String {
    let copy = lazy_regex::regex!(r"/[^\s'\x22(]*?/tree/");
    copy.replace_all(&reading.output(), "").into_owned()
}

fn cites_added_lines(inquiry: &Inquiry) -> bool {
    inquiry.evidence.cited.iter().any(|at| {
        let added = inquiry.sides.added.get(&at.path);
        let mut added = added.into_iter().flat_map(|text| text.lines());
        added.any(|line| at.excerpt.lines.iter().any(|own| own.trim() == line.trim()))
    })
}

/// `base` without the tests that passed on `head`, which cannot vouch for one that base skipped.
fn without_controls(base: &Reading, head: &Reading) -> Reading {
    let (passed, failed) = (head.names(|status| status == Status::Passed), head.failed());
    let crashed = failed
        .iter()
        .any(|name| name == Case::WHOLE_RUN || name == Case::LOADING);
    let counts = |case: &&Case| failed.contains(&case.name) || !passed.contains(&case.name);
    match base {
        Reading::Ran(cases) if !crashed => {
            Reading::Ran(cases.iter().filter(counts).cloned().collect())
        }
        _ => base.clone(),
    }
}

/// `reading` without the failures that `before`, a run without the new test, had too. A test that
/// `passes_silently` adds no result of its own when it holds.
pub fn without_known_failures(
    reading: Reading,
    before: &Reading,
    passes_silently: bool,
) -> Reading {
    let is_red = |status| matches!(status, Status::Failed | Status::TimedOut);
    let mut known = before.names(is_red);
    let counts_tests = before
        .cases()
        .iter()
        .any(|case| case.name != Case::WHOLE_RUN);
    if counts_tests && !passes_silently && known.is_empty() && reading.cases() == before.cases() {
        // The command never came to the new test, which is not the same as its passing.
        return Reading::Ran(Vec::new());
    }
    if known.is_empty() || reading.names(is_red).is_empty() {
        return reading;
    }
    let output = reading.output();
    let ran_more = reading.cases().len() > before.cases().len();
    let is_new = |case: &&Case| {
        let same = known
            .iter()
            .position(|name| is_red(case.status) && *name == case.name);
        same.map(|at| known.swap_remove(at)).is_none()
    };
    let rest = Reading::Ran(reading.cases().iter().filter(is_new).cloned().collect());
    if ran_more || !rest.names(is_red).is_empty() {
        return rest;
    }
    let reason = "other tests already fail, and this runner cannot run the new one alone";
    Reading::Unclear(reason.to_owned(), output)
}

#[cfg(test)]
mod tests {
    use super::*;
    use Status::{Failed, Passed};

    fn ran(cases: &[(&str, Status)]) -> Reading {
        Reading::Ran(
            cases
                .iter()
                .map(|&(name, status)| Case::new(name, status, ""))
                .collect(),
        )
    }

    #[test]
    fn only_a_pass_of_the_test_that_failed_clears_it() {
        let head = ran(&[("a", Failed), ("control", Passed)]);
        let cases = [
            (ran(&[("a", Passed)]), true),
            (ran(&[("a", Passed), ("b", Failed)]), true),
            (ran(&[("a", Failed), ("b", Passed)]), false),
            (ran(&[("a", Failed), ("a", Passed)]), false),
            (ran(&[("control", Passed)]), false),
            (ran(&[]), false),
            (Reading::Unbuilt(Blame::Test, String::new()), false),
            (Reading::TimedOut(String::new()), false),
        ];
        for (other, expected) in cases {
            assert_eq!(clears(&other, &head, true), expected, "{other:?}");
        }
    }

    #[test]
    fn the_same_failure_reads_the_same_on_both_sides() {
        let on = |side| said(&Reading::TimedOut(format!("at f (/s/{side}/tree/x.js:1)")));
        assert_eq!([on("a"), on("b")], ["at f (x.js:1)"; 2]);
    }

    #[test]
    fn a_test_that_the_command_never_ran_has_not_passed() {
        let same = ran(&[("old", Passed)]);
        assert_eq!(without_known_failures(same.clone(), &same, false), ran(&[]));
    }

    #[test]
    fn an_old_failure_is_neither_blamed_on_the_new_test_nor_hides_it() {
        let before = ran(&[("old", Failed)]);
        let rest = |cases| without_known_failures(ran(cases), &before, false);
        assert_eq!(rest(&[("old", Failed), ("new", Failed)]).failed(), ["new"]);
        assert_eq!(
            rest(&[("old", Failed), ("new", Passed)]),
            ran(&[("new", Passed)])
        );
        assert!(matches!(rest(&[("old", Failed)]), Reading::Unclear(..)));
    }
}
