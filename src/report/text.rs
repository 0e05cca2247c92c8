//! The report for a terminal: a line for each finding, the serious ones in full as a compiler
//! would print them, and what to do next.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::words::{self, LONGEST_LIST};
use crate::model::change::Side;
use crate::model::finding::{Finding, Location};
use crate::model::report::{Body, OpinionStatus, Report, Section};
use crate::review::outcome::disarm;
use crate::review::rank::verified_repair;
use crate::sys::text::{count, one_line, printable};

/// How many lines of cited code, and of a test's output, a report shows. `gainsay show ID` has all.
const MOST_LINES: usize = 12;

pub fn render(report: &Report, color: bool) -> String {
    let mut blocks = vec![heading(report)];
    blocks.extend(index(report));
    let in_full = report
        .findings
        .iter()
        .filter(|f| words::is_doubt(report) || words::is_shown_in_full(f));
    blocks.extend(in_full.map(|finding| in_brief(finding, color)));
    blocks.extend(list("Fixed", report.fixed.iter().map(words::fixed)));
    let opinions = report.second_opinion.iter();
    let (skipped, given): (Vec<_>, Vec<_>) =
        opinions.partition(|opinion| opinion.status == OpinionStatus::Skipped);
    blocks.extend(given.into_iter().map(words::second_opinion));
    blocks.extend(list("Dropped", report.dropped.iter().map(words::dropped)));
    blocks.extend(list("Notes", report.notes.iter().cloned()));
    let uncovered = list("Areas not covered", report.not_covered.iter().cloned());
    let none = || (!report.files.is_empty()).then(|| "Areas not covered: none".to_owned());
    blocks.extend(uncovered.or_else(none));
    blocks.extend(report.sections.iter().map(section));
    let mut text = blocks.join("\n\n");
    disarm(&mut text);

    text += &format!("\n\n{}\n{}\n", words::verdict(report), words::cost(report));
    text += &next_steps(report);
    text.extend(skipped.into_iter().map(|o| words::second_opinion(o) + "\n"));
    text
}

pub fn short(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}

fn heading(report: &Report) -> String {
    format!(
        "Review of {}\nBase {}: {}",
        one_line(&words::subject(report)),
        short(&report.base),
        one_line(&report.base_reason),
    )
}

