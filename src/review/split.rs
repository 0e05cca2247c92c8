//! Cuts a large change into parts, so that every line reaches exactly one reviewer.
//!
//! Files are put in an order that keeps related ones adjacent, and that order is cut at the
//! coarsest seams that let each part fit.

mod plain;
mod related;
#[cfg(test)]
mod tests;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::model::change::{Change, FileDiff, Hunk};

/// Some of a change, as indices into it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    files: Vec<PartFile>,
}

/// Nearly every file is whole, and a bare index keeps a run of thousands quick to save and load.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
enum PartFile {
    Whole(usize),
    Cut {
        file: usize,
        stretches: Vec<Stretch>,
    },
}

impl PartFile {
    fn of<'c>(&self, change: &'c Change) -> Option<&'c FileDiff> {
        let (Self::Whole(file) | Self::Cut { file, .. }) = self;
        change.files.get(*file)
    }
}

/// Whole lines of one hunk.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Stretch {
    hunk: usize,
    bytes: Range<usize>,
    old_start: u32,
    new_start: u32,
}

impl Part {
    /// This part of the change that was split, with each line's numbers as they were.
    pub fn extract(&self, change: &Change) -> Change {
        let files = self.files.iter().filter_map(|part| {
            let file = part.of(change)?;
            let hunks = match part {
                PartFile::Whole(_) => file.hunks.clone(),
                PartFile::Cut { stretches, .. } => stretches
                    .iter()
                    .filter_map(|stretch| stretch.extract(file))
                    .collect(),
            };
            Some(FileDiff {
                path: file.path.clone(),
                renamed_from: file.renamed_from.clone(),
                status: file.status,
                note: file.note.clone(),
                hunks,
                skipped: None,
            })
        });
        Change {
            files: files.collect(),
        }
    }

    pub fn paths(&self, change: &Change) -> Vec<String> {
        let files = self.files.iter().filter_map(|part| part.of(change));
        files.map(|file| file.path.clone()).collect()
    }

    fn of(slices: &[Slice], change: &Change) -> Self {
        let files = slices.chunk_by(|a, b| a.file == b.file).map(|slices| {
            let file = slices[0].file;
            let mut stretches: Vec<Stretch> = Vec::new();
            for stretch in slices.iter().filter_map(|slice| slice.stretch.as_ref()) {
                match stretches.last_mut() {
                    Some(last) if last.hunk == stretch.hunk => last.bytes.end = stretch.bytes.end,
                    _ => stretches.push(stretch.clone()),
                }
            }
            let held = stretches.iter().map(|stretch| stretch.bytes.len());
            if held.eq(change.files[file].hunks.iter().map(|hunk| hunk.body.len())) {
                PartFile::Whole(file)
            } else {
                PartFile::Cut { file, stretches }
            }
        });
        Self {
            files: files.collect(),
        }
    }
}

impl Stretch {
    fn extract(&self, file: &FileDiff) -> Option<Hunk> {
        let hunk = file.hunks.get(self.hunk)?;
        Some(Hunk {
            old_start: self.old_start,
            new_start: self.new_start,
            heading: hunk.heading.clone(),
            body: hunk.body.get(self.bytes.clone())?.to_owned(),
        })
    }
}

/// Parts of about equal size, each at most `max_bytes` as a plain diff. Only a single line that is
/// larger than that makes a larger part, which it has to itself. Skipped files are left out.
pub fn split(change: &Change, max_bytes: usize) -> Vec<Part> {
    let mut slices = Vec::new();
    for (index, seam) in related::order(&change.files) {
        slice_file(index, &change.files[index], seam, max_bytes, &mut slices);
    }
    let sizes = Sizes::new(&slices);
    let cut_at = |seam| {
        let mut units = Vec::new();
        sizes.units(0..slices.len(), seam, max_bytes, &mut units);
        sizes.balance(&units, max_bytes)
    };
    // Folders stay whole unless that costs a reviewer more, or leaves one with a crumb.
    let (by_folder, by_family) = (cut_at(Seam::Folder), cut_at(Seam::Family));
    let crumb = by_folder.iter().any(|part| sizes.of(part) < max_bytes / 4);
    let parts = if crumb || by_folder.len() > by_family.len() {
        by_family
    } else {
        by_folder
    };
    parts
        .into_iter()
        .map(|range| Part::of(&slices[range], change))
        .collect()
}

/// What a cut would separate, from the best place to cut to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Seam {
    Folder,
    /// A source file with its tests, from the next.
    Family,
    File,
    Hunk,
    Line,
}

