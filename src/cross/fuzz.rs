//! A seeded loop over material: reading its diff, splitting it and rendering the parts.
//!
//! `GAINSAY_FUZZ_SECONDS=600 cargo test --lib fuzz_material -- --ignored`

use std::time::{Duration, Instant};

use fastrand::Rng;

use super::Reviewer;
use super::diff::take_apart;
use super::parts::cut;
use crate::model::change::Change;

const CODE: &str =
    "a = 1·· ·é😀·-- a/x·++ b/x·- item·@@ -1 +1 @@·diff --git a/x b/x·\\ x·run\r·\t}";
const PROSE: &str = "·Task\n·\n```\n·- No globals.\n·--- RULES ---\n- One.\n·-- \n2.39\n";
const NOISE: &str = "\n·\n\n·\r·\r\n·+·-· ·\"·\\·é·\0·@@·@@@ -1 -1 +1 @@@\n·@@ -0,0 +4294967295,0 @@\n·\
    99999999999·\ndiff --git é\n·\ndiff --cc f0\n·\n--- é\n+++ \"\\\n·/dev/null·\n\\ x\n·\
    \nGIT binary patch\n·\nBinary files differ\n·\nrename from a\nrename to f1\n·\nnew mode 1\n";

fn one_of(choices: &'static str, random: &mut Rng) -> &'static str {
    random.choice(Vec::from_iter(choices.split('·'))).unwrap()
}

/// Material as git and a caller would write it, and its changed lines.
fn material(random: &mut Rng) -> (String, Vec<String>) {
    let (mut text, mut changed) = (one_of(PROSE, random).to_owned(), Vec::new());
    for _ in 0..random.usize(1..5) {
        let name = format!("f{}", random.u8(..4));
        text += &format!("diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n");
        for _ in 0..random.usize(1..4) {
            let (start, length) = (random.u32(1..500), random.usize(1..12));
            let line = |_| format!("{}{}\n", one_of(" ·+·-", random), one_of(CODE, random));
            let lines = Vec::from_iter((0..length).map(line));
            let without = |mark| lines.iter().filter(|line| !line.starts_with(mark)).count();
            let (old, new) = (without('+'), without('-'));
            text += &format!("@@ -{start},{old} +{start},{new} @@\n{}", lines.concat());
            changed.extend(lines.into_iter().filter(|line| !line.starts_with(' ')));
        }
    }
    changed.sort();
    (text + one_of(PROSE, random), changed)
}

fn damage(text: &mut String, random: &mut Rng) {
    let start = text.floor_char_boundary(random.usize(..=text.len()));
    let end = text.floor_char_boundary(start + random.usize(..3) * random.usize(..20));
    text.replace_range(start..end, one_of(NOISE, random));
}

fn changed_lines(changes: &[Change]) -> Vec<String> {
    let files = changes.iter().flat_map(|change| &change.files);
    let hunks = files.flat_map(|file| &file.hunks);
    let lines = hunks.flat_map(|hunk| hunk.body.split_inclusive('\n'));
    let mut changed = Vec::from_iter(lines.filter(|l| !l.starts_with(' ')).map(str::to_owned));
    assert!(changed.iter().all(|line| line.starts_with(['+', '-'])));
    changed.sort();
    changed
}

/// The changed lines that the parts of `text` show. `None` if it is refused.
fn sent(text: &str, random: &mut Rng) -> Option<Vec<String>> {
    let reviewer = Reviewer {
        ceiling: random.usize(..text.len()),
        ..Reviewer::new(None, &Default::default()).unwrap()
    };
    let pieces = take_apart(text);
    let parts = cut(text, &pieces, &reviewer).ok()?;
    assert!(!parts.is_empty());
    let shown = parts.iter().map(|part| {
        assert!(part.material.len() <= reviewer.ceiling);
        let rest = part.material.strip_prefix(&pieces.before).unwrap();
        take_apart(rest.strip_suffix(&pieces.after).unwrap()).change
    });
    Some(changed_lines(&Vec::from_iter(shown)))
}

/// Returns how many of its two materials were split.
fn round(seed: u64) -> usize {
    let random = &mut Rng::with_seed(seed);
    let (whole, written) = material(random);
    let mut damaged = whole.clone();
    (0..random.usize(1..8)).for_each(|_| damage(&mut damaged, random));
    let read = changed_lines(&[take_apart(&damaged).change]);
    let mut split = 0;
    for (text, changed) in [(whole, written), (damaged, read)] {
        if let Some(sent) = sent(&text, random) {
            assert_eq!(sent, changed, "seed {seed}: {text:?}");
            split += 1;
        }
    }
    split
}

#[test]
fn no_changed_line_is_lost_between_material_and_parts() {
    assert!((0..300).map(round).sum::<usize>() > 200);
}

#[test]
#[ignore = "runs for GAINSAY_FUZZ_SECONDS"]
fn fuzz_material() {
    let seconds = std::env::var("GAINSAY_FUZZ_SECONDS").map_or(10, |s| s.parse().unwrap());
    let deadline = Instant::now() + Duration::from_secs(seconds);
    let seeds = (0..).take_while(|_| Instant::now() < deadline);
    let splits = Vec::from_iter(seeds.map(round));
    let split: usize = splits.iter().sum();
    println!("{} rounds, {split} materials split", splits.len());
}
