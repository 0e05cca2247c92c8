//! Finds the runs that satisfy a task, and says what is wrong with those that nearly do.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Judge, Pool, Want};
use crate::gate::ledger::{Basis, Entry, Outcome, Run, Standing, State};
use crate::gate::runs::Tests;
use crate::gate::shell::{self, Step};
use crate::gate::wording::{self, Flaw};
use crate::gate::{commands, files};
use crate::sys::text::fingerprint;

/// How many different commands, the latest first, are tried for one want. Each may list the tree.
const MOST_TRIED: usize = 4;

pub type Attempts<'a> = Vec<&'a Entry<Run>>;

/// The attempts at each command in each folder, oldest first.
pub struct Index<'a> {
    by_id: HashMap<&'a str, Vec<Attempts<'a>>>,
    /// Test runners and commands that a plan names, the latest first.
    pub notable: Vec<Attempts<'a>>,
}

impl<'a> Index<'a> {
    pub fn new(state: &'a State) -> Self {
        let mut grouped = HashMap::<_, Attempts>::new();
        for entry in &state.runs {
            grouped
                .entry((&entry.what.id, &entry.what.dir))
                .or_default()
                .push(entry);
        }
        let mut groups: Vec<Attempts> = grouped.into_values().collect();
        groups
            .sort_by_key(|attempts| std::cmp::Reverse(attempts.last().map(|entry| entry.position)));
        let mut by_id = HashMap::<_, Vec<_>>::new();
        for attempts in &groups {
            by_id
                .entry(attempts[0].what.id.as_str())
                .or_default()
                .push(attempts.clone());
        }
        groups.retain(|attempts| attempts.iter().any(|entry| entry.what.shown.is_some()));
        Self {
            by_id,
            notable: groups,
        }
    }
}

/// The last attempt whose status is known: a failure outweighs an earlier pass.
pub fn verdict<'a>(attempts: &Attempts<'a>) -> Option<&'a Entry<Run>> {
    let known = attempts
        .iter()
        .rfind(|entry| !matches!(entry.what.outcome, Outcome::Hidden(_)));
    known.or(attempts.last()).copied()
}

/// Whether `prose` has `command` as words of its own.
fn mentions(prose: &str, command: &str) -> bool {
    let alone = prose.trim().trim_end_matches('.') == command;
    let bounded = |(at, _): (usize, &str)| {
        let rest = prose[at + command.len()..].trim_start_matches(['.', ',', ';', ')']);
        !prose[..at].ends_with(char::is_alphanumeric)
            && rest.chars().next().is_none_or(char::is_whitespace)
            && !rest.starts_with(" -")
    };
    alone || command.contains(' ') && prose.match_indices(command).any(bounded)
}

