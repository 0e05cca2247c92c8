//! Functions and files long enough to be worth splitting: flags for `/simplify`, never defects.

use std::collections::HashMap;
use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Checked;
use super::codebase::{CHANGED_BYTES, Codebase};
use crate::model::change::FileDiff;
use crate::syntax::{Language, Source};
use crate::sys::text::one_line;

const MAX_LINES: u32 = 500;
const MAX_NOTES: usize = 10;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LongFlag {
    pub path: String,
    /// `None` flags the whole file. A function without a name has an empty one.
    pub function: Option<String>,
    pub line: u32,
    pub lines: u32,
}

impl fmt::Display for LongFlag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (path, line) = (one_line(&self.path), self.line);
        match self.function.as_deref() {
            None => write!(f, "{path}"),
            Some("") => write!(f, "The function at {path}:{line}"),
            Some(name) => write!(f, "`{}` at {path}:{line}", one_line(name)),
        }?;
        write!(f, " is {} lines long (over {MAX_LINES})", self.lines)
    }
}

/// The flags for one file: its own, then its functions'. None for a language we do not parse.
pub fn long_flags(path: &str, text: &str) -> Vec<LongFlag> {
    let Some(file) = file_flag(path, text) else {
        return Vec::new();
    };
    let functions = Source::parse(path, text).map(|source| function_flags(path, &source));
    std::iter::once(file)
        .chain(functions.into_iter().flatten())
        .collect()
}

fn file_flag(path: &str, text: &str) -> Option<LongFlag> {
    let lines = text.lines().count() as u32;
    (lines > MAX_LINES && Language::of(path).is_some()).then(|| LongFlag {
        path: path.to_owned(),
        function: None,
        line: 1,
        lines,
    })
}

fn function_flags(path: &str, source: &Source) -> Vec<LongFlag> {
    let functions = source
        .definitions()
        .iter()
        .filter(|definition| definition.callable);
    let flags = functions.map(|function| LongFlag {
        path: path.to_owned(),
        function: Some(function.full_name(source.language.separator())),
        line: function.line,
        lines: function.lines.end() - function.line + 1,
    });
    flags.filter(|flag| flag.lines > MAX_LINES).collect()
}

/// Notes the flags of the changed files, functions first.
pub fn check(files: &[&FileDiff], head: &mut Codebase, checked: &mut Checked) -> Result<()> {
    let paths: Vec<&str> = files
        .iter()
        .filter(|file| !file.hunks.is_empty())
        .map(|file| file.path.as_str())
        .collect();
    let mut unparsed = paths.clone();
    unparsed.retain(|path| head.source(path).is_none());
    let mut read = HashMap::new();
    head.read(&unparsed, |path, text| {
        read.extend(file_flag(path, &text).map(|flag| (path, flag)))
    })?;
    let flag_of = |path: &&str| match head.source(path) {
        Some(source) => file_flag(path, source.text()),
        None => read.remove(*path),
    };
    let mut long_files = Vec::from_iter(paths.iter().filter_map(flag_of));
    head.parse_within(
        long_files.iter().map(|flag| flag.path.as_str()),
        CHANGED_BYTES,
    )?;
    let parsed = long_files
        .iter()
        .filter_map(|flag| Some((&flag.path, head.source(&flag.path)?)));
    let mut flags: Vec<LongFlag> = parsed
        .flat_map(|(path, source)| function_flags(path, source))
        .collect();
    flags.append(&mut long_files);
    checked.notes.extend(
        flags
            .iter()
            .take(MAX_NOTES)
            .map(|flag| format!("For /simplify: {flag}")),
    );
    if flags.len() > MAX_NOTES {
        let more = flags.len() - MAX_NOTES;
        checked.notes.push(format!(
            "For /simplify: {more} more functions and files are over {MAX_LINES} lines"
        ));
    }
    Ok(())
}
