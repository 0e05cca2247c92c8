//! Fetches a pull request by its ref. Only objects arrive: no local ref is written or believed.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};

use super::Repo;
use super::branches::TRUNK_NAMES;
use super::forge::{Details, Forge, PullRequest, same_repository};
use super::fork::Trunk;
use super::repo::complaint;
use super::revision::{Base, is_id, quoted};
use super::target::between;
use crate::model::change::Scope;
use crate::sys::process::Cmd;

/// What a remote says of one pull request.
struct Offer {
    /// A remote's name, or a URL.
    source: String,
    forge: Forge,
    head: String,
    /// Commits by full ref name.
    refs: HashMap<String, String>,
    default_branch: Option<String>,
}

struct Remote {
    name: String,
    url: String,
    /// Lower is tried first.
    rank: u8,
}

impl Repo {
    pub(super) fn pull_request(&self, request: &PullRequest, base: Option<&str>) -> Result<Scope> {
        let mut details = request.details(&self.root).unwrap_or_default();
        let mut offer = self.find_offer(request, &details)?;
        // `--base` means the forge's branch of that name, if it has one.
        let remote = format!("{}/", offer.source);
        let named = base.map(|base| base.strip_prefix(&remote).unwrap_or(base));
        if let Some(named) = named {
            details.base_ref_name = Some(named.to_owned());
            offer = self
                .offer(&offer.source, request, &details)?
                .unwrap_or(offer);
        }
        let name = offer.forge.describe(request.number);
        let branches = offer.base_branches(&details);
        let trial_merge = offer.forge.reference(request.number, "merge");
        let mut wanted = vec![offer.forge.reference(request.number, "head")];
        wanted.extend(branches.iter().map(|branch| format!("refs/heads/{branch}")));
        wanted.extend(
            offer
                .refs
                .contains_key(&trial_merge)
                .then(|| trial_merge.clone()),
        );
        self.fetch(&offer, &wanted)?;

        let base = match (base, named.and_then(|named| offer.branch(named))) {
            (Some(base), Some(tip)) => self.base_at(base, tip, &offer.head)?,
            (Some(base), None) => self.chosen_base(base, &offer.head)?,
            (None, _) => {
                let merge = offer.refs.get(&trial_merge);
                self.pull_base(&name, &offer, &details, &branches, merge)?
            }
        };
        Ok(Scope {
            description: details.description(),
            ..between(base, offer.head, name)
        })
    }

    fn find_offer(&self, request: &PullRequest, details: &Details) -> Result<Offer> {
        let remotes = self.remotes()?;
        let from_gh = || PullRequest::from_url(details.url.as_deref()?)?.repository;
        let repository = request.repository.clone().or_else(from_gh);
        let holds = |remote: &&Remote| {
            repository
                .as_ref()
                .is_some_and(|url| same_repository(url, &remote.url))
        };
        let sources: Vec<String> = match (remotes.iter().find(holds), &repository) {
            (Some(remote), _) => vec![remote.name.clone()],
            (None, None) => remotes.iter().map(|remote| remote.name.clone()).collect(),
            (None, Some(url)) => {
                if let Some(offer) = self.mirrored_offer(&remotes, request, details) {
                    return Ok(offer);
                }
                vec![format!("{url}.git")]
            }
        };
        let name = request.forges[0].describe(request.number);
        ensure!(
            !sources.is_empty(),
            "there is no remote to fetch {name} from; add one with `git remote add`, or give its URL"
        );
        for source in &sources {
            if let Some(offer) = self.offer(source, request, details)? {
                return Ok(offer);
            }
        }
        let sources: Vec<String> = sources.iter().map(|source| quoted(source)).collect();
        bail!(
            "{name} was not found on {}; check the number, or give its URL if it belongs to \
             another repository",
            sources.join(" or ")
        )
    }

    /// A remote at another address serves only if it has the very commit that `gh` names.
    fn mirrored_offer(
        &self,
        remotes: &[Remote],
        request: &PullRequest,
        details: &Details,
    ) -> Option<Offer> {
        let head = details.head_ref_oid.as_ref()?;
        let offer = |remote: &Remote| self.offer(&remote.name, request, details).ok()?;
        remotes
            .iter()
            .filter_map(offer)
            .find(|offer| offer.head == *head)
    }

    /// In a fork, pull requests live in `upstream`. A choice made with `gh repo set-default` wins.
    fn remotes(&self) -> Result<Vec<Remote>> {
        let command = self.git([
            "config",
            "-z",
            "--get-regexp",
            r"^remote\..*\.(url|gh-resolved)$",
        ]);
        let listing = self.optional(command)?.unwrap_or_default();
        let remote = |setting: &str| {
            let (key, url) = setting.split_once('\n')?;
            let name = key.strip_prefix("remote.")?.strip_suffix(".url")?;
            let rank = match name {
                _ if listing.contains(&format!("remote.{name}.gh-resolved\nbase\0")) => 0,
                "upstream" => 1,
                "origin" => 2,
                _ => 3,
            };
            Some(Remote {
                name: name.to_owned(),
                url: url.to_owned(),
                rank,
            })
        };
        let mut remotes: Vec<Remote> = listing.split('\0').filter_map(remote).collect();
        remotes.sort_by_key(|remote| remote.rank);
        Ok(remotes)
    }

