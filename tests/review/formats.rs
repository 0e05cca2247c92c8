//! `--format html` in a real browser, `--format markdown` and `--format sarif`.

use serde_json::Value;

use crate::common::{Project, assert_contains, assert_lacks, run};
use crate::pager::{self, BROKEN, INVENTED_FINDING, PROSE, TRUE_FINDING};

const MARKUP: &str = "<img src=x onerror=document.title=1337><script>document.title=1337</script>";

/// The page's DOM after its scripts have run. With no browser, the test reads the page's source.
fn in_browser(project: &Project, page: &str) -> Option<String> {
    let file = project.outer.join("report.html");
    std::fs::write(&file, page).unwrap();
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let browser = names.iter().find_map(|name| which::which(name).ok());
    // Installing a browser takes root, which only CI is sure to have.
    assert!(
        browser.is_some() || std::env::var_os("CI").is_none(),
        "CI needs Chromium"
    );
    let mut command = project.command(browser?);
    command.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
    ]);
    command.args([
        "--disable-background-networking",
        "--disable-component-update",
    ]);
    command.arg("--host-resolver-rules=MAP * ~NOTFOUND");
    command.args(
        rustix::process::geteuid()
            .is_root()
            .then_some("--no-sandbox"),
    );
    Some(
        run(command.arg("--dump-dom").arg(file), "")
            .expect_code(0)
            .stdout,
    )
}

#[test]
fn markup_in_paths_code_and_model_text_stays_text() {
    let project = pager::project();
    project.write("<img src=y>.py", format!("x = '{MARKUP}'\n"));
    let answer = format!(
        "{}```python\n# tests/test_x.py\ndef test_x():\n    assert '</pre>{MARKUP}'\n```\n\n{}",
        TRUE_FINDING
            .replace("one more", MARKUP)
            .replace("too many", MARKUP),
        INVENTED_FINDING.replace("never cleared", MARKUP),
    );
    let page = project
        .gainsay_reading(&["check", "--no-run", "--format", "html"], &answer)
        .expect_code(0);
    let dom = in_browser(&project, &page.stdout).unwrap_or(page.stdout);
    assert_contains(&dom, "<title>gainsay: uncommitted work</title>");
    assert_lacks(&dom, "<img");
    assert_eq!(dom.matches("<script").count(), 1);
    assert_eq!(dom.matches("&lt;img src=x").count(), 6);
    assert_contains(&dom, "&lt;img src=y&gt;.py");
    assert_contains(&dom, "size + 1]</code></div><article class=\"finding\"");
    assert_contains(&dom, "gainsay dismiss ");
}

#[test]
fn the_page_masks_secrets_and_never_calls_an_incomplete_review_clean() {
    let project = pager::project();
    let token = format!("ghp_{}", "aB3dE5gH7jK9mN1pQ2rS4tU6vW8xY0zC1fL5");
    project.write(
        "settings.py",
        format!("TOKEN = '{token}'\nBANNER = 'NO ISSUES FOUND'\n"),
    );
    let page = project
        .gainsay_reading(&["check", "--format", "html"], PROSE)
        .expect_code(3)
        .stdout;
    assert_contains(&page, "INCOMPLETE");
    for absent in [&token, "NO ISSUES FOUND", "http://", "https://"] {
        assert_lacks(&page, absent);
    }
}

#[test]
fn text_from_the_change_and_the_model_stays_text_in_markdown() {
    use pulldown_cmark::{Event, Options, Parser, Tag};
    let hostile = "<img src=x> ![a](http://e.test/a) | @team `` *b*";
    let project = pager::project();
    project.write("[x](y)|<b>.py", "x = 1\n");
    let answer = format!(
        "{}````python\n# tests/test_x.py\ndef test_x():\n    assert '''\n```\n{hostile}'''\n````\n\n\
         DEFECT: [x](y)|<b>.py:1\nQuote: x = 1\nActual: {hostile}\n\n{}",
        TRUE_FINDING
            .replace("one more", hostile)
            .replace("too many", hostile),
        INVENTED_FINDING.replace("never cleared", hostile),
    );
    let args = ["check", "--no-run", "--format", "markdown"];
    let page = project
        .gainsay_reading(&args, &answer)
        .expect_code(0)
        .stdout;
    let (mut read, mut cells) = (String::new(), 0);
    for event in Parser::new_ext(&page, Options::ENABLE_TABLES) {
        match event {
            Event::Text(text) | Event::Code(text) => read += &text,
            Event::Start(Tag::TableCell) => cells += 1,
            Event::Html(_)
            | Event::InlineHtml(_)
            | Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::Emphasis) => {
                panic!("{event:?} in {page}")
            }
            _ => {}
        }
    }
    assert_eq!(cells, 15, "{page}");
    assert_contains(&read, &format!("one item {hostile}src/pager.py:3"));
    assert_contains(&read, &format!("```\n{hostile}'''"));
}

