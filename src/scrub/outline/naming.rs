//! Walks a tree, and gathers for each literal what its key, its label, its parent and its call say
//! of it.

use super::item::Item;
use super::tree::{self, Term};
use crate::scrub::assignments::is_expression;
use crate::scrub::calls::{self, Callee, Position, Purpose};
use crate::scrub::evidence::Evidence;
use crate::scrub::files::{Format, listed};
use crate::scrub::hit::Hit;
use crate::scrub::lines::Line;
use crate::scrub::look::Look;
use crate::scrub::names::{self, Class};
use crate::scrub::tokens::{Bracket, Kind};
use crate::scrub::{placeholder, values};

const LONGEST_NAME: usize = 80;
/// After one of these words, a statement is no longer about the secret.
const OTHER_THINGS: &str = "hash hashed sha md digest hexdigest checksum fingerprint id uuid";

/// Adds the secrets of `lines`, whose keywords start at `cues`. All ranges are of `text`.
pub fn read(text: &str, lines: &[Line], cues: &[usize], hits: &mut Vec<Hit>) {
    let Some(first) = lines.first() else { return };
    let whole = Line {
        start: 0,
        body: text,
        ..*first
    };
    let mut reader = Reader {
        whole,
        cues,
        is_in_string: false,
        hits: Vec::new(),
    };
    reader.read_group(&tree::of_lines(text, lines), &Group::default());
    hits.extend(reader.hits.into_iter().map(|hit| hit.placed(&whole)));
}

/// The secret that an expression is about.
#[derive(Clone, Copy)]
struct Subject<'t> {
    evidence: Evidence<'t>,
    /// Whether the expression gives it its value, and does not just mention it.
    is_given: bool,
}

impl<'t> Subject<'t> {
    fn at_least(self, look: Look) -> Evidence<'t> {
        self.evidence.at_least(look)
    }
}

/// An item whose value is a secret's name, such as `"--password"` or `name: DB_PASSWORD`.
#[derive(Clone, Copy)]
struct Label<'t> {
    evidence: Evidence<'t>,
    key: Option<&'t str>,
    index: usize,
    is_variable: bool,
}

/// What the outside of a group says of its items.
#[derive(Default)]
struct Group<'t> {
    bracket: Option<Bracket>,
    callee: Callee,
    /// Whether it follows a name, and so is no list.
    is_applied: bool,
    subject: Option<Subject<'t>>,
    /// What would name a literal that stood in its place.
    ties: Vec<Evidence<'t>>,
}

struct Reader<'t> {
    /// The text as one line.
    whole: Line<'t>,
    cues: &'t [usize],
    is_in_string: bool,
    hits: Vec<Hit<'static>>,
}

