//! Follows a statement through its brackets and lines, to the strings that it ties to a secret:
//! a name's default, what is typed into a labelled field, and a call's credential.

mod frame;
mod stretch;

use super::calls::{Callee, Position, Purpose};
use super::evidence::judge;
use super::files::{Format, listed};
use super::hit::Hit;
use super::lines::{Line, Role};
use super::names::{self, Class};
use super::placeholder;
use super::tokens::{self, Kind};
use frame::{Frame, NamedAs, Subject};
use stretch::Stretch;

/// A statement is followed for this many lines, and through this many brackets.
const MOST_LINES: usize = 16;
const DEEPEST: usize = 32;
const LONGEST_LABEL: usize = 60;
/// After one of these, a generated value is not the secret.
const OTHER_THINGS: &str = "hash hashed sha md digest hexdigest checksum fingerprint id uuid";

#[derive(Default)]
pub struct Statements {
    frames: Vec<Frame>,
    lines: usize,
    tokens_read: usize,
    /// Whether the last line ended in an operator.
    is_unfinished: bool,
}

impl Statements {
    pub fn is_open(&self) -> bool {
        !self.frames.is_empty()
    }

    /// Reads a line that has `cues`, or that may go on with an open statement.
    pub fn read(&mut self, line: &Line, cues: &[usize], hits: &mut Vec<Hit>) {
        let code = line.body.trim();
        let goes_on = self.frames.len() > 1
            || self.is_unfinished
            || (code.starts_with(['.', '?', ':']) || code.starts_with("||"));
        if !goes_on || line.role != Role::Content || self.lines >= MOST_LINES {
            *self = Self::default();
        }
        let has_string = memchr::memchr3(b'"', b'\'', b'`', code.as_bytes()).is_some();
        let may_matter =
            has_string || code.ends_with(['(', '[', '{', ',', '=', '|', '?', ')', '>']);
        if line.role == Role::FileHeader || (!self.is_open() && (cues.is_empty() || !may_matter)) {
            return;
        }
        self.lines += 1;
        let tokens = tokens::split(line.body, 0..line.body.len());
        self.walk(
            &Stretch {
                line,
                tokens: &tokens,
                cues,
            },
            true,
            hits,
        );
        let last = tokens.last().map(|token| token.kind);
        self.is_unfinished = matches!(last, Some(Kind::Equals | Kind::Or));
        let matters = |frame: &Frame| frame.subject.is_some() || frame.callee.purpose.is_some();
        if !self.frames.iter().any(matters) {
            *self = Self::default();
        }
    }

    fn walk(&mut self, stretch: &Stretch, is_outermost: bool, hits: &mut Vec<Hit>) {
        for (index, token) in stretch.tokens.iter().enumerate() {
            self.tokens_read += 1;
            let is_key = self.is_key(stretch, index);
            match token.kind {
                Kind::Word | Kind::Text if is_key => self.read_key(stretch, index),
                Kind::Word => self.read_word(stretch, index),
                Kind::Text | Kind::Content => {
                    if is_outermost {
                        self.read_inside(stretch, index, hits);
                    }
                    self.read_text(stretch, index, hits);
                }
                Kind::Open(bracket) => self.open(stretch, index, bracket),
                Kind::Close => self.close(stretch.kind(index + 1)),
                Kind::Comma => self.next_item(stretch, index),
                Kind::Question => self.top().is_conditional = true,
                Kind::Tag => self.next_element(),
                Kind::Semicolon => self.frames.clear(),
                _ => {}
            }
        }
        // A call without brackets ends with its line.
        self.frames.pop_if(|frame| frame.bracket == b' ');
    }

    fn top(&mut self) -> &mut Frame {
        if self.frames.is_empty() {
            self.frames.push(Frame::default());
        }
        let last = self.frames.len() - 1;
        &mut self.frames[last]
    }

    fn is_key(&mut self, stretch: &Stretch, index: usize) -> bool {
        match stretch.kind(index + 1) {
            Some(Kind::Equals) => true,
            Some(Kind::Colon) => !self.top().is_conditional,
            _ => false,
        }
    }

    /// Returns the subject that the token names, if it does.
    fn subject_in(&self, stretch: &Stretch, index: usize, named_as: NamedAs) -> Option<Subject> {
        let name = stretch.text(index);
        if name.len() > LONGEST_LABEL || !stretch.has_cue(index) || placeholder::is_in(name) {
            return None;
        }
        Some(Subject {
            class: names::classify(name)?,
            name: name.into(),
            named_as,
            at: self.tokens_read,
            is_diverted: false,
        })
    }

