//! The one rule: a failure proves nothing until the same test is seen to pass, and a pass clears
//! nothing unless the test ran the cited code.

use crate::common::{Project, assert_contains, assert_lacks, run, write};
use crate::support::{
    Checked, answer, check_with, expect, expect_repaired, gainsay, repair, with_venv,
};

const OLD: &str = "def total(xs): return sum(xs)\n";
const SAME: &str = "def total(xs): return sum(x for x in xs)";
const TOTAL: &str = "import cart\ndef test_a(): assert cart.total([1, 2]) == 3";
const WRONG_TOP: &str = "def top(xs): return min(xs)";
const RIGHT_TOP: &str = "def top(xs): return max(xs)";
const TOP: &str = "import cart\ndef test_a(): assert cart.top([1, 2]) == 2";

/// A project whose change adds `top`, with a bug.
fn with_new_bug(more: &[(&str, &str)]) -> Project {
    let project = Project::with(&[&[("cart.py", OLD)], more].concat());
    project.write("cart.py", format!("{WRONG_TOP}\n{OLD}"));
    project
}

fn mends_top() -> String {
    repair("cart.py", WRONG_TOP, RIGHT_TOP)
}

#[test]
fn new_code_is_proved_by_a_repair_and_by_nothing_less() {
    let project = with_new_bug(&[]);
    let checked = expect_repaired(
        &project,
        "cart.py",
        &mends_top(),
        &[
            ("new-code", "test_x.py", TOP),
            (
                "inconclusive, does not pass with its repair: wrong",
                "test_x.py",
                &TOP.replace("== 2", "== 9"),
            ),
            (
                "inconclusive, does not pass with its repair: fixture",
                "test_x.py",
                &TOP.replace("[1, 2]", "open('data/basket.json')"),
            ),
            (
                "inconclusive, text",
                "test_x.py",
                "import cart\ndef test_a(): assert 'min(' not in open('cart.py').read()",
            ),
        ],
    );
    assert_eq!(checked.claim("new-code")["repair"]["verified"], true);
    assert_eq!(checked.0["findings"][1]["repair"]["verified"], false);
    assert_contains(
        &std::fs::read_to_string(project.root.join("cart.py")).unwrap(),
        WRONG_TOP,
    );
    expect(
        &project,
        "cart.py",
        &[(
            "inconclusive, a repair that makes it pass",
            "test_x.py",
            TOP,
        )],
    );
}

#[test]
fn a_repair_edits_the_cited_code_and_nothing_of_the_tests() {
    let others = [
        "other.py",
        "tests/helper.py",
        "conftest.py",
        "pytest.ini",
        "basket.json",
    ];
    let project = with_new_bug(&others.map(|path| (path, "A = 1\n")));
    let also = |path| mends_top() + &repair(path, "A = 1", "A = 2");
    let adds = "```diff\n--- /dev/null\n+++ b/money.py\n@@ -0,0 +1 @@\n+A = 1\n```\n";
    for (label, diff) in [
        ("new-code", also("other.py")),
        ("inconclusive, a test or a fixture", also("tests/helper.py")),
        ("inconclusive, a test or a fixture", also("conftest.py")),
        ("inconclusive, set-up of the tests", also("pytest.ini")),
        ("inconclusive, not code", also("basket.json")),
        ("inconclusive, adds or removes a file", mends_top() + adds),
        ("inconclusive, does not apply", also("../outside.py")),
        (
            "inconclusive, the cited file",
            repair("other.py", "A = 1", "A = 2"),
        ),
    ] {
        expect_repaired(&project, "cart.py", &diff, &[(label, "test_x.py", TOP)]);
    }
}

#[test]
fn a_repair_may_bring_back_a_deleted_file_unless_the_user_still_has_it() {
    let (uses, helper) = ("from largest import top", "def top(xs): return max(xs)");
    let project = Project::with(&[
        ("cart.py", &format!("{uses}\n")),
        ("largest.py", &format!("{helper}\n")),
    ]);
    project.write("cart.py", format!("{WRONG_TOP}\n"));
    project.git(&["rm", "-q", "largest.py"]);
    let restores =
        format!("```diff\n--- /dev/null\n+++ b/largest.py\n@@ -0,0 +1 @@\n+{helper}\n```\n");
    let diff = repair("cart.py", WRONG_TOP, uses) + &restores;
    let tests = [("introduced", "test_x.py", TOP)];
    let is_verified = || {
        let checked = expect_repaired(&project, "cart.py", &diff, &tests);
        checked.claim("introduced")["repair"]["verified"] == true
    };
    assert!(is_verified());

    project.write(".gitignore", "largest.py\n");
    project.write("largest.py", format!("{helper}\n"));
    assert!(!is_verified());
}

#[test]
fn a_proof_says_when_no_nearby_test_could_check_its_repair() {
    let project = with_new_bug(&[("test_cart.py", &format!("import absent\n{TOTAL}"))]);
    let tests = [("new-code, no nearby test passes here", "test_x.py", TOP)];
    expect_repaired(&project, "cart.py", &mends_top(), &tests);
}

