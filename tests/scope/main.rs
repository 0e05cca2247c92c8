//! What a review looks at: targets, bases, the working tree, and the diff that reviewers get.

#[path = "../common/mod.rs"]
mod common;

mod branches;
mod contents;
mod cost;
mod current_work;
mod hiding;
mod limits;
mod paths;
mod pull_requests;
mod settings;
mod snapshot;
mod stacks;
mod stand_ins;
mod support;
mod targets;
mod working_tree;
