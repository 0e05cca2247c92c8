//! Decides whether each tick has the evidence that its task asks for.

mod reads;
mod runs;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::ledger::{Basis, Entry, Moment, Standing, State, Ticked, Time};
use super::project::PlanFile;
use super::{Gate, files, tree, wording};
use crate::plan::{Kind, Requirement, Tick};
use crate::settings::gate::Require;

#[derive(Debug, Default)]
pub struct Ruling {
    /// What to record if the ticks land.
    pub ticked: Ticked,
    pub unmet: Vec<Unmet>,
    /// Each task that opted out, and its reason.
    pub opt_outs: Vec<(String, String)>,
}

/// A tick without evidence, worded for the agent.
#[derive(Debug)]
pub struct Unmet {
    pub task: String,
    pub needs: String,
    pub seen: String,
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
        let basis = judge.satisfy(&requirement, is_item(tick))?;
        let task = || wording::task_at(tick.task, &shown);
        match &basis {
            Basis::OptOut(reason) => ruling.opt_outs.push((task(), reason.clone())),
            Basis::Missing => {
                let told = ruling.unmet.len() < wording::MOST_TASKS;
                ruling.unmet.push(Unmet {
                    task: task(),
                    needs: wording::needs(&requirement, judge.require)
                        + wording::caveat(tick, &requirement),
                    seen: if told {
                        judge.seen(&requirement)
                    } else {
                        String::new()
                    },
                });
            }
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
    TestRun,
    /// Every command of an Evidence line, each in its own folder.
    Commands(Vec<String>),
    /// A command from the Verification text, anywhere in the project.
    Verification(String),
    /// A command that this Verification text spells out without backticks.
    Mentioned(String),
}

struct Judge<'a> {
    gate: &'a Gate<'a>,
    state: &'a State,
    plan: &'a PlanFile,
    require: Require,
    /// Where the plan's relative paths start: its own folder, and the project's root.
    bases: Vec<&'a Path>,
    reads: reads::Index<'a>,
    runs: runs::Index<'a>,
    spends: BTreeSet<usize>,
    /// Many tasks want the same thing, and each search goes through the whole ledger.
    found: HashMap<(Want, Pool), Option<Basis>>,
    changes: HashMap<(PathBuf, Moment), Option<PathBuf>>,
}

impl<'a> Judge<'a> {
    fn new(gate: &'a Gate, state: &'a State, plan: &'a PlanFile) -> Result<Self> {
        let mut bases = vec![plan.home.as_path(), gate.project.root()];
        bases.dedup();
        Ok(Self {
            require: gate.project.require()?,
            reads: reads::Index::new(state, plan),
            runs: runs::Index::new(state),
            spends: BTreeSet::new(),
            found: HashMap::new(),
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
                let mut wants = vec![Want::TestRun, Want::Mentioned(named.prose.clone())];
                wants.extend(named.commands.iter().cloned().map(Want::Verification));
                if self.require == Require::Any {
                    wants.extend(named.paths.iter().cloned().map(Want::File));
                    wants.push(Want::TestFile);
                }
                wants
            }
        }
    }

    /// Everything that satisfies the task is spent, or reading ten tests would pay for ten tasks.
    fn satisfy(&mut self, requirement: &Requirement, is_item: bool) -> Result<Basis> {
        if let Requirement::OptOut(reason) = requirement {
            return Ok(Basis::OptOut(reason.clone()));
        }
        let wants = self.wants(requirement);
        for pool in [Pool::Fresh]
            .into_iter()
            .chain(is_item.then_some(Pool::Shared))
        {
            let mut basis = None;
            for want in &wants {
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
