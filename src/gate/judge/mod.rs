//! Decides whether each tick has the evidence that its task asks for.

mod advice;
mod reads;
mod red;
mod runs;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::ledger::{Basis, Entry, Moment, Standing, State, Ticked, Time};
use super::project::PlanFile;
use super::{Gate, checkout, files, tree, wording};
use crate::plan::{Kind, Requirement, Task, Tick};
use crate::settings::gate::Require;
use crate::sys::log;
use red::Red;

#[derive(Debug, Default)]
pub struct Ruling {
    /// What to record if the ticks land.
    pub ticked: Ticked,
    pub unmet: Vec<Unmet>,
    /// Each task that opted out, and its reason.
    pub opt_outs: Vec<(String, String)>,
}

/// A tick without evidence, worded for the agent.
#[derive(Debug, Default)]
pub struct Unmet {
    pub task: String,
    pub needs: String,
    pub seen: String,
    /// What to do if there is no such evidence to get.
    pub way_out: Option<&'static str>,
}

pub fn rule(gate: &Gate, state: &State, plan: &PlanFile, ticks: &[Tick]) -> Result<Ruling> {
    let mut judge = Judge::new(gate, state, plan)?;
    let mut ruling = Ruling::default();
    let shown = gate.project.show(&plan.path);
    for tick in ticks {
        let requirement = tick
            .before
            .map(|task| task.requirement())
            .unwrap_or_default();
        let demand = judge.demand(&requirement, tick)?;
        let basis = match &requirement {
            Requirement::OptOut(reason) => Basis::OptOut(reason.clone()),
            _ => judge.satisfy(&demand, is_item(tick))?,
        };
        let task = || wording::task_at(tick.task, &shown);
        log::note("gate", || format!("{}: {basis:?}", task()));
        match &basis {
            Basis::OptOut(reason) => ruling.opt_outs.push((task(), reason.clone())),
            Basis::Missing if ruling.unmet.len() < wording::MOST_TASKS => {
                let unmet = judge.explain(task(), tick, &requirement, &demand);
                ruling.unmet.push(unmet);
            }
            // The message only counts the rest.
            Basis::Missing => ruling.unmet.push(Unmet::default()),
            _ => {}
        }
        ruling.ticked.ticks.push((tick.task.key(), basis));
    }
    ruling.ticked.plan = files::text_of(&plan.path);
    ruling.ticked.at = Time::now();
    ruling.ticked.checklist = ticks.iter().all(is_item);
    ruling.ticked.spends = judge.spends.into_iter().collect();
    Ok(ruling)
}

fn is_item(tick: &Tick) -> bool {
    tick.before.unwrap_or(tick.task).kind == Kind::Item
}

/// Which evidence a search may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Pool {
    Fresh,
    /// Spent on the checklist items just ticked.
    Shared,
}

/// One thing that would satisfy a task.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Want {
    TestFile,
    /// A file that the task's text names.
    File(String),
    /// A path, folder or glob from an Evidence line.
    Pattern(String),
    /// A write of a document that the task's text names.
    Document(String),
    /// A pass of the project's tests, later than this position in the ledger.
    TestRun {
        after: usize,
    },
    /// Every command of an Evidence line, each in its own folder.
    Commands(Vec<String>),
    /// A command from the Verification text, anywhere in the project.
    Verification(String),
    /// A command that this Verification text spells out without backticks.
    Mentioned(String),
}

impl Want {
    fn is_run(&self) -> bool {
        !matches!(
            self,
            Self::TestFile | Self::File(_) | Self::Pattern(_) | Self::Document(_)
        )
    }
}

/// What would satisfy one task, as the session's runs stand.
struct Demand<'a> {
    wants: Vec<Want>,
    /// The failure that bears on the task.
    red: Option<Red<'a>>,
    /// The task asks for a failing test, so the failure is evidence and no obstacle.
    wants_red: bool,
}

