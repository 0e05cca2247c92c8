//! A branch is compared with where it really forked.

use crate::common::{Project, assert_contains};

#[test]
fn cut_from_origin_while_local_main_is_behind() {
    let project = Project::started();
    project.add("theirs");
    project.remote("origin");
    project.cut("feature", "mine");
    project.git(&["branch", "-f", "main", "main~1"]);
    project
        .review(&["feature"])
        .expect(&["mine"], "origin/main");
}

#[test]
fn cut_from_a_local_main_that_is_ahead() {
    let project = Project::started();
    project.remote("origin");
    project.add("unpushed");
    project.cut("feature", "mine");
    project.review(&["feature"]).expect(&["mine"], "from main");
}

#[test]
fn cut_from_dev_which_has_moved_on() {
    let project = Project::started();
    project.cut("dev", "earlier");
    project.cut("feature", "mine");
    project.git(&["checkout", "-q", "dev"]);
    project.add("later");
    project.forget_reflogs();
    project.review(&["feature"]).expect(&["mine"], "from dev");
    project
        .review(&["dev"])
        .expect(&["earlier", "later"], "from main");
}

#[test]
fn the_default_branch_may_have_any_name() {
    for name in ["trunk", "production"] {
        let project = Project::started();
        project.git(&["branch", "-m", name]);
        project.cut("feature", "mine");
        project.git(&["checkout", "-q", name]);
        project.add("later");
        project.review(&["feature"]).expect(&["mine"], name);
        // A clone has no reflog for it, and knows the default from the remote alone.
        project.sh("git clone -q . ../clone");
        project
            .review_in("../clone", &["feature"])
            .expect(&["mine"], name);
    }
}

#[test]
fn a_clone_of_a_checkout_does_not_take_its_branch_for_the_default() {
    let project = Project::started();
    project.cut("feature", "one");
    project.add("two");
    project.sh("git clone -q . ../clone");
    project
        .review_in("../clone", &["feature"])
        .expect(&["one", "two"], "origin/main");
}

#[test]
fn a_stacked_branch_shows_only_its_own_commits() {
    let project = Project::started();
    project.cut("lower", "below");
    project.cut("upper", "mine");
    project.sh("git checkout -q main; git clone -q . ../clone; git checkout -q lower");
    project
        .review_in("../clone", &["upper"])
        .expect(&["mine"], "origin/lower");
    project.add("later");
    project.review(&["upper"]).expect(&["mine"], "from lower");
    project
        .review(&["lower"])
        .expect(&["below", "later"], "from main");
}

#[test]
fn its_own_upstream_backups_and_children_are_not_bases() {
    let project = Project::started();
    project.remote("origin");
    project.cut("feature", "one");
    project.sh("git push -q origin feature; git push -qu origin feature:renamed");
    project.git(&["branch", "backup"]);
    project.cut("sibling", "other");
    project.git(&["checkout", "-q", "feature"]);
    project.add("two");
    project.cut("dev", "descendant");
    project
        .review(&["feature"])
        .expect(&["one", "two"], "feature forked");
    project.git(&["branch", "-D", "backup"]);
    project.forget_reflogs();
    project
        .review(&["feature"])
        .expect(&["one", "two"], "from main");
}

#[test]
fn what_was_merged_in_from_main_is_left_out() {
    let project = Project::started();
    project.cut("feature", "mine");
    project.git(&["checkout", "-q", "main"]);
    project.add("theirs");
    project.sh("git checkout -q feature; git merge -q --no-edit main");
    project.review(&["feature"]).expect(&["mine"], "from main");
}

#[test]
fn a_merged_branch_still_shows_its_work() {
    for how in ["--no-ff", "--ff-only"] {
        let project = Project::started();
        project.cut("feature", "one");
        project.add("two");
        project.sh(&format!(
            "git checkout -q main; git merge -q --no-edit {how} feature"
        ));
        project.add("later");
        project
            .review(&["feature"])
            .expect(&["one", "two"], "since merged");
    }
}

#[test]
fn a_branch_with_no_commits_is_empty_however_stale_dev_is() {
    let project = Project::started();
    project.git(&["branch", "dev"]);
    project.add("theirs");
    project.git(&["branch", "feature"]);
    project
        .review(&["feature"])
        .expect(&[], "no commits that main lacks");
}

#[test]
fn the_default_branch_means_its_unpushed_commits_or_else_its_last() {
    let project = Project::started();
    project.git(&["branch", "dev"]);
    project.add("a");
    project.add("b");
    project.review(&["main"]).expect(&["b"], "parent");
    project.remote("origin");
    project.review(&["main"]).expect(&["b"], "parent");
    project.add("c");
    project.add("d");
    project.review(&["main"]).expect(&["c", "d"], "origin/main");
    project.review(&["origin/main"]).expect(&["b"], "parent");
}

#[test]
fn an_unrelated_branch_asks_for_a_base() {
    let project = Project::started();
    project.git(&["checkout", "-q", "--orphan", "pages"]);
    project.add("index.html");
    assert_contains(&project.refusal(&["pages"]), "--base");
    project
        .review(&["pages", "--base", "main"])
        .expect(&["index.html"], "--base");
}

#[test]
fn a_backup_is_not_the_base_of_the_pushed_copy() {
    let project = Project::started();
    project.remote("origin");
    project.cut("feature", "one");
    project.git(&["branch", "backup"]);
    project.add("two");
    project.sh("git push -qu origin feature");
    assert_eq!(project.review(&["origin/feature"]).files(), ["one", "two"]);
}

#[test]
fn a_rebased_and_fast_forwarded_branch_shows_only_its_work() {
    let project = Project::started();
    project.cut("feature", "mine");
    project.git(&["checkout", "-q", "main"]);
    project.add("theirs");
    project.sh("git checkout -q feature; git rebase -q main
         git checkout -q main; git merge -q --ff-only feature");
    assert_eq!(project.review(&["feature"]).files(), ["mine"]);
}

#[test]
fn what_was_merged_in_from_the_parent_branch_is_left_out() {
    let project = Project::started();
    project.cut("release", "earlier");
    project.cut("fix", "mine");
    project.git(&["checkout", "-q", "release"]);
    project.add("theirs");
    project.sh("git checkout -q fix; git merge -q --no-edit release");
    assert_eq!(project.review(&["fix"]).files(), ["mine"]);
}

#[test]
fn a_default_branch_named_develop_means_its_unpushed_commits() {
    let project = Project::started();
    project.cut("develop", "pushed");
    project.sh(
        "git clone -q --bare . ../forge.git; git clone -q ../forge.git ../clone
         cd ../clone; echo x >mine; git add mine; git commit -qm mine",
    );
    assert_eq!(
        project.review_in("../clone", &["develop"]).files(),
        ["mine"]
    );
}

#[test]
fn a_rebase_onto_its_own_commits_hides_none_of_them() {
    let project = Project::started();
    project.cut("feature", "one");
    project.add("two");
    project.sh(
        "GIT_COMMITTER_DATE='2001-01-01T00:00:00Z' git rebase -qf HEAD~1
         git checkout -q main; git merge -q --ff-only feature",
    );
    assert_eq!(project.review(&["feature"]).files(), ["one", "two"]);
}

#[test]
fn a_stacked_branch_with_no_commits_is_empty() {
    let project = Project::started();
    project.cut("lower", "below");
    project.git(&["branch", "upper"]);
    assert_eq!(project.review(&["upper"]).files(), Vec::<&str>::new());
}
