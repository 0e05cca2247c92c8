//! The kinds of review. Each has a file or folder of its own, and this is the only list of them.

pub mod audits;
pub mod check;
pub mod code_review;
pub mod debate;
pub mod deep;
pub mod doubt;
pub mod simplify;
pub mod untested;

use anyhow::{Result, anyhow};
use clap::{ArgMatches, Args, Command, FromArgMatches};

use crate::git::Repo;
use crate::review::outcome::Draft;
use crate::run::Run;
use crate::run::kind::{Asked, Choose, Chosen, Kind, Recipe};
use crate::run::pass::{Pass, Step};
use crate::run::state::{Origin, Request};
use crate::run::subject::Subject;
use crate::steps::closing;

const KINDS: &[Entry] = &[
    Entry::of::<audits::Audits>().chosen_by::<audits::Flags>(),
    Entry::of::<check::Options>(),
    Entry::of::<code_review::Options>(),
    Entry::of::<debate::Options>().chosen_by::<debate::Flags>(),
    Entry::of::<doubt::Options>(),
    Entry::of::<simplify::Options>().chosen_by::<simplify::Flags>(),
    Entry::of::<untested::Options>(),
    Entry::of::<deep::Options>().chosen_by::<deep::Flags>(),
];

struct Entry {
    name: &'static str,
    family: Option<&'static str>,
    fits: fn(&Recipe) -> bool,
    follow: fn(&mut Pass, &[&str]) -> Step<Draft>,
    flags: Option<FlagsEntry>,
}

struct FlagsEntry {
    group: fn() -> Option<clap::Id>,
    add: fn(Command) -> Command,
    choose: fn(&ArgMatches, &Repo, &Asked) -> Result<Option<Chosen>>,
}

impl Entry {
    const fn of<K: Kind>() -> Self {
        Self {
            name: K::NAME,
            family: K::FAMILY,
            fits: |recipe| recipe.options::<K>().is_some(),
            follow: closing::follow::<K>,
            flags: None,
        }
    }

    const fn chosen_by<F: Args + Choose>(mut self) -> Self {
        self.flags = Some(FlagsEntry {
            group: F::group_id,
            add: F::augment_args,
            choose: |matches, repo, asked| F::from_arg_matches(matches)?.choose(repo, asked),
        });
        self
    }
}

fn follow(pass: &mut Pass) -> Step<Draft> {
    let recipe = &pass.request().recipe;
    let Some(kind) = KINDS.iter().find(|kind| (kind.fits)(recipe)) else {
        return Err(anyhow!("this gainsay has no such review; start a new one").into());
    };
    let related = KINDS.iter().filter(|other| other.family == kind.family);
    let family: Vec<&str> = related.map(|other| other.name).collect();
    (kind.follow)(pass, &family)
}

/// Returns the names of the kinds of review that look for bugs in a change.
pub fn bug_finders() -> Vec<&'static str> {
    let family = <code_review::Options as Kind>::FAMILY;
    let related = KINDS.iter().filter(|kind| kind.family == family);
    related.map(|kind| kind.name).collect()
}

pub fn create(repo: Repo, subject: Subject, request: Request, origin: Origin) -> Result<Run> {
    Run::create(repo, subject, request, origin, follow)
}

pub fn open(repo: Repo, id: &str) -> Result<Run> {
    Run::open(repo, id, follow)
}

/// Opens the run that a job belongs to.
pub fn of_job(repo: Repo, job: &str) -> Result<Run> {
    Run::of_job(repo, job, follow)
}

/// Every kind's flags. Those of two kinds cannot be given together.
#[derive(Debug)]
pub struct Flags(ArgMatches);

impl Flags {
    /// Returns the review that the flags ask for, which by default is the plain one.
    pub fn choose(&self, repo: &Repo, asked: &Asked) -> Result<Chosen> {
        for flags in KINDS.iter().flat_map(|kind| &kind.flags) {
            if let Some(chosen) = (flags.choose)(&self.0, repo, asked)? {
                return Ok(chosen);
            }
        }
        code_review::choose(repo, asked)
    }
}

impl Args for Flags {
    fn augment_args(mut command: Command) -> Command {
        let mut earlier = Vec::new();
        for flags in KINDS.iter().flat_map(|kind| &kind.flags) {
            command = (flags.add)(command);
            if let Some(id) = (flags.group)() {
                command = command.mut_group(&id, |group| group.conflicts_with_all(&earlier));
                earlier.push(id);
            }
        }
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(matches.clone()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0 = matches.clone();
        Ok(())
    }
}