    fn offer(
        &self,
        source: &str,
        request: &PullRequest,
        details: &Details,
    ) -> Result<Option<Offer>> {
        let own = request
            .forges
            .iter()
            .map(|forge| forge.reference(request.number, "*"));
        let branches = TRUNK_NAMES
            .into_iter()
            .chain(details.base_ref_name.as_deref());
        let command = self
            .git(["ls-remote", "--symref", "--end-of-options", source, "HEAD"])
            .args(own)
            .args(branches.map(|name| format!("refs/heads/{name}")));
        let (mut refs, mut default_branch) = (HashMap::new(), None);
        let listing = self.over_network(source, command)?;
        for (value, name) in listing.lines().filter_map(|line| line.split_once('\t')) {
            match value.strip_prefix("ref: refs/heads/") {
                Some(branch) if name == "HEAD" => default_branch = Some(branch.to_owned()),
                _ if is_id(value) => drop(refs.insert(name.to_owned(), value.to_owned())),
                _ => {}
            }
        }
        if let (Some(branch), Some(id)) = (&default_branch, refs.remove("HEAD")) {
            refs.insert(format!("refs/heads/{branch}"), id);
        }
        let head_on = |&forge: &Forge| {
            Some((
                forge,
                refs.get(&forge.reference(request.number, "head"))?.clone(),
            ))
        };
        let found = request.forges.iter().find_map(head_on);
        let source = source.to_owned();
        Ok(found.map(|(forge, head)| Offer {
            source,
            forge,
            head,
            refs,
            default_branch,
        }))
    }

    fn fetch(&self, offer: &Offer, refs: &[String]) -> Result<()> {
        let command = self
            .git(["fetch", "--quiet", "--no-write-fetch-head", "--refmap="])
            .args(["--no-tags", "--no-prune", "--no-recurse-submodules"])
            .args(["--no-auto-maintenance", "--no-write-commit-graph"])
            .args(["--end-of-options", &offer.source]);
        self.over_network(&offer.source, command.args(refs))?;
        let arrived = self.find_commit(&offer.head)?;
        arrived.context("the pull request changed while it was being fetched; try again")?;
        Ok(())
    }

    fn over_network(&self, source: &str, command: Cmd) -> Result<String> {
        let finished = self.attempt(command.contained())?;
        ensure!(
            finished.succeeded(),
            "could not fetch from {}: git {} ({}); check that `git fetch` works there with no prompt",
            quoted(source),
            finished.ending,
            complaint(&finished)
        );
        Ok(finished.stdout_text())
    }

    fn pull_base(
        &self,
        name: &str,
        offer: &Offer,
        details: &Details,
        branches: &[&str],
        trial_merge: Option<&String>,
    ) -> Result<Base> {
        // Forges redo a trial merge lazily, and not at all while it conflicts.
        let is_current = |merge: &str| {
            let merged = self.find_commit(&format!("{merge}^2"));
            merged.map(|merged| merged.as_ref() == Some(&offer.head))
        };
        // The forge's own record of the base outlasts a merge, and the base branch itself.
        let recorded = match (details.base_ref_oid.as_deref(), trial_merge) {
            (Some(id), _) if is_id(id) => self.find_commit(id)?,
            (_, Some(merge)) if is_current(merge)? => self.find_commit(&format!("{merge}^"))?,
            _ => None,
        };
        let if_absorbed = recorded.as_deref();
        let base_is_known = branches.first().copied() == details.base_ref_name.as_deref();
        let tip =
            |&branch: &&str| Some((format!("{}/{branch}", offer.source), offer.branch(branch)?));
        let mut tips: Vec<(String, &str)> = branches.iter().filter_map(tip).collect();
        if let Some(recorded) = if_absorbed.filter(|_| !base_is_known || tips.is_empty()) {
            tips = vec![("its base branch".to_owned(), recorded)];
        }
        let trunks = tips.iter().map(|(shown, id)| Trunk {
            shown,
            id,
            if_absorbed,
        });
        let trunks: Vec<Trunk> = trunks.collect();
        if let Some(base) = self.nearest_fork(name, &offer.head, &trunks)? {
            return Ok(base);
        }
        Err(self.unrelated(name, trunks.first().map_or("its base", |trunk| trunk.shown)))
    }
}

impl Offer {
    fn branch(&self, name: &str) -> Option<&str> {
        self.refs
            .get(&format!("refs/heads/{name}"))
            .map(String::as_str)
    }

    /// The base that `gh` names, or else every long-lived branch the remote has.
    fn base_branches<'a>(&'a self, details: &'a Details) -> Vec<&'a str> {
        let exists = |name: &&str| self.branch(name).is_some();
        if let Some(named) = details.base_ref_name.as_deref().filter(exists) {
            return vec![named];
        }
        let default = self.default_branch.as_deref();
        let others = TRUNK_NAMES
            .into_iter()
            .filter(|&name| Some(name) != default);
        default.into_iter().chain(others).filter(exists).collect()
    }
}
