//! The debug log: the programs started and the decisions made, a line each.
//!
//! `GAINSAY_LOG` names a file to append to, or is `1` for stderr.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::OnceLock;
use std::time::UNIX_EPOCH;

use super::text;

const VARIABLE: &str = "GAINSAY_LOG";
/// A prompt can be one argument of a program.
const MAX_LINE_CHARS: usize = 4_000;

/// Takes the secrets out of a line.
pub type Mask = fn(&str) -> String;

static LOG: OnceLock<(File, Mask)> = OnceLock::new();

/// Begins logging if the user asked for it. Nothing is logged without a `mask`.
pub fn open(mask: Mask) -> io::Result<()> {
    let Some(place) = std::env::var_os(VARIABLE) else {
        return Ok(());
    };
    let file = match place.to_str() {
        Some("" | "0") => return Ok(()),
        Some("1") => io::stderr().as_fd().try_clone_to_owned()?.into(),
        _ => (OpenOptions::new().append(true).create(true).mode(0o600)).open(place)?,
    };
    let _ = LOG.set((file, mask));
    Ok(())
}

/// Logs one line about `area`. `words` is called only when the log is on.
pub fn note(area: &str, words: impl FnOnce() -> String) {
    let Some((file, mask)) = LOG.get() else {
        return;
    };
    let words = text::one_line(&text::shorten(&mask(&words()), MAX_LINE_CHARS));
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    let process = std::process::id();
    // One write, so that lines from several processes do not mix.
    let _ = (&*file).write_all(format!("{now:.3} {process} {area}: {words}\n").as_bytes());
}
