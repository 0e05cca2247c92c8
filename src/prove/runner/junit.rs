//! Reads JUnit XML.

use lazy_regex::regex;
use roxmltree::{Document, Node};

use super::{Tests, diagnosis};
use crate::prove::outcome::{Case, Status};

/// One `<testcase>`.
#[derive(Debug, Default)]
pub struct Entry {
    pub name: String,
    pub class: String,
    /// Empty where the runner does not say.
    pub file: String,
    pub skipped: bool,
    /// The message and the trace, if it failed.
    pub error: Option<String>,
}

impl Entry {
    /// The entry as a case called `name`, unless it was skipped.
    pub fn case(&self, name: String, tests: &Tests) -> Option<Case> {
        match &self.error {
            _ if self.skipped => None,
            Some(error) => Some(diagnosis::failure(name, error, tests)),
            None => Some(Case::new(name, Status::Passed, "")),
        }
    }
}

/// The entries of `reports`, which are documents with a NUL between them. `None` if none is a
/// report that can be read.
pub fn entries(reports: &str) -> Option<Vec<Entry>> {
    let mut entries = None;
    for report in reports.split('\0') {
        let report = without_controls(report);
        if is_too_deep(&report) {
            continue;
        }
        let Ok(document) = Document::parse(report.trim_start_matches('\u{feff}').trim()) else {
            continue;
        };
        let root = document.root_element();
        if root.tag_name().name().starts_with("test") {
            let cases = root.descendants().filter(|n| n.has_tag_name("testcase"));
            entries
                .get_or_insert_with(Vec::new)
                .extend(cases.map(entry));
        }
    }
    entries
}

/// The cases of `reports`, each named by its class and its own name.
pub fn cases(reports: &str, tests: &Tests) -> Option<Vec<Case>> {
    let mut cases = Vec::new();
    for entry in entries(reports)? {
        let name = if entry.class.is_empty() || entry.class == entry.name {
            entry.name.clone()
        } else {
            format!("{} > {}", entry.class, entry.name)
        };
        cases.extend(entry.case(name, tests));
    }
    Some(cases)
}

fn entry(case: Node) -> Entry {
    let mut entry = Entry {
        name: attribute(case, "name"),
        class: attribute(case, "classname"),
        file: attribute(case, "file"),
        skipped: matches!(case.attribute("status"), Some("notrun" | "disabled")),
        error: None,
    };
    let mut printed = String::new();
    for child in case.children() {
        match child.tag_name().name() {
            "skipped" => entry.skipped = true,
            "failure" | "error" => *entry.error.get_or_insert_default() += &error_text(child),
            "system-out" | "system-err" => printed += &inner_text(child),
            _ => {}
        }
    }
    // CTest gives only a word as the message, and the rest as output.
    if let Some(error) = entry.error.as_mut().filter(|e| e.lines().count() < 2) {
        *error += &printed;
    }
    entry
}

fn attribute(node: Node, name: &str) -> String {
    node.attribute(name).unwrap_or_default().to_owned()
}

fn inner_text(node: Node) -> String {
    node.children().filter_map(|child| child.text()).collect()
}

/// The element's text, after its message if the text does not repeat that.
fn error_text(failure: Node) -> String {
    let (message, body) = (attribute(failure, "message"), inner_text(failure));
    let start: String = message
        .chars()
        .take_while(|&c| c != '\n')
        .take(20)
        .collect();
    if body.contains(start.trim()) {
        format!("{}\n", body.trim())
    } else {
        format!("{}\n", format!("{message}\n{}", body.trim()).trim())
    }
}

/// `report` without the control characters that XML forbids and runners copy from tests' output.
fn without_controls(report: &str) -> String {
    let control = regex!(
        r"(?i)(\x1b|&#x0*1b;|&#0*27;)\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]|&#x0*([0-8bcef]|1[0-9a-f]|d[89a-f][0-9a-f]{2}|fff[ef]);|&#0*([0-8]|1[124-9]|2[0-9]|3[01]);"
    );
    control.replace_all(report, "").into_owned()
}

/// Whether elements nest far deeper than in any report. The parser recurses, and a test can write
/// anything.
fn is_too_deep(report: &str) -> bool {
    const DEEPEST: usize = 100;
    let markup =
        regex!(r#"(?s)<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<(?:[^>"']|"[^"]*"|'[^']*')*>"#);
    let mut depth = 0_usize;
    for tag in markup.find_iter(report).map(|found| found.as_str()) {
        if tag.starts_with("</") {
            depth = depth.saturating_sub(1);
        } else if !tag.ends_with("/>") && !tag.starts_with("<!") && !tag.starts_with("<?") {
            depth += 1;
        }
        if depth > DEEPEST {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prove::runner::Pick;

    fn read(reports: &str) -> Option<Vec<(String, Status)>> {
        let cases = cases(reports, &Tests::existing("t.sh", Pick::File))?;
        Some(cases.into_iter().map(|c| (c.name, c.status)).collect())
    }

    #[test]
    fn several_reports_are_read_whatever_their_tests_printed() {
        let first = "\u{feff}<?xml version='1.0'?>\r\n<testsuites><testsuite>\
            <testcase classname='A' name='a'><system-out><![CDATA[<?xml \x07]]></system-out></testcase>\
            <testcase name='b'><skipped/></testcase></testsuite></testsuites>";
        let second = "<testsuite><testcase name='c'><error message='&#x1B;[31mno&#0;'/></testcase></testsuite>";
        let expected = vec![
            ("A > a".to_owned(), Status::Passed),
            ("c".to_owned(), Status::Failed),
        ];
        assert_eq!(read(&format!("{first}\0{second}\0")), Some(expected));
    }

    #[test]
    fn what_is_no_report_gives_no_result() {
        let deep = "<testsuite>".repeat(200_000);
        for text in [
            "",
            "ok",
            "<html/>",
            "<testsuite><testcase name='a'/>",
            &deep,
        ] {
            assert_eq!(read(text), None);
        }
    }
}
