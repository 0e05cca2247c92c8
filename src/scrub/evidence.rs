//! What a name says of a value, and the one judgement of whether that value is to be masked.

use std::ops::Range;

use super::files::listed;
use super::hit::Hit;
use super::lines::Line;
use super::look::Look;
use super::names::{self, Class};
use super::values;

const STAGES: &str = "prod production dev development staging stage test live local";
/// Keys for who signs in, and where, which stand beside a secret and are none.
const BESIDE: &str = "user username login email host source target provider driver environment";
const SCHEMES: [&str; 4] = ["Bearer ", "Basic ", "Token ", "token "];

/// A secret's name, and how much a value must look the part to be taken for that secret.
#[derive(Debug, Clone, Copy)]
pub struct Evidence<'t> {
    pub name: &'t str,
    pub class: Class,
    pub least: Look,
}

impl<'t> Evidence<'t> {
    /// Returns evidence that comes from no name, such as a place in a call.
    pub fn new(class: Class, least: Look) -> Self {
        let name = "";
        Self { name, class, least }
    }

    /// Returns what `name` says of the value that it is given, if it is a secret's.
    pub fn of_name(name: &'t str) -> Option<Self> {
        let (class, least) = (names::classify(name)?, Look::Other);
        Some(Self { name, class, least })
    }

    /// Returns the same evidence through a looser tie.
    pub fn at_least(self, look: Look) -> Self {
        let least = self.least.max(look);
        Self { least, ..self }
    }

    /// Returns what this says of the value of `key` under it, or of an item if `key` is empty.
    pub fn nested(self, key: &str) -> Option<Self> {
        let plural = match names::words(self.name).last().unwrap_or_default() {
            word if listed("passwords", word) => Some(Class::Password),
            word if listed("secrets", word) => Some(Class::Secret),
            _ => None,
        };
        let last = names::words(key).last().unwrap_or_default();
        let least = match plural {
            _ if names::describes(last) => return None,
            _ if listed(BESIDE, last) && plural != Some(Class::Password) => return None,
            _ if self.least > Look::Other => Look::Strong,
            _ if listed(STAGES, key) || plural == Some(Class::Password) => Look::Identifier,
            _ if listed("credentials creds logins", self.name) => Look::Mixed,
            Some(_) if key.is_empty() => Look::Mixed,
            Some(_) => Look::Word,
            None => Look::Strong,
        };
        let class = plural.unwrap_or(self.class);
        Some(Self { class, ..self }.at_least(least))
    }

    /// Returns a hit if `value` is a secret. Only a firm tie makes it one to report.
    pub fn judge(self, line: &Line, value: Range<usize>) -> Option<Hit<'static>> {
        let (Self { name, class, least }, value) = self.narrowed(line.body, value);
        let text = &line.body[value.clone()];
        let hit = Hit::new(value, class.kind());
        if least == Look::Other {
            return values::is_secret(text, name, class, line.file)
                .then(|| hit.sure_if(values::is_convincing(text, class, line.file)));
        }
        let look = Look::of(text);
        let fits = look >= least && (!line.file.translation || look >= Look::Mixed);
        (fits && values::is_secret(text, name, class, line.file))
            .then(|| hit.echoing_if(look >= Look::Word))
    }

    /// Returns the part of `value` that would be secret, past a scheme or an account.
    fn narrowed(self, body: &str, value: Range<usize>) -> (Self, Range<usize>) {
        // `"\"VALUE\""`
        let written = &body[value.clone()];
        let is_requoted =
            written.len() > 4 && written.starts_with("\\\"") && written.ends_with("\\\"");
        let quotes = 2 * usize::from(is_requoted);
        let value = default_in(body, value.start + quotes..value.end - quotes);
        let text = &body[value.clone()];
        if let Some(scheme) = SCHEMES.iter().find(|scheme| text.starts_with(**scheme)) {
            let class = self.class.min(Class::Token);
            return (
                Self { class, ..self },
                value.start + scheme.len()..value.end,
            );
        }
        if let Some((account, rest)) = text.split_once([':', '/'])
            && !rest.contains([':', '/'])
            && !values::is_random(account)
            && account
                .bytes()
                .all(|b| b.is_ascii_alphanumeric() || b"_-.@".contains(&b))
        {
            let least = match names::is_common_account(account) {
                true if self.least > Look::Other => Some(self.least.min(Look::Word)),
                true if names::holds_account(self.name) => Some(Look::Identifier),
                false if names::holds_account(self.name) && !account.is_empty() => {
                    Some(if text.contains(':') {
                        Look::Word
                    } else {
                        Look::Mixed
                    })
                }
                _ => None,
            };
            if let Some(least) = least.filter(|&least| Look::of(rest) >= least) {
                return (
                    Self::new(Class::Password, least),
                    value.end - rest.len()..value.end,
                );
            }
        }
        (self, value)
    }
}

/// Returns the default in `${NAME:-default}` or `${name:default}`, or else the whole of `value`.
fn default_in(body: &str, value: Range<usize>) -> Range<usize> {
    let inner = body[value.clone()]
        .strip_prefix("${")
        .and_then(|rest| rest.strip_suffix('}'));
    let Some((name, default)) = inner.and_then(|inner| inner.split_once(':')) else {
        return value;
    };
    // `${env:NAME}` and `${ssm:/path}` say where to look.
    let is_lookup = !default.starts_with(['-', '='])
        && (name.bytes().all(|b| b.is_ascii_lowercase()) || default.starts_with(['?', '+']));
    if is_lookup || name.contains(['{', ' ']) || default.contains('}') {
        return value;
    }
    let default = default.strip_prefix(['-', '=']).unwrap_or(default);
    value.end - 1 - default.len()..value.end - 1
}
