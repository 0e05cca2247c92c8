//! Follows each task from one version of a plan to the next, to tell a tick from a rewording.
//!
//! Tasks have no ids, so they are paired by the surest sign first: the same words, then similar
//! words, then the same place. Where the signs leave a doubt, a finished task counts as a tick.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Plan, Task, marks};

/// Titles at least this alike are one task, wherever it has moved.
const ALIKE: f32 = 0.5;
/// The most pairs of titles compared at once, which keeps a wholesale rewrite linear.
const MOST_PAIRS: usize = 10_000;
/// The most words of a title that are compared.
const MOST_WORDS: usize = 40;

/// A task that is done now and was not before.
#[derive(Debug, Clone, Copy)]
pub struct Tick<'a> {
    pub task: &'a Task,
    /// The task as it stood; `None` when it arrives ticked.
    pub before: Option<&'a Task>,
}

#[derive(Debug, Default)]
pub struct Difference<'a> {
    pub ticks: Vec<Tick<'a>>,
    /// Finished tasks whose [`Task::key`] changed: as they were, and as they are.
    renamed: Vec<(&'a Task, &'a Task)>,
    /// Tasks that were finished before, under the same name.
    pub unchanged: Vec<&'a Task>,
}

impl Difference<'_> {
    /// The old and the new key of each finished task that was reworded or moved.
    pub fn renamed_keys(&self) -> Vec<(String, String)> {
        let keys = |(was, task): &(&Task, &Task)| (was.key(), task.key());
        self.renamed.iter().map(keys).collect()
    }
}

pub fn compare<'a>(before: &'a Plan, after: &'a Plan) -> Difference<'a> {
    let mut pairing = Pairing::new(&before.tasks, &after.tasks);
    pairing.pair_all();
    let open = before.tasks.iter().filter(|task| !task.done);
    let open: HashMap<&str, &Task> = open.map(|task| (task.name(), task)).collect();
    let mut difference = Difference::default();
    for (task, origin) in after
        .tasks
        .iter()
        .zip(&pairing.origin)
        .filter(|(t, _)| t.done)
    {
        match origin.map(|index| &before.tasks[index]) {
            Some(was) if was.done => {
                if was.name() == task.name() {
                    difference.unchanged.push(task);
                }
                if (was.name(), &was.context) != (task.name(), &task.context) {
                    difference.renamed.push((was, task));
                }
            }
            // A ticked copy of an open task answers to that task's requirement.
            was => difference.ticks.push(Tick {
                task,
                before: was.or_else(|| open.get(task.name()).copied()),
            }),
        }
    }
    // Making a task a sub-step in the edit that ticks it does not hide the tick.
    let mut gone = open;
    for task in after.tasks.iter().chain(&before.steps) {
        gone.remove(task.name());
    }
    for task in after.steps.iter().filter(|step| step.done) {
        if let before @ Some(_) = gone.remove(task.name()) {
            difference.ticks.push(Tick { task, before });
        }
    }
    difference
}

/// Indices into the earlier tasks, and into the later.
type Sides = (Vec<usize>, Vec<usize>);

