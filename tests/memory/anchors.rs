//! A dismissal follows its code, and ends when that code changes.

use crate::common::Project;
use crate::pager::{self, BROKEN, GOOD, TRUE_FINDING};
use crate::support::*;

const LINE: &str = "return items[start:start + size + 1]";

fn ten_lines() -> String {
    (0..10).map(|n| format!("LIMIT_{n} = {n}\n")).collect()
}

#[test]
fn it_survives_moved_and_reindented_lines() {
    let (project, _) = dismissed_pager();
    let inside: String = ten_lines()
        .lines()
        .map(|line| format!("    {line}\n"))
        .collect();
    let nested: String = BROKEN.lines().map(|line| format!("\t{line}\r\n")).collect();
    for text in [
        ten_lines() + BROKEN,
        BROKEN.replace("    return", &format!("{inside}    return")),
        BROKEN.replace("def page", "def one_page"),
        BROKEN.replace("    return", "    q = \"\"\"\nSELECT 1\n\"\"\"\n    return"),
        format!("\u{feff}class Pager:\r\n{nested}"),
    ] {
        project.write("src/pager.py", text);
        assert_hidden(&check(&project, TRUE_FINDING));
    }
}

#[test]
fn it_survives_a_rename_a_rebase_and_a_worktree() {
    let (mut project, _) = dismissed_pager();
    project.git(&["checkout", "-qb", "feature"]);
    project.git(&["mv", "src/pager.py", "src/pages.py"]);
    let renamed = claim_at("src/pages.py:3", LINE);
    assert_hidden(&check(&project, &renamed));

    project.commit("rename");
    project.git(&["checkout", "-q", "main"]);
    project.write("src/pager.py", format!("import os\n{GOOD}"));
    project.commit("meanwhile");
    project.git(&["worktree", "add", "-q", "../linked", "feature"]);
    project.root = project.outer.join("linked");
    project.git(&["rebase", "-q", "-Xtheirs", "main"]);
    project.git(&["gc", "-q", "--prune=now"]);
    assert_hidden(&check(&project, &renamed));
}

#[test]
fn a_finding_can_be_dismissed_after_git_has_pruned_its_snapshot() {
    let project = pager::project();
    let id = first_id(&check(&project, TRUE_FINDING));
    project.git(&["gc", "-q", "--prune=now"]);
    project
        .gainsay(&["dismiss", &id, "--wont-fix"])
        .expect_code(0);
    project.write("src/pager.py", ten_lines() + BROKEN);
    assert_hidden(&check(&project, TRUE_FINDING));
}

#[test]
fn quoting_more_or_fewer_lines_is_the_same_place() {
    let wide = claim_at(
        "src/pager.py:2",
        &format!("\n```\n\"\"\"One page of items.\"\"\"\n{LINE}\n```"),
    );
    for (first, second) in [(TRUE_FINDING, &*wide), (&wide, TRUE_FINDING)] {
        let project = pager::project();
        dismiss(&project, first);
        assert_hidden(&check(&project, second));
    }
}

#[test]
fn the_finding_shows_once_its_code_changes() {
    let (project, _) = dismissed_pager();
    project.write("src/pager.py", BROKEN.replace("+ 1", "+ 2"));
    assert_shown(&check(&project, &TRUE_FINDING.replace("+ 1", "+ 2")));
}

#[test]
fn the_finding_shows_once_the_guard_around_it_is_removed() {
    let project = pager::project();
    let guarded = BROKEN.replace("    return", "    if size < len(items):\n        return");
    project.write("src/pager.py", guarded);
    dismiss(&project, &claim_at("src/pager.py:4", LINE));
    project.write("src/pager.py", BROKEN);
    assert_shown(&check(&project, TRUE_FINDING));
}