    fn read_key(&mut self, stretch: &Stretch, index: usize) {
        let named = self.subject_in(stretch, index, NamedAs::Key);
        let (frame, key) = (self.top(), stretch.text(index));
        let is_own = |subject: &Subject| {
            subject.is_key() && subject.class > Class::Key && frame.key.is_some()
        };
        if named.is_some() {
            frame.subject = named;
        } else if frame.subject.as_ref().is_some_and(is_own) {
            // This is the type in `password: str = …`.
            return;
        } else if frame.subject.is_none() {
            frame.subject = frame.standing.clone();
        }
        frame.key = Some(key.into());
    }

    fn read_word(&mut self, stretch: &Stretch, index: usize) {
        let word = stretch.text(index);
        if stretch.kind(index + 1) == Some(Kind::Open(b'(')) {
            return;
        }
        let is_bare_call = stretch.line.file.format == Format::Code
            && stretch.has_cue(index)
            && word.contains('.')
            && matches!(stretch.kind(index + 1), Some(Kind::Word | Kind::Text))
            && stretch.kind(index + 2) == Some(Kind::Comma);
        if is_bare_call {
            return self.open(stretch, index + 1, b' ');
        }
        let named = self.subject_in(stretch, index, NamedAs::Mention);
        let frame = self.top();
        match (&mut frame.subject, named) {
            (Some(_), None) if names_another_thing(word) => frame.divert(),
            (Some(subject), Some(named)) if subject.class >= named.class => {}
            (_, named) => frame.name(named),
        }
    }

    fn open(&mut self, stretch: &Stretch, index: usize, bracket: u8) {
        let before = stretch.kind_before(index);
        let is_applied = matches!(before, Some(Kind::Word | Kind::Close));
        if bracket == b'{' && is_applied && index + 1 == stretch.tokens.len() {
            // A block of code, which is no part of the statement.
            return self.frames.clear();
        }
        let mut callee = Callee::default();
        let has_subject = self.top().subject.is_some() || self.top().callee.purpose.is_some();
        if before == Some(Kind::Word) && b"( ".contains(&bracket) {
            let path = stretch.text(index - 1);
            if has_subject || stretch.has_cue(index - 1) {
                callee = Callee::named(path);
                self.read_receiver(path, callee);
            } else if (index + 1..stretch.tokens.len())
                .take(4)
                .any(|at| stretch.has_cue(at))
            {
                callee = Callee::named(path);
            }
        }
        // A pair, as in `auth=("user", "password")`.
        if bracket != b'{' && index >= 2 && stretch.follows_key(index) && stretch.has_cue(index - 2)
        {
            let last = names::words(stretch.text(index - 2))
                .last()
                .unwrap_or_default();
            callee.purpose =
                listed("auth credentials creds login", last).then_some(Purpose::SignIn);
            callee.purpose = callee
                .purpose
                .filter(|_| stretch.kind(index + 4) == Some(Kind::Close));
        }
        // Ruby's `fetch("NAME") { "default" }`.
        callee.gives_value |= bracket == b'{' && before == Some(Kind::Close);
        callee.looks_up |= bracket == b'[' && is_applied;
        if self.frames.len() >= DEEPEST {
            self.frames.clear();
        }
        let outer = self.top();
        let subject = outer.subject.clone().filter(|_| outer.is_about_subject());
        let mut position = Position::default();
        if callee.passes_on && callee.purpose.is_none() && outer.key.is_none() {
            (callee.purpose, position) = (outer.callee.purpose, outer.position);
        }
        self.frames.push(Frame {
            bracket,
            callee,
            is_applied,
            position,
            standing: subject.clone(),
            subject,
            ..Frame::default()
        });
    }

    /// Notes what a call's path names: the field in `passwordInput.fill(…)`, or a hash.
    fn read_receiver(&mut self, path: &str, callee: Callee) {
        let (at, frame) = (self.tokens_read, self.top());
        let receiver = path.rsplit_once('.').map_or("", |(receiver, _)| receiver);
        if frame.subject.is_some() {
            if names_another_thing(path) {
                frame.divert();
            }
        } else if callee.gives_value {
            let class = names::words(receiver).filter_map(names::classify).max();
            frame.subject = class.map(|class| Subject {
                name: receiver.into(),
                class,
                named_as: NamedAs::Mention,
                at,
                is_diverted: false,
            });
            frame.key = None;
        }
    }

