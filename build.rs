//! Gathers the plugin's files in one folder, for `gainsay install` to embed.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const PARTS: [&str; 8] = [
    ".claude-plugin",
    "LICENSE",
    "agents",
    "commands",
    "hooks",
    "plugin",
    "scripts/cross-review.sh",
    "skills",
];

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join("plugin");
    if out.exists() {
        fs::remove_dir_all(&out)?;
    }
    for part in PARTS {
        if !Path::new(part).exists() {
            // Watching a missing path would rebuild the crate every time.
            println!("cargo::rerun-if-changed=src");
            continue;
        }
        println!("cargo::rerun-if-changed={part}");
        copy(Path::new(part), &out.join(part))?;
    }
    Ok(())
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() {
        fs::create_dir_all(to.parent().unwrap_or(to))?;
        return fs::copy(from, to).map(drop);
    }
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        if !is_litter(&name.to_string_lossy()) {
            copy(&from.join(&name), &to.join(&name))?;
        }
    }
    Ok(())
}

/// What editors, file managers and Python leave behind.
fn is_litter(name: &str) -> bool {
    name.starts_with('.') || name.ends_with('~') || name == "__pycache__"
}
