//! `--security-audit`.

use crate::common::{Project, assert_contains, assert_lacks};
use crate::{Run, each, list};

const ONLY: [&str; 2] = ["--security-audit", "--audit-only"];

pub const FINDING: &str = "VULNERABILITY: pack.py:4
Tier: 3
Summary: a file name is run by a shell
Quote: os.system(\"gzip \" + name)
Exploit: a name of `a; touch owned`
";
pub const TWO_TIERS: &str = "NO ISSUES FOUND\nReviewed: pack.py\nTier 1: crosses no such boundary\nTier 3: quoted (pack.py:4)\n";

pub fn project() -> Project {
    let project = Project::with(&[("README.md", "packs\n")]);
    let code = "import os\n\ndef pack(name):\n    os.system(\"gzip \" + name)\n";
    project.write("pack.py", code);
    project
}

#[test]
fn the_auditors_join_the_reviewer_or_stand_alone() {
    let project = project();
    let both = Run::start(&project, &["--security-audit", "--test-audit"]);
    let all = ["adversarial-reviewer", "security-auditor", "test-engineer"];
    assert_eq!(each(&both.jobs, "role"), all);
    let alone = Run::start(&project, &ONLY);
    assert_eq!(each(&alone.jobs, "role"), ["security-auditor"]);
    assert_contains(&alone.text(0), "     4 +    os.system");
    let refused = project.gainsay(&["start", "--audit-only"]).expect_code(2);
    assert_contains(&refused.stderr, "--security-audit");
}

#[test]
fn a_finding_without_its_tier_or_its_exploit_is_dropped() {
    let project = project();
    let run = Run::start(&project, &ONLY);
    let no_tier = FINDING.replace("Tier: 3\n", "");
    assert_contains(&run.rejection(&no_tier), "needs `Tier:`");

    let no_exploit = FINDING.replace("Exploit: a name of `a; touch owned`\n", "");
    let older = "VULNERABILITY pack.py:4 [Tier 3 — System execution]\nHow it is exploited: `; id`";
    let report = run.answered(&format!("{no_exploit}\n{older}"));
    assert_eq!(each(list(&report, "findings"), "reproducer"), ["`; id`"]);
    assert_eq!(report["findings"][0]["tier"], 3);
    assert_eq!(each(list(&report, "dropped"), "reason"), ["malformed"; 2]);
}

#[test]
fn an_all_clear_must_account_for_all_three_tiers() {
    let project = project();
    let run = Run::start(&project, &ONLY);
    assert_contains(&run.rejection(TWO_TIERS), "Tier 2, persistence");
    let report = run.answered(&format!("{TWO_TIERS}Tier 2: crosses no such boundary\n"));
    assert_eq!(report["outcome"], "clean");
    assert_eq!(report["tiers"][1]["account"], "crosses no such boundary");
    for account in ["I ran short of time", "locked (pack.py:99)"] {
        let answer = format!("{TWO_TIERS}Tier 2: {account}\n");
        assert_contains(&Run::start(&project, &ONLY).rejection(&answer), "Tier 2");
    }

    let stubborn = Run::start(&project, &ONLY);
    stubborn.rejection(TWO_TIERS);
    stubborn.rejection(TWO_TIERS);
    let shown = project.gainsay(&["next", &stubborn.id]).expect_code(3);
    assert_lacks(&shown.stdout, "NO ISSUES FOUND");
}

#[test]
fn with_no_model_the_report_says_that_no_auditor_read_the_change() {
    let shown = project().gainsay(&["review", "--security-audit"]);
    assert_contains(&shown.expect_code(0).stdout, "No auditor read the change");
}

#[test]
fn labels_are_read_in_a_wrapped_answer_but_not_in_its_test() {
    let project = Project::with(&[("a.go", "package a\n")]);
    project.write(
        "a.go",
        "package a\n\nfunc Run(j Job) { shell(j.Payload) }\n",
    );
    let answer = "````\nVULNERABILITY: a.go:3\nSummary: the payload reaches a shell\n\
                  Quote: func Run(j Job) { shell(j.Payload) }\n**Tier:** 3 (system execution)\n\
                  Attack vector: a payload of `; id`\n```go\n// a_test.go\npackage a\n\n\
                  func TestRun(t *testing.T) {\n\tRun(Job{\n\t\tPayload: \"; id\",\n\t})\n\tt.Fatal()\n}\n```\n````\n";
    let args = ["--security-audit", "--audit-only", "--no-run"];
    let report = Run::start(&project, &args).answered(answer);
    let finding = &report["findings"][0];
    assert_eq!(finding["tier"], 3);
    assert_contains(&finding["test"].to_string(), "Payload: ");
}

#[test]
fn an_auditor_that_cannot_review_is_not_asked_again() {
    let project = project();
    let run = Run::start(&project, &ONLY);
    let answer = format!("{TWO_TIERS}CANNOT REVIEW: the storage layer is elsewhere\n");
    run.submit(0, &answer).expect_code(0);
    let shown = project.gainsay(&["next", &run.id]).expect_code(3);
    assert_contains(&shown.stdout, "the storage layer is elsewhere");
}
