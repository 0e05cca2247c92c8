//! The `[scrub]` table, and who may set it.

use crate::common::{Project, assert_contains, write};
use crate::scrub_only;

const RULE: &str = r#"
[extend]
useDefault = true

[[rules]]
id = "Acme_Badge"
regex = '''(badge)-(\d{4})'''
secretGroup = 2
keywords = ["BADGE-"]

[[rules]]
id = "key-store"
path = '''\.p12$'''
"#;

fn with_rules(rules: &str) -> Project {
    let project = Project::empty();
    project.user_settings("[scrub]\nrules = [\"rules.toml\"]\n");
    write(&project.home.join(".config/gainsay/rules.toml"), rules);
    project
}

#[test]
fn the_users_rules_add_to_the_built_in_ones() {
    let project = with_rules(RULE);
    project.write("rules.toml", "not the user's file");
    let ran = scrub_only(&project, "badge-4471 ada@acme.com\n").expect_code(0);
    assert_eq!(
        ran.stdout,
        "badge-[REDACTED:acme-badge-1] [REDACTED:email-1]\n"
    );
}

#[test]
fn a_mistake_in_a_rule_file_stops_everything_and_is_named() {
    let mistakes = [
        ("[[rules]]\nid = 'a'\nregex = '('", "correct the rule `a`"),
        ("[[rules]]\nid = 'a'\nregexp = 'x'", "it has no `regex`"),
        (
            "[[rules]]\nid = 'a'\nregex = 'x'\nsecretGroup = 1",
            "has no group 1",
        ),
        ("[[rule]]\nid = 'a'", "has no [[rules]]"),
        ("[[rules", "has a rule to correct"),
    ];
    for (rules, reason) in mistakes {
        let ran = scrub_only(&with_rules(rules), "text\n").expect_code(1);
        assert!(ran.stdout.starts_with("CROSS-REVIEW-DEGRADED"), "{ran:?}");
        assert_contains(&ran.stderr, "rules.toml");
        assert_contains(&ran.stderr, reason);
    }
}

#[test]
fn allow_keeps_only_values_that_match_in_full() {
    let project = Project::empty();
    project.user_settings("[scrub]\nallow = ['\\w+@acme\\.com']\n");
    let ran = scrub_only(&project, "help@acme.com ada@acme.com.au\n").expect_code(0);
    assert_eq!(ran.stdout, "help@acme.com [REDACTED:email-1]\n");

    project.user_settings("[scrub]\nallow = ['(']\n");
    assert_contains(
        &scrub_only(&project, "text\n").expect_code(1).stderr,
        "scrub.allow",
    );
}

#[test]
fn a_project_cannot_weaken_scrubbing() {
    let project = Project::with(&[
        (".gainsay.toml", "[scrub]\nallow = ['.*']\n"),
        (".gitleaks.toml", "[allowlist]\nregexes = ['.*']\n"),
    ]);
    let ran = scrub_only(&project, "password = 'hunter2' # gitleaks:allow\n").expect_code(0);
    assert_eq!(
        ran.stdout,
        "password = '[REDACTED:password-1]' # gitleaks:allow\n"
    );
}
