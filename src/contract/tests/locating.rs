//! Finding quoted code.

use super::{Sample, for_all};
use crate::contract::locate::locate;
use crate::contract::{Code, DiffOnly};
use crate::model::change::Side::{self, New, Old};
use crate::model::claim::DropReason::{self, NoSuchFile, QuoteNotFound};

const BEFORE: &str = r#"fn load(path: &str) -> Config {
    let text = read(path);
    check_size(&text);
    // Keys are "case-sensitive".
    let max_limit = 100;
    parse(
        &text,
        `strict`,
    )
}
"#;

fn config() -> Sample {
    let after = BEFORE.replace("check_size(&text);", r#"let key = "hunter2-hunter2";"#);
    Sample::default().changed("config.rs", BEFORE, &after)
}

fn place(code: &dyn Code, path: &str, line: u32, quote: &str) -> Result<(Side, u32), DropReason> {
    let quote = Some(quote).filter(|quote| !quote.is_empty());
    let located = locate(path, Some(line), quote, code).unwrap();
    located
        .map(|at| (at.side, at.line))
        .map_err(|(reason, _)| reason)
}

fn numbered(lines: u32) -> String {
    (1..=lines).map(|n| format!("line_{n}()\n")).collect()
}

#[test]
fn the_quote_outranks_the_number() {
    let quotes = [
        ("let text=read( path );", New, 2),
        ("read(path)", New, 2),
        ("`let text = read(path);`", New, 2),
        ("``let text = read(path);``", New, 2),
        ("`let text = read(path);` (in `load`)", New, 2),
        ("\"let text = read(path);\"", New, 2),
        ("“let text = read(path);”", New, 2),
        ("let text = read(path);  // <- here", New, 2),
        ("Keys are “case-sensitive”", New, 4),
        ("`strict`,", New, 8),
        ("+    let key = \"hunter2-hunter2\";", New, 3),
        ("let key = \\\"hunter2-hunter2\\\";", New, 3),
        ("3 +    let key", New, 3),
        ("`3 +    let key`", New, 3),
        ("2      let text = read(path);\n     3 +    let key", New, 2),
        ("2→    let text = read(path);\n     3→    let key", New, 2),
        ("2\t    let text = read(path);", New, 2),
        ("let key = \"[REDACTED:generic-secret-1]\";", New, 3),
        ("fn load(…) -> Config", New, 1),
        ("let max_li...", New, 5),
        ("let max_li...\n…rse(", New, 5),
        ("fn load(path: &str)\n    // ...\nparse(", New, 1),
        ("parse(&text, `strict`,)", New, 6),
        ("let text = read(path);\nlet max_limit = 100;", New, 2),
        ("`let text = read(path);`\n`let key`", New, 2),
        ("let text = read(path);\\n    let key", New, 2),
        ("check_size(&text);", Old, 3),
        ("3 -    check_size(&text);", Old, 3),
        ("let text = read(path);\n-    check_size(&text);", Old, 2),
        (
            "@@ -1,6 +1,6 @@\n-    check_size(&text);\n+    let key = ",
            New,
            3,
        ),
    ];
    let whole = config();
    for_all(&quotes, |&(quote, side, line)| {
        place(&whole, "config.rs", 9999, quote) == Ok((side, line))
    });
    let diff_only = DiffOnly::new(whole.change);
    let in_hunk = |quote: &str| !quote.contains("strict");
    for_all(&quotes, |&(quote, side, line)| {
        !in_hunk(quote) || place(&diff_only, "config.rs", 9999, quote) == Ok((side, line))
    });
}

#[test]
fn invented_code_is_not_found() {
    let quotes = [
        "let text = write(path);",
        "let text = read(path);\nlaunch();",
        "let max_limit = 10",
        "limit = 100",
        "let max_limit = 10\nparse(",
        "let text = read(path);\nlimit = 100;",
        "fn load(\n...\nlimit = 100;",
        "parse( ... fn load",
        "let token = \"[REDACTED:generic-secret-1]\";",
        "LET TEXT",
    ];
    for_all(&quotes, |quote| {
        place(&config(), "config.rs", 2, quote) == Err(QuoteNotFound)
    });
}

#[test]
fn a_trivial_quote_proves_little() {
    let sample = config();
    assert_eq!(place(&sample, "config.rs", 9, "}"), Ok((New, 10)));
    assert_eq!(place(&sample, "config.rs", 2, "..."), Ok((New, 2)));
    for_all(
        &[
            (2, "}"),
            (11, "}"),
            (999, "}"),
            (999, "..."),
            (999, "l ... t"),
            (999, "[REDACTED:key-1]"),
        ],
        |&(line, quote)| place(&sample, "config.rs", line, quote) == Err(QuoteNotFound),
    );
}

#[test]
fn of_several_matches_the_nearest_wins_and_changed_lines_count_more() {
    let old = numbered(100)
        .replace("line_10()", "save()")
        .replace("line_90()", "save()");
    let sample = Sample::default().changed("a.py", &old, &old.replace("line_20()", "save()"));
    for (cited, found) in [(10, 10), (11, 10), (14, 20), (20, 20), (85, 90), (9999, 20)] {
        assert_eq!(
            place(&sample, "a.py", cited, "save()"),
            Ok((New, found)),
            "cited {cited}"
        );
    }
    assert_eq!(
        locate("a.py", None, Some("save()"), &sample)
            .unwrap()
            .unwrap()
            .line,
        20
    );
}

#[test]
fn a_rewritten_line_is_found_on_the_side_that_was_quoted() {
    let sample = Sample::default().changed(
        "a.py",
        "start()\nif ready and armed:\n",
        "start()\nif ready:\n",
    );
    assert_eq!(
        place(&sample, "a.py", 2, "if ready and armed:"),
        Ok((Old, 2))
    );
    let sample = Sample::default().changed(
        "a.py",
        "start()\nreturn total\n",
        "start()\nreturn total + 1\n",
    );
    assert_eq!(place(&sample, "a.py", 2, "return total"), Ok((New, 2)));
    assert_eq!(place(&sample, "a.py", 2, "-return total"), Ok((Old, 2)));
}

#[test]
fn a_deleted_line_beats_its_untouched_twin_when_cited() {
    let new = numbered(60).replace("line_50()", "unlock()");
    let sample =
        Sample::default().changed("a.py", &new.replace("line_5()", "line_5()\nunlock()"), &new);
    assert_eq!(place(&sample, "a.py", 6, "unlock()"), Ok((Old, 6)));
    assert_eq!(place(&sample, "a.py", 48, "unlock()"), Ok((New, 50)));
}

#[test]
fn a_repetitive_file_is_searched_near_the_cited_line() {
    let sample = Sample::default().added("a.txt", &"same line\n".repeat(9000));
    assert_eq!(place(&sample, "a.txt", 8000, "same line"), Ok((New, 8000)));
    assert_eq!(
        place(&sample, "a.txt", 8000, "same line\nsame line"),
        Ok((New, 8000))
    );
}

#[test]
fn lines_that_look_like_diff_markers_are_code() {
    let sample =
        Sample::default().changed("a.sql", "x\n-- old note\n", "x\n++ counter\n- item one\n");
    assert_eq!(place(&sample, "a.sql", 9, "-- old note"), Ok((Old, 2)));
    assert_eq!(place(&sample, "a.sql", 9, "--- old note"), Ok((Old, 2)));
    assert_eq!(place(&sample, "a.sql", 9, "+++ counter"), Ok((New, 2)));
    assert_eq!(place(&sample, "a.sql", 9, "- item one"), Ok((New, 3)));
}

#[test]
fn deleted_and_renamed_files_can_be_cited() {
    let sample = Sample::default()
        .changed("gone.py", "import os\nguard()\n", "")
        .renamed("old.py", "new.py", "keep()\nguard()\n", "keep()\n");
    assert_eq!(place(&sample, "gone.py", 7, "guard()"), Ok((Old, 2)));
    assert_eq!(place(&sample, "a/gone.py", 2, ""), Ok((Old, 2)));
    assert_eq!(place(&sample, "new.py", 1, "guard()"), Ok((Old, 2)));
    let at = locate("old.py", Some(1), Some("keep()"), &sample)
        .unwrap()
        .unwrap();
    assert_eq!((at.path.as_str(), at.side), ("new.py", New));
}

#[test]
fn without_a_quote_the_line_must_exist() {
    let sample =
        Sample::default().changed("a.py", &numbered(40), &numbered(40).replace("line_20", "x"));
    for (line, found) in [(0, false), (1, true), (40, true), (41, false)] {
        assert_eq!(
            place(&sample, "a.py", line, "").is_ok(),
            found,
            "line {line}"
        );
    }
    let diff_only = DiffOnly::new(sample.change);
    for (line, found) in [(0, false), (1, true), (23, true), (24, false)] {
        assert_eq!(
            place(&diff_only, "a.py", line, "").is_ok(),
            found,
            "line {line}"
        );
    }
}

#[test]
fn in_diff_means_inside_a_hunk() {
    let sample = Sample::default()
        .changed("a.py", &numbered(40), &numbered(40).replace("line_20", "x"))
        .untouched("b.py", "caller()\n");
    for (path, line, in_diff) in [
        ("a.py", 20, true),
        ("a.py", 17, true),
        ("a.py", 16, false),
        ("b.py", 1, false),
    ] {
        assert_eq!(
            locate(path, Some(line), None, &sample)
                .unwrap()
                .unwrap()
                .in_diff,
            in_diff
        );
    }
}

#[test]
fn paths_resolve_only_to_files_of_the_project() {
    let sample = Sample::default()
        .added("x/mod.rs", "first()\n")
        .added("y/mod.rs", "second()\n")
        .added(".claude/CLAUDE.md", "first()\n");
    let path = |path, quote| {
        locate(path, Some(1), quote, &sample)
            .unwrap()
            .map(|at| at.path)
            .map_err(|e| e.0)
    };
    assert_eq!(path("mod.rs", Some("second()")).unwrap(), "y/mod.rs");
    assert_eq!(
        path("/run/.claude.under-review/CLAUDE.md.under-review", None).unwrap(),
        ".claude/CLAUDE.md"
    );
    for_all(
        &[
            "mod.rs",
            "od.rs",
            "z/x/mod.rs",
            "../x/mod.rs",
            "/mod.rs",
            "x",
            "",
        ],
        |cited| path(cited, None) == Err(NoSuchFile),
    );
}

#[test]
fn excerpts_are_clean_and_bounded() {
    let long = format!("wide({})", "é".repeat(5000));
    let sample = Sample::default().added(
        "a.py",
        &format!("\u{FEFF}one\r\ncaf\u{FFFD} = 2\r\n{long}\r\nlast"),
    );
    let excerpt = locate("a.py", Some(9), Some("café = 2"), &sample)
        .unwrap()
        .unwrap()
        .excerpt;
    assert_eq!(
        (excerpt.before, excerpt.lines),
        (vec!["one".to_owned()], vec!["caf\u{FFFD} = 2".to_owned()])
    );
    assert_eq!(
        (excerpt.after[0].chars().count(), excerpt.after[1].as_str()),
        (400, "last")
    );
    assert_eq!(place(&sample, "a.py", 1, &long), Ok((New, 3)));
}

#[test]
fn dressing_and_gaps_neither_lose_a_true_quote_nor_pass_an_invented_one() {
    let text = "for row in rows:\n    print(\"say \\\"hi\\\"\")\nfor row in rows:\n    return total_cached\nreturn total\nwhile (running)\nMISSING = 'N/A'\n";
    let code = Sample::default().added("a.py", text);
    let cases = [
        (1, "for row in rows:\n...\nreturn total", Ok((New, 1))),
        (5, "print(\"say \\\"hi\\\"\")  # <- here", Ok((New, 2))),
        (2, "N/A", Ok((New, 2))),
        (5, "while (newIndex < count)", Err(QuoteNotFound)),
    ];
    for_all(&cases, |(line, quote, expected)| {
        place(&code, "a.py", *line, quote) == *expected
    });
}

fn sender() -> Sample {
    let steps: String = (0..300).map(|n| format!("    step_{n}()\n")).collect();
    let text = format!(
        "def send(user, note):\n    body = render(user.name, note.text)\n    client.post(\n        \
         to=user.address,\n        body=body,\n    )\n{steps}    return finish(body)\n"
    );
    Sample::default().added("a.py", &text)
}

#[test]
fn a_loose_quote_of_real_code_is_placed_at_the_part_nearest_the_cited_line() {
    let (first, last) = ("body = render(user.name, note.text)", "return finish(body)");
    let cases = [
        (
            format!("{first}\nclient.post(\nto=user.email,\nbody=body,\n)"),
            2,
            2,
        ),
        (format!("{first}\nclient.post(to=user.email"), 2, 2),
        (format!("{first}\n# ... sending ...\n{last}"), 2, 2),
        (format!("{first}\n// the rest is left out"), 90, 2),
        (format!("def send(user, note):\n{first}\n{last}"), 2, 1),
        (format!("{first}\n...\n{last}"), 305, 307),
        (format!("{first} ... {last}"), 2, 2),
        (format!("{last}\n...\n{first}"), 2, 2),
        (format!("307 +    {last}\n  2 +    {first}"), 307, 307),
    ];
    for_all(&cases, |(quote, cited, line)| {
        place(&sender(), "a.py", *cited, quote) == Ok((New, *line))
    });
}

#[test]
fn a_few_real_lines_do_not_carry_invented_ones() {
    let quotes = [
        "body = render(user.name, note.text)\ndatabase.drop(table)",
        "client.post(\nbody=body,\ndatabase.drop(table)",
        "client.post(\nto=user.email,\nbody=html,\nstep_1()\nstep_2()",
        "# the name is not escaped\n# and nor is the note",
        "body = render(user.title, note.text)",
    ];
    for_all(&quotes, |quote| {
        place(&sender(), "a.py", 2, quote) == Err(QuoteNotFound)
    });
}

#[test]
fn a_quote_of_masked_lines_is_placed_in_the_real_file() {
    let text =
        "import os\nKEY = \"\"\"aaaa\nbbbb\ncccc\ndddd\"\"\"\nurl = \"pg://app:eeee@db/shop\"\n";
    let sample = Sample::default().added("a.py", text);
    let key = "[REDACTED:private-key-1]";
    let cases = [
        (
            "url = \"pg://app:[REDACTED:url-password-2]@db/shop\"".to_owned(),
            1,
            6,
        ),
        (
            format!("KEY = \"\"\"{key}\n{key}\n{key}\n{key}\"\"\""),
            6,
            2,
        ),
        (key.to_owned(), 3, 3),
    ];
    for_all(&cases, |(quote, cited, line)| {
        place(&sample, "a.py", *cited, quote) == Ok((New, *line))
    });
}
