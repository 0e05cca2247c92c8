//! Joins a test to an existing file in a language that we do not parse, by its lines alone.

use lazy_regex::regex;

use super::{Pick, ctest, jvm, ruby, stem};
use crate::sys::repo_path::{file_name, join, parent};
use crate::sys::text::fingerprint;

/// A way to add a test to the file that its path names.
#[derive(Debug)]
pub enum Insertion {
    /// The code goes into this version of the file, at this byte.
    At {
        host: String,
        at: usize,
        code: String,
    },
    /// The code is a whole file, and goes under another path.
    Beside { path: String, code: String },
}

/// How to add `code` to `host`, the text of the file at `path`.
pub fn insertion(path: &str, host: &str, code: &str) -> Insertion {
    if jvm::is_source(path) {
        return into_class(path, host, code);
    }
    if ctest::is_source(path) && regex!(r"(?m)^(int\b[\w ]*)?\bmain\s*\(").is_match(code) {
        let path = join(parent(path), &name_beside(path, code));
        let code = code.to_owned();
        return Insertion::Beside { path, code };
    }
    let inside = ruby::is_source(path).then(|| end_of_ruby_tests(host, code));
    Insertion::At {
        host: host.to_owned(),
        at: inside.flatten().unwrap_or(host.len()),
        code: code.to_owned(),
    }
}

/// A name for a file that holds `code`, beside the one at `path`.
pub fn name_beside(path: &str, code: &str) -> String {
    format!("gainsay_{}_{}", tag(code), file_name(path))
}

/// Tells apart the files of two tests, which a user may both keep.
fn tag(code: &str) -> String {
    fingerprint(&[code])[..4].to_owned()
}

/// How to run `code` alone, once it starts at `first_line` of the file at `path`.
pub fn pick(path: &str, code: &str, first_line: usize) -> Pick {
    let method = regex!(
        r"@(?:\w+\.)*(?:Test|ParameterizedTest|RepeatedTest)\b(?s:.*?)\b(?:void|fun|def)\s+(?:(\w+)|`([^`]+)`)\s*\("
    );
    let mut names = Vec::new();
    for found in method.captures_iter(code) {
        names.extend(found.get(1).or(found.get(2)).map(|n| n.as_str().to_owned()));
    }
    let ruby_test = regex!(r#"(?m)^\s*(def test|(it|its|test|specify|example|scenario)\b)"#);
    if jvm::is_source(path) && !names.is_empty() {
        Pick::Named(names)
    } else if ruby::is_source(path) && ruby_test.is_match(code) {
        Pick::Lines(first_line..=first_line + code.lines().count() - 1)
    } else {
        Pick::File
    }
}

/// Methods go at the end of the file's class, and their imports at its top. A whole class gets a
/// name and a file of its own.
fn into_class(path: &str, host: &str, code: &str) -> Insertion {
    let class = regex!(r"(?m)^(?:(?:public|final|internal|open) )*class (\w+)");
    let package = regex!(r"(?m)^package\s+[\w.]+;?");
    if let Some(found) = class.captures(code) {
        let name = format!("Gainsay{}{}", tag(code), &found[1]);
        let renamed = regex!(r"\w+").replace_all(code, |word: &regex::Captures| {
            if word[0] == found[1] { &name } else { &word[0] }.to_owned()
        });
        let missing = package.find(host).filter(|_| !package.is_match(code));
        let file = file_name(path).replacen(stem(path), &name, 1);
        return Insertion::Beside {
            path: join(parent(path), &file),
            code: format!(
                "{}{renamed}",
                missing.map_or(String::new(), |p| format!("{}\n", p.as_str()))
            ),
        };
    }
    let import = regex!(r"(?m)^\s*import\s.*");
    let mut imports = String::new();
    for line in import.find_iter(code).map(|found| found.as_str().trim()) {
        if !host.lines().any(|own| own.trim() == line) {
            imports += &format!("\n{line}\n");
        }
    }
    let (top, rest) = host.split_at(package.find(host).map_or(0, |found| found.end()));
    let host = format!("{top}{imports}{rest}");
    Insertion::At {
        at: host.rfind('}').unwrap_or(host.len()),
        host,
        code: package
            .replace(&import.replace_all(code, ""), "")
            .into_owned(),
    }
}

/// Where a test without a class or a group of its own goes: before the `end` of the file's last
/// test class, or of its last outermost group.
fn end_of_ruby_tests(host: &str, code: &str) -> Option<usize> {
    if regex!(r"(?m)^(RSpec\.|class |module )").is_match(code) {
        return None;
    }
    let holder = regex!(
        r"(?m)^([ \t]*)(?:class \S+ *< *\S*(?:Test|Spec)|(?:RSpec\.)?(?:describe|feature)\b)"
    );
    let depth = holder
        .captures_iter(host)
        .map(|found| found[1].len())
        .min()?;
    let outermost = holder.captures_iter(host).filter(|f| f[1].len() == depth);
    let last = outermost.last()?;
    let start = last.get(0)?.end();
    let end = host[start..].find(&format!("\n{}end", &last[1]))?;
    Some(start + end + 1)
}
