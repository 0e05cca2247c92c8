//! Looks for a reason, other than a bug, for a test to fail on head alone: the change may need
//! something that the user's machine has and the scratch copy lacks. A doubt costs a finding
//! nothing if it has a repair, so this errs towards doubting.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use lazy_regex::{regex, regex_is_match};

use super::installed::on_path;
use super::proof::Inquiry;
use super::sides::{Sides, module_name, stem, words};
use super::stale;
use super::workbench::{Setup, Workbench};
use crate::scrub::is_secret_file;
use crate::syntax::{FileKind, file_kind};
use crate::sys::fs;
use crate::sys::repo_path::file_name;
use crate::sys::text::one_line;

const MOST_NEIGHBOURS: usize = 50;
const LARGEST_SETTINGS: usize = 1 << 20;

/// The text in which a need for something outside the copy would show.
struct Clues {
    /// The lines that the change adds, and the files that they name.
    code: String,
    /// What the failure printed, without the runner's own frames and hints.
    output: String,
}

impl Clues {
    fn gather(inquiry: &Inquiry, output: String) -> Result<Self> {
        let sides = &inquiry.sides;
        let mut code = String::new();
        for (path, added) in &sides.added {
            if matches!(file_kind(path), FileKind::Source | FileKind::TestSupport) {
                code.extend([added, "\n"]);
            }
        }
        let named: HashSet<&str> = regex!(r"[\w-]+")
            .find_iter(&code)
            .map(|m| m.as_str())
            .collect();
        let mut neighbours = Vec::new();
        for path in sides.head.paths() {
            if named.contains(module_name(path))
                && file_kind(path) == FileKind::Source
                && !sides.touches(path)
            {
                neighbours.push(path.to_owned());
            }
        }
        neighbours.truncate(MOST_NEIGHBOURS);
        code += &sides.head.texts(&neighbours)?.join("\n");
        Ok(Self { code, output })
    }
}

/// Returns another possible cause of the failure on head, worded to follow "but".
pub(super) fn other_cause(workbench: &mut Workbench, inquiry: &Inquiry) -> Result<Option<String>> {
    let Some(setup) = &inquiry.on_head.attempt.setup else {
        return Ok(None);
    };
    if holds_placeholder(inquiry) {
        let doubt = "it holds a placeholder where the code has a secret";
        return Ok(Some(doubt.to_owned()));
    }
    let output = workbench.summary(&inquiry.on_head.attempt).output;
    let clues = Clues::gather(inquiry, output)?;
    let mut left_out = workbench.outside_git()?;
    left_out.retain(|path| !is_in_copy(path.trim_end_matches('/'), setup));
    let dated = workbench.dated_output();
    Ok(stale::dependency(inquiry, setup, &workbench.installed)?
        .or_else(|| workbench.stale_output())
        .or_else(|| missing_package(&clues, &inquiry.sides))
        .or_else(|| missing_variable(&clues, setup, &workbench.repo.root, &left_out))
        .or_else(|| missing_file(&clues, &left_out))
        .or_else(|| dated_file(&clues, &dated))
        .or_else(|| missing_program(&clues, setup))
        .or_else(|| reaches_outside(&clues, &inquiry.job.snippet.code)))
}

/// Returns true if the copy has the file or folder, or it holds packages, which tests are lent.
fn is_in_copy(path: &str, setup: &Setup) -> bool {
    setup.layout.has(path)
        || setup.layout.has_files_in(path.as_bytes())
        || matches!(
            file_name(path),
            "node_modules" | "venv" | ".venv" | "env" | "__pycache__"
        )
}

/// Returns true if the test has a masked secret's placeholder that the code itself lacks.
pub(super) fn holds_placeholder(inquiry: &Inquiry) -> bool {
    const MARK: &str = "[REDACTED:";
    let mut added = inquiry.sides.added.values();
    inquiry.job.snippet.code.contains(MARK) && !added.any(|lines| lines.contains(MARK))
}

/// A package that the change starts to import, that the failure names, and that the project lacks.
fn missing_package(clues: &Clues, sides: &Sides) -> Option<String> {
    let imports = regex!(
        r#"(?m)(?:^\s*(?:import|from)\s+|\b(?:from|require|import)\s*\(?\s*['"])([\w@][\w@/-]*)"#
    );
    for found in imports.captures_iter(&clues.code) {
        let name = &found[1];
        let quoted = [
            format!("'{name}'"),
            format!("\"{name}\""),
            format!("-- {name}"),
        ];
        if quoted.iter().any(|form| clues.output.contains(form))
            && !sides.base.paths().any(|path| module_name(path) == name)
            && !sides.head.paths().any(|path| module_name(path) == name)
        {
            return Some(format!(
                "the dependency `{name}` may be missing or out of date"
            ));
        }
    }
    None
}

