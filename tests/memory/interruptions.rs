//! Killed, out of space, and eight at once: nothing stored is lost and nothing reads as clean.
//!
//! Every review here has a finding that must show, so any clean result is a fault.

use std::fs;
use std::io::Write;
use std::process::Command;

use crate::common::{GAINSAY, Project, Ran, assert_contains, assert_lacks, run};
use crate::pager::{self, BROKEN, TRUE_FINDING};
use crate::support::*;

/// A project with one dismissal, and a model that rewords it and finds another bug.
fn prepare(project: &Project) -> String {
    let id = dismiss(project, TRUE_FINDING);
    model(
        project,
        &format!("{REWORDED}\n{OTHER_BUG}"),
        &format!(
            "if grep -q overshoots \"$asked\"; then {}; else {}; fi",
            says(&["same", "different"]),
            says(&["different"])
        ),
    );
    id
}

#[track_caller]
fn assert_honest(ran: &Ran) {
    match ran.code {
        Some(0) => assert_contains(&ran.json()["findings"].to_string(), "wraps around"),
        Some(3) => assert_eq!(ran.json()["outcome"], "incomplete"),
        Some(1) => assert_contains(&ran.stderr, "error: "),
        None => {}
        _ => panic!("{ran:?}"),
    }
}

#[track_caller]
fn assert_intact(project: &Project, id: &str) {
    assert!(each(&listed(project), "id").contains(&id.to_owned()));
    let runs = project.gainsay(&["runs"]).expect_code(0);
    assert_eq!(runs.stderr, "");
    assert_lacks(&runs.stdout, "clean");
}

#[track_caller]
fn assert_recovers(project: &Project, id: &str) {
    assert_intact(project, id);
    model(
        project,
        &format!("{TRUE_FINDING}\n{OTHER_BUG}"),
        "echo '1: different'",
    );
    let report = project
        .gainsay(&[&REVIEW[..], &["--fresh"]].concat())
        .expect_code(0)
        .json();
    assert_eq!(
        each(&report["findings"], "summary"),
        ["a negative start wraps around"]
    );
}

/// Has `program` kill the engine that starts it, when the number in the file `fuse` runs out.
/// The engine may start two at once, so they take turns to count.
fn arm(project: &Project, name: &str, program: &str) {
    let fuse = project.outer.join("fuse");
    let fuse = fuse.display();
    project.stand_in(
        name,
        &format!(
            "{{ flock 9; read -r left <&9; echo $((left - 1)) >'{fuse}'; }} 9<'{fuse}'\n\
             if [ \"$left\" = 0 ]; then kill -9 \"$PPID\"; exit 1; fi\nexec {program} \"$@\""
        ),
    );
}

#[test]
fn killed_at_each_call_of_git_or_the_model() {
    let project = pager::project();
    let id = prepare(&project);
    let ledger = archive(&project).join("dismissals.json");
    let unreworded = fs::read(&ledger).unwrap();
    let git = run(project.command("sh").args(["-c", "command -v git"]), "").stdout;
    arm(&project, "git", git.trim());
    arm(&project, "armed", "model");
    let review = |fuse: i32, flags: &[&str]| {
        fs::write(project.outer.join("fuse"), format!("{fuse}\n")).unwrap();
        let ran = project.gainsay(
            &[
                &["review", "--with", "cmd:armed", "--format", "json"],
                flags,
            ]
            .concat(),
        );
        fs::write(project.outer.join("fuse"), "-1\n").unwrap();
        ran
    };
    let mut stages = 0;
    while review(stages, &["--fresh"]).code.is_none() {
        let runs = project
            .gainsay(&["runs", "--format", "json"])
            .expect_code(0);
        let latest = &runs.json()["runs"][0];
        assert_eq!(runs.stderr, "");
        assert_ne!(latest["outcome"], "clean");
        if latest["outcome"] == "unfinished" && latest["calls"] != 0 {
            let resumed = review(-1, &[]).expect_code(0).json();
            assert_eq!(
                each(&resumed["findings"], "summary"),
                ["a negative start wraps around"]
            );
            assert_eq!(
                (&resumed["run"], &resumed["calls"]),
                (&latest["run"], &2.into())
            );
            assert_eq!(each(&listed(&project), "id"), [&*id]);
            fs::write(&ledger, &unreworded).unwrap();
        }
        stages += 1;
    }
    assert!(stages >= 10, "only {stages} stages were reached");
    assert_recovers(&project, &id);
}

