//! Reads a Jupyter notebook as the source of its cells, without their outputs.
//!
//! Each line of source keeps the number of the line that holds it in the file, as Jupyter saves
//! them, so a finding points at the right place in an editor or on a forge.

use anyhow::Result;
use serde::Deserialize;

use super::Repo;
use super::change::{Entry, MAX_DIFF_BYTES};
use super::hidden::TextPairs;
use super::patch::Patch;
use crate::model::change::{DiffLine, FileDiff, Hunk};
use crate::sys::text;

pub(super) const AS_CELLS: &str = "a notebook, shown as the source of its cells";
const ONLY_OUTPUTS: &str = "only the notebook's outputs or metadata changed";

#[derive(Deserialize)]
struct Saved {
    cells: Vec<Cell>,
}

#[derive(Deserialize)]
struct Cell {
    cell_type: String,
    source: Source,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Source {
    Lines(Vec<String>),
    Whole(String),
}

/// The source of a notebook's cells, each under a `# %%` line.
#[derive(Default)]
struct Cells {
    lines: Vec<Line>,
}

struct Line {
    /// In the file. It rises from each line to the next.
    number: u32,
    /// Counted from 1.
    cell: usize,
    text: String,
}

pub fn is_notebook(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, end)| end);
    extension.eq_ignore_ascii_case("ipynb")
}

/// Whether a notebook is in the change as its JSON, because a side of it is not a valid one.
pub(super) fn is_unread(file: &FileDiff) -> bool {
    is_notebook(&file.path) && !file.note.as_ref().is_some_and(|n| n.contains(AS_CELLS))
}

/// A file's text as reviewers see it: decoded, and for a notebook the source of its cells.
pub fn readable(path: &str, bytes: &[u8]) -> String {
    let text = text::decode(bytes);
    let cells = is_notebook(path).then(|| Cells::parse(&text)).flatten();
    cells.map_or(text, |cells| cells.in_place())
}

impl Cells {
    fn parse(json: &str) -> Option<Self> {
        let saved: Saved = serde_json::from_str(json).ok()?;
        let starts = source_keys(json).filter(|starts| starts.len() == saved.cells.len());
        let mut lines = Vec::new();
        let mut number = 1;
        for (index, cell) in saved.cells.into_iter().enumerate() {
            number = number.max(starts.as_ref().map_or(0, |starts| starts[index]));
            let opening = match &*cell.cell_type {
                "code" => "# %%".to_owned(),
                other => format!("# %% [{}]", text::one_line(other)),
            };
            let source = match cell.source {
                Source::Lines(lines) => lines.concat(),
                Source::Whole(text) => text,
            };
            for text in std::iter::once(&*opening).chain(source.lines()) {
                lines.push(Line {
                    number,
                    cell: index + 1,
                    text: text.to_owned(),
                });
                number += 1;
            }
        }
        Some(Self { lines })
    }

    /// Every line at its number, with empty lines where the file has anything else.
    fn in_place(&self) -> String {
        let (mut text, mut next) = (String::new(), 1);
        for line in &self.lines {
            text.extend((next..line.number).map(|_| "\n"));
            text.extend([&line.text, "\n"]);
            next = line.number + 1;
        }
        text
    }

    /// The lines with nothing between them, which is the form that is compared.
    fn packed(&self) -> String {
        self.lines.iter().flat_map(|l| [&l.text, "\n"]).collect()
    }

    /// The number in the file of the line that has this number when packed.
    fn number_of(&self, packed: u32) -> u32 {
        let past_end = self.lines.last().map_or(1, |line| line.number + 1);
        let line = self.lines.get(packed.saturating_sub(1) as usize);
        line.map_or(past_end, |line| line.number)
    }

    fn cell_at(&self, number: u32) -> Option<usize> {
        let index = self.lines.partition_point(|line| line.number < number);
        self.lines.get(index).map(|line| line.cell)
    }
}

/// The numbers of the lines that hold the cells' `source` keys. They are indented as `cell_type` is.
fn source_keys(json: &str) -> Option<Vec<u32>> {
    let typed = json
        .lines()
        .find(|l| l.trim_start().starts_with("\"cell_type\""))?;
    let indent = &typed[..typed.len() - typed.trim_start().len()];
    let key = format!("{indent}\"source\"");
    let lines = (1..).zip(json.lines());
    let keys = lines.filter(|(_, line)| line.starts_with(&key));
    Some(keys.map(|(number, _)| number).collect())
}

impl Repo {
    /// Gives each notebook that is valid on both sides the diff of its cells.
    pub(super) fn diff_notebooks(&self, entries: &mut [Entry]) -> Result<()> {
        let mut notebooks: Vec<&mut Entry> = entries.iter_mut().collect();
        notebooks.retain(|entry| {
            let (old, new) = (entry.record.old, entry.record.new);
            entry.skipped.is_none()
                && entry.record.is_plain()
                && old.id != new.id
                && is_notebook(&old.path())
                && is_notebook(&new.path())
        });
        if notebooks.is_empty() {
            return Ok(());
        }
        let versions = notebooks.iter().flat_map(|e| [e.record.old, e.record.new]);
        let ids: Vec<&str> = versions
            .map(|v| if v.exists() { v.id } else { "" })
            .collect();
        let mut sides = Vec::new();
        self.visit_blobs(&ids, MAX_DIFF_BYTES, |index, blob| {
            sides.push(match blob {
                Some(blob) => Cells::parse(&text::decode(blob.bytes)),
                None => ids[index].is_empty().then(Cells::default),
            });
            Ok(())
        })?;
        let pairs = TextPairs::new()?;
        let mut valid = Vec::new();
        for (entry, both) in notebooks.into_iter().zip(sides.as_chunks().0) {
            if let [Some(old), Some(new)] = both {
                pairs.put(0, valid.len(), old.packed().as_bytes())?;
                pairs.put(1, valid.len(), new.packed().as_bytes())?;
                valid.push((entry, old, new));
            }
        }
        let patches = pairs.diff(self, valid.len(), MAX_DIFF_BYTES)?;
        for ((entry, old, new), patch) in valid.into_iter().zip(patches) {
            if patch.hunks.is_empty() && !entry.record.is_rename() {
                entry.skipped = Some(ONLY_OUTPUTS);
            }
            entry.is_notebook = true;
            entry.patch = Patch {
                hunks: renumbered(&patch.hunks, old, new),
                ..Patch::default()
            };
        }
        Ok(())
    }
}

/// The hunks of two packed notebooks, with the numbers that their lines have in the files.
fn renumbered(packed: &[Hunk], old: &Cells, new: &Cells) -> Vec<Hunk> {
    let mut hunks = Hunk::gather(packed.iter().flat_map(Hunk::lines).map(|line| DiffLine {
        old: old.number_of(line.old),
        new: new.number_of(line.new),
        ..line
    }));
    for hunk in &mut hunks {
        if let Some(cell) = new
            .cell_at(hunk.new_start)
            .filter(|_| hunk.header().new_lines > 0)
        {
            hunk.heading = format!("cell {cell}");
        }
    }
    hunks
}
