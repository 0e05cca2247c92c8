//! Works out what the user asked to review, and pins it to two commits.

use anyhow::{Result, bail, ensure};

use super::Repo;
use super::branches::Branches;
use super::forge::PullRequest;
use super::pathspec::Narrowing;
use super::revision::{Base, quoted, short};
use crate::model::change::Scope;
use crate::sys::log;

/// What to review, as the user typed it.
#[derive(Debug, Clone, Default)]
pub struct Target {
    /// Nothing, a commit, a range, a branch, a pull request, or one of the two flags below.
    pub spec: Option<String>,
    pub base: Option<String>,
    /// From where the user stands.
    pub paths: Vec<String>,
}

impl Target {
    /// The working tree against `HEAD`.
    pub const UNCOMMITTED: &str = "--uncommitted";
    /// The index against `HEAD`.
    pub const STAGED: &str = "--staged";
}

impl Repo {
    /// Pins a target. With none, that is the user's current work.
    pub fn resolve(&self, target: &Target) -> Result<Scope> {
        let base = target.base.as_deref().map(str::trim);
        let spec = target.spec.as_deref().unwrap_or_default().trim();
        self.narrowed(&target.paths, |pathspecs| {
            if spec.is_empty() {
                self.current_work(base, pathspecs)
            } else if spec == Target::UNCOMMITTED {
                self.uncommitted(pathspecs)
            } else if spec == Target::STAGED {
                self.staged()
            } else if let Some(request) = PullRequest::parse(spec)? {
                self.pull_request(&request, base)
            } else if let Some((from, to)) =
                spec.split_once("..").filter(|_| !spec.starts_with(":/"))
            {
                self.range(from, to, base)
            } else {
                self.revision(spec, base)
            }
        })
    }

    /// The scope that `pin` gives, narrowed to `paths`. `pin` is told all that they could mean.
    pub(super) fn narrowed(
        &self,
        paths: &[String],
        pin: impl FnOnce(&[String]) -> Result<Scope>,
    ) -> Result<Scope> {
        self.refuse_ignored_folder()?;
        let narrowings = paths.iter().map(|path| Narrowing::new(self, path));
        let narrowings = narrowings.collect::<Result<Vec<_>>>()?;
        let widest: Vec<String> = narrowings.iter().flat_map(Narrowing::widest).collect();
        let mut scope = pin(&widest)?;
        scope.paths = self.pathspecs(&narrowings, &scope)?;
        let (base, head) = (short(&scope.base), short(&scope.head));
        log::note("git", || {
            format!("{}: {base}..{head}, {}", scope.target, scope.base_reason)
        });
        Ok(scope)
    }

    /// Fails in a folder of which git tracks nothing and would track nothing, such as another
    /// tool's workspace: whatever the user is working on there, it is not this repository.
    fn refuse_ignored_folder(&self) -> Result<()> {
        if self.prefix.is_empty() {
            return Ok(());
        }
        let any_file = format!("./{}any file", self.prefix);
        let command = self.git(["check-ignore", "--quiet", "--no-index", "--", &any_file]);
        if !self.attempt(command)?.succeeded() {
            return Ok(());
        }
        let command = self.git(["--literal-pathspecs", "ls-files", "--", &self.prefix]);
        ensure!(
            !self.output(command)?.is_empty(),
            "git ignores the folder {}, so no review would see the work in it; run `git init` \
             here to review that, or go to {} to review the repository around it",
            quoted(&self.prefix),
            self.root.display()
        );
        Ok(())
    }

    /// As for `git diff`: two dots compare the commits, and three start where they forked.
    fn range(&self, from: &str, to: &str, base: Option<&str>) -> Result<Scope> {
        let target = format!("{from}..{to}");
        let forked = to.strip_prefix('.');
        let [from, to] = [from, forked.unwrap_or(to)].map(|end| match end {
            "" => "HEAD",
            named => named,
        });
        if to.contains("..") || from.ends_with('/') || to.starts_with('/') {
            bail!(
                "{} is not a range; write `A..B`, `A...B` or `-- PATH`",
                quoted(&target)
            );
        }
        let (start, head) = match self.pin_both(from, to) {
            Some(both) => both,
            None => (self.start(from)?, self.pin(to)?.1),
        };
        let base = match (base, forked) {
            (Some(base), _) => self.chosen_base(base, &head)?,
            (None, None) => Base::new(start, format!("{from}, the start of the range")),
            (None, Some(_)) => match self.merge_base(&start, &head)? {
                Some(fork) => Base::new(fork, format!("where {to} forked from {from}")),
                None => return Err(self.unrelated(to, from)),
            },
        };
        Ok(between(base, head, target))
    }

    /// A commit, or the empty tree, which is how git spells "from the beginning".
    fn start(&self, name: &str) -> Result<String> {
        match self.pin(name) {
            Ok((_, commit)) => Ok(commit),
            Err(_) if name == self.empty_tree()? => Ok(name.to_owned()),
            Err(error) => Err(error),
        }
    }

    fn revision(&self, spec: &str, base: Option<&str>) -> Result<Scope> {
        let single = spec.strip_suffix("^!");
        let (name, head) = self.pin(single.unwrap_or(spec))?;
        // `HEAD` means the last commit, though git would expand it to the current branch.
        let is_commit = single.is_some() || matches!(spec, "HEAD" | "@");
        let full = if is_commit {
            String::new()
        } else {
            self.full_name(&name)?
        };
        let branches = if full.is_empty() {
            Branches::default()
        } else {
            self.branches()?
        };
        let branch = branches.find(&full);
        let target = match (branch, full.strip_prefix("refs/tags/")) {
            (Some(branch), _) => format!("branch {}", branch.shown()),
            (None, Some(tag)) => format!("tag {tag}"),
            (None, None) => format!("commit {}", short(&head)),
        };
        let (base, target) = match (base, branch) {
            (Some(base), _) => (self.chosen_base(base, &head)?, target),
            (None, None) => (self.parent_of(&head)?, target),
            (None, Some(branch)) => match self.fork_of(branch, &branches)? {
                Some(fork) => (fork, target),
                None => (
                    self.parent_of(&head)?,
                    format!("the last commit of {target}"),
                ),
            },
        };
        Ok(between(base, head, target))
    }

    /// `--base`: where `head` forked from it, so that its later commits do not show as removals.
    pub(super) fn chosen_base(&self, name: &str, head: &str) -> Result<Base> {
        self.base_at(name, &self.start(name)?, head)
    }

    /// As [`Repo::chosen_base`], where `name` is known to stand for `commit`.
    pub(super) fn base_at(&self, name: &str, commit: &str, head: &str) -> Result<Base> {
        let exactly = Base::new(commit, format!("{name}, given with --base"));
        if commit == name && commit == self.empty_tree()? {
            return Ok(exactly);
        }
        match self.merge_base(commit, head)? {
            Some(fork) if fork != commit => Ok(Base::new(
                fork,
                format!("where it forked from {}", exactly.reason),
            )),
            None if self.is_shallow() => Err(self.unrelated(short(head), name)),
            _ => Ok(exactly),
        }
    }
}

pub(super) fn between(base: Base, head: String, target: String) -> Scope {
    Scope {
        base: base.commit,
        head,
        target,
        base_reason: base.reason,
        uncommitted: false,
        paths: Vec::new(),
        description: None,
        left_out: Vec::new(),
    }
}