/// Runs gainsay where no file may grow past `blocks` of 512 bytes. `trap` says whether a write
/// past that fails (`''`) or kills the process in the middle of it (`-`).
fn limited(project: &Project, trap: &str, blocks: u32, args: &[&str]) -> Ran {
    let script = format!("trap {trap} XFSZ; ulimit -c 0; ulimit -f {blocks}; exec \"$@\"");
    run(
        project
            .command("sh")
            .args(["-c", &script, "sh", GAINSAY])
            .args(args),
        "",
    )
}

#[test]
fn killed_or_refused_in_the_middle_of_each_write() {
    for trap in ["-", "''"] {
        let project = pager::project();
        let id = prepare(&project);
        let mut failures = 0;
        for blocks in [0, 1, 2, 4, 6, 8, 12] {
            let ran = limited(
                &project,
                trap,
                blocks,
                &[&REVIEW[..], &["--fresh"]].concat(),
            );
            assert_honest(&ran);
            failures += usize::from(ran.code != Some(0));
            let changed = limited(
                &project,
                trap,
                blocks,
                &[
                    "dismiss",
                    &id,
                    "--wont-fix",
                    "--reason",
                    &blocks.to_string(),
                ],
            );
            let stored = each(&listed(&project), "reason") == [blocks.to_string()];
            assert_eq!(changed.code == Some(0), stored, "{changed:?}");
            assert_intact(&project, &id);
        }
        assert!(failures > 3);
        assert_recovers(&project, &id);
    }
}

const ON_SMALL_DISK: &str = "GAINSAY_TEST_SMALL_DISK";

/// Runs the calling test again with its temporary folder on a 4 MiB disk of its own. Where no such
/// disk can be made, the limit on file size above is all that stands for a full one.
fn on_small_disk(test: impl FnOnce()) {
    if std::env::var_os(ON_SMALL_DISK).is_some() {
        return test();
    }
    let disk = tempfile::tempdir().unwrap();
    let mounted = || {
        let script = r#"mount -t tmpfs -o size=4m none "$TMPDIR" && exec "$@""#;
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", script, "sh"]);
        command.env("TMPDIR", disk.path()).env(ON_SMALL_DISK, "1");
        command
    };
    if mounted()
        .arg("true")
        .output()
        .is_ok_and(|probe| probe.status.success())
    {
        let (binary, thread) = (std::env::current_exe().unwrap(), std::thread::current());
        let ran = run(
            mounted()
                .arg(binary)
                .args([thread.name().unwrap(), "--exact"]),
            "",
        );
        assert_contains(&ran.expect_code(0).stdout, "1 passed");
    }
}

#[test]
fn on_a_disk_that_fills_at_each_point() {
    on_small_disk(|| {
        let project = pager::project();
        let id = prepare(&project);
        let ballast = project.outer.join("ballast");
        let leave = |pages: u64| {
            let mut file = fs::File::create(&ballast).unwrap();
            while file.write_all(&[0; 4096]).is_ok() {}
            file.set_len(file.metadata().unwrap().len() - pages * 4096)
                .unwrap();
        };
        let mut endings = Vec::new();
        for pages in [0, 1, 2, 3, 4, 5, 6, 8, 64] {
            fs::write(&ballast, "").unwrap();
            project.write("src/pager.py", format!("{BROKEN}# {pages}\n"));
            leave(pages);
            let ran = project.gainsay(&[&REVIEW[..], &["--fresh"]].concat());
            assert_honest(&ran);
            endings.push(ran.code);

            leave(0);
            let refused = project.gainsay(&["dismiss", &id, "--undo"]).expect_code(1);
            assert_contains(&refused.stderr, "nothing was stored");
            assert_intact(&project, &id);
        }
        assert_eq!((endings[0], endings[8]), (Some(1), Some(0)));
        fs::remove_file(&ballast).unwrap();
        assert_recovers(&project, &id);
    });
}

