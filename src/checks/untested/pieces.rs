//! Cuts a file's change into pieces that can be undone one at a time.

use std::collections::{BTreeMap, BTreeSet};

use crate::checks::history::{is_code, is_import};
use crate::model::change::{DiffLine, FileDiff, Hunk, LineKind};
use crate::syntax::{Definition, DefinitionKind, Language, Source, same_code, same_statements};
use crate::sys::text::decode;

/// Some changed lines of one hunk.
#[derive(Clone)]
pub struct Piece<'a> {
    pub hunk: &'a Hunk,
    pub lines: Vec<DiffLine<'a>>,
    /// What to try when undoing all of it says nothing about a part: a hunk's separate edits, and
    /// the new functions in an edit.
    pub parts: Vec<Piece<'a>>,
}

impl<'a> Piece<'a> {
    pub fn of_kind(&self, kind: LineKind) -> impl Iterator<Item = &DiffLine<'a>> {
        self.lines.iter().filter(move |line| line.kind == kind)
    }
}

/// One side of a changed file.
struct Version {
    bytes: Vec<u8>,
    source: Option<Source>,
    /// `None` in a language we cannot parse.
    running: Option<BTreeSet<u32>>,
    imports: BTreeSet<u32>,
}

impl Version {
    fn new(path: &str, bytes: Vec<u8>) -> Self {
        let source = Source::parse(path, decode(&bytes));
        let running = source.as_ref().map(Source::running_lines);
        Self {
            imports: source.iter().flat_map(Source::import_lines).collect(),
            bytes,
            source,
            running,
        }
    }

    fn lines(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.split_inclusive(|&byte| byte == b'\n')
    }
}

/// A changed source file, as it is stored on both sides.
pub struct Subject<'a> {
    pub file: &'a FileDiff,
    old: Version,
    new: Version,
}

impl<'a> Subject<'a> {
    pub fn new(file: &'a FileDiff, old: Vec<u8>, new: Vec<u8>) -> Self {
        Self {
            file,
            old: Version::new(file.old_path(), old),
            new: Version::new(&file.path, new),
        }
    }

