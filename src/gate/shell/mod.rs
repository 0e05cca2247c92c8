//! Reads a shell command line: what it runs, where, and whose exit status it reports.

mod statements;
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
    /// The index of the step that reads its standard output through a pipe.
    pub feeds: Option<usize>,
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

/// The words of `line` if it is exactly one plain command: no list, pipe, redirection, variable,
/// substitution, glob or background job, so that the shell would run these very words.
pub fn plain_words(line: &str) -> Option<Vec<String>> {
    let tree = parse(line)?;
    let root = tree.root_node();
    let command = root
        .child(0)
        .filter(|node| root.child_count() == 1 && node.kind() == "command")?;
    let mut cursor = command.walk();
    // The grammar takes a line break before a backslash for a space, where the shell ends a command.
    let parts: Vec<_> = command.children(&mut cursor).collect();
    if parts
        .windows(2)
        .any(|pair| line[pair[0].end_byte()..pair[1].start_byte()].contains('\n'))
    {
        return None;
    }
    let words: Option<Vec<_>> = parts
        .into_iter()
        .map(|node| words::fixed(node, line))
        .collect();
    // Two readers that agree leave no room for a quirk of either.
    words.filter(|words| shlex::split(line).as_ref() == Some(words) && !line.contains('\r'))
}

/// Whether the step at `at` reads another's output through a pipe.
pub fn is_fed(steps: &[Step], at: usize) -> bool {
    at > 0 && steps[at - 1].feeds == Some(at)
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
