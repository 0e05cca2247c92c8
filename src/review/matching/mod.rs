//! Whether a finding is one that was seen before: at the same code, and making the same claim.

pub mod anchor;
mod blocks;
mod evidence;
pub mod ledger;
pub mod matcher;
pub mod wording;