struct Judge<'a> {
    gate: &'a Gate<'a>,
    state: &'a State,
    plan: &'a PlanFile,
    require: Require,
    /// Where the plan's relative paths start: its own folder, the project's root, and the agent's
    /// worktree if that has no copy of the plan.
    bases: Vec<PathBuf>,
    reads: reads::Index<'a>,
    runs: runs::Index<'a>,
    spends: BTreeSet<usize>,
    /// Many tasks want the same thing, and each search goes through the whole ledger.
    found: HashMap<(Want, Pool), Option<Basis>>,
    reds: HashMap<Want, Option<Red<'a>>>,
    changes: HashMap<(PathBuf, Moment), Option<PathBuf>>,
}

/// Whether `root` is in a linked worktree that works from `plan` for lack of its own copy.
fn shares_plan(root: &Path, gate: &Gate, plan: &PlanFile) -> bool {
    let copy = plan
        .path
        .strip_prefix(gate.project.root())
        .map(|inside| root.join(inside));
    checkout::top_of(root).is_some_and(|top| checkout::is_linked_worktree(&top))
        && !copy.is_ok_and(|copy| copy.exists() && files::real(&copy) != plan.path)
}

impl<'a> Judge<'a> {
    fn new(gate: &'a Gate, state: &'a State, plan: &'a PlanFile) -> Result<Self> {
        let mut bases = vec![plan.home.clone(), gate.project.root().to_owned()];
        if let Some(entered) = gate.project.holding(gate.cwd)
            && shares_plan(entered.root(), gate, plan)
        {
            bases.push(entered.root().to_owned());
        }
        bases.dedup();
        Ok(Self {
            require: gate.project.require()?,
            reads: reads::Index::new(state, plan),
            runs: runs::Index::new(state),
            spends: BTreeSet::new(),
            found: HashMap::new(),
            reds: HashMap::new(),
            changes: HashMap::new(),
            gate,
            state,
            plan,
            bases,
        })
    }

    fn wants(&self, requirement: &Requirement) -> Vec<Want> {
        match requirement {
            Requirement::OptOut(_) => Vec::new(),
            Requirement::Read(patterns) => patterns.iter().cloned().map(Want::Pattern).collect(),
            Requirement::Run(commands) => vec![Want::Commands(commands.clone())],
            Requirement::Usual(named) => {
                let mut wants = vec![
                    Want::TestRun { after: 0 },
                    Want::Mentioned(named.prose.clone()),
                ];
                // A plain one of `[gate] commands` is recorded as a run of the tests.
                let checks = self.gate.project.commands().iter();
                let compound = checks.filter(|command| command.contains(['&', '|', ';']));
                let commands = named.commands.iter().chain(&named.spans).chain(compound);
                wants.extend(commands.cloned().map(Want::Verification));
                if self.require == Require::Any {
                    if !self.state.writes.is_empty() {
                        wants.extend(named.words.iter().cloned().map(Want::Document));
                    }
                    wants.extend(named.paths.iter().cloned().map(Want::File));
                    wants.push(Want::TestFile);
                }
                wants
            }
        }
    }

    /// Whether work at `path` is work on this plan's checkout.
    fn is_inside(&self, path: &Path) -> bool {
        self.bases.iter().any(|base| path.starts_with(base))
            && self.gate.project.holding(path).is_none_or(|other| {
                other.root() == self.plan.home || shares_plan(other.root(), self.gate, self.plan)
            })
    }

