//! Which scored claims are worth a refuter, and how they are filed.

use super::angles::{Angle, is_about_the_task};
use super::scores::Score;
use super::siblings::is_sibling;
use crate::model::finding::{Axis, Finding, Grade, Priority};

/// The least impact that is reported.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Floor {
    /// The mode's own, which some kinds of finding pass under.
    Default(u8),
    /// `--min-impact`, which none does.
    Explicit(u8),
}

impl Floor {
    pub fn impact(self) -> u8 {
        match self {
            Self::Default(impact) | Self::Explicit(impact) => impact,
        }
    }

    /// Why the claim matters too little, if it does.
    pub fn check(self, finding: &Finding, score: &Score) -> Result<(), String> {
        let impact = score.impact;
        match self {
            Self::Explicit(floor) if impact < floor => {
                Err(format!("impact {impact} is under --min-impact, {floor}"))
            }
            Self::Default(floor) if impact < floor && !passes_under_default(finding, score) => Err(
                format!("impact {impact} is under this mode's floor, {floor}"),
            ),
            _ => Ok(()),
        }
    }
}

/// Returns true for the kinds of finding that look small one by one, and that neither tests nor
/// another review are likely to catch.
fn passes_under_default(finding: &Finding, score: &Score) -> bool {
    score.is_latent
        || finding.category == Angle::Concurrency.name()
        || is_sibling(finding)
        || Angle::Collateral.made(finding)
        || Angle::SliceCompleteness.made(finding)
}

/// Says why a claim is too doubtful, if it is. The less it matters, the surer it must be. A race or
/// a trap cannot be followed to a failure that happens today, so a likely one goes to a refuter.
pub fn check_confidence(confidence: u8, score: &Score) -> Result<(), String> {
    let impact = score.impact;
    let needed = match impact {
        _ if score.is_latent => 50,
        81.. => 50,
        61.. => 65,
        41.. => 75,
        21.. => 85,
        _ => 95,
    };
    if confidence < needed {
        return Err(format!(
            "confidence {confidence} is under the {needed} that impact {impact} needs"
        ));
    }
    Ok(())
}

pub fn priority(impact: u8) -> Priority {
    match impact {
        81.. => Priority::P0,
        61.. => Priority::P1,
        41.. => Priority::P2,
        _ => Priority::P3,
    }
}

pub fn grade(finding: &Finding, confidence: u8, impact: u8) -> Grade {
    let axis = if is_sibling(finding) {
        Axis::Siblings
    } else if is_about_the_task(finding) {
        Axis::Spec
    } else {
        Axis::Standards
    };
    Grade {
        axis,
        confidence,
        impact,
    }
}

#[cfg(test)]
mod tests {
    use super::super::specimens::finding;
    use super::*;

    fn scored(impact: u8) -> Score {
        Score {
            confidence: 100,
            impact,
            is_latent: false,
            excuse: None,
            reason: None,
        }
    }

    #[test]
    fn each_band_of_impact_has_its_confidence_and_priority() {
        let bands = [
            (81, 100, 50, 0),
            (61, 80, 65, 1),
            (41, 60, 75, 2),
            (21, 40, 85, 3),
            (0, 20, 95, 3),
        ];
        for (from, to, needed, shown) in bands {
            for impact in from..=to {
                assert!(
                    check_confidence(needed, &scored(impact)).is_ok(),
                    "{impact}"
                );
                assert!(
                    check_confidence(needed - 1, &scored(impact)).is_err(),
                    "{impact}"
                );
                assert_eq!(priority(impact).label(), format!("P{shown}"));
            }
        }
    }

    #[test]
    fn some_kinds_pass_under_a_default_floor_and_none_under_an_explicit_one() {
        for kind in ["collateral", "slice-completeness", "sibling:security"] {
            let finding = finding(1, "x", kind);
            assert!(
                Floor::Default(41).check(&finding, &scored(5)).is_ok(),
                "{kind}"
            );
            assert!(
                Floor::Explicit(41).check(&finding, &scored(40)).is_err(),
                "{kind}"
            );
        }
        let ordinary = finding(1, "x", "conformance");
        assert!(Floor::Default(41).check(&ordinary, &scored(41)).is_ok());
        assert!(Floor::Default(41).check(&ordinary, &scored(40)).is_err());
    }
}
