//! Which git checkout a file is in, told from `.git` without starting git.

use std::fs;
use std::path::{Path, PathBuf};

use super::files;
use crate::sys::{paths, repo_path};

/// The top of the checkout that holds `path`. Links inside the checkout are not followed, and a
/// repository of dotfiles in the home folder is no checkout.
pub fn top_of(path: &Path) -> Option<PathBuf> {
    let path = repo_path::tidy(path);
    let top = path.ancestors().find(|dir| dir.join(".git").exists())?;
    (Some(top) != paths::home().as_deref()).then(|| files::real(top))
}

pub fn is_linked_worktree(top: &Path) -> bool {
    main_git_folder(top).is_some()
}

/// Whether two checkouts are worktrees of one repository.
pub fn are_related(one: &Path, other: &Path) -> bool {
    let repository = |top: &Path| files::real(&main_git_folder(top).unwrap_or(top.join(".git")));
    repository(one) == repository(other)
}

/// The repository that the linked worktree at `top` belongs to.
fn main_git_folder(top: &Path) -> Option<PathBuf> {
    let pointer = fs::read_to_string(top.join(".git")).ok()?;
    let (main, _) = pointer
        .strip_prefix("gitdir:")?
        .rsplit_once("/worktrees/")?;
    Some(top.join(main.trim_start()))
}
