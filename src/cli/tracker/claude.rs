//! Claude Code's hook format, to and from the gate's own terms. Another host needs only its own
//! version of this file.

use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::cli::hook::carrier;
use crate::cli::out;
use crate::gate::event::{Change, Edit, Ending, Event, Happening, Ran, Replacement, Reply};
use crate::sys::{paths, text};

pub const PROJECT_DIR: &str = "CLAUDE_PROJECT_DIR";
pub const SESSION_ID: &str = "CLAUDE_CODE_SESSION_ID";
/// Room for the largest plan three times over, as the event after a Write holds it.
pub const MAX_EVENT_BYTES: usize = 64 << 20;
const EDIT_TOOLS: [&str; 3] = ["Edit", "Write", "MultiEdit"];
/// The exit status that blocks. Any other failure lets the tool run.
const BLOCK: u8 = 2;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    hook_event_name: String,
    session_id: Option<String>,
    agent_type: Option<String>,
    cwd: Option<PathBuf>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    tool_input: Value,
    tool_response: Value,
    /// What a failed tool said, which for a command is its exit code and its output.
    error: Value,
    stop_hook_active: Option<bool>,
}

/// `None` for an event that is none of the gate's business. The error is the reply to one that
/// cannot be read, or that is refused whatever the gate would say.
pub fn event(input: &[u8]) -> Result<Option<Event>, Reply> {
    let (mut payload, fault) = match parse(input) {
        Ok(payload) => (payload, None),
        Err(why) => (
            salvage(input).ok_or_else(|| Reply::Trouble(why.clone()))?,
            Some(why),
        ),
    };
    if payload.hook_event_name == "PreToolUse"
        && payload.tool_name.as_deref() == Some("Bash")
        && let Some(agent) = &payload.agent_type
        && let Some(why) = carrier::refusal(
            agent,
            payload.tool_input["command"].as_str().unwrap_or_default(),
        )
    {
        return Err(Reply::Refuse(why));
    }
    let project_dir = paths::from_env(PROJECT_DIR);
    let cwd = payload
        .cwd
        .take()
        .filter(|cwd| cwd.is_absolute())
        .or(project_dir.clone());
    let cwd = cwd
        .or_else(|| std::env::current_dir().ok())
        .unwrap_or_default();
    let named = |key: &str| payload.tool_input[key].as_str().map(|path| cwd.join(path));
    let path = named("file_path").or(named("notebook_path"));
    Ok(happening(&mut payload, path, fault).map(|happening| Event {
        session: payload.session_id.unwrap_or_default(),
        call: payload.tool_use_id.unwrap_or_default(),
        cwd,
        project_dir,
        happening,
    }))
}

fn parse(input: &[u8]) -> Result<Payload, String> {
    if input.len() > MAX_EVENT_BYTES {
        return Err(format!(
            "the hook event is over the limit of {}",
            text::size(MAX_EVENT_BYTES)
        ));
    }
    serde_json::from_slice(input)
        .or_else(|_| serde_json::from_str(&without_lone_surrogates(&text::decode(input))))
        .map_err(|error| format!("the hook event could not be read ({error})"))
}

/// JavaScript writes half a surrogate pair when it cuts a string mid-character. Whole pairs it
/// writes as characters, so replacing every such escape loses nothing of its own.
pub fn without_lone_surrogates(json: &str) -> String {
    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(at) = rest.find('\\') {
        let unit = rest
            .get(at + 1..at + 6)
            .and_then(|escape| u16::from_str_radix(escape.strip_prefix('u')?, 16).ok());
        let escape_end = rest.ceil_char_boundary(at + 2);
        if unit.is_some_and(|unit| (0xD800..0xE000).contains(&unit)) {
            mended.extend([&rest[..at], "\u{FFFD}"]);
            rest = &rest[at + 6..];
        } else {
            mended.push_str(&rest[..escape_end]);
            rest = &rest[escape_end..];
        }
    }
    mended + rest
}

/// Picks out of an unreadable event just enough to refuse it if it edits a plan.
fn salvage(input: &[u8]) -> Option<Payload> {
    let field = |key: &str| {
        let key = format!("\"{key}\"");
        let after_key = &input[memchr::memmem::find(input, key.as_bytes())? + key.len()..];
        let value = after_key.trim_ascii_start().strip_prefix(b":")?;
        String::deserialize(&mut serde_json::Deserializer::from_slice(value)).ok()
    };
    let hook_event_name = field("hook_event_name").filter(|name| name == "PreToolUse")?;
    Some(Payload {
        hook_event_name,
        tool_name: Some(field("tool_name").filter(|tool| EDIT_TOOLS.contains(&tool.as_str()))?),
        tool_input: json!({ "file_path": field("file_path")? }),
        cwd: field("cwd").map(PathBuf::from),
        ..Payload::default()
    })
}

