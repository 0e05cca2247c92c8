//! Everything that the prompts, the manual and the manifests name really exists.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/host.rs"]
mod host;
mod layers;

mod commands;
mod frontmatter;
mod links;
mod manifests;
mod pages;
mod workflow;
