//! Pins a finding to its code, so that the code can be found again after the file has changed.
//!
//! An anchor holds hashes of lines and never their text, which could hold a secret.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::blocks;
use crate::model::change::Side;
use crate::sys::text::fingerprint;

/// Lines kept on each side of the marked ones.
const NEIGHBOURS: usize = 20;
const MOST_TWINS: usize = 8;
/// What an adjacent line counts for. One at distance `n` counts for an `n`th of it.
const ADJACENT: usize = 1000;
const ENCLOSING: usize = 2 * ADJACENT;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchor {
    pub path: String,
    pub side: Side,
    /// The commit that it was taken from, which git may since have pruned.
    pub commit: String,
    marked: Vec<String>,
    context: Context,
    /// The other places in the file that had the same lines; the most alike, if there were many.
    twins: Vec<Context>,
    /// Which of how many such places it was.
    nth: usize,
    of: usize,
}

/// The lines around a place, each list starting with the nearest.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Context {
    /// The less indented lines above: its block, function and class, in any language.
    enclosing: Vec<String>,
    before: Vec<String>,
    after: Vec<String>,
}

impl Context {
    fn likeness(&self, other: &Self) -> usize {
        let near = |ours: &[String], theirs: &[String]| -> usize {
            let weigh = |(here, line): (usize, &String)| {
                let same = theirs
                    .iter()
                    .enumerate()
                    .filter(|(_, their)| *their == line);
                let distance = same.map(|(there, _)| here.max(there) + here.abs_diff(there));
                distance.min().map_or(0, |n| ADJACENT / (n + 1))
            };
            ours.iter().enumerate().map(weigh).sum()
        };
        let shared = self
            .enclosing
            .iter()
            .filter(|l| other.enclosing.contains(l));
        shared.count() * ENCLOSING
            + near(&self.before, &other.before)
            + near(&self.after, &other.after)
    }
}

impl Anchor {
    /// Whether both were taken at one place, among the same lines.
    pub fn is_at(&self, other: &Self) -> bool {
        (&self.path, self.side, self.nth) == (&other.path, other.side, other.nth)
            && (&self.marked, &self.context) == (&other.marked, &other.context)
    }

    /// The hash of its first line, as [`line_hash`] gives it.
    pub fn first_line(&self) -> Option<&str> {
        self.marked.first().map(String::as_str)
    }
}

/// A file's lines that are not blank. A span is a range of these.
pub struct Listing {
    rows: Vec<Row>,
    hashes: HashSet<String>,
}

struct Row {
    number: u32,
    hash: String,
    parent: Option<usize>,
}

impl Listing {
    /// `first` is the number of the text's first line.
    pub fn new(text: &str, first: u32) -> Self {
        let numbered = (first..=u32::MAX).zip(text.lines());
        let (numbers, lines): (Vec<u32>, Vec<&str>) =
            numbered.filter(|(_, line)| !line.trim().is_empty()).unzip();
        let row = |(at, parent): (usize, Option<usize>)| Row {
            number: numbers[at],
            hash: line_hash(lines[at]),
            parent,
        };
        let parents = blocks::headers(&lines).into_iter();
        let rows: Vec<Row> = parents.enumerate().map(row).collect();
        let hashes = rows.iter().map(|row| row.hash.clone()).collect();
        Self { rows, hashes }
    }

    /// The span of `count` lines from `line`. Blank lines alone stand for the code above them.
    pub fn span(&self, line: u32, count: usize) -> Range<usize> {
        let below = |end: usize| self.rows.partition_point(|row| (row.number as usize) < end);
        match below(line as usize)..below(line as usize + count) {
            span if !span.is_empty() => span,
            span => span.start.saturating_sub(1)..span.start.max(1).min(self.rows.len()),
        }
    }

    pub fn anchor(&self, span: Range<usize>, path: &str, side: Side, commit: &str) -> Anchor {
        let marked: Vec<String> = self.rows[span.clone()]
            .iter()
            .map(|r| r.hash.clone())
            .collect();
        let (context, places) = (self.context(&span), self.places(&marked));
        let others = places.iter().filter(|place| **place != span);
        let mut twins: Vec<&Range<usize>> = others.collect();
        twins.sort_by_cached_key(|twin| Reverse(context.likeness(&self.context(twin))));
        Anchor {
            path: path.to_owned(),
            side,
            commit: commit.to_owned(),
            marked,
            twins: twins
                .iter()
                .take(MOST_TWINS)
                .map(|twin| self.context(twin))
                .collect(),
            context,
            nth: places.iter().position(|place| *place == span).unwrap_or(0),
            of: places.len(),
        }
    }

