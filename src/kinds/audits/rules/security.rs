//! The security audit's rules: a finding has a tier and an exploit, and an all-clear accounts for
//! all three tiers.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{Ground, regex};
use crate::contract::Judgement;
use crate::contract::answer::{Answer, Claim};
use crate::contract::blocks::{self, Block};
use crate::contract::fields::{label_of, undecorated};
use crate::model::claim::{DropReason, Kind};

/// In the order they are audited.
const TIERS: [&str; 3] = [
    "Tier 1, the LLM API",
    "Tier 2, persistence",
    "Tier 3, system execution",
];

static NAMES: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        r"llms?|model api|prompt injection",
        r"persistence|storage",
        r"execution|system exec|shell",
    ]
    .map(|name| {
        regex(&format!(
            r"(?i)(?:^|[^\w/.])(?:{name})(?:$|[^\w/.]|\.(?:\s|$))"
        ))
    })
});

/// "Tier 2", "T2", "Tiers 1 and 2", "Tiers checked: 1 (LLM API), 2, 3", "Tiers 1-3".
static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?xi) \b (?: tiers? (?:\s+[a-z]+)? [\s:*\#-]* | t | boundary\s+ ) [1-3] \b
          (?: \s* (?:\([^()]*\))? \s* (?: ,\s*and | [,/&–-] | and | to | through ) \s* [1-3] \b )*",
    )
});

/// Puts other labels for a tier or an exploit into the ones that the contract reads.
pub fn respelled(answer: &str) -> String {
    static EXPLOIT: LazyLock<Regex> = LazyLock::new(|| {
        regex(r"exploit|^attack |vector$|^(?:poc|proof of concept|payload|trigger|scenario)$")
    });
    let answer = answer.trim_start_matches('\u{FEFF}');
    let opens = |line: &str| {
        undecorated(line)
            .to_uppercase()
            .starts_with("VULNERABILITY")
    };
    // The blocks borrow from the answer, so a line is known by where it starts.
    let own_words = blocks::scan(answer, &opens)
        .into_iter()
        .filter_map(|block| match block {
            Block::Text(line) => Some(line.as_ptr()),
            Block::Quoted(_) | Block::Fenced(_) => None,
        });
    let own_words: HashSet<_> = own_words.collect();
    let respell = |line: &str| {
        // Code has keys such as `payload:` too, and does not start them with a capital.
        let capital = undecorated(line).starts_with(char::is_uppercase);
        match label_of(line).filter(|_| capital && own_words.contains(&line.as_ptr())) {
            Some((label, value)) if EXPLOIT.is_match(&label) => format!("Exploit: {value}\n"),
            Some((label, value)) if label == "tier" || label == "boundary" => {
                match (value.contains(['1', '2', '3']), &by_name(value)[..]) {
                    (true, _) => format!("Tier: {value}\n"),
                    (false, [tier]) => format!("Tier: {}\n", tier + 1),
                    _ => format!("{line}\n"),
                }
            }
            _ => format!("{line}\n"),
        }
    };
    answer.lines().map(respell).collect()
}

/// Drops each finding that lacks its tier or its exploit. With none left, the answer goes back.
pub fn hold_findings(judgement: &mut Judgement) -> Result<(), String> {
    let mut first_fault = None;
    for mut finding in std::mem::take(&mut judgement.findings) {
        let exploited = finding.reproducer.is_some() || finding.test.is_some();
        if let Some(fault) = fault(finding.tier, exploited) {
            first_fault.get_or_insert(fault);
            let dropped = finding.dropped(DropReason::Malformed, fault);
            judgement.dropped.push(dropped);
        } else {
            finding.kind = Kind::Vulnerability;
            finding.identify();
            judgement.findings.push(finding);
        }
    }
    judgement.findings.sort_by_key(|finding| finding.tier);
    match first_fault.filter(|_| judgement.findings.is_empty()) {
        Some(fault) => Err(format!("no finding in the answer stands: {fault}")),
        None => Ok(()),
    }
}

