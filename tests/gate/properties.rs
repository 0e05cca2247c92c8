//! Seeded random plans and edits: any edit that ticks is caught, and no edit that doesn't is refused.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::agent::{Agent, PLAN};
use crate::common::Project;

const ROUNDS: u64 = 300;

/// A task as the test knows it, apart from how it is written.
#[derive(Clone)]
struct Task {
    words: Vec<String>,
    done: bool,
    style: usize,
}

impl Task {
    fn new(random: &mut Rng, done: bool) -> Self {
        let mut word = || {
            std::iter::repeat_with(|| random.lowercase())
                .take(6)
                .collect()
        };
        let words = vec![word(), word(), word()];
        Self {
            words,
            done,
            style: random.usize(..7),
        }
    }

    fn write(&self, number: usize) -> String {
        let title = self.words.join(" ");
        let mark = if self.done {
            ["[x]", "[X]"][self.style % 2]
        } else {
            "[ ]"
        };
        match self.style {
            0 => format!("### {number}. {title}\n- **What:** {title}\n- **Status:** {mark}\n"),
            1 => format!("### Task {number}: {title}\n\n- [x] a step\n\n**Status**: `{mark}`\n"),
            2 => format!("### {mark} {title}\n"),
            3 => format!("### Items\n- {mark} T{number:03} {title}\n"),
            4 => format!("### Items\n> {number}. {mark} {title} “é”\n"),
            5 => format!("### Table\n| Done | Task |\n|---|---|\n| {mark} | {title} |\n"),
            _ => format!("### Items\n* notes\n  + {mark}* {title}\n"),
        }
    }
}

fn write(tasks: &[Task], random: &mut Rng) -> String {
    let noise = [
        "",
        "",
        "```\n- [x] example\n```\n",
        "<!--\n- [x] old\n-->\n",
        "See cells[x] and `[x]`.\n",
    ];
    let each = |(index, task): (usize, &Task)| {
        format!(
            "{}\n{}\n",
            task.write(index + 1),
            noise[random.usize(..noise.len())]
        )
    };
    tasks.iter().enumerate().map(each).collect()
}

/// One change that finishes no task.
fn rearrange(tasks: &mut Vec<Task>, random: &mut Rng) {
    let at = random.usize(..tasks.len());
    match random.u8(..6) {
        0 => tasks[at].done = false,
        1 => random.shuffle(tasks),
        2 => tasks.insert(at, Task::new(random, false)),
        3 if tasks.len() > 1 => drop(tasks.remove(at)),
        4 => tasks[at].style = random.usize(..7),
        _ => tasks[at].words[2] = Task::new(random, false).words.remove(0),
    }
}

/// A Write, or the Edit that replaces the smallest stretch found only once.
fn as_call(before: &str, after: &str, random: &mut Rng) -> (&'static str, Value) {
    let same = before
        .bytes()
        .zip(after.bytes())
        .take_while(|(a, b)| a == b)
        .count();
    let start = before.floor_char_boundary(same.saturating_sub(random.usize(1..4)));
    let (old, new) = (&before[start..], &after[start..]);
    let tail = old
        .chars()
        .rev()
        .zip(new.chars().rev())
        .take_while(|(a, b)| a == b);
    let tail: usize = tail.map(|(c, _)| c.len_utf8()).sum();
    let (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);
    if random.bool() || new.is_empty() || before.matches(old).count() != 1 {
        return ("Write", json!({"content": after}));
    }
    (
        "Edit",
        json!({"old_string": old.replace(['“', '”'], "\""), "new_string": new}),
    )
}

fn check(ticks: bool) {
    let project = Project::empty();
    let agent = Agent::new(&project);
    for seed in 0..ROUNDS {
        let random = &mut Rng::with_seed(seed);
        let mut tasks: Vec<Task> = (0..random.usize(1..8))
            .map(|n| Task::new(random, n % 2 == 1))
            .collect();
        let finished: Vec<String> = tasks
            .iter()
            .filter(|t| t.done)
            .map(|t| t.words[0].clone())
            .collect();
        let before = write(&tasks, &mut Rng::with_seed(seed));
        for _ in 0..random.usize(..4) {
            rearrange(&mut tasks, random);
        }
        if ticks {
            match tasks
                .iter()
                .position(|task| !finished.contains(&task.words[0]))
            {
                Some(open) if random.u8(..4) > 0 => tasks[open].done = true,
                // In the place of a finished task that has gone, it would pass for a rewording.
                _ if tasks.iter().filter(|task| task.done).count() < finished.len() => continue,
                _ => tasks.push(Task::new(random, true)),
            }
        }
        let after = write(&tasks, &mut Rng::with_seed(seed + random.u64(..2)));
        let saved = [
            before.clone(),
            before.replace('\n', "\r\n"),
            format!("\u{feff}{before}"),
        ];
        project.write(PLAN, &saved[random.usize(..3)]);
        let (tool, mut input) = as_call(&before, &after, random);
        input["file_path"] = json!(project.root.join(PLAN));
        let verdict = agent.send(
            "PreToolUse",
            json!({"tool_name": tool, "tool_input": input}),
        );
        assert_eq!(
            verdict.refusal.is_some(),
            ticks,
            "seed {seed}\n{before}\n-- became --\n{after}\n{verdict:?}"
        );
    }
}

#[test]
fn any_edit_that_ticks_is_caught() {
    check(true);
}

#[test]
fn no_edit_that_does_not_tick_is_refused() {
    check(false);
}