fn take_text(value: &mut Value, key: &str) -> Option<String> {
    match value.get_mut(key)?.take() {
        Value::String(text) => Some(text),
        _ => None,
    }
}

fn happening(
    payload: &mut Payload,
    path: Option<PathBuf>,
    fault: Option<String>,
) -> Option<Happening> {
    let Payload {
        tool_input: input,
        tool_response: response,
        ..
    } = payload;
    let tool = payload.tool_name.as_deref().unwrap_or_default();
    let edits = EDIT_TOOLS.contains(&tool);
    Some(match (payload.hook_event_name.as_str(), tool) {
        ("SessionStart", _) => Happening::Started,
        ("Stop", _) => Happening::Stopping {
            again: payload.stop_hook_active == Some(true),
        },
        ("PreToolUse", _) if edits => {
            let lacking = || {
                Change::Unreadable(
                    fault.unwrap_or_else(|| "the hook event lacks the edit's text".into()),
                )
            };
            Happening::WillEdit(Edit {
                path: path?,
                change: change(tool, input).unwrap_or_else(lacking),
            })
        }
        ("PostToolUse", _) if edits || tool == "NotebookEdit" => Happening::Edited(path?),
        ("PostToolUse", "Read") => {
            // An image, a notebook or an unchanged file comes back without `content`.
            let shown = response
                .get_mut("file")
                .and_then(|file| take_text(file, "content"));
            if shown.as_ref().is_some_and(|shown| shown.trim().is_empty()) {
                return None;
            }
            Happening::Read {
                path: path?,
                shown,
                lines: lines(input),
            }
        }
        ("PreToolUse", "Bash") => Happening::WillRun(take_text(input, "command")?),
        ("PostToolUse", "Bash") => Happening::Ran(Ran {
            ending: ending(input, response),
            line: take_text(input, "command")?,
            output: ["stdout", "stderr"]
                .map(|key| take_text(response, key).unwrap_or_default())
                .join("\n"),
            output_file: take_text(response, "persistedOutputPath").map(PathBuf::from),
        }),
        ("PostToolUseFailure", "Bash") => Happening::Ran(Ran {
            ending: Ending::Failed,
            line: take_text(input, "command")?,
            output: payload.error.as_str().unwrap_or_default().to_owned(),
            output_file: None,
        }),
        _ => return None,
    })
}

fn lines(input: &Value) -> Range<usize> {
    let number = |key: &str| match &input[key] {
        Value::String(text) => text.parse().ok(),
        value => usize::try_from(value.as_u64()?).ok(),
    };
    let start = number("offset").unwrap_or(1).saturating_sub(1);
    start..start.saturating_add(number("limit").unwrap_or(usize::MAX))
}

fn change(tool: &str, input: &mut Value) -> Option<Change> {
    let replacement = |edit: &mut Value| {
        Some(Replacement {
            old: take_text(edit, "old_string")?,
            new: take_text(edit, "new_string")?,
            all: edit["replace_all"] == true || edit["replace_all"] == "true",
        })
    };
    Some(match tool {
        "Write" => Change::Write(take_text(input, "content")?),
        "Edit" => Change::Replace(vec![replacement(input)?]),
        _ => Change::Replace(
            input
                .get_mut("edits")?
                .as_array_mut()?
                .iter_mut()
                .map(replacement)
                .collect::<Option<_>>()?,
        ),
    })
}

/// The host gives no exit status, and reports several endings besides 0 as success.
fn ending(input: &Value, response: &Value) -> Ending {
    let has = |key: &str| !response[key].is_null();
    if has("timedOutAfterMs") {
        Ending::TimedOut
    } else if has("backgroundTaskId") || input["run_in_background"] == true {
        Ending::Backgrounded
    } else if response["interrupted"] == true || !response.is_object() {
        Ending::Failed
    } else if has("returnCodeInterpretation") || has("exitMeaning") {
        Ending::Answered
    } else {
        Ending::Passed
    }
}

pub fn respond(reply: Reply) -> ExitCode {
    match reply {
        Reply::Pass => {}
        Reply::Notice(message) => drop(out::print(&format!(
            "{}\n",
            json!({ "systemMessage": message })
        ))),
        Reply::Trouble(why) => out::warn(&format!("evidence-tracker: {why}")),
        Reply::Refuse(reason) => {
            out::warn(&reason);
            return ExitCode::from(BLOCK);
        }
    }
    ExitCode::SUCCESS
}
