//! Walks a tree, carries each secret's name to the literals that it is tied to, and judges them.

use super::item::Item;
use super::ties::{Group, Label};
use super::tree::{self, Term};
use crate::scrub::assignments::is_expression;
use crate::scrub::calls::{self, Callee, Position, Purpose};
use crate::scrub::evidence::Evidence;
use crate::scrub::files::{Format, listed};
use crate::scrub::hit::Hit;
use crate::scrub::look::Look;
use crate::scrub::names::{self, Class};
use crate::scrub::passages::Passage;
use crate::scrub::tokens::{Bracket, Kind};
use crate::scrub::{placeholder, values};

const LONGEST_NAME: usize = 80;
/// After one of these words, a statement is no longer about the secret.
const OTHER_THINGS: &str = "hash hashed sha md digest hexdigest checksum fingerprint id uuid";

pub struct Reader<'t> {
    passage: &'t Passage<'t>,
    is_in_string: bool,
    pub hits: Vec<Hit<'static>>,
}

impl<'t> Reader<'t> {
    pub fn new(passage: &'t Passage<'t>) -> Self {
        Self {
            passage,
            is_in_string: false,
            hits: Vec::new(),
        }
    }

    /// Returns what `term` says of a value, if it is a secret's name.
    fn name(&self, term: &Term<'t>) -> Option<Evidence<'t>> {
        let text = term.text;
        if text.len() > LONGEST_NAME
            || !self.passage.has_cue(term.range())
            || placeholder::is_in(text)
        {
            return None;
        }
        // `--password <value>`
        Evidence::of_name(text.split(" <").next().unwrap_or(text))
    }

    fn label(&self, item: &Item<'_, 't>, index: usize) -> Option<Label<'t>> {
        let (evidence, key) = (self.name(item.sole()?)?, item.key.map(|key| key.text));
        let label = Label {
            evidence,
            key,
            index,
        };
        (key.is_none_or(names::gives_name) || item.is_element()).then_some(label)
    }

    /// Reads a group, and returns the name that it looks up, as `ENV["PASSWORD"]` does.
    pub fn read_group(&mut self, terms: &[Term<'t>], group: &Group<'t>) -> Option<Evidence<'t>> {
        let mut found = None;
        for statement in terms.split(|term| term.kind == Kind::Semicolon) {
            let items = Item::all(statement);
            // A label also names a value that comes before it.
            let mut label = (0..items.len()).find_map(|index| self.label(&items[index], index));
            found = found.or(label.map(|label| label.evidence));
            let mut position = Position::default();
            for (index, item) in items.iter().enumerate() {
                if let Some(key) = item.key {
                    let inherited = group.by_key(key.text, label, item, index);
                    self.read_keyed(item, key, inherited);
                    // Another `name:` starts another pair.
                    label.take_if(|label| label.key == Some(key.text) && index != label.index);
                } else {
                    let is_last = !items.get(index + 1).is_some_and(Item::is_text);
                    let mut ties = group.passed_on(item, index);
                    ties.extend(group.by_name(&items, index));
                    ties.extend(label.and_then(|label| group.by_label(label, item, index)));
                    if group.bracket.is_some() {
                        ties.extend(calls::credential(group.callee.purpose, position, is_last));
                    }
                    let beside = label.filter(|it| it.index + 1 == index && it.key.is_none());
                    let subject = group.subject.or(beside.map(|label| label.evidence));
                    let subject = subject.or_else(|| self.name(item.declared()?));
                    found = found.or(self.read_value(item.value, subject, group.is_value, &ties));
                }
                label = self.label(item, index).or(label);
                if group.bracket.is_some() && index + 1 < items.len() {
                    position = position.after(item.head().map(|term| (term.kind, term.text)));
                }
            }
        }
        found
    }

