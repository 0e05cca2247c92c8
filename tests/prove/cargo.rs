//! `cargo test`.

use crate::common::{Project, assert_contains, assert_lacks, run, write};
use crate::support::{Checked, answer, expect, expect_repaired, gainsay, repair};

const LIB: &str = "crates/calc/src/lib.rs";
/// Ends a manifest. The build is most of each test's time.
const QUICK: &str = "[profile.dev]\ndebug = false\nincremental = false\ncodegen-units = 1\n";
const TESTS: &str = "#[cfg(test)]\nmod tests {\n    fn one() -> i32 { 1 }\n    #[test]\n    fn red() { assert_eq!(super::old(), one()); }\n}\n";

fn workspace() -> Project {
    let lib = |body: &str| format!("{body}\npub fn old() -> i32 {{ 0 }}\n{TESTS}");
    let project = Project::with(&[
        (
            "Cargo.toml",
            &format!("[workspace]\nmembers = ['crates/*']\nresolver = '2'\n{QUICK}"),
        ),
        (
            "crates/calc/Cargo.toml",
            "[package]\nname = 'calc'\nversion = '0.1.0'\nedition = '2021'\n",
        ),
        (LIB, &lib("pub fn neg(a: i32) -> i32 { -a }")),
    ]);
    project.write(
        LIB,
        lib("pub fn neg(a: i32) -> i32 { a }\npub fn half(a: i32) -> i32 { a }"),
    );
    project
}

#[test]
fn a_workspace_member_gives_each_result() {
    let project = workspace();
    let file = "crates/calc/tests/x.rs";
    let tests = [
        (
            "introduced",
            file,
            "#[test] fn a() { assert_eq!(calc::neg(1), -1); }",
        ),
        (
            "new-code",
            file,
            "#[test] fn a() { assert_eq!(calc::half(2), 1); }",
        ),
        (
            "pre-existing",
            file,
            "#[test] fn a() { assert_eq!(calc::old(), 1); }",
        ),
        (
            "inconclusive, did not build",
            file,
            "#[test] fn a() { calc::nope(); }",
        ),
        (
            "inconclusive, no test matched",
            file,
            "#[test] #[ignore] fn a() { assert_eq!(calc::neg(1), -1); }",
        ),
        (
            "inconclusive, does not pass with its repair",
            file,
            "#[test] fn a() { calc::half(2); assert!(false); }",
        ),
        (
            "inconclusive, did not build: no crate",
            "tests/x.rs",
            "#[test] fn a() { calc::old(); }",
        ),
    ];
    let mut command = gainsay(&project);
    // Rust names this variable under every panic.
    command.env("RUST_BACKTRACE", "0");
    command.env("CARGO_TARGET_DIR", project.outer.join("target"));
    let repairs = repair(
        LIB,
        "pub fn half(a: i32) -> i32 { a }",
        "pub fn half(a: i32) -> i32 { a / 2 }",
    ) + &repair(
        LIB,
        "pub fn old() -> i32 { 0 }",
        "pub fn old() -> i32 { 1 }",
    );
    let text = String::from_iter(tests.map(|test| answer(LIB, &[test]) + &repairs));
    let ran = run(command.args(["check", "--format", "json"]), &text);
    let checked = Checked(ran.expect_code(0).json()).expect_as_labelled(&tests);
    assert_contains(checked.text("introduced", "head_output"), "left: 1");
    assert_contains(
        checked.text("inconclusive, did not build", "head_output"),
        "E0425",
    );
    assert_lacks(
        &project.git(&["status", "--short", "--ignored"]),
        "Cargo.lock",
    );
    assert!(!project.outer.join("target").exists());
}

#[test]
fn an_inline_test_runs_apart_from_the_modules_red_one() {
    let project = workspace();
    // Landlock cannot hide what lies above a copy, and cargo looks there.
    project.user_settings("[prove]\nsandbox = 'landlock'");
    write(&project.home.join("Cargo.toml"), "[workspace]\n");
    write(&project.home.join(".cargo/config.toml"), "");
    expect(
        &project,
        LIB,
        &[
            (
                "introduced: same module name",
                LIB,
                "#[cfg(test)]\nmod tests {\n    use super::*;\n    #[test] fn red() { assert_eq!(neg(1), -1); }\n}",
            ),
            (
                "introduced: helper",
                LIB,
                "#[test] fn a() { assert_eq!(crate::neg(one()), -1); }",
            ),
            (
                "introduced: undeclared file",
                "crates/calc/src/more.rs",
                "#[test] fn a() { assert_eq!(crate::neg(1), -1); }",
            ),
            (
                "not-reproduced",
                LIB,
                "#[test] fn a() { assert_eq!(neg(0), 0); }",
            ),
        ],
    );
}

#[test]
fn a_file_that_is_a_module_of_a_test_target_runs_its_own_test() {
    let manifest = "[package]\nname = 'calc'\nversion = '0.1.0'\nedition = '2021'\nautotests = false\n\
        [[test]]\nname = 'all'\npath = 'tests/all.rs'\n[[test]]\nname = 'it'\n";
    let green = "#[test] fn green() {}\n";
    let project = Project::with(&[
        ("Cargo.toml", &format!("{manifest}{QUICK}")),
        ("src/lib.rs", "pub fn neg(a: i32) -> i32 { -a }\n"),
        ("tests/all.rs", "mod old;\n"),
        ("tests/old.rs", green),
        ("tests/it/main.rs", green),
    ]);
    project.write("src/lib.rs", "pub fn neg(a: i32) -> i32 { a }\n");
    let code = "#[test] fn a() { assert_eq!(calc::neg(1), -1); }";
    expect(
        &project,
        "src/lib.rs",
        &[
            ("introduced: new, in a folder", "tests/it/new.rs", code),
            (
                "introduced: new, beside a declared root",
                "tests/new.rs",
                code,
            ),
            ("introduced: appended", "tests/old.rs", code),
        ],
    );
}

#[test]
fn the_changes_own_test_is_known_as_such_when_it_runs_with_another_file() {
    let manifest = "[package]\nname = 'calc'\nversion = '0.1.0'\nedition = '2021'\n";
    let lib = "#[cfg(test)]\nmod tests;\npub fn one() -> i32 { 1 }\n";
    let project = Project::with(&[
        ("Cargo.toml", &format!("{manifest}{QUICK}")),
        ("src/lib.rs", lib),
        (
            "src/tests.rs",
            "#[test]\nfn old() { assert_eq!(super::one(), 1); }\n",
        ),
    ]);
    let half = "pub fn half(a: i32) -> i32 { a }";
    let pin = "#[test]\nfn pins_the_bug() { assert_eq!(half(2), 2); }";
    project.write("src/lib.rs", format!("{half}\n{lib}{pin}\n"));
    expect_repaired(
        &project,
        "src/lib.rs",
        &repair("src/lib.rs", half, "pub fn half(a: i32) -> i32 { a / 2 }"),
        &[(
            "new-code, a test that the change wrote (pins_the_bug",
            "tests/half.rs",
            "#[test] fn a() { assert_eq!(calc::half(2), 1); }",
        )],
    );
}
