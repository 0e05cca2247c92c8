//! Picks the parts of a project's `AGENTS.md` and `CLAUDE.md` files that bear on some files.

use std::collections::{BTreeSet, VecDeque};

use anyhow::Result;
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};

use crate::sys::repo_path;

/// Rules past this would crowd the change out of the reviewer's attention.
const BUDGET: usize = 24 << 10;
const MOST_FILES: usize = 64;

/// Words that tie a heading to a language, and that language's file endings.
const LANGUAGES: [(&[&str], &[&str]); 9] = [
    (&["python"], &["py", "pyi"]),
    (&["rust"], &["rs"]),
    (&["golang"], &["go"]),
    (
        &["javascript", "typescript", "react"],
        &[
            "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "vue", "svelte",
        ],
    ),
    (&["java", "kotlin"], &["java", "kt", "kts"]),
    (&["ruby"], &["rb"]),
    (&["swift"], &["swift"]),
    (
        &["css"],
        &["css", "scss", "less", "html", "jsx", "tsx", "vue", "svelte"],
    ),
    (&["terraform"], &["tf"]),
];

#[derive(Debug, PartialEq, Eq)]
pub struct Rules {
    pub path: String,
    pub text: String,
}

struct Section {
    source: usize,
    text: String,
    /// How deep its rule file lies; 0 for an import.
    nearness: usize,
    /// Whether it names one of the files, or a folder that holds one.
    pointed: bool,
}

/// `tree` lists the commit that `read` reads from.
pub fn select(
    files: &[String],
    tree: &[String],
    read: &dyn Fn(&str) -> Result<Option<String>>,
) -> Result<Vec<Rules>> {
    let sources = sources(files, tree, read)?;
    if sources.is_empty() {
        return Ok(Vec::new());
    }
    let folders: BTreeSet<&str> = folders_of(tree);
    let mut sections = Vec::new();
    for (source, rules) in sources.iter().enumerate() {
        for text in relevant_sections(&rules.text, files, &folders) {
            let names = |file: &String| {
                text.contains(file) || ancestors(file).any(|dir| text.contains(&format!("{dir}/")))
            };
            let pointed = files.iter().any(names);
            let text = text[..text.floor_char_boundary(BUDGET / 2)].to_owned();
            sections.push(Section {
                source,
                nearness: if is_rule_file(&rules.path) {
                    1 + ancestors(&rules.path).count()
                } else {
                    0
                },
                text,
                pointed,
            });
        }
    }
    keep_within_budget(&mut sections);
    let kept = sources
        .into_iter()
        .enumerate()
        .map(|(index, Rules { path, .. })| {
            let own = sections.iter().filter(|section| section.source == index);
            let text: String = own.map(|section| &*section.text).collect();
            Rules {
                path,
                text: text.trim().to_owned(),
            }
        });
    Ok(kept.filter(|rules| !rules.text.is_empty()).collect())
}

/// The rule files in the folders above `files`, outermost first, then what those import.
fn sources(
    files: &[String],
    tree: &[String],
    read: &dyn Fn(&str) -> Result<Option<String>>,
) -> Result<Vec<Rules>> {
    let mut above: BTreeSet<&str> = files.iter().flat_map(|path| ancestors(path)).collect();
    above.extend(["", ".claude"]);
    let applies =
        |path: &&String| is_rule_file(path) && above.contains(ancestors(path).last().unwrap_or(""));
    let mut queue: VecDeque<String> = tree.iter().filter(applies).cloned().collect();
    queue
        .make_contiguous()
        .sort_by_key(|path| path.matches('/').count());
    let mut seen: BTreeSet<String> = queue.iter().cloned().collect();
    let mut found: Vec<Rules> = Vec::new();
    while let Some(path) = queue.pop_front().filter(|_| found.len() < MOST_FILES) {
        let Some(text) = read(&path)? else { continue };
        // A link's text is its target, and `@path` is the host's import.
        let is_link = text.ends_with(".md") && !text.contains(char::is_whitespace);
        let imports = text
            .split_whitespace()
            .filter_map(|word| word.strip_prefix('@'));
        let imports = imports.chain(is_link.then_some(&*text));
        let imports = imports.filter(|name| name.ends_with(".md"));
        let imports = imports.map(|name| repo_path::resolve(repo_path::parent(&path), name));
        queue.extend(imports.filter(|import| seen.insert(import.clone())));
        if !is_link && found.iter().all(|rules| rules.text != text) {
            found.push(Rules { path, text });
        }
    }
    Ok(found)
}

/// Leaves out each section whose heading, or a heading above it, is about other files.
fn relevant_sections<'a>(
    text: &'a str,
    files: &[String],
    folders: &BTreeSet<&str>,
) -> Vec<&'a str> {
    let headings = Parser::new(text)
        .into_offset_iter()
        .filter_map(|(event, at)| match event {
            Event::Start(Tag::Heading { level, .. }) => Some((level, at)),
            _ => None,
        });
    let mut sections = Vec::new();
    let mut start = 0;
    let mut skipping: Option<HeadingLevel> = None;
    for (index, (level, at)) in headings.enumerate() {
        if skipping.is_none() {
            sections.push(&text[start..at.start]);
        }
        if skipping.is_none_or(|skipped| level <= skipped) {
            // A document's title names the project, not a part of it.
            let is_title = index == 0 && level == HeadingLevel::H1;
            let elsewhere = !is_title && is_about_others(&text[at.clone()], files, folders);
            skipping = elsewhere.then_some(level);
        }
        start = at.start;
    }
    sections.extend(skipping.is_none().then_some(&text[start..]));
    sections
}