    fn close(&mut self, next: Option<Kind>) {
        // Brackets that opened before the first keyword are not on the stack.
        if self.frames.len() < 2 {
            return;
        }
        let inner = self.frames.pop();
        // `[password, setPassword] = …`
        if let Some(Frame {
            bracket: b'[',
            standing: Some(subject),
            ..
        }) = &inner
            && subject.named_as == NamedAs::Mention
            && next == Some(Kind::Equals)
        {
            let named_as = NamedAs::Key;
            let outer = self.top();
            (outer.subject, outer.key) = (
                Some(Subject {
                    named_as,
                    ..subject.clone()
                }),
                None,
            );
        }
        let inner = inner.filter(|frame| frame.is_applied);
        // `getByLabel("Password")` and `ENV["PASSWORD"]` name what is chained to them.
        let label = inner.and_then(|frame| frame.standing);
        let label = label.filter(|subject| subject.named_as == NamedAs::Label);
        let outer = self.top();
        if label.as_ref().is_some_and(|label| outer.yields_to(label)) {
            (outer.subject, outer.key) = (label, None);
        }
    }

    fn next_item(&mut self, stretch: &Stretch, index: usize) {
        let is_port = stretch.kind_before(index) == Some(Kind::Word) && {
            let word = stretch.text(index - 1);
            word.bytes().all(|b| b.is_ascii_digit()) || listed("port $port", word)
        };
        let frame = self.top();
        frame.follows_text = frame.after_text.map(|_| frame.text_is_variable);
        if !is_port {
            frame.position = (frame.after_text.take()).unwrap_or(frame.position.next(None));
        }
        frame.subject = frame.standing.clone();
        (frame.key, frame.is_conditional) = (None, false);
    }

    fn next_element(&mut self) {
        let frame = self.top();
        match &mut frame.standing {
            Some(subject) if subject.named_as == NamedAs::Content => {
                subject.named_as = NamedAs::Label
            }
            Some(subject) if subject.named_as == NamedAs::Label => frame.standing = None,
            _ => {}
        }
        if !frame.subject.as_ref().is_some_and(Subject::is_key) {
            (frame.subject, frame.key) = (frame.standing.clone(), None);
        }
    }

    /// Reads a string that holds code of its own, such as a template or a script.
    fn read_inside(&mut self, stretch: &Stretch, index: usize, hits: &mut Vec<Hit>) {
        let frame = self.top();
        let subject = frame.subject.clone().filter(|_| frame.is_about_subject());
        let may_matter = subject.is_some() || stretch.has_cue(index);
        if may_matter && stretch.text(index).contains(['"', '\'']) {
            let tokens = &tokens::split(stretch.line.body, stretch.tokens[index].range.clone());
            let mut inner = Self {
                tokens_read: self.tokens_read,
                ..Self::default()
            };
            inner.top().subject = subject;
            inner.walk(&Stretch { tokens, ..*stretch }, false, hits);
        }
    }

    /// Returns a hit for a value whose name comes after it, as in `value="…" name="password"`.
    fn by_later_name(&self, stretch: &Stretch, index: usize) -> Option<Hit<'static>> {
        let key_of = |at: usize| (at >= 2 && stretch.follows_key(at)).then(|| stretch.text(at - 2));
        key_of(index).filter(|key| names::gives_value(key))?;
        for at in (index + 1..stretch.tokens.len()).take(12) {
            match stretch.tokens[at].kind {
                Kind::Text if key_of(at).is_some_and(names::gives_name) => {
                    if let Some(label) = self.subject_in(stretch, at, NamedAs::Label) {
                        let value = stretch.tokens[index].range.clone();
                        return judge(stretch.line, value, &label.name, label.class);
                    }
                }
                Kind::Tag | Kind::Close | Kind::Semicolon => break,
                _ => {}
            }
        }
        None
    }

    fn read_text(&mut self, stretch: &Stretch, index: usize, hits: &mut Vec<Hit>) {
        let (range, text) = (stretch.tokens[index].range.clone(), stretch.text(index));
        let (tokens_read, named_later) = (self.tokens_read, self.by_later_name(stretch, index));
        let frame = self.top();
        let hit = named_later.or_else(|| frame.by_subject(stretch, index, tokens_read));
        let hit = hit.or_else(|| frame.by_position(stretch, index, range));
        frame.after_text = Some(frame.position.next(Some(text)));
        frame.text_is_variable = names::is_upper_snake(text);
        if hit.is_some() {
            return hits.extend(hit);
        }
        let (named_as, may_name) = match stretch.tokens[index].kind {
            Kind::Content => (NamedAs::Content, true),
            _ => (
                NamedAs::Label,
                frame.key.as_deref().is_none_or(names::gives_name),
            ),
        };
        let may_name = (may_name || !stretch.follows_key(index)) && !frame.is_conditional;
        if may_name && let Some(label) = self.subject_in(stretch, index, named_as) {
            let frame = self.top();
            if frame.yields_to(&label) {
                frame.name(Some(label));
            }
        }
    }
}

fn names_another_thing(word: &str) -> bool {
    names::words(word).any(|word| listed(OTHER_THINGS, word))
}
