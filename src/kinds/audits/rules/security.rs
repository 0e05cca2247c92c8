//! The security audit's rules: a finding has a tier and an exploit, and an all-clear accounts for
//! all three tiers.

use anyhow::Result;

use super::Ground;
use crate::contract::answer::{Answer, Claim};
use crate::contract::fields::{field_of, says_none};
use crate::contract::records::{Form, Record, choice};
use crate::contract::{Citation, Code, Judgement};
use crate::model::claim::{DropReason, Kind};

/// An all-clear's line for each tier, by its number or by its name.
pub const FORM: Form = Form {
    headers: &[
        (TIERS[0], &["llm api", "the llm api"]),
        (TIERS[1], &["persistence"]),
        (TIERS[2], &["system execution"]),
        ("tier", &["tier"]),
    ],
    fields: &[],
};

/// Of the places that one account cites, this many are looked up.
const MOST_PLACES: usize = 10;

/// In the order they are audited.
const TIERS: [&str; 3] = [
    "Tier 1, the LLM API",
    "Tier 2, persistence",
    "Tier 3, system execution",
];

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
    let says_nothing = judgement.findings.is_empty() && judgement.cannot_review.is_none();
    match first_fault.filter(|_| says_nothing) {
        Some(fault) => Err(format!("no finding in the answer stands: {fault}")),
        None => Ok(()),
    }
}

/// [`hold_findings`] for when there is no code to place them in, so none can be dropped.
pub fn check_claims(answer: &Answer) -> Result<(), String> {
    let lacking = |claim: &Claim| match claim {
        Claim::Cited(cited) => fault(
            cited.tier,
            cited.reproducer.is_some() || cited.test.is_some(),
        ),
        Claim::Test(_) => fault(None, true),
    };
    match answer.claims.iter().find_map(lacking) {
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

/// Returns what an all-clear says of each tier. The inner error names the tiers that it does not
/// account for. With no `code`, a cited line is taken to exist.
pub fn account(answer: &Answer, code: Option<&dyn Code>) -> Result<Result<Vec<Ground>, String>> {
    let (mut grounds, mut missing) = (Vec::new(), Vec::new());
    for (number, tier) in (1..).zip(TIERS) {
        let is_about_it = |record: &&Record| {
            record.name == tier || (record.name == "tier" && record.number == Some(number))
        };
        let records = answer.records.iter().filter(is_about_it);
        let accounts: Vec<String> = records.map(words_of).collect();
        let mut holds = !accounts.is_empty();
        for account in &accounts {
            holds &= is_an_account(account, code)?;
        }
        match holds {
            true => grounds.push(Ground {
                subject: tier.to_owned(),
                evidence: accounts.join("; "),
            }),
            false => missing.push(tier),
        }
    }
    if missing.is_empty() {
        return Ok(Ok(grounds));
    }
    Ok(Err(format!(
        "the all-clear does not account for {}; give each of the three tiers a line that says \
         either `crosses no such boundary`, or what makes it safe with the `path:line` that shows it",
        missing.join("; nor for ")
    )))
}

/// Returns a tier's account, without a name that repeats its number: "Tier 2 - persistence: …".
fn words_of(record: &Record) -> String {
    let words = record.items().join(" ");
    match field_of(&words, FORM.headers) {
        Some((_, account)) => account.to_owned(),
        None => words,
    }
}

/// Returns true if the words say that the boundary is not crossed, or cite a line that exists.
fn is_an_account(words: &str, code: Option<&dyn Code>) -> Result<bool> {
    let closed = [("crosses no such boundary", true), ("not checked", false)];
    if let Some(holds) = choice(words, &closed).or(says_none(words).then_some(true)) {
        return Ok(holds);
    }
    // The whole is tried too, for a path with a space in it.
    let places = words.split_whitespace().chain([words]).map(Citation::parse);
    for place in places
        .filter(|place| place.number().is_some())
        .take(MOST_PLACES)
    {
        let exists = match code {
            Some(code) => place.locate("", code)?.is_ok(),
            None => true,
        };
        if exists {
            return Ok(true);
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accounts(text: &str) -> Result<Vec<Ground>, String> {
        account(&Answer::parse_with(text, &FORM), None).unwrap()
    }

    #[test]
    fn a_tier_is_named_by_its_number_or_its_name() {
        for text in [
            "Tier 1: crosses no such boundary\nTier 2: N/A\nTier 3: argv is a list (a.py:3)",
            "- **Tier 1 (LLM API):** none\n- **Tier 2:**\n  - renamed at `a.py:9`\n- Tier 3 — none",
            "LLM API: none\nTier 2 - persistence: none\nSystem execution: Crosses no such boundary.",
        ] {
            assert_eq!(accounts(text).map(|tiers| tiers.len()), Ok(3), "{text}");
        }
    }

    #[test]
    fn a_tier_with_neither_the_set_words_nor_a_place_is_named() {
        for second in [
            "",
            "Tier 2:",
            "Tier 2: not checked (a.py:3)",
            "Tier 2: I ran out of time",
            "Tier 2: none\nPersistence: not checked",
        ] {
            let reason = accounts(&format!("Tier 1: none\n{second}\nTier 3: none")).unwrap_err();
            assert!(reason.contains("for Tier 2, persistence; give"), "{second}");
        }
        assert!(accounts("All tiers checked.").is_err());
    }

    #[test]
    fn the_example_in_the_job_reads_back() {
        let blocks: Vec<&str> = crate::contract::prompt!("security-audit")
            .split("```")
            .collect();
        assert_eq!(check_claims(&Answer::parse_with(blocks[1], &FORM)), Ok(()));
        assert_eq!(accounts(blocks[3]).map(|tiers| tiers.len()), Ok(3));
    }
}
