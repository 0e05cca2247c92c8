//! Claude Code's hook events and replies, as JSON.

use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::git::Repo;
use crate::sys::paths;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Event {
    pub hook_event_name: String,
    pub session_id: Option<String>,
    pub prompt_id: Option<String>,
    pub cwd: PathBuf,
    pub tool_name: String,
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

    /// The repository the agent stands in or, if it has wandered out of any, the project's.
    pub fn repo(&self) -> Result<Repo> {
        Repo::discover(&self.cwd).or_else(|error| match paths::from_env("CLAUDE_PROJECT_DIR") {
            Some(project) => Repo::discover(&project),
            None => Err(error),
        })
    }
}

#[derive(Debug)]
pub enum Reply {
    Nothing,
    /// Refuses a tool call.
    Deny(String),
    /// Refuses a command, or sends an agent back to work.
    Block(String),
    /// Replaces a tool call's input. It grants no permission.
    Rewrite(Value),
    /// Allows a tool call with this input or, with `ask`, puts it to the user whatever their rules.
    Permit {
        ask: bool,
        reason: String,
        input: Value,
    },
    TellModel(String),
    TellUser(String),
}

impl Reply {
    pub fn to_json(&self, event: &Event) -> Option<Value> {
        let specific = |mut fields: Value| {
            fields["hookEventName"] = event.hook_event_name.clone().into();
            json!({ "hookSpecificOutput": fields })
        };
        Some(match self {
            Self::Nothing => return None,
            Self::Deny(reason) => specific(json!({
                "permissionDecision": "deny", "permissionDecisionReason": reason,
            })),
            Self::Block(reason) => json!({ "decision": "block", "reason": reason }),
            Self::Rewrite(input) => specific(json!({ "updatedInput": input })),
            Self::Permit { ask, reason, input } => specific(json!({
                "permissionDecision": if *ask { "ask" } else { "allow" },
                "permissionDecisionReason": reason, "updatedInput": input,
            })),
            Self::TellModel(text) => specific(json!({ "additionalContext": text })),
            Self::TellUser(text) => json!({ "systemMessage": text }),
        })
    }
}
