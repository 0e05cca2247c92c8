//! Recognises an amended commit without a reflog. An amend keeps a commit's author, author date and
//! place in the history, and moves its commit date forward.

use std::collections::HashMap;

use anyhow::Result;

use super::Repo;
use super::branches::Branch;

/// Commits of the child that are looked at.
const MAX_COMMITS: usize = 500;
/// Likely pairs that are compared, each at the cost of a few calls to git.
const MAX_PAIRS: usize = 8;

/// Who made a commit, and when.
struct Made {
    id: String,
    /// Name, address and date.
    author: String,
    committed: i64,
    subject: String,
}

impl Made {
    fn parse(line: &str) -> Option<Self> {
        let mut fields = line.split('\0');
        Some(Self {
            id: fields.next()?.to_owned(),
            author: fields.next()?.to_owned(),
            committed: fields.next()?.parse().ok()?,
            subject: fields.next()?.to_owned(),
        })
    }

    /// Whether this could be a later version of `old`. A backup holds an earlier one. Within one
    /// second the dates say little, so the subject must agree too.
    fn may_replace(&self, old: &Self) -> bool {
        self.author == old.author
            && (self.committed > old.committed
                || (self.committed == old.committed && self.subject == old.subject))
    }
}

impl Repo {
    /// The newest of `commits` of which one of `others` ends in an amended version, with that branch.
    pub(super) fn amended_on<'a>(
        &self,
        commits: &[&'a str],
        others: &[&'a Branch],
    ) -> Result<Option<(&'a str, &'a Branch)>> {
        let commits = &commits[..commits.len().min(MAX_COMMITS)];
        if commits.is_empty() || others.is_empty() {
            return Ok(None);
        }
        let tips = others.iter().map(|other| other.id.as_str());
        let made = self.made("--no-walk", tips.chain(commits.iter().copied()))?;
        let made: HashMap<&str, &Made> = made.iter().map(|made| (&*made.id, made)).collect();
        let mut pairs = Vec::new();
        for &commit in commits {
            for &other in others {
                if pairs.len() < MAX_PAIRS
                    && let (Some(new), Some(old)) = (made.get(&*other.id), made.get(commit))
                    && new.may_replace(old)
                    && !commits.contains(&&*other.id)
                {
                    pairs.push((commit, other));
                }
            }
        }
        for (commit, other) in pairs {
            if self.is_rewritten_in_place(commit, &other.id)? {
                return Ok(Some((commit, other)));
            }
        }
        Ok(None)
    }

    /// Whether, since they parted, `new` has a version of each commit of `old` and nothing else. A
    /// cherry-pick keeps the author and date too, but lands on other commits.
    fn is_rewritten_in_place(&self, old: &str, new: &str) -> Result<bool> {
        let Some(shared) = self.merge_base(old, new)? else {
            return Ok(false);
        };
        let stop = format!("^{shared}");
        let before = self.made("--first-parent", [old, &stop])?;
        let after = self.made("--first-parent", [new, &stop])?;
        let authors = |commits: Vec<Made>| commits.into_iter().map(|made| made.author);
        if !authors(before).eq(authors(after)) {
            return Ok(false);
        }
        let paths = self.changed_paths(&shared, old, &[])?;
        Ok(!paths.is_disjoint(&self.changed_paths(&shared, new, &[])?))
    }

    /// The commits that `git rev-list` gives for `revisions`, with the option `walk`.
    fn made<'a>(
        &self,
        walk: &str,
        revisions: impl IntoIterator<Item = &'a str>,
    ) -> Result<Vec<Made>> {
        let input: String = revisions.into_iter().flat_map(|id| [id, "\n"]).collect();
        let command = self
            .git(["rev-list", walk, "--no-commit-header", "--encoding=UTF-8"])
            .args(["--format=%H%x00%an <%ae> %at%x00%ct%x00%s", "--stdin"]);
        let listing = self.output(command.stdin(input))?;
        let listing = String::from_utf8_lossy(&listing);
        Ok(listing.lines().filter_map(Made::parse).collect())
    }
}
