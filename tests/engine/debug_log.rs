//! `GAINSAY_LOG`.

use std::os::unix::fs::PermissionsExt;

use assert_cmd::assert::OutputAssertExt;
use predicates::prelude::*;
use predicates::str::contains;

use crate::common::{GAINSAY, assert_contains, assert_lacks};
use crate::pager;

#[test]
fn the_log_holds_programs_and_decisions_and_no_secret() {
    let project = pager::project();
    let answer = format!(
        "cat <<'END'\n{}\n{}END",
        pager::TRUE_FINDING,
        pager::INVENTED_FINDING
    );
    let model = project.stand_in("model", &answer);
    let token = format!("ghp_{}", "k3Xp9Qw7Lm2Zr8Vt".repeat(3).split_at(36).0);
    let with = format!("cmd:{} --token={token}", model.display());
    let path = project.outer.join("debug.log");
    let mut review = project.command(GAINSAY);
    review.args(["review", "--no-run", "--with", &with]);
    review.env("GAINSAY_LOG", &path).assert().success();

    let log = std::fs::read_to_string(&path).unwrap();
    assert_contains(&log, " start: git ");
    assert_contains(&log, "model --token=[REDACTED:");
    assert_contains(&log, "dropped: the cache is never cleared: no-such-file");
    assert_lacks(&log, &token);
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
}

#[test]
fn one_means_stderr_and_a_log_that_cannot_be_opened_stops_nothing() {
    let project = pager::project();
    for (place, said) in [("1", " start: git "), ("no/such/log", "set GAINSAY_LOG to")] {
        let mut review = project.command(GAINSAY);
        let ran = review.arg("review").env("GAINSAY_LOG", place).assert();
        ran.success()
            .stderr(contains(said))
            .stdout(contains(" start: ").not());
    }
}
