//! The contract against files held in memory. `tests/contract` drives it on real repositories.

mod all_clear;
mod findings;
mod locating;
mod properties;
mod ranking;
mod records;

use anyhow::Result;

use super::{Asked, Code, Judgement, Standing, judge};
use crate::model::change::{Change, FileDiff, Hunk, Side, Status};
use crate::model::finding::Finding;

const OLD_PAGER: &str = "\
def page(items, start, size):
    if size <= 0:
        raise ValueError('size must be positive')
    return items[start:start + size]
";

const PAGER: &str = "\
def page(items, start, size):
    return items[start:start + size + 1]
";

#[derive(Default)]
struct Sample {
    change: Change,
    paths: Vec<String>,
    texts: Vec<(Side, String, String)>,
}

impl Sample {
    fn pager() -> Self {
        Self::default().changed("src/pager.py", OLD_PAGER, PAGER)
    }

    fn untouched(mut self, path: &str, text: &str) -> Self {
        self.paths.push(path.to_owned());
        self.texts
            .push((Side::New, path.to_owned(), text.to_owned()));
        self
    }

    fn added(self, path: &str, text: &str) -> Self {
        self.changed(path, "", text)
    }

    /// An empty text stands for a file that is absent on that side.
    fn changed(self, path: &str, old: &str, new: &str) -> Self {
        self.renamed(path, path, old, new)
    }

    fn renamed(mut self, from: &str, path: &str, old: &str, new: &str) -> Self {
        let patch = diffy::create_patch(old, new);
        let line = |line: &diffy::Line<str>| match line {
            diffy::Line::Context(text) => format!(" {}\n", text.trim_end_matches('\n')),
            diffy::Line::Delete(text) => format!("-{}\n", text.trim_end_matches('\n')),
            diffy::Line::Insert(text) => format!("+{}\n", text.trim_end_matches('\n')),
        };
        let hunks = patch.hunks().iter().map(|hunk| Hunk {
            old_start: hunk.old_range().start().max(1) as u32,
            new_start: hunk.new_range().start().max(1) as u32,
            heading: String::new(),
            body: hunk.lines().iter().map(line).collect(),
        });
        self.change.files.push(FileDiff {
            path: path.to_owned(),
            renamed_from: (from != path).then(|| from.to_owned()),
            status: match (old, new) {
                ("", _) => Status::Added,
                (_, "") => Status::Deleted,
                _ => Status::Modified,
            },
            note: None,
            hunks: hunks.collect(),
            skipped: None,
        });
        self.texts
            .push((Side::Old, from.to_owned(), old.to_owned()));
        if new.is_empty() {
            self
        } else {
            self.untouched(path, new)
        }
    }

    fn files(&self) -> Vec<String> {
        self.change
            .files
            .iter()
            .map(|file| file.path.clone())
            .collect()
    }

    fn judge(&self, answer: &str) -> Judgement {
        let asked = Asked {
            source: "reviewer",
            category: "correctness",
            files: &self.files(),
        };
        judge(answer, self, &asked).unwrap()
    }

    #[track_caller]
    fn only_finding(&self, answer: &str) -> Finding {
        let mut judgement = self.judge(answer);
        let counts = (judgement.findings.len(), judgement.dropped.len());
        assert_eq!(counts, (1, 0), "{answer}\n{judgement:#?}");
        assert_eq!(judgement.standing, Standing::Covered);
        judgement.findings.remove(0)
    }

    #[track_caller]
    fn why_broken(&self, answer: &str) -> String {
        match self.judge(answer).standing {
            Standing::Broken(reason) => reason,
            standing => panic!("{standing:?} for:\n{answer}"),
        }
    }
}

impl Code for Sample {
    fn change(&self) -> &Change {
        &self.change
    }

    fn paths(&self) -> Result<&[String]> {
        Ok(&self.paths)
    }

    fn text(&self, side: Side, path: &str) -> Result<Option<&str>> {
        let found = self
            .texts
            .iter()
            .find(|text| text.0 == side && text.1 == path);
        Ok(found.map(|text| text.2.as_str()))
    }
}

/// Fails with every case for which `holds` does not.
#[track_caller]
fn for_all<T: std::fmt::Debug>(cases: &[T], holds: impl Fn(&T) -> bool) {
    let failed: Vec<&T> = cases.iter().filter(|case| !holds(case)).collect();
    assert!(failed.is_empty(), "{failed:#?}");
}
