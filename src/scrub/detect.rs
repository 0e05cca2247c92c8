//! Runs the detectors over a text. One keyword search a line decides which of them it concerns.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use anyhow::{Context, Result};

use super::columns::Columns;
use super::hit::Hit;
use super::lines::{Line, Lines, Role};
use super::manifest::Manifest;
use super::passages::Passages;
use super::private_keys::{self, PrivateKeys};
use super::rules::{self, Rule};
use super::secret_files::SecretFiles;
use super::sql::{self, Sql};
use super::{assignments, calls, commands, names, personal, placeholder, urls};
use crate::sys::text;

#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub path: Option<&'a str>,
    /// Whether to look for personal data as well as secrets.
    pub personal: bool,
    /// Whether the other lines are known to be clean.
    pub only_masked_lines: bool,
}

/// What a keyword is a sign of.
#[derive(Clone, Copy)]
enum Cue {
    Rule(usize),
    Name,
    NameEnding,
    /// A call or a command that may take a credential.
    Call,
    NextString,
    Sql,
    Url,
    KeyMarker,
    AtSign,
    Home,
    Phone,
}

pub struct Detector {
    rules: Vec<Rule>,
    keywords: AhoCorasick,
    /// One for each keyword.
    cues: Vec<Cue>,
    /// The rules that have no keyword, and so run on every line.
    uncued: Vec<usize>,
    fingerprint: OnceLock<String>,
}

/// Which readers a line's keywords call for.
#[derive(Default)]
struct Seen {
    /// Where the keywords of names, calls and commands start, in order.
    cues: Vec<usize>,
    name: bool,
    sql: bool,
    key_marker: bool,
}

impl Detector {
    pub fn built_in() -> Arc<Self> {
        static BUILT_IN: LazyLock<Arc<Detector>> = LazyLock::new(|| {
            Arc::new(Detector::new(rules::built_in()).expect("the built-in keywords are few"))
        });
        Arc::clone(&BUILT_IN)
    }

    pub fn with_rule_files(files: &[PathBuf]) -> Result<Arc<Self>> {
        if files.is_empty() {
            return Ok(Self::built_in());
        }
        let mut all = rules::built_in();
        for file in files {
            all.extend(rules::load(file)?);
        }
        Self::new(all).map(Arc::new)
    }

    fn new(rules: Vec<Rule>) -> Result<Self> {
        let fixed: [(&[&str], Cue); 9] = [
            (&calls::NEXT_STRING, Cue::NextString),
            (&sql::KEYWORDS, Cue::Sql),
            (&names::KEYWORDS, Cue::Name),
            (&[names::ENDING], Cue::NameEnding),
            (&["://", ":\\/\\/"], Cue::Url),
            (&private_keys::KEYWORDS, Cue::KeyMarker),
            (&["@", "%40"], Cue::AtSign),
            (&personal::HOME_KEYWORDS, Cue::Home),
            (&personal::PHONE_WORDS, Cue::Phone),
        ];
        let mut table: Vec<(String, Cue)> = personal::phone_punctuation()
            .map(|word| (word, Cue::Phone))
            .collect();
        let calls = calls::KEYWORDS.split(' ').chain(commands::keywords());
        table.extend(calls.map(|word| (word.to_owned(), Cue::Call)));
        for (words, cue) in fixed {
            table.extend(words.iter().map(|&word| (word.to_owned(), cue)));
        }
        for (index, rule) in rules.iter().enumerate() {
            table.extend(
                rule.keywords
                    .iter()
                    .map(|word| (word.clone(), Cue::Rule(index))),
            );
        }
        let keywords = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .kind(Some(AhoCorasickKind::DFA))
            .build(table.iter().map(|(word, _)| word))
            .context("the files in `scrub.rules` have too many keywords; remove some")?;
        let uncued = (0..rules.len())
            .filter(|&index| rules[index].keywords.is_empty())
            .collect();
        let cues = table.into_iter().map(|(_, cue)| cue).collect();
        Ok(Self {
            rules,
            keywords,
            cues,
            uncued,
            fingerprint: OnceLock::new(),
        })
    }

    /// Returns a digest of the rules, the user's included.
    pub fn fingerprint(&self) -> &str {
        self.fingerprint.get_or_init(|| {
            let rules: String = self.rules.iter().map(Rule::definition).collect();
            text::fingerprint(&[&rules])
        })
    }

