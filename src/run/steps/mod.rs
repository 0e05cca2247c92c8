//! Stretches of work that recipes share.

pub mod checks;
pub mod proofs;
pub mod reviewers;
pub mod second_opinion;
