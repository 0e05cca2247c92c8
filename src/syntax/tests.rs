//! The same questions, put to each grammar.

use super::*;

fn parse(path: &str, text: &str) -> Source {
    let source = Source::parse(path, text).unwrap();
    assert!(!source.has_errors(), "{text}");
    source
}

fn outline(path: &str, text: &str) -> Vec<String> {
    let source = parse(path, text);
    let shown = source
        .definitions()
        .iter()
        .filter(|d| d.is_nameable() || d.kind == DefinitionKind::Test);
    shown
        .map(|d| format!("{:?} {} {:?}", d.kind, d.full_name("."), d.lines))
        .collect()
}

/// The role of each mention of `f` that is not a local variable's.
fn roles(path: &str, text: &str) -> Vec<Role> {
    let mentions = parse(path, text).mentions("f").into_iter();
    let local = |m: &Mention| m.shadowed || (m.role == Role::Binding && m.scope.is_some());
    mentions.filter(|m| !local(m)).map(|m| m.role).collect()
}

fn after(qualifier: &str) -> Role {
    Role::Qualified(qualifier.into())
}

#[test]
fn rust_definitions_have_owners_and_spans_with_attributes() {
    let text = "#[derive(Debug)]\nstruct P<T>(T);\nimpl<T> P<T> {\n    fn next(&self) {\n        fn inner() {}\n    }\n}\n\
        #[cfg(test)]\nmod tests {\n    #[tokio::test]\n    async fn pages() {}\n}\n";
    let expected = [
        "Type P 1..=2",
        "Function P.next 4..=6",
        "Module tests 8..=12",
        "Test pages 10..=11",
    ];
    assert_eq!(outline("a.rs", text), expected);
    let source = parse("a.rs", text);
    assert!(source.is_test_line(8) && !source.is_test_line(5));
}

#[test]
fn python_definitions() {
    let text = "LIMIT = 3\nclass P:\n    @property\n    def size(self):\n        x = 1\n\ndef test_size():\n    pass\n";
    let expected = [
        "Value LIMIT 1..=1",
        "Type P 2..=5",
        "Function P.size 3..=5",
        "Test test_size 7..=8",
    ];
    assert_eq!(outline("test_a.py", text), expected);
}

#[test]
fn javascript_and_typescript_definitions() {
    let text = "const fs = require('fs')\nexport const f = () => {\n  const x = 1\n}\nclass P { m() {} }\n\
        exports.g = function () {}\ndescribe('p', () => {\n  const y = 1\n  it('pages', () => {})\n})\n";
    let expected = [
        "Function f 2..=4",
        "Type P 5..=5",
        "Function P.m 5..=5",
        "Function g 6..=6",
        "Test pages 9..=9",
    ];
    for path in ["a.js", "a.ts", "A.TSX"] {
        assert_eq!(outline(path, text), expected);
    }
}

#[test]
fn go_definitions() {
    let text = "package p\nconst A, B = 1, 2\ntype P struct{}\nfunc (p *P) Next() {\n\tvar x int\n}\nfunc TestP(t *testing.T) {}\n";
    let expected = [
        "Value A 2..=2",
        "Value B 2..=2",
        "Type P 3..=3",
        "Function P.Next 4..=6",
        "Test TestP 7..=7",
    ];
    assert_eq!(outline("a.go", text), expected);
}

#[test]
fn rust_mentions() {
    let text = r#"use crate::a::{b, f};
        // f
        fn g(x: X) { f(); x.f(); a::f(); let _ = "f"; assert!(a::b::f(1)); println!("{f}"); }
        fn h(f: u8) { f; }
        fn i() { if let Some((_, f)) = j() { f } }"#;
    let expected = [
        Role::Imported("crate::a".into()),
        Role::Bare,
        after("x"),
        after("a::"),
        after("a::b::"),
        Role::Bare,
    ];
    assert_eq!(roles("a.rs", text), expected);
}