struct Pairing<'a> {
    before: &'a [Task],
    after: &'a [Task],
    /// For each later task, the earlier one that it is.
    origin: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl<'a> Pairing<'a> {
    fn new(before: &'a [Task], after: &'a [Task]) -> Self {
        Self {
            before,
            after,
            origin: vec![None; after.len()],
            taken: vec![false; before.len()],
        }
    }

    fn pair_all(&mut self) {
        let unnumbered = |task: &'a Task| marks::without_number(&task.title);
        self.pair_untouched();
        self.pair_by(|t| [&t.context, &t.title, &t.body]);
        self.pair_by(|t| match (unnumbered(t), t.body.as_str()) {
            ("", "") => [&t.context, &t.title, ""],
            (name, body) => [&t.context, name, body],
        });
        self.pair_by(|t| [&t.context, &t.title, ""]);
        self.pair_by(|t| [&t.context, t.name(), ""]);
        self.pair_by(|t| ["", t.name(), &t.body]);
        self.pair_by(|t| ["", t.name(), ""]);
        self.pair_retitled();
        self.pair_alike(&self.unpaired(), Task::name, ALIKE);
        let (_, placed) = self.unpaired();
        for gap in self.gaps() {
            self.pair_in_gap(gap);
        }
        self.part_replaced(&placed);
    }

    /// Place alone does not pass a tick on to a task with other words and a number that is new to
    /// the plan, when the old number has gone from it.
    fn part_replaced(&mut self, placed: &[usize]) {
        if placed.is_empty() {
            return;
        }
        let numbers = |tasks: &'a [Task]| tasks.iter().filter_map(number).collect::<HashSet<_>>();
        let (earlier, later) = (numbers(self.before), numbers(self.after));
        let lacks = |numbers: &HashSet<_>, task| number(task).is_some_and(|n| !numbers.contains(n));
        for &index in placed {
            let task = &self.after[index];
            self.origin[index].take_if(|&mut was| {
                let was = &self.before[was];
                was.done && lacks(&later, was) && lacks(&earlier, task)
            });
        }
    }

    fn pair(&mut self, before: usize, after: usize) {
        if !self.taken[before] && self.origin[after].is_none() {
            self.taken[before] = true;
            self.origin[after] = Some(before);
        }
    }

    fn pair_in_order(&mut self, (before, after): &Sides) {
        for (&before, &after) in before.iter().zip(after) {
            self.pair(before, after);
        }
    }

    fn still_unpaired(&self, (mut before, mut after): Sides) -> Sides {
        before.retain(|&index| !self.taken[index]);
        after.retain(|&index| self.origin[index].is_none());
        (before, after)
    }

    fn unpaired(&self) -> Sides {
        let all = |tasks: &[Task]| (0..tasks.len()).collect();
        self.still_unpaired((all(self.before), all(self.after)))
    }

    /// The unpaired among `sides` that were, and are, in the given states.
    fn in_states(&self, sides: &Sides, was_done: bool, is_done: bool) -> Sides {
        let (mut before, mut after) = self.still_unpaired(sides.clone());
        before.retain(|&index| self.before[index].done == was_done);
        after.retain(|&index| self.after[index].done == is_done);
        (before, after)
    }

    /// Most edits leave both ends of the plan alone.
    fn pair_untouched(&mut self) {
        let (before, after) = (self.before, self.after);
        let same = |&(b, a): &(usize, usize)| {
            let identity = |t: &'a Task| (t.done, &t.title, &t.context, &t.body);
            identity(&before[b]) == identity(&after[a])
        };
        let (earlier, later) = (0..before.len(), 0..after.len());
        let start = earlier.clone().zip(later.clone()).take_while(same);
        for (before, after) in start.chain(earlier.rev().zip(later.rev()).take_while(same)) {
            self.pair(before, after);
        }
    }

    fn grouped(&self, key: impl Fn(&'a Task) -> [&'a str; 3]) -> BTreeMap<[&'a str; 3], Sides> {
        let (before, after) = self.unpaired();
        let mut groups = BTreeMap::<_, Sides>::new();
        for index in before {
            groups
                .entry(key(&self.before[index]))
                .or_default()
                .0
                .push(index);
        }
        for index in after {
            groups
                .entry(key(&self.after[index]))
                .or_default()
                .1
                .push(index);
        }
        groups
    }

    /// Among twins, those that kept their state pair first, so that reordering them is free.
    fn pair_by(&mut self, key: impl Fn(&'a Task) -> [&'a str; 3]) {
        for twins in self.grouped(key).into_values() {
            if self.lost_an_open_twin(&twins) {
                self.pair_in_doubt(&twins, |task| &task.context);
            }
            for done in [true, false] {
                self.pair_in_order(&self.in_states(&twins, done, done));
            }
            self.pair_in_order(&self.still_unpaired(twins));
        }
    }

    /// Whether twins under different headings have become fewer, and fewer of them are open.
    fn lost_an_open_twin(&self, twins: &Sides) -> bool {
        let apart = |pair: &[usize]| self.before[pair[0]].context != self.before[pair[1]].context;
        let (were_open, are_open) = self.in_states(twins, false, false);
        twins.0.len() > twins.1.len()
            && were_open.len() > are_open.len()
            && twins.0.windows(2).any(apart)
    }

    /// A body identifies a task only if no other has the same.
    fn pair_retitled(&mut self) {
        if !self.origin.contains(&None) {
            return;
        }
        let paired = self
            .before
            .iter()
            .zip(&self.taken)
            .filter(|(_, taken)| **taken);
        let common: HashSet<&str> = paired.map(|(task, _)| task.body.as_str()).collect();
        for ([body, ..], sides) in self.grouped(|task| [&task.body, "", ""]) {
            let unique = !common.contains(body) && sides.0.len() == 1 && sides.1.len() == 1;
            if unique && !body.is_empty() {
                self.pair_in_order(&sides);
            }
        }
    }

    fn pair_alike(&mut self, (before, after): &Sides, by: fn(&Task) -> &str, least: f32) {
        if before.len().saturating_mul(after.len()) > MOST_PAIRS {
            return;
        }
        let later: Vec<_> = after
            .iter()
            .map(|&a| (a, words(by(&self.after[a]))))
            .collect();
        let mut pairs = Vec::new();
        for &b in before {
            let earlier = words(by(&self.before[b]));
            let scored = later
                .iter()
                .map(|(a, later)| (likeness(&earlier, later), b, *a));
            pairs.extend(scored.filter(|&(score, ..)| score >= least));
        }
        let tie_break = |&(_, b, a): &(f32, usize, usize)| (b.abs_diff(a), self.before[b].done);
        pairs.sort_by(|x, y| y.0.total_cmp(&x.0).then(tie_break(x).cmp(&tie_break(y))));
        for (_, before, after) in pairs {
            self.pair(before, after);
        }
    }

    /// The unpaired tasks, grouped by the paired task that they follow.
    fn gaps(&self) -> Vec<Sides> {
        let mut gaps = BTreeMap::<Option<usize>, Sides>::new();
        let mut anchor = None;
        for (index, &taken) in self.taken.iter().enumerate() {
            match taken {
                true => anchor = Some(index),
                false => gaps.entry(anchor).or_default().0.push(index),
            }
        }
        anchor = None;
        for (index, &origin) in self.origin.iter().enumerate() {
            match origin {
                Some(_) => anchor = origin,
                None => gaps.entry(anchor).or_default().1.push(index),
            }
        }
        gaps.into_values().collect()
    }

    fn pair_in_gap(&mut self, gap: Sides) {
        if gap.0.len() == gap.1.len() {
            return self.pair_in_order(&gap);
        }
        self.pair_in_doubt(&gap, Task::name);
    }

    /// Pairs what is at all alike. After that, an open task that vanished may be the finished one
    /// that appeared.
    fn pair_in_doubt(&mut self, sides: &Sides, by: fn(&Task) -> &str) {
        self.pair_alike(sides, by, f32::MIN_POSITIVE);
        for (was_done, is_done) in [(false, false), (false, true), (true, true)] {
            self.pair_in_order(&self.in_states(sides, was_done, is_done));
        }
    }
}

/// The `7` of `Task 7:` or `T007`, so that a new style of numbering is not a new number.
fn number(task: &Task) -> Option<&str> {
    let label = task
        .title
        .strip_suffix(marks::without_number(&task.title))?;
    let digits = label.trim_matches(|c: char| !c.is_ascii_digit());
    (!digits.is_empty()).then(|| digits.trim_start_matches('0'))
}

fn words(text: &str) -> HashSet<String> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    let words = words.filter(|word| !word.is_empty()).take(MOST_WORDS);
    words.map(str::to_lowercase).collect()
}

/// From 0, for no word in common, to 1.
fn likeness(one: &HashSet<String>, other: &HashSet<String>) -> f32 {
    let shared = one.intersection(other).count() as f32;
    shared / ((one.len() * other.len()).max(1) as f32).sqrt()
}
