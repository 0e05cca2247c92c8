//! How many calls a deep review is expected to make, said before it makes any.

use std::fmt;

use serde::Serialize;

/// A scorer takes this many claims in one call.
pub const CLAIMS_A_SCORER: usize = 12;
/// The number of distinct findings that the estimate is for.
const FINDINGS: usize = 10;
/// The prover usually needs a second try for some of them.
const PROVING: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Forecast {
    /// When nothing is found.
    pub least: usize,
    /// With ten distinct findings, all confirmed, of which half have a sibling.
    pub with_ten_findings: usize,
    pub max_calls: Option<u32>,
}

/// The calls that merge, score and refute this many claims.
pub fn verifying(claims: usize) -> usize {
    usize::from(claims > 1) + claims.div_ceil(CLAIMS_A_SCORER) + claims
}

impl Forecast {
    pub fn new(readers: usize, amplifies: bool, fixes: bool, max_calls: Option<u32>) -> Self {
        let amplifying = usize::from(amplifies) * (FINDINGS + verifying(FINDINGS / 2));
        let fixing = usize::from(fixes) * 2 * FINDINGS;
        Self {
            least: readers,
            with_ten_findings: readers + verifying(FINDINGS) + amplifying + PROVING + fixing,
            max_calls,
        }
    }
}

impl fmt::Display for Forecast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (least, with_ten) = (self.least, self.with_ten_findings);
        write!(
            f,
            "Expected model calls: {least} if nothing is found, about {with_ten} with {FINDINGS} findings; "
        )?;
        match self.max_calls {
            Some(limit) => write!(f, "--max-calls stops at {limit}."),
            None => write!(f, "--max-calls sets a limit."),
        }
    }
}
