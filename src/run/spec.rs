//! Finds what the change was meant to do. Commit messages are the author's reasoning, and stay out.

use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use crate::git::Repo;
use crate::model::change::Scope;
use crate::sys::{fs, text};

const MAX_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    /// Where it came from, in words.
    pub source: String,
    pub text: String,
}

impl Spec {
    /// The named file, else the pull request's description, else the plan's task.
    pub fn find(_repo: &Repo, scope: &Scope, file: Option<&Path>) -> Result<Option<Self>> {
        if let Some(file) = file {
            return Self::read(file).map(Some);
        }
        let described = scope
            .description
            .as_ref()
            .filter(|text| !text.trim().is_empty());
        match described {
            Some(description) => Ok(Some(Self {
                source: "the pull request's description".to_owned(),
                text: text::shorten(description, MAX_BYTES).into_owned(),
            })),
            None => Ok(None),
        }
    }

    fn read(file: &Path) -> Result<Self> {
        let name = file.display();
        let text = fs::read_text(file, MAX_BYTES).with_context(|| {
            format!("could not read the spec {name}; give --spec a text file with just the task")
        })?;
        if text.trim().is_empty() {
            bail!("the spec {name} is empty; write the task in it, or leave out --spec");
        }
        let name = file.file_name().unwrap_or(file.as_os_str()).display();
        Ok(Self {
            source: format!("the file {name}"),
            text,
        })
    }
}
