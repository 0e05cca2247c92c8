//! Fits a model's test into a commit's files. There may be several ways, to be tried in order.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::output::pattern;
use super::runner::{Pick, Tests, crate_root, name_pattern};
use super::scratch::{Layout, inside_path};
use super::source::{Source, descendants, reindent};
use crate::model::claim::TestFile;
use crate::syntax::{Language, is_test_path};
use crate::sys::repo_path::{file_name, join, parent};
use crate::sys::text::{decode, one_line, shorten, size};

const MAX_CODE: usize = 256 << 10;
/// Keeps a Rust test's names apart from its file's, and lets cargo run it alone.
const MODULE: &str = "gainsay_proof";

/// A test whose path is known to stay inside the copy.
#[derive(Debug, Clone)]
pub struct Snippet {
    pub path: String,
    pub code: String,
    pub names: Vec<String>,
    is_script: bool,
}

impl Snippet {
    pub fn new(test: &TestFile) -> Result<Self, String> {
        let Some(path) = inside_path(&test.path) else {
            let path = one_line(&shorten(&test.path, 100));
            return Err(format!(
                "the test's path, {path}, is not inside the project"
            ));
        };
        if test.code.len() > MAX_CODE {
            return Err(format!("the test is over the limit of {}", size(MAX_CODE)));
        }
        let mut code = decode(test.code.as_bytes());
        let language = Language::of(&path);
        // The path comment may be in another language's style. Its line stays, so numbers hold.
        let first = code.lines().next().unwrap_or_default();
        if language.is_some() && is_heading(first, &path) {
            code.replace_range(..first.len(), "");
        }
        if language == Some(Language::Python) {
            code = reindent(&code, "");
        }
        let source = Source::parse(&path, &code);
        let names: Vec<String> = source.iter().flat_map(Source::test_names).collect();
        let is_script = names.is_empty() && source.as_ref().is_some_and(Source::ends_in_action);
        drop(source);
        Ok(Self {
            path,
            code,
            names,
            is_script,
        })
    }

    /// The code without its path comment, which whoever keeps the test may drop.
    fn body(&self) -> &str {
        let below = self
            .code
            .split_once('\n')
            .filter(|(first, _)| is_heading(first, &self.path));
        below.map_or(&*self.code, |(_, rest)| rest).trim()
    }

    /// The rest of a file that may hold this test, if there is any besides a path comment.
    pub fn taken_out_of(&self, file: &str) -> Option<String> {
        let rest = file.replacen(self.body(), "", 1);
        let is_spare = |line: &str| line.trim().is_empty() || is_heading(line, &self.path);
        (!rest.lines().all(is_spare)).then_some(rest)
    }

    /// The user has kept it as a regression test, or the change came with it.
    fn is_in(&self, file: &str) -> bool {
        file.contains(self.body()) && (!self.names.is_empty() || self.taken_out_of(file).is_none())
    }
}

/// Whether `line` is a comment that names the file.
fn is_heading(line: &str, path: &str) -> bool {
    let mut marks = ["#", "//", "--"].iter();
    marks.any(|mark| line.trim_start().starts_with(mark)) && line.contains(file_name(path))
}

#[derive(Debug, Clone)]
pub struct Placement {
    /// Each path with its whole new text.
    pub files: Vec<(String, String)>,
    pub tests: Tests,
    /// What the test's file held before it, if anything.
    pub joins: Option<String>,
}

/// The ways to put the test into `layout`. `newer` is head's version of its file, when this is
/// base: the test may lean on imports and helpers that the change added there.
pub fn placements(
    snippet: &Snippet,
    layout: &Layout,
    newer: Option<&str>,
) -> Result<Vec<Placement>> {
    let own = layout.text(&snippet.path)?;
    let mut ways = own
        .as_deref()
        .map(|host| appended(snippet, host))
        .unwrap_or_default();
    if is_test_path(&snippet.path) && newer != own.as_deref() {
        ways.extend(newer.into_iter().flat_map(|host| appended(snippet, host)));
    }
    let language = Language::of(&snippet.path);
    let stands_alone = match language {
        Some(Language::Go) => GO_PACKAGE.is_match(&snippet.code),
        Some(Language::JavaScript) => ["import ", "require("]
            .iter()
            .any(|w| snippet.code.contains(w)),
        _ => false,
    };
    if own.is_none() {
        ways.push(new_file(snippet, &snippet.path, layout)?);
    } else if stands_alone {
        // Its own imports would clash with the file's.
        let beside = join(
            parent(&snippet.path),
            &format!("gainsay_{}", file_name(&snippet.path)),
        );
        ways.push(new_file(snippet, &beside, layout)?);
    }
    Ok(ways)
}

