//! Drives a run from inside Claude Code, where hooks hand out jobs and take the answers.

use anyhow::{Result, bail};

use super::lifecycle::find;
use super::state::{Job, Status};
use super::{Receipt, Run, store};
use crate::git::Repo;
use crate::review::material;

/// An agent that dies is tried once more; after that its job has failed.
const MOST_DISPATCHES: u32 = 2;

/// Returns the job that a dispatch prompt names, if its run exists.
pub fn job_named_in<'a>(repo: &Repo, prompt: &'a str) -> Option<&'a str> {
    let exists = |run| store::RunDir::existing(repo, run).is_ok();
    let mut words = prompt.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    words.find(|word| store::run_of(word).is_some_and(exists))
}

impl Run {
    /// Returns the job, and the text that replaces whatever the dispatching model wrote.
    pub fn dispatch(&self, id: &str) -> Result<(Job, String)> {
        let (job, brief) = self.brief(id)?;
        if job.status != Status::Open {
            bail!("job {id} has ended; run `gainsay next {}`", self.id());
        }
        self.update(|state| {
            find(state, id)?.dispatches += 1;
            Ok(())
        })?;
        Ok((job, format!("{}\n\n{brief}", material::heading(id))))
    }

    pub fn job(&self, id: &str) -> Result<Job> {
        Ok(find(&mut self.state()?, id)?.clone())
    }

    /// Takes an agent's answer as it stops.
    pub fn hear(&self, id: &str, agent: &str, answer: &str) -> Result<Receipt> {
        self.update(|state| {
            find(state, id)?.heard_from.push(agent.to_owned());
            self.take_answer(state, id, answer.as_bytes())
        })
    }

    /// Settles up after an agent has ended, with its last words if it had any. An agent that was
    /// cut off never stops in the ordinary way, so this may be the first we hear of its answer.
    pub fn agent_ended(&self, id: &str, agent: &str, answer: Option<&str>) -> Result<()> {
        let job = self.update(|state| {
            let unheard = !find(state, id)?
                .heard_from
                .iter()
                .any(|heard| heard == agent);
            if let Some(answer) = answer.filter(|_| unheard) {
                self.take_answer(state, id, answer.as_bytes())?;
            }
            Ok(find(state, id)?.clone())
        })?;
        if job.dispatches >= MOST_DISPATCHES {
            self.fail(id, "never answered")?;
        }
        Ok(())
    }
}