impl<'t> Reader<'t> {
    fn text(&self, term: &Term) -> &'t str {
        &self.whole.body[term.range.clone()]
    }

    fn has_cue(&self, term: &Term) -> bool {
        let first = self.cues.partition_point(|&at| at < term.range.start);
        self.cues.get(first).is_some_and(|&at| at < term.range.end)
    }

    /// Returns what `term` says of a value, if it is a secret's name.
    fn name(&self, term: &Term) -> Option<Evidence<'t>> {
        let text = self.text(term);
        if text.len() > LONGEST_NAME || !self.has_cue(term) || placeholder::is_in(text) {
            return None;
        }
        // `--password <value>`
        Evidence::of_name(text.split(" <").next().unwrap_or(text))
    }

    fn label(&self, item: &Item, index: usize) -> Option<Label<'t>> {
        let (term, key) = (item.sole()?, item.key.map(|key| self.text(key)));
        let evidence = self.name(term)?;
        let is_variable = term.kind == Kind::Word
            && self.whole.file.format != Format::Config
            && !evidence.name.starts_with(':')
            && !evidence.name.ends_with(|c: char| c.is_ascii_uppercase());
        key.is_none_or(names::gives_name).then_some(Label {
            evidence,
            key,
            index,
            is_variable,
        })
    }

    /// Reads a group, and returns the name that it looks up, as `ENV["PASSWORD"]` does.
    fn read_group(&mut self, terms: &[Term], group: &Group<'t>) -> Option<Evidence<'t>> {
        let mut found = None;
        for statement in terms.split(|term| term.kind == Kind::Semicolon) {
            let items = Item::all(self.whole.body, statement);
            let mut labels = items.iter().enumerate();
            // A label also names a value that comes before it.
            let mut label = labels.find_map(|(index, item)| self.label(item, index));
            found = found.or(label
                .filter(|label| !label.is_variable)
                .map(|label| label.evidence));
            let mut position = Position::default();
            for (index, item) in items.iter().enumerate() {
                let key = item.key.map(|key| self.text(key));
                // Another `name:` starts another pair.
                label.take_if(|label| key.is_some() && key == label.key && index != label.index);
                let (subject, ties) = match item.key {
                    Some(key) => self.by_key(item, key, group, label),
                    None => self.by_place(&items, index, group, label, position),
                };
                let looked_up = self.read_item(item, subject, &ties);
                found = found.or(looked_up.filter(|_| item.key.is_none()));
                label = self.label(item, index).or(label);
                let head = item.head().map(|term| (term.kind, self.text(term)));
                position = position.after(head);
            }
        }
        found
    }

    /// Returns what an item with a key is about, and what names its value.
    fn by_key(
        &self,
        item: &Item,
        key: &Term,
        group: &Group<'t>,
        label: Option<Label<'t>>,
    ) -> (Option<Subject<'t>>, Vec<Evidence<'t>>) {
        let (own, name) = (self.name(key), self.text(key));
        let parent = group.subject;
        let is_map = !matches!(group.bracket, Some(Bracket::Round | Bracket::Unwritten));
        let inherited = if names::gives_value(name) {
            let label = label.filter(|label| !label.is_variable || label.key.is_some());
            let label = label.map(|label| label.evidence);
            let both = label
                .into_iter()
                .chain(parent.map(|parent| parent.evidence));
            both.max_by_key(|evidence| evidence.class)
        } else if group.callee.purpose.is_some() && name == "key" {
            Some(Evidence::new(Class::Secret, Look::Identifier))
        } else {
            let parent = parent.filter(|parent| parent.is_given && is_map);
            parent.and_then(|parent| parent.evidence.nested(name))
        };
        // `name = literal` on one line is read from the raw text, which copes with broken quoting.
        let is_adjacent = item.value.first().is_some_and(|value| {
            let between = self.whole.body.get(key.range.end..value.range.start);
            (value.kind == Kind::Text || item.value.len() == 1)
                && item
                    .lead
                    .last_chunk()
                    .is_some_and(|[last, _]| last.range == key.range)
                && between.is_some_and(|between| !between.contains('\n'))
        });
        let ties = own.filter(|_| !is_adjacent).into_iter().chain(inherited);
        let subject = own.or(inherited).map(|evidence| Subject {
            evidence,
            is_given: true,
        });
        (subject, ties.collect())
    }

    /// The same for an item with no key.
    fn by_place(
        &self,
        items: &[Item],
        index: usize,
        group: &Group<'t>,
        label: Option<Label<'t>>,
        position: Position,
    ) -> (Option<Subject<'t>>, Vec<Evidence<'t>>) {
        let is_text = |item: &Item| item.head().is_some_and(|term| term.kind == Kind::Text);
        let is_last = !items
            .get(index + 1)
            .is_some_and(|next| next.key.is_none() && is_text(next));
        let label = label.filter(|label| label.index < index);
        let mut ties = self.by_parent(items, index, group);
        ties.extend(label.and_then(|label| by_label(label, &items[index], index, group)));
        if group.bracket.is_some() {
            ties.extend(calls::credential(group.callee.purpose, position, is_last));
        }
        let beside = label.filter(|label| label.index + 1 == index && label.key.is_none());
        let beside = beside.map(|label| Subject {
            evidence: label.evidence,
            is_given: false,
        });
        let is_name = group.callee.looks_up && index == 0 && is_text(&items[0]);
        (
            group.subject.or(beside).filter(|_| !is_name || !is_last),
            ties,
        )
    }

    /// Returns what a group's own name says of the item at `index`.
    fn by_parent(&self, items: &[Item], index: usize, group: &Group<'t>) -> Vec<Evidence<'t>> {
        let (callee, item) = (group.callee, &items[index]);
        let is_content = item.sole().is_some_and(|term| term.kind == Kind::Bare);
        let is_wrapped = match group.bracket {
            Some(Bracket::Element) => is_content,
            Some(Bracket::Round) if !group.is_applied => items.len() == 1,
            _ => callee.passes_on && index == 0,
        };
        if is_wrapped {
            let least = if callee.hashes {
                Look::Identifier
            } else {
                Look::Other
            };
            return group.ties.iter().map(|tie| tie.at_least(least)).collect();
        }
        let Some(subject) = group.subject else {
            return Vec::new();
        };
        let first = items[0].sole().map(|term| self.text(term));
        // `fill("value", options)`, but `getOrDefault("name", "value")`.
        let is_value = (index == 0 && !callee.looks_up) || index + 1 == items.len();
        let tie = match group.bracket {
            _ if callee.gives_value && is_value => Some(subject.evidence),
            _ if !subject.is_given => None,
            Some(Bracket::Square | Bracket::Indent | Bracket::Curly) if !callee.looks_up => {
                subject.evidence.nested("")
            }
            // `getenv("NAME", "default")`, but `config.get("section", "option")`.
            _ if callee.pairs && index > 0 => match first.is_some_and(names::is_upper_snake) {
                true => Some(subject.evidence),
                false => Some(subject.at_least(Look::Word)),
            },
            Some(Bracket::Round) if subject.evidence.class == Class::Password => {
                Some(subject.at_least(Look::Strong)).filter(|_| !callee.looks_up)
            }
            _ => None,
        };
        Vec::from_iter(tie)
    }

    fn read_item(
        &mut self,
        item: &Item,
        subject: Option<Subject<'t>>,
        ties: &[Evidence<'t>],
    ) -> Option<Evidence<'t>> {
        let mentioned = subject.map(|subject| Subject {
            is_given: false,
            ..subject
        });
        if item.lead.len() > 2 {
            self.read_expression(item.lead, mentioned, &[]);
        }
        match item.value {
            // `{name: DB_PASSWORD, value: word}`
            [word] if word.kind == Kind::Word && self.whole.file.format == Format::Config => {
                self.judge(word, ties.iter().copied().filter(|_| item.key.is_some()));
                None
            }
            terms => self.read_expression(terms, subject, ties),
        }
    }

    /// Reads terms that `own` would name if they were one literal. Returns the name looked up.
    fn read_expression(
        &mut self,
        terms: &[Term],
        mut subject: Option<Subject<'t>>,
        own: &[Evidence<'t>],
    ) -> Option<Evidence<'t>> {
        let (mut ties, mut found) = (own.to_vec(), None);
        for (index, term) in terms.iter().enumerate() {
            let is_called = terms.get(index + 1).is_some_and(is_call);
            let text = self.text(term);
            match term.kind {
                Kind::Word if is_called || calls::leads_value(text) => continue,
                // The body of a closure, as in `|_| "default"`.
                Kind::Other if text == "|" => {
                    ties = own.to_vec();
                    continue;
                }
                Kind::Or | Kind::Word if term.kind == Kind::Or || listed("or default", text) => {
                    ties = own.to_vec();
                    ties.extend(subject.map(|subject| subject.evidence));
                    continue;
                }
                Kind::Question | Kind::Colon | Kind::Word
                    if term.kind != Kind::Word || text == "else" =>
                {
                    ties = own.iter().map(|tie| tie.at_least(Look::Word)).collect();
                    continue;
                }
                Kind::Word if subject.is_some() && names_another_thing(text) => subject = None,
                Kind::Word => mention(&mut subject, self.name(term)),
                Kind::Text | Kind::Bare | Kind::Line => {
                    self.read_literal(term, subject, &ties);
                    mention(&mut subject, self.name(term));
                }
                Kind::Open(bracket) => {
                    let group = self.group(bracket, &terms[..index], term, subject, &ties);
                    let looked_up = self.read_group(&term.inner, &group);
                    found = looked_up.filter(|_| group.is_applied).or(found);
                    mention(&mut subject, found);
                    // `[]byte("value")`, `new Encoder().encode("value")`
                    if term.inner.is_empty() {
                        continue;
                    }
                }
                Kind::Other if text == "&" => continue,
                _ => {}
            }
            ties.clear();
        }
        found
    }

    /// Returns what the terms `before` a group say of it.
    fn group(
        &self,
        bracket: Bracket,
        before: &[Term],
        term: &Term,
        mut subject: Option<Subject<'t>>,
        ties: &[Evidence<'t>],
    ) -> Group<'t> {
        let last = before.last();
        let follows_group = last.is_some_and(|last| matches!(last.kind, Kind::Open(_)));
        let path = last.filter(|last| last.kind == Kind::Word);
        let is_applied = follows_group || path.is_some();
        let mut callee = Callee::default();
        match (bracket, path) {
            (Bracket::Round | Bracket::Unwritten, Some(path)) => {
                let has_cue =
                    self.has_cue(path) || term.inner.iter().any(|term| self.has_cue(term));
                if has_cue || subject.is_some() || !ties.is_empty() {
                    callee = Callee::named(self.text(path));
                }
                // `basicAuth({ ada: "password" })`
                if callee.purpose == Some(Purpose::SignIn) && subject.is_none() {
                    let evidence = Evidence::new(Class::Password, Look::Strong);
                    subject = Some(Subject {
                        evidence,
                        is_given: true,
                    });
                }
                if callee.gives_value && subject.is_none() {
                    mention(&mut subject, field_of(self.text(path)));
                }
                subject.take_if(|_| !callee.gives_value && names_another_thing(self.text(path)));
            }
            (Bracket::Square, _) if is_applied => callee.looks_up = true,
            // `auth=("user", "password")`
            (Bracket::Round | Bracket::Square, _) => {
                let is_pair = term
                    .inner
                    .iter()
                    .filter(|term| term.kind == Kind::Comma)
                    .count()
                    == 1;
                let signs_in = subject.is_some_and(|it| names::holds_account(it.evidence.name));
                callee.purpose = (is_pair && signs_in).then_some(Purpose::SignIn);
            }
            // `fetch("NAME") { "default" }`
            (Bracket::Curly, _) if term.inner.len() == 1 && last.is_some() => {
                callee.gives_value = subject.is_some_and(|it| it.is_given) || follows_group;
            }
            // `variable "password" {` heads data, and `if (password) {` code.
            (Bracket::Curly, _) if last.is_some() => match &mut subject {
                Some(_) if follows_group => subject = None,
                Some(it) if self.whole.file.format != Format::Code => it.is_given = true,
                _ => subject = subject.filter(|it| it.is_given),
            },
            _ => {}
        }
        Group {
            bracket: Some(bracket),
            callee,
            is_applied,
            subject,
            ties: ties.to_vec(),
        }
    }

    fn read_literal(&mut self, term: &Term, subject: Option<Subject<'t>>, ties: &[Evidence<'t>]) {
        // Anywhere near a secret's name, a generated value is taken for it.
        let near = subject.filter(|subject| subject.evidence.class > Class::Key);
        let near = near.map(|subject| subject.at_least(Look::Generated));
        self.judge(term, ties.iter().copied().chain(near));
        let holds_code = (subject.is_some() || self.has_cue(term))
            && !self.is_in_string
            && self.text(term).contains(['"', '\'']);
        if holds_code {
            let group = Group {
                subject,
                ..Group::default()
            };
            self.is_in_string = true;
            self.read_group(
                &tree::of_string(self.whole.body, term.range.clone()),
                &group,
            );
            self.is_in_string = false;
        }
    }

    fn judge(&mut self, term: &Term, ties: impl Iterator<Item = Evidence<'t>>) {
        let (text, format) = (self.text(term), self.whole.file.format);
        for tie in ties {
            let least = match term.kind {
                // Another variable's name, as in a list of them.
                _ if names::is_upper_snake(text)
                    && text.contains('_')
                    && values::is_wordy(text) =>
                {
                    return;
                }
                Kind::Text | Kind::Line => Look::Other,
                // A YAML tag, anchor or alias.
                _ if text.starts_with(['!', '&', '*']) => return,
                _ if format >= Format::Config => Look::Other,
                _ if is_expression(text) => return,
                _ => Look::Identifier,
            };
            if let Some(hit) = tie.at_least(least).judge(&self.whole, term.range.clone()) {
                return self.hits.push(hit);
            }
        }
    }
}

