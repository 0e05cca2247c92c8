//! The engine, through the built `gainsay` on real repositories.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/pager.rs"]
mod pager;

mod formats;
mod jobs;
mod limits;
mod material;
mod processes;
mod reports;
mod terminal;

use common::{Project, Ran};
use serde_json::Value;

/// Starts a run, and gives its id and its jobs' ids.
fn start(project: &Project, args: &[&str]) -> (String, Vec<String>) {
    let args = [&["start", "--format", "json"], args].concat();
    let started = project.gainsay(&args).expect_code(0).json();
    (
        started["run"].as_str().unwrap().to_owned(),
        job_ids(&started),
    )
}

fn job_ids(progress: &Value) -> Vec<String> {
    let jobs = progress["jobs"].as_array().unwrap().iter();
    jobs.map(|job| job["id"].as_str().unwrap().to_owned())
        .collect()
}

fn next(project: &Project, run: &str) -> Ran {
    project.gainsay(&["next", run, "--format", "json"])
}

/// A stand-in model that runs `script` after saving its prompt as `prompt-N` beside the project.
fn model(project: &Project, script: &str) -> String {
    let outer = project.outer.display();
    let script = format!("prompt=$(mktemp '{outer}/prompt-XXXXXX')\ncat >\"$prompt\"\n{script}");
    format!("cmd:{}", project.stand_in("model", &script).display())
}

fn say(answer: &str) -> String {
    format!("cat <<'ANSWER'\n{answer}\nANSWER")
}

fn prompts(project: &Project) -> Vec<String> {
    let entries = std::fs::read_dir(&project.outer).unwrap().flatten();
    let saved = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("prompt-"));
    saved
        .map(|entry| std::fs::read_to_string(entry.path()).unwrap())
        .collect()
}

/// Enough diff for several parts, with a marker on the first and last line of each file.
fn large_change(files: usize, lines: usize) -> Project {
    let project = Project::with(&[("README.md", "large\n")]);
    for file in 0..files {
        let filler: String = (0..lines)
            .map(|n| format!("value_{n} = compute({file}, {n}, 'padding padding')\n"))
            .collect();
        project.write(
            &format!("pkg/m{file:03}.py"),
            format!("first_{file} = 1\n{filler}last_{file} = 1\n"),
        );
    }
    project
}