#[test]
fn a_repair_may_break_a_test_that_the_change_wrote_but_no_older_one() {
    let pins_total = "import cart\ndef test_total(): assert cart.total([1, 2]) == 3\n";
    let project = with_new_bug(&[("test_cart.py", pins_total)]);
    project.write(
        "test_cart.py",
        format!("{pins_total}def test_top(): assert cart.top([1, 2]) == 1\n"),
    );
    expect_repaired(
        &project,
        "cart.py",
        &mends_top(),
        &[(
            "new-code, breaks a test that the change wrote",
            "test_x.py",
            TOP,
        )],
    );

    let adds_tax = repair("cart.py", OLD.trim(), "def total(xs): return sum(xs) + 1");
    let expects_tax = TOTAL.replace("== 3", "== 4");
    let label = "inconclusive, breaks an existing test";
    expect_repaired(
        &project,
        "cart.py",
        &adds_tax,
        &[(label, "test_x.py", &expects_tax)],
    );
}

#[test]
fn the_test_that_pins_a_behaviour_is_found_among_many_that_import_the_module() {
    let others = ["test_a.py", "test_b.py", "test_c.py", "test_d.py"];
    let mut files =
        Vec::from(others.map(|path| (path, "import cart\ndef test_loads(): assert cart\n")));
    files.push(("test_z.py", TOTAL));
    let adds_tax = repair("cart.py", OLD.trim(), "def total(xs): return sum(xs) + 1");
    let expects_tax = TOTAL.replace("== 3", "== 4");
    let tests = [("inconclusive, test_z.py", "test_x.py", &*expects_tax)];
    expect_repaired(&with_new_bug(&files), "cart.py", &adds_tax, &tests);
}

#[test]
fn a_name_that_only_the_repair_defines_is_no_bug() {
    let project = with_new_bug(&[]);
    let defines = repair(
        "cart.py",
        WRONG_TOP,
        &format!("{WRONG_TOP}\ndef best(xs): return max(xs)"),
    );
    let test = TOP.replace("top", "best");
    expect_repaired(
        &project,
        "cart.py",
        &defines,
        &[("inconclusive", "test_x.py", &test)],
    );
}

#[test]
fn correct_code_that_needs_what_the_copy_lacks_is_not_introduced() {
    for (label, needs) in [
        (
            "inconclusive, APP_MODE",
            "import os\nMODE = os.environ['APP_MODE']",
        ),
        ("inconclusive, APP_MODE", "import settings"),
        (
            "inconclusive, SHOP_NAME",
            "import os\nassert os.getenv('SHOP_NAME')",
        ),
        ("inconclusive, rates.db", "RATES = open('rates.db').read()"),
        (
            "inconclusive, outside the project",
            "import os\nopen(os.path.expanduser('~/.shop'))",
        ),
    ] {
        let project = Project::with(&[
            ("cart.py", OLD),
            ("settings.py", "import os\nassert os.getenv('APP_MODE')\n"),
            (".gitignore", ".env\n*.db\n"),
        ]);
        project.write(".env", "SHOP_NAME=corner\n");
        project.write("rates.db", "1");
        project.write("cart.py", format!("{SAME}\n{needs}\n"));
        let mut command = gainsay(&project);
        command.env("APP_MODE", "dev");
        let tests = [(label, "test_x.py", TOTAL)];
        check_with(command, "cart.py", &tests).expect_as_labelled(&tests);
    }
}

#[test]
fn with_a_stale_dependency_the_repair_decides() {
    let uses = |call: &str| format!("def total(xs): return money.{call}\nimport money\n");
    for base_asks_for in ["money==1.0\n", "money==2.0\n"] {
        let project = Project::with(&[
            ("cart.py", &uses("add(xs)")),
            ("requirements.txt", base_asks_for),
        ]);
        let packages = with_venv(&project);
        write(&packages.join("money.py"), "def add(xs): return sum(xs)\n");
        write(&packages.join("money-1.0.dist-info/METADATA"), "");
        project.write("requirements.txt", "money==2.0\n");
        project.write("cart.py", uses("add(xs, exact=True)"));
        expect(
            &project,
            "cart.py",
            &[("inconclusive, installed", "test_x.py", TOTAL)],
        );

        let wrong = "def total(xs): return money.add(xs) + 1";
        project.write("cart.py", uses("add(xs) + 1"));
        let mends = repair("cart.py", wrong, "def total(xs): return money.add(xs)");
        expect_repaired(
            &project,
            "cart.py",
            &mends,
            &[("introduced", "test_x.py", TOTAL)],
        );
    }
}

#[test]
fn dropping_a_dependency_makes_none_stale() {
    let manifest = |list| format!("[project]\ndependencies = [\n{list}\n]\n");
    let project = Project::with(&[
        ("cart.py", OLD),
        ("pyproject.toml", &manifest("  'money',\n  'tax'")),
    ]);
    project.write("pyproject.toml", manifest("  'money'"));
    project.write("cart.py", "def total(xs): return sum(xs) + 1\n");
    expect(&project, "cart.py", &[("introduced", "test_x.py", TOTAL)]);
}

