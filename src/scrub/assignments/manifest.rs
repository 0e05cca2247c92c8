//! Kubernetes Secrets, whose data is secret under any name.

use super::blocks::field;
use crate::scrub::evidence::judge;
use crate::scrub::hit::Hit;
use crate::scrub::lines::{Line, Lines, Role};
use crate::scrub::literal::{self, after_spaces};
use crate::scrub::names::Class;
use crate::scrub::values;

#[derive(Default)]
pub struct Manifest {
    is_secret: bool,
    in_data: bool,
}

impl Manifest {
    pub fn read(&mut self, line: &Line, following: &Lines) -> Option<Hit<'static>> {
        let body = line.body;
        if line.role == Role::FileHeader {
            *self = Self::default();
        }
        if self.in_data && line.role == Role::Content && is_nested(body) {
            let whole = || literal::to_line_end(body, after_spaces(body, 0));
            let value = field(body).map_or_else(whole, |(_, value)| value);
            // A Secret holds host names and ports too, which are no secret elsewhere.
            let echoes = values::is_mixed(&body[value.clone()]);
            return judge(line, value, "", Class::Secret).map(|hit| hit.echoing_if(echoes));
        }
        self.in_data = false;
        match body.as_bytes().trim_ascii_end() {
            b"stringData:" => self.in_data = true,
            b"data:" => self.in_data = self.is_secret || secret_kind_follows(following.clone()),
            b"kind: Secret" => self.is_secret = true,
            [b'k', b'i', b'n', b'd', b':', ..] | b"---" => self.is_secret = false,
            _ => {}
        }
        None
    }
}

/// Tools sort a manifest's keys, which puts `kind` after `data`.
fn secret_kind_follows(mut lines: Lines) -> bool {
    let is_passed = |line: &Line| {
        line.role == Role::Content && (is_nested(line.body) || line.body.starts_with("immutable:"))
    };
    lines
        .find(|line| !is_passed(line))
        .is_some_and(|line| line.body.trim_end() == "kind: Secret")
}

fn is_nested(body: &str) -> bool {
    body.is_empty() || body.starts_with([' ', '\t', '#'])
}
