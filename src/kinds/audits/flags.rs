//! The flags that add auditors to a review.

use anyhow::Result;
use clap::ArgGroup;

use super::Audits;
use crate::git::Repo;
use crate::run::kind::{Asked, Choose, Chosen, TaskLookup};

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

impl Choose for Flags {
    fn choose(&self, repo: &Repo, asked: &Asked) -> Result<Option<Chosen>> {
        if !self.security_audit && !self.test_audit {
            return Ok(None);
        }
        let audits = Audits {
            security: self.security_audit,
            tests: self.test_audit,
            only: self.audit_only,
        };
        Ok(Some(Chosen {
            task: TaskLookup::WhenNeeded,
            ..Chosen::new(repo.resolve(&asked.target)?, &audits)
        }))
    }
}
