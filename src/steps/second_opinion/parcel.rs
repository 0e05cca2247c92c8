//! Material that another plugin gave our agent, with no run open. It waits in a file for the
//! transport, and the result waits there for the caller, so that no model retypes either.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::reviewable_diff;
use crate::cross::{self, Degraded, Opinion, Reviewer};
use crate::git::{Repo, Target};
use crate::run::subject::Subject;
use crate::scrub::Scrubber;
use crate::settings::Settings;
use crate::sys::stored::{self, Loaded, Stored};

const PREFIX: &str = "solo-";
const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "holds", content = "text", rename_all = "kebab-case")]
enum Contents {
    Material(String),
    /// What `cross-review` printed.
    Result(String),
}

impl Stored for Contents {
    const FORMAT: u32 = 1;
}

#[derive(Debug)]
pub struct Parcel {
    pub id: String,
    path: PathBuf,
}

impl Parcel {
    /// Saves the caller's prompt, with the latest change if it holds no work to review.
    pub fn pack(repo: &Repo, asked: &str) -> Result<Self> {
        let mut material = asked.to_owned();
        if !cross::holds_work(asked) {
            material += &latest_change(repo)?;
        }
        let parcel = Self::at(repo, &format!("{PREFIX}{:016x}", fastrand::u64(..)));
        remove_abandoned(repo);
        stored::save(&parcel.path, &Contents::Material(material))?;
        Ok(parcel)
    }

    /// `None` if `id` is not shaped like a parcel's.
    pub fn named(repo: &Repo, id: &str) -> Option<Self> {
        let digits = id.strip_prefix(PREFIX)?;
        digits
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit())
            .then(|| Self::at(repo, id))
    }

    fn at(repo: &Repo, id: &str) -> Self {
        let path = folder(repo).join(format!("{id}.json"));
        Self {
            id: id.to_owned(),
            path,
        }
    }

    pub fn carry(&self, note: &dyn Fn(&str)) -> Result<Result<Opinion, Degraded>> {
        let Loaded::Found(Contents::Material(material)) = stored::load(&self.path)? else {
            bail!("job {} is not waiting for a second opinion", self.id);
        };
        let settings = Settings::load(None)?;
        let reviewer = Reviewer::new(None, &settings.cross)?;
        let scrubber = Scrubber::new(&settings.scrub)?;
        let (result, _) = cross::consult(&material, &reviewer, &settings.scrub, scrubber, note);
        let shown = match &result {
            Ok(opinion) => format!("From {}:\n\n{}", opinion.identity, opinion.text()),
            Err(degraded) => degraded.to_string(),
        };
        stored::save(&self.path, &Contents::Result(shown))?;
        Ok(result)
    }

    /// Gives it this result unless it has one.
    pub fn forgo(&self, why: &Degraded) -> Result<()> {
        match stored::load(&self.path)? {
            Loaded::Found(Contents::Material(_)) => {
                stored::save(&self.path, &Contents::Result(why.to_string()))
            }
            _ => Ok(()),
        }
    }

    /// Its result, if it has one. Nothing of it is left afterwards.
    pub fn collect(self) -> Result<Option<String>> {
        let contents = stored::load(&self.path)?;
        crate::sys::fs::if_present(std::fs::remove_file(&self.path))?;
        Ok(match contents {
            Loaded::Found(Contents::Result(result)) => Some(result),
            _ => None,
        })
    }
}

fn folder(repo: &Repo) -> PathBuf {
    repo.work_dir().join("second-opinions")
}

/// A parcel whose agent never came back holds unscrubbed code.
fn remove_abandoned(repo: &Repo) {
    for entry in std::fs::read_dir(folder(repo))
        .into_iter()
        .flatten()
        .flatten()
    {
        let modified = entry.metadata().and_then(|meta| meta.modified());
        if modified.is_ok_and(|at| at.elapsed().is_ok_and(|age| age > KEPT_FOR)) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

fn latest_change(repo: &Repo) -> Result<String> {
    let repo = &repo.transient()?;
    let Subject { scope, change, .. } = Subject::read(repo, repo.resolve(&Target::default())?)?;
    let diff = reviewable_diff(&change);
    Ok(match diff.is_empty() {
        true => diff,
        false => format!(
            "\n\nThe project's latest change ({}):\n\n{diff}",
            scope.target
        ),
    })
}
