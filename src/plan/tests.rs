//! What counts as a task, a tick and a requirement.

use super::requirement::Named;
use super::*;

/// Each task as `x title` or `o title`.
fn tasks(text: &str) -> Vec<String> {
    let show = |t: &Task| format!("{} {}", if t.done { 'x' } else { 'o' }, t.title);
    Plan::parse(text).tasks.iter().map(show).collect()
}

/// Each tick as `title <- earlier title`.
fn ticks(before: &str, after: &str) -> Vec<String> {
    let (before, after) = (Plan::parse(before), Plan::parse(after));
    let show = |t: &Tick| format!("{} <- {}", t.task.title, t.before.map_or("", |b| &b.title));
    compare(&before, &after).ticks.iter().map(show).collect()
}

fn requirement(lines: &str) -> Requirement {
    Plan::parse(&format!("### 1. Parse\n{lines}\n- **Status:** [ ]\n")).tasks[0].requirement()
}

fn named(lines: &str) -> Named {
    match requirement(lines) {
        Requirement::Usual(named) => named,
        other => panic!("{lines:?} overrides with {other:?}"),
    }
}

fn strings(items: &[&str]) -> Vec<String> {
    items.iter().map(|&item| item.to_owned()).collect()
}

#[test]
fn status_lines_are_read_as_people_spell_them() {
    for line in [
        "- **Status:** [x]",
        "**Status**: [X] done",
        "* __status:__ [ x ]",
        "Status: [✓]",
        "> *Status* : `[x]`",
        "**Status: [x]**",
        "**Status** [x]",
        "1. **STATUS:**\u{a0}\\[x\\]",
        "- **Status:** ✅ [x]",
        "- **Status:** done [x]",
        "- **Size:** S · **Status:** [x]",
        "**Status:** [x]\n---",
        "#### Notes\n- **Status:** [x]",
        "<details>\n- **Status:** [x]\n</details>",
        "- **Status:** <!-- was [ ] --> [x]",
        "- **Status:**\n  [x]",
        "**Status:** [x](commit 1a2b3c)",
    ] {
        assert_eq!(
            tasks(&format!("### 1. Parse\n\n{line}\n")),
            ["x 1. Parse"],
            "{line}"
        );
    }
    assert_eq!(tasks("Parse\n-----\nStatus: [~]\r"), ["o Parse"]);
}

#[test]
fn items_headings_and_cells_are_tasks() {
    let text = "## - [x] A\n## 2. [ ] B\n## C [x]\n- [ ]* D\n  + [X] E\n> 3) **[x]** F\n\n\
                Done | Task\n--|--\n[x] | G\n\n| Task | Code | Docs |\n|-|-|-|\n| H | [x] | [ ] |\n";
    let expected = [
        "x A",
        "o 2. B",
        "x C",
        "o D",
        "x E",
        "x F",
        "x G",
        "x H (Code)",
        "o H (Docs)",
    ];
    assert_eq!(tasks(text), expected);
}

#[test]
fn examples_and_lookalikes_are_not_tasks() {
    for text in [
        "```\n- [x] a\n```",
        "- a\n  ~~~\n  - [x] a\n  ~~~",
        "text\n\n    - [x] a\n",
        "<!--\n- [x] a\n-->",
        "<pre>\n- [x] a\n</pre>",
        "- `[x]` marks a task\n- [x](https://example.com)\n- cells[x]",
        "## Handle [x] markers",
        "- **What:** set **Status:** [x] last",
        "Write `**Status:** [x]` when done. Set **Status:** [x] last.",
        "Mark each with\n[x] when done.",
        "| Mark | Means |\n|-|-|\n| `[x]` | done |",
    ] {
        assert_eq!(tasks(text), [""; 0], "{text}");
    }
}

#[test]
fn a_block_that_never_closes_hides_nothing() {
    for opener in [
        "```sh",
        "~~~~\n~~~",
        "<!-- note",
        "- a\n  ```",
        &"```sh\n".repeat(50),
    ] {
        assert_eq!(
            tasks(&format!("{opener}\n\n  - [x] a\n")),
            ["x a"],
            "{opener}"
        );
    }
    assert_eq!(tasks("````\n- [ ] a\n\n~~~\n- [x] b\n~~~\n"), ["o a"]);
}

#[test]
fn an_example_may_hold_a_fence_as_long_as_its_own() {
    let example = "```markdown\n```sh\nmake\n```\n- [ ] shown\n```\n";
    let text = format!("- [x] a\n\n{example}\n- [ ] b\n\n```\nc\n```\n- [ ] d\n");
    assert_eq!(tasks(&text), ["x a", "o b", "o d"]);
    let unclosed = "```sh\na\n\n- [ ] b\n\n```sh\n- [ ] c\n```\n- [ ] d\n";
    assert_eq!(tasks(unclosed), ["o b", "o d"]);
}

