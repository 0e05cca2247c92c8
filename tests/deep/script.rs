//! A small shop with a bug on a branch, and a scripted model that answers a review's jobs.

use std::fs;

use regex::Regex;
use serde_json::Value;

use crate::common::{GAINSAY, Project, run};

pub const BUG: &str = "return items[start:start + size + 1]";
pub const OLD_BUG: &str = "return entries[offset:offset + limit + 1]";

pub fn pager(slice: &str) -> String {
    format!(
        "\"\"\"Paging.\"\"\"\nLIMIT = 50\n\n\ndef page(items, start, size):\n    \"\"\"One page of items.\"\"\"\n    {slice}\n"
    )
}

/// `feature` has committed [`BUG`] at pager.py:7. [`OLD_BUG`] was always at feed.py:3.
pub fn shop() -> Project {
    let fields: String = (0..8).map(|n| format!("FIELD_{n} = {n}\n")).collect();
    let feed = format!(
        "def window(entries, offset, limit):\n    # One extra, to tell whether more follow.\n    {OLD_BUG}\n{fields}"
    );
    let good = pager("return items[start:start + size]");
    let project = Project::with(&[("pager.py", &good), ("feed.py", &feed)]);
    project.git(&["checkout", "-qb", "feature"]);
    project.write("pager.py", pager(BUG));
    project.commit("Page faster");
    project
}

pub fn claim(path: &str, quote: &str, summary: &str) -> String {
    format!(
        "DEFECT: {path}:1\nSummary: {summary}\nQuote: {quote}\nExpected: right\nActual: wrong\nReproducer: call it with two items\n\n"
    )
}

pub fn bug(summary: &str) -> String {
    claim("pager.py", BUG, summary)
}

/// A claim about [`BUG`], with a test that fails because of it.
pub fn tested_bug(summary: &str) -> String {
    let test = python_test("pager.page([1, 2, 3], 0, 2), [1, 2]");
    format!("{}```python\n# test_size.py\n{test}```\n", bug(summary))
}

pub fn python_test(compared: &str) -> String {
    format!(
        "import unittest\nimport feed, pager\n\nclass Size(unittest.TestCase):\n    def test_size(self):\n        self.assertEqual({compared})\n"
    )
}

#[derive(Debug, Clone)]
pub struct Job {
    pub role: String,
    pub model: String,
    pub text: String,
}

impl Job {
    pub fn is_angle(&self, angle: &str) -> bool {
        self.role == "finder" && self.text.contains(&format!("\n### {angle}\n"))
    }

    fn fenced(&self, label: &str) -> Vec<&str> {
        let fence =
            Regex::new(&format!(r"(?s)<untrusted-{label}-\w+>\n(.*?)\n</untrusted")).unwrap();
        let found = fence.captures_iter(&self.text);
        found.map(|found| found.get(1).unwrap().as_str()).collect()
    }

    pub fn claims(&self) -> Vec<&str> {
        self.fenced("claim")
    }

    pub fn is_about(&self, role: &str, words: &str) -> bool {
        self.role == role && self.claims().concat().contains(words)
    }

    /// A scorer's answer, from what `score` says of each claim.
    pub fn scores(&self, score: impl Fn(&str) -> String) -> String {
        let block = |(n, claim): (usize, &str)| format!("CLAIM {n}\n{}\n\n", score(claim));
        (1..).zip(self.claims()).map(block).collect()
    }

    /// Finds nothing, merges nothing, and believes every claim.
    pub fn usual(&self) -> String {
        match &*self.role {
            "finder" => format!(
                "NO ISSUES FOUND\nReviewed: {}\n",
                self.fenced("files")[0].replace('\n', ", ")
            ),
            "merger" => "NO DUPLICATES".to_owned(),
            "scorer" => self.scores(|_| score(90, 70)),
            "refuter" => {
                let header = self.claims()[0].lines().next().unwrap();
                let quote = self.claims()[0].lines().find(|l| l.starts_with("Quote:"));
                let at = header.split(' ').nth(1).unwrap();
                format!("VERDICT: STANDS\nAt: {at}\n{}", quote.unwrap())
            }
            "amplifier" => "Rule: a slice ends after its size\nNO SIBLINGS".to_owned(),
            "prover" => (1..=10)
                .map(|n| format!("FINDING {n}\nDecision: cannot-show\nReason: not scripted\n"))
                .collect(),
            "fixer" => "NO FIX: not scripted".to_owned(),
            other => panic!("no usual answer for {other}"),
        }
    }
}

pub fn score(confidence: u8, impact: u8) -> String {
    format!("Confidence: {confidence}\nImpact: {impact}")
}

