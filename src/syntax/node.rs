//! A syntax node together with its text, and the few ways we move around a tree.

use std::ops::Range;

use tree_sitter::Node;

/// Finding a parent costs a descent from the root, so absurd nesting is not climbed to its top.
const MAX_CLIMB: usize = 200;

#[derive(Clone, Copy)]
pub struct At<'a> {
    pub node: Node<'a>,
    pub file: &'a str,
}

impl PartialEq for At<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
    }
}

impl<'a> At<'a> {
    pub fn new(node: Node<'a>, file: &'a str) -> Self {
        Self { node, file }
    }

    fn to(self, node: Node<'a>) -> Self {
        Self { node, ..self }
    }

    pub fn kind(self) -> &'a str {
        self.node.kind()
    }

    pub fn bytes(self) -> Range<usize> {
        self.node.byte_range()
    }

    pub fn text(self) -> &'a str {
        self.file.get(self.bytes()).unwrap_or_default()
    }

    /// A string literal's text without its quotes.
    pub fn unquoted(self) -> &'a str {
        self.text().trim_matches(['"', '\'', '`'])
    }

    pub fn first_line(self) -> u32 {
        self.node.start_position().row as u32 + 1
    }

    pub fn last_line(self) -> u32 {
        let end = self.node.end_position();
        (end.row as u32 + u32::from(end.column > 0)).max(self.first_line())
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.node
            .child_by_field_name(name)
            .map(|node| self.to(node))
    }

    pub fn fields(self, name: &str) -> Vec<Self> {
        let mut cursor = self.node.walk();
        let nodes = self.node.children_by_field_name(name, &mut cursor);
        nodes
            .filter(Node::is_named)
            .map(|node| self.to(node))
            .collect()
    }

    /// Whether `child` is in the field `name`.
    pub fn holds(self, name: &str, child: Self) -> bool {
        self.fields(name).contains(&child)
    }

    pub fn children(self) -> Vec<Self> {
        let mut cursor = self.node.walk();
        self.node
            .named_children(&mut cursor)
            .map(|node| self.to(node))
            .collect()
    }

    pub fn child_of_kind(self, kind: &str) -> Option<Self> {
        self.children()
            .into_iter()
            .find(|child| child.kind() == kind)
    }

    pub fn parent(self) -> Option<Self> {
        self.node.parent().map(|node| self.to(node))
    }

    pub fn previous(self) -> Option<Self> {
        self.node.prev_sibling().map(|node| self.to(node))
    }

    /// From the parent outwards.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |at| at.parent()).take(MAX_CLIMB)
    }

    pub fn inside(self, kinds: &[&str]) -> Option<Self> {
        self.ancestors().find(|at| kinds.contains(&at.kind()))
    }

    /// Climbs out of the destructuring `patterns` around this node, and gives the outermost of
    /// them with its parent. A pattern's type, default value or guard is not part of it.
    pub fn out_of(self, patterns: &[&str]) -> Option<(Self, Self)> {
        let mut child = self;
        for parent in self.ancestors() {
            let beside = || {
                ["type", "right", "condition"]
                    .iter()
                    .any(|f| parent.holds(f, child))
            };
            if !patterns.contains(&parent.kind()) || beside() {
                return Some((child, parent));
            }
            child = parent;
        }
        None
    }

    /// Visits this node and those under it in order, with their depth, without recursion. `visit`
    /// says whether to go inside.
    pub fn walk(self, mut visit: impl FnMut(Self, usize) -> bool) {
        let mut cursor = self.node.walk();
        let mut depth = 0;
        loop {
            if visit(self.to(cursor.node()), depth) && cursor.goto_first_child() {
                depth += 1;
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return;
                }
                depth -= 1;
            }
        }
    }
}
