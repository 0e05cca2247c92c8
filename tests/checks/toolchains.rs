//! The binary with real test runners within its reach.

#[allow(dead_code, reason = "the tests of proofs use the rest")]
#[path = "../prove/support.rs"]
mod support;

use crate::common::{Project, Ran, run};

pub fn gainsay(project: &Project, args: &[&str]) -> Ran {
    run(support::gainsay(project).args(args), "")
}
