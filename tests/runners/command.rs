//! JUnit XML from a `[prove] command`.

use crate::common::Project;
use crate::support::{Versions, claim, expect, gainsay};

/// Runs each `check NAME COMMAND…` in a file, prints nothing, and writes a report to `$2`.
const FRAMEWORK: &str = r#". ./calc.sh
check() {
    name=$1; shift
    "$@" && result= || { result='<failure message="wrong sum"/>'; status=1; }
    echo "<testcase name='$name'>$result</testcase>"
}
skip() { echo "<testcase name='$1'><skipped/></testcase>"; }
mkdir -p "$(dirname "$2")"
{ echo '<testsuite>'; . "./$1"; echo '</testsuite>'; } >"$2"
exit "${status:-0}"
"#;

#[test]
fn a_report_tells_the_new_test_from_old_failures_wherever_it_is_written() {
    for command in ["sh run {test} {junit}", "sh run {test} out/report.xml"] {
        let stale = "<testsuite><testcase name='old'><failure/></testcase></testsuite>";
        let project = Project::with(&[
            (
                ".gainsay.toml",
                &format!("[prove]\ncommand = '{command}'\n"),
            ),
            ("run", FRAMEWORK),
            ("calc.sh", "two() { echo 2; }\n"),
            ("tests/calc.sh", "check red false\n"),
            ("tests/fixtures/report.xml", stale),
        ]);
        project.write("calc.sh", "two() { echo 3; }\n");
        let claims = [
            claim(
                "introduced",
                "tests/calc.sh",
                "check two test \"$(two)\" = 2",
            )
            .showing("wrong sum"),
            claim("inconclusive", "tests/new.sh", "skip two").showing("no test"),
        ];
        expect(
            gainsay(&project, Versions::Pinned),
            command,
            "calc.sh",
            &claims,
        );
    }
}
