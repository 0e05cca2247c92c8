//! Each stored file, damaged: it is kept and reported, and no review fails or reads as clean for it.

use std::fs;
use std::path::Path;

use crate::common::{Project, assert_contains, assert_lacks};
use crate::pager::{self, ALL_CLEAR, TRUE_FINDING};
use crate::support::*;

type Damage = fn(&[u8]) -> Vec<u8>;

/// Cut short, emptied, overwritten, and valid JSON of the wrong shape.
const DAMAGES: [Damage; 4] = [
    |bytes| bytes[..bytes.len() / 2].to_vec(),
    |_| Vec::new(),
    |bytes| bytes.iter().map(|byte| byte ^ 0x80).collect(),
    |_| br#"{"format": 1, "dismissals": 7}"#.to_vec(),
];

fn damage(path: &Path, how: Damage) -> Vec<u8> {
    let damaged = how(&fs::read(path).unwrap());
    fs::write(path, &damaged).unwrap();
    damaged
}

#[track_caller]
fn assert_set_aside(path: &Path, bytes: &[u8]) {
    let start = format!("{}.damaged-", path.display());
    let mut files = files_under(path.parent().unwrap()).into_iter();
    assert!(files.any(
        |file| file.to_string_lossy().starts_with(&start) && fs::read(&file).unwrap() == bytes
    ));
}

fn state_file(project: &Project, run: &str) -> std::path::PathBuf {
    project
        .root
        .join(format!(".git/gainsay/runs/{run}/state.json"))
}

#[test]
fn damaged_dismissals_hide_nothing_and_are_never_overwritten() {
    let (project, id) = dismissed_pager();
    let file = archive(&project).join("dismissals.json");
    for how in DAMAGES {
        let damaged = damage(&file, how);
        let report = check(&project, TRUE_FINDING);
        assert_shown(&report);
        assert_contains(&report["notes"].to_string(), "dismissals.json.damaged-");
        project
            .gainsay(&["dismiss", &id, "--wont-fix"])
            .expect_code(0);
        assert_set_aside(&file, &damaged);
        assert_hidden(&check(&project, TRUE_FINDING));
    }
}

#[test]
fn a_damaged_edit_in_the_outbox_costs_only_itself() {
    let (project, _) = dismissed_pager();
    without_archive(&project, || dismiss(&project, OTHER_BUG));
    let file = &files_under(&project.root.join(".git/gainsay/outbox"))[0];
    let damaged = damage(file, DAMAGES[0]);
    let report = check(&project, &format!("{TRUE_FINDING}\n{OTHER_BUG}"));
    assert_eq!(
        each(&report["findings"], "summary"),
        ["a negative start wraps around"]
    );
    assert_contains(&report["notes"].to_string(), "set aside");
    assert_set_aside(file, &damaged);
}

#[test]
fn a_newer_format_is_left_alone_and_an_editors_line_endings_do_no_harm() {
    let (project, id) = dismissed_pager();
    let file = archive(&project).join("dismissals.json");
    let text = fs::read_to_string(&file).unwrap();
    fs::write(
        &file,
        format!("\u{feff}{}\r\n", text.replace(",\"", ",\r\n\"")),
    )
    .unwrap();
    assert_hidden(&check(&project, TRUE_FINDING));

    let newer = text.replace("\"format\":1", "\"format\":99");
    fs::write(&file, &newer).unwrap();
    assert_contains(
        &check(&project, TRUE_FINDING)["notes"].to_string(),
        "upgrade gainsay",
    );
    project
        .gainsay(&["dismiss", &id, "--wont-fix"])
        .expect_code(1);
    assert_eq!(fs::read_to_string(&file).unwrap(), newer);
}

#[test]
fn a_report_outlives_damage_to_either_of_its_copies() {
    let project = pager::project();
    check(&project, ALL_CLEAR);
    for (number, how) in DAMAGES.into_iter().enumerate() {
        let report = check(&project, TRUE_FINDING);
        let run = report["run"].as_str().unwrap();
        let copies = [
            archive(&project).join(format!("{run}.json")),
            state_file(&project, run),
        ];
        let file = &copies[number % 2];
        let damaged = damage(file, how);
        let first = project.gainsay(&["show"]);
        assert_contains(&first.stderr, "set aside");
        assert_lacks(&first.stdout, "NO ISSUES FOUND");
        assert_eq!(
            project
                .gainsay(&["show", "--format", "json"])
                .expect_code(0)
                .json(),
            report
        );
        assert_set_aside(file, &damaged);
    }
}

#[test]
fn a_review_reports_a_damaged_earlier_report_and_goes_on() {
    let project = pager::project();
    check(&project, TRUE_FINDING);
    damage(&files_under(&archive(&project))[0], DAMAGES[0]);
    let report = check(&project, TRUE_FINDING);
    assert_shown(&report);
    assert_contains(&report["notes"].to_string(), "set aside");
}

#[test]
fn an_open_run_with_damaged_state_never_reads_as_clean() {
    for how in DAMAGES {
        let project = pager::project();
        check(&project, ALL_CLEAR);
        let earlier = each(
            &project.gainsay(&["start", "--format", "json"]).json()["jobs"],
            "id",
        );
        project
            .gainsay_reading(&["submit", &earlier[0]], ALL_CLEAR)
            .expect_code(0);
        project.gainsay(&["next"]).expect_code(0);

        let started = project.gainsay(&["start", "--format", "json"]).json();
        let run = started["run"].as_str().unwrap();
        let damaged = damage(&state_file(&project, run), how);
        for args in [
            &["next"][..],
            &["next"],
            &["show"],
            &["next", run],
            &["next", run, "--finish"],
        ] {
            let ran = project.gainsay(args).expect_code(1);
            assert_contains(&ran.stderr, "damaged");
        }
        assert_set_aside(&state_file(&project, run), &damaged);

        project.gainsay(&["start"]).expect_code(0);
        assert_contains(
            &project.gainsay(&["next"]).expect_code(0).stdout,
            "1 job to answer",
        );
    }
}

#[test]
fn a_run_does_without_its_working_files() {
    let project = pager::project();
    let started = project.gainsay(&["start", "--format", "json"]).json();
    let job = &each(&started["jobs"], "id")[0];
    let text = project.gainsay(&["job", job]).expect_code(0).stdout;
    for file in files_under(&project.root.join(".git/gainsay")) {
        if !file.ends_with("state.json") && !file.to_string_lossy().contains("/snapshot/") {
            fs::write(file, b"\xff{").unwrap();
        }
    }
    assert_eq!(project.gainsay(&["job", job]).expect_code(0).stdout, text);
    project
        .gainsay_reading(&["submit", job], TRUE_FINDING)
        .expect_code(0);
    assert_shown(
        &project
            .gainsay(&["next", "--format", "json"])
            .expect_code(0)
            .json(),
    );
    assert_shown(&check(&project, TRUE_FINDING));
}
