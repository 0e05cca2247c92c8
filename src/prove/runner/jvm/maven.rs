//! Maven with Surefire, offline, on the module that holds the test and those it depends on.

use std::path::{Path, PathBuf};

use anyhow::Result;
use lazy_regex::regex;

use super::{REPORTS, class_name, unpacked};
use crate::prove::installed::{Tools, on_path};
use crate::prove::outcome::Reading;
use crate::prove::runner::{
    Pick, Plan, Planned, Printed, Request, TestRunner, Tests, not_installed, text, words,
};
use crate::prove::scratch::Layout;
use crate::sys::repo_path::join;
use crate::sys::{fs, paths};

pub const MANIFEST: &str = "pom.xml";
const DEBIANS_REPOSITORY: &str = "/usr/share/maven-repo";

/// Plugins that would refuse a new test for its style or its lack of a licence, or need git.
const SKIPPED: &str = "checkstyle spotless.check spotless.apply spring-javaformat rat license \
    enforcer jacoco maven.gitcommitid maven.buildNumber";

/// An artifact remembers the mirror that it came from, and is refused without that mirror's
/// settings, which can hold passwords. Under another file name, nothing is remembered.
const OPTIONS: &str = "--offline --batch-mode --quiet \
    -Daether.enhancedLocalRepository.trackingFilename=_untracked \
    -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false -DtrimStackTrace=false";

#[derive(Debug)]
pub struct Maven;

impl TestRunner for Maven {
    fn name(&self) -> &str {
        "maven"
    }

    fn compiles(&self) -> bool {
        true
    }

    fn plan(&self, request: &Request) -> Result<Planned> {
        let Request {
            layout,
            tests,
            installed,
            ..
        } = *request;
        let Some(&module) = layout.folders_with(&tests.path, &[MANIFEST]).first() else {
            return Ok(Err(tests.misplaced("is in no Maven project")));
        };
        let mut tools = Tools::default();
        if !super::equip(request, &mut tools) {
            return not_installed("java");
        }
        let Some(maven) = program() else {
            return not_installed("mvn");
        };
        installed.admit(&maven, &mut tools);
        lend_repository(request, &mut tools);
        // Maven's own run is short, so it does without the slower compiler, whose frames are
        // smaller. Tests get another JVM.
        tools.set("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -Xss16m");

        let root = root(layout, &tests.path)?;
        let mut start = vec![text(&maven)];
        start.extend(words(OPTIONS));
        start.extend(words(SKIPPED).map(|plugin| format!("-D{plugin}.skip=true")));
        if tests.pick != Pick::Suite && module != root {
            let inner = module.strip_prefix(&join(root, "")).unwrap_or(module);
            start.extend([format!("--projects=./{inner}"), "--also-make".to_owned()]);
        }
        let mut run = start.clone();
        match &tests.pick {
            Pick::Suite => run.push("-Dmaven.test.failure.ignore=true".to_owned()),
            _ => run.push(format!("-Dtest={}", filter(&class_name(request)?, tests))),
        }
        run.push("test".to_owned());
        start.push("test-compile".to_owned());
        Ok(Ok(Plan {
            cwd: root.to_owned(),
            build: Some(start),
            run,
            reports: Some(REPORTS),
            tools,
        }))
    }

    fn read(&self, printed: &Printed, tests: &Tests) -> Reading {
        super::read(printed, tests)
    }
}

/// Surefire's pattern for the picked methods of `class`, and of the classes nested in it.
fn filter(class: &str, tests: &Tests) -> String {
    let methods = match tests.names() {
        [] => String::new(),
        names => format!("#{}", names.join("+")),
    };
    format!("{class}{methods},{class}$*{methods}")
}

/// `mvn` on `PATH`, or else one that the wrapper has downloaded.
pub fn program() -> Option<PathBuf> {
    on_path("mvn").or_else(|| unpacked(&paths::home()?.join(".m2/wrapper/dists"), "bin/mvn", 3))
}

/// The outermost project that has the one around `path` among its modules, directly or not.
pub fn root<'a>(layout: &Layout, path: &'a str) -> Result<&'a str> {
    let folders = layout.folders_with(path, &[MANIFEST]);
    let mut root = folders.first().copied().unwrap_or_default();
    for &folder in folders.iter().skip(1) {
        let pom = layout.text(&join(folder, MANIFEST))?.unwrap_or_default();
        let inner = root.strip_prefix(&join(folder, "")).unwrap_or(root);
        let module = regex!(r"<(?:module|subproject)>\s*(?:\./)?([^<]*?)(?:/|/pom\.xml)?\s*<");
        if module.captures_iter(&pom).any(|found| &found[1] == inner) {
            root = folder;
        }
    }
    Ok(root)
}

/// Lets Maven read the user's local repository, unless the project names one itself.
pub fn lend_repository(request: &Request, tools: &mut Tools) {
    let Request { layout, tests, .. } = *request;
    for file in ["m2.conf", "logging"] {
        tools.readable.push(Path::new("/etc/maven").join(file));
    }
    let repository = local_repository();
    tools.readable.push(repository.clone());
    for folder in layout.folders_with(&tests.path, &[".mvn/maven.config"]) {
        let config = layout.text(&join(folder, ".mvn/maven.config"));
        if config.is_ok_and(|text| text.is_some_and(|text| text.contains("maven.repo.local"))) {
            return;
        }
    }
    let options = tools.env.entry("JAVA_TOOL_OPTIONS".to_owned()).or_default();
    *options += &format!(" -Dmaven.repo.local=\"{}\"", text(&repository));
}

/// Where the user's Maven keeps what it has downloaded; failing that, Debian's Java libraries.
fn local_repository() -> PathBuf {
    for name in ["MAVEN_ARGS", "MAVEN_OPTS"] {
        let options = std::env::var(name).unwrap_or_default();
        if let Some(found) = regex!(r"-Dmaven\.repo\.local=(/\S+)").captures(&options) {
            return found[1].into();
        }
    }
    let home = paths::home().unwrap_or_default();
    let usual = home.join(".m2/repository");
    match repository_in_settings(&home) {
        Some(chosen) => chosen,
        None if !usual.is_dir() && Path::new(DEBIANS_REPOSITORY).is_dir() => {
            DEBIANS_REPOSITORY.into()
        }
        None => usual,
    }
}

fn repository_in_settings(home: &Path) -> Option<PathBuf> {
    const LARGEST: usize = 1 << 20;
    let settings = fs::read_text(&home.join(".m2/settings.xml"), LARGEST).ok()?;
    let settings = roxmltree::Document::parse(&settings).ok()?;
    let mut elements = settings.descendants();
    let path = elements.find(|node| node.has_tag_name("localRepository"))?;
    Some(
        path.text()?
            .trim()
            .replace("${user.home}", &text(home))
            .into(),
    )
}
