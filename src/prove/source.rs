//! Reads what placing a test needs to know of its code.

use std::collections::HashSet;

use tree_sitter::Node;

use crate::syntax::{Language, Source, parse_tree};

/// Parses code that holds tests. Python's are known by name only in a file named as a test's.
pub fn parse(path: &str, code: &str) -> Option<Source> {
    Source::parse(&format!("tests/{path}"), code)
}

/// The names of the tests in `code`. A JavaScript title may hold placeholders.
pub fn test_names(path: &str, code: &str) -> Vec<String> {
    let source = parse(path, code);
    let tests = source.iter().flat_map(Source::tests);
    tests.map(|test| test.name.clone()).collect()
}

/// Whether `code` ends by doing something as it loads, and not just by defining something.
pub fn ends_in_action(path: &str, code: &str) -> bool {
    let Some((Language::Python | Language::JavaScript, tree)) = parse_tree(path, code) else {
        return false;
    };
    let statements = children(tree.root_node());
    let Some(last) = statements.iter().rfind(|node| !node.is_extra()) else {
        return false;
    };
    match last.kind() {
        "expression_statement" => last
            .named_child(0)
            .is_some_and(|inner| !inner.kind().contains("assignment")),
        "if_statement" => !code[last.byte_range()].starts_with("if __name__"),
        kind => ["assert_", "for_", "try_", "while_", "with_"]
            .iter()
            .any(|start| kind.starts_with(start)),
    }
}

/// What Go `code` imports, each as it is written, and the byte at which its imports end.
pub fn go_imports(code: &str) -> (Vec<&str>, usize) {
    let (mut specs, mut end) = (Vec::new(), 0);
    if let Some((_, tree)) = parse_tree("x.go", code) {
        for node in descendants(tree.root_node()) {
            match node.kind() {
                "import_spec" => specs.push(&code[node.byte_range()]),
                "import_declaration" => end = node.end_byte(),
                _ => {}
            }
        }
    }
    (specs, end)
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

/// `node` and the named nodes below it, in source order.
fn descendants(node: Node) -> Vec<Node> {
    let (mut found, mut pending) = (Vec::new(), vec![node]);
    while let Some(node) = pending.pop() {
        found.push(node);
        pending.extend(children(node).into_iter().rev());
    }
    found
}

/// Python `code` with `indent` in place of the indentation that its lines share. Comments may be
/// indented less, and lines inside a string stay as they are.
pub fn reindent(code: &str, indent: &str) -> String {
    let parsed = parse_tree("test.py", code);
    let nodes = parsed
        .iter()
        .flat_map(|(_, tree)| descendants(tree.root_node()));
    let quoted: HashSet<usize> = nodes
        .filter(|node| node.kind() == "string")
        .flat_map(|node| node.start_position().row + 1..=node.end_position().row)
        .collect();
    let depth = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let significant = |(row, line): &(usize, &str)| {
        !quoted.contains(row) && !line.trim().is_empty() && !line.trim_start().starts_with('#')
    };
    let lines = code.lines().enumerate();
    let shared = lines
        .clone()
        .filter(significant)
        .map(|(_, line)| depth(line))
        .min()
        .unwrap_or(0);
    lines
        .flat_map(|(row, line)| {
            if quoted.contains(&row) {
                ["", line, "\n"]
            } else {
                [indent, &line[depth(line).min(shared)..], "\n"]
            }
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_found_and_helpers_are_not() {
        let rust =
            "fn helper() {}\n#[cfg(test)] fn other() {}\n#[tokio::test]\n// why\nasync fn a() {}";
        assert_eq!(test_names("x.rs", rust), ["a"]);
        let python = "def helper(): pass\nclass TestA:\n    async def test_a(self): pass\n";
        assert_eq!(test_names("x.py", python), ["test_a"]);
        let go = "func TestMain(m *testing.M) {}\nfunc TestA(t *testing.T) {}\n";
        assert_eq!(test_names("x_test.go", go), ["TestA"]);
        let script = "describe('d', () => { it.each([1])('a %i', () => re.test('no')) })";
        assert_eq!(test_names("x.ts", script), ["a %i"]);
    }
}
