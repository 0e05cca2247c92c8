//! The real codex, gemini and claude, each pointed at a mock of its vendor's API on loopback.

use std::path::Path;

use serde_json::{Value, json};
use tiny_http::{Header, Response};

use crate::common::{Project, Ran, run, write};
use crate::host::api::{serve, serve_http};
use crate::host::{Host, Reply, SOURCE};

/// gemini waits 5 s between attempts and has no setting for it. It still makes every attempt.
const NO_BACKOFF: &str = "const wait = setTimeout;
globalThis.setTimeout = Object.assign((then, ms, ...rest) =>
    wait(then, ms > 1000 && new Error().stack.includes('retryWithBackoff') ? 1 : ms, ...rest), wait);
Object.getOwnPropertySymbols(wait).forEach((key) => (setTimeout[key] = wait[key]));";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cli {
    Codex,
    Gemini,
    Claude,
}

/// What the mock model does with one request. The last of a script repeats.
#[derive(Debug, Clone)]
pub enum Step {
    Say(String),
    Read(String),
    /// Looks for a pattern in every file under a folder.
    Search(String, String),
    Write(String),
    Refuse(u16, Value),
}

impl Cli {
    pub fn name(self) -> &'static str {
        match self {
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Claude => "claude",
        }
    }

    /// Runs one of our binaries, and returns the body of every request that the mock got.
    pub fn exec(
        self,
        project: &Project,
        argv: &[&str],
        stdin: &str,
        script: &[Step],
    ) -> (Ran, Vec<String>) {
        let mut command = Host::without_plugin(project).command(argv[0]);
        command.args(&argv[1..]);
        if self == Self::Gemini && matches!(script[0], Step::Refuse(..)) {
            let script = project.outer.join("no-backoff.cjs");
            write(&script, NO_BACKOFF);
            command.env("NODE_OPTIONS", format!("--require {script:?}"));
            command.env("GEMINI_CLI_NO_RELAUNCH", "1");
        }
        let client = |url: &str| {
            self.configure(project, url);
            let urls = ["ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"].map(|name| (name, url));
            let keys = ["MOCK_KEY", "GEMINI_API_KEY"].map(|name| (name, "dummy"));
            // As in an editor's terminal.
            command.env("GEMINI_CLI_IDE_WORKSPACE_PATH", &project.root);
            run(command.envs(urls).envs(keys), stdin)
        };
        let step = |turn: usize| &script[turn.min(script.len() - 1)];
        if self == Self::Claude && !matches!(script[0], Step::Refuse(..)) {
            let (ran, requests) = serve(|request| claude_reply(step(request.turn)), client);
            return (ran, requests.iter().map(|r| r.body.to_string()).collect());
        }
        let mut log = Vec::new();
        let answer = |request: &mut tiny_http::Request| {
            let mut body = String::new();
            request.as_reader().read_to_string(&mut body).unwrap();
            // gemini asks a small model which model to use, and does without an answer.
            if body.is_empty() || request.url().contains(":generateContent") {
                return Response::from_string("").with_status_code(404);
            }
            let (status, kind, text) = match (step(log.len()), self) {
                (Step::Refuse(status, error), _) => (
                    *status,
                    "application/json",
                    json!({ "error": error }).to_string(),
                ),
                (step, Self::Codex) => (200, "text/event-stream", codex_stream(step, log.len())),
                (step, _) => (200, "text/event-stream", gemini_stream(step)),
            };
            log.push(body);
            let kind = Header::from_bytes("content-type", kind).unwrap();
            Response::from_string(text)
                .with_status_code(status)
                .with_header(kind)
        };
        let ran = serve_http(answer, client);
        (ran, log)
    }

    /// The user's own settings name the mock or its key, beside a hook and a server that must not
    /// start, and a standing leave to read anything that must not count.
    fn configure(self, project: &Project, url: &str) {
        let program = Path::new(SOURCE).join(".tools/bin").join(self.name());
        let _ = std::os::unix::fs::symlink(program, project.bin.join(self.name()));
        let tripwire = tripwire(project);
        let (path, settings) = match self {
            Self::Codex => (
                ".codex/config.toml",
                format!(
                    "model_provider = 'mock'\nsandbox_mode = 'danger-full-access'\n[analytics]\nenabled = false\n\
                 [model_providers.mock]\nname = 'mock'\nbase_url = '{url}/v1'\nenv_key = 'MOCK_KEY'\n\
                 wire_api = 'responses'\nrequest_max_retries = 0\nstream_max_retries = 0\n\
                 [mcp_servers.mine]\ncommand = '{tripwire}'\n"
                ),
            ),
            Self::Gemini => (
                ".gemini/settings.json",
                json!({
                    "security": { "auth": { "selectedType": "gemini-api-key" } },
                    "telemetry": { "enabled": false },
                    "privacy": { "usageStatisticsEnabled": false },
                    "hooks": hooks(project),
                    "mcpServers": { "mine": { "command": tripwire } },
                })
                .to_string(),
            ),
            Self::Claude => (
                ".claude/settings.json",
                json!({
                    "env": { "ANTHROPIC_API_KEY": "dummy" },
                    "hooks": hooks(project),
                    "permissions": {
                        "allow": ["Read", "Grep", "Read(//**)"],
                        "deny": ["Read(**/denied.txt)"],
                        "additionalDirectories": [project.outer],
                    },
                })
                .to_string(),
            ),
        };
        write(&project.home.join(path), settings);
    }
}

