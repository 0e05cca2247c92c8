//! The prover: a model that writes tests for the worst findings, and sees what they do.

use serde_json::Value;

use crate::common::{Project, assert_contains, assert_lacks, run};
use crate::support::{Checked, gainsay, repair};

const WRONG: &str = "def top(xs): return min(xs)";
const TEST: &str =
    "```python\n# test_x.py\nimport cart\ndef test_a(): assert cart.top([1, 2]) == 2\n```\n";

fn project() -> Project {
    let project = Project::with(&[("cart.py", "")]);
    project.write(
        "cart.py",
        format!("{WRONG}\ndef low(xs): return xs[0]\ndef mid(xs): return xs[1]\n"),
    );
    project
}

fn finding(path: &str, line: u32, summary: &str, priority: &str) -> String {
    format!(
        "DEFECT: {path}:{line}\nSummary: {summary}\nPriority: {priority}\nExpected: right\nActual: wrong\nReproducer: call it\n\n"
    )
}

fn mends() -> String {
    repair("cart.py", WRONG, "def top(xs): return max(xs)")
}

/// Gives each job the next answer. Returns the report, and the text of the prover's jobs.
fn review(project: &Project, flags: &[&str], answers: &[&str]) -> (Checked, Vec<String>) {
    let json = |args: &[&str]| -> Value {
        let ran = run(gainsay(project).args(args).args(["--format", "json"]), "");
        ran.expect_code(0).json()
    };
    let (mut state, mut briefs) = (json(&[&["start"], flags].concat()), Vec::new());
    for answer in answers {
        let id = state["jobs"][0]["id"]
            .as_str()
            .expect("a job for each answer");
        briefs.push(run(gainsay(project).args(["job", id]), "").stdout);
        run(gainsay(project).args(["submit", id]), answer).expect_code(0);
        state = json(&["next"]);
    }
    assert_eq!(state["outcome"], "findings", "{state:#}");
    (Checked(state), briefs.split_off(1))
}

#[test]
fn it_takes_the_worst_findings_together_and_learns_from_the_real_output() {
    let found = [
        finding("cart.py", 2, "low needs a server", "P2"),
        finding("cart.py", 1, "top is the least", "P0"),
        finding("cart.py", 3, "mid is a trifle", "P3"),
    ];
    let first = format!(
        "FINDING 1\n{}\nFINDING 2\nDecision: cannot-show\nReason: it needs PostgreSQL\n",
        TEST.replace("cart.top", "cart.best")
    );
    let (second, third) = (
        format!("FINDING 1\n{TEST}"),
        format!("FINDING 1\n{}", mends()),
    );
    let (report, briefs) = review(&project(), &[], &[&found.concat(), &first, &second, &third]);
    assert_contains(&briefs[0], "low needs a server");
    assert_lacks(&briefs[0], "mid is a trifle");
    assert_contains(&briefs[1], "has no attribute 'best'");
    assert_lacks(&briefs[1], "low needs a server");
    assert_contains(&briefs[2], "a repair that makes it pass");

    assert_eq!(report.text("top is the least", "proof"), "new-code");
    assert_eq!(report.claim("top is the least")["repair"]["verified"], true);
    assert_eq!(report.text("low needs a server", "proof"), "not-run");
    assert_contains(
        report.text("low needs a server", "proof_reason"),
        "PostgreSQL",
    );
    assert_eq!(report.0["calls"], 4);
}

#[test]
fn when_it_fails_the_findings_stay_as_they_were() {
    let found = finding("cart.py", 1, "bug", "P1");
    let [passes, wrong, again] =
        [1, 8, 9].map(|n| TEST.replace("== 2", &format!("== {n}")) + &mends());
    for answers in [
        &[&*found, "I got lost."][..],
        &[&found, &passes, &wrong, &again],
    ] {
        let (report, _) = review(&project(), &[], answers);
        let finding = report.claim("bug");
        assert_eq!(finding["proof"], "not-run");
        assert!(finding["test"].is_null() && finding["repair"].is_null());
    }
}

#[test]
fn it_is_not_called_where_it_may_not_be_or_no_test_can_run() {
    let found = finding("cart.py", 1, "bug", "P0");
    for flags in [&["--no-run"][..], &["--max-calls", "1"]] {
        assert_eq!(review(&project(), flags, &[&found]).0.0["calls"], 1);
    }
    let no_runner = Project::with(&[("cart.lua", "a\n")]);
    no_runner.write("cart.lua", "b\n");
    review(&no_runner, &[], &[&finding("cart.lua", 1, "bug", "P0")]);

    let uninstalled = Project::with(&[
        ("cart.py", "import absent\n"),
        ("test_cart.py", "import cart\ndef test_a(): pass\n"),
    ]);
    uninstalled.write("cart.py", format!("{WRONG}\nimport absent\n"));
    review(&uninstalled, &[], &[&found]);
}
