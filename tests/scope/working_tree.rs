//! The snapshot of uncommitted work: all of it is reviewed or listed, and nothing is disturbed.

use std::fs;
use std::os::unix::process::CommandExt;

use crate::common::{GAINSAY, Project, assert_contains, assert_lacks};
use crate::support::review_with;

#[test]
fn staged_unstaged_and_untracked_work_is_reviewed_and_left_as_it_was() {
    let files = ["staged", "edited", "removed"].map(|name| (name, name));
    let project = Project::with(&files);
    project.add(".gitignore");
    project.sh(
        "echo 1 >staged; git add staged; echo 2 >edited; rm removed; echo 3 >untracked
         echo 4 >intended; git add -N intended; echo 5 >log; echo log >.git/info/exclude
         git update-index --split-index",
    );
    let state = || {
        let mut names: Vec<_> = fs::read_dir(project.root.join(".git"))
            .unwrap()
            .map(|e| e.unwrap().file_name())
            .collect();
        names.retain(|name| name != "gainsay");
        names.sort();
        let index = fs::read(project.root.join(".git/index")).unwrap();
        (names, index, project.git(&["for-each-ref"]))
    };
    let before = state();
    let report = project.review(&[]);
    assert_eq!(
        report.files(),
        ["edited", "intended", "removed", "staged", "untracked"]
    );
    assert_eq!(state(), before);
    assert_eq!(project.review(&[]).field("head"), report.field("head"));
}

#[test]
fn an_edit_of_the_same_size_in_the_same_second_is_seen() {
    let project = Project::with(&[("a", "old\n")]);
    project.sh(
        "git config core.trustctime false; touch -t 202001010000 a; git add a
         echo new >a; touch -t 202001010000 a .git/index",
    );
    assert_contains(&project.diff(&[]), "+new");
}

