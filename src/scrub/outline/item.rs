//! One item of a group: its key, if it has one, and its value.

use super::tree::Term;
use crate::scrub::files::listed;
use crate::scrub::tokens::{Bracket, Kind};

/// Words that stand between a variable and its `=`.
const TYPES: &str = "as string str text varchar";
/// Elements that only lay out their text, and so are no key for it.
const LAYOUT: &str = "td th dt dd li p div span label code b strong em string";

pub struct Item<'a, 't> {
    pub key: Option<&'a Term<'t>>,
    /// What stands before the value: attributes, the key and its type.
    pub lead: &'a [Term<'t>],
    pub value: &'a [Term<'t>],
}

impl<'a, 't> Item<'a, 't> {
    /// Returns the items of a statement, or of a group that holds one.
    pub fn all(terms: &'a [Term<'t>]) -> Vec<Self> {
        let items = terms.split(|term| term.kind == Kind::Comma);
        let items = items.filter(|terms| !terms.is_empty());
        items.map(Self::of).collect()
    }

    fn of(terms: &'a [Term<'t>]) -> Self {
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
        let key = key_in(&terms[..joint]);
        let key = key.filter(|key| !is_element || !listed(LAYOUT, key.text));
        Self { key, lead, value }
    }

    /// Returns the word or string that is the whole value, or the text of its element.
    pub fn sole(&self) -> Option<&'a Term<'t>> {
        match self.value {
            [term] if term.kind == Kind::Open(Bracket::Element) => content(term),
            [term] if matches!(term.kind, Kind::Word | Kind::Text | Kind::Bare) => Some(term),
            _ => None,
        }
    }

    /// Returns the field that `@Default("value") String name` declares.
    pub fn declared(&self) -> Option<&'a Term<'t>> {
        let first = self.value.first()?;
        let has_attribute = first.text == "@" || first.kind == Kind::Open(Bracket::Square);
        has_attribute.then(|| key_in(self.value))?
    }

    /// Returns the value as one term, if it is a word and its punctuation with no space in `text`.
    pub fn word(&self, text: &'t str) -> Option<Term<'t>> {
        let (first, last) = (self.value.first()?, self.value.last()?);
        let is_plain = |term: &Term| matches!(term.kind, Kind::Word | Kind::Other);
        let text = text.get(first.start..last.range().end)?;
        (self.value.iter().all(is_plain) && !text.contains(char::is_whitespace)).then(|| Term {
            text,
            inner: Box::default(),
            ..*first
        })
    }

    /// Returns true if the value is text without quotes.
    pub fn is_bare(&self) -> bool {
        self.sole().is_some_and(|term| term.kind == Kind::Bare)
    }

    pub fn is_element(&self) -> bool {
        !self.lead.is_empty() && self.is_bare()
    }

    /// Returns true if the item is a string with no key, and no address.
    pub fn is_text(&self) -> bool {
        let is_text = |term: &Term| term.kind == Kind::Text && !term.text.contains(['/', ':']);
        self.key.is_none() && self.head().is_some_and(is_text)
    }

    /// Returns true if only `=` or `:` stands between the key and a literal, on one line of `text`.
    pub fn is_direct(&self, text: &str) -> bool {
        let (Some(key), [.., last, _], [value, rest @ ..]) = (self.key, self.lead, self.value)
        else {
            return false;
        };
        let between = text.get(key.start..value.start);
        std::ptr::eq(last, key)
            && (value.kind == Kind::Text || (rest.is_empty() && value.inner.is_empty()))
            && between.is_some_and(|between| !between.contains('\n'))
    }

    /// Returns the value's first term, past any calls that wrap it.
    pub fn head(&self) -> Option<&'a Term<'t>> {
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
fn key_in<'a, 't>(terms: &'a [Term<'t>]) -> Option<&'a Term<'t>> {
    for (index, term) in terms.iter().enumerate().rev() {
        match (term.kind, term.inner.first()) {
            (Kind::Word, _) if index > 0 && listed(TYPES, term.text) => {}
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

fn content<'a, 't>(element: &'a Term<'t>) -> Option<&'a Term<'t>> {
    let mut terms = element.inner.iter().filter(|term| term.kind != Kind::Comma);
    let last = terms.next_back()?;
    match last.kind {
        Kind::Bare => Some(last),
        Kind::Open(Bracket::Element) if terms.count() == 2 => content(last),
        _ => None,
    }
}
