//! Settings that are not yet on the base commit, settings for one project, and what a reviewer is
//! told of its runner.

use predicates::prelude::*;
use predicates::str::contains;

use crate::common::{Project, run};
use crate::support::{Versions, claim, expect, gainsay};

const TEST: &str = ". ./calc.sh\ntest \"$(two)\" = 2";

fn shell_project() -> Project {
    let project = Project::with(&[("calc.sh", "two() { echo 2; }\n")]);
    project.write("calc.sh", "two() { echo 3; }\n");
    project
}

/// The prompt that a reviewer gets, and the report of a review in which it finds nothing.
fn review(project: &Project) -> (String, String) {
    let prompt = project.outer.join("prompt");
    project.stand_in(
        "model",
        &format!("cat >{prompt:?}; echo 'CANNOT REVIEW: a stand-in'"),
    );
    let mut command = gainsay(project, Versions::Pinned);
    let ran = run(command.args(["review", "--with", "cmd:model"]), "");
    (std::fs::read_to_string(prompt).unwrap(), ran.stdout)
}

#[test]
fn the_users_setting_for_one_project_holds_there_and_nowhere_else() {
    let (project, other) = (shell_project(), shell_project());
    let setting = format!(
        "[project.{:?}.prove]\ncommand = 'sh {{test}}'\n",
        project.root
    );
    for (place, result, runner) in [
        (&project, "introduced", "sh {test}"),
        (&other, "not-run", ""),
    ] {
        place.user_settings(&setting);
        let claims = [claim(result, "tests/x.sh", TEST)];
        expect(gainsay(place, Versions::Pinned), runner, "calc.sh", &claims);
    }
}

#[test]
fn a_mistake_in_a_setting_for_one_project_is_refused() {
    let project = shell_project();
    for (setting, words) in [
        ("[project.'/elsewhere'.prove]\ncomand = 'x'", "line 2"),
        ("[project.'/elsewhere'.scrub]\nconfirm = false", "scrub"),
        ("[project.shop.prove]\ncommand = 'x'", "full path"),
    ] {
        project.user_settings(setting);
        let ran = project
            .gainsay_reading(&["check"], "NO ISSUES FOUND")
            .expect_code(1);
        assert!(contains(words).eval(&ran.stderr), "{}", ran.stderr);
    }
}

#[test]
fn a_project_cannot_write_settings_for_itself_in_the_users_name() {
    let setting = "[project.'/'.prove]\nsandbox = 'off'\n";
    let project = Project::with(&[(".gainsay.toml", setting)]);
    project.write("calc.sh", "true\n");
    let ran = project
        .gainsay_reading(&["check"], "NO ISSUES FOUND")
        .expect_code(1);
    assert!(
        contains("may not set `project.").eval(&ran.stderr),
        "{}",
        ran.stderr
    );
}

#[test]
fn a_review_says_that_it_ignored_a_new_setting_and_has_no_runner() {
    let project = shell_project();
    project.write(".gainsay.toml", "[prove]\ncommand = 'sh {test}'\n");
    let (prompt, report) = review(&project);
    assert!(contains("no runner can be used").eval(&prompt), "{prompt}");
    let note = contains("`prove.command`").and(contains("not yet on the base commit"));
    assert!(note.eval(&report), "{report}");
}

#[test]
fn a_reviewer_is_told_its_runner_and_a_test_to_imitate() {
    let project = Project::with(&[
        ("lib/calc.rb", "A = 1\n"),
        (
            "spec/calc_spec.rb",
            "RSpec.describe 'A' do\n  it('is') { expect(A).to eq 1 }\nend\n",
        ),
    ]);
    project.write("lib/calc.rb", "A = 2\n");
    let (prompt, _) = review(&project);
    assert!(
        contains("`rspec`, as `spec/calc_spec.rb` is").eval(&prompt),
        "{prompt}"
    );
}
