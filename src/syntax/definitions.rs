//! The definitions in a file, with their spans and what holds them.

use std::ops::{Range, RangeInclusive};

use serde::Serialize;

use super::node::At;
use super::{Import, Language, Source};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DefinitionKind {
    Function,
    Type,
    /// A constant, a variable or an enum's variant.
    Value,
    Module,
    Macro,
    /// A test function, or a call such as `it("…", …)`, whose title is its name.
    Test,
    /// Holds other definitions and defines no name: an `impl` block, a closure, a `describe`.
    Block,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Definition {
    /// Empty for a function without one.
    pub name: String,
    pub kind: DefinitionKind,
    /// With its attributes and decorators.
    pub lines: RangeInclusive<u32>,
    pub bytes: Range<usize>,
    /// The line its name is on.
    pub line: u32,
    /// The type that it is a member of.
    pub owner: Option<String>,
    /// Whether a member of this name may also come from a base class or a trait.
    pub may_inherit: bool,
    /// Inside a function, so nothing outside can refer to it.
    pub local: bool,
    /// A test, or something that exists only when tests are built.
    pub for_tests: bool,
    /// Whether its span is the body of one function.
    pub callable: bool,
}

impl Definition {
    /// Whether code outside it can refer to it by name.
    pub fn is_nameable(&self) -> bool {
        let named = !matches!(self.kind, DefinitionKind::Test | DefinitionKind::Block);
        named && !self.local && self.name != "_"
    }

    /// `Owner.name`, or the name alone.
    pub fn full_name(&self, separator: &str) -> String {
        match &self.owner {
            Some(owner) => format!("{owner}{separator}{}", self.name),
            None => self.name.clone(),
        }
    }
}

/// What one node says about itself. The walk adds what depends on the nodes around it.
pub(super) struct Declared {
    pub definitions: Vec<Definition>,
    /// The type whose members are defined inside this node.
    pub owns: Option<String>,
}

impl Declared {
    pub fn new(at: At, kind: DefinitionKind, names: &[At]) -> Self {
        let define = |name: &At| Definition {
            name: name.unquoted().to_owned(),
            line: name.first_line(),
            ..unnamed(at, kind)
        };
        let owns = names.first().filter(|_| kind == DefinitionKind::Type);
        Self {
            definitions: names.iter().map(define).collect(),
            owns: owns.map(|name| name.text().to_owned()),
        }
    }

    /// A definition whose name is the node's `name` field.
    pub fn named(at: At, kind: DefinitionKind) -> Option<Self> {
        Some(Self::new(at, kind, &[at.field("name")?]))
    }

    pub fn block(at: At) -> Self {
        Self {
            definitions: vec![unnamed(at, DefinitionKind::Block)],
            owns: None,
        }
    }

    pub fn closure(at: At) -> Self {
        Self::block(at).with(|closure| closure.callable = true)
    }

    pub fn with(mut self, adjust: impl Fn(&mut Definition)) -> Self {
        self.definitions.iter_mut().for_each(adjust);
        self
    }
}

fn unnamed(at: At, kind: DefinitionKind) -> Definition {
    Definition {
        name: String::new(),
        kind,
        lines: at.first_line()..=at.last_line(),
        bytes: at.bytes(),
        line: at.first_line(),
        owner: None,
        may_inherit: false,
        local: false,
        for_tests: kind == DefinitionKind::Test,
        callable: matches!(
            kind,
            DefinitionKind::Function | DefinitionKind::Macro | DefinitionKind::Test
        ),
    }
}

#[derive(Default)]
pub(super) struct Outline {
    definitions: Vec<Definition>,
    imports: Vec<Import>,
}

/// What a definition passes on to those inside it.
#[derive(Clone, Default)]
struct Holder {
    depth: usize,
    owner: Option<String>,
    may_inherit: bool,
    local: bool,
    for_tests: bool,
}

impl Holder {
    /// Python knows a test by its name alone, and outside test files `test_connection` is none.
    fn unmark_test(&self, definition: &mut Definition) {
        let in_test_class = self
            .owner
            .as_ref()
            .is_some_and(|name| name.contains("Test"));
        if definition.kind == DefinitionKind::Test && !in_test_class {
            definition.kind = DefinitionKind::Function;
            definition.for_tests = false;
        }
    }

    /// Completes `declared`, which is inside this holder, and returns the holder that it is.
    fn adopt(&self, declared: &mut Declared, depth: usize) -> Self {
        for definition in &mut declared.definitions {
            definition.owner = definition.owner.take().or_else(|| self.owner.clone());
            definition.may_inherit |= self.may_inherit;
            definition.local |= self.local;
            definition.for_tests |= self.for_tests;
        }
        let any = |has: fn(&Definition) -> bool| declared.definitions.iter().any(has);
        Self {
            depth,
            owner: declared.owns.take(),
            may_inherit: any(|d| d.may_inherit && !d.callable),
            local: any(|d| d.local || d.callable || d.kind == DefinitionKind::Value),
            for_tests: any(|d| d.for_tests),
        }
    }
}

impl Source {
    /// In the order they start, so a holder comes before what it holds.
    pub fn definitions(&self) -> &[Definition] {
        &self.outline().definitions
    }

    pub fn imports(&self) -> &[Import] {
        &self.outline().imports
    }

    pub fn tests(&self) -> impl Iterator<Item = &Definition> {
        self.definitions()
            .iter()
            .filter(|d| d.kind == DefinitionKind::Test)
    }

    /// The definitions that span `line`, innermost first.
    pub fn around(&self, line: u32) -> impl Iterator<Item = &Definition> {
        self.definitions()
            .iter()
            .rev()
            .filter(move |d| d.lines.contains(&line))
    }

    /// Whether `line` is in a test, or in code that only tests are built with.
    pub fn is_test_line(&self, line: u32) -> bool {
        self.around(line).any(|definition| definition.for_tests)
    }

    fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| {
            let grammar = self.language.grammar();
            let mut outline = Outline::default();
            let mut holders: Vec<Holder> = Vec::new();
            self.root().walk(|at, depth| {
                if !at.node.is_named() {
                    return false;
                }
                while holders.pop_if(|holder| holder.depth >= depth).is_some() {}
                grammar.imports(at, &mut outline.imports);
                if let Some(mut declared) = grammar.definition(at) {
                    let outer = holders.last().cloned().unwrap_or_default();
                    if self.language == Language::Python && !self.in_test_file {
                        declared = declared.with(|d| outer.unmark_test(d));
                    }
                    holders.push(outer.adopt(&mut declared, depth));
                    outline.definitions.append(&mut declared.definitions);
                }
                depth < MAX_DEPTH
            });
            outline
        })
    }
}

/// Nothing written by hand nests deeper, and each step up from a node costs its depth.
const MAX_DEPTH: usize = 400;
