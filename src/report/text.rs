//! The report as a compiler would print it.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::model::change::Side;
use crate::model::claim::Dropped;
use crate::model::finding::{Axis, Finding, Verdict};
use crate::model::report::{Body, OpinionStatus, Outcome, Report, SecondOpinion, Section};
use crate::review::outcome::{ALL_CLEAR, disarm};
use crate::sys::text::{count, one_line, printable};

/// A list longer than this is for a program to read, and the JSON report has all of it.
const LONGEST_LIST: usize = 50;

pub fn render(report: &Report, color: bool) -> String {
    let mut blocks = vec![heading(report)];
    let on = |axis| {
        report
            .findings
            .iter()
            .filter(move |f| f.grade.as_ref().map(|g| g.axis) == axis)
    };
    blocks.extend(on(None).map(|finding| diagnostic(finding, color)));
    if report.recipe == "deep" {
        for axis in Axis::ALL {
            blocks.push(format!(
                "== {}: {} ==",
                axis.title(),
                count(on(Some(axis)).count(), "finding")
            ));
            blocks.extend(on(Some(axis)).map(|finding| diagnostic(finding, color)));
        }
    }
    blocks.extend(list("Fixed", report.fixed.iter().map(fixed)));
    blocks.extend(report.second_opinion.as_ref().map(second_opinion));
    blocks.extend(list("Dropped", report.dropped.iter().map(dropped)));
    blocks.extend(list("Notes", report.notes.iter().cloned()));
    let uncovered = list("Areas not covered", report.not_covered.iter().cloned());
    let none = || (!report.files.is_empty()).then(|| "Areas not covered: none".to_owned());
    blocks.extend(uncovered.or_else(none));
    blocks.extend(report.sections.iter().map(section));
    let mut text = blocks.join("\n\n");
    disarm(&mut text);
    format!("{text}\n\n{}\n", closing(report))
}

pub fn short(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}

fn heading(report: &Report) -> String {
    let narrowed = match &report.paths[..] {
        [] => String::new(),
        paths => format!(", narrowed to {}", paths.join(" ")),
    };
    format!(
        "Review of {}: {}\nBase {}: {}",
        one_line(&format!("{}{narrowed}", report.target)),
        count(report.files.len(), "file"),
        short(&report.base),
        one_line(&report.base_reason),
    )
}