#[test]
fn python_mentions() {
    let text = "from .a import f as g\n# f\nf(f=1)\na.b.f\nx = f'{f} f'\ndef h(f=2):\n    'f'\n    return f\n\
        class C:\n    def f(self):\n        return [f for f in y]\n    alias = f\n";
    let expected = [
        Role::Imported(".a".into()),
        Role::Bare,
        after("a.b"),
        Role::Bare,
        Role::Member,
    ];
    assert_eq!(roles("a.py", text), expected);
}

#[test]
fn javascript_mentions() {
    let text = "import { f as g } from './a'\n/* f */ f(`f ${f}`, 'f', $f)\nx.f\ny = { f: 1 }\nconst h = ([f]) => f\n";
    let expected = [
        Role::Imported("./a".into()),
        Role::Bare,
        Role::Bare,
        after("x"),
        Role::Member,
    ];
    assert_eq!(roles("a.js", text), expected);
    assert_eq!(roles("a.ts", text), expected);
}

#[test]
fn go_mentions() {
    let text =
        "package p\n// f\nfunc g() { f(\"f\"); a.f(); _ = T{f: 1} }\nfunc h() { f := 1; _ = f }\n";
    assert_eq!(roles("a.go", text), [Role::Bare, after("a"), Role::Loose]);
}

#[test]
fn comments_and_formatting_are_not_code() {
    for (path, old, new) in [
        (
            "a.rs",
            "fn f(a: u8) { g(a) }",
            "/// Doc.\nfn f(\n    a: u8,\n) {\n    g(a) // why\n}\n",
        ),
        (
            "a.py",
            "def f(a):\n  return a + 'x'\n",
            "def f(a,):\n    \"\"\"Doc.\"\"\"\n    return (\n  a + \"x\")\n",
        ),
        (
            "a.ts",
            "let a = f('x', [1])",
            "let a = f(\n  \"x\",\n  [1,],\n);",
        ),
        (
            "a.go",
            "package p\nfunc f() { g(); h() }\n",
            "package p\n\n// f.\nfunc f() {\n\tg()\n\th()\n}\n",
        ),
        ("a.py", "", "# nothing yet\n"),
    ] {
        assert_eq!(same_code(path, old, new), Some(true), "{new}");
    }
}

#[test]
fn space_that_has_meaning_is_code() {
    for (path, old, new) in [
        ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n"),
        ("a.py", "x = (1,)\n", "x = (1)\n"),
        ("a.py", "x = (a + b) * c\n", "x = a + b * c\n"),
        ("a.js", "f('a b')", "f('a  b')"),
        (
            "a.js",
            "function f() { return 1 }",
            "function f() { return\n1 }",
        ),
        ("a.rs", "fn f() { g() }", "fn f() { g(); }"),
        ("a.go", "package p\n", "//go:build linux\npackage p\n"),
    ] {
        assert_eq!(same_code(path, old, new), Some(false), "{new}");
    }
    assert_eq!(same_code("a.py", "def (", "def  ("), None);
}

#[test]
fn deep_nesting_overflows_no_stack() {
    let text = format!("x = {}f{}", "[".repeat(20_000), "]".repeat(20_000));
    assert_eq!(parse("a.js", &text).mentions("f").len(), 1);
    assert_eq!(same_code("a.js", &text, "x = 1"), Some(false));
}

#[test]
fn imports_and_erased_types_are_no_statements() {
    let old = "const f = (a) => a\n";
    let typed = "import type { T } from './t'\nexport interface I {}\nconst f = (a: T): T => a\n";
    assert_eq!(same_statements("a.ts", old, typed), Some(true));
    assert_eq!(same_code("a.ts", old, typed), Some(false));
    assert_eq!(
        same_statements("a.ts", old, &format!("import './polyfill'\n{old}")),
        Some(false)
    );
}

#[test]
fn a_test_class_is_known_by_its_file_and_not_its_folder() {
    assert!(is_test_path("src/Shop/ShopTests.cs"));
    assert!(!is_test_path("src/SpeedTest.Core/Client.cs"));
}
