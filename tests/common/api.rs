//! A stand-in for the Anthropic API on loopback. A test's closure plays the model.

use std::fmt::Write;
use std::fs;
use std::io::{Cursor, Read};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

/// One call to the model.
#[derive(Debug, Clone)]
pub struct Request {
    /// `None` in the main loop. For one of the plugin's agents, its name without `gainsay:`; for
    /// any other sub-agent, `"other"`.
    pub agent: Option<String>,
    /// Tells apart two runs of the same agent.
    pub agent_id: Option<String>,
    /// How many times the model has already replied in this conversation.
    pub turn: usize,
    pub model: String,
    pub system: String,
    pub tools: Vec<String>,
    /// What was said to the model before its first reply, the host's reminders included.
    pub prompt: String,
    /// What was said to it since its last reply, tool results and hooks' feedback included.
    pub latest: String,
    /// The results of the calls in its last reply.
    pub results: Vec<ToolResult>,
    pub body: Value,
}

#[derive(Debug, Clone)]
pub struct ToolResult {
    pub text: String,
    pub is_error: bool,
}

impl Request {
    fn parse(body: Value, agent_id: Option<String>) -> Self {
        let messages = list(&body["messages"]);
        let from_model = |message: &Value| message["role"] == "assistant";
        let opening = messages.split(from_model).next().unwrap_or_default();
        let latest = messages.rsplit(from_model).next().unwrap_or_default();
        let system = text_of(&body["system"]);
        let name = |tool: &Value| text_of(&tool["name"]);
        Self {
            agent: agent_id.as_ref().map(|_| agent_prompted_by(&system)),
            agent_id,
            turn: messages.iter().filter(|m| from_model(m)).count(),
            model: text_of(&body["model"]),
            system,
            tools: list(&body["tools"]).iter().map(name).collect(),
            prompt: text_of(&opening.into()),
            latest: text_of(&latest.into()),
            results: tool_results(latest),
            body,
        }
    }

    pub fn is_main(&self) -> bool {
        self.agent.is_none()
    }

    pub fn offers(&self, tool: &str) -> bool {
        self.tools.iter().any(|name| name == tool)
    }

    /// The text of the only result in [`Self::results`].
    #[track_caller]
    pub fn result(&self) -> &str {
        assert_eq!(self.results.len(), 1, "in {:?}", self.latest);
        &self.results[0].text
    }

    /// Everything the model can see: the system prompt and the whole conversation.
    pub fn everything(&self) -> String {
        format!("{}\n{}", self.system, text_of(&self.body["messages"]))
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The text in a string, a content block, a message, or a list of those.
fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text_of).collect::<Vec<_>>().join("\n"),
        Value::Object(fields) => match fields.get("input") {
            Some(input) => input.to_string(),
            None => text_of(fields.get("text").unwrap_or(&value["content"])),
        },
        _ => String::new(),
    }
}

pub fn tool_results(messages: &[Value]) -> Vec<ToolResult> {
    let blocks = messages.iter().flat_map(|m| list(&m["content"]));
    blocks
        .filter(|block| block["type"] == "tool_result")
        .map(|block| ToolResult {
            text: text_of(block),
            is_error: block["is_error"] == true,
        })
        .collect()
}

/// The host names no agent in a request, but its system prompt holds the agent's file.
fn agent_prompted_by(system: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("agents");
    let matches = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .filter_map(|entry| {
            let path = entry.ok()?.path();
            let text = fs::read_to_string(&path).ok()?;
            let (_, prompt) = text.split_once("\n---\n")?;
            let mut literal_lines = prompt.lines().filter(|line| !line.contains("${"));
            let name = path.file_stem()?.to_str()?.to_owned();
            let matches = literal_lines.all(|line| system.contains(line.trim()));
            matches.then_some((prompt.len(), name))
        });
    matches.max().map_or("other".into(), |(_, name)| name)
}

/// What the model says: text, tool calls, or both.
#[derive(Debug, Clone, Default)]
pub struct Reply(Vec<Block>, Option<Latch>);

