//! Diffs as git really writes them.

use crate::common::{Project, assert_contains, assert_lacks};
use crate::{random, scrub_only};

#[test]
fn a_commit_loses_its_secrets_and_keeps_its_shape() {
    let (token, old, new) = (format!("ghp_{}", random(36)), random(14), random(15));
    let app = |password: &str| {
        format!(
            "key = os.environ[\"API_KEY\"]\nclient = Hub(\"{token}\")\npassword = \"{password}\"\n"
        )
    };
    let project = Project::with(&[("app.py", &app(&old))]);
    project.write("app.py", app(&new));
    project.write("café config/.env", "++ b/app.py\nREGION=orchard\n");
    project.commit("Rotate the password\n\nAsked for by ada@acme.com");
    let diff = project.git(&["show"]);

    let ran = scrub_only(&project, &diff).expect_code(0);
    for secret in [&token, &old, &new, "orchard", "ada@acme.com"] {
        assert_lacks(&ran.stdout, secret);
        assert_lacks(&ran.stderr, secret);
    }
    assert_contains(
        &ran.stderr,
        "masked 1 email, 1 env-value, 1 github-token, 2 password",
    );
    assert_eq!(ran.stdout.lines().count(), diff.lines().count());
    let changed = diff
        .lines()
        .zip(ran.stdout.lines())
        .filter(|(before, after)| before != after);
    assert_eq!(changed.count(), 5, "{}", ran.stdout);
    assert_eq!(
        scrub_only(&project, &ran.stdout).expect_code(0).stdout,
        ran.stdout
    );
}

#[test]
fn the_line_that_git_repeats_in_a_hunk_header_is_masked() {
    let env = |last: &str| format!("REGION=orchard\n#\n#\n#\n#\nDEBUG={last}\n");
    let project = Project::with(&[(".env", &env("true"))]);
    project.write(".env", env("false"));
    let ran = scrub_only(&project, &project.git(&["diff"])).expect_code(0);
    assert_contains(&ran.stdout, "@@ REGION=[REDACTED:env-value-1]\n");
}
