//! Pure decisions of a review.

pub mod split;
