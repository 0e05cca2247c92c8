//! Reads a shell command line: what it runs, where, and whose exit status it reports.

#[cfg(test)]
mod tests;
mod walk;
mod words;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tree_sitter::{Parser, Tree};

/// Longer lines are not parsed, and so prove nothing.
const MAX_BYTES: usize = 256 << 10;

/// One command in a line.
#[derive(Debug, Clone, Default)]
pub struct Step {
    pub form: Form,
    /// Unquoted, and without wrappers such as `time`. An expansion stays as it was written.
    pub words: Vec<String>,
    /// The `NAME=value` words in front.
    pub env: Vec<String>,
    /// `None` after a `cd` to somewhere only the shell knows.
    pub dir: Option<PathBuf>,
    /// Why the line's success would not show that this step passed.
    pub hidden: Option<Hidden>,
    /// It is part of a [`Form::Compound`] step, which comes before it.
    pub inner: bool,
    /// Its standard output goes to a file.
    pub redirected: bool,
    /// The file after `<`.
    pub input: Option<String>,
    /// The files after `>`.
    pub outputs: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Form {
    /// A program and its arguments.
    #[default]
    Simple,
    /// A pipeline, an `||`, a loop or the like, taken whole. Its words are its source.
    Compound,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Hidden {
    Pipe,
    Or,
    LaterCommand,
    Background,
    Timeout,
    /// A condition, a loop, a negation, an early exit or a redefinition.
    Construct,
}

/// The steps of `line` when run in `dir`, in order, `cd` aside. None if it does not parse.
pub fn steps(line: &str, dir: &Path) -> Vec<Step> {
    walk::steps(line, dir)
}

/// The name of the program that `words` start, without its folder.
pub fn program(words: &[String]) -> &str {
    let first = words.first().map_or("", String::as_str);
    first.rsplit('/').next().unwrap_or(first)
}

fn parse(line: &str) -> Option<Tree> {
    if line.len() > MAX_BYTES {
        return None;
    }
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .ok()?;
    // Some malformed input takes the parser quadratic time.
    let started = std::time::Instant::now();
    let mut give_up = |_: &tree_sitter::ParseState| match started.elapsed().as_secs() {
        0 => std::ops::ControlFlow::Continue(()),
        _ => std::ops::ControlFlow::Break(()),
    };
    let options = tree_sitter::ParseOptions::new().progress_callback(&mut give_up);
    let mut source = |at: usize, _| line.as_bytes().get(at..).unwrap_or_default();
    let tree = parser.parse_with_options(&mut source, None, Some(options))?;
    (!tree.root_node().has_error()).then_some(tree)
}