    /// A piece for each hunk that may change what the program does.
    pub fn pieces(&self) -> Vec<Piece<'a>> {
        self.file
            .hunks
            .iter()
            .filter_map(|hunk| self.piece_of(hunk))
            .collect()
    }

    /// The file with `piece` undone.
    pub fn without(&self, piece: &Piece) -> Vec<u8> {
        self.undo(&piece.lines)
    }

    /// The file with its whole change undone, except in its inline tests.
    pub fn without_any(&self) -> Vec<u8> {
        let lines = self
            .file
            .lines()
            .filter(|line| line.kind != LineKind::Context && !self.is_test(line));
        self.undo(&lines.collect::<Vec<_>>())
    }

    /// The first line of a piece that runs, an added one if there is any.
    pub fn anchor(&self, piece: &Piece<'a>) -> Option<DiffLine<'a>> {
        let lines = piece
            .of_kind(LineKind::Added)
            .chain(piece.of_kind(LineKind::Removed));
        lines
            .copied()
            .find(|line| self.runs(line))
            .or(piece.lines.first().copied())
    }

    /// The name of the function around a changed line.
    pub fn function_at(&self, line: &DiffLine) -> Option<String> {
        let (version, number) = self.locate(line);
        let source = version.source.as_ref()?;
        let function = source
            .around(number)
            .find(|d| d.callable && !d.name.is_empty())?;
        Some(function.full_name(source.language.separator()))
    }

    fn piece_of(&self, hunk: &'a Hunk) -> Option<Piece<'a>> {
        let mut lines: Vec<DiffLine> = hunk.lines().collect();
        lines.retain(|line| line.kind == LineKind::Context || !self.is_test(line));
        let edits = lines
            .split(|line| line.kind == LineKind::Context)
            .filter(|edit| self.changes_behaviour(edit));
        let piece = |lines: &[DiffLine<'a>], parts| Piece {
            hunk,
            lines: lines.to_vec(),
            parts,
        };
        let with_functions = |edit| {
            piece(
                edit,
                self.new_functions(edit)
                    .iter()
                    .map(|lines| piece(lines, Vec::new()))
                    .collect(),
            )
        };
        let mut edits: Vec<Piece> = edits.map(with_functions).collect();
        if edits.len() <= 1 {
            return edits.pop();
        }
        // Git can split one moved or re-wrapped statement into edits that each look like a change.
        lines.retain(|line| line.kind != LineKind::Context);
        self.changes_behaviour(&lines).then(|| piece(&lines, edits))
    }

    /// The lines of each function that `edit` adds whole, if the edit is more than that.
    fn new_functions(&self, edit: &[DiffLine<'a>]) -> Vec<Vec<DiffLine<'a>>> {
        let definitions = self.new.source.iter().flat_map(Source::definitions);
        let existed = |name: &str| {
            self.old
                .source
                .iter()
                .flat_map(Source::definitions)
                .any(|old| old.name == name)
        };
        let functions = definitions
            .filter(|d| d.kind == DefinitionKind::Function && !d.local && !existed(&d.name));
        let running = edit.iter().filter(|line| self.runs(line)).count();
        let part = |function: &Definition| {
            let within = edit
                .iter()
                .filter(|line| line.kind == LineKind::Added && function.lines.contains(&line.new));
            let lines: Vec<DiffLine> = within.copied().collect();
            let less = lines.iter().filter(|line| self.runs(line)).count() < running;
            (less && lines.len() == function.lines.clone().count()).then_some(lines)
        };
        functions.filter_map(part).collect()
    }

    fn changes_behaviour(&self, lines: &[DiffLine]) -> bool {
        let imports = |kind| {
            lines
                .iter()
                .any(|line| line.kind == kind && self.imports(line))
        };
        let swaps_an_import = imports(LineKind::Added)
            && imports(LineKind::Removed)
            && !self.imports_keep_their_meaning();
        let mut lines = lines.to_vec();
        lines.retain(|line| !self.is_in_deleted_function(line));
        if !swaps_an_import && !lines.iter().any(|line| self.runs(line)) {
            return false;
        }
        let same = if swaps_an_import {
            same_code
        } else {
            same_statements
        };
        let (undone, new) = (decode(&self.undo(&lines)), decode(&self.new.bytes));
        let same_words = || self.new.source.is_none() && code_words(&undone).eq(code_words(&new));
        !same(&self.file.path, &undone, &new).unwrap_or_else(same_words)
    }

    /// Whether every name imported on both sides still comes from the same module.
    fn imports_keep_their_meaning(&self) -> bool {
        let (Some(old), Some(new)) = (&self.old.source, &self.new.source) else {
            return false;
        };
        old.imports().iter().all(|before| {
            let after = before
                .local
                .as_deref()
                .and_then(|local| new.import_called(local));
            after.is_none_or(|after| (&after.module, &after.name) == (&before.module, &before.name))
        })
    }

    /// No test can notice dead code coming back. A deleted method may have been an override.
    fn is_in_deleted_function(&self, line: &DiffLine) -> bool {
        let (LineKind::Removed, Some(old), Some(new)) =
            (line.kind, &self.old.source, &self.new.source)
        else {
            return false;
        };
        let mut around = old
            .around(line.old)
            .filter(|d| d.is_nameable() && !(d.may_inherit && d.owner.is_some()));
        around.any(|deleted| new.mentions(&deleted.name).is_empty() && !runs_unnamed(deleted, old))
    }

    fn imports(&self, line: &DiffLine) -> bool {
        let (version, number) = self.locate(line);
        is_import(line.text) || version.imports.contains(&number)
    }

    fn locate(&self, line: &DiffLine) -> (&Version, u32) {
        match line.kind {
            LineKind::Removed => (&self.old, line.old),
            _ => (&self.new, line.new),
        }
    }

    fn runs(&self, line: &DiffLine) -> bool {
        let (version, number) = self.locate(line);
        match &version.running {
            Some(running) => running.contains(&number),
            None => is_code(line.text),
        }
    }

    fn is_test(&self, line: &DiffLine) -> bool {
        let (version, number) = self.locate(line);
        let inline = version
            .source
            .as_ref()
            .filter(|source| source.language != Language::Python);
        inline.is_some_and(|source| source.is_test_line(number))
    }

    /// Works on the stored bytes, so line endings and encodings stay as they are.
    fn undo(&self, lines: &[DiffLine]) -> Vec<u8> {
        let old: Vec<&[u8]> = self.old.lines().collect();
        let mut dropped = BTreeSet::new();
        let mut restored: BTreeMap<u32, Vec<&[u8]>> = BTreeMap::new();
        for line in lines {
            if line.kind == LineKind::Added {
                dropped.insert(line.new);
            } else {
                restored
                    .entry(line.new)
                    .or_default()
                    .extend(old.get(line.old.saturating_sub(1) as usize));
            }
        }
        let mut undone = Vec::new();
        for (number, line) in (1..).zip(self.new.lines().map(Some).chain([None])) {
            let kept = line.filter(|_| !dropped.contains(&number));
            for text in restored.remove(&number).into_iter().flatten().chain(kept) {
                if undone.last().is_some_and(|&last| last != b'\n') {
                    undone.push(b'\n');
                }
                undone.extend_from_slice(text);
            }
        }
        undone
    }
}

/// Whether the language, its library or a framework calls a function that no code names.
fn runs_unnamed(function: &Definition, source: &Source) -> bool {
    let name = function.name.as_str();
    let is_method_in =
        |names: &str| function.owner.is_some() && names.split(' ').any(|known| known == name);
    // `@app.route(…)` hands the function to an object; `@functools.cache` only wraps it.
    let registers = |line: &str| {
        let decorator = line
            .trim()
            .strip_prefix('@')
            .and_then(|rest| rest.split('(').next());
        let object = decorator.and_then(|path| path.split_once('.'));
        object.is_some_and(|(object, _)| {
            !matches!(object, "functools" | "contextlib" | "typing" | "abc")
        })
    };
    let head = source.text().lines().take(function.line as usize);
    let mut decorators = head.skip(*function.lines.start() as usize - 1);
    function.callable
        && match source.language {
            Language::Python => {
                (name.starts_with("__") && name.ends_with("__")) || decorators.any(registers)
            }
            Language::JavaScript => is_method_in("constructor toJSON toString valueOf"),
            Language::Go if function.owner.is_none() => name == "init",
            Language::Go => is_method_in(
                "String Error Unwrap Is MarshalJSON UnmarshalJSON MarshalText UnmarshalText",
            ),
            Language::Rust => false,
        }
}

fn code_words(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter(|line| is_code(line))
        .flat_map(str::split_whitespace)
}