    /// Where the anchor's code is in a later version of its file. `None` when it has changed, or
    /// cannot be told from identical lines.
    pub fn find(&self, anchor: &Anchor) -> Option<Range<usize>> {
        let places = self.places(&anchor.marked);
        let rate = |(nth, place): (usize, &Range<usize>)| {
            let context = self.context(place);
            let own = anchor.context.likeness(&context);
            let twin = anchor
                .twins
                .iter()
                .map(|twin| twin.likeness(&context))
                .max();
            let possible = twin <= Some(own) && !self.has_left_its_block(anchor, &context);
            possible.then_some((own, twin < Some(own), nth))
        };
        let mut rated: Vec<_> = places.iter().enumerate().filter_map(rate).collect();
        let best = rated.iter().map(|&(own, ..)| own).max()?;
        rated.retain(|&(own, ..)| own == best);
        let kept_its_turn = rated.iter().any(|&(.., nth)| nth == anchor.nth);
        match rated[..] {
            [(_, true, nth)] => Some(places[nth].clone()),
            _ if kept_its_turn && places.len() == anchor.of => Some(places[anchor.nth].clone()),
            _ => None,
        }
    }

    /// The same in another file, where the lines alone prove little.
    pub fn find_moved(&self, anchor: &Anchor) -> Option<Range<usize>> {
        let whole = anchor.context.likeness(&anchor.context);
        let familiar =
            |span: &Range<usize>| anchor.context.likeness(&self.context(span)) * 4 >= whole;
        self.find(anchor).filter(familiar)
    }

    /// Whether the anchor's lines are here at all, whatever is around them.
    pub fn holds(&self, anchor: &Anchor) -> bool {
        !self.places(&anchor.marked).is_empty()
    }

    /// Whether they are in fewer places than they were.
    pub fn has_fewer(&self, anchor: &Anchor) -> bool {
        self.places(&anchor.marked).len() < anchor.of
    }

    /// Whether every line of `span` was in or around the anchor when it was taken.
    pub fn was_known(&self, span: Range<usize>, anchor: &Anchor) -> bool {
        let known = [
            &anchor.marked,
            &anchor.context.before,
            &anchor.context.after,
        ];
        self.rows[span]
            .iter()
            .all(|row| known.iter().any(|lines| lines.contains(&row.hash)))
    }

    /// Whether a block around the lines has gone, or goes on without them. A header that was only
    /// edited has done neither.
    fn has_left_its_block(&self, anchor: &Anchor, now: &Context) -> bool {
        let was = &anchor.context.enclosing;
        let goes_on = |(depth, header): (usize, &String)| {
            !now.enclosing.contains(header) && self.has_block(header, was.get(depth + 1))
        };
        now.enclosing.len() < was.len() || was.iter().enumerate().any(goes_on)
    }

    /// The same header in another class or function is another block. If `outer` itself was
    /// edited there is no telling, and any will do.
    fn has_block(&self, header: &str, outer: Option<&String>) -> bool {
        let outer = outer.filter(|outer| self.hashes.contains(*outer));
        let is_inside = |row: &Row| {
            outer.is_none_or(|outer| self.enclosing(row).any(|block| block.hash == *outer))
        };
        self.hashes.contains(header)
            && self
                .rows
                .iter()
                .any(|row| row.hash == header && is_inside(row))
    }

    fn enclosing(&self, row: &Row) -> impl Iterator<Item = &Row> {
        let parent = move |row: &Row| self.rows.get(row.parent?);
        std::iter::successors(parent(row), move |row| parent(row))
    }

    fn places(&self, marked: &[String]) -> Vec<Range<usize>> {
        if !marked
            .first()
            .is_some_and(|line| self.hashes.contains(line))
        {
            return Vec::new();
        }
        let windows = self.rows.windows(marked.len()).enumerate();
        let same = windows.filter(|(_, rows)| rows.iter().map(|row| &row.hash).eq(marked));
        same.map(|(start, _)| start..start + marked.len()).collect()
    }

