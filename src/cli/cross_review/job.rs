//! Hands `--job` to the `gainsay` binary, so that this one need not link the engine.

use std::path::PathBuf;
use std::time::Duration;

use crate::cli::out;
use crate::cross::Degraded;
use crate::sys::process::{Cmd, Ending};

/// Returns what `gainsay` printed for job `id`.
pub fn hand_over(id: &str) -> Result<String, Degraded> {
    let failed = |what: String| Degraded::NoReview(format!("gainsay {what}; run `gainsay doctor`"));
    let program = gainsay().ok_or_else(|| {
        let remedy = "the gainsay binary is neither beside cross-review nor on PATH; install both";
        Degraded::NoReview(remedy.to_owned())
    })?;
    // Each of its calls has a deadline of its own.
    let command = Cmd::new(program, Duration::MAX).args(["second-opinion", "--", id]);
    let finished = command.contained().run();
    let finished = finished.map_err(|error| failed(format!("could not start: {error}")))?;
    for line in finished.stderr_text().lines() {
        out::warn(line);
    }
    let printed = finished.stdout_text();
    match (finished.ending, Degraded::from_marker(&printed)) {
        (Ending::Exited(0), _) => Ok(printed),
        (Ending::Exited(2), Some(why)) => Err(Degraded::Rejected(why.reason().to_owned())),
        (_, Some(why)) => Err(why),
        (ending, None) => Err(failed(ending.to_string())),
    }
}

/// A relative folder on `PATH` is skipped, since it would be the project's.
fn gainsay() -> Option<PathBuf> {
    let own = std::env::current_exe().and_then(|own| own.canonicalize());
    let beside = own
        .ok()
        .and_then(|own| which::which(own.with_file_name("gainsay")).ok());
    beside.or_else(|| {
        which::which_all_global("gainsay")
            .ok()?
            .find(|path| path.is_absolute())
    })
}
