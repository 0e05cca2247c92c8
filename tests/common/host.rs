//! The real Claude Code, run in a throwaway project against a scripted API.
//!
//! ```ignore
//! isolated(|| {
//!     let project = Project::with(&[("a.txt", "hello")]);
//!     let session = Host::new(&project).allow("Bash").run("Look around", |request| match request.turn {
//!         0 => Reply::bash("cat a.txt"),
//!         _ => Reply::text(request.result()),
//!     });
//!     assert_eq!(session.text, "hello");
//! });
//! ```

// Each test binary uses its own part of this.
#![allow(dead_code, unused_imports)]

#[path = "api.rs"]
pub mod api;
#[path = "netns.rs"]
pub mod netns;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

pub use self::api::{Latch, Reply, Request, ToolResult, in_order};
pub use self::netns::isolated;
use crate::common::{CROSS_REVIEW, EVIDENCE_TRACKER, GAINSAY, Project, Ran, run, write};

pub const SOURCE: &str = env!("CARGO_MANIFEST_DIR");
pub const BINARIES: [&str; 3] = [GAINSAY, CROSS_REVIEW, EVIDENCE_TRACKER];
const PLUGIN_PARTS: [&str; 8] = [
    ".claude-plugin",
    "LICENSE",
    "agents",
    "commands",
    "hooks",
    "plugin",
    "scripts",
    "skills",
];
const DEADLINE: Duration = Duration::from_secs(120);

pub struct Host<'a> {
    pub project: &'a Project,
    /// On `PATH`, after the project's stand-ins: links to `claude` and the built binaries.
    pub programs: PathBuf,
    args: Vec<OsString>,
    env: Vec<(String, OsString)>,
}

impl<'a> Host<'a> {
    /// With the plugin loaded by `--plugin-dir`, in the default permission mode.
    pub fn new(project: &'a Project) -> Self {
        let plugin = project.outer.join("plugin");
        copy_plugin(project, &plugin);
        Self::without_plugin(project)
            .arg("--plugin-dir")
            .arg(plugin)
    }

    /// With the plugin as `gainsay install` leaves it.
    pub fn installed(project: &'a Project) -> Self {
        let host = Self::without_plugin(project);
        host.exec("gainsay", &["install"]).expect_code(0);
        host
    }

    pub fn without_plugin(project: &'a Project) -> Self {
        netns::assert_isolated();
        let claude = Path::new(SOURCE).join(".tools/bin/claude");
        assert!(claude.exists(), "run scripts/install-tools first");
        let programs = project.outer.join("programs");
        if fs::create_dir(&programs).is_ok() {
            for program in BINARIES.iter().map(Path::new).chain([claude.as_path()]) {
                symlink(program, programs.join(program.file_name().unwrap())).unwrap();
            }
        }
        let (args, env) = Default::default();
        Self {
            project,
            programs,
            args,
            env,
        }
    }

