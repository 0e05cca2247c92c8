//! Pull requests, with a bare repository as the forge and a stand-in for `gh`.

use serde_json::{Value, json};

use crate::common::{Project, assert_contains};

const REPOSITORY: &str = "https://forge.test/org/repo";

/// A project whose `origin` holds a request for `main`, adding `theirs`, at `reference`. None of
/// its objects are in the project. `main` has moved on since, on the forge alone.
fn with_request(reference: &str) -> Project {
    let project = Project::started();
    project.remote("origin");
    project.stand_in(
        "gh",
        "echo 'To get started, run: gh auth login' >&2; exit 4",
    );
    project.sh(&format!(
        "git config --global protocol.allow never; git config --global protocol.file.allow always
         git clone -q ../origin.git ../author; cd ../author
         add() {{ echo $1 >$1; git add $1; git commit -qm $1; }}
         add earlier; git checkout -qb topic; add theirs; git checkout -q main; add later
         git tag v1; git push -q origin main v1 topic:{reference}"
    ));
    project
}

impl Project {
    /// Gives a bare repository an address on the forge.
    fn publish(&self, bare: &str, url: &str) {
        let key = format!("url.{}/{bare}.git.insteadOf", self.outer.display());
        self.git(&["config", "--add", &key, url]);
    }

    fn gh_answers(&self, first: &str, details: &Value) {
        self.write("../details.json", details.to_string());
        self.stand_in("gh", &format!("{first}\ncat ../details.json"));
    }

    fn authors(&self, name: &str) -> String {
        self.git(&["-C", "../author", "rev-parse", name])
    }
}

#[test]
fn a_request_is_fetched_without_writing_or_believing_a_local_ref() {
    let project = with_request("refs/pull/7/head");
    project.sh(
        "git config --add remote.origin.fetch '+refs/pull/*/head:refs/remotes/origin/pr/*'
         git config fetch.prune true; git config fetch.pruneTags true; git tag mine
         git update-ref refs/pull/7/head HEAD; git branch '#7'; echo kept >.git/FETCH_HEAD",
    );
    let refs = project.git(&["for-each-ref"]);
    let report = project.review(&["#7"]);
    report.expect(&["theirs"], "origin/main");
    assert_eq!(report.field("head"), project.authors("topic"));
    assert_eq!(project.git(&["for-each-ref"]), refs);
    assert_eq!(project.read(".git/FETCH_HEAD"), "kept\n");

    project.sh("cd ../author; git push -qf origin topic~1:refs/pull/7/head");
    let rewound = project.review(&["#7", "--base", "main"]);
    assert_eq!(rewound.field("head"), project.authors("topic~1"));
}

#[test]
fn gitlab_requests_go_by_number_or_url() {
    let project = with_request("refs/merge-requests/7/head");
    project.publish("origin", &format!("{REPOSITORY}.git"));
    for target in [
        "!7",
        "#7",
        &format!("{REPOSITORY}/-/merge_requests/7/diffs"),
    ] {
        let report = project.review(&[target]);
        assert_eq!(report.files(), ["theirs"]);
        assert_eq!(report.field("target"), "merge request !7");
    }
}

#[test]
fn gh_names_the_base_and_the_task_whatever_its_age() {
    let project = with_request("refs/pull/7/head");
    project.sh(
        "cd ../author; git checkout -qb upper topic; echo x >stacked; git add stacked
         git commit -qm stacked; git push -q origin topic upper:refs/pull/8/head",
    );
    assert_eq!(project.review(&["#8"]).files(), ["stacked", "theirs"]);
    let details =
        json!({"title": "Stack it", "body": "Must be idempotent.", "baseRefName": "topic"});
    let old =
        r#"case "$*" in *baseRefOid*) echo 'Unknown JSON field: "baseRefOid"' >&2; exit 1; esac"#;
    for first in ["", old] {
        project.gh_answers(first, &details);
        project.review(&["#8"]).expect(&["stacked"], "origin/topic");
        assert_contains(&project.jobs(&["#8"]), "Stack it\n\nMust be idempotent.");
    }
}

