//! The tokens of one line, with the places of its keywords.

use crate::scrub::lines::Line;
use crate::scrub::tokens::{Kind, Token};

/// One line, or the inside of one string.
pub struct Stretch<'a> {
    pub line: &'a Line<'a>,
    pub tokens: &'a [Token],
    /// Where the keywords of secrets' names and of calls start, in order.
    pub cues: &'a [usize],
}

impl Stretch<'_> {
    pub fn kind(&self, index: usize) -> Option<Kind> {
        self.tokens.get(index).map(|token| token.kind)
    }

    pub fn kind_before(&self, index: usize) -> Option<Kind> {
        self.kind(index.checked_sub(1)?)
    }

    pub fn text(&self, index: usize) -> &str {
        &self.line.body[self.tokens[index].range.clone()]
    }

    pub fn has_cue(&self, index: usize) -> bool {
        let range = &self.tokens[index].range;
        let first = self.cues.partition_point(|&at| at < range.start);
        self.cues.get(first).is_some_and(|&at| at < range.end)
    }

    pub fn follows_key(&self, index: usize) -> bool {
        matches!(self.kind_before(index), Some(Kind::Equals | Kind::Colon))
    }
}
