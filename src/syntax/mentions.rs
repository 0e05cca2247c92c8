//! Where a name stands in code, as opposed to comments and strings, and what it does there.

use std::ops::Range;

use super::Source;
use super::node::At;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Role {
    /// Gives the name a meaning in its scope: a definition, a parameter, a variable.
    Binding,
    /// Reads a member and binds its name: `const { NAME } = pager`.
    Unpacked,
    /// Defines a method, a field or a key.
    Member,
    /// Takes the name from this module.
    Imported(String),
    /// Uses the name by itself.
    Bare,
    /// Uses it after this module, type or value: `pager.NAME`. A Rust path keeps its last `::`.
    Qualified(String),
    /// Uses it in a way that does not tell which definition is meant.
    Loose,
    /// May use it or define it for the whole file: a macro's input, a `global` statement.
    Unclear,
}

impl Role {
    pub fn refers(&self) -> bool {
        !matches!(self, Self::Binding | Self::Member)
    }

    pub fn may_define(&self) -> bool {
        matches!(self, Self::Binding | Self::Member | Self::Unclear)
    }

    /// What stands before the name, if anything does.
    pub fn qualifier(&self) -> Option<&str> {
        match self {
            Self::Qualified(qualifier) => Some(qualifier.trim_end_matches("::")),
            _ => None,
        }
    }

    /// Whether it is a member of the very object whose method this is.
    pub fn is_on_self(&self) -> bool {
        matches!(self.qualifier(), Some("self" | "Self" | "this" | "cls"))
    }

    pub(super) fn after(qualifier: Option<At>) -> Self {
        // Only a path can be resolved, and a long chain of calls is not worth copying.
        let path = qualifier.map(At::text).filter(|text| text.len() <= 200);
        Self::Qualified(path.unwrap_or("()").split_whitespace().collect())
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mention {
    pub line: u32,
    pub offset: usize,
    pub role: Role,
    /// A bare use of a parameter or a local variable that has the same name.
    pub shadowed: bool,
    /// The function or class it is in, as bytes. `None` at the top of the file.
    pub scope: Option<Range<usize>>,
    /// Whether an argument list follows.
    pub called: bool,
    /// For a binding, the bytes in which it hides other meanings of the name.
    hides: Option<Range<usize>>,
}

/// One thing that a file takes from a module.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Import {
    /// As written: `..util`, `./util.js`, `crate::util`, `example.com/app/util`.
    pub module: String,
    /// The name in that module. `None` for the module itself, or for everything in it.
    pub name: Option<String>,
    /// What this file calls it. `None` when every name in the module comes in.
    pub local: Option<String>,
    /// Where `name` is written, or `local` when there is none.
    pub(super) offset: usize,
}

impl Import {
    pub(super) fn item(module: &str, name: At, alias: Option<At>) -> Self {
        Self {
            name: Some(name.text().to_owned()),
            local: Some(alias.unwrap_or(name).text().to_owned()),
            ..Self::everything(module, name)
        }
    }

    pub(super) fn module(module: &str, local: &str, at: At) -> Self {
        Self {
            local: Some(local.to_owned()),
            ..Self::everything(module, at)
        }
    }

    pub(super) fn everything(module: &str, at: At) -> Self {
        Self {
            module: module.to_owned(),
            name: None,
            local: None,
            offset: at.bytes().start,
        }
    }
}

/// Whether `range` is not part of a longer identifier.
pub fn is_word_at(text: &str, range: &Range<usize>) -> bool {
    let joins = |c: char| c.is_alphanumeric() || c == '_';
    let (before, after) = (text.get(..range.start), text.get(range.end..));
    before.is_some_and(|text| !text.ends_with(joins))
        && after.is_some_and(|text| !text.starts_with(joins))
}

impl Source {
    /// Every place where `name` is code.
    pub fn mentions(&self, name: &str) -> Vec<Mention> {
        let words = memchr::memmem::find_iter(self.text.as_bytes(), name)
            .map(|start| start..start + name.len());
        let mut mentions: Vec<Mention> = words
            .filter(|word| is_word_at(&self.text, word))
            .filter_map(|word| self.mention(word))
            .collect();
        let bindings: Vec<_> = mentions
            .iter()
            .filter_map(|m| Some((m.hides.clone()?, m.role == Role::Member, m.scope.clone())))
            .collect();
        for mention in mentions.iter_mut().filter(|m| m.role == Role::Bare) {
            // A Python class's body sees its own members, though its methods do not.
            mention.shadowed = bindings.iter().any(|(hidden, is_member, scope)| {
                hidden.contains(&mention.offset) && (!is_member || *scope == mention.scope)
            });
        }
        mentions
    }

    /// The import that this file knows as `local`.
    pub fn import_called(&self, local: &str) -> Option<&Import> {
        self.imports()
            .iter()
            .find(|import| import.local.as_deref() == Some(local))
    }

    fn mention(&self, word: Range<usize>) -> Option<Mention> {
        let grammar = self.language.grammar();
        let at = self.at(self
            .tree
            .root_node()
            .descendant_for_byte_range(word.start, word.end)?);
        let import = self
            .imports()
            .iter()
            .find(|import| import.offset == word.start);
        let role = if at.kind().ends_with("identifier") || at.kind().ends_with("identifier_pattern")
        {
            // `$name` and `#name` are other names.
            if at.bytes() != word {
                return None;
            }
            match import {
                Some(import) if import.name.is_some() => Role::Imported(import.module.clone()),
                Some(_) => Role::Loose,
                None => grammar.role(at)?,
            }
        } else {
            grammar.role_in_string(at, &word)?
        };
        // A function's name belongs to the scope around the function.
        let scope = at
            .ancestors()
            .find(|outer| grammar.is_scope(outer.kind()) && outer.field("name") != Some(at));
        let binds_in = |scope: &At| match role {
            Role::Binding | Role::Unpacked => true,
            Role::Member => scope.kind() == "class_definition",
            _ => false,
        };
        let hides = scope
            .filter(binds_in)
            .map(|scope| grammar.reach(at).unwrap_or(scope.bytes()));
        let line = at.first_line()
            + self.text[at.bytes().start..word.start]
                .matches('\n')
                .count() as u32;
        Some(Mention {
            line,
            offset: word.start,
            role,
            shadowed: false,
            hides,
            scope: scope.map(At::bytes),
            called: self.text[word.end..].starts_with('('),
        })
    }
}
