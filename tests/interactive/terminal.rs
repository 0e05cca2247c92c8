//! Runs Claude Code in a tmux server of its own, types into it and reads its screen.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::common::{assert_contains, assert_lacks, run, write};
use crate::host::{Host, Reply, Request, api};

/// Only a failing test waits this long.
const DEADLINE: Duration = Duration::from_secs(150);
const POLL: Duration = Duration::from_millis(200);
const PING: &str = "Anything else";
const PONG: &str = "Nothing else.";

pub struct Terminal<'a> {
    host: &'a Host<'a>,
    url: &'a str,
}

/// What came of one session.
pub struct Sitting {
    pub screen: String,
    pub requests: Vec<Request>,
}

impl Sitting {
    /// Returns all that the conversation's model had been told by its last request.
    pub fn conversation(&self) -> String {
        let last = self.requests.iter().rfind(|request| request.is_main());
        last.unwrap().everything()
    }

    #[track_caller]
    pub fn assert_no_alarm(&self) {
        for alarm in [
            "has not finished",
            "never fetched",
            "was stopped",
            "hook error",
        ] {
            assert_lacks(&self.screen, alarm);
        }
    }
}

/// Opens a session for `user` to work in, with `model` answering the API. The test fails at any
/// permission prompt that `user` does not take with [`Terminal::wait_for_prompt`].
pub fn interact(
    host: &Host,
    mut model: impl FnMut(&Request) -> Reply,
    user: impl FnOnce(&Terminal) + Send,
) -> Sitting {
    let answer = |request: &Request| match request.tools.is_empty() {
        // The host names the session, and in auto mode tries its safety check.
        true => Reply::text("A session"),
        false if request.is_main() && request.latest.contains(PING) => Reply::text(PONG),
        false => model(request),
    };
    let (screen, mut requests) = api::serve(answer, |url| {
        let terminal = Terminal::open(host, url);
        user(&terminal);
        terminal.settle();
        terminal.screen()
    });
    requests.retain(|request| !request.tools.is_empty());
    Sitting { screen, requests }
}

impl<'a> Terminal<'a> {
    fn open(host: &'a Host, url: &'a str) -> Self {
        let (terminal, project) = (Self { host, url }, host.project);
        let path = project.home.join(".claude/.claude.json");
        let saved = fs::read(&path).map(|bytes| serde_json::from_slice(&bytes).unwrap());
        let mut state: Value = saved.unwrap_or_default();
        state["hasCompletedOnboarding"] = true.into();
        state["customApiKeyResponses"] = json!({ "approved": ["dummy"], "rejected": [] });
        for dir in [&project.root, &project.outer.join("project")] {
            state["projects"][dir.to_str().unwrap()] = json!({ "hasTrustDialogAccepted": true });
        }
        write(&path, state.to_string());

        // The host runs this hook whenever it is about to ask, and the hook decides nothing.
        write(&terminal.prompts_file(), "");
        let log = format!("cat >>'{}'", terminal.prompts_file().display());
        let hook = json!([{ "hooks": [{ "type": "command", "command": log }] }]);
        let settings = json!({ "hooks": { "PermissionRequest": hook } }).to_string();
        let mut start = terminal.tmux();
        start.args(["new-session", "-d", "-x", "200", "-y", "500", "claude"]);
        run(start.args(["--settings", &settings]).args(host.args()), "").expect_code(0);
        terminal.wait_for("❯");
        terminal
    }

    fn tmux(&self) -> Command {
        let mut command = self.host.command("tmux");
        command.arg("-S").arg(self.host.project.outer.join("tmux"));
        command.args(["-f", "/dev/null", "-u"]);
        // Never one without the other: given a key alone, the host tries the real API.
        command.env("ANTHROPIC_BASE_URL", self.url);
        command.env("ANTHROPIC_API_KEY", "dummy");
        command.env("LANG", "C.UTF-8");
        command
    }

    fn prompts_file(&self) -> PathBuf {
        self.host.project.outer.join("prompts")
    }

    /// Returns the tool calls that the host has asked permission for, and that still stand.
    fn prompts(&self) -> Vec<Value> {
        let log = fs::read(self.prompts_file()).unwrap();
        let events = serde_json::Deserializer::from_slice(&log).into_iter::<Value>();
        let asked = events.map_while(Result::ok);
        // A question is a dialog, but it asks for no permission.
        asked
            .filter(|event| event["tool_name"] != "AskUserQuestion")
            .map(|event| event["tool_input"].clone())
            .collect()
    }

    /// Returns the screen and all that has scrolled off it, without blank lines.
    pub fn screen(&self) -> String {
        let capture = ["capture-pane", "-p", "-J", "-S", "-"];
        let shown = run(self.tmux().args(capture), "").expect_code(0).stdout;
        let lines = shown.lines().map(str::trim_end);
        Vec::from_iter(lines.filter(|line| !line.is_empty())).join("\n")
    }

    /// Presses keys by tmux's names for them, such as `Escape` or `C-x`.
    pub fn press(&self, keys: &[&str]) {
        run(self.tmux().arg("send-keys").args(keys), "").expect_code(0);
    }

    /// Types a line and sends it.
    pub fn say(&self, line: &str) {
        let before = self.screen().matches(line).count();
        self.press(&["-l", line]);
        self.wait_for_count(line, before + 1);
        self.press(&["Enter"]);
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        self.wait_for_count(text, 1);
    }

    #[track_caller]
    pub fn wait_for_count(&self, text: &str, times: usize) {
        self.wait_until(text, || {
            let prompts = self.prompts();
            let screen = self.screen();
            assert!(prompts.is_empty(), "asked for {prompts:?}:\n{screen}");
            screen.matches(text).count() >= times
        });
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, mut holds: impl FnMut() -> bool) {
        let began = Instant::now();
        while !holds() {
            assert!(
                began.elapsed() < DEADLINE,
                "no {what:?}:\n{}",
                self.screen()
            );
            std::thread::sleep(POLL);
        }
    }

    fn is_asking(&self) -> bool {
        self.screen().contains("Do you want to")
    }

    /// Waits for one permission prompt, which must show `text`.
    #[track_caller]
    pub fn wait_for_prompt(&self, text: &str) {
        self.wait_until("prompt", || !self.prompts().is_empty() && self.is_asking());
        assert_contains(&self.screen(), text);
        assert_eq!(self.prompts().len(), 1);
        write(&self.prompts_file(), "");
    }

    pub fn say_yes(&self) {
        // A dialog ignores keys for a moment after it opens.
        self.wait_until("answer", || {
            self.press(&["Enter"]);
            !self.is_asking()
        });
    }

    /// Has one more exchange, so that all which the turns before it had to say is on the screen.
    pub fn settle(&self) {
        let before = self.screen().matches(PONG).count();
        self.say(PING);
        self.wait_for_count(PONG, before + 1);
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        let _ = self.tmux().arg("kill-server").output();
    }
}
