//! Processes, threads, files, paths, text and the debug log.

pub mod fs;
pub mod log;
pub mod paths;
pub mod process;
pub mod reaper;
pub mod repo_path;
pub mod stored;
pub mod text;
pub mod threads;
