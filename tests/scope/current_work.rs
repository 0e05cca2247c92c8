//! A review with no target is about all of the user's current work, and about nothing else.

use crate::common::{GAINSAY, Project, assert_contains, assert_lacks, run};
use crate::support::all_clear;

/// `feature` is checked out, with three commits.
fn on_a_branch() -> Project {
    let project = Project::started();
    project.cut("feature", "auth.py");
    project.add("pay.py");
    project.add("README.md");
    project
}

const BRANCH: [&str; 3] = ["README.md", "auth.py", "pay.py"];

#[test]
fn a_branch_is_reviewed_whole_with_its_uncommitted_work() {
    let project = on_a_branch();
    let report = project.review(&[]);
    report.expect(&BRANCH, "where feature forked from main");
    assert_eq!(report.field("target"), "branch feature");
    project.write("zz.md", "todo\n");
    let report = project.review(&[]);
    assert_eq!(report.files(), [&BRANCH[..], &["zz.md"]].concat());
    assert_eq!(
        report.field("target"),
        "branch feature with uncommitted work"
    );
}

#[test]
fn every_kind_of_review_has_the_same_default_and_flags() {
    let project = on_a_branch();
    let (fork, tip) = (
        project.git(&["rev-parse", "main"]),
        project.git(&["rev-parse", "HEAD"]),
    );
    project.sh("echo 'x = 1' >new.py; git add new.py");
    for kind in ["--deep", "--debate", "--simplify", "--no-run"] {
        for (flags, base) in [
            (&[][..], &fork),
            (&["--uncommitted"], &tip),
            (&["--staged"], &tip),
        ] {
            let args = [&["start", "--format", "json", kind], flags].concat();
            let started = project.gainsay(&args).expect_code(0).json();
            assert_eq!(started["base"], **base, "{args:?}");
        }
    }
}

#[test]
fn the_default_branch_means_uncommitted_work_or_else_the_last_commit() {
    let project = Project::started();
    project.remote("origin");
    project.add("a");
    project.add("b");
    project.review(&[]).expect(&["b"], "parent");
    project.git(&["checkout", "-qb", "fresh"]);
    project.review(&[]).expect(&["b"], "parent");
    project.write("c", "c\n");
    project.review(&[]).expect(&["c"], "the last commit");
}

#[test]
fn empty_and_skipped_files_alone_are_not_work() {
    let project = Project::with(&[(".gainsay.toml", "[review]\nskip = ['scratch/']\n")]);
    project.add("a.py");
    project.sh("touch .bashrc; echo >.mcp.json; echo x >uv.lock; mkdir scratch; echo x >scratch/x");
    for args in [&[][..], &["--", "a.py"]] {
        project.review(args).expect(&["a.py"], "parent");
    }
    assert_contains(&project.review(&[]).gap("uv.lock"), "skipped (lock file)");
    project.sh("! git cat-file -e $(git hash-object scratch/x)");
    project.write("a.py", "");
    project.review(&[]).expect(
        &[".bashrc", ".mcp.json", "a.py", "scratch/x", "uv.lock"],
        "last commit",
    );
}

#[test]
fn uncommitted_and_staged_never_reach_for_a_commit() {
    let project = on_a_branch();
    for flag in ["--uncommitted", "--staged"] {
        assert!(project.review(&[flag]).files().is_empty());
    }
    project.sh("echo staged >auth.py; git add auth.py; echo later >auth.py; echo x >new");
    assert_eq!(
        project.review(&["--uncommitted"]).files(),
        ["auth.py", "new"]
    );
    assert_eq!(project.review(&["--staged"]).files(), ["auth.py"]);
    let diff = project.diff(&["--staged"]);
    assert_contains(&diff, "+staged");
    assert_lacks(&diff, "later");
    for other in [
        &["HEAD"][..],
        &["--base", "main"],
        &["--uncommitted"],
        &["--deep", "--pr"],
    ] {
        project
            .gainsay(&[&["review", "--staged"], other].concat())
            .expect_code(2);
    }
}