/// Holds back the replies that wait for it, until it is opened.
#[derive(Debug, Clone, Default)]
pub struct Latch(Arc<OnceLock<()>>);

impl Latch {
    pub fn open(&self) {
        self.0.get_or_init(|| ());
    }
}

struct Body(Cursor<String>, Option<Latch>);

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if let Some(latch) = &self.1 {
            latch.0.wait();
        }
        self.0.read(buffer)
    }
}

#[derive(Debug, Clone)]
enum Block {
    Text(String),
    Call(String, Value),
}

impl Reply {
    pub fn text(text: impl Into<String>) -> Self {
        Self(vec![Block::Text(text.into())], None)
    }

    pub fn call(tool: &str, input: Value) -> Self {
        Self(vec![Block::Call(tool.into(), input)], None)
    }

    /// The API refuses the request.
    pub fn error() -> Self {
        Self::default()
    }

    pub fn bash(command: &str) -> Self {
        Self::call("Bash", json!({ "command": command }))
    }

    pub fn read(path: &Path) -> Self {
        Self::call("Read", json!({ "file_path": path }))
    }

    pub fn edit(path: &Path, old: &str, new: &str) -> Self {
        let input = json!({ "file_path": path, "old_string": old, "new_string": new });
        Self::call("Edit", input)
    }

    pub fn write(path: &Path, content: &str) -> Self {
        Self::call("Write", json!({ "file_path": path, "content": content }))
    }

    /// Dispatches a sub-agent, such as `gainsay:adversarial-reviewer`, in the foreground.
    pub fn agent(kind: &str, prompt: &str) -> Self {
        let input = json!({
            "subagent_type": kind, "description": "Do a job", "prompt": prompt,
            "run_in_background": false,
        });
        Self::call("Agent", input)
    }

    /// Sends this reply only once `latch` is open. Other requests are answered meanwhile.
    pub fn after(self, latch: &Latch) -> Self {
        Self(self.0, Some(latch.clone()))
    }

