//! The flags that choose the deep recipe.

use anyhow::Result;

use super::Options;
use crate::git::{Repo, Target};
use crate::kinds::deep::rules::mode::{Amplify, Mode};
use crate::kinds::deep::rules::tickets;
use crate::kinds::deep::sweep;
use crate::model::change::Scope;
use crate::model::usage::UsageError;
use crate::run::kind::{Asked, Choose, Chosen, TaskLookup};

#[derive(Debug, clap::Args)]
#[group(id = "deep-flags", requires = "deep")]
#[command(next_help_heading = "Deep review")]
pub struct Flags {
    /// Review from many angles and refute every finding
    #[arg(long)]
    deep: bool,

    /// Before merging: review pull request N, or the branch as committed, and hunt siblings
    #[arg(long, value_name = "N", conflicts_with_all = ["uncommitted", "staged"])]
    pr: Option<Option<String>>,

    /// Review everything merged into the default branch since the last sweep
    #[arg(long, conflicts_with_all = ["pr", "spec", "base", "uncommitted", "staged"])]
    sweep: bool,

    /// Start the sweep at this commit or date, such as v1.2, 2026-01-31 or '2 weeks ago'
    // clap waives `requires` for a flag that conflicts with another one given.
    #[arg(long, value_name = "REF|DATE", requires = "sweep")]
    #[arg(conflicts_with_all = ["pr", "spec", "base", "uncommitted", "staged", "fix"])]
    since: Option<String>,

    /// Only concurrency, security and contracts, at any impact
    #[arg(long)]
    security: bool,

    /// Hunt the siblings of each confirmed finding
    #[arg(long)]
    amplify: bool,

    /// Hunt no siblings, whatever else is given
    #[arg(long)]
    no_amplify: bool,

    /// Report nothing of less impact [default: by mode]
    #[arg(long, value_name = "LEVEL", value_enum, ignore_case = true)]
    min_impact: Option<Level>,

    /// Fix confirmed findings within the hunks under review
    #[arg(long, conflicts_with_all = ["sweep", "security", "no_run"])]
    fix: bool,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Level {
    #[value(alias = "81")]
    Critical = 81,
    #[value(alias = "61")]
    High = 61,
    #[value(alias = "41")]
    Medium = 41,
    #[value(alias = "21")]
    MediumLow = 21,
    #[value(alias = "0")]
    Low = 0,
}

impl Choose for Flags {
    fn choose(&self, repo: &Repo, asked: &Asked) -> Result<Option<Chosen>> {
        if !self.deep {
            return Ok(None);
        }
        let target = self.target(&asked.target)?;
        let scope = if self.sweep {
            sweep::scope(repo, self.since.as_deref(), &target.paths)?
        } else if self.pr.is_some() {
            repo.committed(&target)?
        } else {
            repo.resolve(&target)?
        };
        let tickets = if asked.has_spec || self.sweep {
            Vec::new()
        } else {
            tickets_of(repo, &target, &scope)?
        };
        let options = Options {
            mode: self.mode(),
            min_impact: self.min_impact.map(|level| level as u8),
            amplify: Amplify::choose(self.mode(), self.amplify, self.no_amplify),
            fix: self.fix,
            tickets,
        };
        let mut chosen = Chosen::new(scope, &options);
        if self.sweep {
            chosen.task = TaskLookup::Never;
        }
        Ok(Some(chosen))
    }
}

impl Flags {
    fn mode(&self) -> Mode {
        if self.security {
            Mode::Security
        } else if self.sweep {
            Mode::Sweep
        } else if self.pr.is_some() {
            Mode::BeforeMerge
        } else {
            Mode::Increment
        }
    }

    /// What follows `--pr` is a target too, and a bare number is a pull request's.
    fn target(&self, typed: &Target) -> Result<Target, UsageError> {
        let spec = match (self.pr.clone().flatten(), typed.spec.clone()) {
            (Some(_), Some(_)) => {
                let remedy = "--pr names what to review, and so does TARGET; give one of them";
                return Err(UsageError(remedy.to_owned()));
            }
            (Some(pr), None) if pr.trim().parse::<u64>().is_ok() => Some(format!("#{}", pr.trim())),
            (pr, spec) => pr.or(spec),
        };
        Ok(Target {
            spec: spec.filter(|spec| !spec.trim().is_empty()),
            base: typed.base.clone(),
            paths: typed.paths.clone(),
        })
    }
}

fn tickets_of(repo: &Repo, target: &Target, scope: &Scope) -> Result<Vec<String>> {
    let branch = match target.spec.as_deref() {
        None | Some(Target::UNCOMMITTED | Target::STAGED) => repo.current_branch()?,
        Some(_) => scope.target.strip_prefix("branch ").map(str::to_owned),
    };
    let described = scope.description.as_deref().unwrap_or_default();
    let messages = format!("{described}\n{}", repo.messages(scope)?);
    Ok(tickets::ids(&branch.unwrap_or_default(), &messages))
}