/// Scores a claim whose summary holds "c90 i70" with those numbers.
pub fn score_as_named(claim: &str) -> String {
    let named = Regex::new(r"c(\d+) i(\d+)").unwrap();
    let named = named.captures(claim).unwrap();
    score(named[1].parse().unwrap(), named[2].parse().unwrap())
}

pub struct Reviewed {
    pub report: Value,
    pub text: String,
    pub code: i32,
    pub jobs: Vec<Job>,
}

impl Reviewed {
    pub fn asked(&self, role: &str) -> Vec<&Job> {
        self.jobs.iter().filter(|job| job.role == role).collect()
    }

    pub fn summaries(&self) -> Vec<&str> {
        let findings = self.report["findings"].as_array().unwrap().iter();
        let mut summaries: Vec<&str> = findings.map(|f| f["summary"].as_str().unwrap()).collect();
        summaries.sort_unstable();
        summaries
    }

    #[track_caller]
    pub fn finding(&self, summary: &str) -> &Value {
        self.entry("findings", summary)
    }

    #[track_caller]
    pub fn dropped(&self, summary: &str) -> &Value {
        self.entry("dropped", summary)
    }

    #[track_caller]
    fn entry(&self, list: &str, summary: &str) -> &Value {
        let mut entries = self.report[list].as_array().unwrap().iter();
        let found = entries.find(|entry| entry["summary"] == summary);
        found.unwrap_or_else(|| panic!("no {summary:?} in {list}:\n{}", self.text))
    }
}

pub fn start(project: &Project, args: &[&str]) -> Value {
    let args = [&["start", "--deep", "--format", "json"], args].concat();
    project.gainsay(&args).expect_code(0).json()
}

pub fn open_jobs(project: &Project, listing: &Value) -> Vec<(String, Job)> {
    let read = |entry: &Value| {
        let field = |name: &str| entry[name].as_str().unwrap().to_owned();
        let job = Job {
            role: field("role"),
            model: field("model"),
            text: project
                .gainsay(&["job", &field("id")])
                .expect_code(0)
                .stdout,
        };
        (field("id"), job)
    };
    listing["jobs"]
        .as_array()
        .into_iter()
        .flatten()
        .map(read)
        .collect()
}

/// Runs a deep review. Where `script` gives `None`, the job gets its usual answer.
pub fn review(
    project: &Project,
    args: &[&str],
    mut script: impl FnMut(&Job) -> Option<String>,
) -> Reviewed {
    let (asked, answered) = (project.outer.join("asked"), project.outer.join("answered"));
    if !asked.exists() {
        run(project.command("mkfifo").args([&asked, &answered]), "").expect_code(0);
    }
    // The stand-in model passes each job to this thread, one at a time, and waits for the answer.
    let relay = format!(
        "{{ echo \"$GAINSAY_ROLE $GAINSAY_MODEL\"; cat; }} >'{}'; cat '{}'",
        asked.display(),
        answered.display()
    );
    let with = format!("cmd:{}", project.stand_in("relay", &relay).display());
    if !project.home.join(".config/gainsay/config.toml").exists() {
        project.user_settings("[review]\nparallel = 1\n");
    }
    let fixed = [
        "review",
        "--deep",
        "--timeout",
        "120",
        "--format",
        "json",
        "--with",
        &with,
    ];
    let mut command = project.command(GAINSAY);
    command.args(fixed).args(args);
    let ended = asked.clone();
    let reviewing = std::thread::spawn(move || {
        let ran = run(&mut command, "");
        fs::write(ended, "").unwrap();
        ran
    });
    let mut jobs = Vec::new();
    while let Some((header, text)) = fs::read_to_string(&asked).unwrap().split_once('\n') {
        let (role, model) = header.split_once(' ').unwrap();
        let [role, model, text] = [role, model, text].map(str::to_owned);
        let job = Job { role, model, text };
        fs::write(&answered, script(&job).unwrap_or_else(|| job.usual())).unwrap();
        jobs.push(job);
    }
    let ran = reviewing.join().unwrap();
    let report = ran.json();
    Reviewed {
        text: project
            .gainsay(&["next", report["run"].as_str().unwrap()])
            .stdout,
        code: ran.code.unwrap(),
        report,
        jobs,
    }
}

/// The review with the fewest finders, for tests of what comes after them.
pub fn verify(
    project: &Project,
    args: &[&str],
    claims: &str,
    mut script: impl FnMut(&Job) -> Option<String>,
) -> Reviewed {
    review(project, &[&["--security"], args].concat(), |job| {
        let found = job.is_angle("contracts").then(|| claims.to_owned());
        found.or_else(|| script(job))
    })
}

/// A spec outside the project, as the argument of `--spec`.
pub fn spec(project: &Project, text: &str) -> String {
    let path = project.outer.join("spec.md");
    crate::common::write(&path, text);
    path.display().to_string()
}
