//! Where a runner is told to look for tests, when that is not the folder it runs in.

use std::path::{Path, PathBuf};

use super::runners;
use crate::gate::shell::Step;
use crate::gate::{files, matching};

/// Parts of the names of options that say where to write or what to use, and not what to test.
const NOT_A_TARGET: [&str; 14] = [
    "out", "report", "xml", "cache", "temp", "tmp", "log", "cov", "target", "build", "result",
    "config", "python", "env",
];
const MOST_WORDS: usize = 200;

/// The paths outside `dir` that the runner in `step` is pointed at.
pub fn aims(step: &Step, dir: &Path) -> Vec<PathBuf> {
    let is_direct = runners::kind(&step.words).is_some();
    let start = runners::wrapped_at(&step.words).filter(|_| !is_direct);
    let (mut aims, mut previous) = (Vec::new(), "");
    for word in step.words.iter().skip(start.unwrap_or(0)).take(MOST_WORDS) {
        let (option, value) = match (word.split_once('='), word.strip_prefix("-C")) {
            (Some(setting), _) => setting,
            (None, Some(folder)) => ("", folder),
            (None, None) if previous.starts_with('-') => (previous, word.as_str()),
            (None, None) => ("", word.as_str()),
        };
        previous = if word.contains('=') { "" } else { word };
        let option = option.to_ascii_lowercase();
        if matches!(option.as_str(), "-o" | "-k" | "-run" | "-g" | "--grep")
            || NOT_A_TARGET.iter().any(|part| option.contains(part))
        {
            continue;
        }
        let value = value.split("::").next().unwrap_or(value);
        let value = value.trim_end_matches("/...");
        if !value.starts_with('/') && !value.contains("..") || is_tool(value) {
            continue;
        }
        let path = files::real(&dir.join(value));
        // Behind a launcher, an absolute path may be a container's. `/p:A` is an option.
        let is_path = !value.starts_with('/')
            || path.exists()
            || is_direct && value.trim_matches('/').contains('/');
        if is_path && !path.starts_with(dir) && !path.starts_with("/dev") {
            aims.push(path);
        }
    }
    aims
}

/// Whether `path` is a program or a script that runs tests, and not their place.
fn is_tool(path: &str) -> bool {
    let as_path = Path::new(path);
    as_path
        .parent()
        .is_some_and(|folder| folder.ends_with("bin") || folder.ends_with(".bin"))
        || path.ends_with("gradlew")
        || path.ends_with("mvnw")
        || matching::is_code(as_path) && !matching::is_test(path)
}