    fn demand(&mut self, requirement: &Requirement, tick: &Tick) -> Result<Demand<'a>> {
        let mut wants = self.wants(requirement);
        let red = match requirement {
            Requirement::Usual(_) if !self.state.runs.is_empty() => self.red(&wants),
            _ => None,
        };
        let wants_red = red.is_some() && tick.before.is_some_and(Task::asks_for_failure);
        if let Some(red) = red.as_ref().filter(|_| !wants_red) {
            wants = self.despite(red, wants)?;
        }
        Ok(Demand {
            wants,
            red,
            wants_red,
        })
    }

    /// Finds the task's evidence. Everything that satisfies it is spent, or reading ten tests
    /// would pay for ten tasks.
    fn satisfy(&mut self, demand: &Demand, is_item: bool) -> Result<Basis> {
        for pool in [Pool::Fresh]
            .into_iter()
            .chain(is_item.then_some(Pool::Shared))
        {
            let mut basis = match &demand.red {
                Some(red) if demand.wants_red => self.spend_failure(red, pool)?,
                _ => None,
            };
            for want in &demand.wants {
                basis = basis.or(self.search(want, pool)?);
            }
            if let Some(basis) = basis {
                return Ok(basis);
            }
        }
        Ok(Basis::Missing)
    }

    fn search(&mut self, want: &Want, pool: Pool) -> Result<Option<Basis>> {
        let key = (want.clone(), pool);
        if let Some(found) = self.found.get(&key) {
            return Ok(found.clone());
        }
        let found = match want {
            Want::TestFile | Want::File(_) | Want::Pattern(_) => self.spend_reads(want, pool)?,
            Want::Document(name) => self.spend_writes(name, pool)?,
            _ => self.spend_runs(want, pool)?,
        };
        self.found.insert(key, found.clone());
        Ok(found)
    }

    fn is_in<T>(&mut self, entry: &Entry<T>, pool: Pool) -> Result<bool> {
        Ok(match (pool, entry.standing) {
            (Pool::Fresh, Standing::Fresh) => true,
            (Pool::Shared, Standing::Shared(position, at)) => {
                let (home, moment) = (&self.plan.home, Moment { at, listing: None });
                self.changed(home, &moment, position)?.is_none()
            }
            _ => false,
        })
    }

    /// A file of `dir`'s tree that changed since `moment`, which the ledger has at `position`.
    fn changed(&mut self, dir: &Path, moment: &Moment, position: usize) -> Result<Option<PathBuf>> {
        let key = (dir.to_owned(), moment.clone());
        if let Some(changed) = self.changes.get(&key) {
            return Ok(changed.clone());
        }
        let project = &self.gate.project;
        let top = project.tree_of(dir);
        let counts = |path: &Path| {
            path != self.plan.path
                && !project.is_bookkeeping(path)
                && project.plan_by_shape(path).is_none()
        };
        // File times are too coarse to order an edit made just after, but the ledger is not.
        let edits = self
            .state
            .edits
            .iter()
            .filter(|&(_, &at)| moment.listing.is_none() && at > position);
        let edited = edits
            .map(|(path, _)| Path::new(path))
            .find(|path| path.starts_with(&top) && counts(path));
        let changed = match edited {
            Some(path) => Some(path.to_owned()),
            None => tree::changed_since(self.gate, &top, moment, counts)?,
        };
        self.changes.insert(key, changed.clone());
        Ok(changed)
    }

    /// Words a tick that has no evidence.
    fn explain(
        &mut self,
        task: String,
        tick: &Tick,
        requirement: &Requirement,
        demand: &Demand,
    ) -> Unmet {
        let checks = self.gate.project.commands();
        let (needs, seen, way_out) = match (requirement, &demand.red) {
            (Requirement::Usual(named), Some(red)) if !demand.wants_red => (
                wording::passing_runs(named, checks),
                wording::red(&red.command, red.is_own),
                None,
            ),
            (_, red) => (
                wording::needs(requirement, self.require, checks),
                match red {
                    Some(red) => wording::spent_failure(&red.command),
                    None => self.seen(requirement),
                },
                self.way_out(requirement),
            ),
        };
        let needs = needs + wording::caveat(tick, requirement);
        Unmet {
            task,
            needs,
            seen,
            way_out,
        }
    }

    /// What the session has done that comes closest.
    fn seen(&mut self, requirement: &Requirement) -> String {
        let wants = self.wants(requirement);
        let run = self.nearest_run(&wants);
        let reads = (run.is_none() || !matches!(requirement, Requirement::Run(_)))
            .then(|| self.nearest_reads(&wants));
        let seen: Vec<String> = run.into_iter().chain(reads.flatten()).collect();
        match seen.is_empty() {
            true => "nothing read or run in this session that could count".into(),
            false => seen.join("; "),
        }
    }
}
