//! The code that a claim is about: the change under review, or a fix on top of it.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::Result;

use crate::contract::{Code, prompt};
use crate::model::change::{Change, Scope, Side};
use crate::run::workspace::Workspace;

pub struct View<'a> {
    workspace: &'a Workspace,
    change: Cow<'a, Change>,
    /// For a fix, the new text of each file that it touches.
    fixed: Option<HashMap<String, String>>,
}

impl<'a> View<'a> {
    /// `fix` is a scratch commit on top of the reviewed head.
    pub fn of(workspace: &'a Workspace, fix: Option<&str>) -> Result<Self> {
        let Some(commit) = fix else {
            return Ok(Self {
                workspace,
                change: Cow::Borrowed(workspace.change()?),
                fixed: None,
            });
        };
        let mut change = workspace.repo.change(&Scope {
            base: workspace.scope.head.clone(),
            head: commit.to_owned(),
            ..workspace.scope.clone()
        })?;
        // A fix can touch only files under review, whatever they have come to look like.
        change.files.iter_mut().for_each(|file| file.skipped = None);
        let paths: Vec<String> = change.files.iter().map(|file| file.path.clone()).collect();
        let texts = workspace.repo.texts(commit, &paths)?;
        let texts = texts.into_iter().map(Option::unwrap_or_default);
        Ok(Self {
            workspace,
            change: Cow::Owned(change),
            fixed: Some(paths.into_iter().zip(texts).collect()),
        })
    }

    pub fn where_to_read(&self) -> Result<String> {
        let caveat = self
            .fixed
            .as_ref()
            .map_or("", |_| prompt!("deep/before-the-fix"));
        Ok(self.workspace.where_to_read()? + caveat)
    }
}

impl Code for View<'_> {
    fn change(&self) -> &Change {
        &self.change
    }

    fn paths(&self) -> Result<&[String]> {
        self.workspace.paths(Side::New)
    }

    fn text(&self, side: Side, path: &str) -> Result<Option<&str>> {
        let Some(fixed) = &self.fixed else {
            return self.workspace.text(side, path);
        };
        match (side, fixed.get(path)) {
            (Side::New, Some(text)) => Ok(Some(text)),
            _ => self.workspace.text(Side::New, path),
        }
    }
}
