//! Second opinions: the `cross-review` binary, the vendors' programs, and their place in a review.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/coordinator.rs"]
mod coordinator;
#[path = "../common/host.rs"]
mod host;
#[path = "../common/pager.rs"]
mod pager;

mod agy;
mod answers;
mod confinement;
mod doctor;
mod hooks;
mod in_claude_code;
mod in_reviews;
mod input;
mod mocks;
mod models;
mod programs;
mod real_clis;
mod splitting;
mod support;