impl Seam {
    fn finer(self) -> Option<Self> {
        match self {
            Self::Folder => Some(Self::Family),
            Self::Family => Some(Self::File),
            Self::File => Some(Self::Hunk),
            Self::Hunk => Some(Self::Line),
            Self::Line => None,
        }
    }
}

/// The least that goes to a reviewer: a hunk, a line of a hunk too large for a part, or a file
/// with no hunks.
struct Slice {
    file: usize,
    stretch: Option<Stretch>,
    /// Between this slice and the one before.
    seam: Seam,
    bytes: usize,
    /// The headers that are repeated when a part starts here.
    repeated: usize,
}

fn slice_file(
    index: usize,
    file: &FileDiff,
    seam: Seam,
    max_bytes: usize,
    slices: &mut Vec<Slice>,
) {
    let file_header = plain::file_header(file).len();
    let mut push = |stretch, seam, body: usize, hunk_header: usize| {
        let repeated = match seam {
            Seam::Line => file_header + hunk_header,
            Seam::Hunk => file_header,
            _ => 0,
        };
        let bytes = file_header + hunk_header + body - repeated;
        slices.push(Slice {
            file: index,
            stretch,
            seam,
            bytes,
            repeated,
        });
    };
    if file.hunks.is_empty() {
        push(None, seam, 0, 0);
    }
    for (at, hunk) in file.hunks.iter().enumerate() {
        let seam = if at == 0 { seam } else { Seam::Hunk };
        let header = plain::hunk_header(hunk).len();
        let mut rest = Stretch {
            hunk: at,
            bytes: 0..hunk.body.len(),
            old_start: hunk.old_start,
            new_start: hunk.new_start,
        };
        if hunk.body.is_empty() || file_header + header + hunk.body.len() <= max_bytes {
            push(Some(rest), seam, hunk.body.len(), header);
            continue;
        }
        let header = plain::longest_hunk_header(hunk);
        for (text, line) in hunk.body.split_inclusive('\n').zip(hunk.lines()) {
            let start = rest.bytes.start;
            let stretch = Stretch {
                bytes: start..start + text.len(),
                old_start: line.old,
                new_start: line.new,
                ..rest
            };
            push(
                Some(stretch),
                if start == 0 { seam } else { Seam::Line },
                text.len(),
                header,
            );
            rest.bytes.start += text.len();
        }
    }
}

/// Measures runs of slices in constant time.
struct Sizes<'a> {
    slices: &'a [Slice],
    /// The bytes before each slice, and after the last.
    before: Vec<usize>,
}

impl<'a> Sizes<'a> {
    fn new(slices: &'a [Slice]) -> Self {
        let mut before = vec![0];
        for slice in slices {
            before.push(before[before.len() - 1] + slice.bytes);
        }
        Self { slices, before }
    }

    fn of(&self, run: &Range<usize>) -> usize {
        self.slices[run.start].repeated + self.before[run.end] - self.before[run.start]
    }

    /// Cuts a run at `seam`, and at finer seams wherever a piece is still too large.
    fn units(
        &self,
        run: Range<usize>,
        seam: Seam,
        max_bytes: usize,
        units: &mut Vec<Range<usize>>,
    ) {
        let mut start = run.start;
        for slices in self.slices[run].chunk_by(|_, next| next.seam > seam) {
            let piece = start..start + slices.len();
            start = piece.end;
            match seam.finer().filter(|_| self.of(&piece) > max_bytes) {
                Some(finer) => self.units(piece, finer, max_bytes, units),
                None => units.push(piece),
            }
        }
    }

    fn pack(&self, units: &[Range<usize>], capacity: usize) -> Vec<Range<usize>> {
        let mut parts: Vec<Range<usize>> = Vec::new();
        for unit in units {
            match parts.last_mut() {
                Some(last) if self.of(&(last.start..unit.end)) <= capacity => last.end = unit.end,
                _ => parts.push(unit.clone()),
            }
        }
        parts
    }

    /// Packs with the least capacity that needs no more parts than `max_bytes` does.
    fn balance(&self, units: &[Range<usize>], max_bytes: usize) -> Vec<Range<usize>> {
        let fewest = self.pack(units, max_bytes).len();
        let (mut low, mut high) = (0, max_bytes);
        while low < high && fewest > 1 {
            let middle = low + (high - low) / 2;
            if self.pack(units, middle).len() <= fewest {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        self.pack(units, high)
    }
}
