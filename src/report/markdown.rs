//! The report for a job summary or a message. Text from the change or a model stays text: it makes
//! no markup, link, image, mention or reference.

use lazy_regex::regex;

use super::text::short;
use super::words::{self, LONGEST_LIST};
use crate::model::finding::Finding;
use crate::model::report::{Body, Outcome, Report, Section};
use crate::review::outcome::{ALL_CLEAR, disarm};
use crate::review::rank::verified_repair;
use crate::sys::text::{count, one_line, printable};

/// GitHub refuses a job summary of over 1 MiB.
const MAX_BYTES: usize = 900 << 10;

pub fn render(report: &Report) -> String {
    let mut verdict = text(&words::verdict(report).replace('\n', ": "));
    if report.outcome == Outcome::Clean {
        verdict = verdict.replace(&ALL_CLEAR.to_lowercase(), ALL_CLEAR);
    }
    let base = format!("Base {}: {}.", short(&report.base), report.base_reason);
    let mut page = format!(
        "## Review of {}\n\n**{verdict}**\n\n{} {}\n",
        text(&words::subject(report)),
        text(&base),
        text(&words::cost(report)),
    );
    let mut left_out = 0;
    for block in blocks(report) {
        if page.len() + block.len() > MAX_BYTES {
            left_out += 1;
        } else {
            page += &format!("\n{}\n", block.trim_end());
        }
    }
    if left_out > 0 {
        let parts = count(left_out, "part");
        page += &format!("\nLeft out for length: {parts}. `--format json` has all.\n");
    }
    page
}

fn blocks(report: &Report) -> Vec<String> {
    let mut blocks = Vec::new();
    for (axis, findings) in words::groups(report) {
        let found = count(findings.len(), "finding");
        blocks.extend(axis.map(|axis| format!("### {}: {found}", axis.title())));
        blocks.extend((!findings.is_empty()).then(|| index(&findings)));
    }
    let in_full = report
        .findings
        .iter()
        .filter(|f| words::is_shown_in_full(f));
    blocks.extend(in_full.map(in_detail));
    blocks.extend(list("Fixed", report.fixed.iter().map(words::fixed)));
    blocks.extend(list("Dropped", report.dropped.iter().map(words::dropped)));
    blocks.extend(list("Notes", report.notes.iter().cloned()));
    blocks.extend(list(
        "Areas not covered",
        report.not_covered.iter().cloned(),
    ));
    blocks.extend(report.sections.iter().map(section));
    // Whoever reads a job summary has no stored report to expand a finding from.
    for finding in report
        .findings
        .iter()
        .filter(|f| !words::is_shown_in_full(f))
    {
        let title = format!("Details of {}", text(&finding.id));
        let body = in_detail(finding);
        blocks.push(format!(
            "<details><summary>{title}</summary>\n\n{body}\n</details>"
        ));
    }
    let steps = words::next_steps(report);
    let steps = steps
        .iter()
        .map(|(command, why)| format!("- {}: {why}\n", code(command)));
    let steps = Some(String::from_iter(steps)).filter(|steps| !steps.is_empty());
    blocks.extend(steps.map(|steps| format!("### What to do next\n\n{steps}")));
    for opinion in report.second_opinion.iter().map(words::second_opinion) {
        let lines = opinion
            .lines()
            .map(|line| text(line.trim_start_matches("  - ")));
        blocks.push(Vec::from_iter(lines).join("\\\n"));
    }
    blocks
}

fn index(findings: &[&Finding]) -> String {
    let mut rows = Vec::new();
    for finding in findings {
        rows.push(vec![
            finding.priority.map_or("", |p| p.label()).to_owned(),
            finding.summary.clone(),
            words::place(&finding.at),
            words::marks(finding).join(", "),
            finding.id.clone(),
        ]);
    }
    let columns = ["Priority", "Finding", "Place", "Standing", "Id"];
    table(&columns.map(str::to_owned), &rows)
}

fn in_detail(finding: &Finding) -> String {
    let priority = String::from_iter(finding.priority.map(|p| format!("{} ", p.label())));
    let mut shown = format!(
        "#### {priority}{}: {}\n\n{} {}\n\n{}\n",
        finding.kind.label(),
        text(&finding.summary),
        code(&words::place(&finding.at)),
        code(&finding.id),
        fenced("", &finding.at.excerpt.marked()),
    );
    for (label, said) in words::details(finding) {
        shown += &format!("- **{label}:** {}\n", text(&said));
    }
    let test = finding.test.as_ref().map(|test| test.code.as_str());
    let parts = [
        ("Test", "", test),
        ("Output", "", finding.proof.head_output.as_deref()),
        ("Verified repair", "diff", verified_repair(finding)),
    ];
    for (title, language, body) in parts {
        shown.extend(body.map(|body| format!("\n{title}:\n\n{}", fenced(language, body))));
    }
    shown
}

