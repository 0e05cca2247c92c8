//! The only reader of models' text: findings, all-clears, and the records of other forms.
//!
//! [`answer`] reads an answer into claims or an all-clear and knows nothing of the code.
//! [`judge`] then places each claim with [`locate`], or works out what the all-clear covers.
//! [`records`] reads any other form that a job dictates.

mod admission;
pub mod all_clear;
pub mod answer;
mod blocks;
mod citation;
mod claims;
mod code;
mod coverage;
pub mod fields;
mod finding;
mod header;
mod judge;
mod listing;
mod locate;
mod paths;
mod quote;
pub mod records;
mod repair;
mod scattered;
mod test_file;
#[cfg(test)]
mod tests;
mod write;

pub use citation::{Citation, is_quote};
pub use code::{Code, DiffOnly};
pub use judge::{
    Asked, Judgement, Standing, cannot_review, check_answer, check_form, judge, judge_answer,
};
pub use locate::locate_exactly;
pub use write::{write_all_clear, write_findings};

/// A longer answer breaks the contract unread.
pub const MAX_ANSWER_BYTES: usize = 1 << 20;

/// Findings past this many in one answer are dropped with a reason.
const MAX_FINDINGS: usize = 1_000;

/// The text of `plugin/NAME.md`, followed by the blank line that ends a section of a job.
macro_rules! prompt {
    ($name:literal) => {
        concat!(
            include_str!(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/plugin/",
                $name,
                ".md"
            )),
            "\n"
        )
    };
}
pub(crate) use prompt;
