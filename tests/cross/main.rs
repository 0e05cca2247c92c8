//! Second opinions: the `cross-review` binary, the vendors' programs, and their place in a review.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/host.rs"]
mod host;

mod agy;
mod answers;
mod input;
mod mocks;
mod programs;
mod real_clis;
mod splitting;
mod support;
