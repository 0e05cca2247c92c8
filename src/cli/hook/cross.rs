//! Holds the second-opinion agent to its one task.

use anyhow::Result;

use super::event::{Event, Reply};

/// `None` for an event that is not about that agent.
pub fn intercept(_event: &Event) -> Result<Option<Reply>> {
    Ok(None)
}
