//! Which scored claims are worth a refuter, and how they are filed.

use super::angles::{Angle, is_about_the_task};
use super::siblings::is_sibling;
use crate::model::finding::{Axis, Finding, Grade};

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
    pub fn check(self, finding: &Finding, impact: u8) -> Result<(), String> {
        match self {
            Self::Explicit(floor) if impact < floor => {
                Err(format!("impact {impact} is under --min-impact, {floor}"))
            }
            Self::Default(floor) if impact < floor && !passes_under_default(finding) => Err(
                format!("impact {impact} is under this mode's floor, {floor}"),
            ),
            _ => Ok(()),
        }
    }
}

/// These look small one by one, and no other review is likely to catch them.
fn passes_under_default(finding: &Finding) -> bool {
    is_sibling(finding) || Angle::Collateral.made(finding) || Angle::SliceCompleteness.made(finding)
}

/// The less a claim matters, the surer it must be.
pub fn check_confidence(confidence: u8, impact: u8) -> Result<(), String> {
    let needed = match impact {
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

/// 0 for P0, up to 3.
pub fn priority(impact: u8) -> u8 {
    match impact {
        81.. => 0,
        61.. => 1,
        41.. => 2,
        _ => 3,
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
                assert!(check_confidence(needed, impact).is_ok(), "{impact}");
                assert!(check_confidence(needed - 1, impact).is_err(), "{impact}");
                assert_eq!(priority(impact), shown);
            }
        }
    }

    #[test]
    fn some_kinds_pass_under_a_default_floor_and_none_under_an_explicit_one() {
        for kind in ["collateral", "slice-completeness", "sibling:security"] {
            let finding = finding(1, "x", kind);
            assert!(Floor::Default(41).check(&finding, 5).is_ok(), "{kind}");
            assert!(Floor::Explicit(41).check(&finding, 40).is_err(), "{kind}");
        }
        let ordinary = finding(1, "x", "conformance");
        assert!(Floor::Default(41).check(&ordinary, 41).is_ok());
        assert!(Floor::Default(41).check(&ordinary, 40).is_err());
    }
}
