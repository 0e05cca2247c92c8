//! A span to mask, and how spans from different detectors combine.

use std::cmp::Reverse;
use std::ops::Range;

use super::lines::Line;
use super::look::Look;
use super::placeholder;

#[derive(Debug, Clone)]
pub struct Hit<'k> {
    pub range: Range<usize>,
    pub kind: &'k str,
    /// Precise enough to report as a finding.
    pub sure: bool,
    /// The same value is to be masked wherever else it appears.
    pub echoes: bool,
    /// A further line of a secret that is already counted.
    pub continues: bool,
}

impl<'k> Hit<'k> {
    pub fn new(range: Range<usize>, kind: &'k str) -> Self {
        Self {
            range,
            kind,
            sure: false,
            echoes: true,
            continues: false,
        }
    }

    pub fn sure_if(self, sure: bool) -> Self {
        Self { sure, ..self }
    }

    pub fn echoing_if(self, echoes: bool) -> Self {
        Self { echoes, ..self }
    }

    /// Returns the hit with a range of the whole text, given one of the line's body.
    pub fn placed(mut self, line: &Line) -> Self {
        // A template's plain values are defaults, which code repeats.
        self.echoes &=
            !line.file.template || Look::of(&line.body[self.range.clone()]) >= Look::Strong;
        self.range = line.start + self.range.start..line.start + self.range.end;
        self
    }
}

/// Cuts placeholders out of `hits`. What stands beside one is still masked, so writing a
/// placeholder into a secret protects nothing.
pub fn outside_placeholders<'k>(text: &str, hits: Vec<Hit<'k>>) -> Vec<Hit<'k>> {
    if hits.is_empty() {
        return hits;
    }
    let spans: Vec<_> = placeholder::spans(text).collect();
    let mut kept = Vec::with_capacity(hits.len());
    for hit in hits {
        let Range { mut start, end } = hit.range;
        let first = spans.partition_point(|span| span.end <= start);
        let inside = &spans[first..spans.partition_point(|span| span.start < end).max(first)];
        if inside.is_empty() {
            kept.push(hit);
            continue;
        }
        for span in inside.iter().chain([&(end..end)]) {
            let piece = text.get(start..span.start).unwrap_or_default();
            if piece.contains(char::is_alphanumeric) {
                kept.push(Hit::new(start..span.start, hit.kind).echoing_if(hit.echoes));
            }
            start = span.end;
        }
    }
    kept
}

/// Sorts `hits` and joins those that overlap. Of two equal spans, the earlier names the kind.
pub fn merge(mut hits: Vec<Hit>) -> Vec<Hit> {
    hits.sort_by_key(|hit| (hit.range.start, Reverse(hit.range.end)));
    hits.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
            if next.sure && !kept.sure && next.range != kept.range {
                kept.kind = next.kind;
            }
            kept.sure |= next.sure;
        }
        overlaps
    });
    hits
}
