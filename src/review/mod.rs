//! Pure decisions of a review.
