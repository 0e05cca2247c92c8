//! What we need from a sub-agent's transcript.

use std::fs::File;
use std::io::{BufRead, BufReader};

use serde_json::Value;

use super::event::Event;

/// The host's own count for an agent is the sum of these in its last reply.
const USAGE: [&str; 4] = [
    "input_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
    "output_tokens",
];

#[derive(Debug, Default)]
pub struct Transcript {
    pub prompt: String,
    pub tokens: Option<u64>,
    /// Its last call to the model ended in an error.
    pub failed: bool,
}

impl Transcript {
    /// Reads the transcript of an agent in the event's session. It is empty if it cannot be read.
    pub fn of(event: &Event, agent: &str) -> Self {
        let session = event.transcript_path.with_extension("");
        let usual = session.join(format!("subagents/agent-{agent}.jsonl"));
        let mut transcript = Self::default();
        let Ok(file) = File::open(event.agent_transcript_path.as_ref().unwrap_or(&usual)) else {
            return transcript;
        };
        let lines = BufReader::new(file).lines().map_while(Result::ok);
        for entry in lines.flat_map(|line| serde_json::from_str::<Value>(&line)) {
            let (content, usage) = (&entry["message"]["content"], &entry["message"]["usage"]);
            if entry["type"] == "user" && transcript.prompt.is_empty() {
                transcript.prompt = text_of(content);
            }
            if entry["type"] == "assistant" {
                transcript.failed = entry["isApiErrorMessage"] == true;
            }
            if usage.is_object() && !transcript.failed {
                transcript.tokens = Some(USAGE.iter().flat_map(|key| usage[key].as_u64()).sum());
            }
        }
        transcript
    }
}

/// Returns the text of a message's content, which is a string or a list of blocks.
pub fn text_of(content: &Value) -> String {
    let blocks = content.as_array().into_iter().flatten();
    let texts = blocks.flat_map(|block| block["text"].as_str());
    Vec::from_iter(texts.chain(content.as_str())).join("\n")
}