#[test]
fn it_survives_a_renamed_method_whose_old_header_another_class_shares() {
    let project = pager::project();
    let class =
        |class, method, body| format!("class {class}:\n  def {method}(self):\n    {body}\n");
    let other = class("B", "page", "return []");
    let claim = claim_at("src/pager.py:3", LINE);
    project.write("src/pager.py", class("A", "page", LINE) + &other);
    dismiss(&project, &claim);
    project.write("src/pager.py", class("A", "one_page", LINE) + &other);
    assert_hidden(&check(&project, &claim));
}

#[test]
fn an_identical_line_elsewhere_is_not_dismissed() {
    let project = pager::project();
    let twin = BROKEN.replace("def page", "def window");
    project.write("src/pager.py", format!("{BROKEN}{twin}"));
    project.write("src/other.py", BROKEN);
    dismiss(&project, &claim_at("src/pager.py:3", LINE));
    assert_shown(&check(&project, &claim_at("src/pager.py:6", LINE)));

    project.write("src/pager.py", format!("{twin}{BROKEN}"));
    project.write("src/copy.py", BROKEN);
    assert_hidden(&check(&project, &claim_at("src/pager.py:6", LINE)));
    for place in ["src/pager.py:3", "src/other.py:3", "src/copy.py:3"] {
        assert_shown(&check(&project, &claim_at(place, LINE)));
    }

    project.write("src/pager.py", twin);
    for place in ["src/pager.py:3", "src/other.py:3"] {
        assert_shown(&check(&project, &claim_at(place, LINE)));
    }
}

#[test]
fn a_finding_about_deleted_lines_can_be_dismissed() {
    let guarded = GOOD.replace("    return", "    assert size > 0\n    return");
    let project = Project::with(&[("src/pager.py", &guarded)]);
    project.write("src/pager.py", GOOD);
    let answer = claim_at("src/pager.py:3", "assert size > 0");
    dismiss(&project, &answer);
    project.write("src/pager.py", ten_lines() + GOOD);
    assert_hidden(&check(&project, &answer));
}

#[test]
fn a_deleted_line_of_a_renamed_file_is_told_from_its_twin() {
    let function = |name, guard| {
        let steps = "    step()\n".repeat(5);
        format!("def {name}(size):\n{steps}{guard}{steps}")
    };
    let file = |guard| function("page", guard) + &function("window", guard);
    let project = Project::with(&[("src/old.py", &file("    assert size > 0\n"))]);
    project.git(&["mv", "src/old.py", "src/pager.py"]);
    project.write("src/pager.py", file(""));
    let answer = |line| claim_at(&format!("src/pager.py:{line}"), "assert size > 0");
    dismiss(&project, &answer(19));
    assert_hidden(&check(&project, &answer(19)));
    assert_shown(&check(&project, &answer(7)));
}

#[test]
fn a_finding_that_is_only_a_test_can_be_dismissed() {
    let project = pager::project();
    let test =
        "```python\n# test_page.py\ndef test_size():\n    assert page([1, 2], 0, 1) == [1]\n```\n";
    dismiss(&project, test);
    assert_hidden(&check(&project, test));
    assert_shown(&check(&project, &test.replace("0, 1", "-1, 1")));
}

#[test]
fn a_dismissed_secret_is_not_stored_and_another_value_shows() {
    let token = |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let random: String = (0..36).map(|_| rng.alphanumeric()).collect();
        format!("{}_{random}", "ghp")
    };
    let project = pager::project();
    let scan = |seed| {
        project.write("src/keys.py", format!("TOKEN = \"{}\"\n", token(seed)));
        project
            .gainsay(&["review", "--format", "json"])
            .expect_code(0)
            .json()
    };
    let (id, reason) = (first_id(&scan(1)), format!("{} is revoked", token(1)));
    project
        .gainsay(&["dismiss", &id, "--wont-fix", "--reason", &reason])
        .expect_code(0);
    assert_hidden(&scan(1));
    assert_eq!(each(&scan(2)["findings"], "path"), ["src/keys.py"]);
    for file in files_under(&archive(&project)) {
        crate::common::assert_lacks(&std::fs::read_to_string(file).unwrap(), &token(1));
    }
}
