//! A saved review.
