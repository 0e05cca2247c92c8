//! Gathers the plugin's files in one folder, for `gainsay install` to embed, names the build, and
//! says how the hook is linked.

use std::hash::{DefaultHasher, Hasher};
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
        println!("cargo::rerun-if-changed={part}");
        copy(Path::new(part), &out.join(part))?;
    }
    let mut build = DefaultHasher::new();
    println!("cargo::rerun-if-changed=src");
    hash(Path::new("src"), &mut build)?;
    hash(&out, &mut build)?;
    println!("cargo::rustc-env=GAINSAY_BUILD={:016x}", build.finish());
    link_hook_at_a_fixed_address();
    Ok(())
}

/// Feeds `hasher` every file under `path`, in a fixed order.
fn hash(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        hasher.write(&fs::read(path)?);
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?.collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| !is_litter(&entry.file_name().to_string_lossy()));
    entries.sort_by_key(fs::DirEntry::file_name);
    entries
        .iter()
        .try_for_each(|entry| hash(&entry.path(), hasher))
}

/// The hook starts on every tool call, and would spend a third of its time relocating itself.
fn link_hook_at_a_fixed_address() {
    let setting = |name| env::var(name).unwrap_or_default();
    if !setting("TARGET").ends_with("-linux-gnu") {
        return;
    }
    println!("cargo::rustc-link-arg-bin=evidence-tracker=-no-pie");
    if setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bin=evidence-tracker=-static");
    }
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
