//! Where things live on the user's machine.

use std::path::{Path, PathBuf};

/// A variable's value as a path; an empty one counts as unset.
pub fn from_env(name: &str) -> Option<PathBuf> {
    let value = std::env::var_os(name)?;
    (!value.is_empty()).then(|| value.into())
}

pub fn home() -> Option<PathBuf> {
    from_env("HOME").or_else(std::env::home_dir)
}

/// gainsay's folder under an XDG base folder, such as `("XDG_STATE_HOME", ".local/state")`.
pub fn xdg(variable: &str, under_home: &str) -> Option<PathBuf> {
    let chosen = from_env(variable).filter(|dir| dir.is_absolute());
    let base = chosen.or_else(|| Some(home()?.join(under_home)))?;
    Some(base.join("gainsay"))
}

pub fn user_settings() -> Option<PathBuf> {
    Some(xdg("XDG_CONFIG_HOME", ".config")?.join("config.toml"))
}

pub fn claude_config() -> Option<PathBuf> {
    from_env("CLAUDE_CONFIG_DIR").or_else(|| Some(home()?.join(".claude")))
}

/// The folder Claude Code keeps for the project at `root`, which must be a real path.
pub fn claude_project(root: &Path) -> Option<PathBuf> {
    let name = project_name(&root.to_string_lossy());
    Some(claude_config()?.join("projects").join(name))
}

/// Claude Code's own naming rule, which works on UTF-16 units.
fn project_name(path: &str) -> String {
    const LONGEST: usize = 200;
    let plain = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
    let units = path.encode_utf16();
    let name: String = units.map(|u| plain(u).map_or('-', char::from)).collect();
    if name.len() <= LONGEST {
        return name;
    }
    let step = |hash: i32, unit: u16| hash.wrapping_mul(31).wrapping_add(unit.into());
    let hash = path.encode_utf16().fold(0, step).unsigned_abs();
    let quotients = std::iter::successors(Some(hash), |n| Some(n / 36).filter(|&n| n > 0));
    let digits: Vec<char> = quotients
        .flat_map(|n| char::from_digit(n % 36, 36))
        .collect();
    format!(
        "{}-{}",
        &name[..LONGEST],
        String::from_iter(digits.iter().rev())
    )
}

#[cfg(test)]
mod tests {
    use super::project_name;

    #[test]
    fn project_names_follow_the_host() {
        assert_eq!(project_name("/home/dev/café 😀"), "-home-dev-caf----");
        let long = project_name(&format!("/{}", "a".repeat(250)));
        assert_eq!(long, format!("-{}-feo44x", "a".repeat(199)));
    }
}
