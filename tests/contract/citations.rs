//! Where findings end up, and which are dropped.

use crate::common::Project;
use crate::{broken_pager, check, finding, places, reasons};

#[test]
fn invented_lines_are_dropped_corrected_or_anchored_on_the_old_side() {
    let answer = [
        finding("src/ghost.py:99999", "return items"),
        finding("src/pager.py:40", "return items[start:start + size + 1]"),
        finding("src/pager.py:1", "raise ValueError(size)"),
        finding("src/pager.py:2", "return sorted(items)"),
    ];
    let report = check(&broken_pager(), &answer.concat());
    assert_eq!(report["outcome"], "findings");
    assert_eq!(
        places(&report),
        ["src/pager.py:2 new", "src/pager.py:3 old"]
    );
    assert_eq!(reasons(&report), ["no-such-file", "quote-not-found"]);
}

#[test]
fn one_bad_field_drops_one_finding() {
    let answer = [
        finding("src/pager.py:1", "def page("),
        finding("src/pager.py:N/A", "return items"),
        finding("src/pager.py:2", "size + 1"),
    ];
    let report = check(&broken_pager(), &answer.concat());
    assert_eq!(
        places(&report),
        ["src/pager.py:1 new", "src/pager.py:2 new"]
    );
    assert_eq!(reasons(&report), ["malformed"]);
}

#[test]
fn a_file_outside_the_diff_may_be_cited() {
    let report = check(&broken_pager(), &finding("app.py:3", "page(rows, 0, 0)"));
    assert_eq!(places(&report), ["src/app.py:1 new"]);
    assert_eq!(report["findings"][0]["in_diff"], false);
}

#[test]
fn odd_paths_and_encodings_keep_their_lines() {
    let kept = "one()\ntwo()\nthree()\nfour()\nfive()\n";
    let project = Project::with(&[
        ("old.py", &format!("{kept}guard()\n")),
        ("gone.py", "import os\nbye()\n"),
    ]);
    project.git(&["mv", "old.py", "new.py"]);
    project.git(&["rm", "-q", "gone.py"]);
    project.write("new.py", kept);
    project.write("café x.py", "first()\nfault()\n");
    project.write("app/(auth)/[id].ts", "first()\r\nfault()\r\n");
    project.write("-n.py", "first()\nfault()");
    project.write("latin.py", b"first()\nname = 'caf\xe9'\n");
    let answer = [
        finding("café x.py:9", "fault()"),
        finding("\"b/caf\\303\\251 x.py\":9", "first()"),
        finding("app/(auth)/[id].ts:9", "fault()"),
        finding("-n.py:9", "fault()"),
        finding("latin.py:9", "name = 'café'"),
        finding("old.py:9", "guard()"),
        finding("gone.py:9", "bye()"),
    ];
    let expected = [
        "-n.py:2 new",
        "app/(auth)/[id].ts:2 new",
        "café x.py:1 new",
        "café x.py:2 new",
        "gone.py:2 old",
        "latin.py:2 new",
        "new.py:6 old",
    ];
    assert_eq!(places(&check(&project, &answer.concat())), expected);
}

#[test]
fn nothing_outside_the_commit_can_be_cited() {
    let project = broken_pager();
    let outside = project.outer.join("outside.txt");
    crate::common::write(&outside, "private words\n");
    std::os::unix::fs::symlink(&outside, project.root.join("link.txt")).unwrap();
    let paths = [
        "../outside.txt",
        outside.to_str().unwrap(),
        "link.txt",
        "src",
    ];
    let answer = paths.map(|path| finding(&format!("{path}:1"), "private words"));
    let report = check(&project, &answer.concat());
    assert_eq!(report["outcome"], "incomplete");
    assert_eq!(
        reasons(&report),
        [
            "no-such-file",
            "no-such-file",
            "quote-not-found",
            "no-such-file"
        ]
    );
}

#[test]
fn a_dressed_answer_gives_the_same_finding_as_a_plain_one() {
    let project = broken_pager();
    let plain = "DEFECT: src/pager.py:2\nQuote: size + 1\nExpected: two\nActual: three\n";
    let dressed = "\u{FEFF}My review:\r\n```\r\n1. **Defect:** `./src/pager.py:2-3`\r\n   **Spec says:** two\r\n   **Actual:** three\r\n```\r\nThanks.";
    assert_eq!(places(&check(&project, plain)), ["src/pager.py:2 new"]);
    assert_eq!(
        check(&project, dressed)["findings"],
        check(&project, plain)["findings"]
    );
}

#[test]
fn loose_quotes_of_real_code_are_located_and_an_invented_one_is_not() {
    let project = Project::with(&[("a.py", "\n")]);
    let (first, last) = ("body = render(user.name, note.text)", "return finish(body)");
    let steps: String = (0..14).map(|n| format!("    step_{n}()\n")).collect();
    let call = "    client.post(\n        to=user.address,\n        body=body,\n    )\n";
    project.write(
        "a.py",
        format!("def send(user, note):\n    {first}\n{call}{steps}    {last}\n"),
    );
    let quotes = [
        format!("{first}\nclient.post(\nto=user.email,\nbody=body,\n)"),
        format!("{first}\n# ... sending ...\n{last}"),
        format!("def send(user, note):\n{first}\n{last}"),
        format!("{last}\n...\n{first}"),
        "html = escape(user.name)\nmailer.send(html)".to_owned(),
    ];
    let mut answer = String::new();
    for (number, quote) in quotes.iter().enumerate() {
        answer += &format!("DEFECT: a.py:2\nQuote:\n```\n{quote}\n```\nActual: fault {number}\n");
    }
    let report = check(&project, &answer);
    assert_eq!(
        places(&report),
        ["a.py:1 new", "a.py:2 new", "a.py:2 new", "a.py:2 new"]
    );
    assert_eq!(reasons(&report), ["quote-not-found"]);
}

#[test]
fn a_priority_a_repair_and_further_places_reach_the_report() {
    let diff = "--- a/src/pager.py\n+++ b/src/pager.py\n@@ -2 +2 @@\n-a\n+b\n";
    let answer = finding("src/pager.py:2", "size + 1")
        + &format!("Priority: P0\nAlso: src/app.py:1\n```diff\n{diff}```\n");
    let found = &check(&broken_pager(), &answer)["findings"][0];
    assert_eq!(found["priority"], "P0");
    assert_eq!(
        found["repair"],
        serde_json::json!({"diff": diff, "verified": false})
    );
    assert_eq!(found["also_at"][0]["path"], "src/app.py");
}
