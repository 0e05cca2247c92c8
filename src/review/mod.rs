//! The pure decisions of a review: what a reviewer is shown, and what the answers add up to.

pub mod audits;
pub mod conventions;
pub mod debate;
pub mod deep;
pub mod doubt;
pub mod fingerprints;
pub mod known_secrets;
pub mod matching;
pub mod material;
pub mod outcome;
pub mod roles;
pub mod simplify;
pub mod split;