#[test]
fn eight_reviews_and_eight_dismissals_at_once() {
    let project = pager::project();
    let lines: Vec<String> = (0..8).map(|n| format!("limit_{n} = {n}")).collect();
    project.write("src/limits.py", lines.join("\n") + "\n");
    let claims: String = lines
        .iter()
        .map(|line| claim_at("src/limits.py:1", line) + "\n")
        .collect();
    let mut ids = each(&check(&project, &claims)["findings"], "id");
    // The first dismissal waits in the outbox, for all sixteen to find and move on.
    without_archive(&project, || ids.push(dismiss(&project, TRUE_FINDING)));
    model(
        &project,
        &format!("{claims}{OTHER_BUG}"),
        "echo '1: different'",
    );

    std::thread::scope(|scope| {
        for id in &ids[..8] {
            scope.spawn(|| {
                project
                    .gainsay(&["dismiss", id, "--wont-fix"])
                    .expect_code(0)
            });
            scope.spawn(|| {
                let ran = project.gainsay(&REVIEW).expect_code(0);
                assert_honest(&ran);
                let report = ran.json();
                assert_eq!(
                    each(&report["findings"], "id").len() + each(&report["dropped"], "id").len(),
                    9
                );
            });
        }
    });

    let mut stored = each(&listed(&project), "id");
    stored.sort();
    ids.sort();
    assert_eq!(stored, ids);
    let runs = project
        .gainsay(&["runs", "--format", "json"])
        .expect_code(0)
        .json();
    assert_eq!(each(&runs["runs"], "outcome"), ["findings"; 10]);
    assert_eq!(
        files_under(&archive(&project)).len(),
        12,
        "ten reports, the dismissals and their lock"
    );
}

/// The finding's test fails on head, so it must never be dropped as one that passes.
#[test]
fn killed_or_damaged_around_a_findings_test() {
    let project = Project::with(&[
        (".gainsay.toml", "[prove]\ncommand = 'sh {test}'\n"),
        ("calc.sh", "two() { echo 2; }\n"),
    ]);
    project.write("calc.sh", "two() { echo 3; }\n");
    let answer = "DEFECT: calc.sh:1\nSummary: two is three\n```sh\n# test_two.sh\n. ./calc.sh\ntest \"$(two)\" = 2\n```\n";
    let proof = || {
        let ran = project.gainsay_reading(&["check", "--format", "json"], answer);
        ran.code.map(|_| each(&ran.json()["findings"], "proof"))
    };
    let undisturbed = proof();
    assert!(undisturbed.as_ref().is_some_and(|proofs| proofs.len() == 1));

    let is_record = |file: &std::path::PathBuf| {
        file.ends_with("lock") || file.extension() == Some("json".as_ref())
    };
    for file in files_under(&project.home.join(".cache"))
        .into_iter()
        .filter(is_record)
    {
        fs::write(file, "{").unwrap();
    }
    assert_eq!(proof(), undisturbed);

    let bwrap = which::which("bwrap").expect("this test needs bubblewrap");
    arm(&project, "bwrap", &bwrap.to_string_lossy());
    for fuse in 0.. {
        fs::write(project.outer.join("fuse"), format!("{fuse}\n")).unwrap();
        let killed = proof().is_none();
        fs::write(project.outer.join("fuse"), "-1\n").unwrap();
        assert_eq!(proof(), undisturbed);
        if !killed {
            assert!(fuse > 0);
            break;
        }
    }
}