#[test]
fn a_command_that_cannot_start_proves_nothing() {
    let project = with_new_bug(&[
        ("runtests", "echo 'cannot load the framework' >&2; exit 1\n"),
        (".gainsay.toml", "[prove]\ncommand = 'sh runtests {test}'\n"),
    ]);
    expect_repaired(
        &project,
        "cart.py",
        &mends_top(),
        &[("inconclusive", "test_x.py", TOP)],
    );
}

#[test]
fn a_pass_drops_a_finding_only_if_it_ran_the_cited_code_every_time() {
    let project = with_new_bug(&[]);
    let third_run_fails = "import cart\ndef test_a():\n    with open('runs', 'a') as runs:\n        runs.write('x')\n        assert runs.tell() != 3\n    cart.top([1])";
    let trips_over_itself =
        "import cart, os\ndef test_a():\n    os.mkdir('own')\n    cart.top([1])";
    expect(
        &project,
        "cart.py",
        &[
            ("not-reproduced", "test_x.py", &TOP.replace("1, 2", "2")),
            (
                "not-reproduced: leaves a file",
                "test_x.py",
                trips_over_itself,
            ),
            (
                "inconclusive, never runs: another function",
                "test_x.py",
                TOTAL,
            ),
            (
                "inconclusive, never runs: a copy",
                "test_x.py",
                &format!("{RIGHT_TOP}\ndef test_a(): assert top([1, 2]) == 2"),
            ),
            ("inconclusive, flaky", "test_x.py", third_run_fails),
        ],
    );
}

#[test]
fn a_hang_is_proved_by_a_repair_that_ends_it() {
    let project = Project::with(&[("cart.py", OLD)]);
    let hangs = "def total(xs): return __import__('time').sleep(600)";
    project.write("cart.py", format!("{hangs}\n"));
    project.user_settings("[prove]\ntimeout = 4");
    let mends = repair("cart.py", hangs, SAME);
    expect_repaired(
        &project,
        "cart.py",
        &mends,
        &[("introduced, times out", "test_x.py", TOTAL)],
    );
}

#[test]
fn masking_changes_neither_a_test_nor_its_repair() {
    let random: String = std::iter::repeat_with(fastrand::alphanumeric)
        .take(36)
        .collect();
    let token = format!("ghp_{random}");
    let wrong = format!("def is_ours(token): return token != '{token}'");
    let project = Project::with(&[("cart.py", OLD)]);
    project.write("cart.py", format!("{wrong}\n"));
    let test = format!("import cart\ndef test_a(): assert cart.is_ours('{token}')");
    let text = answer("cart.py", &[("bug", "test_x.py", &test)])
        + &repair("cart.py", &wrong, &wrong.replace("!=", "=="));
    let ran = run(gainsay(&project).args(["check", "--format", "json"]), &text).expect_code(0);
    assert_lacks(&ran.stdout, &token);
    assert_eq!(Checked(ran.json()).text("bug", "proof"), "new-code");
}

#[test]
fn a_regression_says_when_its_repair_leaves_the_test_red() {
    let project = Project::with(&[("cart.py", OLD)]);
    let broken = "def total(xs): return 0";
    project.write("cart.py", format!("{broken}\n"));
    let useless = repair("cart.py", broken, "def total(xs): return 1");
    let label = "introduced, but it does not pass with its repair";
    expect_repaired(
        &project,
        "cart.py",
        &useless,
        &[(label, "test_x.py", TOTAL)],
    );
}

#[test]
fn base_is_no_witness_for_a_failed_repair_where_the_changes_own_test_rejects_it() {
    let project = Project::with(&[("cart.py", OLD)]);
    let with_tax = "def total(xs): return sum(xs) + 1";
    project.write("cart.py", format!("{with_tax}\n"));
    project.write("test_cart.py", TOTAL.replace("== 3", "== 4"));
    let useless = repair("cart.py", with_tax, "def total(xs): return 1 + sum(xs)");
    let tests = [("inconclusive, own test (test_cart.py", "test_x.py", TOTAL)];
    expect_repaired(&project, "cart.py", &useless, &tests);

    let undoes = repair("cart.py", with_tax, SAME);
    let tests = [(
        "introduced, one of the two tests is wrong",
        "test_x.py",
        TOTAL,
    )];
    expect_repaired(&project, "cart.py", &undoes, &tests);
}

#[test]
fn a_name_that_the_change_moved_its_own_tests_off_is_proved_gone_only_through_a_caller() {
    let till = "import cart\ndef due(xs): return cart.total(xs)\n";
    let project = Project::with(&[("cart.py", OLD), ("till.py", till), ("test_cart.py", TOTAL)]);
    project.write("cart.py", OLD.replace("total", "amount"));
    project.write("test_cart.py", TOTAL.replace("total", "amount"));
    let through_till = "import till\ndef test_a(): assert till.due([1]) == 1";
    let tests = [
        ("inconclusive, a caller that it missed", "test_x.py", TOTAL),
        ("introduced", "test_x.py", through_till),
    ];
    expect(&project, "cart.py", &tests);
}
