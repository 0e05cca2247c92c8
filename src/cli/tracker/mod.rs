//! The `tracker` binary.

use std::process::ExitCode;

/// Runs the binary.
pub fn main() -> ExitCode {
    super::out::warn("not built yet");
    ExitCode::FAILURE
}
