//! One item of a group: its key, if it has one, and its value.

use super::tree::Term;
use crate::scrub::files::listed;
use crate::scrub::tokens::{Bracket, Kind};

/// Words that stand between a variable and its `=`.
const TYPES: &str = "as string str text varchar";
/// Elements that only lay out their text, and so are no key for it.
const LAYOUT: &str = "td th dt dd li p div span label code b strong em string";

pub struct Item<'a> {
    pub key: Option<&'a Term>,
    /// What stands before the value: attributes, the key and its type.
    pub lead: &'a [Term],
    pub value: &'a [Term],
}

impl<'a> Item<'a> {
    /// Returns the items of a statement, or of a group that holds one.
    pub fn all(text: &str, terms: &'a [Term]) -> Vec<Self> {
        let items = terms.split(|term| term.kind == Kind::Comma);
        let items = items.filter(|terms| !terms.is_empty());
        items.map(|terms| Self::of(text, terms)).collect()
    }

    fn of(text: &str, terms: &'a [Term]) -> Self {
        let is_joint = |term: &Term| matches!(term.kind, Kind::Equals | Kind::Colon);
        let mut unconditional = terms.iter().take_while(|term| term.kind != Kind::Question);
        let Some(joint) = unconditional.position(is_joint) else {
            return Self {
                key: None,
                lead: &[],
                value: terms,
            };
        };
        // `password: Type = value`
        let equals = terms.iter().position(|term| term.kind == Kind::Equals);
        let (lead, value) = terms.split_at(equals.unwrap_or(joint) + 1);
        let is_element = matches!(value, [term] if term.kind == Kind::Open(Bracket::Element));
        let key = key_in(text, &terms[..joint]);
        let key = key.filter(|key| !is_element || !listed(LAYOUT, &text[key.range.clone()]));
        Self { key, lead, value }
    }

    /// Returns the word or string that is the whole value, or the text of its element.
    pub fn sole(&self) -> Option<&'a Term> {
        match self.value {
            [term] if term.kind == Kind::Open(Bracket::Element) => content(term),
            [term] if matches!(term.kind, Kind::Word | Kind::Text | Kind::Bare) => Some(term),
            _ => None,
        }
    }

    /// Returns the value's first term, past any calls that wrap it.
    pub fn head(&self) -> Option<&'a Term> {
        let mut terms = self.value;
        loop {
            match terms {
                [_, call] | [_, _, call] if call.kind == Kind::Open(Bracket::Round) => {
                    match terms[0].kind {
                        Kind::Text => return terms.first(),
                        _ => terms = &call.inner,
                    }
                }
                _ => return terms.first(),
            }
        }
    }
}

/// Returns the name that is given a value in `var name string`, `name[]` or `config["name"]`.
fn key_in<'a>(text: &str, terms: &'a [Term]) -> Option<&'a Term> {
    for (index, term) in terms.iter().enumerate().rev() {
        match (term.kind, term.inner.first()) {
            (Kind::Word, _) if index > 0 && listed(TYPES, &text[term.range.clone()]) => {}
            (Kind::Word | Kind::Text, _) => return Some(term),
            (Kind::Open(Bracket::Square), Some(first))
                if first.kind == Kind::Text || term.inner.len() > 1 =>
            {
                return Some(first);
            }
            _ => {}
        }
    }
    None
}

fn content(element: &Term) -> Option<&Term> {
    let mut terms = element.inner.iter().filter(|term| term.kind != Kind::Comma);
    let last = terms.next_back()?;
    match last.kind {
        Kind::Bare => Some(last),
        Kind::Open(Bracket::Element) if terms.count() == 2 => content(last),
        _ => None,
    }
}
