//! Decides whether a value that some syntax ties to a secret's name is to be masked.

use std::ops::Range;

use super::files::listed;
use super::hit::Hit;
use super::lines::Line;
use super::look::Look;
use super::names::{self, Class};
use super::values;

const STAGES: &str = "prod production dev development staging stage test live local";
/// Keys for who signs in, and where, which stand beside a secret and are none.
const ACCOUNTS: &str = "user username login email host source target provider driver environment";

/// What a name says of a value, and how much the value must look the part by itself.
#[derive(Debug, Clone, Copy)]
pub struct Evidence {
    pub class: Class,
    pub least: Look,
}

impl Evidence {
    pub fn new(class: Class, least: Look) -> Self {
        Self { class, least }
    }

    /// Returns what `parent` says of the value of `key` under it, or of an item if `key` is empty.
    pub fn nested(parent: &str, key: &str) -> Option<Self> {
        let plural = match names::words(parent).last()? {
            word if listed("passwords", word) => Some(Class::Password),
            word if listed("secrets", word) => Some(Class::Secret),
            _ => None,
        };
        let class = plural.or_else(|| names::classify(parent))?;
        let last = names::words(key).last().unwrap_or_default();
        let least = match plural {
            _ if names::gives_value(key) => Look::Other,
            _ if listed(STAGES, key) => Look::Identifier,
            Some(Class::Password) if !names::describes(last) => Look::Word,
            _ if names::describes(last) || listed(ACCOUNTS, last) => return None,
            Some(_) if key.is_empty() => Look::Mixed,
            Some(_) => Look::Word,
            None => Look::Strong,
        };
        Some(Self { class, least })
    }

    /// Returns a hit if `value` is a secret. Only a firm tie makes it one to report.
    pub fn judge(self, line: &Line, value: Range<usize>, name: &str) -> Option<Hit<'static>> {
        let text = &line.body[value.clone()];
        // Another variable's name, as in a list of them.
        if names::is_upper_snake(text) && text.contains('_') && values::is_wordy(text) {
            return None;
        }
        if self.least == Look::Other {
            return judge(line, value, name, self.class);
        }
        let look = Look::of(text);
        if look < self.least || (line.file.translation && look < Look::Mixed) {
            return None;
        }
        let hit = judge(line, value, name, self.class)?;
        Some(hit.sure_if(false).echoing_if(look >= Look::Word))
    }
}

/// Returns a hit if `value`, which is given to `name`, is a secret.
pub fn judge(line: &Line, value: Range<usize>, name: &str, class: Class) -> Option<Hit<'static>> {
    let value = default_in(line.body, value);
    let schemes = ["Bearer ", "Basic ", "Token ", "token "];
    let written = &line.body[value.clone()];
    let (value, class) = match schemes.iter().find(|scheme| written.starts_with(**scheme)) {
        Some(scheme) => (
            value.start + scheme.len()..value.end,
            class.min(Class::Token),
        ),
        None => (value, class),
    };
    let text = &line.body[value.clone()];
    values::is_secret(text, name, class, line.file).then(|| {
        Hit::new(value, class.kind()).sure_if(values::is_convincing(text, class, line.file))
    })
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