fn section(section: &Section) -> String {
    let title = format!("### {}\n\n", text(&section.title));
    match &section.body {
        Body::Text(body) if body.is_empty() => title,
        Body::Text(body) => title + &fenced("", body),
        Body::List(items) => list(&section.title, items.iter().cloned()).unwrap_or(title + "None."),
        Body::Table { columns, rows } => title + &table(columns, rows),
    }
}

fn list(title: &str, items: impl ExactSizeIterator<Item = String>) -> Option<String> {
    let total = items.len();
    let mut shown = format!("### {}\n\n", text(title));
    for item in items.take(LONGEST_LIST) {
        shown += &format!("- {}\n", text(&item));
    }
    if total > LONGEST_LIST {
        shown += &format!("- and {} more, in `--format json`\n", total - LONGEST_LIST);
    }
    (total > 0).then_some(shown)
}

fn table(columns: &[String], rows: &[Vec<String>]) -> String {
    let mut shown = row(columns) + &"|---".repeat(columns.len()) + "|\n";
    shown.extend(rows.iter().map(|cells| row(cells)));
    shown
}

fn row(cells: &[String]) -> String {
    let cells = Vec::from_iter(cells.iter().map(|cell| text(cell)));
    format!("| {} |\n", cells.join(" | "))
}

/// One line that reads as `raw` does. Forges make links, mentions and emoji of plain text after
/// its escapes are gone, so what looks like one goes in a code span.
fn text(raw: &str) -> String {
    let mut line = printable(raw.trim()).replace(['\n', '\t'], " ");
    disarm(&mut line);
    let live = regex!(r"(?i)(?:[\w.+-]*(?:://|@\w|#\d|www\.|\bgh-\d|:[\w+-]+:)[\w./:@#%?=&~+-]*)+");
    let (mut shown, mut done) = (String::new(), 0);
    for found in live.find_iter(&line) {
        shown += &escaped(&line[done..found.start()]);
        shown += &code(found.as_str());
        done = found.end();
    }
    shown += &escaped(&line[done..]);
    // At the start of a line these would open a list or a rule.
    regex!(r"^(\d*)([-+=.)])")
        .replace(&shown, r"$1\$2")
        .into_owned()
}

fn escaped(plain: &str) -> String {
    let mut shown = String::new();
    for c in plain.chars() {
        match c {
            '<' => shown += "&lt;",
            '>' => shown += "&gt;",
            '&' => shown += "&amp;",
            // Some readers pair backticks before they look at backslashes.
            '`' => shown += "&#96;",
            '\\' | '*' | '_' | '[' | ']' | '(' | ')' | '#' | '|' | '~' | '!' | '$' => {
                shown.extend(['\\', c]);
            }
            _ => shown.push(c),
        }
    }
    shown
}

fn code(raw: &str) -> String {
    let mut line = one_line(raw);
    disarm(&mut line);
    let marks = "`".repeat(longest_run_of_backticks(&line) + 1);
    let pad = if marks.len() > 1 { " " } else { "" };
    format!("{marks}{pad}{line}{pad}{marks}")
}

fn fenced(language: &str, raw: &str) -> String {
    let mut body = printable(raw.trim_end()).into_owned();
    disarm(&mut body);
    let fence = "`".repeat(longest_run_of_backticks(&body).max(2) + 1);
    format!("{fence}{language}\n{body}\n{fence}\n")
}

fn longest_run_of_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;

    #[test]
    fn any_text_reads_back_as_itself_and_nothing_else() {
        let pieces = [
            "<img src=x>",
            "![a](",
            "http://e.test/x",
            ")",
            "@team",
            "#12",
            "`",
            "``",
            "*",
            "_",
            "|",
            "\\",
            "&lt;",
            "# ",
            "1.",
            "- ",
            "---",
            "~~",
            "$x$",
            ":tada:",
            "[^1]",
            "a",
            " b",
            "é",
            ">",
        ];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let raw = String::from_iter((0..5).map(|_| pieces[rng.usize(..pieces.len())]));
            let shown = text(&raw);
            let mut read = String::new();
            for event in Parser::new_ext(&shown, Options::all() - Options::ENABLE_SMART_PUNCTUATION)
            {
                match event {
                    Event::Text(plain) => {
                        assert!(!plain.contains("://") && !plain.contains("@t"), "{shown}");
                        read += &plain;
                    }
                    Event::Code(code) => read += &code,
                    Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                    markup => panic!("{markup:?} in {shown}"),
                }
            }
            assert_eq!(read, raw.trim(), "{shown}");
        }
    }
}
