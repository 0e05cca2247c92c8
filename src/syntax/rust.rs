//! Rust's grammar.

use std::ops::Range;

use super::definitions::Declared;
use super::node::At;
use super::{DefinitionKind as Kind, Grammar, Import, Role};

pub const BUILTINS: &str = "Option Some None Result Ok Err Vec String Box Clone Copy Default Drop \
    Eq PartialEq Ord PartialOrd From Into TryFrom TryInto AsRef AsMut Iterator IntoIterator \
    FromIterator Extend ToString ToOwned Send Sync Sized Unpin Fn FnMut FnOnce Future drop size_of \
    align_of assert assert_eq assert_ne debug_assert dbg eprint eprintln format matches panic print \
    println todo try unimplemented unreachable vec write writeln std core alloc str";

const PATTERNS: &[&str] = &[
    "tuple_pattern",
    "tuple_struct_pattern",
    "struct_pattern",
    "field_pattern",
    "slice_pattern",
    "ref_pattern",
    "mut_pattern",
    "reference_pattern",
    "or_pattern",
    "captured_pattern",
    "match_pattern",
];

pub struct Rust;

impl Grammar for Rust {
    fn definition(&self, at: At) -> Option<Declared> {
        let kind = match at.kind() {
            "function_item" | "function_signature_item" => Kind::Function,
            "macro_definition" => Kind::Macro,
            "struct_item" | "enum_item" | "union_item" | "trait_item" | "type_item" => Kind::Type,
            "const_item" | "static_item" | "enum_variant" => Kind::Value,
            "mod_item" => Kind::Module,
            "impl_item" | "use_declaration" => Kind::Block,
            _ => return None,
        };
        let attributes = attributes(at);
        let is_test =
            at.kind() == "function_item" && attributes.iter().any(|a| marks_a_test(a.text()));
        let for_tests = attributes.iter().any(|a| is_cfg_test(a.text()));
        let declared = match at.kind() {
            "impl_item" => implementation(at)?,
            "use_declaration" => for_tests.then(|| Declared::block(at))?,
            _ => Declared::named(at, if is_test { Kind::Test } else { kind })?,
        };
        let first = attributes.last().unwrap_or(&at).first_line();
        Some(declared.with(|definition| {
            definition.lines = first..=at.last_line();
            definition.for_tests |= for_tests;
        }))
    }

    fn imports(&self, at: At, found: &mut Vec<Import>) {
        if at.kind() != "use_declaration" {
            return;
        }
        let mut pending = Vec::from_iter(at.field("argument").map(|tree| (String::new(), tree)));
        while let Some((prefix, tree)) = pending.pop() {
            let under = |path: Option<At>| join(&prefix, path.map_or("", At::text));
            match tree.kind() {
                "use_list" => pending.extend(
                    tree.children()
                        .into_iter()
                        .map(|item| (prefix.clone(), item)),
                ),
                "scoped_use_list" => pending.extend(
                    tree.field("list")
                        .map(|list| (under(tree.field("path")), list)),
                ),
                "use_wildcard" => {
                    let module = under(tree.children().first().copied());
                    found.push(Import::everything(&from_file(&module, at), tree));
                }
                "self" => found.push(Import::module(
                    &from_file(&prefix, at),
                    type_name(&prefix),
                    tree,
                )),
                "identifier" | "scoped_identifier" | "use_as_clause" => {
                    let alias = tree.field("alias");
                    let path = alias.and(tree.field("path")).unwrap_or(tree);
                    let module = from_file(&under(path.field("path")), at);
                    found.push(Import::item(
                        &module,
                        path.field("name").unwrap_or(path),
                        alias,
                    ));
                }
                _ => {}
            }
        }
    }

    fn role(&self, at: At) -> Option<Role> {
        let parent = at.parent()?;
        if at.inside(&["attribute", "use_declaration"]).is_some() {
            return Some(Role::Loose);
        }
        let named = parent.field("name") == Some(at);
        Some(match parent.kind() {
            "token_tree" | "token_repetition" => role_in_macro(at),
            "lifetime" | "label" | "field_initializer" if parent.field("value") != Some(at) => {
                return None;
            }
            "scoped_identifier" | "scoped_type_identifier" if named => {
                let path = parent.field("path").map_or("", At::text);
                Role::Qualified(from_file(path, at) + "::")
            }
            "field_expression" if parent.holds("field", at) => Role::after(parent.field("value")),
            "field_pattern" if named && at.kind() == "field_identifier" => Role::Loose,
            "type_binding" if named => Role::Loose,
            "field_declaration" | "enum_variant" if named => Role::Member,
            "struct_expression" => Role::Bare,
            _ if named && is_associated(parent) => Role::Member,
            _ if named && parent.kind() != "field_pattern" => Role::Binding,
            _ if is_variable_pattern(at) => Role::Binding,
            _ => Role::Bare,
        })
    }

    fn reach(&self, at: At) -> Option<Range<usize>> {
        let (_, binder) = at.out_of(PATTERNS)?;
        let until_end_of = |kinds| Some(binder.bytes().end..binder.inside(kinds)?.bytes().end);
        match binder.kind() {
            "let_declaration" => until_end_of(&["block"][..]),
            "let_condition" => {
                until_end_of(&["if_expression", "while_expression", "match_arm"][..])
            }
            "for_expression" => binder.field("body").map(At::bytes),
            "match_arm" => Some(binder.bytes()),
            _ => None,
        }
    }

    fn is_scope(&self, kind: &str) -> bool {
        matches!(
            kind,
            "function_item"
                | "function_signature_item"
                | "closure_expression"
                | "impl_item"
                | "struct_item"
                | "enum_item"
                | "trait_item"
                | "type_item"
        )
    }