#[test]
fn no_identity_and_no_signing_key_are_needed() {
    let project = Project::started();
    project.sh("rm ~/.gitconfig; git config user.useConfigOnly true
         git config commit.gpgsign true; git config gpg.program false; echo x >new");
    assert_eq!(project.review(&[]).files(), ["new"]);
}

#[test]
fn links_are_shown_as_links_and_never_followed() {
    let project = Project::with(&[("was-folder/inner", "x\n")]);
    project.sh(
        "mkdir ../outside; echo private >../outside/inner; rm -r was-folder
         ln -s ../outside was-folder; ln -s ../outside/inner link; ln -s nowhere dangling",
    );
    let files = ["dangling", "link", "was-folder", "was-folder/inner"];
    assert_eq!(project.review(&[]).files(), files);
    let diff = project.diff(&[]);
    assert_contains(&diff, "(a symbolic link)\n@@ -0,0 +1,1 @@\n     1 +nowhere");
    assert_lacks(&diff, "private");
}

#[test]
fn a_file_and_a_folder_can_swap_places() {
    let project = Project::with(&[("a", "1\n"), ("b/inner", "2\n")]);
    project.sh("rm -r a b; mkdir a; echo 3 >a/inner; echo 4 >b");
    assert_eq!(
        project.review(&[]).files(),
        ["a", "a/inner", "b", "b/inner"]
    );
}

#[test]
fn what_cannot_be_recorded_is_listed_and_the_rest_is_reviewed() {
    let project = Project::with(&[("masked", "x\n")]);
    project.sh(
        "git init -q unborn; git clone -q . nested; rm masked; mkfifo masked pipe
         mkdir git~1; echo x >git~1/x; echo x >new",
    );
    let huge = fs::File::create(project.root.join("huge.csv")).unwrap();
    huge.set_len(5 << 30).unwrap();
    let report = project.review(&[]);
    assert_eq!(report.files(), ["new"]);
    assert_contains(&report.gap("unborn"), "nested repository");
    assert_contains(&report.gap("nested:"), "nested repository");
    assert_contains(&report.gap("masked"), "device, pipe or socket");
    assert_contains(&report.gap("huge.csv"), "over 32 MiB");
    assert_contains(&report.gap("git~1"), "name");
    assert_lacks(
        &project.review(&["--", "new"]).0["not_covered"].to_string(),
        "nested",
    );
}

#[test]
fn unreadable_files_and_folders_are_listed() {
    const NOBODY: u32 = 65_534;
    let project = Project::with(&[("known", "x\n")]);
    project.sh("mkdir shut; for f in known fresh shut/x new; do echo changed >$f; done");
    let mut command = project.command(GAINSAY);
    // Root can read anything, and nobody else may be able to reach the built binary.
    if rustix::process::geteuid().is_root() {
        project.sh(&format!("cp '{GAINSAY}' ../bin; chown -R {NOBODY} .."));
        command = project.command(project.bin.join("gainsay"));
        command.uid(NOBODY).gid(NOBODY);
    }
    project.sh("chmod 0 known fresh shut");
    let report = review_with(&mut command, &[]);
    project.sh("chmod 700 shut");
    assert_eq!(report.files(), ["new"]);
    for path in ["known", "fresh", "shut"] {
        assert_contains(&report.gap(path), "unreadable");
    }
}

#[test]
fn index_flags_do_not_hide_an_edit() {
    let project = Project::with(&[("assumed", "1\n"), ("skipped", "1\n"), ("same", "1\n")]);
    project.sh("git update-index --assume-unchanged assumed
         git update-index --skip-worktree skipped same; echo 22 >assumed; echo 22 >skipped");
    let report = project.review(&[]);
    assert_eq!(report.files(), ["assumed"]);
    assert_contains(&report.gap("skipped"), "skip-worktree");
    assert_lacks(&report.0["not_covered"].to_string(), "same");
}

#[test]
fn what_a_sparse_checkout_leaves_out_is_not_deleted() {
    for index in ["--sparse-index", "--no-sparse-index"] {
        let project = Project::with(&[("in/a", "1\n"), ("out/b", "2\n")]);
        project.git(&["sparse-checkout", "set", "--cone", index, "in"]);
        project.sh("echo 33 >in/a; mkdir other; echo 4 >other/c");
        assert_eq!(project.review(&[]).files(), ["in/a", "other/c"]);
    }
}

#[test]
fn a_merge_in_conflict_is_reviewed_as_it_stands() {
    let project = Project::with(&[("both", "base\n"), ("gone", "base\n")]);
    project.sh(
        "git checkout -qb side; echo theirs | tee both >gone; git commit -qam side
         git checkout -q main; echo ours >both; git rm -q gone; git commit -qam main
         git merge side || rm gone",
    );
    assert_eq!(project.review(&[]).files(), ["both"]);
    assert_contains(&project.diff(&[]), "1 +<<<<<<< HEAD");
    assert_contains(&project.git(&["status", "--short"]), "UU both");
}

#[test]
fn a_submodules_pointer_and_its_uncommitted_work_are_listed() {
    let project = Project::started();
    project.sh("git clone -q . ../lib
         git -c protocol.file.allow=always submodule -q add ../lib lib
         git config -f .gitmodules submodule.lib.ignore all; git commit -qam lib
         git config diff.submodule log; git config diff.ignoreSubmodules all
         cd lib; git commit -q --allow-empty -m next; echo x >inside");
    let report = project.review(&[]);
    assert_eq!(report.files(), ["lib"]);
    assert_contains(&report.gap("lib"), "uncommitted work");
    assert_contains(&report.gap("lib"), "skipped (a submodule's pointer");
    assert_eq!(project.review_in("lib", &[]).files(), ["inside"]);
}

#[test]
fn a_conflict_in_an_absent_submodule_does_not_stop_the_review() {
    let project = Project::started();
    let ids = ["a", "b", "c"].map(|name| project.add(name));
    let point = |id: &str| {
        project.git(&[
            "update-index",
            "--add",
            "--cacheinfo",
            &format!("160000,{id},lib"),
        ]);
        project.git(&["commit", "-qm", "lib"]);
    };
    project.sh("mkdir lib");
    point(&ids[0]);
    project.git(&["checkout", "-qb", "side"]);
    point(&ids[1]);
    project.git(&["checkout", "-q", "main"]);
    point(&ids[2]);
    project.sh("git merge side || true; mkdir -p lib; echo x >new");
    let report = project.review(&[]);
    assert_eq!(report.files(), ["new"]);
    assert_contains(&report.gap("lib"), "not checked out");
    assert_contains(&project.git(&["status", "--short"]), "UU lib");
}
