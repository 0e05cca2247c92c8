//! Values that their place names: a parent key, a label beside them, the variable whose default
//! they are, or the call that takes them.
//!
//! [`tree`] turns a passage into nested groups of items, whatever its syntax. [`naming`] walks
//! them, and asks [`ties`] what names each item.

mod item;
mod naming;
mod ties;
mod tree;

use super::hit::Hit;
use super::passages::Passage;

pub fn read(passage: &Passage) -> Vec<Hit<'static>> {
    let terms = tree::of_lines(passage.whole.body, &passage.lines);
    let mut reader = naming::Reader::new(passage);
    reader.read_group(&terms, &ties::Group::default());
    reader.hits
}
