//! The pure decisions of a deep review: which angles read a change, how each role's answer is read,
//! and which claims get through.

pub mod angles;
pub mod claims;
pub mod conclusion;
pub mod excuses;
pub mod forecast;
mod form;
pub mod gate;
pub mod merge;
pub mod mode;
pub mod patch;
pub mod place;
pub mod refutation;
pub mod scores;
pub mod showing;
pub mod siblings;
#[cfg(test)]
mod specimens;
pub mod tickets;
