//! Stretches of work that recipes share.

pub mod audits;
pub mod checks;
pub mod dismissals;
pub mod opinion;
pub mod proofs;
pub mod reruns;
pub mod reviewers;
pub mod second_opinion;