/// [`hold_findings`] for when there is no code to place them in, so none can be dropped.
pub fn check_claims(answer: &str) -> Result<(), String> {
    let lacking = |claim: &Claim| match claim {
        Claim::Cited(cited) => fault(
            cited.tier,
            cited.reproducer.is_some() || cited.test.is_some(),
        ),
        Claim::Test(_) => fault(None, true),
    };
    match Answer::parse(answer).claims.iter().find_map(lacking) {
        Some(fault) => Err(format!("a finding is incomplete: {fault}")),
        None => Ok(()),
    }
}

fn fault(tier: Option<u8>, exploited: bool) -> Option<&'static str> {
    match (tier, exploited) {
        (None, _) => Some(
            "a VULNERABILITY needs `Tier:` 1, 2 or 3; code that crosses no boundary is out of scope",
        ),
        (_, false) => Some("a VULNERABILITY needs `Exploit:`, saying how it is exploited"),
        _ => None,
    }
}

/// What an all-clear says of each tier, or which tiers it does not account for.
pub fn account(lines: &[String]) -> Result<Vec<Ground>, String> {
    static DISOWNED: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"(?xi) (?: ^ | [:(|—–-] | [1-3)] | \bw(?:as|ere) ) [\s*]*
                (?: not\s+(?:yet\s+)?(?:checked|reviewed|examined|audited|assessed|covered|looked|analy[sz]ed|inspected|evaluated) \b
                  | (?: skipped | unexamined | todo | tbd ) \b
                  | unchecked (?: \s* (?:$|[^\w\s]) | \s+ (?:for|due|because|as|since|to|in|on|by|at|so|here|this|it|\w+ly) \b ) )
              | \b (?: did\s*n[o']t | could\s*n[o']t | unable\s+to ) \s+ (?:check|review|examine|audit|assess|look|analy[sz]e|inspect) \b",
        )
    });
    let mut said: [Option<String>; 3] = Default::default();
    let mut disowned = [false; 3];
    for statement in statements(lines) {
        let tiers = Some(by_number(&statement)).filter(|tiers| !tiers.is_empty());
        for tier in tiers.unwrap_or_else(|| by_name(&statement)) {
            disowned[tier] |= DISOWNED.is_match(&statement);
            if !statement.trim_end_matches(['*', ' ']).ends_with(':') {
                said[tier].get_or_insert_with(|| statement.clone());
            }
        }
    }
    let missing = (0..3).filter(|&tier| disowned[tier] || said[tier].is_none());
    let missing: Vec<&str> = missing.map(|tier| TIERS[tier]).collect();
    if !missing.is_empty() {
        return Err(format!(
            "the all-clear does not account for {}; give each of the three tiers a line, with what \
             you checked or `crosses no such boundary`",
            missing.join("; nor for ")
        ));
    }
    let ground = |(tier, statement): (&str, String)| Ground {
        subject: tier.to_owned(),
        evidence: match statement.split_once(':') {
            Some((_, words)) => words.trim_matches(['*', ' ']).to_owned(),
            None => statement,
        },
    };
    let said = TIERS.into_iter().zip(said.into_iter().flatten());
    Ok(said.map(ground).collect())
}

/// The lines, cut so that each speaks of its own tiers, and with a heading joined to its text.
fn statements(lines: &[String]) -> Vec<String> {
    let mut statements: Vec<String> = Vec::new();
    for line in lines {
        let label = label_of(line).map(|(label, _)| label).unwrap_or_default();
        let text = undecorated(line);
        if label == "reviewed" || label.starts_with("files") {
            continue;
        }
        let announced = statements.last_mut().filter(|last| {
            last.trim_end_matches(['*', ' ']).ends_with(':')
                && by_number(last).len().max(by_name(last).len()) == 1
                && !NUMBERED.is_match(text)
        });
        if let Some(heading) = announced {
            *heading = format!("{heading} {text}");
            continue;
        }
        let later = NUMBERED.find_iter(text).skip(1).map(|found| found.start());
        let cuts: Vec<usize> = [0].into_iter().chain(later).chain([text.len()]).collect();
        statements.extend(cuts.windows(2).map(|cut| text[cut[0]..cut[1]].to_owned()));
    }
    statements
}

