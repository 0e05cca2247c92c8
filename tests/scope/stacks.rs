//! A stacked branch shows only its own changes, whatever became of its parent.

use crate::common::Project;

/// `upper` is checked out, on `lower` with its two commits.
fn stack() -> Project {
    let project = Project::started();
    project.cut("lower", "below-1");
    project.add("below-2");
    project.cut("upper", "mine-1");
    project.add("mine-2");
    project
}

const OWN: [&str; 2] = ["mine-1", "mine-2"];
const SQUASH: &str = "git checkout -q main; git merge -q --squash lower; git commit -qm squashed";

#[test]
fn its_parent_was_rewritten() {
    for rewrite in [
        "echo again >below-2; git commit -qa --amend -m again",
        "git reset -q --soft main; git commit -qm together",
        "git checkout -q main; echo x >theirs; git add .; git commit -qm theirs; git rebase -q main lower",
    ] {
        let project = stack();
        project.sh(&format!(
            "git checkout -q lower; {rewrite}; git checkout -q upper"
        ));
        project.review(&[]).expect(&OWN, "lower, since rewritten");
        assert_eq!(project.review(&["upper"]).files(), OWN);
    }
}

/// Makes the commits that follow later than any before, as a person's would be.
const LATER: &str = "export GIT_COMMITTER_DATE=\"$(($(date +%s) + 60)) +0000\"";

#[test]
fn its_parent_was_amended_before_this_clone_was_made() {
    for amend in [
        "echo again >below-2; git commit -qa --amend -m again",
        "git reset -q --hard HEAD~1; echo again >below-1; git commit -qa --amend --no-edit
         git cherry-pick upper~2",
    ] {
        let project = stack();
        project.sh(&format!(
            "{LATER}; git checkout -q lower; {amend}; git checkout -q main
             git clone -q -b upper . ../clone"
        ));
        let review = |args| project.review_in("../clone", args);
        review(&[]).expect(&OWN, "origin/lower, since rewritten");
        assert_eq!(review(&["lower"]).files(), ["below-1", "below-2"]);
    }
}

#[test]
fn a_likeness_on_another_branch_hides_none_of_its_own_commits() {
    let same_date = "--date=\"$(git log -1 --format=%aD feature~1)\"";
    for other in [
        // A cherry-pick onto other commits.
        "git checkout -qb other main; git commit -q --allow-empty -m theirs; git cherry-pick feature~1",
        // A backup from before the commit was amended.
        "git branch other feature~1; git reset -q --hard other; git commit -q --amend -m again
         git cherry-pick feature@{2}",
        // A trial that went its own way.
        "git checkout -qb other feature~1; git commit -q --amend -m again
         git commit -q --allow-empty --date=2001-01-01T00:00 -m more",
        // Other work of the same second, and the same work by somebody else.
        &format!(
            "git checkout -qb other main; echo x >x; git add x; git commit -qm mine-1 {same_date}"
        ),
        "git checkout -qb other feature~1; git commit -q --amend --no-edit --author='A <a@example.com>'",
    ] {
        let project = Project::started();
        project.cut("feature", "mine-1");
        project.add("mine-2");
        project.sh(&format!("{LATER}; {other}"));
        project.forget_reflogs();
        assert_eq!(project.review(&["feature"]).files(), OWN, "{other}");
    }
}

#[test]
fn a_commit_that_was_made_on_it_stays_its_own_when_a_copy_is_amended() {
    let project = Project::started();
    project.cut("feature", "mine-1");
    project.add("mine-2");
    project.sh(&format!(
        "{LATER}; git checkout -qb other feature~1; git commit -q --amend -m again"
    ));
    assert_eq!(project.review(&["feature"]).files(), OWN);
}

#[test]
fn its_parent_was_amended_again_after_a_restack() {
    let project = stack();
    let amend = "git checkout -q lower; echo x >>below-2; git commit -qa --amend -m again";
    project.sh(&format!(
        "{amend}; git rebase -q --onto lower upper~2 upper; {amend}"
    ));
    assert_eq!(project.review(&["upper"]).files(), OWN);
}

#[test]
fn its_parent_was_force_pushed_by_somebody_else() {
    let project = stack();
    project.sh("git checkout -q main; git clone -q . ../clone
         git checkout -q lower; git commit -q --amend -m again
         cd ../clone; git checkout -qb child origin/lower --no-track
         echo x >mine; git add mine; git commit -qm mine");
    project.sh("echo y >below-2; git commit -qa --amend -m again; git -C ../clone fetch -q");
    assert_eq!(project.review_in("../clone", &[]).files(), ["mine"]);
}

#[test]
fn its_parent_was_squashed_into_main_and_deleted() {
    let project = stack();
    project.sh(&format!(
        "{SQUASH}; git branch -qD lower; echo edited >below-1; git commit -qam later
         git checkout -q upper"
    ));
    project.review(&[]).expect(&OWN, "main has since merged");
    project.forget_reflogs();
    project.review(&[]).expect(&OWN, "main has since merged");
}

#[test]
fn main_was_merged_in_after_the_squash() {
    let project = stack();
    project.sh(SQUASH);
    project.add("theirs");
    project.sh("git checkout -q upper; git merge -q --no-edit main");
    assert_eq!(project.review(&[]).files(), OWN);
}

#[test]
fn a_branch_that_was_itself_squashed_still_shows_all_its_work() {
    let project = stack();
    project.sh(SQUASH);
    project.forget_reflogs();
    assert_eq!(project.review(&["lower"]).files(), ["below-1", "below-2"]);
}

#[test]
fn commits_that_were_moved_off_another_branch_are_its_own() {
    let project = Project::started();
    project.add("by-mistake");
    project.cut("feature", "mine");
    project.sh("git checkout -q main; git reset -q --hard HEAD~1");
    project.add("theirs");
    assert_eq!(project.review(&["feature"]).files(), ["by-mistake", "mine"]);

    let project = stack();
    project.git(&["branch", "-D", "lower"]);
    assert_eq!(project.review(&[]).files().len(), 4);
}
