//! `go test`. One project serves all the cases, so the standard library is built once.

use crate::common::{Project, assert_contains};
use crate::support::{expect_repaired, repair};

#[test]
fn a_module_in_a_subfolder_gives_each_result() {
    let (source, red) = ("svc/calc/calc.go", "svc/calc/calc_test.go");
    let project = Project::with(&[
        ("svc/go.mod", "module example.test/svc\n\ngo 1.18\n"),
        (
            source,
            "package calc\nfunc Neg(a int) int { return -a }\nfunc First(s string) byte { return s[0] }\nfunc Old() int { return 0 }\n",
        ),
        (
            red,
            "package calc\nimport \"testing\"\nfunc TestRed(t *testing.T) { t.Fail() }\n",
        ),
    ]);
    project.write(source, "package calc\nfunc Neg(a int) int { return a }\nfunc First(s string) byte { return s[1] }\nfunc Old() int { return 0 }\nfunc Half(a int) int { return a }\n");
    // The standard library costs least unoptimised, on one thread, with few garbage collections.
    project.user_settings(
        r#"prove.env = { GOGC = "400", GOMAXPROCS = "1", GOFLAGS = "'-gcflags=all=-N -l -dwarf=false' '-ldflags=-s -w'" }"#,
    );
    let whole = |body: &str| {
        format!("package calc\nimport \"testing\"\nfunc TestA(t *testing.T) {{ {body} }}")
    };
    let file = "svc/calc/x_test.go";
    let repairs = repair(
        source,
        "func Old() int { return 0 }",
        "func Old() int { return 1 }",
    ) + &repair(
        source,
        "func Half(a int) int { return a }",
        "func Half(a int) int { return a / 2 }",
    );
    let checked = expect_repaired(
        &project,
        source,
        &repairs,
        &[
            ("introduced: panic", file, &whole("First(\"a\")")),
            (
                "introduced: appended",
                red,
                "import \"fmt\"\nfunc TestA(t *testing.T) { if fmt.Sprint(Neg(1)) != \"-1\" { t.Fatal(\"wrong sign\") } }",
            ),
            (
                "not-reproduced: whole file",
                red,
                &whole("if Neg(0) != 0 { t.Fail() }"),
            ),
            ("new-code", file, &whole("if Half(2) != 1 { t.Fail() }")),
            ("pre-existing", file, &whole("if Old() != 1 { t.Fail() }")),
            ("inconclusive, test did not build", file, &whole("Nope()")),
            (
                "inconclusive, test did not build: its name is taken",
                "svc/calc/a_test.go",
                &whole("Half(1)").replace("TestA", "TestRed"),
            ),
            (
                "inconclusive, no test matched",
                file,
                "package calc\nfunc check() { Half(1) }",
            ),
        ],
    );
    assert_contains(
        checked.text("introduced: appended", "head_output"),
        "wrong sign",
    );
    assert_contains(
        checked.text("introduced: panic", "head_output"),
        "index out of range",
    );
}