    /// `format!("{NAME}")` and `#[serde(default = "NAME")]`.
    fn role_in_string(&self, at: At, word: &Range<usize>) -> Option<Role> {
        if at.kind() != "string_content" {
            return None;
        }
        let (before, after) = (&at.file[..word.start], &at.file[word.end..]);
        if let Some(attribute) = at.inside(&["attribute"]) {
            let names_code = |key: &&str| before.trim_end_matches(['"', ' ', '=']).ends_with(*key);
            if attribute.text().starts_with("serde") {
                return ["default", "with", "_if"]
                    .iter()
                    .any(names_code)
                    .then_some(Role::Bare);
            }
        }
        let formats = |call: At| {
            let name = call
                .field("macro")
                .map_or("", |name| type_name(name.text()));
            ["format", "print", "write", "panic", "bail", "anyhow"]
                .iter()
                .any(|word| name.contains(word))
        };
        let captured =
            before.ends_with('{') && !before.ends_with("{{") && after.starts_with(['}', ':']);
        let is_width = before.ends_with([':', '.', '<', '^', '>']) && after.starts_with('$');
        if captured && at.inside(&["macro_invocation"]).is_some_and(formats) {
            return Some(Role::Bare);
        }
        // Any other macro may format its string too, or take it as it is.
        ((captured || is_width) && at.inside(&["token_tree"]).is_some()).then_some(Role::Loose)
    }
}

/// An `impl` block goes by the name of its type.
fn implementation(at: At) -> Option<Declared> {
    let name = type_name(at.field("type")?.text());
    let mut declared = Declared::block(at).with(|block| {
        block.name = name.to_owned();
        block.may_inherit = at.field("trait").is_some();
    });
    declared.owns = Some(name.to_owned());
    Some(declared)
}

/// Nearest first.
fn attributes(item: At) -> Vec<At> {
    std::iter::successors(item.previous(), |at| at.previous())
        .take_while(|at| at.kind() == "attribute_item" || at.kind().ends_with("comment"))
        .filter(|at| at.kind() == "attribute_item")
        .collect()
}

/// `#[test]`, `#[tokio::test(…)]`, `#[rstest]`, `#[test_case(…)]`.
fn marks_a_test(attribute: &str) -> bool {
    let path = attribute
        .trim_start_matches(['#', '[', ' '])
        .split(['(', ']', ' '])
        .next();
    path.is_some_and(|path| path.ends_with("test") || path == "test_case")
}

fn is_cfg_test(attribute: &str) -> bool {
    let attribute: String = attribute.split_whitespace().collect();
    attribute == "#[cfg(test)]" || attribute.starts_with("#[cfg(all(test,")
}

/// `Pager` from `&crate::pager::Pager<T>`.
fn type_name(written: &str) -> &str {
    let plain = written.split('<').next().unwrap_or(written);
    plain
        .rsplit([':', '&', ' '])
        .find(|part| !part.is_empty())
        .unwrap_or(plain)
}

fn join(prefix: &str, path: &str) -> String {
    let separator = if prefix.is_empty() || path.is_empty() {
        ""
    } else {
        "::"
    };
    format!("{prefix}{separator}{path}")
}

/// A file is one namespace to us, so inside `mod tests { … }` a leading `super` is the file.
fn from_file(path: &str, at: At) -> String {
    match path.strip_prefix("super") {
        Some(rest)
            if (rest.is_empty() || rest.starts_with("::"))
                && at.inside(&["mod_item"]).is_some() =>
        {
            format!("self{rest}")
        }
        _ => path.to_owned(),
    }
}

fn is_associated(item: At) -> bool {
    let holder = item
        .parent()
        .filter(|list| list.kind() == "declaration_list")
        .and_then(At::parent);
    holder.is_some_and(|holder| matches!(holder.kind(), "impl_item" | "trait_item"))
}

/// A capital in a pattern is a constant or a variant, which the pattern uses.
fn is_variable_pattern(at: At) -> bool {
    let binds = |(pattern, parent): (At, At)| {
        parent.holds("pattern", pattern) || parent.kind() == "closure_parameters"
    };
    !at.text().starts_with(char::is_uppercase) && at.out_of(PATTERNS).is_some_and(binds)
}

/// A macro's input is not parsed, so the tokens beside the name are all there is to go by.
fn role_in_macro(at: At) -> Role {
    let call = at.inside(&["macro_invocation"]);
    let in_function = call.is_some_and(|call| call.inside(&["function_item"]).is_some());
    let previous = at.previous();
    let after = at.file[at.bytes().end..].trim_start();
    match previous.map_or("", At::text) {
        "fn" | "struct" | "enum" | "trait" | "type" | "const" | "static" | "mod" | "let"
        | "ref" | "for" => Role::Binding,
        "." => Role::after(previous.and_then(At::previous)),
        "::" => Role::Qualified(from_file(&path_before(at), at) + "::"),
        _ if call.is_some() && !in_function => Role::Unclear,
        _ if in_function && (after.starts_with(['(', '!']) || after.starts_with("::")) => {
            Role::Bare
        }
        _ if in_function && at.text().starts_with(char::is_uppercase) => Role::Bare,
        _ => Role::Loose,
    }
}

/// `a::b` before `::NAME`.
fn path_before(at: At<'_>) -> String {
    let before = at.file[..at.bytes().start].trim_end();
    let path = before
        .rsplit(|c: char| !c.is_alphanumeric() && c != '_' && c != ':')
        .next();
    path.unwrap_or_default().trim_matches(':').to_owned()
}
