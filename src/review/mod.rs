//! The pure decisions of a review: what a reviewer is shown, and what the answers add up to.

pub mod conventions;
pub mod edit;
pub mod fingerprints;
pub mod known_secrets;
pub mod matching;
pub mod material;
pub mod outcome;
pub mod rank;
pub mod roles;
pub mod split;
