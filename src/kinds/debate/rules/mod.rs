//! The debate's rules: what each side may say, and what the argument adds up to.

pub mod attack;
pub mod defence;
pub mod synthesis;
pub mod tokens;
