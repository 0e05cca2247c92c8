//! `gainsay callers`.

use serde_json::Value;

use crate::common::{Project, assert_contains, assert_lacks};
use crate::secrets::token;

fn callers(project: &Project, args: &[&str]) -> Value {
    project
        .gainsay(&[&["callers", "--format", "json"], args].concat())
        .expect_code(0)
        .json()
}

#[test]
fn only_code_outside_the_definition_keeps_a_name_living() {
    let project = Project::with(&[
        (
            "src/lib.rs",
            "/// Like walk().\nfn walk() { walk() }\nfn f(walk: u8) { g(walk, \"walk\") }\n",
        ),
        ("README.md", "Call walk().\n"),
    ]);
    let found = callers(&project, &["walk"]);
    assert_eq!(
        (&found["usage"], &found["definitions"][0]["line"]),
        (&"unused".into(), &2.into())
    );

    project.write("src/other.rs", "#[test]\nfn walks() { crate::walk() }\n");
    assert_eq!(callers(&project, &["walk"])["usage"], "tests-only");

    project.write("src/main.rs", "fn main() { app::walk() }\n");
    assert_eq!(callers(&project, &["app::walk"])["usage"], "living");
    assert_eq!(
        callers(&project, &["walk", "--at", "HEAD"])["usage"],
        "unused"
    );
    let expected = "walk is living: 1 reference, and 1 in tests\n\n\
        Defined:\n  - src/lib.rs:2: fn walk() { walk() }\n\n\
        Used:\n  - src/main.rs:1: fn main() { app::walk() }\n\n\
        Used in tests:\n  - src/other.rs:2: fn walks() { crate::walk() }\n";
    assert_eq!(project.gainsay(&["callers", "walk"]).stdout, expected);
}

#[test]
fn a_file_we_cannot_parse_counts_as_text_with_its_secrets_masked() {
    let secret = token(9);
    let project = Project::with(&[
        ("cli.py", "def serve():\n    pass\n"),
        (
            "run.sh",
            &format!("# serve\nTOKEN={secret} run cli:serve\n"),
        ),
    ]);
    let found = callers(&project, &["serve"]);
    assert_eq!(found["usage"], "living");
    assert_eq!(
        (
            &found["references"][0]["line"],
            &found["references"][0]["parsed"]
        ),
        (&2.into(), &false.into())
    );
    assert_lacks(&found.to_string(), &secret);
}

#[test]
fn an_unread_file_never_passes_for_unused() {
    let project = Project::with(&[("big.py", &"x = 'some data'\n".repeat(70_000))]);
    let found = project
        .gainsay(&["callers", "serve", "--format", "json"])
        .expect_code(3)
        .json();
    assert_eq!(
        (&found["usage"], &found["not_searched"][0]),
        (&"unknown".into(), &"big.py".into())
    );
}

#[test]
fn bad_arguments_get_the_remedy() {
    let project = Project::with(&[("a.py", "")]);
    for name in ["", "two words", "a.*"] {
        assert_contains(
            &project.gainsay(&["callers", name]).expect_code(2).stderr,
            "give one name",
        );
    }
    assert_contains(
        &project
            .gainsay(&["callers", "f", "--at", "nope"])
            .expect_code(1)
            .stderr,
        "names no commit",
    );
}

#[test]
fn a_use_beside_a_namesake_or_in_an_odd_place_is_living() {
    let uses = [
        (
            "attribute",
            "a.py",
            "class A:\n    def f(self):\n        self.attribute = attribute()\n",
        ),
        (
            "member",
            "b.py",
            "class A:\n    member = staticmethod(member)\n",
        ),
        ("fallback", "c.py", "def f(fallback=fallback):\n    pass\n"),
        ("ping", "d.py", "def test_connection():\n    ping()\n"),
        ("config", "a.rs", "fn f() { let config = config(); }\n"),
        ("inner", "b.rs", "fn f() { { let inner = 1; } inner(); }\n"),
        (
            "found",
            "c.rs",
            "fn f() { if let Some(found) = found() {} }\n",
        ),
        ("LIMIT", "d.rs", "fn f() { vec![format!(\"{LIMIT}\")]; }\n"),
        ("WIDTH", "e.rs", "fn f() { info!(\"{:WIDTH$}\", 1); }\n"),
        (
            "client",
            "a.go",
            "package p\nfunc f() { client := client() }\n",
        ),
        (
            "block",
            "a.js",
            "function f() { if (a) { const block = 1 } block() }\n",
        ),
        (
            "formatDate",
            "History.vue",
            "<script setup>\nformatDate()\n</script>\n",
        ),
    ];
    let project = Project::with(&uses.map(|(_, path, text)| (path, text)));
    for (name, _, text) in uses {
        assert_eq!(callers(&project, &[name])["usage"], "living", "{text}");
    }
}

#[test]
fn a_test_named_by_its_ecosystems_rule_is_no_living_caller() {
    let project = Project::with(&[
        ("money.py", "def convert():\n    pass\n"),
        (
            "src/MoneyIT.java",
            "class MoneyIT { void t() { convert(); } }\n",
        ),
    ]);
    let found = project.gainsay(&["callers", "convert", "--format", "json"]);
    assert_eq!(found.expect_code(0).json()["usage"], "tests-only");
}
