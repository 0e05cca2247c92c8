//! Finds the virtual environment that Poetry, Pipenv or virtualenvwrapper keeps for a project,
//! outside it. None of them is started, since a project's files can make them run its code.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_URL_SAFE, Engine};
use sha2::{Digest, Sha256};

use crate::sys::{fs, paths};

/// The environment that was made for the project in the folder `project`. Of several, the newest.
pub fn environment_of(project: &Path) -> Option<PathBuf> {
    let project = project.canonicalize().ok()?;
    let digest = Sha256::digest(project.as_os_str().as_bytes());
    let poetrys_mark = format!("-{}-py", BASE64_URL_SAFE.encode(&digest[..6]));
    let is_its_own = |environment: &PathBuf| {
        let owner = fs::read_text(&environment.join(".project"), 4096);
        environment.to_string_lossy().contains(&poetrys_mark)
            || owner.is_ok_and(|owner| Path::new(owner.trim()) == project)
    };
    let entries = homes().flat_map(|home| home.read_dir()).flatten().flatten();
    let found = entries.map(|entry| entry.path()).filter(is_its_own);
    found.max_by_key(|environment| environment.metadata().and_then(|m| m.modified()).ok())
}

fn homes() -> impl Iterator<Item = PathBuf> {
    let chosen = [
        ("POETRY_VIRTUALENVS_PATH", ""),
        ("POETRY_CACHE_DIR", "virtualenvs"),
        ("XDG_CACHE_HOME", "pypoetry/virtualenvs"),
        ("HOME", ".cache/pypoetry/virtualenvs"),
        ("HOME", "Library/Caches/pypoetry/virtualenvs"),
        ("WORKON_HOME", ""),
        ("XDG_DATA_HOME", "virtualenvs"),
        ("HOME", ".local/share/virtualenvs"),
        ("HOME", ".virtualenvs"),
    ];
    let homes = chosen.into_iter();
    let homes = homes.filter_map(|(variable, below)| Some(paths::from_env(variable)?.join(below)));
    homes.filter(|home| home.is_absolute())
}
