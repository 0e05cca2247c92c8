//! The two things we need from a sub-agent's transcript.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use serde_json::Value;

#[derive(Debug, Default)]
pub struct Transcript {
    pub prompt: String,
    /// In auto mode an agent delivers its answer through a tool, and not as its last message.
    pub handback: Option<String>,
}

impl Transcript {
    /// Empty when it cannot be read; the answer is then taken when the agent's call returns.
    pub fn read(path: Option<&Path>) -> Self {
        let mut transcript = Self::default();
        let Some(file) = path.and_then(|path| File::open(path).ok()) else {
            return transcript;
        };
        let lines = BufReader::new(file).lines().map_while(Result::ok);
        for entry in lines.filter_map(|line| serde_json::from_str::<Value>(&line).ok()) {
            let content = &entry["message"]["content"];
            let blocks = || content.as_array().into_iter().flatten();
            let text = content
                .as_str()
                .or_else(|| blocks().find_map(|b| b["text"].as_str()));
            if let Some(text) = text.filter(|_| entry["type"] == "user") {
                if transcript.prompt.is_empty() {
                    transcript.prompt = text.to_owned();
                }
                // What was handed back before the agent was spoken to again is an earlier answer.
                transcript.handback = None;
            }
            if let Some(call) = blocks().find(|block| block["name"] == "SubagentHandback") {
                let fields = call["input"]
                    .as_object()
                    .into_iter()
                    .flat_map(|input| input.values());
                let longest = fields
                    .filter_map(Value::as_str)
                    .max_by_key(|text| text.len());
                transcript.handback = longest.map(str::to_owned);
            }
        }
        transcript
    }
}
