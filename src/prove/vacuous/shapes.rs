//! What a syntax node is, in terms that hold across the grammars.

use tree_sitter::Node;

use crate::prove::source::{children, descendants};

/// The parts of `node` that name what it defines or assigns. A Python test's parameters are not
/// among them, since fixtures come from the project.
pub fn bound_by(node: Node) -> Vec<Node> {
    let field = match node.kind() {
        "assignment"
        | "assignment_pattern"
        | "augmented_assignment"
        | "assignment_expression"
        | "augmented_assignment_expression"
        | "assignment_statement"
        | "short_var_declaration"
        | "compound_assignment_expr"
        | "for_statement"
        | "for_in_statement"
        | "for_in_clause"
        | "range_clause" => "left",
        "let_declaration" | "for_expression" | "required_parameter" | "parameter" => "pattern",
        "function_definition"
        | "class_definition"
        | "function_item"
        | "mod_item"
        | "function_declaration"
        | "variable_declarator"
        | "var_spec"
        | "parameter_declaration"
        | "keyword_argument" => "name",
        "update_expression" | "inc_statement" | "dec_statement" | "as_pattern_target"
        | "nonlocal_statement" | "global_statement" => return children(node),
        // JavaScript's stand bare, where TypeScript has a `required_parameter` around each.
        "formal_parameters" => {
            let bare = |part: &Node| {
                !part.kind().ends_with("_parameter") && part.kind() != "assignment_pattern"
            };
            return children(node).into_iter().filter(bare).collect();
        }
        "unary_expression" if node.child(0).is_some_and(|sign| sign.kind() == "&") => "operand",
        _ => return Vec::new(),
    };
    Vec::from_iter(node.child_by_field_name(field))
}

/// What an assignment or a declaration gives its names.
pub fn value_of(node: Node) -> Option<Node> {
    ["right", "value"]
        .iter()
        .find_map(|field| node.child_by_field_name(field))
}

pub fn is_statement(node: Node) -> bool {
    let called = node.kind() == "call_expression"
        && node.parent().is_some_and(|n| n.kind() == "arrow_function");
    called
        || matches!(
            node.kind(),
            "expression_statement"
                | "assert_statement"
                | "raise_statement"
                | "throw_statement"
                | "macro_invocation"
        )
}

pub fn is_name(node: Node) -> bool {
    let kind = node.kind();
    matches!(
        kind,
        "identifier" | "type_identifier" | "package_identifier" | "crate" | "super"
    ) || kind.starts_with("shorthand_property_identifier")
}

/// Whether the name follows a `.` or a `::`.
pub fn is_member(node: Node) -> bool {
    node.prev_sibling()
        .is_some_and(|before| matches!(before.kind(), "." | "::"))
}

pub fn is_string(node: Node) -> bool {
    node.kind().ends_with("string") || node.kind().ends_with("string_literal")
}

pub fn is_literal(node: Node) -> bool {
    is_string(node)
        || matches!(
            node.kind(),
            "true"
                | "false"
                | "integer"
                | "float"
                | "number"
                | "integer_literal"
                | "int_literal"
                | "boolean_literal"
        )
}

pub fn is_scalar(node: Node) -> bool {
    let node = node
        .named_child(0)
        .filter(|_| node.kind() == "expression_list")
        .unwrap_or(node);
    is_literal(node) && !descendants(node).into_iter().any(is_name)
}
