//! Commits, ranges and `--base`, in ordinary and odd repositories.

use crate::common::{Project, assert_contains};

/// `feature` has `a` and `b`; `main` has moved on with `m`, and is checked out.
fn diverged() -> Project {
    let project = Project::started();
    project.git(&["checkout", "-qb", "feature"]);
    project.add("a");
    project.add("b");
    project.git(&["checkout", "-q", "main"]);
    project.add("m");
    project
}

#[test]
fn a_clean_tree_means_the_last_commit() {
    let project = Project::started();
    let (base, head) = (project.add("a"), project.add("b"));
    let report = project.review(&[]);
    report.expect(&["b"], "parent");
    assert_eq!(
        (report.field("base"), report.field("head")),
        (&*base, &*head)
    );
}

#[test]
fn a_commit_goes_by_any_of_its_names() {
    let project = diverged();
    project.git(&["tag", "-am", "one", "v1", "feature"]);
    let id = project.git(&["rev-parse", "feature"]);
    for name in [&*id, &id[..8], "v1", "feature~0", "feature^!", ":/^b"] {
        let report = project.review(&[name]);
        report.expect(&["b"], "parent");
        assert_eq!(report.field("head"), id);
    }
    project.git(&["checkout", "-q", "feature"]);
    project.review(&["HEAD"]).expect(&["b"], "parent");
}

#[test]
fn two_dots_compare_and_three_start_at_the_fork() {
    let project = diverged();
    project
        .review(&["main..feature"])
        .expect(&["a", "b", "m"], "main");
    project
        .review(&["main...feature"])
        .expect(&["a", "b"], "forked from main");
    project
        .review(&["feature..."])
        .expect(&["m"], "forked from feature");
    assert_contains(&project.refusal(&["main..a..b"]), "not a range");
}

#[test]
fn base_overrides_every_default_and_ignores_later_commits_on_it() {
    let project = diverged();
    project
        .review(&["feature", "--base", "feature~1"])
        .expect(&["b"], "--base");
    project
        .review(&["feature~0", "--base", "main"])
        .expect(&["a", "b"], "forked from main");
    project.git(&["checkout", "-q", "feature"]);
    project.write("new", "x\n");
    project
        .review(&["--base", "main"])
        .expect(&["a", "b", "new"], "--base");
    assert_contains(
        &project.refusal(&["--base", "mian"]),
        "`mian` is not a commit",
    );
}

#[test]
fn a_name_that_is_wrong_or_ambiguous_gets_its_remedy() {
    let project = diverged();
    assert_contains(&project.refusal(&["nope"]), "git fetch");
    assert_contains(&project.refusal(&["42"]), "'#42'");
    assert_contains(&project.refusal(&["start.txt"]), "`-- start.txt`");
    assert_contains(&project.refusal(&["HEAD:start.txt"]), "HEAD:start.txt");
    project.sh("git tag feature main; git config core.warnAmbiguousRefs false");
    assert_contains(
        &project.refusal(&["feature"]),
        "`heads/feature` or `tags/feature`",
    );
    assert_contains(&project.refusal(&["main..feature"]), "ambiguous");
    project
        .review(&["heads/feature"])
        .expect(&["a", "b"], "main");
}

#[test]
fn a_name_is_never_taken_for_an_option() {
    let project = diverged();
    for args in [
        &["--base=--output=written"][..],
        &["main..--output=written"],
    ] {
        assert_contains(&project.refusal(args), "is not a commit");
    }
    assert!(!project.root.join("written").exists());
    project.git(&["update-ref", "refs/heads/-x", "feature~1"]);
    project
        .review(&["feature", "--base=-x"])
        .expect(&["b"], "-x");
}

#[test]
fn a_repository_with_no_commits_is_all_new() {
    let project = Project::empty();
    assert!(project.review(&[]).files().is_empty());
    project.write("a.py", "a = 1\n");
    project.review(&[]).expect(&["a.py"], "no commits");
    assert_contains(&project.refusal(&["HEAD"]), "no commits yet");
}

#[test]
fn a_root_commit_is_all_new_in_either_hash_format() {
    let project = Project::started();
    project
        .review(&["HEAD"])
        .expect(&["start.txt"], "root commit");
    project.sh("rm -rf .git; git init -q --object-format=sha256");
    project.add("a");
    project
        .review(&[])
        .expect(&["a", "start.txt"], "root commit");
}

#[test]
fn a_merge_shows_what_it_brought_in_even_on_a_detached_head() {
    let project = diverged();
    project.sh("git merge -q --no-edit feature; git checkout -q --detach");
    project.review(&[]).expect(&["a", "b"], "first parent");
}

#[test]
fn a_shallow_boundary_is_not_a_root_commit() {
    let project = diverged();
    project.sh("git clone -q --depth 1 --no-single-branch \"file://$PWD\" ../shallow");
    assert_contains(
        &project.refusal_in("../shallow", &[]),
        "git fetch --deepen=1",
    );
    for target in ["feature", "main...origin/feature", "HEAD~1"] {
        assert_contains(&project.refusal_in("../shallow", &[target]), "--unshallow");
    }
    project.sh("git -C ../shallow fetch -q --deepen=1");
    project
        .review_in("../shallow", &[])
        .expect(&["m"], "parent");
}

#[test]
fn a_linked_worktree_has_its_own_change() {
    let project = diverged();
    project.sh("git worktree add -q ../linked feature; echo x >../linked/there; echo x >here");
    assert_eq!(
        project.review_in("../linked", &[]).files(),
        ["a", "b", "there"]
    );
}

#[test]
fn a_git_failure_is_never_an_empty_change() {
    let project = Project::started();
    project.add("a");
    let blob = project.git(&["rev-parse", "HEAD:a"]);
    project.sh(&format!("rm -f .git/objects/{}/{}", &blob[..2], &blob[2..]));
    assert_contains(&project.refusal(&["HEAD"]), &blob);
    project.write(".git/index", "damaged");
    assert_contains(&project.refusal(&[]), "index");
    assert_contains(
        &project.refusal_in("../home", &[]),
        "not in a git working tree",
    );
}
