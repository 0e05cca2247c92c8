//! Plays the host's part: sends the hook each event, and really does what the hook allows.

use std::cell::Cell;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::common::{self, EVIDENCE_TRACKER, Project, Ran, assert_contains};

pub const PLAN: &str = ".harness/PLAN.md";
pub const TEST: &str = "tests/test_rows.py";
pub const SED_TICK: &str = r"sed -i.bak 's/\[ \]/[x]/' .harness/PLAN.md";

/// An open task with these extra lines.
pub fn task(title: &str, lines: &str) -> String {
    format!("### {title}\n{lines}\n- **Status:** [ ] {title}\n\n")
}

/// A project with this plan, a test, a source file and a check that passes.
pub fn project(plan: &str) -> Project {
    Project::with(&[
        (PLAN, plan),
        (TEST, "def test_rows():\n    assert True\n"),
        ("src/rows.py", "TOTAL = 0\n"),
        ("check.sh", "test ! -e ../broken\n"),
    ])
}

/// Installs a stand-in agentm whose `list-plans` is this Python, where agentm's installer would.
pub fn install_agentm(project: &Project, python: &str) {
    let script = "Antigravity/agentm/scripts/harness_memory.py";
    let checked = "import sys\nopen(__file__ + '.called', 'w')\nassert sys.argv[1:3] == ['list-plans', '--project-root']\n";
    common::write(&project.home.join(script), format!("{checked}{python}\n"));
}

pub fn agentm_was_called(project: &Project) -> bool {
    let flag = "Antigravity/agentm/scripts/harness_memory.py.called";
    fs::remove_file(project.home.join(flag)).is_ok()
}

pub struct Agent<'a> {
    pub project: &'a Project,
    session: String,
    calls: Cell<u32>,
}

/// The hook's last word on a tool call.
#[derive(Debug)]
pub struct Verdict {
    pub refusal: Option<String>,
    pub printed: String,
}

impl Verdict {
    fn of(hooks: &[Ran]) -> Self {
        assert!(
            hooks.iter().all(|hook| matches!(hook.code, Some(0 | 2))),
            "{hooks:?}"
        );
        let refusing = hooks.iter().find(|hook| hook.code == Some(2));
        Self {
            refusal: refusing.map(|hook| hook.stderr.clone()),
            printed: hooks.iter().map(|hook| hook.stdout.as_str()).collect(),
        }
    }

    #[track_caller]
    pub fn passes(self) {
        assert_eq!((self.refusal, self.printed.as_str()), (None, ""));
    }

    #[track_caller]
    pub fn refused_with(self, saying: &str) -> String {
        let refusal = self.refusal.expect("a refusal");
        assert_contains(&refusal, saying);
        refusal
    }
}

impl<'a> Agent<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self::in_session(project, "one")
    }

    pub fn in_session(project: &'a Project, session: &str) -> Self {
        Self {
            project,
            session: session.into(),
            calls: Cell::new(0),
        }
    }

    pub fn ledger(&self) -> PathBuf {
        let store = self.project.home.join(".local/state/gainsay/gate");
        store.join(&self.session).join("ledger.jsonl")
    }

    pub fn command(&self) -> Command {
        let mut command = self.project.command(EVIDENCE_TRACKER);
        command.env("CLAUDE_PROJECT_DIR", &self.project.root);
        command
    }

    pub fn event(&self, name: &str, mut fields: Value) -> String {
        fields["hook_event_name"] = name.into();
        fields["session_id"] = self.session.as_str().into();
        if fields["cwd"].is_null() {
            fields["cwd"] = json!(self.project.root);
        }
        fields.to_string()
    }

    pub fn send_raw(&self, event: &str) -> Verdict {
        Verdict::of(&[common::run(&mut self.command(), event)])
    }

    pub fn send(&self, name: &str, fields: Value) -> Verdict {
        self.send_raw(&self.event(name, fields))
    }

    /// One tool call. `perform` gives the tool's response, or its error.
    pub fn call(
        &self,
        tool: &str,
        input: &Value,
        perform: impl FnOnce() -> Result<Value, String>,
    ) -> Verdict {
        let id = format!("toolu_{}", self.calls.replace(self.calls.get() + 1));
        let mut call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": id});
        let hook =
            |name, call: &Value| common::run(&mut self.command(), &self.event(name, call.clone()));
        let before = hook("PreToolUse", &call);
        if before.code != Some(0) {
            return Verdict::of(&[before]);
        }
        let (name, key, value) = match perform() {
            Ok(response) => ("PostToolUse", "tool_response", response),
            Err(error) => ("PostToolUseFailure", "error", error.into()),
        };
        call[key] = value;
        Verdict::of(&[before, hook(name, &call)])
    }

    pub fn tool(&self, tool: &str, input: &Value) -> Verdict {
        self.call(tool, input, || self.perform(tool, input))
    }

    pub fn perform(&self, tool: &str, input: &Value) -> Result<Value, String> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        if tool == "Bash" {
            let ran = common::run(
                self.project
                    .command("bash")
                    .arg("-c")
                    .arg(text(&input["command"])),
                "",
            );
            let output = ran.stdout + &ran.stderr;
            return match ran.code {
                Some(0) => Ok(json!({"stdout": output, "stderr": "", "interrupted": false})),
                code => Err(format!("Exit code {}\n{output}", code.unwrap_or(1))),
            };
        }
        let path = PathBuf::from(text(&input["file_path"]));
        if tool == "Write" {
            common::write(&path, text(&input["content"]));
            return Ok(json!({"type": "update"}));
        }
        let mut content = fs::read_to_string(&path)
            .map_err(|e| e.to_string())?
            .replace("\r\n", "\n");
        if tool == "Read" {
            return Ok(json!({"type": "text", "file": {"content": content}}));
        }
        for edit in input["edits"]
            .as_array()
            .map_or(std::slice::from_ref(input), Vec::as_slice)
        {
            let old = text(&edit["old_string"]);
            let matches = content.matches(&old).count();
            assert!(
                matches == 1 || matches > 1 && edit["replace_all"] == true,
                "{matches} of {old:?}"
            );
            content = content.replace(&old, &text(&edit["new_string"]));
        }
        common::write(&path, content);
        Ok(json!({}))
    }

    #[track_caller]
    pub fn read(&self, path: &str) {
        self.tool("Read", &json!({"file_path": self.project.root.join(path)}))
            .passes();
    }

    pub fn edit(&self, path: &str, old: &str, new: &str) -> Verdict {
        let path = self.project.root.join(path);
        self.tool(
            "Edit",
            &json!({"file_path": path, "old_string": old, "new_string": new}),
        )
    }

    pub fn write(&self, path: &str, content: &str) -> Verdict {
        self.tool(
            "Write",
            &json!({"file_path": self.project.root.join(path), "content": content}),
        )
    }

    /// Ticks the box that stands before `title` in [`PLAN`].
    pub fn tick(&self, title: &str) -> Verdict {
        self.edit(PLAN, &format!("[ ] {title}"), &format!("[x] {title}"))
    }

    pub fn bash(&self, command: &str) -> Verdict {
        self.tool("Bash", &json!({"command": command}))
    }

    pub fn stop(&self, again: bool) -> Verdict {
        self.send("Stop", json!({"stop_hook_active": again}))
    }

    /// What a person sees who runs the binary with this command.
    #[track_caller]
    pub fn tracker(&self, command: &str) -> String {
        common::run(self.project.command(EVIDENCE_TRACKER).arg(command), "")
            .expect_code(0)
            .stdout
    }
}
