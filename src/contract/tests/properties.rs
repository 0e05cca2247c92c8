//! What holds for any answer, tried on seeded random ones.

use fastrand::Rng;

use super::{OLD_PAGER, PAGER, Sample};
use crate::contract::locate::locate;
use crate::contract::{Standing, check_form, write_findings};
use crate::model::claim::{Kind, TestFile};
use crate::model::finding::{Finding, Priority, Proof, Repair};

const SCRAPS: &[&str] = &[
    "\n",
    "\n",
    "\n",
    "\n\n",
    "\r\n",
    " ",
    "    ",
    "\t",
    "DEFECT: ",
    "\nDEFECT: src/pager.py:2",
    "VULNERABILITY ",
    "[Tier 3 — ",
    "src/pager.py",
    ":",
    ":2",
    "#L",
    "\nQuote: ",
    "\nActual: ",
    "\nReviewed: ",
    "\nAlso: ",
    "\nPriority: ",
    "\nCANNOT REVIEW",
    "\n```diff\n",
    "\nNO ISSUES FOUND",
    "\n```",
    "\n```python\n",
    "\n~~~",
    "`",
    "**",
    "_",
    "# tests/test_a.py\n",
    "size + 1",
    "return",
    "...",
    "…",
    "[REDACTED:key-1]",
    "é",
    "“",
    "：",
    "→",
    "\u{FEFF}",
    "\0",
    "(",
    ")",
    "[",
    "]",
    "{",
    ",",
    "-",
    "+",
    "> ",
    "1. ",
    "*",
    "/",
    "..",
    "\\",
    "N/A",
    "I could not read ",
    "the diff",
    " except ",
    "99999999999",
];

fn scraps(rng: &mut Rng, most: usize) -> String {
    (0..rng.usize(..most))
        .map(|_| SCRAPS[rng.usize(..SCRAPS.len())])
        .collect()
}

#[test]
fn any_answer_gets_a_consistent_judgement() {
    judge_random_answers(0..3000);
}

#[test]
#[ignore = "runs for GAINSAY_FUZZ_SECONDS"]
fn fuzz_answers() {
    let seconds = std::env::var("GAINSAY_FUZZ_SECONDS").map_or(10, |s| s.parse().unwrap());
    let (start, mut rounds) = (std::time::Instant::now(), 0);
    let in_time = |_: &u64| start.elapsed().as_secs() < seconds;
    judge_random_answers((3000..).take_while(in_time).inspect(|_| rounds += 1));
    println!("{rounds} rounds");
}

fn judge_random_answers(seeds: impl Iterator<Item = u64>) {
    let sample = Sample::pager();
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let answer = scraps(&mut rng, 40);
        let judgement = sample.judge(&answer);
        match &judgement.standing {
            Standing::Broken(reason) => {
                assert!(judgement.findings.is_empty() && !reason.contains('\n'))
            }
            _ => assert_eq!(check_form(&answer), Ok(()), "{answer:?}"),
        }
        for finding in judgement
            .findings
            .iter()
            .filter(|f| f.at.path == "src/pager.py")
        {
            let at = finding.at.line as usize - 1;
            let lines = [PAGER, OLD_PAGER].map(|text| text.lines().nth(at));
            assert!(
                lines.contains(&Some(&finding.at.excerpt.lines[0])),
                "{answer:?}"
            );
        }
    }
}

#[test]
fn written_findings_are_read_back() {
    for seed in 0..600 {
        let mut rng = Rng::with_seed(seed);
        let line = |n| {
            format!(
                "step_{n}({})\n",
                scraps(&mut rng, 6).replace(['\n', '\r', '\u{FEFF}'], " ")
            )
        };
        let lines: Vec<String> = (0..12).map(line).collect();
        let path = ["a.py", "café x.py", "app/(auth)/[id].ts", "a:1 b.py"][rng.usize(..4)];
        let sample = Sample::default().changed(path, &lines[..8].concat(), &lines[4..].concat());
        let findings: Vec<Finding> = (0..rng.usize(1..4))
            .map(|_| {
                let first = rng.usize(..11);
                let quote = lines[first..first + rng.usize(1..3)].concat();
                random_finding(&mut rng, &sample, path, &quote)
            })
            .collect();
        let text = write_findings(&findings);
        assert_eq!(
            sample.judge(&text).findings,
            findings,
            "seed {seed}:\n{text}"
        );
    }
}

fn random_finding(rng: &mut Rng, sample: &Sample, path: &str, quote: &str) -> Finding {
    let at = locate(path, None, Some(quote), sample).unwrap().unwrap();
    let kind = [Kind::Defect, Kind::Vulnerability, Kind::MissingTest][rng.usize(..3)];
    let mut text = || format!("a{}z", scraps(rng, 8).replace('\r', ""));
    let summary = text().split_whitespace().collect::<Vec<_>>().join(" ");
    let mut finding = Finding {
        expected: Some(text()),
        actual: Some(text()),
        reproducer: Some(text()),
        ..Finding::new(kind, at, "edge-cases", &summary, "reviewer")
    };
    let code = format!("# tests/test_a.py\n{}\n", text());
    if rng.bool() {
        finding.tier = Some(rng.u8(1..=3));
        finding.test = Some(TestFile {
            path: "tests/test_a.py".to_owned(),
            code,
        });
        finding.proof = Proof::not_run("its test was not run");
        finding.priority = Some([Priority::P0, Priority::P3][rng.usize(..2)]);
        finding.repair = Some(Repair {
            diff: "--- a/tests/a.md\n+++ b/tests/a.md\n@@ -1 +1 @@\n ```\n-a\n+b\n \n".to_owned(),
            verified: false,
        });
        let other = if finding.at.line == 1 { 2 } else { 1 };
        let also = locate(path, Some(other), None, sample).unwrap().unwrap();
        finding.also_at.push(also);
    }
    finding
}

#[test]
fn a_lone_test_is_read_back_as_its_own_finding() {
    let sample = Sample::pager();
    let cited = sample.only_finding("DEFECT: src/pager.py:2 off by one");
    let lone = sample.only_finding("```\n# tests/test_a.py\nassert page()\n```");
    let text = write_findings(&[cited.clone(), lone.clone()]);
    assert_eq!(sample.judge(&text).findings, [lone, cited]);
}
