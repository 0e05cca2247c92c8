//! The flags that add auditors to a review.

use crate::run::steps::audits::Audits;

#[derive(Debug, clap::Args)]
#[group(id = "audit-flags")]
pub struct Flags {}

impl Flags {
    pub fn audits(&self) -> Audits {
        Audits::default()
    }
}