/// Indices into [`TIERS`].
fn by_number(statement: &str) -> Vec<usize> {
    static SPAN: LazyLock<Regex> = LazyLock::new(|| regex(r"1\s*(?:[–-]|to|through)\s*3"));
    let Some(found) = NUMBERED.find(statement).map(|found| found.as_str()) else {
        return Vec::new();
    };
    let named = |tier: &usize| found.contains(['1', '2', '3'][*tier]) || SPAN.is_match(found);
    (0..3).filter(named).collect()
}

fn by_name(statement: &str) -> Vec<usize> {
    // "Persistence: nothing reaches a shell" speaks of persistence alone.
    let subject = statement.split(':').next().unwrap_or_default();
    let named = |text| Vec::from_iter((0..3).filter(|&tier| NAMES[tier].is_match(text)));
    Some(named(subject))
        .filter(|tiers| !tiers.is_empty())
        .unwrap_or_else(|| named(statement))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accounts(text: &str) -> Result<Vec<Ground>, String> {
        account(&Vec::from_iter(text.lines().map(str::to_owned)))
    }

    #[test]
    fn the_tiers_are_read_however_they_are_spelled() {
        for text in [
            "Tier 1: crosses no such boundary\nTier 2: N/A\nTier 3: argv is a list",
            "- **Tier 1 (LLM API):** none\n- **Tier 2:**\n- writes are skipped on error\n- T3 — none",
            "Tiers checked: 1, 2 and 3",
            "Tier 1: none\nTier 2: none\nTier 3: unchecked names never reach the shell",
            "Tiers checked: 1 (LLM API), 2 (persistence), 3 (execution)",
            "Tiers 1–3: no boundary is crossed",
            "Categories checked: LLM API, persistence, system execution",
            "Tiers checked:\n1. LLM API: none\n2. Persistence: none\n3. System execution: none",
            "| Tier 1 | none |\n| Tier 2 | none |\n| Tier 3 | none |",
            "Tier 1: none. Tier 2: none. Tier 3: none.",
        ] {
            assert_eq!(accounts(text).map(|tiers| tiers.len()), Ok(3), "{text}");
        }
    }

    #[test]
    fn a_tier_that_is_absent_empty_or_disowned_is_named() {
        for text in [
            "Tier 1: none\nTier 3: none",
            "Tier 1: no LLM call, and no persistence\nTier 3: none",
            "Tier 1: none\nTier 2:\nTier 3: none",
            "Tier 1: none\nTier 2: not checked\nTier 3: none",
            "Tier 1: none\nTier 2: not looked at\nTier 3: none",
            "Tier 1: none\nTier 2: skipped entirely\nTier 3: none",
            "Tier 1: none\nTier 2: TODO later\nTier 3: none",
            "Tier 1: none\nTier 2: unchecked by request\nTier 3: none",
            "Tier 1: none\nTier 2: skipped for time\nTier 3: none",
            "Tiers checked: 1-3\nI did not examine tier 2.",
            "Reviewed: persistence\nLLM API: none\nExecution: only in src/persistence.py",
        ] {
            let reason = accounts(text).unwrap_err();
            assert!(reason.contains("for Tier 2, persistence; give"), "{text}");
        }
        assert!(accounts("All tiers checked.").is_err());
    }

    #[test]
    fn other_labels_for_the_tier_and_the_exploit_are_read() {
        let answer = "VULNERABILITY: a.py:1\nSummary: injection\n**Boundary:** system execution\n";
        assert!(check_claims(&respelled(answer)).is_err());
        let answer = format!("{answer}Attack vector: a name of `; id`\n");
        assert_eq!(check_claims(&respelled(&answer)), Ok(()));
    }
}
