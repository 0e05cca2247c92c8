//! Edits made with the host's own tools, which the gate can refuse before they happen.

use std::path::Path;

use anyhow::{Result, bail};

use super::edit::{self, Applied};
use super::event::{Change, Edit, Reply};
use super::judge::{self, Ruling};
use super::ledger::{Record, Ticked};
use super::project::PlanFile;
use super::{Gate, attempt, files, matching, watch, wording};
use crate::plan::{self, Plan, Tick};
use crate::sys::text;

pub fn before(gate: &Gate, edit: &Edit) -> Reply {
    let by_shape = gate.project.plan_by_shape(&edit.path);
    if by_shape.is_none() && matching::is_code(&edit.path) {
        return Reply::Pass;
    }
    match gate.moved_to(&edit.path) {
        Some(gate) => decide(&gate, edit, gate.project.plan_by_shape(&edit.path)),
        None => decide(gate, edit, by_shape),
    }
}

fn decide(gate: &Gate, edit: &Edit, by_shape: Option<PlanFile>) -> Reply {
    let refusal = |error| {
        Reply::Refuse(wording::cannot_judge(
            &gate.project.show(&edit.path),
            &error,
        ))
    };
    match attempt(|| judge_edit(gate, edit, by_shape.clone())) {
        Ok(reply) => reply,
        Err(error) if by_shape.is_some() || error.is::<Ticking>() => refusal(error),
        Err(error) => match attempt(|| identify_blind(gate, edit)) {
            Ok(None) => Reply::Pass,
            Ok(Some(_)) | Err(_) => refusal(error),
        },
    }
}

/// Marks a failure that came after the edit was found to tick a box.
#[derive(Debug, thiserror::Error)]
#[error("it ticks a box")]
struct Ticking;

fn judge_edit(gate: &Gate, edit: &Edit, by_shape: Option<PlanFile>) -> Result<Reply> {
    let text = files::read_plan(&edit.path)?.unwrap_or_default();
    let after = match edit::apply(&text, &edit.change) {
        Applied::Text(after) if !plan::may_hold_tick(&after) => return Ok(Reply::Pass),
        Applied::Text(after) => Plan::parse(&after),
        Applied::Unmatched => return judge_blind(gate, edit, by_shape, &text),
        Applied::Unreadable(why) => bail!(why),
        Applied::TooLarge => bail!(
            "the plan would pass the limit of {}; move finished tasks to an archive",
            text::size(plan::MAX_BYTES)
        ),
    };
    let before = Plan::parse(&text);
    let difference = plan::compare(&before, &after);
    let renamed = difference.renamed_keys();
    if difference.ticks.is_empty() {
        if !renamed.is_empty() {
            let plan = files::text_of(&files::real(&edit.path));
            // Rewording is free, so it goes through even if its history cannot be kept.
            let _ = allow(
                gate,
                edit,
                Ticked {
                    plan,
                    renamed,
                    ..Ticked::default()
                },
            );
        }
        return Ok(Reply::Pass);
    }
    let decide = || {
        let Some(file) = by_shape.map_or_else(|| gate.project.plan(&edit.path), |f| Ok(Some(f)))?
        else {
            return Ok(Reply::Pass);
        };
        let mut ruling = judge::rule(gate, &gate.session.state()?, &file, &difference.ticks)?;
        ruling.ticked.renamed = renamed;
        conclude(gate, edit, ruling, wording::refused)
    };
    attempt(decide).map_err(|error| error.context(Ticking))
}

/// Judges an edit that cannot be reproduced. It may tick any open task, so each needs evidence.
fn judge_blind(gate: &Gate, edit: &Edit, by_shape: Option<PlanFile>, text: &str) -> Result<Reply> {
    let Some(file) = by_shape.map_or_else(|| identify_blind(gate, edit), |f| Ok(Some(f)))? else {
        return Ok(Reply::Pass);
    };
    let plan = Plan::parse(text);
    let open = plan.tasks.iter().filter(|task| !task.done);
    let ticks: Vec<_> = open
        .map(|task| Tick {
            task,
            before: Some(task),
        })
        .collect();
    let ruling = judge::rule(gate, &gate.session.state()?, &file, &ticks)?;
    // Opt-outs alone would let any task be added ticked.
    if ruling.unmet.is_empty() && ruling.ticked.spends.is_empty() {
        return Ok(Reply::Refuse(wording::unmatched(&[])));
    }
    conclude(gate, edit, ruling, wording::unmatched)
}

/// Whether the file is a plan, when what the edit does is unknown. agentm is asked only if the
/// edit's own text suggests a tick.
fn identify_blind(gate: &Gate, edit: &Edit) -> Result<Option<PlanFile>> {
    let suggests_tick = match &edit.change {
        Change::Write(text) => plan::may_hold_tick(text),
        Change::Replace(all) => all
            .iter()
            .any(|r| plan::may_hold_tick(&r.new) || r.new.contains("x]")),
        Change::Unreadable(_) => false,
    };
    if suggests_tick && files::is_markdown(&edit.path) {
        return gate.project.plan(&edit.path);
    }
    Ok(gate.project.plan_by_glob(&edit.path).unwrap_or_default())
}

fn conclude(
    gate: &Gate,
    edit: &Edit,
    ruling: Ruling,
    refusal: fn(&[judge::Unmet]) -> String,
) -> Result<Reply> {
    if !ruling.unmet.is_empty() {
        return Ok(Reply::Refuse(refusal(&ruling.unmet)));
    }
    allow(gate, edit, ruling.ticked)?;
    Ok(Reply::Pass.telling(wording::opt_outs(&ruling.opt_outs)))
}

fn allow(gate: &Gate, edit: &Edit, ticked: Ticked) -> Result<()> {
    let (call, ticked) = (call(gate, &edit.path), Box::new(ticked));
    gate.record(&[Record::Allowed { call, ticked }])
}

fn call(gate: &Gate, path: &Path) -> String {
    format!("{} {}", gate.call, path.display())
}

/// Lands the ticks that [`before`] allowed, or notes that a file has changed.
pub fn after(gate: &Gate, path: &Path) -> Result<Reply> {
    let real = files::real(path);
    let (call, edited) = (call(gate, path), files::text_of(&real));
    gate.record(&[Record::Edited { call, path: edited }])?;
    watch::remember(gate, path)?;
    Ok(Reply::Pass)
}
