//! The flags that add auditors to a review.

use clap::ArgGroup;

use crate::run::steps::audits::Audits;

#[derive(Debug, clap::Args)]
#[group(id = "audit-flags")]
#[command(group(ArgGroup::new("auditors").args(["security_audit", "test_audit"]).multiple(true)))]
pub struct Flags {
    /// Add the security auditor: threats at the LLM API, persistence and system execution
    #[arg(long, overrides_with = "security_audit")]
    security_audit: bool,

    /// Add the test engineer, after up to five minutes of finding the hunks that no test notices
    #[arg(long, overrides_with = "test_audit")]
    test_audit: bool,

    /// Run only those audits, without the adversarial reviewer
    #[arg(long, requires = "auditors", overrides_with = "audit_only")]
    audit_only: bool,
}

impl Flags {
    pub fn audits(&self) -> Audits {
        Audits {
            security: self.security_audit,
            tests: self.test_audit,
            only: self.audit_only,
        }
    }
}
