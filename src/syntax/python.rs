//! Python's grammar.

use std::ops::Range;

use super::definitions::Declared;
use super::node::At;
use super::{DefinitionKind as Kind, Grammar, Import, Role};

pub const BUILTINS: &str = "abs aiter all anext any ascii bin bool breakpoint bytearray bytes \
    callable chr classmethod compile complex delattr dict dir divmod enumerate eval exec exit filter \
    float format frozenset getattr globals hasattr hash help hex id input int isinstance issubclass \
    iter len list locals map max memoryview min next object oct open ord pow print property range \
    repr reversed round set setattr slice sorted staticmethod str sum super tuple type vars zip \
    BaseException BaseExceptionGroup BlockingIOError BrokenPipeError ConnectionError \
    ConnectionResetError Exception ExceptionGroup FileExistsError FileNotFoundError IOError \
    InterruptedError IsADirectoryError ModuleNotFoundError NotADirectoryError NotImplementedError \
    OSError PermissionError RecursionError ResourceWarning StopAsyncIteration TimeoutError Warning \
    __doc__ __file__ __name__ __path__";

const PATTERNS: &[&str] = &[
    "pattern_list",
    "tuple_pattern",
    "list_pattern",
    "list_splat_pattern",
    "dictionary_splat_pattern",
    "typed_parameter",
    "tuple",
];

pub struct Python;

impl Grammar for Python {
    fn definition(&self, at: At) -> Option<Declared> {
        let declared = match at.kind() {
            "function_definition" => {
                let is_test = at.field("name")?.text().starts_with("test") && may_hold_tests(at);
                Declared::named(at, if is_test { Kind::Test } else { Kind::Function })?
            }
            "class_definition" => {
                let bases = at.field("superclasses").map_or("", At::text);
                Declared::named(at, Kind::Type)?
                    .with(|class| class.may_inherit = !matches!(bases, "" | "()" | "(object)"))
            }
            "assignment" => {
                let name = at
                    .field("left")
                    .filter(|left| left.kind() == "identifier")?;
                return Some(Declared::new(at, Kind::Value, &[name]));
            }
            _ => return None,
        };
        let decorated = at
            .parent()
            .filter(|parent| parent.kind() == "decorated_definition");
        let first = decorated.unwrap_or(at).first_line();
        Some(declared.with(|definition| definition.lines = first..=at.last_line()))
    }

    fn imports(&self, at: At, found: &mut Vec<Import>) {
        if !matches!(at.kind(), "import_statement" | "import_from_statement") {
            return;
        }
        let module = at.field("module_name").map(At::text);
        for item in at.fields("name") {
            let (name, alias) = (item.field("name").unwrap_or(item), item.field("alias"));
            let package = name.text().split('.').next().unwrap_or_default();
            found.push(match (module, alias) {
                // Code that expects the import to fail does not depend on it.
                (Some(_), _) if is_optional(at) => {
                    Import::module("", alias.unwrap_or(name).text(), name)
                }
                (Some(module), _) => Import::item(module, name, alias),
                (None, Some(alias)) => Import::module(name.text(), alias.text(), alias),
                (None, None) => Import::module(package, package, name),
            });
        }
        if let (Some(module), Some(star)) = (module, at.child_of_kind("wildcard_import")) {
            found.push(Import::everything(module, star));
        }
    }

    fn role(&self, at: At) -> Option<Role> {
        let parent = at.parent()?;
        Some(match parent.kind() {
            "keyword_argument" if parent.holds("name", at) => return None,
            "attribute" if parent.holds("attribute", at) => {
                let object = parent.field("object");
                let own = object.is_some_and(|object| matches!(object.text(), "self" | "cls"));
                if own && is_bound(parent) {
                    Role::Member
                } else {
                    Role::after(object)
                }
            }
            "dotted_name" | "aliased_import" | "keyword_pattern" => Role::Loose,
            // A function can create a global, which no scope of ours would show.
            "global_statement" => Role::Unclear,
            _ if parent.holds("name", at) || is_bound(at) => {
                let scope = at
                    .ancestors()
                    .find(|outer| self.is_scope(outer.kind()) && !outer.holds("name", at));
                if scope.is_some_and(|scope| scope.kind() == "class_definition") {
                    Role::Member
                } else {
                    Role::Binding
                }
            }
            _ => Role::Bare,
        })
    }

    fn reach(&self, at: At) -> Option<Range<usize>> {
        let (_, binder) = at.out_of(PATTERNS)?;
        let scope = at.ancestors().find(|outer| self.is_scope(outer.kind()))?;
        match binder.kind() {
            "assignment" if scope.kind() == "class_definition" => {
                Some(binder.bytes().end..scope.bytes().end)
            }
            // Defaults and annotations are evaluated outside the function.
            "parameters"
            | "lambda_parameters"
            | "default_parameter"
            | "typed_default_parameter" => scope.field("body").map(At::bytes),
            _ => None,
        }
    }

    fn is_scope(&self, kind: &str) -> bool {
        matches!(
            kind,
            "function_definition" | "class_definition" | "lambda" | "generator_expression"
        ) || kind.ends_with("_comprehension")
    }
}

fn is_bound(at: At) -> bool {
    at.out_of(PATTERNS)
        .is_some_and(|(target, parent)| match parent.kind() {
            "assignment" | "for_statement" | "for_in_clause" => parent.holds("left", target),
            "parameters" | "lambda_parameters" | "as_pattern_target" => true,
            "type" => parent.parent().is_some_and(|alias| {
                alias.kind() == "type_alias_statement" && alias.holds("left", parent)
            }),
            _ => false,
        })
}

/// Runners collect functions at the top of a file, and methods of classes made for tests.
fn may_hold_tests(function: At) -> bool {
    match function.inside(&["function_definition", "class_definition"]) {
        None => true,
        Some(holder) => {
            let for_tests = holder
                .field("name")
                .is_some_and(|name| name.text().contains("Test"));
            holder.kind() == "class_definition"
                && (for_tests || holder.field("superclasses").is_some())
        }
    }
}

fn is_optional(import: At) -> bool {
    let catches = |clause: &At| {
        let header = clause.text().lines().next().unwrap_or_default();
        clause.kind() == "except_clause"
            && (header.contains("ImportError") || header.contains("ModuleNotFoundError"))
    };
    import
        .inside(&["try_statement"])
        .is_some_and(|attempt| attempt.children().iter().any(catches))
}
