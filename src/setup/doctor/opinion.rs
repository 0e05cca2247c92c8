//! Whether agentm's `opinions/good.md` still describes our reviewer. The reviewer is the standard,
//! so only agentm's file is ever flagged.

use regex::Regex;

use super::{Check, Subject};
use crate::gate::agentm::Agentm;
use crate::sys::fs;

const NAME: &str = "good opinion";
const MAX_BYTES: usize = 1 << 20;

/// The three ways that `adversarial-reviewer` can end a read, and how other words may put each.
const FORMS: [(&str, &str); 3] = [
    (
        "a failing test",
        r"failing[ -]test|test (?:that|which) fails",
    ),
    ("a defect at `file:line`", r"(?:file|path) ?(?::|and) ?line"),
    ("`NO ISSUES FOUND`", r"no[ -]issues[ -]found|all[ -]clear"),
];

pub(super) fn examine(_: &Subject) -> Vec<Check> {
    vec![drift()]
}

pub fn drift() -> Check {
    let Some(agentm) = Agentm::find() else {
        return Check::skipped(NAME, "agentm is not installed, so nothing was compared");
    };
    let scripts = agentm.scripts.canonicalize().unwrap_or(agentm.scripts);
    let opinions = scripts.with_file_name("opinions");
    if !opinions.is_dir() {
        return Check::skipped(NAME, "this agentm has no opinions, so nothing was compared");
    }
    let path = opinions.join("good.md");
    let faults = match fs::read_text(&path, MAX_BYTES) {
        Ok(text) => differences(&text),
        Err(error) => vec![format!("it could not be read ({error})")],
    };
    let (path, forms) = (path.display(), FORMS.map(|(form, _)| form).join(", "));
    match faults.is_empty() {
        true => Check::ok(NAME, format!("{path} names the reviewer's three forms")),
        false => Check::warning(
            NAME,
            format!(
                "{path} has drifted from adversarial-reviewer: {}",
                faults.join("; ")
            ),
            format!("update agentm, or edit that file to name exactly these: {forms}"),
        ),
    }
}

fn differences(opinion: &str) -> Vec<String> {
    let after_frontmatter = opinion
        .strip_prefix("---")
        .and_then(|rest| rest.split_once("\n---"));
    let body = after_frontmatter.map_or(opinion, |(_, body)| body);
    let body = body.to_lowercase().replace(['*', '`', '_'], " ");
    let body = Vec::from_iter(body.split_whitespace()).join(" ");
    let says = |pattern: &str| Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(&body));
    let lacking = FORMS.iter().filter(|(_, pattern)| !says(pattern));
    let mut faults = Vec::from_iter(lacking.map(|(form, _)| format!("it no longer names {form}")));
    if says(r"one of (?:those|these|the) (?:two|four|five)|(?:four|five) forms|fourth form") {
        faults.push("it counts other than three forms".to_owned());
    }
    faults
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::review::roles;

    #[test]
    fn the_forms_are_the_reviewers_own() {
        let prompt = roles::prompt(roles::REVIEWER).unwrap();
        for (form, _) in FORMS {
            assert!(prompt.contains(form), "{form}");
        }
    }

    #[test]
    fn wording_and_wrapping_are_no_drift_and_a_lost_or_added_form_is() {
        let same = "Bring a **failing**\ntest, a fault at `file:line`, or say \"No issues found\".";
        assert_eq!(differences(same), [""; 0]);
        let lost = format!(
            "---\nnote: failing test\n---\n{}",
            same.replace("failing", "new")
        );
        assert_eq!(differences(&lost), ["it no longer names a failing test"]);
        let added = format!("{same} Or advice: any one of those four will do.");
        assert_eq!(differences(&added), ["it counts other than three forms"]);
    }
}
