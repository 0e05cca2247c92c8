//! Fits a model's test into a commit's files. There may be several ways, to be tried in order.

use anyhow::Result;
use lazy_regex::regex;
use regex::Regex;

use super::runner::insertion::{self, Insertion};
use super::runner::{Pick, Registration, Tests, name_pattern, registrations};
use super::scratch::Layout;
use super::source::{self, reindent};
use crate::model::claim::TestFile;
use crate::syntax::{Definition, DefinitionKind, Language, Source, is_test_path};
use crate::sys::repo_path::{file_name, inside, join, parent};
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
        let Some(path) = inside(&test.path) else {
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
        if is_heading(first, &path) {
            code.replace_range(..first.len(), "");
        }
        if language == Some(Language::Python) {
            code = reindent(&code, "");
        }
        let names = source::test_names(&path, &code);
        let is_script = names.is_empty() && source::ends_in_action(&path, &code);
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

    /// How to run it, if `file` holds it already at any indentation: the user has kept it, or the
    /// change came with it.
    fn pick_in(&self, file: &str) -> Option<Pick> {
        let own: Vec<&str> = self.body().lines().map(str::trim).collect();
        let lines: Vec<&str> = file.lines().map(str::trim).collect();
        let at = lines.windows(own.len().max(1)).position(|run| run == own)?;
        match self.pick_from(at + 1) {
            Pick::Lines(_) => Some(Pick::Lines(at + 1..=at + own.len())),
            Pick::File if self.taken_out_of(file).is_some() => None,
            pick => Some(pick),
        }
    }

    /// Whether `file` holds it as it is once kept: formatted, and with its imports elsewhere.
    fn is_reworked_in(&self, file: &str) -> bool {
        let heading = regex!(r"(?m)^\s*(import\s*\([^)]*\)|(import|package)\s.*)");
        let layout = regex!(r#"[\s,;'"()]"#);
        let own = heading.replace_all(self.body(), "");
        let own = layout.replace_all(&own, "");
        matches!(self.pick_from(1), Pick::Named(_)) && layout.replace_all(file, "").contains(&*own)
    }

    /// How to run this test alone, once its code starts at `first_line` of a file.
    fn pick_from(&self, first_line: usize) -> Pick {
        if self.names.is_empty() {
            insertion::pick(&self.path, &self.code, first_line)
        } else {
            Pick::Named(self.names.clone())
        }
    }

    fn tests(&self, path: &str, pick: Pick, first_line: usize) -> Tests {
        Tests {
            first_line,
            is_script: self.is_script,
            ..Tests::existing(path, pick)
        }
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
    /// What picks it also picks tests that the file had before.
    pub shares_pick: bool,
}

/// The ways to put the test into `layout`. `newer` is head's version of its file, when this is
/// base: the test may lean on imports and helpers that the change added there.
pub fn placements(
    snippet: &Snippet,
    layout: &Layout,
    newer: Option<&str>,
) -> Result<Vec<Placement>> {
    let Some(own) = layout.text(&snippet.path)? else {
        let newer = newer.filter(|_| is_test_path(&snippet.path));
        let mut ways = newer.map_or(Vec::new(), |host| appended(snippet, host));
        ways.extend(new_file(snippet, &snippet.path, layout)?);
        return Ok(ways);
    };
    let mut ways = appended(snippet, &own);
    // Second, since the file's test may differ in just what a formatter would change.
    if snippet.pick_in(&own).is_none() && snippet.is_reworked_in(&own) {
        let mut kept = whole_file(snippet, &snippet.path, own.clone());
        kept.tests.pick = snippet.pick_from(1);
        ways.push(kept);
    }
    if let Some(newer) = newer.filter(|newer| *newer != own && is_test_path(&snippet.path)) {
        ways.extend(appended(snippet, newer));
    }
    let stands_alone = match Language::of(&snippet.path) {
        Some(Language::Go) => go_package().is_match(&snippet.code),
        Some(Language::JavaScript) => regex!(r"import |require\(").is_match(&snippet.code),
        _ => false,
    };
    if stands_alone {
        // Its own imports would clash with the file's.
        let name = insertion::name_beside(&snippet.path, &snippet.code);
        ways.extend(new_file(
            snippet,
            &join(parent(&snippet.path), &name),
            layout,
        )?);
    }
    Ok(ways)
}

/// The ways to add the test as the new file `path`. Only cargo must be told of one.
fn new_file(snippet: &Snippet, path: &str, layout: &Layout) -> Result<Vec<Placement>> {
    let registrations = match Language::of(path) {
        Some(Language::Rust) => registrations(layout, path)?,
        _ => vec![Registration::Automatic],
    };
    let mut ways = Vec::new();
    for registration in registrations {
        let mut way = whole_file(snippet, path, snippet.code.clone());
        match registration {
            Registration::Automatic => {}
            Registration::Target(manifest, text) => way.files.push((manifest, text)),
            Registration::Module(root) => {
                let inner = path.strip_prefix(&join(parent(&root), "")).unwrap_or(path);
                let text = layout.text(&root)?.unwrap_or_default();
                let declaration =
                    format!("#[cfg(test)] #[allow(warnings)] #[path = {inner:?}] mod {MODULE};");
                way.files.push((root, format!("{text}\n{declaration}\n")));
                way.tests.pick = Pick::Module(MODULE);
            }
        }
        ways.push(way);
    }
    Ok(ways)
}

fn whole_file(snippet: &Snippet, path: &str, text: String) -> Placement {
    Placement {
        files: vec![(path.to_owned(), text)],
        tests: snippet.tests(path, Pick::File, 1),
        joins: None,
        shares_pick: false,
    }
}

/// The test as `code`, at the byte `at` of `text`, which is `host` or a version of it.
fn inserted(snippet: &Snippet, host: &str, text: &str, at: usize, code: &str) -> Placement {
    let (before, after) = text.split_at(at);
    let first_line = before.matches('\n').count() + 2;
    Placement {
        files: vec![(snippet.path.clone(), format!("{before}\n{code}\n{after}"))],
        tests: snippet.tests(&snippet.path, snippet.pick_from(first_line), first_line),
        joins: Some(host.to_owned()),
        shares_pick: false,
    }
}

/// The ways to add the test to `host`, the text of the file that its path names.
fn appended(snippet: &Snippet, host: &str) -> Vec<Placement> {
    let Snippet { path, code, .. } = snippet;
    if let Some(pick) = snippet.pick_in(host) {
        let mut way = whole_file(snippet, path, host.to_owned());
        way.tests.pick = pick;
        return vec![way];
    }
    let Some(source) = source::parse(path, host) else {
        return vec![match insertion::insertion(path, host, code) {
            Insertion::At {
                host: text,
                at,
                code,
            } => inserted(snippet, host, &text, at, &code),
            Insertion::Beside { path, code } => whole_file(snippet, &path, code),
        }];
    };
    match source.language {
        Language::Rust => into_rust(snippet, &source),
        Language::Python => vec![into_python(snippet, &source)],
        Language::JavaScript => into_javascript(snippet, &source),
        Language::Go if go_package().is_match(code) => Vec::new(),
        Language::Go => {
            let (text, code) = hoist_go_imports(host, code);
            vec![inserted(snippet, host, &text, text.len(), &code)]
        }
    }
}

/// At the end of the file, and then inside its last test module, where its helpers are in scope.
fn into_rust(snippet: &Snippet, source: &Source) -> Vec<Placement> {
    let (host, code) = (source.text(), &snippet.code);
    let wrapped =
        format!("#[cfg(test)] #[allow(warnings)] mod {MODULE} {{{code}\nuse super::*; }}");
    let mut ways = Vec::new();
    for at in end_and_last_block(source, DefinitionKind::Module) {
        let mut way = inserted(snippet, host, host, at, &wrapped);
        way.tests.pick = Pick::Module(MODULE);
        ways.push(way);
    }
    ways
}

/// At the end of the file, and then inside its last `describe`.
fn into_javascript(snippet: &Snippet, source: &Source) -> Vec<Placement> {
    let host = source.text();
    // Where its titles would pick the file's tests too, those are run first and set aside.
    let filter = name_pattern(&snippet.names).and_then(|filter| Regex::new(&filter).ok());
    let shared = filter.is_some_and(|filter| source.tests().any(|t| filter.is_match(&t.name)));
    let mut ways = Vec::new();
    for at in end_and_last_block(source, DefinitionKind::Block) {
        let mut way = inserted(snippet, host, host, at, &snippet.code);
        way.shares_pick = shared;
        ways.push(way);
    }
    ways
}

/// The end of the file, and the closing brace of its last outermost block of tests of this kind.
fn end_and_last_block(source: &Source, kind: DefinitionKind) -> Vec<usize> {
    let blocks = source.definitions().iter().filter(|d| d.kind == kind);
    // A block without a name is a closure, such as the body of another test.
    let last = blocks
        .filter(|block| block.for_tests && !block.name.is_empty())
        .max_by_key(|block| block.bytes.end);
    let mut places = vec![source.text().len()];
    if let Some(Definition { bytes, .. }) = last {
        let brace = source.text()[bytes.clone()].rfind('}');
        places.extend(brace.map(|at| bytes.start + at));
    }
    places
}

/// A method joins the last class with tests. Anything else goes before the `__main__` guard.
fn into_python(snippet: &Snippet, source: &Source) -> Placement {
    let (host, code) = (source.text(), &snippet.code);
    if regex!(r"(?m)^(async )?def test\w*\(\s*self\b").is_match(code)
        && let Some(test) = source.tests().filter(|test| test.owner.is_some()).last()
        && let Some(class) = source.around(test.line).last()
        && let Some(line) = host.lines().nth(test.line as usize - 1)
    {
        let indent = &line[..line.len() - line.trim_start().len()];
        return inserted(
            snippet,
            host,
            host,
            class.bytes.end,
            &reindent(code, indent),
        );
    }
    let guard = regex!(r"(?m)^if __name__").find_iter(host).last();
    inserted(
        snippet,
        host,
        host,
        guard.map_or(host.len(), |g| g.start()),
        code,
    )
}

fn go_package() -> &'static Regex {
    regex!(r"(?m)^package\s+\w+")
}

/// Returns `host` with the test's imports that it lacks, and `code` without any. Go wants imports
/// first, and each once.
fn hoist_go_imports(host: &str, code: &str) -> (String, String) {
    let (present, _) = source::go_imports(host);
    let (wanted, end) = source::go_imports(code);
    let missing = wanted.iter().filter(|spec| !present.contains(spec));
    let added: String = missing.flat_map(|spec| ["; import ", spec]).collect();
    let (clause, rest) = host.split_at(go_package().find(host).map_or(0, |found| found.end()));
    (format!("{clause}{added}{rest}"), code[end..].to_owned())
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
    fn a_kept_test_is_known_after_its_imports_moved_and_it_was_formatted() {
        let test = TestFile {
            path: "a_test.go".to_owned(),
            code: "import (\n\"fmt\"\n)\nfunc TestB(t *testing.T) { fmt.Sprint(1) }".to_owned(),
        };
        let kept = "package a\nimport \"fmt\"\nfunc TestB(t *testing.T) {\n\tfmt.Sprint(1)\n}\n";
        let snippet = Snippet::new(&test).unwrap();
        assert!(snippet.is_reworked_in(kept) && !snippet.is_reworked_in(&kept.replace('1', "2")));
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
