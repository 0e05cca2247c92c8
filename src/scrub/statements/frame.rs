//! What is known inside one pair of brackets, and whether that ties a string to a secret.

use std::ops::Range;
use std::rc::Rc;

use super::stretch::Stretch;
use crate::scrub::calls::{Callee, Position, Purpose};
use crate::scrub::evidence::{Evidence, judge};
use crate::scrub::files::listed;
use crate::scrub::hit::Hit;
use crate::scrub::look::{EVERYDAY, Look};
use crate::scrub::names::{self, Class};
use crate::scrub::tokens::Kind;
use crate::scrub::values;

const SHORTEST_GENERATED: usize = 20;
/// A generated value is the secret's only within this many tokens of its name.
const REACH: usize = 24;

/// The secret that a statement is about.
#[derive(Clone)]
pub struct Subject {
    pub name: Rc<str>,
    pub class: Class,
    pub named_as: NamedAs,
    /// The index of the token that named it, counted through the statement.
    pub at: usize,
    /// Whether a hash or an id has been mentioned since.
    pub is_diverted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NamedAs {
    /// `password = …`
    Key,
    /// `"Password"`, `"--password"`, `name="password"`.
    Label,
    /// `<label>Password</label>`, which speaks for the next element.
    Content,
    /// `env.PASSWORD`
    Mention,
}

/// One pair of brackets, or the statement outside them all.
#[derive(Clone, Default)]
pub struct Frame {
    pub bracket: u8,
    pub callee: Callee,
    /// Whether the brackets follow a name, and so are no list or object.
    pub is_applied: bool,
    pub position: Position,
    /// The subject that each item starts with, and the present item's.
    pub standing: Option<Subject>,
    pub subject: Option<Subject>,
    /// The present item's key, as in `key=…`.
    pub key: Option<Rc<str>>,
    /// Whether the present item has had a `?`.
    pub is_conditional: bool,
    /// Whether the present item is a string, and the position that comes after it if so.
    pub after_text: Option<Position>,
    /// Whether the previous item was a string, and whether that could be a variable's name.
    pub follows_text: Option<bool>,
    pub text_is_variable: bool,
}

impl Subject {
    pub fn is_key(&self) -> bool {
        self.named_as == NamedAs::Key
    }
}

impl Frame {
    pub fn name(&mut self, subject: Option<Subject>) {
        if subject.is_some() {
            self.standing.clone_from(&subject);
            (self.subject, self.key) = (subject, None);
        }
    }

    pub fn divert(&mut self) {
        for subject in self.subject.iter_mut().chain(&mut self.standing) {
            subject.is_diverted = true;
        }
    }

    /// Returns true if `label` says more than the present subject, as in `key="password"`.
    pub fn yields_to(&self, label: &Subject) -> bool {
        self.subject
            .as_ref()
            .is_none_or(|own| !own.is_key() || own.class < label.class)
    }

    /// Returns false while the present item has a key that is about something else.
    pub fn is_about_subject(&self) -> bool {
        match (&self.key, &self.subject) {
            (Some(key), Some(subject)) => *key == subject.name || names::gives_value(key),
            _ => true,
        }
    }

    /// Returns a hit if the string is tied to the subject.
    pub fn by_subject(&self, stretch: &Stretch, index: usize, now: usize) -> Option<Hit<'static>> {
        let subject = self.subject.as_ref()?;
        let (range, text) = (stretch.tokens[index].range.clone(), stretch.text(index));
        if let Some(evidence) = self.evidence(subject, stretch, index)
            && let Some(hit) = evidence.judge(stretch.line, range.clone(), &subject.name)
        {
            return Some(hit);
        }
        let is_content = stretch.tokens[index].kind == Kind::Content;
        let is_generated = text.len() >= SHORTEST_GENERATED
            && (is_content || self.is_about_subject())
            && (subject.class > Class::Key || (self.is_list() && subject.is_key()))
            && !subject.is_diverted
            && now - subject.at <= REACH
            && !text.contains('.')
            && values::is_mixed(text);
        let hit = judge(stretch.line, range, &subject.name, Class::Key).filter(|_| is_generated)?;
        let kind = subject.class.kind();
        Some(Hit { kind, ..hit })
    }

    fn is_list(&self) -> bool {
        self.bracket == b'[' && !self.is_applied
    }

    /// Returns how firmly the syntax ties the string to `subject`.
    fn evidence(&self, subject: &Subject, stretch: &Stretch, index: usize) -> Option<Evidence> {
        let least = |look| Some(Evidence::new(subject.class, look));
        let before = stretch.kind_before(index);
        let word_before = (before == Some(Kind::Word)).then(|| stretch.text(index - 1));
        if stretch.tokens[index].kind == Kind::Content {
            return least(Look::Word)
                .filter(|_| subject.named_as == NamedAs::Label && self.key.is_none());
        }
        if stretch.follows_key(index) && !self.is_conditional {
            let key = self.key.as_deref()?;
            let is_nested = subject.is_key() && self.bracket == b'{';
            return match key {
                _ if *key == *subject.name => None,
                _ if is_nested => Evidence::nested(&subject.name, key),
                _ => least(Look::Other).filter(|_| names::gives_value(key)),
            };
        }
        if !self.is_about_subject() {
            return None;
        }
        let is_first = self.position.index == 0;
        // `fill("value", options)`, but `getOrDefault("name", "value")`.
        let is_value =
            (is_first && !self.callee.looks_up) || stretch.kind(index + 1) != Some(Kind::Comma);
        if before == Some(Kind::Or)
            || word_before.is_some_and(|word| listed("or default", word))
            || (self.callee.gives_value && is_value)
        {
            return least(Look::Other);
        }
        if self.is_conditional || word_before == Some("else") {
            return least(Look::Word).filter(|_| subject.is_key());
        }
        if self.is_list() {
            return Evidence::nested(&subject.name, "").filter(|_| subject.is_key());
        }
        match self.follows_text {
            _ if self.callee.passes_on && is_first && subject.is_key() => least(Look::Identifier),
            // `getenv("NAME", "default")`, but `config.get("section", "option")`.
            Some(true) if self.callee.pairs => least(Look::Other),
            Some(_) if self.callee.pairs && subject.is_key() => least(Look::Word),
            Some(_) if self.callee.pairs => least(Look::Identifier),
            Some(_) if self.bracket == b'(' && self.position.index == 1 => least(Look::Mixed),
            _ if (self.callee.looks_up && is_first) || subject.is_diverted => None,
            _ if subject.class == Class::Password && self.bracket == b'(' => least(Look::Strong),
            _ => None,
        }
    }

    /// Returns a hit if the string stands where this call takes a credential.
    pub fn by_position(
        &self,
        stretch: &Stretch,
        index: usize,
        range: Range<usize>,
    ) -> Option<Hit<'static>> {
        let purpose = self.callee.purpose.filter(|_| self.key.is_none())?;
        let text = stretch.text(index);
        let is_last = stretch.kind(index + 1) != Some(Kind::Comma)
            || stretch.kind(index + 2) != Some(Kind::Text);
        let least = purpose.least_look(self.position, is_last);
        let signs = matches!(purpose, Purpose::Sign | Purpose::Seal);
        let is_passphrase = signs && self.position.index == 1 && text.contains(' ');
        let class = if signs {
            Class::Secret
        } else {
            Class::Password
        };
        let least = if is_passphrase { Look::Other } else { least };
        let hit = Evidence::new(class, least).judge(stretch.line, range, "")?;
        (!listed(EVERYDAY, text)).then(|| hit.sure_if(false))
    }
}
