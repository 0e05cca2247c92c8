//! Claude Code's hook events and replies, as JSON.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::session::{Review, Session};
use crate::git::Repo;
use crate::kinds;
use crate::run::Run;
use crate::run::state::Origin;
use crate::sys::paths;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Event {
    pub hook_event_name: String,
    pub session_id: Option<String>,
    pub prompt_id: Option<String>,
    pub transcript_path: PathBuf,
    pub cwd: PathBuf,
    pub prompt: String,
    /// Who wrote the prompt, or interrupted the turn.
    pub source: Option<String>,
    /// How the turn was interrupted.
    pub reason: String,
    pub tool_name: String,
    pub tool_use_id: Option<String>,
    pub tool_input: Value,
    pub tool_response: Value,
    pub error: String,
    pub agent_id: String,
    pub agent_type: String,
    pub agent_transcript_path: Option<PathBuf>,
    pub last_assistant_message: Option<String>,
    pub stop_hook_active: bool,
    pub command_name: String,
    pub command_args: String,
}

impl Event {
    pub fn input(&self, field: &str) -> &str {
        self.tool_input[field].as_str().unwrap_or_default()
    }

    /// Returns the tool call's input with one field replaced.
    pub fn input_with(&self, field: &str, value: String) -> Value {
        let mut input = self.tool_input.clone();
        input[field] = value.into();
        input
    }

    pub fn turn(&self) -> Option<&str> {
        self.prompt_id.as_deref()
    }

    /// Returns the repository the agent stands in or, if it has wandered out of any, the project's.
    pub fn repo(&self) -> Result<Repo> {
        Repo::discover(&self.cwd).or_else(|error| match paths::from_env("CLAUDE_PROJECT_DIR") {
            Some(project) => Repo::discover(&project),
            None => Err(error),
        })
    }

    /// Moves this process to where the model stands, for the paths in a command's arguments.
    pub fn enter(&self) -> Result<(Repo, Origin)> {
        std::env::set_current_dir(&self.cwd).context("the current folder is gone")?;
        let repo = self.repo()?;
        let origin = Origin {
            turn: self.prompt_id.clone(),
            ..Origin::new(&repo, self.session_id.clone())
        };
        Ok((repo, origin))
    }

    pub fn session(&self) -> Result<Session> {
        Session::read(self.session_id.as_deref())
    }

    pub fn remember<T>(&self, change: impl FnOnce(&mut Session) -> T) -> Result<T> {
        Session::update(self.session_id.as_deref(), change)
    }

    /// Changes what the session remembers of `run`, if it knows the run.
    pub fn change_review<T>(
        &self,
        run: &Run,
        change: impl FnOnce(&mut Review) -> T,
    ) -> Result<Option<T>> {
        self.remember(|session| session.review_mut(run.id()).map(change))
    }

    /// Opens a job's run where it began, even if the session has moved on while the agent worked.
    pub fn run_of(&self, job: &str) -> Result<Run> {
        match self.session()?.review_of_job(job) {
            Some(review) => review.open(),
            None => kinds::of_job(self.repo()?, job),
        }
    }
}

#[derive(Debug)]
pub enum Reply {
    Nothing,
    /// Refuses a tool call.
    Deny(String),
    /// Refuses a command, or sends an agent back to work.
    Block(String),
    /// Keeps a prompt from the model, and shows the user this in its place.
    Withhold(String),
    /// Ends the agent that is calling a tool.
    Halt,
    /// Replaces a tool call's input. It grants no permission.
    Rewrite(Value),
    /// Allows a tool call with this input, unless a deny or ask rule matches that input. With
    /// `ask`, puts it to the user whatever their rules allow.
    Permit {
        ask: bool,
        reason: String,
        input: Value,
    },
    TellModel(String),
    TellUser(String),
    TellBoth {
        model: String,
        user: String,
    },
}

impl Reply {
    pub fn to_json(&self, event: &Event) -> Option<Value> {
        let mut reply = match self {
            Self::Nothing => return None,
            Self::Deny(reason) => json!({ "hookSpecificOutput": {
                "permissionDecision": "deny", "permissionDecisionReason": reason,
            }}),
            Self::Block(reason) => json!({ "decision": "block", "reason": reason }),
            Self::Withhold(reason) => json!({
                "decision": "block", "reason": reason,
                "hookSpecificOutput": { "suppressOriginalPrompt": true },
            }),
            Self::Halt => json!({
                "continue": false, "stopReason": "gainsay: the review was stopped",
                "hookSpecificOutput": { "permissionDecision": "deny" },
            }),
            Self::Rewrite(input) => json!({ "hookSpecificOutput": { "updatedInput": input } }),
            Self::Permit { ask, reason, input } => json!({ "hookSpecificOutput": {
                "permissionDecision": if *ask { "ask" } else { "allow" },
                "permissionDecisionReason": reason, "updatedInput": input,
            }}),
            Self::TellModel(text) => json!({ "hookSpecificOutput": { "additionalContext": text } }),
            Self::TellUser(text) => json!({ "systemMessage": text }),
            Self::TellBoth { model, user } => json!({
                "systemMessage": user, "hookSpecificOutput": { "additionalContext": model },
            }),
        };
        if let Some(specific) = reply.get_mut("hookSpecificOutput") {
            specific["hookEventName"] = event.hook_event_name.clone().into();
        }
        Some(reply)
    }
}
