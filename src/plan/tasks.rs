//! Finds the tasks among a plan's lines.

use std::rc::Rc;

use super::fields::{self, Fields};
use super::markdown::{Document, Line, Role};
use super::{Kind, Plan, Task, marks};
use crate::sys::text::shorten;

/// The most characters that one heading or item adds to the context of the tasks under it.
const CONTEXT_CHARS: usize = 80;
/// The most characters kept of the text that leads up to a checklist.
const PREAMBLE_CHARS: usize = 500;
/// The most columns of a table that are read.
const COLUMNS: usize = 64;

/// A heading and the lines up to the next one. The first section has no heading.
struct Section<'a> {
    level: usize,
    title: String,
    heading_box: Option<bool>,
    lines: &'a [Line<'a>],
    parent: Option<usize>,
    /// The titles from the top of the plan down to this one.
    path: Rc<str>,
    statuses: usize,
}

pub fn find(document: &Document) -> Plan {
    let lines = document.lines();
    let sections = sections(&lines);
    let owners = owners(&sections);
    let mut owned: Vec<Vec<&Line>> = vec![Vec::new(); sections.len()];
    for (section, owner) in sections.iter().zip(&owners) {
        if let Some(owner) = owner {
            owned[*owner].extend(section.lines);
        }
    }
    let mut plan = Plan::default();
    for (index, section) in sections.iter().enumerate() {
        let context = section.parent.map_or(&section.path, |p| &sections[p].path);
        let mut boxes = items(section);
        boxes.extend(cells(section));
        if owners[index] == Some(index) {
            plan.tasks
                .extend(status_tasks(section, context, &owned[index]));
        } else if let Some(done) = section.heading_box {
            boxes.push(heading_task(section, done, context, &boxes));
        }
        match owners[index] {
            Some(_) => plan.steps.extend(boxes),
            None => plan.tasks.extend(boxes),
        }
    }
    plan.tasks.sort_by_key(|task| task.line);
    plan
}