    /// Both in one reply; the host runs its calls in parallel where it can.
    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    fn to_stream(&self, model: &str, serial: usize) -> String {
        let mut stream = String::new();
        let mut send = |event: Value| {
            let kind = text_of(&event["type"]);
            write!(stream, "event: {kind}\ndata: {event}\n\n").unwrap();
        };
        let usage = json!({ "input_tokens": 10, "output_tokens": 10 });
        send(json!({ "type": "message_start", "message": {
            "id": format!("msg_{serial}"), "type": "message", "role": "assistant",
            "model": model, "content": [], "stop_reason": null, "usage": usage,
        }}));
        let mut stop = "end_turn";
        for (index, block) in self.0.iter().enumerate() {
            let (start, delta) = match block {
                Block::Text(text) => (
                    json!({ "type": "text", "text": "" }),
                    json!({ "type": "text_delta", "text": text }),
                ),
                Block::Call(name, input) => {
                    stop = "tool_use";
                    let id = format!("toolu_{serial}_{index}");
                    (
                        json!({ "type": "tool_use", "id": id, "name": name, "input": {} }),
                        json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
                    )
                }
            };
            send(json!({ "type": "content_block_start", "index": index, "content_block": start }));
            send(json!({ "type": "content_block_delta", "index": index, "delta": delta }));
            send(json!({ "type": "content_block_stop", "index": index }));
        }
        send(json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": usage }));
        send(json!({ "type": "message_stop" }));
        stream
    }
}

impl FromIterator<Reply> for Reply {
    fn from_iter<I: IntoIterator<Item = Reply>>(replies: I) -> Self {
        replies.into_iter().fold(Self::default(), Self::and)
    }
}

/// A model that gives these replies in order, whoever asks, and then says "Done."
pub fn in_order(replies: impl IntoIterator<Item = Reply>) -> impl FnMut(&Request) -> Reply {
    let mut replies = replies.into_iter();
    move |_| replies.next().unwrap_or_else(|| Reply::text("Done."))
}

/// Lets `model` answer the API for as long as `client`, which is given its URL, runs. Returns what
/// the client did and every request it made.
#[expect(clippy::print_stdout, reason = "shown when the test fails")]
pub fn serve<T: Send>(
    mut model: impl FnMut(&Request) -> Reply,
    client: impl FnOnce(&str) -> T + Send,
) -> (T, Vec<Request>) {
    let mut log = Vec::new();
    let answer = |incoming: &mut tiny_http::Request| {
        let mut body = String::new();
        incoming.as_reader().read_to_string(&mut body).unwrap();
        let (status, kind, text, latch) = match incoming.url().split('?').next() {
            Some("/v1/messages") => {
                let mut headers = incoming.headers().iter();
                let id = headers.find(|header| header.field.equiv("x-claude-code-agent-id"));
                let id = id.map(|header| header.value.to_string());
                let request = Request::parse(serde_json::from_str(&body).unwrap(), id);
                let (agent, turn, latest) = (&request.agent, request.turn, &request.latest);
                let heard = if turn == 0 { "" } else { latest };
                println!("--- request from {agent:?}, turn {turn}\n{heard:.2000}");
                let reply = model(&request);
                let stream = reply.to_stream(&request.model, fastrand::usize(..));
                log.push(request);
                match reply.0.is_empty() {
                    true => (400, "text/plain", "refused".to_owned(), reply.1),
                    false => (200, "text/event-stream", stream, reply.1),
                }
            }
            Some("/v1/messages/count_tokens") => {
                let count = json!({ "input_tokens": body.len() / 4 });
                (200, "application/json", count.to_string(), None)
            }
            _ => (404, "text/plain", String::new(), None),
        };
        let headers = vec![Header::from_bytes("content-type", kind).unwrap()];
        let (length, body) = (text.len(), Body(Cursor::new(text), latch));
        Response::new(status.into(), headers, body, Some(length), None)
    };
    let outcome = serve_http(answer, client);
    (outcome, log)
}

/// Answers HTTP on loopback with `answer`, on this thread, for as long as `client` runs.
pub fn serve_http<T: Send, R: Read + Send + 'static>(
    mut answer: impl FnMut(&mut tiny_http::Request) -> Response<R>,
    client: impl FnOnce(&str) -> T + Send,
) -> T {
    const POLL: std::time::Duration = std::time::Duration::from_millis(10);
    let server = Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}", server.server_addr());
    std::thread::scope(|scope| {
        let client = scope.spawn(|| client(&url));
        let mut failure = None;
        while !client.is_finished() {
            let Some(mut request) = server.recv_timeout(POLL).unwrap() else {
                continue;
            };
            // After a failed assertion in `answer`, a 400 ends the client without retries.
            let attempt = std::panic::AssertUnwindSafe(|| answer(&mut request));
            let answered = failure
                .take()
                .map_or_else(|| std::panic::catch_unwind(attempt), Err);
            // A client that has hung up is the test's to judge.
            match answered {
                Ok(response) => drop(std::thread::spawn(|| respond_and_close(request, response))),
                Err(panic) => {
                    failure = Some(panic);
                    let _ = respond_and_close(request, Response::empty(400));
                }
            }
        }
        let outcome = failure.map_or(client.join(), Err);
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// In a burst, tiny_http can queue a connection behind others that are only being kept alive, and
/// it refuses to send the header that would end those.
fn respond_and_close(
    request: tiny_http::Request,
    response: Response<impl Read>,
) -> std::io::Result<()> {
    let mut bytes = Vec::new();
    let (version, head) = (
        request.http_version().clone(),
        *request.method() == tiny_http::Method::Head,
    );
    response.raw_print(&mut bytes, version, request.headers(), head, None)?;
    let headers = bytes.iter().position(|&byte| byte == b'\n').unwrap() + 1;
    bytes.splice(headers..headers, *b"Connection: close\r\n");
    let mut writer = request.into_writer();
    writer.write_all(&bytes)?;
    writer.flush()
}