    /// Any other argument for `claude -p`.
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.args.push(arg.as_ref().into());
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.into(), value.as_ref().into()));
        self
    }

    /// A permission rule the user has granted, such as `Bash` or `Bash(cargo test:*)`.
    pub fn allow(self, rule: &str) -> Self {
        self.arg("--allowedTools").arg(rule)
    }

    pub fn permission_mode(self, mode: &str) -> Self {
        self.arg("--permission-mode").arg(mode)
    }

    /// Sets these top-level keys in the user's `settings.json`.
    pub fn settings(self, keys: Value) -> Self {
        let path = self.project.home.join(".claude/settings.json");
        let saved = fs::read(&path).map(|bytes| serde_json::from_slice(&bytes).unwrap());
        let mut settings: serde_json::Map<_, _> = saved.unwrap_or_default();
        settings.extend(keys.as_object().unwrap().clone());
        write(&path, Value::from(settings).to_string());
        self
    }

    /// Turns on the Bash sandbox, with no way around it and no permission granted by it. On a
    /// machine that has none, the test goes on without it.
    pub fn sandboxed(self) -> Self {
        if !self.has_sandbox() {
            assert!(
                std::env::var_os("CI").is_none(),
                "CI needs bubblewrap and socat"
            );
            return self;
        }
        self.settings(json!({ "sandbox": {
            "enabled": true, "failIfUnavailable": true,
            "allowUnsandboxedCommands": false, "autoAllowBashIfSandboxed": false,
        }}))
    }

    pub fn has_sandbox(&self) -> bool {
        let probe = "command -v socat && bwrap --unshare-all --ro-bind / / true";
        cfg!(target_os = "macos") || self.exec("sh", &["-c", probe]).code == Some(0)
    }

    /// A command in the project, with the environment that the host gets.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let folders = [
            &self.project.bin,
            &self.programs,
            Path::new("/usr/bin"),
            Path::new("/bin"),
        ];
        let mut command = self.project.command(program);
        command
            .env("PATH", std::env::join_paths(folders).unwrap())
            .env("SHELL", "/bin/bash")
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            .env("CLAUDE_CODE_MAX_RETRIES", "0")
            .envs(self.env.iter().cloned());
        command
    }

    /// Runs a program that needs no model, such as `claude plugin list`.
    pub fn exec(&self, program: &str, args: &[&str]) -> Ran {
        run(self.command(program).args(args), "")
    }

    /// Runs a program that calls `claude`, such as `gainsay review --with claude`.
    pub fn exec_with_model(
        &self,
        program: &str,
        args: &[impl AsRef<OsStr>],
        model: impl FnMut(&Request) -> Reply,
    ) -> (Ran, Vec<Request>) {
        let mut command = self.command(program);
        command.args(args);
        api::serve(model, |url| {
            // Never one without the other: given a key alone, the host tries the real API.
            command.env("ANTHROPIC_BASE_URL", url);
            command.env("ANTHROPIC_API_KEY", "dummy");
            let mut command = assert_cmd::Command::from_std(command);
            let output = command.timeout(DEADLINE).output().unwrap();
            Ran {
                code: output.status.code(),
                stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
                stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            }
        })
    }

    /// Returns the arguments given so far, with the default permission mode unless one is named.
    pub fn args(&self) -> Vec<OsString> {
        let mut args = self.args.clone();
        if !args.contains(&"--permission-mode".into()) {
            args.extend(["--permission-mode", "default"].map(OsString::from));
        }
        args
    }

    /// Types `prompt` into `claude -p`, with `model` answering each request that follows.
    #[track_caller]
    pub fn run(&self, prompt: &str, model: impl FnMut(&Request) -> Reply) -> Session {
        let mut args: Vec<OsString> = vec!["-p".into(), prompt.into()];
        let stream = [
            "--output-format",
            "stream-json",
            "--verbose",
            "--include-hook-events",
        ];
        args.extend(stream.map(OsString::from));
        args.extend(self.args());
        let (ran, requests) = self.exec_with_model("claude", &args, model);
        Session::parse(&ran.expect_code(0).stdout, requests)
    }
}

/// Copies the plugin's files alone: the host would take `target/` along with the checkout.
pub fn copy_plugin(project: &Project, to: &Path) {
    fs::create_dir_all(to).unwrap();
    let parts = PLUGIN_PARTS.map(|part| Path::new(SOURCE).join(part));
    let present = parts.iter().filter(|part| part.exists());
    run(project.command("cp").arg("-R").args(present).arg(to), "").expect_code(0);
}

/// What came of one `claude -p`.
#[derive(Debug)]
pub struct Session {
    /// For `--resume`.
    pub id: String,
    /// What the model said last.
    pub text: String,
    /// Tool calls that a hook refused, or that would have needed a permission prompt.
    pub denials: Vec<Value>,
    pub requests: Vec<Request>,
    pub events: Vec<Value>,
}

impl Session {
    fn parse(stream: &str, requests: Vec<Request>) -> Self {
        let parse = |line| serde_json::from_str(line).unwrap_or_else(|e| panic!("{e}: {line}"));
        let events: Vec<Value> = stream.lines().map(parse).collect();
        let results: Vec<_> = events.iter().filter(|e| e["type"] == "result").collect();
        let last = results.last().expect("the host reports a result");
        let denials = results
            .iter()
            .flat_map(|r| r["permission_denials"].as_array());
        Self {
            id: last["session_id"].as_str().unwrap().into(),
            text: last["result"].as_str().unwrap_or_default().into(),
            denials: denials.flatten().cloned().collect(),
            requests,
            events,
        }
    }

    /// The event that lists `plugins`, `slash_commands`, `agents`, `skills` and `tools`.
    pub fn init(&self) -> &Value {
        self.events.iter().find(|e| e["subtype"] == "init").unwrap()
    }

    /// The `exit_code`, `stdout` and `stderr` of each hook run for an event such as `PreToolUse`.
    pub fn hooks(&self, event: &str) -> Vec<&Value> {
        let wanted = |e: &&Value| e["subtype"] == "hook_response" && e["hook_event"] == event;
        self.events.iter().filter(wanted).collect()
    }

    /// Every tool result that the main loop's model was shown, in order.
    pub fn results(&self) -> Vec<&ToolResult> {
        let main = self.requests.iter().filter(|request| request.is_main());
        main.flat_map(|request| &request.results).collect()
    }

    /// The requests of the plugin's agent of this name.
    pub fn requests_from(&self, agent: &str) -> Vec<&Request> {
        let wanted = |request: &&Request| request.agent.as_deref() == Some(agent);
        self.requests.iter().filter(wanted).collect()
    }
}
