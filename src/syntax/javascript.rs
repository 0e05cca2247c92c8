//! The grammars of JavaScript, TypeScript and TSX, which share their node names.

use std::ops::Range;

use super::definitions::Declared;
use super::node::At;
use super::{DefinitionKind as Kind, Grammar, Import, Role};

pub const BUILTINS: &str = "AbortController AbortSignal AggregateError Array Awaited BigInt Blob \
    BodyInit Boolean Buffer BufferSource Cache CloseEvent Crypto CryptoKey CustomEvent Date \
    Document Element Error ErrorEvent Event EventListener EventTarget Exclude Extract File FormData \
    Function Headers HeadersInit Iterator JSON JSX JsonWebKey Map Math MessageEvent Node NonNullable \
    Number Object Omit Parameters Partial Pick Promise Proxy ReadableStream Readonly Record Reflect \
    RegExp Request RequestInfo RequestInit Required Response ResponseInit ReturnType Set String Symbol \
    Text TextDecoder TextEncoder TransformStream URL URLSearchParams WeakMap WeakRef WeakSet \
    WebSocket Worker WritableStream __dirname __filename after afterAll afterEach atob before \
    beforeAll beforeEach btoa caches clearTimeout console crypto describe document escape expect \
    exports fetch global globalThis isFinite isNaN it jest location module navigator performance \
    process queueMicrotask require self setImmediate setTimeout structuredClone test vi window";

const FUNCTIONS: &[&str] = &[
    "arrow_function",
    "function_expression",
    "generator_function",
];
const PATTERNS: &[&str] = &[
    "object_pattern",
    "array_pattern",
    "pair_pattern",
    "rest_pattern",
    "assignment_pattern",
    "object_assignment_pattern",
];

pub struct JavaScript;

impl Grammar for JavaScript {
    fn definition(&self, at: At) -> Option<Declared> {
        match at.kind() {
            "function_declaration" | "generator_function_declaration" | "function_signature" => {
                Declared::named(at, Kind::Function)
            }
            "method_definition" => {
                let in_class = at.parent()?.kind() == "class_body";
                Some(Declared::named(at, Kind::Function)?.with(|method| method.local = !in_class))
            }
            "class_declaration" | "abstract_class_declaration" | "class" => {
                let extends = at
                    .child_of_kind("class_heritage")
                    .is_some_and(|h| h.text().starts_with("extends"));
                let declared = Declared::named(at, Kind::Type)
                    .unwrap_or_else(|| Declared::block(at).with(|class| class.local = true));
                Some(declared.with(|class| class.may_inherit = extends))
            }
            "interface_declaration" | "type_alias_declaration" | "enum_declaration" => {
                Declared::named(at, Kind::Type)
            }
            "variable_declarator" => variable(at),
            "assignment_expression" => assigned_member(at),
            "call_expression" => test_call(at),
            kind if FUNCTIONS.contains(&kind) => {
                // A function that is a variable's value or a test's body has been counted.
                let parent = at.parent()?;
                let call = parent.parent().filter(|_| parent.kind() == "arguments");
                let counted = [Some(parent), call].into_iter().flatten().any(|holder| {
                    !FUNCTIONS.contains(&holder.kind()) && self.definition(holder).is_some()
                });
                Some(Declared::closure(at).with(|closure| {
                    closure.callable = !counted;
                    closure.local = true;
                }))
            }
            _ => None,
        }
    }

    fn imports(&self, at: At, found: &mut Vec<Import>) {
        match at.kind() {
            "import_statement" | "export_statement" => {
                if let Some(module) = at.field("source") {
                    declared_imports(at, module.unquoted(), found);
                }
            }
            "variable_declarator" => {
                if let (Some(target), Some(module)) =
                    (at.field("name"), at.field("value").and_then(required))
                {
                    required_imports(target, module, found);
                }
            }
            // `module.exports = require(…)` and `{ ...require(…) }` pass every name on.
            "assignment_expression" | "spread_element" => {
                let module = at.children().pop().and_then(required);
                found.extend(module.map(|module| Import::everything(module, at)));
            }
            _ => {}
        }
    }

    fn role(&self, at: At) -> Option<Role> {
        let parent = at.parent()?;
        let member =
            at.kind().ends_with("property_identifier") && !at.kind().starts_with("shorthand");
        Some(match parent.kind() {
            _ if at.kind() == "statement_identifier" => return None,
            "jsx_attribute" | "jsx_closing_element" => return None,
            "member_expression" if member => {
                let assigned = parent.parent().is_some_and(|p| {
                    p.kind() == "assignment_expression" && p.holds("left", parent)
                });
                if assigned {
                    Role::Member
                } else {
                    Role::after(parent.field("object"))
                }
            }
            "nested_type_identifier" if parent.holds("name", at) => {
                Role::after(parent.field("module"))
            }
            "export_specifier" if parent.holds("alias", at) => Role::Binding,
            "export_specifier" | "generic_type" => Role::Bare,
            "import_specifier" | "nested_identifier" => Role::Loose,
            "pair_pattern" if member => Role::Loose,
            // `<button>` is markup, and `<Button>` is a name.
            kind if kind.starts_with("jsx_") && parent.holds("name", at) => at
                .text()
                .starts_with(char::is_uppercase)
                .then_some(Role::Bare)?,
            _ if member => Role::Member,
            // `const { NAME } = thing` both binds the name and reads a member.
            _ if at.kind() == "shorthand_property_identifier_pattern" => Role::Unpacked,
            _ if parent.holds("name", at) || is_bound(at) => Role::Binding,
            _ => Role::Bare,
        })
    }

