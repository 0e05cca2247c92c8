//! Reads a test's source: its language, and the names of the tests in it.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::{Node, Tree};

use super::output::pattern;
use crate::syntax::{Language, parse_tree};

pub fn is_typescript(path: &str) -> bool {
    [".ts", ".mts", ".cts", ".tsx"]
        .iter()
        .any(|end| path.ends_with(end))
}

/// A parsed piece of source.
pub struct Source<'a> {
    pub language: Language,
    pub text: &'a str,
    tree: Tree,
}

impl<'a> Source<'a> {
    pub fn parse(path: &str, text: &'a str) -> Option<Self> {
        let (language, tree) = parse_tree(path, text)?;
        Some(Self {
            language,
            text,
            tree,
        })
    }

    pub fn top_level(&self) -> Vec<Node<'_>> {
        children(self.tree.root_node())
    }

    pub fn nodes(&self) -> Vec<Node<'_>> {
        descendants(self.tree.root_node())
    }

    pub fn of(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    pub fn field(&self, node: Node, name: &str) -> &'a str {
        node.child_by_field_name(name)
            .map_or("", |child| self.of(child))
    }

    /// The attributes written above a Rust item.
    pub fn attributes(&self, item: Node) -> String {
        let above = std::iter::successors(item.prev_named_sibling(), Node::prev_named_sibling);
        let above = above.take_while(|node| node.kind() == "attribute_item" || node.is_extra());
        above
            .filter(|node| !node.is_extra())
            .map(|node| self.of(node))
            .collect()
    }

    /// The name of the test that `node` declares. A JavaScript title may hold placeholders.
    pub fn test_name(&self, node: Node) -> Option<&'a str> {
        static DECLARES: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\w+\.)?(test|it)\b"));
        static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| pattern(r"#\[[\w:]*test"));
        let name = self.field(node, "name");
        let is_test = match (self.language, node.kind()) {
            (Language::Python, "function_definition") => name.starts_with("test"),
            (Language::Rust, "function_item") => ATTRIBUTE.is_match(&self.attributes(node)),
            (Language::Go, "function_declaration") => {
                name != "TestMain"
                    && ["Test", "Example", "Fuzz"]
                        .iter()
                        .any(|p| name.starts_with(p))
            }
            (Language::JavaScript, "call_expression") => {
                let arguments = children(node.child_by_field_name("arguments")?);
                let title = self.of(*arguments.first().filter(|n| n.kind().ends_with("string"))?);
                let declares =
                    arguments.len() > 1 && DECLARES.is_match(self.field(node, "function"));
                return title
                    .get(1..title.len().checked_sub(1)?)
                    .filter(|_| declares);
            }
            _ => false,
        };
        is_test.then_some(name)
    }

    /// Whether it ends by doing something as it loads, and not just by defining something.
    pub fn ends_in_action(&self) -> bool {
        let last = self.top_level().into_iter().rfind(|node| !node.is_extra());
        let acts = |node: Node| match node.kind() {
            "expression_statement" => node
                .named_child(0)
                .is_some_and(|n| !n.kind().contains("assignment")),
            "if_statement" => !self.field(node, "condition").contains("__name__"),
            kind => ["assert_", "for_", "try_", "while_", "with_"]
                .iter()
                .any(|start| kind.starts_with(start)),
        };
        matches!(self.language, Language::Python | Language::JavaScript) && last.is_some_and(acts)
    }

    pub fn test_names(&self) -> Vec<String> {
        let names = self
            .nodes()
            .into_iter()
            .filter_map(|node| self.test_name(node));
        names.map(str::to_owned).collect()
    }
}

pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

/// `node` and the named nodes below it, in source order.
pub fn descendants(node: Node) -> Vec<Node> {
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
    let source = Source::parse("test.py", code);
    let nodes = source.iter().flat_map(Source::nodes);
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

    fn names(path: &str, code: &str) -> Vec<String> {
        Source::parse(path, code).unwrap().test_names()
    }

    #[test]
    fn tests_are_found_and_helpers_are_not() {
        let rust =
            "fn helper() {}\n#[cfg(test)] fn other() {}\n#[tokio::test]\n// why\nasync fn a() {}";
        assert_eq!(names("x.rs", rust), ["a"]);
        let python = "def helper(): pass\nclass T:\n    async def test_a(self): pass\n";
        assert_eq!(names("x.py", python), ["test_a"]);
        let go = "func TestMain(m *testing.M) {}\nfunc TestA(t *testing.T) {}\n";
        assert_eq!(names("x_test.go", go), ["TestA"]);
        let script = "describe('d', () => { it.each([1])('a %i', () => re.test('no')) })";
        assert_eq!(names("x.ts", script), ["a %i"]);
    }
}
