//! A second opinion: material is scrubbed, cut to size, sent to another model, and the answers
//! are checked and merged. It ends in an [`Opinion`] or a [`Degraded`], never in silence.

mod answer;
mod blocks;
mod degraded;
mod diff;
#[cfg(test)]
mod fuzz;
mod header;
mod opinion;
mod parts;
mod request;
mod reviewer;

pub use blocks::holds_work;
pub use degraded::{Degraded, SANDBOX_REMEDY};
pub use opinion::Opinion;
pub use request::{Spent, consult};
pub use reviewer::Reviewer;

/// The most material that is read, whatever the ceiling on one call.
pub const MAX_MATERIAL_BYTES: usize = 32 << 20;
