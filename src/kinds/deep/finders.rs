//! Puts each part of the change to a finder for each angle.

use std::fmt::Write;

use anyhow::Result;
use serde_json::json;

use super::{Options, record};
use crate::checks;
use crate::contract::{Asked, Standing, prompt};
use crate::kinds::deep::rules::angles::{self, Angle};
use crate::kinds::deep::rules::claims::{self, Addition, Found};
use crate::kinds::deep::rules::merge::Answers;
use crate::kinds::deep::rules::mode::Mode;
use crate::model::change::{Change, FileDiff, LineKind, Side, Status};
use crate::model::report::{Body, Section};
use crate::review::material::fence;
use crate::review::outcome::Draft;
use crate::review::split::Part;
use crate::run::pass::{self, Answer, Pass, Ruling, Step, Task};
use crate::run::workspace::Workspace;
use crate::scrub::Scrubber;
use crate::steps::reviewers::{self, Reading, Reviewer};
use crate::sys::text::{one_line, shorten};

pub const FINDER: &str = "finder";
/// In the base commit, it takes the place of the example hints.
const HINTS_FILE: &str = ".gainsay-hints.md";
const SECTION_CHARS: usize = 12_000;
const MOST_BLAMED_FILES: usize = 40;
const FILES_A_LANDING: usize = 12;

pub fn find(pass: &mut Pass, options: &Options, draft: &mut Draft) -> Step<Answers> {
    let parts = reviewers::parts(pass)?;
    let mut answers = Answers::default();
    if parts.is_empty() {
        return Ok(answers);
    }
    let (change, has_spec) = (pass.workspace.change()?, pass.workspace.spec.is_some());
    let selection = angles::select(options.mode, change, has_spec);
    let mut asked = Vec::new();
    for angles in &selection.jobs {
        for part in &parts {
            let search = Search::new(angles, part, options.mode);
            let answer = pass.ask(&format!("find/{}", search.reviewer.name), &search);
            asked.push(answer.map(|answer| (search, answer)));
        }
    }
    let mut additions = Vec::new();
    for (search, mut answer) in pass::all(asked)? {
        if let Answer::Given(found) = &mut answer {
            let claims = std::mem::take(&mut found.judgement.findings);
            answers.0.push(draft.add(claims));
        }
        additions.extend(search.record(answer, change, draft));
    }
    if selection.jobs.concat().contains(&Angle::History) {
        let past_cap = |part: &Part| older(&part.extract(change)).skip(MOST_BLAMED_FILES).count();
        let unblamed: usize = parts.iter().map(past_cap).sum();
        draft.not_covered.extend((unblamed > 0).then(|| {
            format!("The history angle had no blame for {unblamed} of the files: the cap is {MOST_BLAMED_FILES} a part")
        }));
    }
    let skipped =
        |(angle, why): &(Angle, &str)| format!("Skipped the {} angle: {why}", angle.name());
    draft
        .not_covered
        .extend(selection.skipped.iter().map(skipped));
    if !has_spec && options.mode != Mode::Security && !options.tickets.is_empty() {
        let ids = options.tickets.join(", ");
        draft.notes.push(format!(
            "The branch or its commits name {ids}, but no tracker's text came with the review."
        ));
    }
    let ran = selection.jobs.concat().into_iter();
    record(draft, "angles", ran.map(|angle| angle.name().into()));
    mention(additions, draft);
    Ok(answers)
}

fn mention(additions: Vec<Addition>, draft: &mut Draft) {
    record(
        draft,
        "unrelated_additions",
        additions.iter().map(|a| json!(a)),
    );
    let line = |added: &Addition| format!("{}:{}: {}", added.path, added.line, added.summary);
    if !additions.is_empty() {
        draft.sections.push(Section {
            title: "Unrelated additions".to_owned(),
            body: Body::List(additions.iter().map(line).collect()),
        });
    }
}

/// Sends back an answer outside the contract.
pub fn hold_to_contract(found: Found) -> Ruling<Found> {
    match found.judgement.standing {
        Standing::Broken(reason) => Ruling::Rejected {
            reason,
            dropped: found.judgement.dropped,
        },
        _ => Ruling::Accepted(found),
    }
}

struct Search<'a> {
    angles: &'a [Angle],
    part: &'a Part,
    mode: Mode,
    reviewer: Reviewer,
}

impl<'a> Search<'a> {
    fn new(angles: &'a [Angle], part: &'a Part, mode: Mode) -> Self {
        let names: Vec<&str> = angles.iter().map(|angle| angle.name()).collect();
        let reviewer = Reviewer {
            name: names.join("+"),
            model: angles[0].model(),
            ..Reviewer::new(FINDER, angles[0].categories()[0])
        };
        Self {
            angles,
            part,
            mode,
            reviewer,
        }
    }

