//! The answer contract.
