//! `gainsay untested`: the hunks that no test notices, as an ordinary report.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::change::{FileDiff, Status};
use crate::review::outcome::Draft;
use crate::run::kind::Kind;
use crate::run::pass::{Pass, Step};
use crate::steps::untested::{gaps, record, step};
use crate::syntax::is_test_path;
use crate::sys::text::count;

pub const DEFAULT_BUDGET: Duration = Duration::from_secs(600);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub budget: Duration,
}

impl Kind for Options {
    const NAME: &str = "untested";

    fn follow(&self, pass: &mut Pass) -> Step<Draft> {
        follow(pass, self)
    }
}

fn follow(pass: &mut Pass, options: &Options) -> Step<Draft> {
    let mut draft = Draft::default();
    let result = step(pass, options.budget)?;
    draft.read.extend(result.tried.iter().cloned());
    draft.gaps.extend(gaps(&result.not_reached));
    let reason = |file: &FileDiff| match file.status {
        _ if is_test_path(&file.path) => "not undone (it is part of the tests)",
        Status::Deleted => "not undone (the whole file is deleted)",
        _ => "not undone (it is not the product's source code)",
    };
    let files = pass.workspace.change()?.files.iter();
    draft.unread = files
        .map(|file| (file.path.clone(), reason(file)))
        .collect();
    let open = result.inconclusive.len();
    draft.headline = (open > 0).then(|| format!("{} inconclusive", count(open, "edit")));
    record(result, &mut draft);
    Ok(draft)
}
