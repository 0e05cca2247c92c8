//! Processes, files, paths and text: the only layer that knows the operating system.

pub mod fs;
pub mod paths;
pub mod process;
pub mod reaper;
pub mod repo_path;
pub mod stored;
pub mod text;
