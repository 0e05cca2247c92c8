//! The only place that prints.

use std::io::{ErrorKind, IsTerminal, Write};

use anyhow::{Context, Result};

use crate::sys::text::printable;

/// Writes to stdout as given. A reader that has gone away is no error.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("could not write to standard output"),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(&(serde_json::to_string_pretty(value)? + "\n"))
}

/// Writes a line to stderr, with control characters spelled out.
pub fn warn(message: &str) {
    let _ = writeln!(std::io::stderr(), "{}", printable(message));
}

pub fn wants_color() -> bool {
    let set = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let dumb = set("TERM").is_some_and(|term| term == "dumb");
    set("NO_COLOR").is_none() && !dumb && std::io::stdout().is_terminal()
}