#[test]
fn boxes_under_a_status_task_are_sub_steps() {
    let text = "# Plan\n**Status:** [ ]\n## 1. A\n- [x] step\n**Status:** [ ]\n### Steps\n- [x] step\n## More\n- [ ] B";
    assert_eq!(tasks(text), ["o Plan", "o 1. A", "o B"]);
    assert_eq!(
        ticks("## A\n- [ ] b", "## A\nStatus: [ ]\n- [x] b"),
        ["b <- b"]
    );
}

#[test]
fn bare_boxes_under_a_status_heading_stay_tasks() {
    let text = "## Status:\n[ ] Parse\n[x] Sum\n";
    assert_eq!(tasks(text), ["o Parse", "x Sum"]);
    let lone = "## Parse\n### Status:\n[ ]\n";
    for mark in ["[x]", "[x] done"] {
        assert_eq!(ticks(lone, &lone.replace("[ ]", mark)).len(), 1, "{mark}");
    }
}

#[test]
fn rewording_and_moving_are_not_ticks() {
    let before = "- [x] Parse rows\n- [ ] Sum columns\n- [x] Print totals\n";
    for after in [
        "- [x] Read the input\n- [ ] Add up\n- [x] Show it\n",
        "- [x] Print all totals\n- [x] Parse the rows\n- [ ] Sum columns\n",
        "## Done\n1. [x] Print totals\n2. [x] Parse rows\n",
        "- [ ] New\n- [x] Read the input\n- [ ] Sum columns\n",
        "### 1. Parse rows\n**Status:** [x]\n",
    ] {
        assert_eq!(ticks(before, after), [""; 0], "{after}");
    }
}

#[test]
fn a_finished_task_lends_its_tick_to_no_other() {
    let before = "- [x] Parse rows\n- [ ] Sum columns\n";
    for (after, tick) in [
        (
            "- [x] Sum the columns\n- [ ] Parse the rows\n",
            "Sum the columns <- Sum columns",
        ),
        ("- [x] Add up\n", "Add up <- Sum columns"),
        ("- [ ] Sum columns\n- [x] Deploy\n", "Deploy <- "),
        (
            "- [x] Parse rows\n- [x] Parse rows\n- [ ] Sum columns\n",
            "Parse rows <- ",
        ),
    ] {
        assert_eq!(ticks(before, after), [tick], "{after}");
    }
    let twins = |a, b| format!("- [ ] A\n  - [{a}] test\n- [ ] B\n  - [{b}] test\n");
    assert_eq!(ticks(&twins('x', ' '), &twins(' ', 'x')), ["test <- test"]);
}

#[test]
fn a_new_task_in_a_finished_one_s_place_is_a_tick() {
    let before = "- [x] T001 Parse rows\n- [ ] T002 Sum columns\n";
    for (first, count) in [
        ("T003 Deploy", 1),
        ("1. Read input", 0),
        ("T003 Parse rows", 0),
    ] {
        let after = before.replace("T001 Parse rows", first);
        assert_eq!(ticks(before, &after).len(), count, "{first}");
    }
}

#[test]
fn evidence_lines_name_paths() {
    for (value, expected) in [
        (
            "a.log b/*.log, `c d.log` — why not e.log",
            &["a.log", "b/*.log", "c d.log"][..],
        ),
        (
            "**/*.{rs,py} or src/__init__.py.",
            &["**/*.{rs,py}", "src/__init__.py"],
        ),
        (
            "\n  - none.log\n  - [log](out/a.log)",
            &["none.log", "out/a.log"],
        ),
        ("a.log — shows that\n  all the\n  tests pass", &["a.log"]),
        ("a.log (shows that\n  tests pass)", &["a.log"]),
        ("\n  - a.log — one\n  - b.log — two", &["a.log", "b.log"]),
        (
            "`a.log, b.log`, `c.log,d.log`",
            &["a.log", "b.log", "c.log", "d.log"],
        ),
        ("a log of the tests in out/a.log", &["out/a.log"]),
        ("src, docs or a.log", &["src", "docs", "a.log"]),
        ("`docs/Design Notes.md`", &["docs/Design Notes.md"]),
        ("any file in `proof`, or `a.log`", &["proof", "a.log"]),
        (
            "\n  - a.log — p99 <max\n  - b.log — rate > 9",
            &["a.log", "b.log"],
        ),
        (
            "\n  - a.log — p99 < 5\n  - b.log — n>9",
            &["a.log", "b.log"],
        ),
        ("a.log, out/<name>.log", &["a.log"]),
        ("runs/a.log:12 (the last run)", &["runs/a.log"]),
    ] {
        let found = requirement(&format!("- **Evidence:** {value}"));
        assert_eq!(found, Requirement::Read(strings(expected)), "{value}");
    }
}

#[test]
fn evidence_lines_name_commands() {
    for (value, expected) in [
        ("run: `make a` in `web`", &["make a"][..]),
        ("Run: `make a` and `make b`", &["make a", "make b"]),
        ("`run: make a`", &["make a"]),
        ("run: make a", &["make a"]),
        ("run:\n\n```sh\nmake a\n```", &["make a"]),
        ("run:\n  ```sh\n  $ make a\n  ```", &["make a"]),
    ] {
        let found = requirement(&format!("- **Evidence:** {value}"));
        assert_eq!(found, Requirement::Run(strings(expected)), "{value}");
    }
}