pub fn diagnostic(finding: &Finding, color: bool) -> String {
    let at = &finding.at;
    let joined = |lines: &[String]| -> String {
        lines
            .iter()
            .map(|line| printable(line).into_owned() + "\n")
            .collect()
    };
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
    let first_line = (at.line as usize).saturating_sub(at.excerpt.before.len());
    let snippet = Snippet::source(source)
        .path(one_line(&at.path))
        .line_start(first_line)
        .fold(false)
        .annotation(AnnotationKind::Primary.span(span).label(label));
    let notes = details(finding).into_iter().chain(evidence(finding));
    let notes = notes.map(|(label, text)| {
        let text = printable(text.trim_end()).into_owned();
        Level::NOTE.with_name(label).message(text)
    });
    let group = Level::ERROR
        .with_name(finding.kind.label())
        .primary_title(one_line(&finding.summary))
        .id(one_line(&finding.id))
        .element(snippet)
        .elements(notes);
    let renderer = if color {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    renderer.render(&[group])
}

/// What is claimed and how it was checked, as labelled lines.
pub fn details(finding: &Finding) -> Vec<(&'static str, String)> {
    let tier = finding.tier.map(|tier| match tier {
        1 => "1, the LLM API".to_owned(),
        2 => "2, persistence".to_owned(),
        3 => "3, system execution".to_owned(),
        other => other.to_string(),
    });
    let because: String = finding
        .verdict_reason
        .iter()
        .map(|why| format!(" ({why})"))
        .collect();
    let verdict = finding.verdict.map(|verdict| match verdict {
        Verdict::Confirmed => format!("CONFIRMED{because}"),
        Verdict::Plausible => format!("PLAUSIBLE{because}"),
    });
    let grade = finding.grade.as_ref().map(|grade| {
        let (category, impact, confidence) = (&finding.category, grade.impact, grade.confidence);
        format!(
            "{}, {category} (impact {impact}, confidence {confidence})",
            finding.priority.map_or("", |priority| priority.label())
        )
    });
    let proof = match finding.proof.result {
        // The proof of a missing test is a green run, which the results of a failing one misname.
        result if result.reproduced() && finding.test.is_none() => finding.proof.reason.clone(),
        result => format!("{} ({})", result.label(), finding.proof.reason),
    };
    let lines = [
        ("expected", finding.expected.clone()),
        ("actual", finding.actual.clone()),
        ("reproducer", finding.reproducer.clone()),
        ("tier", tier),
        ("priority", grade),
        ("verdict", verdict),
        ("rule", finding.rule.clone()),
        (
            "status",
            finding.status.map(|status| status.label().to_owned()),
        ),
        ("proof", Some(proof)),
    ];
    lines
        .into_iter()
        .filter_map(|(label, text)| Some((label, text?)))
        .collect()
}

fn evidence(finding: &Finding) -> Vec<(&'static str, String)> {
    let proof = &finding.proof;
    let mut lines = Vec::new();
    if let Some(test) = &finding.test {
        let runner = proof
            .runner
            .iter()
            .map(|runner| format!(", run by {runner}"));
        let sandbox = proof
            .sandbox
            .iter()
            .map(|sandbox| format!(", sandbox: {sandbox}"));
        let how: String = runner.chain(sandbox).collect();
        lines.push(("test", format!("{}{how}", one_line(&test.path))));
    }
    lines.extend(proof.head_output.clone().map(|output| ("output", output)));
    lines.push(("found by", finding.sources.join(", ")));
    lines
}

pub fn second_opinion(opinion: &SecondOpinion) -> String {
    let from = opinion
        .model
        .iter()
        .map(|model| format!(" from {}", one_line(model)));
    let from: String = from.collect();
    let vendor = if opinion.same_vendor {
        " (the same vendor as the first reviewer)"
    } else {
        ""
    };
    let status = match opinion.status {
        OpinionStatus::Agreed => "agrees",
        OpinionStatus::Disagreed => "disagrees",
        OpinionStatus::Degraded => "degraded",
        OpinionStatus::Skipped => "skipped",
    };
    let mut lines = vec![format!("Second opinion{from}{vendor}: {status}")];
    lines.extend(opinion.detail.as_deref().map(one_line));
    let groups = [
        ("both found", &opinion.agreed),
        ("only the first reviewer found", &opinion.only_first),
        ("only the second opinion found", &opinion.only_second),
    ];
    let groups = groups.into_iter().filter(|(_, ids)| !ids.is_empty());
    lines.extend(groups.map(|(label, ids)| format!("  - {label}: {}", one_line(&ids.join(", ")))));
    lines.join("\n")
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

fn fixed(finding: &Finding) -> String {
    format!(
        "[{}] {}:{}: {}",
        finding.id, finding.at.path, finding.at.line, finding.summary
    )
}

fn dropped(claim: &Dropped) -> String {
    let place = match (&claim.path, claim.line) {
        (Some(path), Some(line)) => format!("{path}:{line}: "),
        (Some(path), None) => format!("{path}: "),
        (None, _) => String::new(),
    };
    format!(
        "[{}] {place}{} ({})",
        claim.reason.label(),
        claim.summary,
        claim.detail
    )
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

fn closing(report: &Report) -> String {
    let tokens: String = report
        .tokens
        .iter()
        .map(|n| format!(", {n} tokens"))
        .collect();
    let calls = count(report.calls as usize, "model call");
    format!(
        "{}\nRun {}: {calls}{tokens}.",
        verdict(report),
        one_line(&report.run)
    )
}

/// `gainsay untested` asks no model and reads no file, so a review's words would mislead.
fn untested_verdict(report: &Report) -> String {
    let found = match report.findings.len() {
        0 => "no missing test".to_owned(),
        some => count(some, "missing test"),
    };
    let besides = report
        .headline
        .iter()
        .map(|rest| format!("; {}", one_line(rest)));
    let found = found + &besides.collect::<String>();
    match report.outcome {
        Outcome::Incomplete => format!("INCOMPLETE, since some hunks were not reached: {found}."),
        _ => format!("Found {found}."),
    }
}

pub fn verdict(report: &Report) -> String {
    if report.recipe == "untested" && !report.files.is_empty() {
        return untested_verdict(report);
    }
    let reviewed = report.files.iter().filter(|file| file.reviewed).count();
    let read = format!(
        "{reviewed} of {} reviewed",
        count(report.files.len(), "file")
    );
    let reproduced = report
        .findings
        .iter()
        .filter(|f| f.proof.result.reproduced());
    let found = match (count(report.findings.len(), "finding"), reproduced.count()) {
        (found, 0) => found,
        (found, reproduced) => format!("{found}, {reproduced} reproduced"),
    };
    let found = match &report.headline {
        Some(headline) if report.findings.is_empty() => one_line(headline),
        Some(headline) => format!("{}, {found}", one_line(headline)),
        None => found,
    };
    match report.outcome {
        Outcome::Clean => format!("{ALL_CLEAR}\n{read}."),
        Outcome::Findings => format!("{found}; {read}."),
        Outcome::Incomplete => format!("INCOMPLETE, so this is no all-clear: {found}; {read}."),
        Outcome::ChecksOnly if report.files.is_empty() => {
            "No changes: the change is empty, so there is nothing to review and no model was called.".to_owned()
        }
        Outcome::ChecksOnly => format!("No model read this change. The built-in checks have {found}."),
    }
}
