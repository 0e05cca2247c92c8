//! Spots a test that fails whatever the code does, such as one that ends in `assert False`.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::Test;
use super::names::is_matcher;
use super::shapes::{is_literal, is_member, is_name, is_statement};
use crate::prove::output::pattern;
use crate::prove::source::descendants;

static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(raise|throw)\b|^(panic|unreachable|todo|unimplemented)[!(]|^((assert|expect|pytest|self|t)\.)?fail\(|^t\.(Fatal|Error|Fail)\w*\(",
        r"|^((std::)?process(::|\.)|os\.|sys\.)?_?([eE]xit\([1-9]|abort\()",
        r"|^(assert|assert!|assert\.ok|self\.assertTrue)[ (]+(false|False|0)\s*(,|\)|;|$)",
    ))
});

impl Test<'_> {
    pub(super) fn is_doomed(&self) -> bool {
        let mut nodes = self.nodes.iter();
        nodes.any(|node| self.always_fails(*node) && self.always_reached(*node))
    }

    fn always_fails(&self, node: Node) -> bool {
        if !is_statement(node) {
            return false;
        }
        let text = self.source.of(node);
        if FAILURE.is_match(text) {
            return true;
        }
        let claim = node
            .named_child(0)
            .filter(|_| node.kind() == "assert_statement")
            .unwrap_or(node);
        // `assert True` and `expect(1).toBe(1)` are how people end a test that must only not crash.
        let literals: Vec<&str> = descendants(claim)
            .into_iter()
            .filter(|n| is_literal(*n))
            .map(|n| self.source.of(n))
            .collect();
        let plainly_true = match literals[..] {
            [first, second, ..] if first == second => true,
            [first, ..] => {
                first.eq_ignore_ascii_case("true") && !text.to_lowercase().contains("false")
            }
            [] => false,
        };
        self.is_assertion(node)
            && self.is_constant(claim)
            && !plainly_true
            && !self.is_precondition(node)
    }

    /// A check on the test's own input, with the real work still to come.
    fn is_precondition(&self, assertion: Node) -> bool {
        let on_input =
            |part: &Node| is_name(*part) && self.constants.contains(self.source.of(*part));
        let mut later =
            std::iter::successors(assertion.next_named_sibling(), Node::next_named_sibling);
        descendants(assertion).iter().any(on_input) && later.any(|next| !self.is_constant(next))
    }

    fn is_constant(&self, node: Node) -> bool {
        descendants(node).into_iter().all(|part| {
            let name = self.source.of(part);
            if !is_name(part) {
                part.kind() != "this"
            } else if is_member(part) {
                is_matcher(name)
            } else {
                self.constants.contains(name) || self.harness.contains(name)
            }
        })
    }

    /// Whether every run of some test gets to `node`.
    fn always_reached(&self, node: Node) -> bool {
        static WAY_OUT: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"\breturn\b|recover\(|should_panic|xfail"));
        let mut start = 0;
        let mut below = node;
        while let Some(above) = below.parent() {
            let straight = match above.kind() {
                "function_definition" | "function_item" | "function_declaration" => {
                    start = above.prev_named_sibling().filter(|n| n.kind() == "attribute_item").unwrap_or(above).start_byte();
                    self.source.test_name(above).is_some()
                }
                "call_expression" => {
                    start = start.max(above.start_byte());
                    self.source.test_name(above).is_some() || self.source.field(above, "function") == "describe"
                }
                "arrow_function" | "function_expression" => above.parent().is_some_and(|n| n.kind() == "arguments"),
                "if_statement" | "if_expression" => above.child_by_field_name("condition").is_some_and(|c| self.is_constant(c)),
                kind => "block statement_block statement_list expression_statement arguments module program source_file class_definition decorated_definition mod_item declaration_list".split(' ').any(|plain| plain == kind),
            };
            if !straight {
                return false;
            }
            below = above;
        }
        !WAY_OUT.is_match(self.code.get(start..node.start_byte()).unwrap_or_default())
    }
}