#[test]
fn staged_work_needs_no_commit_before_it_and_no_conflict_in_it() {
    let project = Project::empty();
    project.sh("echo 1 >a; echo 2 >b; git add a");
    assert_eq!(project.review(&["--staged"]).files(), ["a"]);
    project.sh(
        "git commit -qm a; git checkout -qb side; echo 2 >a; git commit -qam side
         git checkout -q main; echo 3 >a; git commit -qam main; git merge side || true",
    );
    assert_contains(&project.refusal(&["--staged"]), "conflicts");
}

#[test]
fn a_detached_head_at_a_branchs_tip_is_that_branch() {
    let project = Project::started();
    project.remote("origin");
    project.cut("feature", "one");
    project.git(&["push", "-q", "origin", "feature"]);
    project.add("two");
    project.git(&["checkout", "-q", "--detach"]);
    assert_eq!(project.review(&[]).files(), ["one", "two"]);
}

#[test]
fn a_branch_that_was_cut_from_nothing_is_a_default_branch() {
    let project = Project::started();
    project.git(&["branch", "-m", "production"]);
    project.cut("feature", "theirs");
    project.git(&["checkout", "-q", "production"]);
    project.add("a");
    let report = project.review(&[]);
    report.expect(&["a"], "parent");
    assert_eq!(report.gap("earlier commits"), "");
}

#[test]
fn a_shallow_clone_never_passes_its_last_commit_off_as_the_branch() {
    let project = on_a_branch();
    project
        .sh("git checkout -q main; git clone -q --depth 2 -b feature \"file://$PWD\" ../shallow");
    assert_contains(&project.refusal_in("../shallow", &[]), "--unshallow");
    project.sh("git -C ../shallow checkout -q --detach");
    let report = project.review_in("../shallow", &[]);
    assert_eq!(report.files(), ["README.md"]);
    assert_contains(&report.gap("earlier commits"), "--unshallow");
}

#[test]
fn an_ignored_folder_is_not_the_repository_around_it() {
    let project = Project::with(&[(".gitignore", "/work/\r\n\r\n*.log\r\n"), ("src/a", "1\n")]);
    project.sh("mkdir -p work/copy/src own logs; echo '*' >own/.gitignore; echo x >logs/x.log");
    for folder in ["work", "work/copy/src", "own"] {
        assert_contains(&project.refusal_in(folder, &[]), "git ignores the folder");
    }
    for folder in ["src", "logs"] {
        assert_eq!(
            project.review_in(folder, &[]).files(),
            [".gitignore", "src/a"]
        );
    }
    project.sh("echo x >work/kept; git add -f work/kept");
    assert_eq!(project.review_in("work", &[]).files(), ["work/kept"]);
}

#[test]
fn untracked_files_outside_the_change_stay_out_of_the_object_store() {
    let project = Project::with(&[("a.py", "x = 1\n")]);
    project.sh("echo 'x = 2' >a.py; git add a.py; echo private >notes.txt");
    project.review_by(":", &all_clear("a.py"), &["--", "a.py"]);
    project.review_by(":", &all_clear("a.py"), &["--", ":!notes.txt"]);
    project.review_by(":", &all_clear("a.py"), &["--staged"]);
    project.sh("! git cat-file -e $(git hash-object notes.txt)");
    project.write(".env", "A=private\n");
    project.gainsay(&["callers", "x"]).expect_code(0);
    project.sh("! git cat-file -e $(git hash-object .env)");
}

#[test]
fn a_definition_that_moved_to_an_untracked_file_outside_the_change_is_not_missed() {
    let (caller, callee) = (
        "func A() int { return helper() }\n",
        "func helper() int { return 1 }\n",
    );
    let project = Project::with(&[("a.go", &format!("package p\n{caller}{callee}"))]);
    project.write("a.go", format!("package p\n{caller}"));
    let findings = || {
        let args = ["review", "--format", "json", "--", "a.go"];
        let report = run(project.command(GAINSAY).args(args), "").json();
        report["findings"].as_array().unwrap().len()
    };
    assert_eq!(findings(), 1);
    project.write("b.go", format!("package p\n{callee}"));
    assert_eq!(findings(), 0);
}