fn is_about_others(heading: &str, files: &[String], folders: &BTreeSet<&str>) -> bool {
    let in_word = |c: char| c.is_alphanumeric() || "/._-".contains(c);
    let words = heading
        .split(|c| !in_word(c))
        .filter(|word| !word.is_empty());
    let mut subjects = words.filter_map(|word| {
        let lower = word.to_lowercase();
        let folder = word.trim_start_matches("./").trim_end_matches('/');
        // "Tests" or "Security" is a topic even where a folder has that name.
        let spelled_as_path = word.contains('/') || heading.contains(&format!("`{word}`"));
        let is_tier = ["frontend", "backend"].contains(&&*lower) && folders.contains(&*lower);
        if is_tier || (spelled_as_path && folders.contains(folder)) {
            let folder = if is_tier { &lower } else { folder };
            return Some(
                files
                    .iter()
                    .any(|file| ancestors(file).any(|dir| dir == folder)),
            );
        }
        // "Go" and "C" are too common to rule a section out, but they rule one in.
        if files.iter().any(|file| {
            file.rsplit_once('.')
                .is_some_and(|(_, ending)| ending == lower)
        }) {
            return Some(true);
        }
        let (_, endings) = LANGUAGES
            .iter()
            .find(|(names, _)| names.contains(&&*lower))?;
        let mut ours = files.iter().filter_map(|file| file.rsplit_once('.'));
        Some(ours.any(|(_, ending)| endings.contains(&ending)))
    });
    subjects
        .next()
        .is_some_and(|ours| !ours && subjects.all(|ours| !ours))
}

/// Keeps first what names the files, then what comes from the nearest rule file.
fn keep_within_budget(sections: &mut [Section]) {
    let mut by_worth: Vec<&mut Section> = sections.iter_mut().collect();
    by_worth.sort_by_key(|section| std::cmp::Reverse((section.pointed, section.nearness)));
    let mut room = BUDGET;
    for section in by_worth {
        match room.checked_sub(section.text.len()) {
            Some(left) => room = left,
            None => section.text.clear(),
        }
    }
}

fn is_rule_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.eq_ignore_ascii_case("AGENTS.md") || name.eq_ignore_ascii_case("CLAUDE.md")
}

fn folders_of(tree: &[String]) -> BTreeSet<&str> {
    let neighbours = tree.chunk_by(|one, other| repo_path::parent(one) == repo_path::parent(other));
    neighbours.flat_map(|files| ancestors(&files[0])).collect()
}

fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn selected(changed: &str, project: &[(&str, &str)]) -> String {
        let tree: Vec<String> = project.iter().map(|(path, _)| path.to_string()).collect();
        let read = |path: &str| Ok(project.iter().find(|f| f.0 == path).map(|f| f.1.to_owned()));
        let rules = select(&[changed.to_owned()], &tree, &read).unwrap();
        rules.into_iter().map(|rules| rules.text + "\n").collect()
    }

    #[test]
    fn only_the_folders_above_a_file_give_it_rules() {
        let project = [
            ("AGENTS.md", "all"),
            ("api/claude.md", "api"),
            ("web/AGENTS.md", "web"),
        ];
        assert_eq!(selected("api/a.py", &project), "all\napi\n");
    }

    #[test]
    fn sections_about_other_folders_and_languages_are_left_out() {
        let rules = "# Rust tools\nall\n## In `web/`\nno\n### Deeper\nno\n## Python\nyes\n## Rust\nno\n## Tests\nyes\n";
        let project = [("CLAUDE.md", rules), ("web/a.ts", ""), ("tests/a.py", "")];
        let expected = "# Rust tools\nall\n## Python\nyes\n## Tests\nyes\n";
        assert_eq!(selected("api/a.py", &project), expected);
    }

    #[test]
    fn a_title_after_a_comment_and_a_heading_that_also_names_our_language_hide_nothing() {
        let rules = "<!-- short -->\n\n# Python SDK\n## Go and Python\nyes\n";
        assert_eq!(selected("main.go", &[("AGENTS.md", rules)]), rules);
    }

    #[test]
    fn over_the_budget_the_nearest_rules_outrank_an_import() {
        let guide = format!("## Notes\n{}\n", "字".repeat(9000)).repeat(3);
        let project = [
            ("CLAUDE.md", "@guide.md"),
            ("guide.md", &guide),
            ("api/AGENTS.md", "near rules"),
        ];
        let text = selected("api/a.py", &project);
        assert!(text.contains("near rules") && text.contains('字'));
    }

    #[test]
    fn links_and_imports_are_followed_once() {
        let project = [
            ("AGENTS.md", "See @docs/style.md"),
            ("CLAUDE.md", "AGENTS.md"),
            ("docs/style.md", "style, and @../AGENTS.md"),
        ];
        assert_eq!(
            selected("a.py", &project),
            "See @docs/style.md\nstyle, and @../AGENTS.md\n"
        );
    }

    #[test]
    fn over_the_budget_what_names_the_file_survives() {
        let filler = format!("## Notes\n{}\n", "word ".repeat(400)).repeat(40);
        let rules = format!("{filler}## Paging\nsrc/pager.py never copies\n");
        let text = selected("src/pager.py", &[("AGENTS.md", &rules)]);
        assert!(text.len() <= BUDGET + 1 && text.contains("never copies"));
    }
}
