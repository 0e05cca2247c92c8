//! Where a sweep starts, and the marker that says where the last one ended.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use jiff::civil::{Date, DateTime};
use jiff::{Span, Timestamp, ZonedDateTime};
use serde::{Deserialize, Serialize};

use crate::git::{Repo, Target};
use crate::model::change::Scope;
use crate::run::archive::Archive;
use crate::sys::stored::{self, Loaded, Stored};
use crate::sys::{fs, text};

const FIRST_SWEEP: &str = "7 days ago";

#[derive(Debug, Serialize, Deserialize)]
struct Marker {
    /// Everything up to this commit has been swept.
    commit: String,
}

impl Stored for Marker {
    const FORMAT: u32 = 1;
}

/// What went into the default branch since `since`, or else since the last sweep.
pub fn scope(repo: &Repo, since: Option<&str>, paths: &[String]) -> Result<Scope> {
    let (branch, head) = repo.mainline()?;
    let (base, base_reason) = match since {
        Some(since) => start(repo, since.trim(), &head)?,
        None => after_last_sweep(repo, &head)?,
    };
    let scope = repo.resolve(&Target {
        spec: Some(format!("{base}..{head}")),
        base: None,
        paths: paths.to_vec(),
    })?;
    Ok(Scope {
        target: format!("everything merged into {branch}"),
        base_reason,
        ..scope
    })
}

fn start(repo: &Repo, since: &str, head: &str) -> Result<(String, String)> {
    let shown = text::one_line(since);
    if let Some(commit) = repo.shared_with(since, head)? {
        return Ok((commit, format!("{shown}, given with --since")));
    }
    // git's own parser reads any word that it does not know as "now", which would sweep nothing.
    let Some(time) = moment(since, &ZonedDateTime::now()) else {
        bail!(
            "--since `{shown}` is neither a commit nor a date; write a ref, `2026-01-31` or `2 weeks ago`"
        );
    };
    Ok((repo.as_of(head, time)?, format!("as it stood at {shown}")))
}

fn after_last_sweep(repo: &Repo, head: &str) -> Result<(String, String)> {
    let why = match marker_path(repo).map_or(Ok(Loaded::Missing), |path| stored::load(&path))? {
        Loaded::Found(Marker { commit }) => {
            let shared = repo.shared_with(&commit, head).ok().flatten().context(
                "the commit where the last sweep ended is gone; say where to start with --since",
            )?;
            return Ok((shared, "where the last sweep ended".to_owned()));
        }
        Loaded::Missing => "there is no earlier sweep".to_owned(),
        Loaded::SetAside(path) => format!("a damaged marker was set aside as {}", path.display()),
    };
    let (base, reason) = start(repo, FIRST_SWEEP, head)?;
    Ok((base, format!("{reason}, since {why}")))
}

fn moment(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let local = |time: DateTime| {
        Some(
            time.to_zoned_datetime(now.time_zone().clone())
                .ok()?
                .timestamp(),
        )
    };
    let ago = || {
        let words = text.to_lowercase().replace(['.', '_'], " ");
        let words = words.replace("yesterday", "1 day").replace("last ", "1 ");
        let span: Span = words.parse().ok()?;
        Some(now.checked_sub(span.abs()).ok()?.timestamp())
    };
    let day = || local(text.replace('/', "-").parse::<Date>().ok()?.into());
    (text.parse().ok())
        .or_else(|| local(text.parse().ok()?))
        .or_else(day)
        .or_else(ago)
}

/// Records a complete sweep of `scope`. `Ok(false)` when that would skip commits that no sweep has
/// seen, or go back over ones that a later sweep has.
pub fn move_marker(repo: &Repo, scope: &Scope) -> Result<bool> {
    let path = marker_path(repo).context("there is no home folder")?;
    let _one_sweep = fs::lock(&path.with_extension("lock"))?;
    if let Loaded::Found(Marker { commit }) = stored::load(&path)?
        && let Ok(Some(swept)) = repo.shared_with(&commit, &scope.head)
    {
        let joins_on = scope.base == repo.empty_tree()? || repo.is_ancestor(&scope.base, &swept)?;
        if !joins_on || (swept == scope.head && commit != scope.head) {
            return Ok(false);
        }
    }
    let commit = scope.head.clone();
    stored::save(&path, &Marker { commit })?;
    Ok(true)
}

fn marker_path(repo: &Repo) -> Option<PathBuf> {
    Some(Archive::of(repo).dir?.join("sweep.json"))
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;

    use super::*;

    #[test]
    fn dates_are_read_as_people_write_them_and_nothing_else_is() {
        let at = |time: &str| time.parse::<Timestamp>().unwrap();
        let now = at("2026-03-15T12:00:00Z").to_zoned_datetime(TimeZone::UTC);
        for (text, meant) in [
            ("2026-03-01", "2026-03-01T00:00:00Z"),
            ("2026/03/01", "2026-03-01T00:00:00Z"),
            ("2026-03-01 09:30", "2026-03-01T09:30:00Z"),
            ("2026-03-01T09:30:00+02:00", "2026-03-01T07:30:00Z"),
            ("2 weeks ago", "2026-03-01T12:00:00Z"),
            ("3.days.ago", "2026-03-12T12:00:00Z"),
            ("Yesterday", "2026-03-14T12:00:00Z"),
            ("last month", "2026-02-15T12:00:00Z"),
        ] {
            assert_eq!(moment(text, &now), Some(at(meant)), "{text}");
        }
        assert_eq!(moment("mian", &now), None);
        assert_eq!(moment("2026-13-45", &now), None);
    }
}
