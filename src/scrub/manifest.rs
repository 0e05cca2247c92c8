//! Kubernetes Secrets, whose data is secret under any name.

use super::evidence::Evidence;
use super::hit::Hit;
use super::lines::{Line, Lines, Role};
use super::literal::{self, after_spaces};
use super::look::Look;
use super::names::Class;
use super::values;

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
            let at = after_spaces(body, body.find([':', '=']).map_or(0, |joint| joint + 1));
            let value = literal::quoted(body, at).unwrap_or_else(|| literal::to_line_end(body, at));
            // A Secret holds host names and ports too, which are no secret elsewhere.
            let echoes = values::is_mixed(&body[value.clone()]);
            let hit = Evidence::new(Class::Secret, Look::Other).judge(line, value);
            return hit.map(|hit| hit.echoing_if(echoes));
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
