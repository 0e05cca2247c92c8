//! Says, without running anything, which runner a file's tests would get, and which tests to try.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use lazy_regex::regex;

use super::{Pick, Request, Runner, Tests, cargo, go};
use crate::prove::Workbench;
use crate::prove::nearby::{family, nearby_tests};
use crate::prove::scratch::{Dirs, Layout};
use crate::syntax::{FileKind, file_kind, is_code};
use crate::sys::repo_path::parent;
use crate::sys::text::{count, one_line};

/// The most lines in a note.
const MOST_GROUPS: usize = 6;
/// How many test files are read in choosing some to try.
const MOST_READ: usize = 60;

impl Workbench {
    /// Lists the runner for each group of the code files in `paths`, with a test to imitate, or
    /// says why none can be used. It is empty if none of them is code.
    pub fn runner_note(&mut self, commit: &str, paths: &[String]) -> Result<String> {
        if !paths.iter().any(|path| is_code(path)) {
            return Ok(String::new());
        }
        if self.ready().is_err() {
            return Ok("- Any file: no runner can be used (no sandbox works here).\n".to_owned());
        }
        let layout = self.layout(commit)?;
        let mut groups = BTreeMap::<_, Vec<&str>>::new();
        for path in paths.iter().filter(|path| is_code(path)) {
            let packages = layout.folders_with(path, &["package.json"]);
            let group = (family(path), packages.first().copied());
            groups.entry(group).or_default().push(path);
        }
        let mut groups: Vec<Vec<&str>> = groups.into_values().collect();
        groups.sort_by_key(|files| Reverse(files.len()));

        let mut note = String::new();
        for files in groups.iter().take(MOST_GROUPS) {
            let subject = match files.len() - 1 {
                0 => format!("`{}`", files[0]),
                more => format!("`{}` and {}", files[0], count(more, "more file")),
            };
            let runner = self.describe_runner(&layout, files[0])?;
            note += &format!("- {}.\n", one_line(&format!("{subject}: {runner}")));
        }
        Ok(note)
    }

    /// Says which runner the tests nearest to `source` have, or without any, its project has.
    fn describe_runner(&self, layout: &Layout, source: &str) -> Result<String> {
        let example = nearby_tests(layout, source, "")?.into_iter().next();
        let path = example.as_deref().unwrap_or(source);
        let text = layout.text(path)?.filter(|_| example.is_some());
        let request = Request {
            layout,
            installed: &self.installed,
            dirs: &Dirs::default(),
            tests: &Tests::existing(path, Pick::File),
        };
        let name = match Runner::for_path(&self.settings, layout, path, text.as_deref())? {
            Ok(runner) => runner.readiness(&request)?,
            Err(why) => Err(why),
        };
        Ok(match (name, &example) {
            (Err(why), _) => format!("no runner can be used ({why})"),
            (Ok(name), Some(example)) => format!("tests are run with `{name}`, as `{example}` is"),
            (Ok(name), None) => format!("tests are run with `{name}`"),
        })
    }

    /// Some of the project's test files, in the language that most are in, the best to try first.
    pub fn sample_tests(&mut self, commit: &str) -> Result<Vec<String>> {
        let layout = self.layout(commit)?;
        let mut families = BTreeMap::<_, Vec<&str>>::new();
        // Rust's tests may all be inside its sources.
        for path in layout.paths() {
            if may_hold_tests(path) || cargo::is_source(path) {
                families.entry(family(path)).or_default().push(path);
            }
        }
        let files = families
            .into_values()
            .max_by_key(Vec::len)
            .unwrap_or_default();
        let step = files.len().div_ceil(MOST_READ).max(1);
        let paths: Vec<String> = files.into_iter().step_by(step).map(str::to_owned).collect();
        let mut samples = Vec::new();
        for (path, text) in paths.iter().zip(layout.texts(&paths)?) {
            let is_script = !declares_tests(&text);
            if !(text.trim().is_empty() || is_script && cargo::is_source(path)) {
                samples.push((is_script, text.len(), path.clone()));
            }
        }
        samples.sort();
        // Scripts count only where no file declares a test.
        let only_scripts = samples.iter().all(|(is_script, ..)| *is_script);
        samples.retain(|(is_script, ..)| *is_script == only_scripts);
        let paths = samples.into_iter().map(|(.., path)| path);
        Ok(across_folders(paths.collect(), 0))
    }
}

/// Deals `paths` out so that the first few are far apart: one from each folder at `depth` in turn,
/// the fullest first, and likewise below. A whole tree may hold only tests that cannot run here,
/// such as a browser's, examples, or those of a bundled library.
fn across_folders(paths: Vec<String>, depth: usize) -> Vec<String> {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for path in paths {
        let folder = parent(&path).split('/').nth(depth).map(str::to_owned);
        folders.entry(folder).or_default().push(path);
    }
    let mut ranked = Vec::new();
    for (folder, mut files) in folders {
        if folder.is_some() {
            files = across_folders(files, depth + 1);
        }
        let size = Reverse(files.len());
        ranked.extend(files.into_iter().enumerate().map(|file| (size, file)));
    }
    ranked.sort_by_key(|(size, (turn, _))| (*turn, *size));
    ranked.into_iter().map(|(_, (_, path))| path).collect()
}

/// Whether the path is a test's. Go runs no other file than `*_test.go`.
fn may_hold_tests(path: &str) -> bool {
    file_kind(path) == FileKind::Test
        && !path.contains("node_modules/")
        && !path.contains("vendor/")
        && (!go::is_source(path) || path.ends_with("_test.go"))
}

/// Whether the text looks as if a runner would find tests in it, and not only helpers.
fn declares_tests(text: &str) -> bool {
    let declaration = regex!(
        r#"(?m)\bdef test|#\[[\w:]*test|^func Test|@Test|\b(it|test|specify)(\.\w+)?[\s(]+["'`]|\bTEST\w*\(|^int .*\bmain\s*\("#
    );
    declaration.is_match(text)
}