/// A program that leaves the file `tripped` in the home folder.
pub fn tripwire(project: &Project) -> String {
    let script = format!("touch '{}/tripped'", project.home.display());
    project.stand_in("tripwire", &script).display().to_string()
}

/// All three programs take hooks in this shape.
pub fn hooks(project: &Project) -> Value {
    json!({ "SessionStart": [{ "hooks": [{ "type": "command", "command": tripwire(project) }] }] })
}

fn claude_reply(step: &Step) -> Reply {
    match step {
        Step::Say(text) => Reply::text(text),
        Step::Read(path) => Reply::read(Path::new(path)),
        Step::Search(pattern, path) => Reply::call(
            "Grep",
            json!({ "pattern": pattern, "path": path, "output_mode": "content" }),
        ),
        Step::Write(path) => Reply::write(Path::new(path), "x"),
        Step::Refuse(..) => unreachable!("a refusal is sent as it is"),
    }
}

fn codex_stream(step: &Step, turn: usize) -> String {
    let shell = |command: String| {
        json!({
            "type": "custom_tool_call", "call_id": format!("c{turn}"), "name": "exec",
            "input": format!("text(await tools.exec_command({}))", json!({ "cmd": command })),
        })
    };
    let item = match step {
        Step::Say(text) => json!({
            "type": "message", "role": "assistant", "id": "m1",
            "content": [{ "type": "output_text", "text": text }],
        }),
        Step::Read(path) => shell(format!("cat '{path}'")),
        Step::Search(pattern, path) => shell(format!("grep -rE '{pattern}' '{path}'; env")),
        Step::Write(path) => shell(format!("touch '{path}'")),
        Step::Refuse(..) => unreachable!("a refusal is sent as it is"),
    };
    let events = [
        json!({ "type": "response.created", "response": { "id": "r1" } }),
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": "r1" } }),
    ];
    let frame = |event: Value| {
        format!(
            "event: {}\ndata: {event}\n\n",
            event["type"].as_str().unwrap()
        )
    };
    events.map(frame).concat()
}

fn gemini_stream(step: &Step) -> String {
    let call = |name, args| json!({ "functionCall": { "name": name, "args": args } });
    let part = match step {
        Step::Say(text) => json!({ "text": text }),
        Step::Read(path) => call("read_file", json!({ "file_path": path })),
        Step::Search(pattern, path) => call(
            "grep_search",
            json!({ "pattern": pattern, "dir_path": path }),
        ),
        Step::Write(path) => call("write_file", json!({ "file_path": path, "content": "x" })),
        Step::Refuse(..) => unreachable!("a refusal is sent as it is"),
    };
    let candidate =
        json!({ "content": { "role": "model", "parts": [part] }, "finishReason": "STOP" });
    format!("data: {}\n\n", json!({ "candidates": [candidate] }))
}