impl<'a> Judge<'a> {
    /// The ways to satisfy `want`. Each lists the attempts at every command that it takes.
    pub(super) fn ways(&self, want: &Want) -> Vec<Vec<Attempts<'a>>> {
        let notable = |wanted: &dyn Fn(&Run) -> bool| {
            let inside = self
                .runs
                .notable
                .iter()
                .filter(|attempts| self.is_inside(attempts[0].what.dir.as_ref()));
            let chosen = inside.filter(|attempts| attempts.iter().any(|entry| wanted(&entry.what)));
            chosen
                .take(MOST_TRIED)
                .map(|attempts| vec![attempts.clone()])
                .collect()
        };
        let each_base = |lines: &[String], anywhere| {
            let way = |base: &PathBuf| {
                let steps = lines.iter().flat_map(|line| shell::steps(line, base));
                let outer = steps.filter(|step| !step.inner);
                outer
                    .map(|step| self.attempts_at(&step, base, anywhere))
                    .collect()
            };
            self.bases.iter().map(way).collect()
        };
        match want {
            _ if self.state.runs.is_empty() => Vec::new(),
            Want::TestRun { .. } => notable(&|run| run.tests.is_some()),
            Want::Mentioned(prose) => {
                notable(&|run| run.shown.as_ref().is_some_and(|c| mentions(prose, c)))
            }
            Want::Commands(lines) => each_base(lines, false),
            Want::Verification(line) => each_base(std::slice::from_ref(line), true),
            _ => Vec::new(),
        }
    }

    /// The place that a run tested, if it is another project or one of this one's dependencies.
    fn elsewhere<'r>(&self, run: &'r Run) -> Option<&'r Path> {
        let is_own = |place: &Path| {
            let inside = place.strip_prefix(self.gate.project.root());
            self.is_inside(place)
                && !inside.is_ok_and(|p| files::is_in_tool_folder(&p.to_string_lossy()))
        };
        let places = std::iter::once(&run.dir).chain(&run.aims);
        places.map(Path::new).find(|place| !is_own(place))
    }

    pub(super) fn tests_this_project(&self, run: &Run) -> bool {
        self.elsewhere(run).is_none()
    }

    fn attempts_at(&self, step: &Step, base: &Path, anywhere: bool) -> Attempts<'a> {
        let dir = step.dir.as_deref().unwrap_or(base);
        let Some(groups) = self.runs.by_id.get(commands::identity(step, dir).as_str()) else {
            return Vec::new();
        };
        let dir = files::real(dir);
        let env: Vec<String> = step
            .env
            .iter()
            .map(|setting| fingerprint(&[setting]))
            .collect();
        let in_place =
            |run: &Run| Path::new(&run.dir) == dir || anywhere && self.is_inside(run.dir.as_ref());
        let attempts = groups.iter().find(|attempts| in_place(&attempts[0].what));
        let has_env =
            |entry: &&Entry<Run>| env.iter().all(|setting| entry.what.env.contains(setting));
        attempts
            .into_iter()
            .flatten()
            .copied()
            .filter(has_env)
            .collect()
    }

    /// The first thing wrong with a way, and the run it is wrong with.
    fn flaw(
        &mut self,
        way: &[&'a Entry<Run>],
        want: &Want,
        pool: Pool,
    ) -> Result<Option<(&'a Run, Flaw)>> {
        for (index, entry) in way.iter().enumerate() {
            let run = &entry.what;
            // In a required `a && b`, what `b` writes does not undo `a`. A command between may.
            let carried = way.get(index + 1).is_some_and(|next| {
                next.what.ended == run.ended
                    && next.position.saturating_sub(entry.position + 1) <= run.reach
            });
            let elsewhere = self
                .elsewhere(run)
                .filter(|_| matches!(want, Want::TestRun { .. }));
            let flaw = match (run.outcome, run.tests, want) {
                _ if elsewhere.is_some() => {
                    elsewhere.map(|place| Flaw::Elsewhere(self.gate.project.show(place)))
                }
                (Outcome::Failed | Outcome::Answered, ..) => Some(Flaw::Failed),
                (Outcome::Hidden(why), ..) => Some(Flaw::Hidden(why)),
                (_, Some(Tests::None), want) if !matches!(want, Want::Commands(_)) => {
                    Some(Flaw::NoTests)
                }
                (_, Some(Tests::Cached), Want::TestRun { .. }) => Some(Flaw::Cached),
                (_, Some(Tests::Untold) | None, Want::TestRun { .. }) => Some(Flaw::NoCount),
                (.., Want::TestRun { after }) if entry.position < *after => Some(Flaw::Spent),
                _ if !self.is_in(entry, pool)? => Some(Flaw::Spent),
                _ if carried => None,
                _ => self
                    .stale(entry)?
                    .map(|path| Flaw::Stale(self.gate.project.show(&path))),
            };
            if let Some(flaw) = flaw {
                return Ok(Some((run, flaw)));
            }
        }
        Ok(None)
    }

    fn stale(&mut self, entry: &Entry<Run>) -> Result<Option<PathBuf>> {
        self.changed(
            Path::new(&entry.what.dir),
            &entry.what.moment,
            entry.position,
        )
    }

    pub(super) fn spend_runs(&mut self, want: &Want, pool: Pool) -> Result<Option<Basis>> {
        let mut basis = None;
        for way in self.ways(want).iter().filter(|way| !way.is_empty()) {
            let Some(latest) = way.iter().map(verdict).collect::<Option<Vec<_>>>() else {
                continue;
            };
            if self.flaw(&latest, want, pool)?.is_none() {
                self.spends
                    .extend(latest.iter().map(|entry| entry.position));
                basis.get_or_insert_with(|| Basis::Run(name(want, &latest[0].what)));
            }
        }
        Ok(basis)
    }

    /// What is wrong with the latest attempt at any of `wants`.
    pub(super) fn nearest_run(&mut self, wants: &[Want]) -> Option<String> {
        let mut tried = Vec::new();
        for want in wants {
            let latest = |way: Vec<Attempts<'a>>| {
                way.iter()
                    .filter_map(|a| a.last().copied())
                    .collect::<Vec<_>>()
            };
            tried.extend(self.ways(want).into_iter().map(|way| (want, latest(way))));
        }
        tried.sort_by_key(|(_, way)| {
            std::cmp::Reverse(way.iter().map(|entry| entry.position).max())
        });
        let flawed = tried.iter().find_map(|(want, way)| {
            let (run, flaw) = self.flaw(way, want, Pool::Fresh).ok()??;
            Some(wording::flawed_run(&name(want, run), &flaw))
        });
        flawed.or_else(|| {
            let unspent = self
                .state
                .runs
                .iter()
                .rev()
                .filter(|entry| entry.standing == Standing::Fresh);
            let (shown, run) =
                { unspent }.find_map(|entry| Some((entry.what.shown.as_ref()?, &entry.what)))?;
            Some(wording::other_run(
                shown,
                &self.gate.project.show(Path::new(&run.dir)),
            ))
        })
    }
}

/// The command as the task spells it, or else as it was run.
pub fn name(want: &Want, run: &Run) -> String {
    match want {
        Want::Commands(lines) => lines.join(" && "),
        Want::Verification(line) => line.clone(),
        _ => run.shown.clone().unwrap_or_default(),
    }
}