    fn read_keyed(&mut self, item: &Item<'_, 't>, key: &Term<'t>, inherited: Option<Evidence<'t>>) {
        let own = self.name(key);
        // `name = literal` on one line is read from the raw text, which copes with broken quoting.
        let is_direct = item.is_direct(self.passage.whole.body);
        let ties = Vec::from_iter(own.filter(|_| !is_direct).into_iter().chain(inherited));
        if item.lead.len() > 2 {
            self.read_value(item.lead, own, false, &[]);
        }
        match item.value {
            // `{name: DB_PASSWORD, value: word}`
            _ if self.format() == Format::Config
                && let Some(word) = item.word(self.passage.whole.body) =>
            {
                self.judge(&word, &ties)
            }
            terms => _ = self.read_value(terms, own.or(inherited), true, &ties),
        }
    }

    /// Reads terms that `own` would name if they were one literal. `is_given` says that they are
    /// the subject's value. Returns the name that they look up.
    fn read_value(
        &mut self,
        terms: &[Term<'t>],
        mut subject: Option<Evidence<'t>>,
        is_given: bool,
        own: &[Evidence<'t>],
    ) -> Option<Evidence<'t>> {
        let is_given = is_given && subject.is_some();
        let (mut ties, mut found) = (own.to_vec(), None);
        for (index, term) in terms.iter().enumerate() {
            let next = terms.get(index + 1).map(|next| next.kind);
            let is_called = matches!(next, Some(Kind::Open(Bracket::Round | Bracket::Unwritten)));
            match (term.kind, term.text) {
                (Kind::Word, _) if is_called => {}
                (Kind::Word, "new" | "await" | "ConvertTo-SecureString") | (Kind::Other, "&") => {}
                // The body of a closure, as in `|_| "default"`.
                (Kind::Other, "|") => ties = own.to_vec(),
                (Kind::Or, _) | (Kind::Word, "or" | "default" | "DEFAULT") => {
                    ties = own.iter().copied().chain(subject).collect();
                }
                (Kind::Question | Kind::Colon, _) | (Kind::Word, "else") => {
                    ties = own.iter().map(|tie| tie.at_least(Look::Word)).collect();
                }
                // `[]byte("value")`, `new Encoder().encode("value")`
                (Kind::Open(_), _) if term.inner.is_empty() => {}
                (Kind::Open(bracket), _) => {
                    let (is_value, ties) = (is_given, std::mem::take(&mut ties));
                    let mut group = Group {
                        subject,
                        is_value,
                        ties,
                        ..Group::default()
                    };
                    let is_applied =
                        self.describe(&mut group, bracket, &terms[..index], &term.inner);
                    let looked_up = self.read_group(&term.inner, &group);
                    found = looked_up.filter(|_| is_applied).or(found);
                    mention(&mut subject, found);
                }
                (kind, text) => {
                    if matches!(kind, Kind::Text | Kind::Bare | Kind::Line) {
                        self.read_literal(term, subject, &mut ties);
                    }
                    subject.take_if(|_| kind == Kind::Word && names_another_thing(text));
                    mention(&mut subject, self.name(term));
                    ties.clear();
                }
            }
        }
        found
    }

    /// Notes what the terms `before` a group say of it. Returns true if it is a call or an index.
    fn describe(
        &self,
        group: &mut Group<'t>,
        bracket: Bracket,
        before: &[Term<'t>],
        inner: &[Term],
    ) -> bool {
        let follows_group = before
            .last()
            .is_some_and(|last| matches!(last.kind, Kind::Open(_)));
        let path = before.last().filter(|last| last.kind == Kind::Word);
        let is_applied = follows_group || path.is_some();
        group.bracket = Some(bracket);
        match (bracket, path) {
            (Bracket::Round | Bracket::Unwritten, Some(path)) => {
                let has_cue = inner
                    .iter()
                    .chain([path])
                    .any(|term| self.passage.has_cue(term.range()));
                if has_cue || group.subject.is_some() || !group.ties.is_empty() {
                    describe_call(group, path.text);
                }
            }
            (Bracket::Square, _) if is_applied => group.callee.looks_up = true,
            (Bracket::Round | Bracket::Square, _) => match Item::all(inner).len() {
                1 => group.callee.passes_on = bracket == Bracket::Round,
                // `auth=("user", "password")`
                2 if group
                    .subject
                    .is_some_and(|it| names::holds_account(it.name))
                    && !inner.iter().any(|term| term.text.starts_with(':')) =>
                {
                    group.callee.purpose = Some(Purpose::SignIn);
                }
                _ => {}
            },
            // `fetch("NAME") { "default" }`
            (Bracket::Curly, _) if follows_group && inner.len() == 1 => {
                group.callee.gives_value = true
            }
            // `variable "password" {` heads data, and `if (password) {` code.
            (Bracket::Curly, _) if !before.is_empty() => {
                group.is_value =
                    !follows_group && (group.is_value || self.format() != Format::Code);
                group.subject.take_if(|_| !group.is_value);
            }
            _ => {}
        }
        is_applied && bracket != Bracket::Curly
    }

    fn read_literal(
        &mut self,
        term: &Term<'t>,
        subject: Option<Evidence<'t>>,
        ties: &mut Vec<Evidence<'t>>,
    ) {
        // Anywhere near a secret's name, a generated value is taken for it.
        let near = subject.filter(|subject| subject.class > Class::Key);
        ties.extend(near.map(|subject| subject.at_least(Look::Generated)));
        self.judge(term, ties);
        let may_matter = subject.is_some() || self.passage.has_cue(term.range());
        if may_matter && !self.is_in_string && term.text.contains(['"', '\'', '<']) {
            let terms = tree::of_string(self.passage.whole.body, term.range());
            self.is_in_string = true;
            self.read_group(
                &terms,
                &Group {
                    subject,
                    ..Group::default()
                },
            );
            self.is_in_string = false;
        }
    }

    fn judge(&mut self, term: &Term, ties: &[Evidence]) {
        let (text, whole) = (term.text, &self.passage.whole);
        let least = match term.kind {
            _ if ties.is_empty() => return,
            // Another variable's name, as in a list of them.
            _ if names::is_upper_snake(text) && text.contains('_') && values::is_wordy(text) => {
                return;
            }
            Kind::Text | Kind::Line => Look::Other,
            // A YAML tag, anchor or alias.
            _ if text.starts_with(['!', '&', '*']) => return,
            _ if self.format() >= Format::Config => Look::Other,
            _ if is_expression(text) => return,
            _ => Look::Identifier,
        };
        let hit = ties
            .iter()
            .find_map(|tie| tie.at_least(least).judge(whole, term.range()));
        self.hits.extend(hit);
    }

    fn format(&self) -> Format {
        self.passage.whole.file.format
    }
}

fn describe_call<'t>(group: &mut Group<'t>, path: &'t str) {
    group.callee = Callee::named(path);
    if group.subject.is_some() {
        group
            .subject
            .take_if(|_| !group.callee.gives_value && names_another_thing(path));
    } else if group.callee.purpose == Some(Purpose::SignIn) {
        // `basicAuth({ ada: "password" })`
        group.subject = Some(Evidence::new(Class::Password, Look::Strong));
        group.is_value = true;
    } else if let Some((receiver, _)) = path.rsplit_once('.').filter(|_| group.callee.gives_value) {
        // `passwordInput.fill("value")`
        let named = names::words(receiver).filter_map(Evidence::of_name);
        group.subject = named.max_by_key(|evidence| evidence.class);
    }
}

/// Makes `name` the subject, unless the present one says as much.
fn mention<'t>(subject: &mut Option<Evidence<'t>>, name: Option<Evidence<'t>>) {
    if subject.map(|own| own.class) < name.map(|name| name.class) {
        *subject = name;
    }
}

fn names_another_thing(word: &str) -> bool {
    names::words(word).any(|word| listed(OTHER_THINGS, word))
}
