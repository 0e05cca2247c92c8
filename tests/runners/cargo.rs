//! Cargo targets that are not built by default.

use crate::common::Project;
use crate::support::{Versions, claim, expect, gainsay};

const EXTRA: &str = "src/extra.rs";
const TURNS: &str = "#[test] fn turns() { assert_eq!(calc::extra::neg(1), -1); }";

#[test]
fn required_features_are_switched_on_and_a_new_file_is_built_without_autotests() {
    let manifest = "[package]\nname = 'calc'\nversion = '0.1.0'\nedition = '2021'\nautotests = false\n\
        [features]\nextra = []\n\
        [[test]]\nname = 'gated'\npath = 'tests/suite/main.rs'\nrequired-features = ['extra']\n\
        [[test]]\nname = 'own_main'\nharness = false\n\
        [profile.dev]\ndebug = false\nincremental = false\n";
    let project = Project::with(&[
        ("Cargo.toml", manifest),
        (
            "src/lib.rs",
            "#[cfg(feature = \"extra\")]\npub mod extra;\n",
        ),
        (EXTRA, "pub fn neg(a: i32) -> i32 { -a }\n"),
        ("tests/suite/main.rs", "mod old;\n"),
        ("tests/suite/old.rs", "#[test] fn red() { panic!() }\n"),
        ("tests/own_main.rs", "fn main() {}\n"),
    ]);
    project.write(EXTRA, "pub fn neg(a: i32) -> i32 { a }\n");
    let claims = [
        claim("introduced", "tests/suite/old.rs", TURNS),
        claim("introduced", "tests/new.rs", TURNS),
        claim(
            "introduced",
            EXTRA,
            "#[test] fn turns() { assert_eq!(neg(1), -1); }",
        ),
    ];
    expect(
        gainsay(&project, Versions::Pinned),
        "cargo test",
        EXTRA,
        &claims,
    );
}
