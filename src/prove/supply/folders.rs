//! Finds the ignored folders that a project expects to write in. A copy gets them empty.

use std::collections::VecDeque;
use std::path::Path;

use super::ignored::{is_a_store, is_output};
use crate::sys::repo_path::{file_name, join};

const MOST_FOLDERS: usize = 100;
const MOST_ENTRIES_READ: usize = 200;

/// The working folders among git's ignored `entries` and below them, the shallowest first.
pub fn find(root: &Path, entries: &[String]) -> Vec<String> {
    let listed = entries.iter().filter_map(|entry| entry.strip_suffix('/'));
    let mut waiting: VecDeque<String> = listed.map(str::to_owned).collect();
    let mut found = Vec::new();
    while found.len() < MOST_FOLDERS
        && let Some(folder) = waiting.pop_front()
    {
        // An empty `dist` or `shop.egg-info` would pass for the real thing.
        let name = file_name(&folder);
        if name.contains('.') || is_output(name) || is_a_store(root, &folder) {
            continue;
        }
        let inside = root.join(&folder).read_dir().into_iter().flatten();
        for entry in inside.flatten().take(MOST_ENTRIES_READ) {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                waiting.push_back(join(&folder, &entry.file_name().to_string_lossy()));
            }
        }
        found.push(folder);
    }
    found
}
