//! Places a quote that is not in the file as a whole, by looking for each of its lines.
//!
//! This forgives gaps of any length, pieces out of order, notes that stand for omitted code, and
//! one misquoted line. What is found must still be too much to match by chance.

use super::listing::{Listing, Span};
use super::quote::{Fragment, SILENT_GAP, words};

/// The fewest letters and digits that the lines which are found must have between them.
const FEWEST_LETTERS: usize = 12;
/// With this many lines found, the one that is not may say anything.
const LINES_THAT_VOUCH: usize = 3;
/// With fewer, it has to resemble a line at most this far from them.
const SLIP_REACH: usize = 2;

/// Returns the runs of rows that the quote is taken from, or none if too little of it is there.
pub fn find(listing: &Listing, fragments: &[Fragment], cited: Option<u32>) -> Vec<Span> {
    let mut found: Vec<(&Fragment, Vec<Span>)> = Vec::new();
    let mut slip = None;
    for fragment in fragments {
        if found
            .iter()
            .any(|(known, _)| known.needle == fragment.needle)
        {
            continue;
        }
        let spans = listing.find(&fragment.needle, cited);
        if !spans.is_empty() {
            found.push((fragment, spans));
        } else if !fragment.may_be_a_note && slip.replace(fragment).is_some() {
            return Vec::new();
        }
    }
    let words = found.iter().flat_map(|(fragment, _)| &fragment.words);
    if words.map(String::len).sum::<usize>() < FEWEST_LETTERS {
        return Vec::new();
    }
    let runs = runs(listing, &found, cited);
    let is_vouched_for = |slip| found.len() >= LINES_THAT_VOUCH || resembles(slip, &runs, listing);
    match slip.is_none_or(is_vouched_for) {
        true => runs,
        false => Vec::new(),
    }
}

/// Chooses one match for each fragment, and joins those that lie together. The rarest fragment is
/// placed first, as near the cited line as it can be, and draws the others to it.
fn runs(listing: &Listing, found: &[(&Fragment, Vec<Span>)], cited: Option<u32>) -> Vec<Span> {
    let nearest = |spans: &[Span], line: u32| {
        let distance = |span: &&Span| listing.rows[*span.start()].number.abs_diff(line);
        spans.iter().min_by_key(distance).cloned()
    };
    let rarest = found.iter().min_by_key(|(_, spans)| spans.len());
    let Some(anchor) = rarest.and_then(|(_, spans)| nearest(spans, cited.unwrap_or(0))) else {
        return Vec::new();
    };
    let anchor = listing.rows[*anchor.start()].number;
    let chosen = found.iter().filter_map(|(_, spans)| nearest(spans, anchor));
    let mut chosen: Vec<Span> = chosen.collect();
    chosen.sort_by_key(|span| *span.start());
    let mut runs: Vec<Span> = Vec::new();
    for span in chosen {
        match runs.last_mut() {
            Some(run) if *span.start() <= run.end() + SILENT_GAP => {
                *run = *run.start()..=*span.end().max(run.end());
            }
            _ => runs.push(span),
        }
    }
    runs
}

/// Returns true if a row in or beside the runs, with the row after it, has more than half of the
/// fragment's words.
fn resembles(slip: &Fragment, runs: &[Span], listing: &Listing) -> bool {
    for run in runs {
        let first = run.start().saturating_sub(SLIP_REACH);
        for at in first..run.end() + SLIP_REACH {
            let rows = listing.rows.iter().skip(at).take(2);
            let there: Vec<String> = rows.flat_map(|row| words(row.text)).collect();
            let shared = slip.words.iter().filter(|word| there.contains(word));
            if shared.count() * 2 > slip.words.len() {
                return true;
            }
        }
    }
    false
}
