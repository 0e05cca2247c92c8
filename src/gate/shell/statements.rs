//! What one parsed statement does with its status and its output.

use tree_sitter::Node;

use super::Step;
use super::words::{self, source};

pub fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk())
        .filter(|child| child.kind() != "comment")
        .collect()
}

pub fn statements(node: Node) -> Vec<Node> {
    children(node).into_iter().filter(Node::is_named).collect()
}

/// A statement without its redirections.
pub fn bare(node: Node) -> Node {
    let body = node.child_by_field_name("body");
    body.filter(|_| node.kind() == "redirected_statement")
        .unwrap_or(node)
}

/// Whether `set -e` ends the shell when `node` fails. It does not on the left of `&&`.
pub fn is_fatal(node: Node) -> bool {
    let piped = |node: &Node| bare(*node).kind() == "pipeline";
    let mut first = node;
    while let Some(part) = bare(first).child(0).filter(|_| piped(&first)) {
        first = part;
    }
    bare(node).kind() == "command" || piped(&node) && bare(first).kind() != "list"
}

/// Whether the right of an `||` ends the shell with a failure.
pub fn keeps_failure(right: Node, line: &str) -> bool {
    let last = match right.kind() {
        "compound_statement" => statements(right).pop().unwrap_or(right),
        _ => right,
    };
    let text = source(last, line);
    let status = text
        .strip_prefix("exit ")
        .and_then(|status| status.parse::<u8>().ok());
    let only_exit = source(right, line).matches("exit").count() == 1;
    only_exit && status.is_some_and(|status| status != 0)
        || last == right && matches!(text, "exit" | "exit $?")
}

pub fn apply(redirect: Node, line: &str, step: &mut Step) {
    if redirect.kind() != "file_redirect" {
        return;
    }
    let descriptor = redirect
        .child_by_field_name("descriptor")
        .map(|node| source(node, line));
    let operator = children(redirect).into_iter().find(|node| !node.is_named());
    let mut cursor = redirect.walk();
    let targets = redirect.children_by_field_name("destination", &mut cursor);
    let mut targets = targets.map(|node| words::unquoted(node, line));
    match (operator.map_or("", |node| node.kind()), targets.next()) {
        ("<", target) => step.input = target,
        (">&", Some(target)) if matches!(target.as_str(), "1" | "2") => {}
        (_, target) => {
            step.redirected |= matches!(descriptor, None | Some("1"));
            step.outputs.extend(target);
        }
    }
    // In `a >file b`, the grammar gives `b` to the redirection.
    step.words.extend(targets);
}
