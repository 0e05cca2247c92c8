//! Clean is earned.

use serde_json::json;

use crate::common::{assert_contains, assert_lacks};
use crate::{broken_pager, check, finding, reasons};

const CLEAR: &str = "NO ISSUES FOUND\nReviewed: src/pager.py\nCategories checked: spec\n";

#[test]
fn an_all_clear_is_clean_only_for_what_it_names() {
    let project = broken_pager();
    assert_eq!(check(&project, CLEAR)["outcome"], "clean");

    project.write("docs/use.md", "Call page().\n");
    let report = check(&project, CLEAR);
    assert_eq!(report["outcome"], "incomplete");
    let files = json!([{"path": "docs/use.md", "reviewed": false}, {"path": "src/pager.py", "reviewed": true}]);
    assert_eq!(report["files"], files);
    assert_contains(&report["not_covered"].to_string(), "docs/use.md");

    let both = CLEAR.replace("src/pager.py", "`src/pager.py` and docs");
    assert_eq!(check(&project, &both)["outcome"], "clean");
}

#[test]
fn nothing_reviewed_is_incomplete_with_the_true_cause() {
    let project = broken_pager();
    let answers = [
        (
            format!("I could not read the diff, so NO ISSUES FOUND.\n{CLEAR}"),
            "could not read the diff",
        ),
        ("\n".to_owned(), "empty"),
        ("Error: the quota is spent".to_owned(), "the quota is spent"),
        ("NO ISSUES FOUND".to_owned(), "src/pager.py"),
    ];
    for (answer, cause) in answers {
        let text = project
            .gainsay_reading(&["check"], &answer)
            .expect_code(3)
            .stdout;
        assert_contains(&text, cause);
        assert_lacks(&text, "NO ISSUES FOUND");
    }
}

#[test]
fn an_all_clear_is_void_beside_any_finding() {
    let project = broken_pager();
    let real = check(&project, &(finding("src/pager.py:2", "size + 1") + CLEAR));
    assert_eq!(real["outcome"], "findings");
    let invented = check(&project, &(finding("ghost.py:2", "size + 1") + CLEAR));
    assert_eq!(invented["outcome"], "incomplete");
    assert_eq!(reasons(&invented), ["no-such-file"]);
}

#[test]
fn a_reviewer_can_say_that_it_could_not_review() {
    let answer = format!("CANNOT REVIEW: my tools were broken\n{CLEAR}");
    let report = check(&broken_pager(), &answer);
    assert_eq!(report["outcome"], "incomplete");
    assert_contains(&report["not_covered"].to_string(), "my tools were broken");
}

#[test]
fn words_beside_an_all_clear_reach_the_user() {
    let words = "The diff didn't make it to me, so this is a guess.";
    let shown = broken_pager().gainsay_reading(&["check"], &format!("{words}\n{CLEAR}"));
    assert_contains(&shown.stdout, words);
}
