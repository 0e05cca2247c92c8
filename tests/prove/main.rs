//! Findings' tests, run by the real toolchains that `scripts/install-toolchains` puts in `.tools/`.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/pager.rs"]
mod pager;

mod cargo;
mod command;
mod engine;
mod go;
mod node;
mod prover;
mod python;
mod rule;
mod sandbox;
mod supply;
mod support;