    fn reach(&self, at: At) -> Option<Range<usize>> {
        let (_, binder) = at.out_of(PATTERNS)?;
        let declaration = binder
            .parent()
            .filter(|parent| parent.kind() == "lexical_declaration")?;
        declaration
            .inside(&["statement_block", "for_statement", "switch_body"])
            .map(At::bytes)
    }

    fn is_scope(&self, kind: &str) -> bool {
        FUNCTIONS.contains(&kind)
            || matches!(
                kind,
                "function_declaration"
                    | "generator_function_declaration"
                    | "method_definition"
                    | "class_declaration"
                    | "function_signature"
                    | "method_signature"
                    | "function_type"
                    | "interface_declaration"
                    | "type_alias_declaration"
            )
    }
}

fn is_bound(at: At) -> bool {
    at.out_of(PATTERNS)
        .is_some_and(|(target, parent)| match parent.kind() {
            "formal_parameters" | "infer_type" => true,
            "for_in_statement" => parent.holds("left", target),
            _ => ["name", "pattern", "parameter"]
                .iter()
                .any(|field| parent.holds(field, target)),
        })
}

fn kind_of(value: Option<At>) -> Kind {
    match value {
        Some(value) if FUNCTIONS.contains(&value.kind()) => Kind::Function,
        _ => Kind::Value,
    }
}

fn variable(at: At) -> Option<Declared> {
    let name = at
        .field("name")
        .filter(|name| name.kind() == "identifier")?;
    let value = at.field("value");
    if value.and_then(required).is_some() {
        return None;
    }
    let in_block = at.inside(&["statement_block", "for_statement"]).is_some();
    Some(Declared::new(at, kind_of(value), &[name]).with(|variable| variable.local = in_block))
}

/// `exports.NAME = …` and `Owner.prototype.NAME = …`.
fn assigned_member(at: At) -> Option<Declared> {
    let left = at.field("left")?;
    let object = left.field("object")?.text();
    let owner = object.strip_suffix(".prototype");
    if owner.is_none() && !matches!(object, "exports" | "module.exports") {
        return None;
    }
    let declared = Declared::new(at, kind_of(at.field("right")), &[left.field("property")?]);
    Some(declared.with(|member| member.owner = owner.map(str::to_owned)))
}

/// `it("title", …)`, `test.only(…)`, `t.test(…)`, `describe(…)`.
fn test_call(at: At) -> Option<Declared> {
    let callee = at.field("function")?.text().split('(').next()?;
    let callee = callee
        .strip_prefix("t.")
        .or(callee.strip_prefix("Deno."))
        .unwrap_or(callee);
    let is_group = match callee.split('.').next()? {
        "it" | "test" => callee.ends_with(".describe"),
        "describe" | "suite" => true,
        _ => return None,
    };
    let arguments = at.field("arguments")?.children();
    let title = arguments
        .first()
        .filter(|title| title.kind().ends_with("string"))?;
    arguments
        .iter()
        .find(|body| FUNCTIONS.contains(&body.kind()))?;
    let declared = Declared::new(
        at,
        if is_group { Kind::Block } else { Kind::Test },
        &[*title],
    );
    Some(declared.with(|test| test.for_tests = true))
}

/// The module in `require("module")` or `await import("module")`.
fn required(value: At<'_>) -> Option<&str> {
    let call = if value.kind() == "await_expression" {
        value.children().pop()?
    } else {
        value
    };
    let loads = call.kind() == "call_expression"
        && matches!(call.field("function")?.text(), "require" | "import");
    let module = loads.then(|| call.field("arguments")?.child_of_kind("string"))??;
    Some(module.unquoted())
}

fn declared_imports(statement: At, module: &str, found: &mut Vec<Import>) {
    statement.walk(|at, _| {
        match at.kind() {
            "import_specifier" | "export_specifier" => {
                found.extend(
                    at.field("name")
                        .map(|name| Import::item(module, name, at.field("alias"))),
                );
            }
            "namespace_import" | "namespace_export" => {
                found.extend(
                    at.children()
                        .pop()
                        .map(|local| Import::module(module, local.text(), local)),
                );
            }
            "identifier" => found.push(Import::module(module, at.text(), at)),
            "*" => found.push(Import::everything(module, at)),
            _ => return true,
        }
        false
    });
}

fn required_imports(target: At, module: &str, found: &mut Vec<Import>) {
    if target.kind() == "identifier" {
        found.push(Import::module(module, target.text(), target));
    }
    for part in target.children() {
        match (part.kind(), part.field("key")) {
            ("shorthand_property_identifier_pattern", _) => {
                found.push(Import::item(module, part, None))
            }
            ("pair_pattern", Some(key)) => {
                found.push(Import::item(module, key, part.field("value")))
            }
            _ => {}
        }
    }
}
