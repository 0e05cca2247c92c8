//! Reads the artifact and the contract out of one text, and keeps the claim from going with them.

use anyhow::{Result, bail};

use crate::contract::fields::label_of;

/// Past this a reviewer no longer weighs every line.
pub const MAX_ARTIFACT_BYTES: usize = 256 << 10;
pub const MAX_CONTRACT_BYTES: usize = 64 << 10;

const PRIVATE: [&str; 3] = ["claim", "reasoning", "my reasoning"];
const KEEP_IT: &str = "the claim and the reasoning stay with you, or the reviewer would only agree \
                       with them; hand over just the artifact and the contract";

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Handover {
    /// What comes before any `=== contract` or `=== artifact` line.
    pub unmarked: Option<String>,
    pub contract: Option<String>,
    pub artifact: Option<String>,
}

impl Handover {
    /// Each marker counts once, so an artifact that comes last may hold either as its own text.
    pub fn parse(text: &str) -> Result<Self> {
        let mut parts = [Some(String::new()), None, None];
        let mut open = 0;
        for line in text.lines() {
            let marker = line.trim().strip_prefix("===");
            let marker = marker.map(|name| name.trim_matches(['=', ' ', ':']).to_lowercase());
            match marker.as_deref() {
                Some("contract") if parts[1].is_none() => open = 1,
                Some("artifact") if parts[2].is_none() => open = 2,
                Some(name) if PRIVATE.contains(&name) => bail!(KEEP_IT),
                _ => {
                    *parts[open].get_or_insert_default() += &format!("{line}\n");
                    continue;
                }
            }
            parts[open] = Some(String::new());
        }
        let [unmarked, contract, artifact] = parts;
        Ok(Self {
            unmarked: unmarked.filter(|text| !text.trim().is_empty()),
            contract,
            artifact,
        })
    }
}

/// Fails if a line is labelled `CLAIM:` or `REASONING:`. Only capitals count, since code may have a
/// field named `claim`.
pub fn refuse_a_claim(text: &str) -> Result<()> {
    let is_claim = |line: &str| {
        let label = label_of(line).map(|(label, _)| label);
        label
            .is_some_and(|label| PRIVATE.contains(&&*label) && line.contains(&label.to_uppercase()))
    };
    if text.lines().any(is_claim) {
        bail!(KEEP_IT);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_are_read_in_any_dress_and_only_once() {
        let read = Handover::parse("\n ===Contract ===\nfast\n=== ARTIFACT\na\n=== contract\n");
        let expected = Handover {
            unmarked: None,
            contract: Some("fast\n".into()),
            artifact: Some("a\n=== contract\n".into()),
        };
        assert_eq!(read.unwrap(), expected);
    }

    #[test]
    fn a_labelled_claim_is_refused_and_a_field_of_that_name_is_not() {
        assert!(Handover::parse("=== claim\nit is safe").is_err());
        assert!(refuse_a_claim("x\n**CLAIM:** it is safe").is_err());
        assert!(refuse_a_claim("    claim: Claim,").is_ok());
    }
}