    fn record(&self, answer: Answer<Found>, change: &Change, draft: &mut Draft) -> Vec<Addition> {
        let (answer, additions) = match answer {
            Answer::Given(found) => (Answer::Given(found.judgement), found.additions),
            Answer::Missing(why) => {
                // A file is listed with one reason only, and many angles may have missed it.
                let line = format!("The {} angle {why}", self.reviewer.name);
                if !draft.not_covered.contains(&line) {
                    draft.not_covered.push(line);
                }
                (Answer::Missing(why), Vec::new())
            }
        };
        let reading = Reading {
            reviewer: &self.reviewer,
            part: Some(self.part),
        };
        reading.record(answer, change, draft);
        additions
    }

    fn focus(&self, workspace: &Workspace) -> Result<String> {
        let mut focus = match self.angles {
            [_] => prompt!("deep/finder-angle").to_owned(),
            _ => prompt!("deep/finder-angles").to_owned(),
        };
        for angle in self.angles {
            let _ = writeln!(focus, "{}", angle.brief());
        }
        let part = self.part.extract(workspace.change()?);
        if self.angles.contains(&Angle::History) {
            focus += &blame(workspace, &part);
        }
        if self.mode == Mode::Sweep {
            focus += &landed(workspace)?;
        }
        if !angles::SPEC.contains(&self.angles[0]) {
            focus += &hints(workspace, &self.part.paths(workspace.change()?))?;
        }
        Ok(focus)
    }
}

impl Task for Search<'_> {
    type Verdict = Found;

    fn subject(&self) -> serde_json::Value {
        serde_json::json!(self.part)
    }

    fn label(&self) -> String {
        self.reviewer.name.clone()
    }

    fn role(&self) -> &str {
        FINDER
    }

    fn model(&self) -> &str {
        self.reviewer.model
    }

    fn brief(&self, workspace: &Workspace) -> Result<String> {
        let reviewer = Reviewer {
            focus: self.focus(workspace)?,
            ..self.reviewer.clone()
        };
        let reading = Reading {
            reviewer: &reviewer,
            part: Some(self.part),
        };
        reading.brief(workspace)
    }

    fn judge(&self, workspace: &Workspace, answer: &str) -> Result<Ruling<Found>> {
        let asked = Asked {
            source: &self.reviewer.name,
            category: &self.reviewer.category,
            files: &self.part.paths(workspace.change()?),
        };
        claims::judge(answer, &workspace.code()?, &asked, self.angles).map(hold_to_contract)
    }
}

fn older(part: &Change) -> impl Iterator<Item = &FileDiff> {
    part.files.iter().filter(|f| f.status != Status::Added)
}

/// The commits behind the lines that the change removes, or stands beside.
fn blame(workspace: &Workspace, part: &Change) -> String {
    let mut text = String::new();
    for file in older(part).take(MOST_BLAMED_FILES) {
        let ranges = file.hunks.iter().filter_map(|hunk| {
            let last = hunk.lines().filter(|l| l.kind != LineKind::Added).last()?;
            Some(hunk.old_start..=last.old)
        });
        let (path, ranges) = (file.old_path(), ranges.collect::<Vec<_>>());
        let _ = writeln!(text, "{}", one_line(path));
        let Ok(origins) = checks::blame(&workspace.repo, &workspace.scope.base, path, &ranges)
        else {
            text += "  git has no blame for it\n";
            continue;
        };
        for origin in origins {
            let runs = origin.lines.chunk_by(|a, b| a + 1 == *b);
            let runs = runs.map(|run| format!("{}-{}", run[0], run[run.len() - 1]));
            let (lines, commit) = (runs.collect::<Vec<_>>().join(", "), &origin.commit);
            let (date, subject) = (origin.date, origin.subject);
            let _ = writeln!(text, "  old lines {lines}: {commit:.10} {date} {subject}");
        }
    }
    prompt!("deep/finder-blame").to_owned() + &fence("blame", &shorten(&text, SECTION_CHARS))
}

fn landed(workspace: &Workspace) -> Result<String> {
    let mut text = String::new();
    for landed in workspace.repo.landed(&workspace.scope)? {
        let paths = landed.paths.iter().take(FILES_A_LANDING);
        let paths: Vec<String> = paths.map(|path| one_line(path)).collect();
        let _ = writeln!(text, "{}\n  {}", one_line(&landed.title), paths.join(", "));
    }
    let mut scrubber = Scrubber::new(&workspace.settings.scrub)?;
    let text = scrubber.mask_secrets(None, &shorten(&text, SECTION_CHARS));
    Ok(prompt!("deep/finder-sweep").to_owned() + &fence("merged", &text))
}

fn hints(workspace: &Workspace, paths: &[String]) -> Result<String> {
    let hints = match workspace.text(Side::Old, HINTS_FILE)? {
        Some(own) => fence("hints", &shorten(own, SECTION_CHARS)),
        None => angles::hints(paths),
    };
    Ok(match hints.is_empty() {
        true => hints,
        false => prompt!("deep/finder-hints").to_owned() + &hints,
    })
}
