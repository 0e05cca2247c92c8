//! The project's markdown files.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser};

use crate::host::SOURCE;

pub struct Page {
    /// From the top of the repository.
    pub path: PathBuf,
    pub text: String,
}

impl Page {
    pub fn read(path: &Path) -> Self {
        let text = fs::read_to_string(in_source(path)).unwrap();
        Self {
            path: path.into(),
            text,
        }
    }

    pub fn events(&self) -> impl Iterator<Item = Event<'_>> {
        let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
        Parser::new_ext(&self.text, options)
    }

    pub fn fault(&self, what: impl std::fmt::Display) -> String {
        format!("{}: {what}", self.path.display())
    }

    /// What the host calls this command, agent or skill, after `gainsay:`.
    pub fn host_name(&self) -> String {
        let path = self.path.with_extension("");
        let parts = path.iter().skip(1).map(|part| part.to_str().unwrap());
        parts
            .filter(|part| *part != "SKILL")
            .collect::<Vec<_>>()
            .join(":")
    }
}

pub fn in_source(path: impl AsRef<Path>) -> PathBuf {
    Path::new(SOURCE).join(path)
}

pub fn under(folder: impl AsRef<Path>) -> Vec<Page> {
    let entries = fs::read_dir(in_source(&folder)).into_iter().flatten();
    let paths = entries.map(|entry| folder.as_ref().join(entry.unwrap().file_name()));
    let pages = paths.flat_map(|path| match path.extension() {
        Some(extension) if extension == "md" => vec![Page::read(&path)],
        _ => under(path),
    });
    pages.collect()
}

/// The commands, agents and skills that the host loads.
pub fn components() -> Vec<Page> {
    let skills = under("skills")
        .into_iter()
        .filter(|page| page.path.ends_with("SKILL.md"));
    under("commands")
        .into_iter()
        .chain(under("agents"))
        .chain(skills)
        .collect()
}

/// All that is written for a model.
pub fn prompts() -> Vec<Page> {
    ["commands", "agents", "skills", "plugin"]
        .into_iter()
        .flat_map(under)
        .collect()
}

pub fn all() -> Vec<Page> {
    prompts()
        .into_iter()
        .chain(under("docs"))
        .chain([Page::read(Path::new("README.md"))])
        .collect()
}

#[track_caller]
pub fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults: Vec<String> = faults.into_iter().collect();
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}
