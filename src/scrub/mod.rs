//! Masks secrets and personal data.
