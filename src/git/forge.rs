//! How forges name pull requests and repositories, and what `gh` can add.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::revision::quoted;
use crate::sys::process::Cmd;

const GH_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Forge {
    GitHub,
    GitLab,
}

impl Forge {
    /// `which` is `head`, or `merge` for the forge's trial merge.
    pub fn reference(self, number: u32, which: &str) -> String {
        match self {
            Self::GitHub => format!("refs/pull/{number}/{which}"),
            Self::GitLab => format!("refs/merge-requests/{number}/{which}"),
        }
    }

    pub fn describe(self, number: u32) -> String {
        match self {
            Self::GitHub => format!("pull request #{number}"),
            Self::GitLab => format!("merge request !{number}"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct PullRequest {
    pub number: u32,
    /// The forges it may be on, the likelier first.
    pub forges: &'static [Forge],
    /// The address of its repository, when it was named by URL.
    pub repository: Option<String>,
}

impl PullRequest {
    /// `None` when `spec` is some other kind of target.
    pub fn parse(spec: &str) -> Result<Option<Self>> {
        if spec.starts_with("https://") || spec.starts_with("http://") {
            return Self::from_url(spec).map(Some).with_context(|| {
                let expected = "…/pull/N or …/-/merge_requests/N";
                format!(
                    "{} is not a pull request's URL; expected {expected}",
                    quoted(spec)
                )
            });
        }
        let (forges, digits): (&[Forge], _) = match spec.split_at_checked(1) {
            Some(("#", digits)) => (&[Forge::GitHub, Forge::GitLab], digits),
            Some(("!", digits)) => (&[Forge::GitLab], digits),
            _ => return Ok(None),
        };
        let request = |number| Self {
            number,
            forges,
            repository: None,
        };
        Ok(digits.parse().ok().map(request))
    }

    pub fn from_url(url: &str) -> Option<Self> {
        let url = url.split(['?', '#']).next()?;
        let kinds: [(&str, &[Forge]); 4] = [
            ("/-/merge_requests/", &[Forge::GitLab]),
            ("/merge_requests/", &[Forge::GitLab]),
            ("/pull/", &[Forge::GitHub]),
            ("/pulls/", &[Forge::GitHub]),
        ];
        kinds.into_iter().find_map(|(marker, forges)| {
            let (repository, rest) = url.rsplit_once(marker)?;
            Some(Self {
                number: rest.split(['/', '.']).next()?.parse().ok()?,
                forges,
                repository: Some(repository.to_owned()),
            })
        })
    }

    /// What `gh` knows. `None` when it is missing, signed out, or this is not GitHub.
    pub fn details(&self, root: &Path) -> Option<Details> {
        const FIELDS: &str = "title,body,url,baseRefName,headRefOid";
        if !self.forges.contains(&Forge::GitHub) {
            return None;
        }
        let name = match &self.repository {
            Some(repository) => format!("{repository}/pull/{}", self.number),
            None => self.number.to_string(),
        };
        let view = |fields: &str| {
            let command = Cmd::new("gh", GH_TIMEOUT).cwd(root).contained();
            let command = command.with(|command| {
                command
                    .env_remove("GH_FORCE_TTY")
                    .env_remove("CLICOLOR_FORCE");
            });
            let command = command.env("GH_PROMPT_DISABLED", "1").env("NO_COLOR", "1");
            command
                .args(["pr", "view", &name, "--json", fields])
                .run()
                .ok()
        };
        let mut finished = view(&format!("{FIELDS},baseRefOid"))?;
        if finished.stderr_text().contains("Unknown JSON field") {
            finished = view(FIELDS)?;
        }
        let details = serde_json::from_slice(&finished.stdout).ok();
        details.filter(|_| finished.succeeded())
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Details {
    title: Option<String>,
    body: Option<String>,
    pub url: Option<String>,
    pub base_ref_name: Option<String>,
    pub base_ref_oid: Option<String>,
    pub head_ref_oid: Option<String>,
}

impl Details {
    pub fn description(&self) -> Option<String> {
        let parts = [&self.title, &self.body].map(|part| part.as_deref().unwrap_or_default());
        let text = parts.join("\n\n").replace("\r\n", "\n");
        Some(text.trim().to_owned()).filter(|text| !text.is_empty())
    }
}

/// Whether two addresses, of any protocol, name one repository.
pub(super) fn same_repository(one: &str, other: &str) -> bool {
    let (Some((host, path)), Some((other_host, other_path))) = (address(one), address(other))
    else {
        return false;
    };
    // An SSH alias says nothing about the host behind it.
    let is_alias = |host: &str| !host.contains('.');
    let related = |a: &str, b: &str| is_alias(a) || a.ends_with(&format!(".{b}"));
    path == other_path
        && (host == other_host || related(&host, &other_host) || related(&other_host, &host))
}

/// The host and path, in lower case.
fn address(url: &str) -> Option<(String, String)> {
    let url = url.to_lowercase();
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?,
        None => url.split_once(':')?,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?;
    let path = path.trim_matches('/');
    Some((
        host.to_owned(),
        path.strip_suffix(".git").unwrap_or(path).to_owned(),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_read_as_people_paste_them() {
        for (url, repository, forge) in [
            (
                "https://h.test/o/r/pull/7/files#diff-1",
                "https://h.test/o/r",
                Forge::GitHub,
            ),
            (
                "https://h.test/o/pull/pull/7.diff",
                "https://h.test/o/pull",
                Forge::GitHub,
            ),
            (
                "https://h.test/g/s/r/-/merge_requests/7?x=1",
                "https://h.test/g/s/r",
                Forge::GitLab,
            ),
        ] {
            let request = PullRequest::parse(url).unwrap().unwrap();
            assert_eq!((request.number, request.forges), (7, &[forge][..]));
            assert_eq!(request.repository.as_deref(), Some(repository));
        }
        assert!(PullRequest::parse("https://h.test/o/r/issues/7").is_err());
        assert_eq!(PullRequest::parse("#7-fix").unwrap(), None);
    }

    #[test]
    fn addresses_match_across_protocols() {
        let same = |url| same_repository("https://h.test/Org/repo", url);
        assert!(same("git@h.test:org/repo.git"));
        assert!(same("ssh://git@ssh.h.test:443/org/repo.git/"));
        assert!(same("work:org/repo"));
        assert!(!same("https://h.test/fork/repo.git"));
        assert!(!same("https://other.test/org/repo"));
    }
}
