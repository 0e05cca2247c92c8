//! Go's grammar.

use std::ops::Range;

use super::definitions::Declared;
use super::node::At;
use super::{DefinitionKind as Kind, Grammar, Import, Role};

pub const BUILTINS: &str = "any append bool byte cap clear close comparable complex copy delete \
    error imag int len make max min new panic print println real recover rune string";

/// What a variable ends with.
const BLOCKS: &[&str] = &[
    "block",
    "if_statement",
    "for_statement",
    "expression_switch_statement",
    "type_switch_statement",
    "expression_case",
    "type_case",
    "communication_case",
    "default_case",
];

pub struct Go;

impl Grammar for Go {
    fn definition(&self, at: At) -> Option<Declared> {
        match at.kind() {
            "function_declaration" => {
                let name = at.field("name")?.text();
                let parameters = at.field("parameters")?.text();
                let is_example = parameters == "()" && name.starts_with("Example");
                let is_test = is_example
                    || parameters.contains("testing.")
                        && name != "TestMain"
                        && (name.starts_with("Test") || name.starts_with("Fuzz"));
                Declared::named(at, if is_test { Kind::Test } else { Kind::Function })
            }
            "method_declaration" => {
                let receiver = at.field("receiver")?.children().pop()?.field("type")?;
                let owner = receiver.text().trim_start_matches('*').split('[').next();
                Some(
                    Declared::named(at, Kind::Function)?
                        .with(|method| method.owner = owner.map(str::to_owned)),
                )
            }
            "type_spec" | "type_alias" => Declared::named(at, Kind::Type),
            "const_spec" | "var_spec" => Some(Declared::new(at, Kind::Value, &at.fields("name"))),
            "func_literal" => Some(Declared::closure(at)),
            _ => None,
        }
    }

    fn imports(&self, at: At, found: &mut Vec<Import>) {
        let Some(path) = at.field("path").filter(|_| at.kind() == "import_spec") else {
            return;
        };
        let module = path.unquoted();
        found.push(match at.field("name").map(At::text) {
            Some(".") => Import::everything(module, at),
            Some(local) => Import::module(module, local, at),
            None => Import::module(module, package_name(module), at),
        });
    }

    fn role(&self, at: At) -> Option<Role> {
        let parent = at.parent()?;
        Some(match parent.kind() {
            _ if at.kind() == "package_identifier" => return None,
            "selector_expression" if parent.holds("field", at) => {
                Role::after(parent.field("operand"))
            }
            "qualified_type" => Role::after(parent.field("package")),
            _ if at.kind() == "field_identifier" => Role::Member,
            // A key in a literal is a field's name in a struct, and a value in a map.
            "literal_element" if parent.parent()?.holds("key", parent) => Role::Loose,
            "expression_list" if declares(parent) => Role::Binding,
            _ if parent.holds("name", at) => Role::Binding,
            _ => Role::Bare,
        })
    }

    fn reach(&self, at: At) -> Option<Range<usize>> {
        let (_, binder) = at.out_of(&["expression_list"])?;
        match binder.kind() {
            "short_var_declaration"
            | "var_spec"
            | "const_spec"
            | "range_clause"
            | "receive_statement" => Some(binder.bytes().end..binder.inside(BLOCKS)?.bytes().end),
            "type_switch_statement" => Some(binder.field("value")?.bytes().end..binder.bytes().end),
            _ => None,
        }
    }

    fn is_scope(&self, kind: &str) -> bool {
        matches!(
            kind,
            "function_declaration"
                | "method_declaration"
                | "func_literal"
                | "function_type"
                | "method_elem"
                | "type_spec"
        )
    }
}

fn declares(list: At) -> bool {
    list.parent()
        .is_some_and(|statement| match statement.kind() {
            "short_var_declaration" | "range_clause" | "receive_statement" => {
                statement.holds("left", list)
            }
            "type_switch_statement" => statement.holds("alias", list),
            _ => false,
        })
}

/// The last part of an import path that is not a major version.
fn package_name(path: &str) -> &str {
    let is_version = |part: &str| {
        part.strip_prefix('v')
            .is_some_and(|n| n.parse::<u32>().is_ok())
    };
    path.rsplit('/')
        .find(|part| !is_version(part))
        .unwrap_or(path)
}
