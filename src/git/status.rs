//! Reads `git status --porcelain=v2 -z`: where the working tree differs from the index.

use super::repo::records;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    /// The index already has what the working tree has.
    Staged,
    Edited,
    Removed,
    Untracked,
    Ignored,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Difference {
    /// An untracked repository's ends in `/`.
    pub raw_path: Vec<u8>,
    pub state: State,
    /// A submodule with uncommitted work of its own.
    pub dirty_inside: bool,
}

/// `None` if a record is not as `--no-renames` prints them.
pub(super) fn parse(output: &[u8]) -> Option<Vec<Difference>> {
    let entries = records(output).filter(|record| !record.starts_with(b"#"));
    entries.map(difference).collect()
}

fn difference(record: &[u8]) -> Option<Difference> {
    let (field_count, worktree_mode) = match record.first()? {
        b'1' => (9, 5),
        b'u' => (11, 6),
        b'?' => return outside_index(record, State::Untracked),
        b'!' => return outside_index(record, State::Ignored),
        _ => return None,
    };
    let fields: Vec<&[u8]> = record.splitn(field_count, |&byte| byte == b' ').collect();
    let raw_path = fields.get(field_count - 1)?.to_vec();
    let state = match (fields[1], fields[worktree_mode]) {
        ([_, b'.'], _) => State::Staged,
        (_, b"000000") => State::Removed,
        _ => State::Edited,
    };
    let dirty_inside = matches!(fields[2], [b'S', _, b'M', _] | [b'S', _, _, b'U']);
    Some(Difference {
        raw_path,
        state,
        dirty_inside,
    })
}

fn outside_index(record: &[u8], state: State) -> Option<Difference> {
    Some(Difference {
        raw_path: record.get(2..)?.to_vec(),
        state,
        dirty_inside: false,
    })
}

/// The untracked and ignored files among `differences`. An ignored folder is one entry, and no file.
pub(super) fn outside_index_files(differences: &[Difference]) -> Vec<String> {
    let mut files = Vec::new();
    for found in differences {
        if matches!(found.state, State::Untracked | State::Ignored)
            && !found.raw_path.ends_with(b"/")
        {
            files.push(String::from_utf8_lossy(&found.raw_path).into_owned());
        }
    }
    files
}

/// The folders that git warned it could not look into.
pub(super) fn unreadable_folders(stderr: &str) -> impl Iterator<Item = &str> {
    stderr.lines().filter_map(|line| {
        let rest = line.strip_prefix("warning: could not open directory '")?;
        Some(rest.rsplit_once("': ")?.0)
    })
}