fn index(report: &Report) -> Option<String> {
    let mut lines = Vec::new();
    for (axis, findings) in words::groups(report) {
        let found = count(findings.len(), "finding");
        lines.extend(axis.map(|axis| format!("== {}: {found} ==", axis.title())));
        lines.extend(findings.into_iter().map(line));
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// A finding in one line: "P1 [5d1c7a…] pager.py:3: a page is too long (reproduced)".
fn line(finding: &Finding) -> String {
    let mut line = String::from_iter(finding.priority.map(|p| format!("{} ", p.label())));
    line += &words::fixed(finding);
    let marks = words::marks(finding);
    if !marks.is_empty() {
        line += &format!(" ({})", marks.join(", "));
    }
    one_line(&line)
}

/// The commands that fit the report's findings, after a blank line. Empty if there are none.
fn next_steps(report: &Report) -> String {
    let steps = words::next_steps(report);
    let Some(width) = steps.iter().map(|(command, _)| command.len()).max() else {
        return String::new();
    };
    let mut text = "\nWhat to do next:\n".to_owned();
    for (command, why) in steps {
        text += &format!("  {command:width$}  {why}\n");
    }
    text
}

/// All that is known of a finding.
pub fn diagnostic(finding: &Finding, color: bool) -> String {
    let mut notes = notes(finding, usize::MAX);
    let repair = finding.repair.iter().map(|repair| match repair.verified {
        true => ("verified repair", repair.diff.clone()),
        false => ("unverified repair", repair.diff.clone()),
    });
    notes.extend(repair);
    draw(finding, usize::MAX, notes, color)
}

/// A finding with long code and output cut short, and its repair only named.
fn in_brief(finding: &Finding, color: bool) -> String {
    let mut notes = notes(finding, MOST_LINES);
    if verified_repair(finding).is_some() {
        let id = one_line(&finding.id);
        notes.push(("repair", format!("verified; `gainsay show {id}` prints it")));
    }
    draw(finding, MOST_LINES, notes, color)
}

fn notes(finding: &Finding, most_lines: usize) -> Vec<(&'static str, String)> {
    let mut notes = words::details(finding);
    notes.extend(words::test(finding).map(|test| ("test", test)));
    if let Some(output) = &finding.proof.head_output {
        notes.push(("output", both_ends(output.trim_end(), most_lines)));
    }
    notes.push(("found by", finding.sources.join(", ")));
    notes
}

/// The first and last lines of a long output, since runners put the failure at either end.
pub fn both_ends(output: &str, most_lines: usize) -> String {
    let lines = Vec::from_iter(output.lines());
    if lines.len() <= most_lines {
        return output.to_owned();
    }
    let (first, last) = (most_lines / 2, lines.len() - most_lines / 2 + 1);
    let cut = format!("… {} more", count(last - first, "line"));
    [&lines[..first], &[&*cut], &lines[last..]]
        .concat()
        .join("\n")
}

fn draw(finding: &Finding, most_lines: usize, notes: Vec<(&str, String)>, color: bool) -> String {
    let priority = finding.priority.map(|p| format!("{} ", p.label()));
    let name = priority.unwrap_or_default() + finding.kind.label();
    let notes = notes.into_iter().map(|(label, text)| {
        let text = printable(text.trim_end()).into_owned();
        Level::NOTE.with_name(label).message(text)
    });
    let group = Level::ERROR
        .with_name(name)
        .primary_title(one_line(&finding.summary))
        .id(one_line(&finding.id))
        .element(snippet(&finding.at, most_lines))
        .elements(notes);
    let renderer = if color {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    renderer.render(&[group])
}

fn snippet(
    at: &Location,
    most_lines: usize,
) -> Snippet<'static, annotate_snippets::Annotation<'static>> {
    let (before, marked) = (joined(&at.excerpt.before), joined(&at.excerpt.lines));
    let source = format!("{before}{marked}{}", joined(&at.excerpt.after));
    let indent = match marked.trim() {
        "" => 0,
        _ => marked.len() - marked.trim_start().len(),
    };
    let span = before.len() + indent..before.len() + marked.trim_end().len();
    let label = match (at.side, at.in_diff) {
        (Side::Old, _) => Some("deleted by this change"),
        (Side::New, false) => Some("outside the diff"),
        (Side::New, true) => None,
    };
    Snippet::source(source)
        .path(one_line(&at.path))
        .line_start((at.line as usize).saturating_sub(at.excerpt.before.len()))
        .fold(at.excerpt.lines.len() > most_lines)
        .annotation(AnnotationKind::Primary.span(span).label(label))
}

fn joined(lines: &[String]) -> String {
    String::from_iter(lines.iter().map(|line| printable(line).into_owned() + "\n"))
}

fn section(section: &Section) -> String {
    let title = one_line(&section.title);
    match &section.body {
        Body::Text(text) if text.is_empty() => title,
        Body::Text(text) => format!("{title}:\n{}", printable(text.trim_end())),
        Body::List(items) => {
            list(&title, items.iter().cloned()).unwrap_or(format!("{title}: none"))
        }
        Body::Table { columns, rows } => {
            let line = |cells: &Vec<String>| {
                let cells = cells.iter().map(|cell| one_line(cell).replace('|', "\\|"));
                format!("\n| {} |", cells.collect::<Vec<_>>().join(" | "))
            };
            let rule = vec!["---".to_owned(); columns.len()];
            let lines: String = [columns, &rule].into_iter().chain(rows).map(line).collect();
            format!("{title}:\n{lines}")
        }
    }
}

pub fn list(title: &str, items: impl ExactSizeIterator<Item = String>) -> Option<String> {
    let total = items.len();
    let shown = items
        .take(LONGEST_LIST)
        .map(|item| format!("\n  - {}", one_line(&item)));
    let mut text = format!("{title}:{}", shown.collect::<String>());
    if total > LONGEST_LIST {
        text += &format!("\n  - and {} more, in --format json", total - LONGEST_LIST);
    }
    (total > 0).then_some(text)
}
