//! Seeded mutation loops over what the gate reads from outside: plans, and hook events with the
//! edits and command lines in them.
//!
//! `GAINSAY_FUZZ_SECONDS=600 cargo test --lib fuzz_ -- --ignored`

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::json;

use super::claude;
use crate::gate::edit::{self, Applied};
use crate::gate::event::Happening;
use crate::gate::{runs, shell};
use crate::plan::{self, Plan};

const PLANS: [&str; 3] = [
    "# Plan\n\n### 1. Parse “rows”\n- **Verification:** `make a` and docs/é.md\n  ```\n  b\n  ```\n\
     - **Evidence:** run: `sh c`\n- [x] step\n- **Status:** [ ]\n\n#### Notes\nStatus: [x]\n",
    "## [ ] 2b: Sum\n- [x]* T1 a\n  1. [ ] b **Evidence:** none — why\n> - [X] c <!-- d -->\n\nE\n---\n",
    "| Done | Evidence |\n|-|-|\n| [x] | a/{b,c}/*.log |\n\n~~~\n- [x] a\n<pre>\n</pre>\n",
];
const LINES: [&str; 3] = [
    "cd 'a b' && A=1 timeout 5 pytest -k \"é\" 2>&1 | tail -n 3 || { echo no; exit 1; }",
    "set -eo pipefail\ncat <<'E' >a && (sed -n 1p ~/b &)\nx\nE\nfor f in *; do ! bash -c 'env a'; done",
    "gainsay job 'a b' \"c\"d",
];
const PIECES: &str = "[x]·[ ]·[·]·**·`·```·~~~·<!--·-->·\n·\n\n·\r·\t·    ·- ·> ·# ·|·:·\\·\"·'·é·😀·☑·—·\u{a0}·\u{feff}\
    ·**Status:** ·none·&&·;·$(·)·{·}·<<·\\ud83d·\0";

fn mutate(text: &str, random: &mut Rng) -> String {
    let pieces: Vec<&str> = PIECES.split('·').collect();
    let mut text = text.to_owned();
    for _ in 0..random.usize(1..8) {
        let start = text.floor_char_boundary(random.usize(..=text.len()));
        let end = text.floor_char_boundary(start + random.usize(..24));
        let to = text.floor_char_boundary(random.usize(..=text.len()));
        let taken = text[start..end].to_owned();
        match random.u8(..4) {
            0 => text.replace_range(start..end, ""),
            1 => text.insert_str(to, &taken),
            _ => text.insert_str(to, pieces[random.usize(..pieces.len())]),
        }
    }
    text
}

fn pick(seeds: &[&str], random: &mut Rng) -> String {
    mutate(seeds[random.usize(..seeds.len())], random)
}

/// Carries on past a failure, so that one long run finds every kind.
fn fuzz(round: impl Fn(&mut Rng)) {
    let seconds = std::env::var("GAINSAY_FUZZ_SECONDS").map_or(10, |s| s.parse().unwrap());
    let deadline = Instant::now() + Duration::from_secs(seconds);
    let (mut seed, mut failed) = (0, Vec::new());
    while Instant::now() < deadline && failed.len() < 20 {
        if catch_unwind(AssertUnwindSafe(|| round(&mut Rng::with_seed(seed)))).is_err() {
            failed.push(seed);
        }
        seed += 1;
    }
    println!("{seed} rounds");
    assert_eq!(failed, [0_u64; 0], "these seeds failed");
}

#[test]
#[ignore = "runs for GAINSAY_FUZZ_SECONDS"]
fn fuzz_plans() {
    fuzz(|random| {
        let text = pick(&PLANS, random);
        let (plan, other) = (Plan::parse(&text), Plan::parse(&mutate(&text, random)));
        let done = |plan: &Plan| plan.tasks.iter().filter(|task| task.done).count();
        assert!(
            plan::compare(&plan, &Plan::parse(&text)).ticks.is_empty(),
            "{text:?}"
        );
        assert!(
            plan::compare(&plan, &other).ticks.len() + done(&plan) >= done(&other),
            "{text:?}"
        );
        assert!(plan::may_hold_tick(&text) || done(&plan) == 0, "{text:?}");
        assert_eq!(
            plan::current_task(&text).is_some(),
            done(&plan) < plan.tasks.len(),
            "{text:?}"
        );
        plan.tasks
            .iter()
            .for_each(|task| drop((task.requirement(), task.key())));
    });
}

#[test]
#[ignore = "runs for GAINSAY_FUZZ_SECONDS"]
fn fuzz_events() {
    fuzz(|random| {
        let text = pick(&PLANS, random);
        let old: String = text
            .chars()
            .skip(random.usize(..60))
            .take(random.usize(..12))
            .collect();
        let (name, tool) = [
            ("PreToolUse", "Edit"),
            ("PostToolUse", "Bash"),
            ("PostToolUse", "Read"),
        ][random.usize(..3)];
        let event = json!({
            "hook_event_name": name, "tool_name": tool, "cwd": "/p", "session_id": "s",
            "tool_input": {"file_path": "a.md", "old_string": old.replace('“', "\""), "new_string": mutate("", random), "replace_all": random.bool(), "command": pick(&LINES, random)},
            "tool_response": {"stdout": mutate("Ran 1 test in 0s\nOK (skipped=1)\x1b[0m", random), "file": {"content": "a"}},
        });
        let event = if random.bool() {
            mutate(&event.to_string(), random)
        } else {
            event.to_string()
        };
        match claude::event(event.as_bytes())
            .ok()
            .flatten()
            .map(|event| event.happening)
        {
            Some(Happening::WillEdit(change)) => {
                let applied = edit::apply(&text, &change.change);
                assert_ne!(applied, Applied::TooLarge, "{event}");
            }
            Some(Happening::Ran(ran)) => {
                let steps = shell::steps(&ran.line, Path::new("/p"));
                assert!(
                    shell::plain_words(&ran.line).is_none() || steps.len() <= 1,
                    "{:?}",
                    ran.line
                );
                let line = runs::Line {
                    text: &ran.line,
                    steps: &steps,
                    cwd: Path::new("/p"),
                    ending: ran.ending,
                    output: &ran.output,
                    checks: &[],
                };
                assert_eq!(line.findings().by_step.len(), steps.len());
            }
            _ => {}
        }
    });
}
