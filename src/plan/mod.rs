//! Plans and their tasks: what a plan says, and what changed between two versions of it.

mod compare;
mod fences;
mod fields;
mod intent;
mod markdown;
mod marks;
mod requirement;
mod tasks;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::rc::Rc;

pub use compare::{Tick, compare};
pub use marks::{may_hold_box, may_hold_tick};
pub use requirement::{Named, Requirement};

use crate::sys::text::fingerprint;

/// The largest plan that is read.
pub const MAX_BYTES: usize = 16 << 20;

/// How a task is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A heading with a `**Status:** [ ]` line.
    Status,
    /// A heading with a box in it.
    Heading,
    /// A checklist item.
    Item,
    /// A box in a table's cell.
    Cell,
}

#[derive(Debug, Clone)]
pub struct Task {
    pub kind: Kind,
    pub done: bool,
    /// As written, with its number and without its box.
    pub title: String,
    /// The line it starts on, from 1.
    pub line: usize,
    /// The headings and the item above it, which tell twins apart.
    context: Rc<str>,
    /// What it says besides its title and its box.
    body: String,
    /// For a checklist item, the text between its heading and the list.
    preamble: Option<Rc<str>>,
    fields: fields::Fields,
    span: Range<usize>,
}

impl Task {
    /// Stands for this task in stored records. Renumbering does not change it.
    pub fn key(&self) -> String {
        fingerprint(&[&self.context, self.name()])
    }

    pub fn requirement(&self) -> Requirement {
        let is_brief = matches!(self.kind, Kind::Item | Kind::Cell);
        Requirement::of(&self.fields, &self.wording(), is_brief)
    }

    /// Whether the task asks for a failing test, or is a test in a list that does.
    pub fn asks_for_failure(&self) -> bool {
        let is_a_test = self.title.to_lowercase().contains("test");
        let preamble = self.preamble.as_deref().filter(|_| is_a_test);
        intent::asks_for_failure(&self.wording()) || preamble.is_some_and(intent::asks_for_failure)
    }

    fn wording(&self) -> String {
        format!("{}\n{}", self.title, self.body)
    }

    /// The title without its number, unless the number is all there is.
    fn name(&self) -> &str {
        match marks::without_number(&self.title) {
            "" => &self.title,
            name => name,
        }
    }
}

#[derive(Debug, Default)]
pub struct Plan {
    pub tasks: Vec<Task>,
    /// Boxes under a task that has a Status line. They are not tasks.
    steps: Vec<Task>,
}

impl Plan {
    pub fn parse(text: &str) -> Self {
        tasks::find(&markdown::Document::new(&markdown::normalize(text)))
    }
}

/// The first unfinished task's own text, as the plan spells it.
pub fn current_task(text: &str) -> Option<String> {
    let text = markdown::normalize(text);
    let task = Plan::parse(&text).tasks.into_iter().find(|t| !t.done)?;
    Some(text.get(task.span)?.trim_end().to_owned())
}

/// The text of the tasks that were open in `before` and are ticked in `after`, if there are any.
pub fn finished_tasks(before: &str, after: &str) -> Option<String> {
    let before = markdown::normalize(before);
    let (old, new) = (Plan::parse(&before), Plan::parse(after));
    let ticks = compare(&old, &new).ticks;
    let texts = ticks
        .iter()
        .filter_map(|tick| before.get(tick.before?.span.clone()));
    let texts: Vec<&str> = texts.map(str::trim_end).collect();
    (!texts.is_empty()).then(|| texts.join("\n\n"))
}
