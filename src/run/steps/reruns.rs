//! Marks findings new, still open or fixed.

use crate::review::outcome::Draft;
use crate::run::pass::{Pass, Step};

pub fn mark(_pass: &mut Pass, _draft: &mut Draft) -> Step<()> {
    Ok(())
}
