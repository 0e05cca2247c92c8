//! What a step of a command line may do to files, as far as its words tell.

use std::path::Path;

use super::files;
use super::project::HARNESS;
use super::shell::{self, Form, Step};

/// Programs and git commands that change no file unless their output is sent to one.
const HARMLESS: [&str; 14] = [
    "echo", "printf", "true", "cat", "head", "tail", "grep", "wc", "ls", "pwd", "date", "sleep",
    "test", "diff",
];
const HARMLESS_GIT: [&str; 6] = ["add", "commit", "status", "diff", "log", "push"];

/// The subcommand, if `step` runs git.
pub fn git_verb(step: &Step) -> Option<&str> {
    if step.form != Form::Simple || shell::program(&step.words) != "git" {
        return None;
    }
    let mut words = step.words.iter().skip(1);
    loop {
        match words.next()?.as_str() {
            "-c" | "-C" | "--git-dir" | "--work-tree" => drop(words.next()),
            option if option.starts_with('-') => {}
            verb => return Some(verb),
        }
    }
}

/// Whether `step` is `cat`, `head`, `tail` or `sed -n`.
pub fn is_reader(step: &Step) -> bool {
    let has = |short: char, long: &str| {
        let bundle = |word: &String| {
            word.starts_with('-') && !word.starts_with("--") && word.contains(short)
        };
        step.words
            .iter()
            .any(|word| bundle(word) || word.starts_with(long))
    };
    match shell::program(&step.words) {
        "cat" | "head" | "tail" => true,
        "sed" => (has('n', "--quiet") || has('n', "--silent")) && !has('i', "--in-place"),
        _ => false,
    }
}

/// Whether `step`, at the far end of a pipe, only passes on or saves what it is given.
pub fn is_filter(step: &Step) -> bool {
    let filters = [
        "tee", "tail", "head", "grep", "egrep", "rg", "sort", "uniq", "cut",
    ];
    filters.contains(&shell::program(&step.words))
}

/// Whether `step` changes no file. A compound step changes none itself, though its parts may.
pub fn is_harmless(step: &Step) -> bool {
    let writes = step.outputs.iter().any(|path| !path.starts_with("/dev/"));
    let known = HARMLESS.contains(&shell::program(&step.words))
        || is_reader(step)
        || git_verb(step).is_some_and(|verb| HARMLESS_GIT.contains(&verb));
    step.form == Form::Compound || known && !writes
}

/// The paths in `step` that could lead to a plan, those inside a script's quotes too.
pub fn plan_like_paths(step: &Step) -> impl Iterator<Item = &str> {
    let words = step.words.iter().chain(&step.outputs);
    let parts = words.flat_map(|word| word.split(['\'', '"']));
    parts.filter(|part| part.contains(HARNESS) || files::is_markdown(Path::new(part)))
}