    fn context(&self, span: &Range<usize>) -> Context {
        let nearest = |rows: &mut dyn Iterator<Item = &Row>| {
            rows.take(NEIGHBOURS).map(|row| row.hash.clone()).collect()
        };
        let first = self.rows.get(span.start).into_iter();
        Context {
            enclosing: nearest(&mut first.flat_map(|row| self.enclosing(row))),
            before: nearest(&mut self.rows[..span.start].iter().rev()),
            after: nearest(&mut self.rows[span.end..].iter()),
        }
    }
}

/// Spacing counts only between quotes.
pub fn line_hash(line: &str) -> String {
    let (mut quote, mut escaped) = (None, false);
    let counts = |&c: &char| {
        match quote {
            Some(open) if c == open && !escaped => quote = None,
            None if matches!(c, '"' | '\'' | '`') => quote = Some(c),
            _ => {}
        }
        escaped = c == '\\' && !escaped;
        quote.is_some() || !c.is_whitespace()
    };
    fingerprint(&[&line.trim().chars().filter(counts).collect::<String>()])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Anchors the line of `before` that ends in `@`, and expects the one so marked in `after`.
    #[track_caller]
    fn follows(before: &str, after: &str) {
        let read = |text: &str| {
            let listing = Listing::new(&text.replace('@', ""), 1);
            let line = text.lines().position(|line| line.ends_with('@'));
            let span = line.map(|line| listing.span(line as u32 + 1, 1));
            (listing, span)
        };
        let ((old, span), (new, wanted)) = (read(before), read(after));
        let anchor = old.anchor(span.unwrap(), "a.py", Side::New, "");
        assert_eq!(new.find(&anchor), wanted, "\n{before}\n---\n{after}");
    }

    #[test]
    fn spacing_and_comments_do_not_matter_but_strings_do() {
        let before = "def f(a):\n    return a + ' '@\n";
        follows(
            before,
            "class C:\r\n\tdef f(a):\r\n\r\n\t\treturn a+' '@\r\n",
        );
        follows(before, "def f(a):\n# one\n# two\n    return a + ' '@\n");
        follows(before, "def renamed(a):\n    return a + ' '@\n");
        follows(before, "def f(a):\n    return a + ''\n");
    }

    #[test]
    fn identical_lines_are_told_apart() {
        let before = "def f():\n    go()\ndef g():\n    go()@\n";
        follows(before, "def g():\n    go()@\ndef f():\n    go()\n");
        follows(before, "def f():\n    go()\ndef g():\n    stop()\n");
        follows(before, "def f():\n    go()\n");
        follows(before, "def g():\n    go()@\n");
        follows(
            "def f():\n    go()@\n",
            "def e():\n    go()\ndef f():\n    stop()\n",
        );
        follows("a\ngo\nb\ngo@\nc\n", "a\ngo\nb\nstop\nc\n");
    }

    #[test]
    fn among_many_copies_only_the_order_tells() {
        let copies = "go\n".repeat(50);
        let before = format!("{copies}go@\n{copies}");
        follows(&before, &format!("top\n{before}"));
        follows(&before, &copies.repeat(2));
    }

    #[test]
    fn a_blank_line_stands_for_the_code_above_it() {
        follows("a\nb\n@\nc\n", "top\na\nb@\nc\n");
        let empty = Listing::new("", 1);
        assert_eq!(
            empty.find(&empty.anchor(empty.span(7, 1), "a", Side::New, "")),
            None
        );
    }

    #[test]
    fn inserted_lines_never_move_an_anchor_to_a_twin() {
        let mut rng = fastrand::Rng::with_seed(6);
        for _ in 0..300 {
            let mut lines: Vec<String> = (0..30).map(|n| format!("step({n})")).collect();
            for _ in 0..3 {
                let at = rng.usize(..10) * 3 + 1;
                lines[at] = "twin()".to_owned();
            }
            lines[rng.usize(..10) * 3 + 1] = "twin()@".to_owned();
            let before = lines.join("\n");
            let at = rng.usize(..=lines.len());
            lines.splice(at..at, (0..rng.usize(1..30)).map(|n| format!("new({n})")));
            follows(&before, &lines.join("\n"));
        }
    }
}
