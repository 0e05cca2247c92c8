//! A saved answer stays with its subject, and a run stays with its build.

use std::fs;

use assert_cmd::assert::OutputAssertExt;
use predicates::str::contains;
use serde_json::Value;

use crate::common::{GAINSAY, Project};
use crate::pager;

fn start(project: &Project, args: &[&str]) -> Value {
    let args = [&["start", "--format", "json"], args].concat();
    project.gainsay(&args).expect_code(0).json()
}

fn edit_state(project: &Project, run: &str, edit: impl FnOnce(&mut Value)) {
    let path = project
        .root
        .join(format!(".git/gainsay/runs/{run}/state.json"));
    let mut state: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    edit(&mut state);
    fs::write(path, state.to_string()).unwrap();
}

/// Answers each open job with what `answer` makes of its role and text.
fn answer_all(project: &Project, listing: &Value, answer: impl Fn(&str, &str) -> String) {
    for job in listing["jobs"].as_array().unwrap() {
        let id = job["id"].as_str().unwrap();
        let text = project.gainsay(&["job", id]).expect_code(0).stdout;
        let answer = answer(job["role"].as_str().unwrap(), &text);
        project
            .gainsay_reading(&["submit", id], &answer)
            .expect_code(0);
    }
}

/// Lowers the first confidence of 90 in what the scorer said.
fn doubt_first_claim(saved: &mut Value) -> bool {
    if saved["confidence"] == 90 {
        saved["confidence"] = 60.into();
        return true;
    }
    match saved {
        Value::Array(items) => items.iter_mut().any(doubt_first_claim),
        Value::Object(fields) => fields.values_mut().any(doubt_first_claim),
        _ => false,
    }
}

#[test]
fn a_refutation_stays_with_its_claim_when_another_drops_out() {
    let project = pager::project();
    project.write("src/limit.py", "LIMIT = -1\n");
    let claims = "DEFECT: src/limit.py:1\nSummary: the limit is negative\nQuote: LIMIT = -1\n\
                  Actual: nothing fits\nReproducer: read LIMIT\n\n"
        .to_owned()
        + pager::TRUE_FINDING;
    let mut listing = start(&project, &["--deep", "--security", "--no-run"]);
    let run = listing["run"].as_str().unwrap().to_owned();
    let next = || project.gainsay(&["next", &run, "--format", "json"]).json();
    loop {
        answer_all(&project, &listing, |role, text| match role {
            "finder" => claims.clone(),
            "scorer" => {
                "CLAIM 1\nConfidence: 90\nImpact: 70\n\nCLAIM 2\nConfidence: 90\nImpact: 70".into()
            }
            _ if text.contains("the limit is negative") => {
                "VERDICT: REFUTED\nAt: src/limit.py:1\nQuote: LIMIT = -1\nReason: -1 means none"
                    .into()
            }
            _ => {
                "VERDICT: STANDS\nAt: src/pager.py:3\nQuote: start + size + 1\nReason: it adds one"
                    .into()
            }
        });
        if listing["jobs"][0]["role"] == "refuter" {
            break;
        }
        listing = next();
    }
    edit_state(&project, &run, |state| assert!(doubt_first_claim(state)));

    let report = next();
    assert_eq!(report["findings"][0]["path"], "src/pager.py", "{report}");
    assert_eq!(report["findings"][0]["verdict"], "confirmed");
    assert_eq!(report["dropped"][0]["reason"], "below-threshold");
}

#[test]
fn another_builds_open_run_is_refused_and_its_finished_report_opens() {
    let project = pager::project();
    let finished = start(&project, &[]);
    answer_all(&project, &finished, |_, _| pager::TRUE_FINDING.to_owned());
    let done = finished["run"].as_str().unwrap();
    project.gainsay(&["next", done, "--finish"]);
    let open = start(&project, &[]);
    let (run, job) = (open["run"].as_str().unwrap(), &open["jobs"][0]["id"]);
    for id in [done, run] {
        edit_state(&project, id, |state| {
            state.as_object_mut().unwrap().remove("build").unwrap();
        });
    }

    for args in [["next", run], ["job", job.as_str().unwrap()]] {
        let refused = project.command(GAINSAY).args(args).assert().code(1);
        refused.stderr(contains("another build of gainsay"));
    }
    for command in ["next", "show"] {
        let shown = project.command(GAINSAY).args([command, done]).assert();
        shown.stdout(contains("one item too many"));
    }
}