/// A variable that the user has set, in the shell or in a `.env` file, and that the code names.
fn missing_variable(
    clues: &Clues,
    setup: &Setup,
    root: &Path,
    left_out: &[String],
) -> Option<String> {
    let mut names = Vec::from_iter(std::env::vars_os().flat_map(|(name, _)| name.into_string()));
    for path in left_out.iter().filter(|path| is_secret_file(path)) {
        let text = fs::read_text(&root.join(path), LARGEST_SETTINGS).unwrap_or_default();
        let settings = regex!(r"(?m)^\s*(?:export\s+)?(\w+)\s*=").captures_iter(&text);
        names.extend(settings.map(|found| found[1].to_owned()));
    }
    let said: HashSet<&str> = words(&clues.code).chain(words(&clues.output)).collect();
    let name = names.iter().find(|name| {
        // Settings libraries read `APP_MODE` into a field named `app_mode`.
        let as_field = name.contains('_') && said.contains(&*name.to_lowercase());
        name.len() > 1
            && !setup.policy.env.contains_key(*name)
            && (as_field || said.contains(name.as_str()))
    })?;
    Some(format!(
        "the code may need the variable {}, which tests do not get unless it is in `env` under [prove]",
        one_line(name)
    ))
}

/// A file or folder that the checkout has, that the copy lacks, and that the code names.
fn missing_file(clues: &Clues, left_out: &[String]) -> Option<String> {
    let in_code: HashSet<&str> = words(&clues.code).collect();
    let is_named = |path: &&String| {
        let (name, folder) = (
            file_name(path.trim_end_matches('/')),
            path.strip_suffix('/'),
        );
        match folder {
            Some(_) => {
                let as_path = format!(
                    r#"(?:['"`/]|import |from ){}['"`/. \n]"#,
                    regex::escape(name)
                );
                regex::Regex::new(&as_path).is_ok_and(|pattern| pattern.is_match(&clues.code))
                    || clues.output.contains(path.as_str())
            }
            None => {
                clues.code.contains(name)
                    || clues.output.contains(name)
                    || (file_kind(path) == FileKind::Source && in_code.contains(stem(path)))
                    || (name.starts_with(".env") && clues.code.contains("dotenv"))
                    || clues.code.contains(&format!("/{}'", stem(path)))
                    || clues.code.contains(&format!("/{}\"", stem(path)))
            }
        }
    };
    let path = left_out.iter().find(is_named)?;
    Some(format!(
        "the code may need {}, which your checkout has and the scratch copy lacks",
        one_line(path)
    ))
}

/// A generated file that is older than its source, and that the code names.
fn dated_file(clues: &Clues, dated: &[String]) -> Option<String> {
    let said: HashSet<&str> = words(&clues.code).chain(words(&clues.output)).collect();
    let path = dated.iter().find(|path| said.contains(module_name(path)))?;
    Some(format!("{} is older than its source", one_line(path)))
}

/// A program that the code starts, that is on the user's `PATH` and not on the test's.
fn missing_program(clues: &Clues, setup: &Setup) -> Option<String> {
    let own_path = setup.policy.env.get("PATH")?;
    let starts = regex!(
        r#"(?i)(?:run|call|output|popen|system|exec\w*|spawn\w*|command(?:::new)?|which)\(\s*\[?\s*['"`]([\w.-]+)"#
    );
    for found in starts.captures_iter(&clues.code) {
        let name = &found[1];
        if name == "git" {
            return Some("the code starts git, and the scratch copy has no history".to_owned());
        }
        if on_path(name).is_some() && which::which_in(name, Some(own_path), "/").is_err() {
            return Some(format!("the code starts `{name}`, which tests cannot see"));
        }
    }
    None
}

/// Signs that the code wants the network, the home folder or the repository. A test that names
/// such an error is simulating it.
fn reaches_outside(clues: &Clues, test: &str) -> Option<String> {
    let withheld = regex!(
        r"(?i)network is unreachable|ENETUNREACH|EAI_AGAIN|\bENOTFOUND|E?CONN(ECTION )?REFUSED|fetch failed|name resolution|name or service not known|UnknownHost|read-only file system|EROFS|(listen|connect) EACCES|(bind|connect): permission denied|not a git repository|git-lfs"
    );
    if withheld.is_match(&clues.output) && !withheld.is_match(test) {
        return Some("it needs the network, or something else outside its copy".to_owned());
    }
    let outside = regex_is_match!(
        r#"(?i)expanduser|home_?dir|(Path|Dir)\.home|user\.home|['"`](~/\.|\.git\b|/(etc|opt|srv|var|run|Users)/)"#,
        &clues.code
    );
    outside
        .then(|| "the code may need a file outside the project, which tests cannot see".to_owned())
}