fn new_file(snippet: &Snippet, path: &str, layout: &Layout) -> Result<Placement> {
    let mut files = vec![(path.to_owned(), snippet.code.clone())];
    let mut pick = Pick::File;
    // Cargo builds a file that is no target of its own only once a module declares it.
    if Language::of(path) == Some(Language::Rust)
        && let Some(root) = crate_root(layout, path)?
    {
        let inner = path.strip_prefix(&join(parent(&root), "")).unwrap_or(path);
        let text = layout.text(&root)?.unwrap_or_default();
        let declaration =
            format!("#[cfg(test)] #[allow(warnings)] #[path = {inner:?}] mod {MODULE};");
        files.push((root, format!("{text}\n{declaration}\n")));
        pick = Pick::Module(MODULE);
    }
    let tests = Tests {
        path: path.to_owned(),
        pick,
        first_line: 1,
        is_script: snippet.is_script,
    };
    Ok(Placement {
        files,
        tests,
        joins: None,
    })
}

fn appended(snippet: &Snippet, host: &str) -> Vec<Placement> {
    let code = &snippet.code;
    let by_name = || {
        if snippet.names.is_empty() {
            Pick::File
        } else {
            Pick::Named(snippet.names.clone())
        }
    };
    let insert = |text: &str, at: usize, code: &str, pick: Pick| {
        let (before, after) = text.split_at(at);
        let tests = Tests {
            path: snippet.path.clone(),
            pick,
            first_line: before.matches('\n').count() + 2,
            is_script: snippet.is_script,
        };
        let files = vec![(snippet.path.clone(), format!("{before}\n{code}\n{after}"))];
        Placement {
            files,
            tests,
            joins: Some(host.to_owned()),
        }
    };
    if snippet.is_in(host) {
        let tests = Tests {
            path: snippet.path.clone(),
            pick: by_name(),
            first_line: 1,
            is_script: snippet.is_script,
        };
        return vec![Placement {
            files: vec![(snippet.path.clone(), host.to_owned())],
            tests,
            joins: None,
        }];
    }
    let Some(source) = Source::parse(&snippet.path, host) else {
        return vec![insert(host, host.len(), code, Pick::File)];
    };
    match source.language {
        Language::Rust => {
            let wrapped =
                format!("#[cfg(test)] #[allow(warnings)] mod {MODULE} {{{code}\nuse super::*; }}");
            let places = std::iter::once(host.len()).chain(end_of_test_module(&source));
            places
                .map(|at| insert(host, at, &wrapped, Pick::Module(MODULE)))
                .collect()
        }
        Language::Python => match end_of_test_class(&source).filter(|_| is_method(code)) {
            Some((at, indent)) => vec![insert(host, at, &reindent(code, indent), by_name())],
            None => vec![insert(host, before_main_guard(&source), code, by_name())],
        },
        Language::Go if GO_PACKAGE.is_match(code) => Vec::new(),
        Language::Go => {
            let (host, code) = hoist_go_imports(host, snippet);
            vec![insert(&host, host.len(), &code, by_name())]
        }
        Language::JavaScript => {
            let places = std::iter::once(host.len()).chain(end_of_describe(&source));
            // Where its titles would pick the file's tests too, those are run first and set aside.
            let filter = name_pattern(&snippet.names).and_then(|filter| Regex::new(&filter).ok());
            let shared = filter.is_some_and(|filter| {
                source
                    .test_names()
                    .iter()
                    .any(|title| filter.is_match(title))
            });
            let pick = if shared { Pick::File } else { by_name() };
            places
                .map(|at| insert(host, at, code, pick.clone()))
                .collect()
        }
    }
}

/// Just inside the last inline test module, where its helpers are in scope.
fn end_of_test_module(source: &Source) -> Option<usize> {
    let mut modules = source
        .top_level()
        .into_iter()
        .rev()
        .filter(|n| n.kind() == "mod_item");
    let module = modules.find(|module| source.attributes(*module).contains("test"))?;
    before_brace(source, module.child_by_field_name("body")?)
}

fn end_of_describe(source: &Source) -> Option<usize> {
    let mut statements = source.top_level().into_iter().rev();
    let block = statements.find(|node| source.of(*node).starts_with("describe"))?;
    before_brace(
        source,
        descendants(block)
            .into_iter()
            .find(|n| n.kind() == "statement_block")?,
    )
}

