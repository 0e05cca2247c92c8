//! Follows a stored finding's code into the change that is under review now.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;

use crate::git::Repo;
use crate::model::change::{LineKind, Side};
use crate::model::finding::Finding;
use crate::model::report::Report;
use crate::review::matching::anchor::{Anchor, Listing, line_hash};
use crate::run::workspace::Workspace;

/// The anchor of each of a report's `findings`.
pub fn anchors(repo: &Repo, report: &Report, findings: &[&Finding]) -> Result<Vec<Anchor>> {
    let commit = |finding: &Finding| match finding.at.side {
        Side::New => &report.head,
        Side::Old => &report.base,
    };
    let name = |finding: &Finding| {
        let at = &finding.at;
        let file = report.files.iter().find(|file| file.path == at.path);
        let old_path = file.and_then(|file| file.renamed_from.as_ref());
        let path = old_path.filter(|_| at.side == Side::Old);
        format!("{}:{}", commit(finding), path.unwrap_or(&at.path))
    };
    let mut names: Vec<String> = findings.iter().map(|finding| name(finding)).collect();
    names.sort();
    names.dedup();
    let list = |bytes: Vec<u8>| Rc::new(Listing::new(&crate::sys::text::decode(&bytes), 1));
    let listings = repo.blobs(&names)?.into_iter().map(|blob| blob.map(list));
    let files: HashMap<String, _> = names.into_iter().zip(listings).collect();
    let anchor = |finding: &&Finding| {
        let (at, listing) = (
            &finding.at,
            listing_for(finding, files[&name(finding)].clone()),
        );
        let span = listing.span(at.line, at.excerpt.lines.len());
        listing.anchor(span, &at.path, at.side, commit(finding))
    };
    Ok(findings.iter().map(anchor).collect())
}

/// The text that a finding's line numbers count in: its file or, where git has pruned that, its excerpt.
fn listing_for(finding: &Finding, file: Option<Rc<Listing>>) -> Rc<Listing> {
    file.filter(|_| !is_only_a_test(finding))
        .unwrap_or_else(|| {
            let excerpt = &finding.at.excerpt;
            let lines = [&excerpt.before[..], &excerpt.lines, &excerpt.after].concat();
            let first = finding.at.line.saturating_sub(excerpt.before.len() as u32);
            Rc::new(Listing::new(&lines.join("\n"), first))
        })
}

/// Such a finding cites no code of the project: its place is the test itself.
pub fn is_only_a_test(finding: &Finding) -> bool {
    let first = finding.at.excerpt.lines.first().map(String::as_str);
    let opens = |code: &str| code.lines().next() == first;
    finding.at.line == 1 && finding.test.as_ref().is_some_and(|test| opens(&test.code))
}

/// How a finding lies to an anchor's code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Elsewhere,
    Same,
    /// It cites that code, and also lines that have been written since.
    Wider,
}

pub struct Places<'a> {
    workspace: &'a Workspace,
    listings: HashMap<(Side, String), Option<Rc<Listing>>>,
    /// The files that the change adds each line to, by the line's hash.
    added: Option<HashMap<String, Vec<&'a str>>>,
}

impl<'a> Places<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self {
            workspace,
            listings: HashMap::new(),
            added: None,
        }
    }

    pub fn fit(&mut self, anchor: &Anchor, finding: &Finding) -> Result<Fit> {
        let at = &finding.at;
        if at.side != anchor.side {
            return Ok(Fit::Elsewhere);
        }
        let listing = listing_for(finding, self.listing(at.side, &at.path)?);
        let cited = listing.span(at.line, at.excerpt.lines.len());
        let stayed = at.path == anchor.path;
        let found = if stayed {
            listing.find(anchor)
        } else {
            listing.find_moved(anchor)
        };
        let overlaps =
            found.is_some_and(|found| found.start < cited.end && cited.start < found.end);
        Ok(
            if !overlaps || !(stayed || self.has_moved_to(anchor, &at.path)?) {
                Fit::Elsewhere
            } else if listing.was_known(cited, anchor) {
                Fit::Same
            } else {
                Fit::Wider
            },
        )
    }

    /// Whether the code has surely changed or gone or, if it was deleted, is back.
    pub fn has_changed(&mut self, anchor: &Anchor) -> Result<bool> {
        let file = self.workspace.change()?.file(&anchor.path);
        let listing = self.listing(Side::New, file.map_or(&anchor.path, |file| &file.path))?;
        if anchor.side == Side::Old {
            return Ok(listing.is_some_and(|l| l.find(anchor).is_some() && !l.has_fewer(anchor)));
        }
        if listing.is_some_and(|l| !l.has_fewer(anchor) || l.find(anchor).is_some()) {
            return Ok(false);
        }
        for path in self.files_that_gain(anchor)? {
            let holds = self
                .listing(Side::New, path)?
                .is_some_and(|l| l.holds(anchor));
            if holds && path != anchor.path && self.has_moved_to(anchor, path)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A copy is not a move, and neither is a twin that `path` had all along.
    fn has_moved_to(&mut self, anchor: &Anchor, path: &str) -> Result<bool> {
        let home = self.listing(anchor.side, &anchor.path)?;
        let renamed = self
            .workspace
            .change()?
            .file(&anchor.path)
            .is_some_and(|f| f.path == path);
        if renamed {
            return Ok(true);
        }
        if home.is_some_and(|home| home.find(anchor).is_some()) {
            return Ok(false);
        }
        let then = self.workspace.repo.text_at(&anchor.commit, path)?;
        Ok(!then.is_some_and(|text| Listing::new(&text, 1).holds(anchor)))
    }

    fn files_that_gain(&mut self, anchor: &Anchor) -> Result<Vec<&'a str>> {
        let change = self.workspace.change()?;
        let added = self.added.get_or_insert_with(|| {
            let mut added = HashMap::<_, Vec<_>>::new();
            for file in change.files.iter().filter(|file| file.skipped.is_none()) {
                for line in file.lines().filter(|line| line.kind == LineKind::Added) {
                    added
                        .entry(line_hash(line.text))
                        .or_default()
                        .push(&*file.path);
                }
            }
            added.values_mut().for_each(Vec::dedup);
            added
        });
        Ok(anchor
            .first_line()
            .and_then(|line| added.get(line))
            .cloned()
            .unwrap_or_default())
    }

    /// `path` is as findings give it: the file's new name, on either side.
    fn listing(&mut self, side: Side, path: &str) -> Result<Option<Rc<Listing>>> {
        let key = (side, path.to_owned());
        if !self.listings.contains_key(&key) {
            let file = self
                .workspace
                .change()?
                .file(path)
                .filter(|_| side == Side::Old);
            let text = self
                .workspace
                .text(side, file.map_or(path, |file| file.old_path()))?;
            self.listings
                .insert(key.clone(), text.map(|text| Rc::new(Listing::new(text, 1))));
        }
        Ok(self.listings[&key].clone())
    }
}
