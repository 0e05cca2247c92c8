//! What names an item: its key, a label beside it, its group's name, or its place in a call.

use super::item::Item;
use crate::scrub::calls::Callee;
use crate::scrub::evidence::Evidence;
use crate::scrub::look::Look;
use crate::scrub::names::{self, Class};
use crate::scrub::tokens::Bracket;

/// What the outside of a group says of its items.
#[derive(Default)]
pub struct Group<'t> {
    pub bracket: Option<Bracket>,
    pub callee: Callee,
    /// The secret that the statement is about.
    pub subject: Option<Evidence<'t>>,
    /// Whether the group is that secret's value, and does not just follow a mention of it.
    pub is_value: bool,
    /// What would name a literal that stood in its place.
    pub ties: Vec<Evidence<'t>>,
}

/// An item whose value is a secret's name, such as `"--password"` or `name: DB_PASSWORD`.
#[derive(Clone, Copy)]
pub struct Label<'t> {
    pub evidence: Evidence<'t>,
    pub key: Option<&'t str>,
    pub index: usize,
}

impl<'t> Group<'t> {
    /// Returns what names the value of `key`, apart from the key itself.
    pub fn by_key(
        &self,
        key: &str,
        label: Option<Label<'t>>,
        item: &Item,
        index: usize,
    ) -> Option<Evidence<'t>> {
        let is_call = matches!(self.bracket, Some(Bracket::Round | Bracket::Unwritten));
        if names::gives_value(key) {
            let label = label.map(|label| label.evidence);
            let both = label.into_iter().chain(self.subject);
            let least = if key == "example" {
                Look::Identifier
            } else {
                Look::Other
            };
            Some(both.max_by_key(|evidence| evidence.class)?.at_least(least))
        } else if let Some(label) =
            label.filter(|label| label.index + 1 == index && label.key == Some(key))
        {
            // `<cell>password</cell><cell>VALUE</cell>`
            item.is_element()
                .then(|| label.evidence.at_least(Look::Mixed))
        } else if self.callee.purpose.is_some() && key == "key" {
            Some(Evidence::new(Class::Secret, Look::Identifier))
        } else {
            self.subject
                .filter(|_| self.is_value && !is_call)?
                .nested(key)
        }
    }

    /// Returns what the group's own name says of the item at `index`, which has no key.
    pub fn by_name(&self, items: &[Item], index: usize) -> Option<Evidence<'t>> {
        let (callee, subject) = (self.callee, self.subject?);
        // `fill("value", options)`, but `getOrDefault("name", "value")`.
        if callee.gives_value && ((index == 0 && !callee.looks_up) || index + 1 == items.len()) {
            return Some(subject);
        }
        let least = match self.bracket.filter(|_| self.is_value)? {
            // `getenv("NAME", "default")`, but `config.get("section", "option")`.
            _ if callee.pairs && index > 0 => after_name(items[0].sole()?.text, Look::Word),
            _ if callee.looks_up => return None,
            Bracket::Square | Bracket::Indent | Bracket::Curly => return subject.nested(""),
            Bracket::Round if index == 1 && items[0].is_text() => Look::Mixed,
            Bracket::Round if subject.class == Class::Password => Look::Strong,
            _ => return None,
        };
        Some(subject.at_least(least))
    }

    /// Returns what a label says of a later item with no key.
    pub fn by_label(&self, label: Label<'t>, item: &Item, index: usize) -> Option<Evidence<'t>> {
        let least = match (label.key, index.checked_sub(label.index)?) {
            (Some("key"), 1) if item.is_element() => Look::Other,
            (None, 1) if item.is_element() => Look::Word,
            (Some("name" | "key"), 1..) if self.holds_text(item) => Look::Other,
            (Some(_), 1..) if self.holds_text(item) => Look::Mixed,
            (None, 1) if self.callee.pairs => after_name(label.evidence.name, Look::Identifier),
            // `option("--password", "What it is for", "default")`
            (None, 2) if self.callee.pairs => Look::Word,
            (None, 1) if self.bracket == Some(Bracket::Round) => Look::Mixed,
            _ => return None,
        };
        Some(label.evidence.at_least(least))
    }

    /// Returns the ties that reach an item through a group that only wraps it.
    pub fn passed_on(&self, item: &Item, index: usize) -> Vec<Evidence<'t>> {
        let least = match self.callee.hashes {
            true => Look::Identifier,
            false => Look::Other,
        };
        if self.holds_text(item) || (self.callee.passes_on && index == 0) {
            return self.ties.iter().map(|tie| tie.at_least(least)).collect();
        }
        Vec::new()
    }

    fn holds_text(&self, item: &Item) -> bool {
        self.bracket == Some(Bracket::Element) && item.is_bare()
    }
}

/// Returns how much the argument after a name must look the part. A variable's name is no accident.
fn after_name(name: &str, otherwise: Look) -> Look {
    match names::is_upper_snake(name) {
        true => Look::Other,
        false => otherwise,
    }
}
