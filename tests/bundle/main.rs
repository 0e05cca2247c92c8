//! The audits, `/simplify` and the `good` opinion, through the built binary and in the real Claude
//! Code against a scripted API.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/coordinator.rs"]
mod coordinator;
#[path = "../common/host.rs"]
mod host;
#[path = "../common/pager.rs"]
mod pager;

mod audits_in_host;
mod opinion;
mod security;
mod simplify;
mod test_audit;

use common::{Project, Ran};
use serde_json::Value;

/// A run that the test answers by hand.
struct Run<'a> {
    project: &'a Project,
    id: String,
    jobs: Vec<Value>,
}

impl<'a> Run<'a> {
    #[track_caller]
    fn start(project: &'a Project, args: &[&str]) -> Self {
        let args = [&["start", "--format", "json"], args].concat();
        let started = project.gainsay(&args).expect_code(0).json();
        Self {
            project,
            id: started["run"].as_str().unwrap().to_owned(),
            jobs: started["jobs"].as_array().unwrap().clone(),
        }
    }

    fn job_id(&self, job: usize) -> &str {
        self.jobs[job]["id"].as_str().unwrap()
    }

    #[track_caller]
    fn text(&self, job: usize) -> String {
        let printed = self.project.gainsay(&["job", self.job_id(job)]);
        printed.expect_code(0).stdout
    }

    fn submit(&self, job: usize, answer: &str) -> Ran {
        let args = ["submit", self.job_id(job)];
        self.project.gainsay_reading(&args, answer)
    }

    /// Why the first job's answer went back.
    #[track_caller]
    fn rejection(&self, answer: &str) -> String {
        self.submit(0, answer).expect_code(3).stdout
    }

    /// The report, after the first job has taken this answer.
    #[track_caller]
    fn answered(&self, answer: &str) -> Value {
        self.submit(0, answer).expect_code(0);
        self.report()
    }

    #[track_caller]
    fn report(&self) -> Value {
        let args = ["next", &self.id, "--format", "json"];
        self.project.gainsay(&args).json()
    }
}

/// One field of each item.
#[track_caller]
fn each<'a>(items: impl IntoIterator<Item = &'a Value>, field: &str) -> Vec<&'a str> {
    let text = |item: &'a Value| item[field].as_str().unwrap();
    items.into_iter().map(text).collect()
}

#[track_caller]
fn list<'a>(report: &'a Value, key: &str) -> &'a [Value] {
    let items = report[key].as_array();
    items.unwrap_or_else(|| panic!("no {key} in {report:#}"))
}
