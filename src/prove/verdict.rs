//! Decides what a test's runs on head and base amount to.

use std::sync::LazyLock;

use regex::Regex;

use super::outcome::{Blame, Case, Reading, Status};
use super::output::pattern;
use crate::model::finding::ProofResult;

pub type Verdict = (ProofResult, String);

pub fn inconclusive(reason: impl Into<String>) -> Verdict {
    (ProofResult::Inconclusive, reason.into())
}

pub fn broke_a_caller() -> Verdict {
    let reason =
        "the test passes on base, and on head what it calls is gone or takes other arguments";
    (ProofResult::Introduced, reason.to_owned())
}

/// The verdict when a run on `side` neither passed nor failed.
pub fn undecided(reading: &Reading, side: &str) -> Option<Verdict> {
    Some(inconclusive(match reading {
        Reading::Ran(cases) if !cases.is_empty() => return None,
        Reading::Ran(_) => format!("no test matched on {side}"),
        Reading::Unbuilt(Blame::Test, _) => format!("the test did not build on {side}"),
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

/// The verdict when a test failed for want of something that the sandbox withholds. A test
/// whose `code` names such an error is simulating it.
pub fn stopped_by_sandbox(output: &str, code: &str) -> Option<Verdict> {
    static WITHHELD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            "(?i)network is unreachable|ENETUNREACH|EAI_AGAIN|failure in name resolution|read-only file system|(listen|connect) EACCES|(bind|connect): permission denied",
        )
    });
    let reason = "the test needs the network, or to write outside its copy";
    (WITHHELD.is_match(output) && !WITHHELD.is_match(code)).then(|| inconclusive(reason))
}

/// `failing` are the tests that failed in each of `runs` runs on head.
pub fn against_base(failing: &[String], runs: usize, base: &Reading) -> Verdict {
    let times = if runs == 2 {
        "twice".to_owned()
    } else {
        format!("{runs} times")
    };
    let on_base = |status| {
        let mut cases = base.cases().iter();
        cases.any(|case| case.status == status && failing.contains(&case.name))
    };
    let lacks_code =
        matches!(base, Reading::Unbuilt(Blame::Test, _)) || on_base(Status::Unbuilt(Blame::Test));
    let all_pass =
        !base.cases().is_empty() && base.names(|status| status != Status::Passed).is_empty();
    // Names can repeat, as assertions do in TAP, so one that also failed does not count as passing.
    let red = base.names(|status| status != Status::Passed);
    let passes =
        |name: &String| !red.contains(name) && base.cases().iter().any(|case| case.name == *name);
    if all_pass || failing.iter().any(passes) {
        (
            ProofResult::Introduced,
            format!("the test fails {times} on head and passes on base"),
        )
    } else if lacks_code {
        (
            ProofResult::NewCode,
            format!("the test fails {times} on head, and base lacks the code it calls"),
        )
    } else if let Some(verdict) = undecided(base, "base") {
        verdict
    } else if on_base(Status::TimedOut) {
        inconclusive("the test timed out on base")
    } else if red.iter().any(|name| name.ends_with(Case::LOADING)) {
        inconclusive("the test fails on head, and on base its file does not load")
    } else {
        (
            ProofResult::PreExisting,
            "the test fails on head and on base: an old bug, or a case that the change misses"
                .to_owned(),
        )
    }
}

/// `base` without the tests that passed on `head`, which cannot vouch for one that base skipped.
pub fn without_controls(base: &Reading, head: &Reading) -> Reading {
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
    use ProofResult::{Inconclusive, Introduced, NewCode, PreExisting};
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
    fn base_decides_between_the_results() {
        let unbuilt = |blame| Reading::Unbuilt(blame, String::new());
        let cases = [
            (ran(&[("a", Passed)]), Introduced),
            (ran(&[("a", Passed), ("b", Failed)]), Introduced),
            (ran(&[("a", Failed), ("b", Passed)]), PreExisting),
            (ran(&[("a", Failed), ("a", Passed)]), PreExisting),
            (unbuilt(Blame::Test), NewCode),
            (unbuilt(Blame::Project), Inconclusive),
            (ran(&[]), Inconclusive),
            (ran(&[("a", Status::TimedOut), ("b", Failed)]), Inconclusive),
            (ran(&[(Case::LOADING, Failed)]), Inconclusive),
            (Reading::TimedOut(String::new()), Inconclusive),
            (Reading::NotRun("no time".to_owned()), Inconclusive),
        ];
        for (base, expected) in cases {
            assert_eq!(
                against_base(&["a".to_owned()], 2, &base).0,
                expected,
                "{base:?}"
            );
        }
    }

    #[test]
    fn a_test_that_the_command_never_ran_has_not_passed() {
        let same = ran(&[("old", Passed)]);
        assert_eq!(without_known_failures(same.clone(), &same, false), ran(&[]));
    }

    #[test]
    fn a_failure_for_want_of_the_network_shows_nothing() {
        let stopped = stopped_by_sandbox("OSError: [Errno 101] Network is unreachable", "");
        assert_eq!(stopped.map(|verdict| verdict.0), Some(Inconclusive));
        assert_eq!(stopped_by_sandbox("AssertionError: 1 != 2", ""), None);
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
