//! Finds gainsay's three binaries, and asks programs for their versions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::sys::process::Cmd;

pub const BINARIES: [&str; 3] = ["gainsay", "cross-review", "evidence-tracker"];

/// The remedy for a binary that is missing or from another release.
pub const REINSTALL: &str =
    "run `cargo install --locked --path .` in gainsay's source folder, then `gainsay install`";

/// The absolute path of each of [`BINARIES`] that was found.
pub type Binaries = BTreeMap<&'static str, PathBuf>;

/// The running binary and its fellows, which are looked for beside it before on `PATH`.
pub fn binaries() -> Result<Binaries> {
    let own = std::env::current_exe().context("could not tell where gainsay is")?;
    let find = |name| match name {
        "gainsay" => Some(own.clone()),
        _ => which::which(own.with_file_name(name))
            .ok()
            .or_else(|| on_path(name)),
    };
    let found = BINARIES
        .into_iter()
        .filter_map(|name| Some((name, find(name)?)));
    Ok(found.collect())
}

/// A relative folder on `PATH` is skipped, since it would be the project's.
pub fn on_path(name: &str) -> Option<PathBuf> {
    which::which_all_global(name)
        .ok()?
        .find(|path| path.is_absolute())
}

/// The first word of `program --version` that starts with a digit.
pub fn version_of(program: &Path) -> Result<String> {
    let shown = program.display();
    let command = Cmd::new(program, Duration::from_secs(20)).arg("--version");
    let finished = command.contained().run();
    let finished = finished.with_context(|| format!("could not run {shown}"))?;
    ensure!(
        finished.succeeded(),
        "`{shown} --version` {}",
        finished.ending
    );
    let said = finished.stdout_text();
    let mut words = said.split_whitespace();
    let version = words.find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    Ok(version
        .with_context(|| format!("{shown} gave no version"))?
        .to_owned())
}

/// Compares leading numbers alone, so `2.39.5.windows.1` and `2.39.0-rc1` both reach `2.39`.
pub fn at_least(version: &str, oldest: &str) -> bool {
    let numbers = |text: &str| -> Vec<u64> {
        let parts = text.split(|c: char| !c.is_ascii_digit());
        parts.map_while(|part| part.parse().ok()).collect()
    };
    numbers(version) >= numbers(oldest)
}

#[cfg(test)]
mod tests {
    use super::at_least;

    #[test]
    fn versions_compare_by_number() {
        for version in ["2.39", "2.39.0-rc1", "2.39.5.windows.1", "2.100.0", "3.0"] {
            assert!(at_least(version, "2.39"), "{version}");
        }
        for version in ["2.38.9", "2.4.0", "1.99", "unknown"] {
            assert!(!at_least(version, "2.39"), "{version}");
        }
    }
}