#[test]
fn without_gh_the_forges_trial_merge_names_the_base() {
    let project = with_request("refs/pull/7/head");
    project.sh(
        "cd ../author; git checkout -qb upper topic; echo x >stacked; git add stacked
         git commit -qm stacked; git checkout -q topic; git merge -q --no-ff --no-edit upper
         git push -q origin upper:refs/pull/8/head topic:refs/pull/8/merge",
    );
    project
        .review(&["#8"])
        .expect(&["stacked"], "its base branch");
}

#[test]
fn a_merged_request_still_shows_its_work() {
    let project = with_request("refs/pull/7/head");
    project.sh("cd ../author; git merge -q --no-edit topic; git push -q origin main");
    project.review(&["#7"]).expect(&["theirs"], "since merged");

    project.sh("cd ../author; git push -qf origin topic:main");
    assert_contains(&project.refusal(&["#7"]), "--base");
    let details = json!({"baseRefName": "main", "baseRefOid": project.authors("topic~1")});
    project.gh_answers("", &details);
    project.review(&["#7"]).expect(&["theirs"], "since merged");
}

#[test]
fn in_a_fork_the_number_means_upstream_and_a_url_means_its_own_repository() {
    let project = with_request("refs/pull/7/head");
    project.git(&["remote", "rename", "origin", "upstream"]);
    project.sh("git clone -q --bare . ../fork.git; git checkout -qb own");
    project.add("mine");
    project.git(&["push", "-q", "../fork.git", "own:refs/pull/7/head"]);
    project.git(&["remote", "add", "origin", "git@forge.test:me/repo.git"]);
    project.publish("fork", "git@forge.test:me/repo.git");
    project.publish("origin", &format!("{REPOSITORY}.git"));
    project.review(&["#7"]).expect(&["theirs"], "upstream/main");
    project
        .review(&["https://forge.test/me/repo/pull/7"])
        .expect(&["mine"], "origin/main");

    project.git(&["remote", "remove", "upstream"]);
    let url = format!("{REPOSITORY}/pull/7/files");
    assert_eq!(project.review(&[&url]).files(), ["theirs"]);
}

#[test]
fn a_request_that_cannot_be_fetched_says_why() {
    let project = with_request("refs/pull/7/head");
    assert_contains(&project.refusal(&["#9"]), "#9 was not found on `origin`");
    assert_contains(
        &project.refusal(&[&format!("{REPOSITORY}/issues/7")]),
        "/pull/N",
    );
    project.sh("rm -rf ../origin.git");
    assert_contains(&project.refusal(&["#7"]), "could not fetch from `origin`");
    project.git(&["remote", "remove", "origin"]);
    assert_contains(&project.refusal(&["#7"]), "git remote add");
}

#[test]
fn a_number_means_the_repository_gh_picks_even_with_no_remote_for_it() {
    let project = with_request("refs/pull/7/head");
    project.sh("git clone -q --bare . ../fork.git; git checkout -qb own");
    project.add("mine");
    project.git(&["push", "-q", "../fork.git", "own:refs/pull/7/head"]);
    project.git(&["remote", "set-url", "origin", "git@forge.test:me/repo.git"]);
    project.publish("fork", "git@forge.test:me/repo.git");
    project.publish("origin", &format!("{REPOSITORY}.git"));
    let details = json!({
        "url": format!("{REPOSITORY}/pull/7"),
        "baseRefName": "main",
        "headRefOid": project.authors("topic"),
    });
    project.gh_answers("", &details);
    assert_eq!(project.review(&["#7"]).files(), ["theirs"]);
}

#[test]
fn a_trial_merge_of_an_older_head_does_not_set_the_base() {
    let project = with_request("refs/pull/7/head");
    project.sh(
        "cd ../author; git checkout -q --detach main~1; git merge -q --no-ff --no-edit topic
         git push -q origin HEAD:refs/pull/7/merge
         git checkout -q topic; git rebase -q main; git push -qf origin topic:refs/pull/7/head",
    );
    assert_eq!(project.review(&["#7"]).files(), ["theirs"]);
}

#[test]
fn a_named_base_that_is_behind_the_forge_loses() {
    let project = with_request("refs/pull/7/head");
    assert_eq!(
        project.review(&["#7", "--base", "main"]).files(),
        ["theirs"]
    );
}
