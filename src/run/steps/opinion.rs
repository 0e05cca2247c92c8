//! What agentm has learned about good code, for reviewers' jobs.

use crate::run::workspace::Workspace;

/// A section of a job, or nothing.
pub fn supplement(_workspace: &Workspace) -> String {
    String::new()
}