fn before_brace(source: &Source, block: tree_sitter::Node) -> Option<usize> {
    source
        .of(block)
        .ends_with('}')
        .then(|| block.end_byte() - 1)
}

fn is_method(code: &str) -> bool {
    static METHOD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^(async )?def test\w*\(\s*self\b"));
    METHOD.is_match(code)
}

/// Where the last class with tests ends, and how its methods are indented.
fn end_of_test_class<'a>(source: &Source<'a>) -> Option<(usize, &'a str)> {
    let classes = source
        .top_level()
        .into_iter()
        .map(|n| n.child_by_field_name("definition").unwrap_or(n));
    let mut classes = classes
        .rev()
        .filter(|node| node.kind() == "class_definition");
    let has_tests = |class: &_| {
        descendants(*class)
            .into_iter()
            .any(|n| source.test_name(n).is_some())
    };
    let body = classes.find(has_tests)?.child_by_field_name("body")?;
    let indent = source
        .text
        .get(body.start_byte() - body.start_position().column..body.start_byte())?;
    Some((body.end_byte(), indent))
}

fn before_main_guard(source: &Source) -> usize {
    let mut statements = source.top_level().into_iter().rev();
    let guard = statements.find(|node| source.of(*node).starts_with("if __name__"));
    guard.map_or(source.text.len(), |node| node.start_byte())
}

static GO_PACKAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^package\s+\w+"));

/// Go wants imports first, and each once. Returns the host with the new ones, and the test without.
fn hoist_go_imports(host: &str, snippet: &Snippet) -> (String, String) {
    let imports = |text| {
        let source = Source::parse(&snippet.path, text)?;
        let specs = source
            .nodes()
            .into_iter()
            .filter(|n| n.kind() == "import_spec");
        let declarations = source
            .top_level()
            .into_iter()
            .filter(|n| n.kind() == "import_declaration");
        let end = declarations.map(|node| node.end_byte()).max().unwrap_or(0);
        Some((specs.map(|node| source.of(node)).collect::<Vec<_>>(), end))
    };
    let (present, _) = imports(host).unwrap_or_default();
    let (wanted, end) = imports(&snippet.code).unwrap_or_default();
    let missing = wanted.iter().filter(|spec| !present.contains(spec));
    let added: String = missing.flat_map(|spec| ["; import ", spec]).collect();
    let (clause, rest) = host.split_at(GO_PACKAGE.find(host).map_or(0, |found| found.end()));
    (
        format!("{clause}{added}{rest}"),
        snippet.code[end..].to_owned(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn placed(path: &str, host: &str, code: &str) -> String {
        let test = TestFile {
            path: path.to_owned(),
            code: code.to_owned(),
        };
        appended(&Snippet::new(&test).unwrap(), host)
            .remove(0)
            .files
            .remove(0)
            .1
    }

    #[test]
    fn a_method_joins_the_last_test_class_however_it_was_indented() {
        let host = "class T(TestCase):\n\tdef test_a(self): pass\n\nif __name__ == '__main__':\n\tmain()\n";
        for code in [
            "def test_b(self): pass",
            "# t.py\r\n    def test_b(self): pass\r\n",
        ] {
            let text = placed("t.py", host, code);
            let at = |wanted| text.find(wanted).unwrap();
            assert!(at("\tdef test_a") < at("\n\tdef test_b") && at("test_b") < at("if __name__"));
        }
    }

    #[test]
    fn go_imports_move_up_and_are_not_repeated() {
        let code = "import (\n\"strings\"\n\"testing\"\n)\nfunc TestB(t *testing.T) {}";
        let text = placed("a_test.go", "package a\nimport \"testing\"\n", code);
        assert!(text.starts_with("package a; import \"strings\"\nimport \"testing\"\n"));
        assert_eq!(text.matches("\"testing\"").count(), 1);
    }

    #[test]
    fn a_method_keeps_the_text_of_its_strings() {
        let host = "class T(TestCase):\n  def test_a(self): pass\n";
        for code in [
            "def test_b(self):\n    f(\"\"\"a\nb\n     c\"\"\")\n",
            "    def test_b(self):\n        f(\"\"\"a\nb\n     c\"\"\")\n",
        ] {
            let text = placed("t.py", host, code);
            assert!(
                text.contains("\n  def test_b(self):\n      f(\"\"\"a\nb\n     c\"\"\")"),
                "{text}"
            );
        }
    }
}
