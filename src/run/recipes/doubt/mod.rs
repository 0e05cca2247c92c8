//! `/doubt`.

use serde::{Deserialize, Serialize};

use crate::review::outcome::Draft;
use crate::run::pass::{Pass, Step};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Options {}

pub fn follow(_pass: &mut Pass, _options: &Options) -> Step<Draft> {
    Err(anyhow::anyhow!("this build lacks that kind of review").into())
}
