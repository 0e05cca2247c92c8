//! Answers "does anything living still use this name?" for one commit.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::codebase::{Codebase, REFERRING_BYTES};
use super::history::is_code;
use super::place::Masker;
use crate::git::Repo;
use crate::model::change::Scope;
use crate::syntax::{
    Definition, DefinitionKind, Mention, Role, Source, is_prose, is_test_path, is_word_at,
};
use crate::sys::repo_path::file_name;

const RECORDS: &str = "diff lock map patch po pot snap svg txt";
/// More unsearched files than this tell the user nothing more.
const MAX_NOT_SEARCHED: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Usage {
    /// Code that is neither a test nor the definition itself refers to it.
    Living,
    TestsOnly,
    Unused,
    /// Nothing living was found, but some files were not read.
    Unknown,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Callers {
    pub name: String,
    pub usage: Usage,
    pub definitions: Vec<Site>,
    pub references: Vec<Site>,
    pub not_searched: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    pub path: String,
    pub line: u32,
    /// The line, with secrets masked.
    pub text: String,
    pub test: bool,
    /// False in a language we cannot parse, where any whole word outside a comment line counts.
    pub parsed: bool,
}

/// Who uses each of `names` in `commit`, in one search. Names are matched without types, so uses
/// of a namesake count too: the error is on the side of calling a name living.
pub fn callers(repo: &Repo, commit: &str, names: &[&str]) -> Result<Vec<Callers>> {
    search(Codebase::at(repo, commit)?, names)
}

/// [`callers`] in the code under review, untracked files beside a narrowed change included.
pub fn callers_at_head(repo: &Repo, scope: &Scope, names: &[&str]) -> Result<Vec<Callers>> {
    search(Codebase::at_head(repo, scope)?, names)
}

fn search(mut code: Codebase, names: &[&str]) -> Result<Vec<Callers>> {
    let hits = code.search(&names.iter().copied().collect(), |path| !is_inert(path))?;
    let unread = code.unread().chain(code.absent_sources());
    let not_searched: Vec<String> = unread.take(MAX_NOT_SEARCHED).map(str::to_owned).collect();
    code.parse_within(
        hits.rarest_first(names.iter().copied()),
        4 * REFERRING_BYTES,
    )?;
    let mut masker = Masker::new()?;
    let mut all = Vec::new();
    for name in names {
        let mut found = Callers {
            name: (*name).to_owned(),
            usage: Usage::Unknown,
            definitions: Vec::new(),
            references: Vec::new(),
            not_searched: not_searched.clone(),
        };
        let paths: Vec<&str> = hits.of(name).iter().map(String::as_str).collect();
        code.read(&paths, |path, text| {
            found.add(path, &text, code.source(path), &mut masker)
        })?;
        found.usage = found.judge();
        all.push(found);
    }
    Ok(all)
}

impl Callers {
    fn add(&mut self, path: &str, text: &str, source: Option<&Source>, masker: &mut Masker) {
        let (definitions, mut references): (Vec<u32>, Vec<u32>) = match source {
            Some(source) => {
                let defined = source
                    .definitions()
                    .iter()
                    .filter(|d| d.name == self.name && !d.local && d.kind != DefinitionKind::Block);
                (
                    defined.map(|d| d.line).collect(),
                    uses(source, &self.name)
                        .iter()
                        .map(|mention| mention.line)
                        .collect(),
                )
            }
            None => (Vec::new(), lines_with_word(text, &self.name)),
        };
        references.dedup();
        if definitions.is_empty() && references.is_empty() {
            return;
        }
        let lines = masker.lines(path, text);
        let site = |line: u32| Site {
            path: path.to_owned(),
            line,
            text: lines
                .get(line as usize - 1)
                .map_or("", |text| text.trim())
                .to_owned(),
            test: is_test_path(path) || source.is_some_and(|source| source.is_test_line(line)),
            parsed: source.is_some(),
        };
        self.definitions.extend(definitions.into_iter().map(site));
        self.references.extend(references.into_iter().map(site));
    }

    fn judge(&self) -> Usage {
        if self.references.iter().any(|site| !site.test) {
            Usage::Living
        } else if !self.not_searched.is_empty() {
            Usage::Unknown
        } else if self.references.is_empty() {
            Usage::Unused
        } else {
            Usage::TestsOnly
        }
    }
}

/// The references to `name`, less local variables and what its own definition says of itself.
pub fn uses(source: &Source, name: &str) -> Vec<Mention> {
    let is_own = |definition: &Definition, mention: &Mention| {
        let recursive = match definition.owner {
            Some(_) => mention.role.is_on_self(),
            None => mention.role == Role::Bare,
        };
        let own = (definition.name == name
            && recursive
            && definition.kind != DefinitionKind::Test
            && !definition.local)
            || definition.owner.as_deref() == Some(name);
        own && definition.bytes.contains(&mention.offset)
    };
    let mut mentions = source.mentions(name);
    mentions.retain(|mention| {
        mention.role.refers()
            && !mention.shadowed
            && !source.around(mention.line).any(|d| is_own(d, mention))
    });
    mentions
}

fn lines_with_word(text: &str, word: &str) -> Vec<u32> {
    let has_word = |line: &str| {
        line.match_indices(word)
            .any(|(start, _)| is_word_at(line, &(start..start + word.len())))
    };
    let lines = text
        .lines()
        .zip(1..)
        .filter(|(line, _)| has_word(line) && is_code(line));
    lines.map(|(_, number)| number).collect()
}

/// Whether a file can name code without running it: a document, or a record such as a lock file.
pub fn is_inert(path: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, end)| end);
    let is_record = RECORDS.split(' ').any(|known| known == extension) && name != "cmakelists.txt";
    let is_man_page = matches!(extension.as_bytes(), [b'1'..=b'9']);
    is_prose(path) || is_record || is_man_page
}
