//! Which secrets are precise enough to report as findings.

use super::{fake, pem};
use crate::scrub::find_secrets;

/// The kinds of the sure secrets in `text`, which must hold some secret.
#[track_caller]
fn sure_kinds(path: &str, text: &str) -> Vec<String> {
    let secrets = find_secrets(Some(path), text);
    assert!(!secrets.is_empty(), "nothing found in {text}");
    secrets
        .into_iter()
        .filter(|secret| secret.sure)
        .map(|secret| secret.kind)
        .collect()
}

#[test]
fn live_looking_secrets_are_sure() {
    let cases = [
        (fake("token = 'ghp_{a36}'"), "github-token"),
        (fake("password = 'Zq7!{a8}'"), "password"),
        (
            fake("url = 'postgres://app:Zq7{a12}@db.acme.io/app'"),
            "password",
        ),
        (pem("PRIVATE KEY", 64).join("\n"), "private-key"),
    ];
    for (text, kind) in cases {
        assert_eq!(sure_kinds("src/app.py", &text), [kind]);
    }
    assert_eq!(
        sure_kinds("tests/app.py", &fake("AKIA{U16}")),
        ["aws-access-key"]
    );
}

#[test]
fn examples_and_dummies_are_found_but_not_sure() {
    let cases = [
        ("src/app.py", fake("AKIA{U9}EXAMPLE")),
        ("src/app.py", format!("ghp_{}", "x".repeat(36))),
        ("src/app.py", "password = 'hunter2'".to_owned()),
        ("src/app.py", fake("postgres://app:Zq7{a12}@localhost/app")),
        ("src/app_test.go", fake("password := \"Zq7!{a8}\"")),
        ("docs/setup.md", fake("ghp_abcdefgh{a28}")),
        ("tests/certs/server.key", pem("PRIVATE KEY", 64).join("\n")),
        (".env", "HOST=orchard".to_owned()),
    ];
    for (path, text) in cases {
        assert!(sure_kinds(path, &text).is_empty(), "{path}: {text}");
    }
}

#[test]
fn ranges_cover_the_value_alone() {
    let text = "é = 1\r\npassword = 'hunter2' # ada@acme.com\r\n";
    let values: Vec<_> = find_secrets(None, text)
        .into_iter()
        .map(|secret| &text[secret.range])
        .collect();
    assert_eq!(values, ["hunter2"]);
}
