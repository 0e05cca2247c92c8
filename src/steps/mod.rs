//! Stretches of work that several kinds of review share.

pub mod checks;
pub mod closing;
pub mod dismissals;
pub mod opinion;
pub mod proofs;
pub mod prover;
pub mod reruns;
pub mod reviewers;
mod runner_note;
pub mod second_opinion;
pub mod untested;
