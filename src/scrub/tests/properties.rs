//! What holds for any text, checked on seeded mixtures and mutations of the samples.

use std::time::{Duration, Instant};

use fastrand::Rng;

use super::samples::{GENERATED, HARMLESS, PASSWORDS, PERSONAL, TOKENS};
use super::{fill, pem, scrub, scrubber};
use crate::scrub::find_secrets;

const STRUCTURE: &str = "diff --git a/.env b/.env\ndiff --git a/a.py b/a.py\ndiff --git a/a.yml b/a.yml\n\
    diff --git a/a.csv b/a.csv\n@@ -9,4 +9,4 @@\ndiff --git a/.netrc b/.netrc\ndiff --git a/.pgpass b/.pgpass\n--- a/.env\n+++ b/a.pem\n@@ -1,4 +1,4 @@\n\
    ```env\npassword: |\n- name: API_KEY\n  value: x9\nstringData:\nPrivate-Lines: 2\nA=\"open\n";
const PREFIXES: [&str; 7] = ["", "", "+", "-", " ", "    12 +", "@@ -1 +1 @@ "];
const SPLINTERS: [&str; 24] = [
    "\"",
    "'",
    "\\",
    "\n",
    "\r",
    " ",
    "é",
    "😀",
    "\u{feff}",
    "\0",
    "=",
    ":",
    "@",
    "://",
    "${",
    "}",
    "<",
    "(",
    "-----",
    "[REDACTED:",
    "[REDACTED:email-1]",
    "]",
    "password",
    "#",
];

/// Diff-like text made of the samples.
fn mixture(rng: &mut Rng) -> String {
    let key = pem("PRIVATE KEY", 64).join("\n");
    let mut text = String::new();
    for _ in 0..rng.usize(1..12) {
        let table = rng
            .choice([
                STRUCTURE, STRUCTURE, PASSWORDS, GENERATED, PERSONAL, HARMLESS, &key,
            ])
            .unwrap();
        let mut line = rng.choice(table.lines().collect::<Vec<_>>()).unwrap();
        if rng.u8(..4) == 0 {
            let files = Vec::from_iter(super::holders::files(include_str!("holders.txt")));
            line = rng.choice(files).unwrap().1.trim_end();
        }
        let shape = rng
            .choice(["hunter2", "orchard", "{a8}", "{a30}", "{h32}", "ghp_{a36}"])
            .unwrap();
        text += if table == STRUCTURE {
            ""
        } else {
            rng.choice(PREFIXES).unwrap()
        };
        text += &line.replace('█', &fill(shape, rng)).replace(['«', '»'], "");
        text.push('\n');
    }
    text
}

fn mutate(text: &mut String, rng: &mut Rng) {
    for _ in 0..rng.usize(..8) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.floor_char_boundary(start + rng.usize(..24));
        match rng.u8(..4) {
            0 => text.replace_range(start..end, ""),
            1 => {
                let copy = text[start..end].to_owned();
                text.insert_str(text.floor_char_boundary(rng.usize(..=text.len())), &copy);
            }
            _ => text.insert_str(start, rng.choice(SPLINTERS).unwrap()),
        }
    }
}

/// Checks every property on the text that `seed` gives.
fn check(seed: u64) {
    let rng = &mut Rng::with_seed(seed);
    let mut text = mixture(rng);
    mutate(&mut text, rng);
    let shapes: Vec<_> = TOKENS
        .lines()
        .filter_map(|line| Some(line.split_once(' ')?.1))
        .collect();
    let token = fill(rng.choice(shapes).unwrap(), rng);
    text.insert_str(
        text.floor_char_boundary(rng.usize(..=text.len())),
        &format!(" bot {token} "),
    );
    let context = format!("seed {seed}: {text:?}");

    let mut first = scrubber();
    let once = first.scrub(&text).text;
    assert!(!once.contains(&token), "a token got through; {context}");
    assert_eq!(
        once.matches('\n').count(),
        text.matches('\n').count(),
        "{context}"
    );
    assert_eq!(scrub(&once), once, "a new scrubber masks more; {context}");
    assert_eq!(
        first.scrub(&once).text,
        once,
        "the same scrubber masks more; {context}"
    );

    let path = rng
        .choice([None, Some(".env"), Some("a.py"), Some(".netrc")])
        .unwrap();
    let mut end = 0;
    for secret in find_secrets(path, &text) {
        let value = &text[secret.range.clone()];
        assert!(
            secret.range.start >= end && !value.is_empty() && !value.contains('\n'),
            "{context}"
        );
        end = secret.range.end;
    }
}

#[test]
fn tokens_go_lines_stay_and_a_second_scrub_changes_nothing() {
    (0..400).for_each(check);
}

#[test]
fn line_endings_and_a_byte_order_mark_make_no_difference() {
    for seed in 0..200 {
        let text = mixture(&mut Rng::with_seed(seed));
        let as_saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(
            scrub(&as_saved(&text)),
            as_saved(&scrub(&text)),
            "seed {seed}"
        );
    }
}

#[test]
#[ignore = "runs for GAINSAY_FUZZ_SECONDS"]
fn fuzz_scrubber() {
    let number = |name| std::env::var(name).ok().map(|value| value.parse().unwrap());
    let deadline =
        Instant::now() + Duration::from_secs(number("GAINSAY_FUZZ_SECONDS").unwrap_or(10));
    let seeds =
        (number("GAINSAY_FUZZ_SEED").unwrap_or(0)..).take_while(|_| Instant::now() < deadline);
    let (mut tried, mut failed) = (0, Vec::new());
    for seed in seeds {
        tried += 1;
        failed.extend(
            std::panic::catch_unwind(|| check(seed))
                .is_err()
                .then_some(seed),
        );
        if failed.len() == 10 {
            break;
        }
    }
    println!("{tried} texts");
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}