#[test]
fn an_opt_out_needs_a_reason() {
    for value in [
        "none — docs",
        "None: docs",
        "`none` (docs)",
        "none—docs",
        "none needed, docs",
        "none needed for README.md edits — docs",
    ] {
        let found = requirement(&format!("- **Evidence:** {value}"));
        assert_eq!(found, Requirement::OptOut("docs".into()), "{value}");
    }
    for value in [
        "none",
        "none —",
        "None.",
        "None yet.",
        "none yet for rows.py",
        "none yet for .env or parse(row)",
        "none\nSome notes.",
        "none — <reason>",
    ] {
        assert!(
            named(&format!("- **Evidence:** {value}")).reason_missing,
            "{value}"
        );
    }
    for value in [
        "",
        "<globs, or none - why>",
        "run: `<command>`",
        "tests/<name>.py",
        "*(optional)* <a glob, such as tests/*.py>",
        "*(optional)* <a glob, such as\n  tests/*.py>",
        "<!-- optional -->",
    ] {
        assert_eq!(
            named(&format!("- **Evidence:** {value}")).paths,
            [""; 0],
            "{value}"
        );
    }
}

#[test]
fn verification_runs_over_several_lines() {
    let found = named(
        "- **Verification:** see (docs/a.md), e\\_f.sh&&g\n  - `pytest t/a.py::b`\n  ```\n  make c\n  ```\n- **What:** src/d.py",
    );
    assert_eq!(found.commands, ["pytest t/a.py::b", "make c"]);
    let names = |path: &str| found.paths.iter().any(|found| found == path);
    assert!(names("docs/a.md") && names("t/a.py") && !names("src/d.py"));
    assert!(names("e_f.sh"));
}

#[test]
fn the_current_task_is_the_first_unfinished_one() {
    let text =
        "\u{feff}### 1. A\r\nStatus: [x]\r\n### 2. B\r\nDo it.\r\nStatus: [ ]\r\n\r\n## Risks\r\n";
    assert_eq!(current_task(text).unwrap(), "### 2. B\nDo it.\nStatus: [ ]");
    assert_eq!(
        current_task("- [ ] a\n  more\n- [ ] b").unwrap(),
        "- [ ] a\n  more"
    );
    assert_eq!(current_task("- [x] a"), None);
}

#[test]
fn a_body_that_all_tasks_share_lends_no_tick() {
    let task = |title: &str, mark: char| {
        format!("### {title}\n- **Verification:** `cargo test`\n- **Status:** [{mark}]\n\n")
    };
    let before = task("1. Parse rows", 'x') + &task("2. Sum columns", ' ');
    let after = task("2. Sum columns", ' ') + &task("3. Deploy", 'x');
    assert_eq!(ticks(&before, &after), ["3. Deploy <- "]);
}

#[test]
fn a_bold_word_in_a_sentence_is_not_an_evidence_label() {
    let found = requirement(
        "- **What:** collect **evidence** of the crash\n- **Evidence:** run: `make check`",
    );
    assert_eq!(found, Requirement::Run(strings(&["make check"])));
}

#[test]
fn a_heading_task_keeps_an_evidence_line_below_its_checklist() {
    let plan = Plan::parse("### [ ] Parse\n- [ ] write it\n- **Evidence:** run: `make check`\n");
    assert_eq!(plan.tasks[0].title, "Parse");
    assert_eq!(
        plan.tasks[0].requirement(),
        Requirement::Run(strings(&["make check"]))
    );
}

#[test]
fn a_separate_code_block_is_not_part_of_the_evidence_line() {
    let found = requirement("- **Evidence:** run: `make check`\n\n~~~sh\nmake deploy\n~~~\n");
    assert_eq!(found, Requirement::Run(strings(&["make check"])));
}

#[test]
fn a_note_after_the_box_does_not_hide_a_tick() {
    for open in [
        "## Parse [ ]",
        "## Parse **Status:** [ ]",
        "## Parse\n- **Size:** S **Status:** [ ]",
    ] {
        for ticked in [
            "[x] ✅",
            "[x] (2025-06-01)",
            "[x] done",
            "[x] — see [log](a)",
        ] {
            let after = open.replace("[ ]", ticked);
            assert_eq!(ticks(open, &after), ["Parse <- Parse"], "{after}");
        }
    }
}

#[test]
fn a_twin_that_is_left_is_known_by_its_heading() {
    let before = "## Backend\n- [x] Test\n## Frontend\n- [ ] Test\n";
    for (heading, count) in [("Frontend (done)", 1), ("UI", 1), ("Backend (done)", 0)] {
        let after = format!("## {heading}\n- [x] Test\n");
        assert_eq!(ticks(before, &after).len(), count, "{heading}");
    }
}
