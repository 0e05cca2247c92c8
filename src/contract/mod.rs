//! The answer contract: reading what a model said, and checking it against the code.
//!
//! [`answer`] reads an answer into claims or an all-clear and knows nothing of the code.
//! [`judge`] then places each claim with [`locate`], or works out what the all-clear covers.

mod admission;
pub mod all_clear;
pub mod answer;
pub mod blocks;
pub mod citation;
mod code;
mod coverage;
pub mod fields;
mod header;
mod judge;
mod listing;
mod locate;
mod paths;
mod quote;
mod test_file;
#[cfg(test)]
mod tests;
mod write;

pub use code::{Code, DiffOnly};
pub use judge::{Asked, Judgement, Standing, check_form, judge};
pub use locate::locate;
pub use write::{write_all_clear, write_findings};

/// A longer answer breaks the contract unread.
pub const MAX_ANSWER_BYTES: usize = 1 << 20;

/// Findings past this many in one answer are dropped with a reason.
const MAX_FINDINGS: usize = 1_000;

/// A pattern that is part of the source, compiled on first use.
macro_rules! pattern {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(&$pattern).expect("a valid pattern"));
        &*COMPILED
    }};
}
use pattern;