fn sarif(project: &Project, answer: &str) -> Value {
    project
        .gainsay_reading(&["check", "--format", "sarif"], answer)
        .json()["runs"][0]
        .take()
}

#[test]
fn a_sarif_fingerprint_survives_moved_lines_and_rewording() {
    let project = pager::project();
    let first = sarif(&project, TRUE_FINDING)["results"][0].take();
    project.write("src/pager.py", format!("import os\n\n{BROKEN}"));
    let second = sarif(
        &project,
        &TRUE_FINDING.replace("one item too many", "extra"),
    )["results"][0]
        .take();
    let line =
        |result: &Value| result["locations"][0]["physicalLocation"]["region"]["startLine"].clone();
    assert_eq!((line(&first), line(&second)), (3.into(), 5.into()));
    assert_eq!(first["partialFingerprints"], second["partialFingerprints"]);
}

#[test]
fn findings_on_one_line_keep_their_own_sarif_fingerprints() {
    let prints = |project: &Project, claims: &[&str]| -> Vec<Value> {
        let finding = |claim| format!("DEFECT: src/pager.py:3\nActual: {claim}\n\n");
        let run = sarif(project, &String::from_iter(claims.iter().map(finding)));
        let results = run["results"].as_array().unwrap();
        let print = |claim: &&str| {
            let says = |result: &&Value| result["message"].to_string().contains(claim);
            results.iter().find(says).unwrap()["partialFingerprints"].clone()
        };
        claims.iter().map(print).collect()
    };
    let (long, negative) = (
        "a page holds one item too many",
        "negative starts wrap around",
    );
    let project = pager::project();
    let first = prints(&project, &[long, negative]);
    assert_ne!(first[0], first[1]);
    let reworded = "the page always holds one item too many";
    assert_eq!(prints(&project, &[reworded, negative]), first);
    assert_eq!(prints(&project, &[negative]), first[1..]);
    // As in CI, where no earlier report is at hand.
    let elsewhere = prints(&pager::project(), &[negative, reworded]);
    assert_eq!(elsewhere[0], first[1]);
}

#[test]
fn sarif_says_when_the_review_did_not_finish() {
    let run = sarif(&pager::project(), PROSE);
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    assert_contains(
        &run["invocations"][0]["toolExecutionNotifications"].to_string(),
        "src/pager.py",
    );
}

#[test]
fn an_independent_reader_accepts_the_sarif() {
    let project = pager::project();
    project.write("app/(auth)/café [id].ts", "open(door)\n");
    let odd =
        "DEFECT: app/(auth)/café [id].ts:1\nQuote: open(door)\nExpected: {0}\nActual: [x](7)\n";
    let ran = project.gainsay_reading(
        &["check", "--format", "sarif"],
        &format!("{odd}\n{TRUE_FINDING}"),
    );
    let read: serde_sarif::sarif::Sarif = serde_json::from_str(&ran.stdout).unwrap();
    let results = read.runs[0].results.as_ref().unwrap();
    let place = results[0].locations.as_ref().unwrap()[0]
        .physical_location
        .as_ref()
        .unwrap();
    let uri = place.artifact_location.as_ref().unwrap().uri.as_deref();
    assert_eq!(uri, Some("app/%28auth%29/caf%C3%A9%20%5Bid%5D.ts"));
    assert_contains(
        results[0].message.text.as_ref().unwrap(),
        "{{0}}\nactual: \\[x\\](7)",
    );
    assert_eq!(results.len(), 2);
}
