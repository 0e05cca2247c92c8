//! Passes a project's toolchain versions to version managers as plain names, so that they need not
//! read its files, where a "version" can be the path of a program.

use std::path::Path;

use crate::sys::{fs, paths};

const MAX_READ: usize = 64 << 10;

/// A tool's own version file, its names in `.tool-versions`, and the variables that choose it.
const TOOLS: [(&str, &[&str], [&str; 3]); 4] = [
    (
        ".python-version",
        &["python"],
        [
            "PYENV_VERSION",
            "ASDF_PYTHON_VERSION",
            "MISE_PYTHON_VERSION",
        ],
    ),
    (
        ".node-version",
        &["nodejs", "node"],
        ["NODENV_VERSION", "ASDF_NODEJS_VERSION", "MISE_NODE_VERSION"],
    ),
    (
        ".go-version",
        &["golang", "go"],
        ["GOENV_VERSION", "ASDF_GOLANG_VERSION", "MISE_GO_VERSION"],
    ),
    (
        ".ruby-version",
        &["ruby"],
        ["RBENV_VERSION", "ASDF_RUBY_VERSION", "MISE_RUBY_VERSION"],
    ),
];

/// The variables for what the checkout at `root` pins, but for those the user has set.
pub fn variables(root: &Path) -> Vec<(&'static str, String)> {
    let read = |name: &str| {
        let path = Some(root.join(name)).filter(|path| path.is_file());
        path.and_then(|path| fs::read_text(&path, MAX_READ).ok())
            .unwrap_or_default()
    };
    let listed = read(".tool-versions");
    let mut variables = Vec::new();
    for (file, names, [own, asdf, mise]) in TOOLS {
        let text = read(file);
        let alone = text.split_whitespace().next();
        let in_list = listed.lines().find_map(|line| {
            let mut words = line.split_whitespace();
            names.contains(&words.next()?).then(|| words.next())?
        });
        for (variable, version) in [(own, alone), (asdf, in_list), (mise, in_list)] {
            let version = version.filter(|v| is_plain(v) && paths::from_env(variable).is_none());
            variables.extend(version.map(|version| (variable, version.to_owned())));
        }
    }
    variables
}

fn is_plain(version: &str) -> bool {
    version.starts_with(|c: char| c.is_ascii_alphanumeric())
        && version
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || ".-_+".contains(c))
}
