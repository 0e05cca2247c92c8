//! Each built-in runner, in the pinned and the current versions that `scripts/install-toolchains`
//! installs; and what `gainsay doctor` says of a project's tests.

#[path = "../common/mod.rs"]
mod common;

mod cargo;
mod command;
mod ctest;
mod doctor;
mod javascript;
mod jvm;
mod python;
mod ruby;
mod settings;
mod support;