fn sections<'a>(lines: &'a [Line<'a>]) -> Vec<Section<'a>> {
    let mut sections: Vec<Section> = Vec::new();
    for lines in lines.chunk_by(|_, next| !matches!(next.role, Role::Heading(_))) {
        let (level, heading) = match lines[0].role {
            Role::Heading(level) => (level, fields::before_status(lines[0].text)),
            _ => (usize::MAX, ""),
        };
        let (heading_box, title) = match marks::heading_box(heading) {
            Some((done, title)) => (Some(done), title),
            None => (None, heading.to_owned()),
        };
        let above = std::iter::successors(sections.len().checked_sub(1), |&s| sections[s].parent);
        let parent = { above }.find(|&s| sections[s].level < level);
        sections.push(Section {
            path: below(parent.map_or("", |p| &sections[p].path), &title),
            statuses: lines.iter().filter_map(fields::status).count(),
            level,
            title,
            heading_box,
            lines,
            parent,
        });
    }
    sections
}

fn below(context: &str, title: &str) -> Rc<str> {
    let name = match marks::without_number(title) {
        "" => title,
        name => name,
    };
    [context, "\n", &shorten(name, CONTEXT_CHARS)]
        .concat()
        .into()
}

/// For each section, the section whose Status line speaks for it.
fn owners(sections: &[Section]) -> Vec<Option<usize>> {
    let numbered = |section: &Section| marks::without_number(&section.title) != section.title;
    let mut statuses_below = vec![0; sections.len()];
    for section in sections {
        if let Some(parent) = section.parent {
            statuses_below[parent] += section.statuses;
        }
    }
    // In `### 1. Parse`, `#### Notes`, `**Status:** [ ]`, the task is Parse.
    let speaks_for_parent = |section: &Section| {
        let lone = |&p: &usize| sections[p].statuses == 0 && statuses_below[p] == 1;
        let is_task = |&p: &usize| sections[p].level >= 3 && numbered(&sections[p]);
        let own = section.statuses == 1 && !numbered(section);
        section.parent.filter(|p| own && lone(p) && is_task(p))
    };
    let mut owners = vec![None; sections.len()];
    for (index, section) in sections.iter().enumerate().filter(|(_, s)| s.statuses > 0) {
        let owner = speaks_for_parent(section).unwrap_or(index);
        (owners[index], owners[owner]) = (Some(owner), Some(owner));
    }
    // A Status line under the plan's title does not make sub-steps of the whole plan.
    let one_title = sections.iter().filter(|s| s.level == 1).count() == 1;
    for (index, section) in sections.iter().enumerate() {
        let parent = section
            .parent
            .filter(|&p| sections[p].level > 1 || !one_title);
        owners[index] = owners[index].or_else(|| owners[parent?]);
    }
    owners
}

/// One task for each Status line. Where several share a heading, each has the lines up to its
/// Status line, or from it on if that is how the first is written.
fn status_tasks(section: &Section, context: &Rc<str>, lines: &[&Line]) -> Vec<Task> {
    let status = |(at, line): (usize, &&Line)| Some((at, fields::status(line)?));
    let statuses: Vec<_> = lines.iter().enumerate().filter_map(status).collect();
    let fields_lead = statuses.len() > 1 && !Fields::of(&lines[..statuses[0].0]).is_empty();
    let start = |nth: usize| match statuses.get(nth) {
        None => lines.len(),
        Some(_) if nth == 0 => 0,
        Some(_) if fields_lead => statuses[nth - 1].0 + 1,
        Some(&(at, _)) => at,
    };
    let title = match section.title.as_str() {
        "" => "(untitled)",
        title => title,
    };
    let nth_task = |(nth, &(_, done)): (usize, &(usize, bool))| {
        let own = &lines[start(nth)..start(nth + 1)];
        if nth == 0 {
            let done = done || section.heading_box == Some(true);
            return task(Kind::Status, done, title, context, own);
        }
        let title = format!("{} ({})", shorten(title, CONTEXT_CHARS), nth + 1);
        task(Kind::Status, done, &title, context, own)
    };
    statuses.iter().enumerate().map(nth_task).collect()
}

/// A heading with a box has the lines of its section that are not those of its checklist.
fn heading_task(section: &Section, done: bool, context: &Rc<str>, boxes: &[Task]) -> Task {
    let mut items = boxes
        .iter()
        .filter(|task| task.kind == Kind::Item)
        .peekable();
    let mut items_end = 0;
    let own = section.lines.iter().filter(|line| {
        while let Some(item) = items.next_if(|item| item.line <= line.number) {
            items_end = items_end.max(item.span.end);
        }
        line.role == Role::Blank || line.span.start >= items_end
    });
    let own: Vec<_> = own.collect();
    let mut task = task(Kind::Heading, done, &section.title, context, &own);
    task.span.end = task.span.end.max(items_end);
    task
}

/// `lines` are the task's own, from its title on.
fn task(kind: Kind, done: bool, title: &str, context: &Rc<str>, lines: &[&Line]) -> Task {
    let said = |line: &&&Line| line.role != Role::Blank && fields::status(line).is_none();
    let body: Vec<&str> = lines.iter().skip(1).filter(said).map(|l| l.text).collect();
    let (first, last) = (lines.first(), lines.last());
    Task {
        kind,
        done,
        title: title.to_owned(),
        line: first.map_or(0, |line| line.number),
        context: Rc::clone(context),
        body: body.join("\n"),
        preamble: None,
        fields: Fields::of(lines),
        span: first.map_or(0, |l| l.span.start)..last.map_or(0, |l| l.span.end),
    }
}

fn item_box<'a>(line: &Line<'a>) -> Option<(bool, &'a str)> {
    let text = match line.role {
        Role::Bullet => line.text,
        _ => return None,
    };
    let numbered = || marks::leading_box(marks::without_number(text));
    let (done, rest) = marks::leading_box(text).or_else(numbered)?;
    Some((done, marks::after_box(rest)))
}

struct Item<'a> {
    done: bool,
    title: &'a str,
    indent: usize,
    context: Rc<str>,
    /// Its first line and what is nested in it, other items aside.
    lines: Vec<&'a Line<'a>>,
}

