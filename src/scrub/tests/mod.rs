//! Tests of the scrubber as a whole. Every fake secret is built at run time.

mod diffs;
mod holders;
mod keys;
mod properties;
mod samples;
mod sure;
mod tables;

use fastrand::Rng;

use super::{Scrubber, placeholder};
use crate::settings::scrub::Scrub;

fn scrubber() -> Scrubber {
    Scrubber::new(&Scrub::default()).unwrap()
}

fn scrub(text: &str) -> String {
    scrubber().scrub(text).text
}

/// The scrubbed text with `█` for each placeholder.
fn blanked(text: &str) -> String {
    let mut out = scrub(text);
    let spans: Vec<_> = placeholder::spans(&out).collect();
    for span in spans.into_iter().rev() {
        out.replace_range(span, "█");
    }
    out
}

/// A diff of one hunk that adds `lines` to `path`.
fn adding(path: &str, lines: &str) -> String {
    let count = lines.lines().count();
    let added: String = lines.lines().map(|line| format!("+{line}\n")).collect();
    format!(
        "diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -0,0 +1,{count} @@\n{added}"
    )
}

/// Fills each `{a20}` with that many characters: `a` letters and digits, `h` hex, `U` capitals and
/// digits, `d` digits, `l` lower case and digits.
fn fill(shape: &str, rng: &mut Rng) -> String {
    let mut pieces = shape.split('{');
    let mut out = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (spec, rest) = piece.split_once('}').unwrap();
        for _ in 0..spec[1..].parse().unwrap() {
            out.push(match &spec[..1] {
                "a" => rng.alphanumeric(),
                "h" => rng.digit(16),
                "U" => rng.digit(36).to_ascii_uppercase(),
                "l" => rng.digit(36),
                _ => rng.digit(10),
            });
        }
        out.push_str(rest);
    }
    out
}

fn fake(shape: &str) -> String {
    fill(shape, &mut Rng::with_seed(1))
}

/// The lines of a private key's PEM file.
fn pem(label: &str, width: usize) -> Vec<String> {
    let mut rng = Rng::with_seed(2);
    let mut lines = vec![format!("-----BEGIN {label}-----")];
    lines.extend((0..4).map(|_| fill(&format!("{{a20}}+{{a9}}/{{a{}}}", width - 31), &mut rng)));
    lines.push(fill("Q{a9}==", &mut rng));
    lines.push(format!("-----END {label}-----"));
    lines
}
