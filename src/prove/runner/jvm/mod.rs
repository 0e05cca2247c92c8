//! Chooses between Maven and Gradle, and lends a copy the user's JDK.

mod gradle;
mod maven;

use std::path::{Path, PathBuf};

use anyhow::Result;
use lazy_regex::regex;

use super::{Chosen, Printed, Request, Runner, Subject, Tests, has_extension, junit, stem, text};
use crate::prove::installed::{Tools, on_path};
use crate::prove::outcome::Reading;
use crate::sys::paths;

/// How both name their reports.
const REPORTS: &str = "TEST-";

pub fn is_source(path: &str) -> bool {
    has_extension(path, &["java", "kt", "groovy", "scala"])
}

/// The build nearest to the file. Where a project keeps both, it is Maven, if that is installed.
pub fn choose(subject: Subject) -> Result<Chosen> {
    let Subject { layout, path, .. } = subject;
    if !is_source(path) {
        return Ok(None);
    }
    let poms = layout.folders_with(path, &[maven::MANIFEST]);
    let scripts = layout.folders_with(path, &gradle::MANIFESTS);
    let prefers_gradle = match (poms.first(), scripts.first()) {
        (None, None) => return Ok(None),
        (Some(pom), Some(script)) if pom == script => maven::program().is_none(),
        (pom, script) => script.map(|dir| dir.len()) > pom.map(|dir| dir.len()),
    };
    Ok(Some(if prefers_gradle {
        let root = gradle::root(layout, path);
        (Runner::new(gradle::Gradle), root.to_owned())
    } else {
        let root = maven::root(layout, path)?;
        (Runner::new(maven::Maven), root.to_owned())
    }))
}

/// Gives a command of the project's own the JDK, and what Maven and Gradle have downloaded.
pub fn equip_for_command(request: &Request, tools: &mut Tools) {
    equip(request, tools);
    maven::lend_repository(request, tools);
    gradle::lend_caches(request, tools);
}

/// Gives a run the JDK. Returns false if there is none.
fn equip(request: &Request, tools: &mut Tools) -> bool {
    let Request {
        installed, dirs, ..
    } = *request;
    let chosen = paths::from_env("JAVA_HOME").map(|home| home.join("bin/java"));
    let Some(java) = chosen
        .filter(|java| java.is_file())
        .or_else(|| on_path("java"))
    else {
        return false;
    };
    installed.admit(&java, tools);
    tools.inherit(&["JAVA_HOME"]);
    // Debian and Fedora keep these programs' own settings under /etc, behind links.
    for entry in Path::new("/etc").read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with("java") {
            tools.readable.push(entry.path());
        }
    }
    tools.readable.push("/Library/Java".into());
    // Java reads neither HOME nor TMPDIR.
    let (home, tmp) = (text(&dirs.tmp.join("home")), text(&dirs.tmp.join("tmp")));
    tools.set(
        "JAVA_TOOL_OPTIONS",
        format!("-Duser.home=\"{home}\" -Djava.io.tmpdir=\"{tmp}\" -XX:-UsePerfData"),
    );
    true
}

/// The file `program` in a distribution that a wrapper has unpacked, somewhere below `folder`.
fn unpacked(folder: &Path, program: &str, depth: usize) -> Option<PathBuf> {
    if folder.join(program).is_file() {
        return Some(folder.join(program));
    }
    let entries = folder.read_dir().ok()?.flatten();
    let mut inner: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    inner.sort();
    let deeper = depth.checked_sub(1)?;
    inner
        .iter()
        .rev()
        .find_map(|dir| unpacked(dir, program, deeper))
}

/// The full name of the class that the test's file is named for.
fn class_name(request: &Request) -> Result<String> {
    let path = &request.tests.path;
    let code = request.layout.text(path)?.unwrap_or_default();
    Ok(
        match regex!(r"(?m)^\s*package\s+([\w.]+)").captures(&code) {
            Some(package) => format!("{}.{}", &package[1], stem(path)),
            None => stem(path).to_owned(),
        },
    )
}

fn read(printed: &Printed, tests: &Tests) -> Reading {
    let Some(mut cases) = junit::cases(&printed.results, tests) else {
        if printed.succeeded() || printed.all().contains("No tests found for given includes") {
            return Reading::Ran(Vec::new());
        }
        return printed.failed_to_build(tests);
    };
    let foreign = regex!(
        r"(?m)^\s+at (app//)?(org\.(junit|gradle|apache\.maven|opentest4j)|worker\.org|java\.base/(jdk|java\.(lang\.reflect|util))|jdk\.|com\.sun).*\n?"
    );
    for case in &mut cases {
        case.output = foreign.replace_all(&case.output, "").into_owned();
    }
    printed.with_crash(cases, &printed.all())
}