fn items(section: &Section) -> Vec<Task> {
    let mut items: Vec<Item> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    let mut previous = Role::Blank;
    for line in section.lines {
        let wraps = line.role == Role::Text && matches!(previous, Role::Text | Role::Bullet);
        // A box with no bullet counts too, unless a sentence merely wrapped before it.
        let bare_box = (line.role == Role::Text && (!wraps || !open.is_empty()))
            .then(|| marks::leading_box(line.text))
            .flatten()
            .filter(|(_, rest)| rest.starts_with(' '));
        let found = item_box(line).or(bare_box.map(|(done, rest)| (done, rest.trim_start())));
        previous = line.role;
        if line.role != Role::Blank && (!wraps || found.is_some()) {
            while open
                .pop_if(|&mut i| items[i].indent >= line.indent)
                .is_some()
            {}
        }
        match (found, open.last()) {
            (Some((done, title)), parent) => {
                let nested = |&parent: &usize| below(&section.path, items[parent].title);
                items.push(Item {
                    done,
                    title,
                    indent: line.indent,
                    context: parent.map_or_else(|| Rc::clone(&section.path), nested),
                    lines: vec![line],
                });
                open.push(items.len() - 1);
            }
            (None, Some(&parent)) => items[parent].lines.push(line),
            (None, None) => {}
        }
    }
    let Some(first) = items.first().map(|item| item.lines[0].number) else {
        return Vec::new();
    };
    let before = section.lines.iter().take_while(|line| line.number < first);
    let preamble = before.map(|line| line.text).collect::<Vec<_>>().join("\n");
    let preamble: Rc<str> = shorten(&preamble, PREAMBLE_CHARS).into();
    let finish = |item: Item| Task {
        preamble: Some(Rc::clone(&preamble)),
        ..task(
            Kind::Item,
            item.done,
            item.title,
            &item.context,
            &item.lines,
        )
    };
    items.into_iter().map(finish).collect()
}

fn cells(section: &Section) -> Vec<Task> {
    let mut tasks = Vec::new();
    let mut head = Vec::new();
    for line in section.lines {
        match line.role {
            Role::TableHead => head = split_row(line.text),
            Role::TableRow => tasks.extend(row_tasks(line, &head, &section.path)),
            _ => {}
        }
    }
    tasks
}

fn row_tasks(line: &Line, head: &[&str], context: &Rc<str>) -> Vec<Task> {
    let cells = split_row(line.text);
    let cell_box = |cell| marks::leading_box(str::trim_start_matches(cell, "- "));
    let boxes: Vec<_> = cells.iter().map(|cell| cell_box(cell)).collect();
    let texts = |with_boxes: bool| {
        let chosen = cells
            .iter()
            .zip(&boxes)
            .filter(|(_, found)| found.is_some() == with_boxes);
        let words =
            chosen.map(|(cell, found)| found.map_or(*cell, |(_, rest)| marks::after_box(rest)));
        words
            .filter(|text| !text.is_empty())
            .collect::<Vec<_>>()
            .join(" | ")
    };
    let title = match texts(false) {
        title if title.is_empty() => texts(true),
        title => title,
    };
    let several = boxes.iter().flatten().count() > 1;
    let column_task = |(column, found): (usize, &Option<(bool, &str)>)| {
        let mut task = task(Kind::Cell, (*found)?.0, &title, context, &[line]);
        if several {
            let name = head
                .get(column)
                .map_or((column + 1).to_string(), |&name| name.into());
            task.title = format!("{title} ({name})");
        }
        task.body = texts(true);
        task.fields = Fields::of_row(head, &cells);
        Some(task)
    };
    boxes.iter().enumerate().filter_map(column_task).collect()
}

fn split_row(row: &str) -> Vec<&str> {
    let mut escaped = false;
    let divides = |c: char| !std::mem::replace(&mut escaped, c == '\\') && c == '|';
    let row = row.strip_prefix('|').unwrap_or(row);
    row.split(divides).map(str::trim).take(COLUMNS).collect()
}
