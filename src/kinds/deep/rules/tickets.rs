//! Spots the ids of tickets in a branch's name and its commits' messages.

use lazy_regex::regex;

const MOST: usize = 3;

/// Names that have the shape of a ticket's id.
const NOT_TICKETS: &str = "AES CP CVE CWE ECMA ES GHSA GPL HTTP IEEE ISO MD PEP RFC RSA SHA TLS UTF \
    X86 BUG BUGFIX CHORE FEAT FEATURE FIX HOTFIX PART PATCH PHASE PR RELEASE STEP TEST TRY V WIP";

/// Returns up to three ids. They hold only letters, digits, `-` and `#`, so they are safe in a prompt.
pub fn ids(branch: &str, messages: &str) -> Vec<String> {
    // Trackers write a branch's name in lower case, with the id at the start of a part.
    let in_branch =
        regex!(r"(?:^|/)([A-Za-z][A-Za-z0-9]{1,9}-[0-9]{1,7}|[0-9]{1,7})(?:$|[/_]|-[A-Za-z])");
    let keyed = regex!(r"(?-u)\b([A-Z][A-Z0-9]{1,9}-[0-9]{1,7})\b");
    let numbered =
        regex!(r"(?i-u)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|refs?|issue):? #([0-9]{1,7})\b");
    let found = in_branch.captures_iter(branch);
    let found = found.chain(keyed.captures_iter(branch));
    let found = found.chain(keyed.captures_iter(messages));
    let mut ids: Vec<String> = Vec::new();
    for found in found.chain(numbered.captures_iter(messages)) {
        let id = found[1].to_ascii_uppercase();
        let id = match id.split_once('-') {
            Some((key, _)) if NOT_TICKETS.split(' ').any(|name| name == key) => continue,
            Some(("ISSUE" | "GH", number)) => format!("#{number}"),
            Some(_) => id,
            None => format!("#{id}"),
        };
        if ids.len() < MOST && !ids.contains(&id) {
            ids.push(id);
        }
    }
    ids
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_come_from_the_branch_first_and_lookalikes_stay_out() {
        let messages = "PAY-7: use UTF-8 and SHA-256\n\nFixes #31, see ENG-42";
        assert_eq!(
            ids("dev/eng-42-paging", messages),
            ["ENG-42", "PAY-7", "#31"]
        );
        assert_eq!(ids("118-fix-paging", ""), ["#118"]);
        assert!(ids("release-2.1", "a follow-up").is_empty());
        assert!(ids("fix-2", "").is_empty());
    }
}