/// Returns what a label says of a later item with no key.
fn by_label<'t>(
    label: Label<'t>,
    item: &Item,
    index: usize,
    group: &Group,
) -> Option<Evidence<'t>> {
    let is_next = label.index + 1 == index;
    let is_content = item.sole().is_some_and(|term| term.kind == Kind::Bare);
    let least = match label.key {
        Some("key") if is_content && is_next => Look::Other,
        Some("name" | "key" | "id") if is_content && group.bracket == Some(Bracket::Element) => {
            Look::Word
        }
        Some(_) => return None,
        None if is_content && is_next && !item.lead.is_empty() => Look::Word,
        None if label.is_variable && is_next && group.is_applied => Look::Strong,
        None if label.is_variable => return None,
        None if group.callee.pairs && is_next => match names::is_upper_snake(label.evidence.name) {
            true => Look::Other,
            false => Look::Identifier,
        },
        // `option("--password", "What it is for", "default")`
        None if group.callee.pairs && label.index + 2 == index => Look::Word,
        None if is_next && (group.is_applied || group.bracket == Some(Bracket::Round)) => {
            Look::Mixed
        }
        None => return None,
    };
    Some(label.evidence.at_least(least))
}

/// Makes `name` the subject, unless the present one says as much.
fn mention<'t>(subject: &mut Option<Subject<'t>>, name: Option<Evidence<'t>>) {
    if let Some(evidence) = name
        && subject.is_none_or(|own| own.evidence.class < evidence.class)
    {
        let is_given = false;
        *subject = Some(Subject { evidence, is_given });
    }
}

/// Returns the secret that `passwordInput.fill` types.
fn field_of(path: &str) -> Option<Evidence<'_>> {
    let (receiver, _) = path.rsplit_once('.')?;
    let named = names::words(receiver).filter_map(Evidence::of_name);
    named.max_by_key(|evidence| evidence.class)
}

fn is_call(term: &Term) -> bool {
    matches!(term.kind, Kind::Open(Bracket::Round | Bracket::Unwritten))
}

fn names_another_thing(word: &str) -> bool {
    names::words(word).any(|word| listed(OTHER_THINGS, word))
}