    /// Everything to mask, unsorted and perhaps overlapping.
    ///
    /// `leads` marks, by index, the lines whose keywords bear on others. A later search of the
    /// same text reads them again even though they are clean, or it would misread those others.
    pub fn find(&self, text: &str, search: Search, leads: &mut Vec<bool>) -> Vec<Hit<'_>> {
        let (mut columns, mut sql) = (Columns::default(), Sql::default());
        let (mut manifest, mut secret_files) = (Manifest::default(), SecretFiles::default());
        let mut private_keys = PrivateKeys::default();
        let mut passages = Passages::new(text);
        let (mut hits, mut on_line) = (Vec::new(), Vec::new());
        let mut lines = Lines::new(text, search.path);
        for index in 0.. {
            let Some(line) = lines.next() else { break };
            leads.resize(leads.len().max(index + 1), false);
            let is_new = !search.only_masked_lines || placeholder::is_in(line.body);
            let mut seen = Seen::default();
            on_line.extend(manifest.read(&line, &lines));
            if is_new || leads[index] {
                self.read_cues(&line, search, is_new, &mut seen, &mut on_line);
                leads[index] = !seen.cues.is_empty() || seen.sql || seen.key_marker;
            }
            columns.read(&line, seen.name, &mut on_line);
            sql.read(&line, seen.sql, &mut columns, &mut on_line);
            secret_files.read(&line, &mut on_line);
            hits.extend(on_line.drain(..).map(|hit: Hit| hit.placed(&line)));
            passages.read(&line, &seen.cues, is_new, &mut hits);
            private_keys.read(&line, seen.key_marker, &mut hits);
        }
        passages.finish(&mut hits);
        private_keys.finish(&mut hits);
        hits
    }

    /// Adds hits with ranges of the line's body, and notes in `seen` what other readers need.
    fn read_cues<'d>(
        &'d self,
        line: &Line,
        search: Search,
        is_new: bool,
        seen: &mut Seen,
        hits: &mut Vec<Hit<'d>>,
    ) {
        let (body, first) = (line.body, hits.len());
        let mut rules = self.uncued.clone();
        let mut has_phone = false;
        let mut names_read_to = if line.role == Role::FileHeader || !is_new {
            body.len()
        } else {
            0
        };
        let mut url_at_sign = None;
        for found in self.keywords.find_overlapping_iter(body) {
            match self.cues[found.pattern().as_usize()] {
                Cue::Rule(index) if is_new && !rules.contains(&index) => rules.push(index),
                Cue::NameEnding
                    if body
                        .as_bytes()
                        .get(found.end())
                        .is_some_and(u8::is_ascii_lowercase) => {}
                Cue::Name | Cue::NameEnding => {
                    seen.name = true;
                    seen.cues.push(found.start());
                    if found.start() >= names_read_to {
                        names_read_to = assignments::read(line, found.start(), hits);
                    }
                }
                Cue::Call => seen.cues.push(found.start()),
                Cue::NextString if calls::may_be_password(&body[found.end()..]) => {
                    seen.cues.push(found.end())
                }
                Cue::Sql => seen.sql = true,
                Cue::Url => url_at_sign = urls::read(line, found.end(), hits),
                Cue::KeyMarker => seen.key_marker = true,
                Cue::AtSign if search.personal && url_at_sign != Some(found.start()) => {
                    hits.extend(personal::email(body, found.range()))
                }
                Cue::Home if search.personal => {
                    hits.extend(personal::home_name(body, found.range()))
                }
                Cue::Phone => has_phone = search.personal && line.role != Role::FileHeader,
                _ => {}
            }
        }
        if has_phone {
            personal::phones(body, hits);
        }
        // A rule names the kind better than an assignment does, so its hits go first.
        let others = hits.len() - first;
        rules.sort_unstable();
        for index in rules {
            self.rules[index].find(line, hits);
        }
        hits[first..].rotate_left(others);
        seen.cues.sort_unstable();
        // A placeholder's kind names nothing.
        if !seen.cues.is_empty() {
            let spans = Vec::from_iter(placeholder::spans(body));
            let span_after = |at: usize| spans.get(spans.partition_point(|span| span.end <= at));
            seen.cues
                .retain(|&at| span_after(at).is_none_or(|span| at < span.start));
        }
    }
}
