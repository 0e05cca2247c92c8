//! What claims are checked against, so that judging needs no repository.

use anyhow::Result;

use crate::model::change::{Change, Side, Status};

pub trait Code {
    fn change(&self) -> &Change;

    /// Every file on the new side.
    fn paths(&self) -> Result<&[String]>;

    /// A file's text, by its path on that side. `None` when it is absent, or only its hunks are
    /// known.
    fn text(&self, side: Side, path: &str) -> Result<Option<&str>>;
}

/// The code as far as a diff shows it.
pub struct DiffOnly {
    change: Change,
    paths: Vec<String>,
}

impl DiffOnly {
    pub fn new(change: Change) -> Self {
        let kept = change.files.iter().filter(|f| f.status != Status::Deleted);
        let paths = kept.map(|file| file.path.clone()).collect();
        Self { change, paths }
    }
}

impl Code for DiffOnly {
    fn change(&self) -> &Change {
        &self.change
    }

    fn paths(&self) -> Result<&[String]> {
        Ok(&self.paths)
    }

    fn text(&self, _: Side, _: &str) -> Result<Option<&str>> {
        Ok(None)
    }
}
