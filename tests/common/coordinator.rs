//! A scripted main loop that does what `plugin/driving.md` tells a model to do.

#![allow(dead_code)]

use regex::Regex;

use crate::host::{Reply, Request};

/// Each job in the engine's listing, as its id and its agent.
pub fn listed_jobs(text: &str) -> Vec<(String, String)> {
    let line = Regex::new(r"  ([0-9a-f]{8}-j\d+)  (gainsay:[a-z-]+)").unwrap();
    line.captures_iter(text)
        .map(|job| (job[1].to_owned(), job[2].to_owned()))
        .collect()
}

pub fn run_id(request: &Request) -> String {
    let heading = Regex::new(r"Run ([0-9a-f]{8}):").unwrap();
    let everything = request.everything();
    heading
        .captures_iter(&everything)
        .last()
        .expect("a run was started")[1]
        .to_owned()
}

/// Answers the main loop's requests itself, and gives sub-agents' requests to `agents`.
pub fn coordinate(mut agents: impl FnMut(&Request) -> Reply) -> impl FnMut(&Request) -> Reply {
    let mut dispatched = false;
    let mut report = None;
    move |request| {
        if !request.is_main() {
            return agents(request);
        }
        if std::mem::take(&mut dispatched) {
            return Reply::bash(&format!("gainsay next {} --format host", run_id(request)));
        }
        if let Some(report) = report.take() {
            return Reply::text(report);
        }
        let said = if request.turn == 0 {
            request.everything()
        } else {
            request.result().to_owned()
        };
        let jobs = listed_jobs(&said);
        if !jobs.is_empty() {
            dispatched = true;
            return jobs
                .iter()
                .map(|(id, agent)| Reply::agent(agent, id))
                .collect();
        }
        match said.split_once("ReportFindings input:\n") {
            Some((text, input)) if request.offers("ReportFindings") => {
                report = Some(text.to_owned());
                let input = serde_json::from_str(input.lines().next().unwrap()).unwrap();
                Reply::call("ReportFindings", input)
            }
            _ => Reply::text(said),
        }
    }
}
