//! Tells a test from any other fenced code, by the path comment on its first line.

use lazy_regex::regex;

use crate::model::claim::TestFile;

/// The path that a comment names, in any language's comment syntax.
pub fn path_comment(line: &str) -> Option<&str> {
    let comment = regex!(
        r#"(?xi)^\s*
        (?: \#+ | //[/!]? | --+ | /\*+ | ;+ | %+ | <!-- | \(\* | \{- | ' | !\s | rem\s | <\?php\s+// ) \s*
        (?: (?:new\s+|test\s+)? (?:file(?:\s?name|\s?path)?|path|test) \s*:\s* | (?:append|add)\s+to:?\s+ )?
        [`"]? (?<path> [^\s`"!] [^`"]*? \.[a-z][a-z0-9]{0,9} ) [`"]?
        (?: \s+ [(\[] .* | \s+ (?:[–—]|--?\s|\#|//) .* | [:,]\s.* )?
        \s* (?: \*/ | --> | \*\) | -\} )? \s*$"#
    );
    let then_words = regex!(r"^\s*(?:#|//|--)\s*(?<path>[^\s!]\S*/\S+\.[a-z]+) ");
    let found = then_words
        .captures(line)
        .or_else(|| comment.captures(line))?;
    let path = found.name("path")?.as_str();
    // "# Fails because of src/pager.py" is a sentence; "# tests/my pager.py" is a path.
    let first_word = path.split(' ').next()?;
    let folder_has_space = path
        .split_once('/')
        .is_some_and(|(top, _)| top.split(' ').count() == 2);
    let is_path =
        first_word == path || first_word.contains('/') || (folder_has_space && names_a_test(path));
    (is_path && !path.contains("://")).then_some(path)
}

pub fn from_fence(lines: &[&str]) -> Option<TestFile> {
    let start = lines.iter().position(|line| !line.trim().is_empty())?;
    let lines = &lines[start..];
    // Some languages claim the first line for themselves.
    let comment = usize::from(lines[0].starts_with("#!") || lines[0].trim() == "<?php");
    let path = path_comment(lines.get(comment)?)?;
    let body = lines[comment + 1..].join("\n");
    let is_test = !body.trim().is_empty() && (names_a_test(path) || declares_a_test(&body));
    is_test.then(|| TestFile {
        path: path.to_owned(),
        code: format!("{}\n", lines.join("\n").trim_end()),
    })
}

fn names_a_test(path: &str) -> bool {
    let word = regex!(
        r"(?:^|[/_. -])(?i:tests?|specs?|repro|e2e)(?:[/_. -]|[A-Z0-9])|[a-z0-9](?:Tests?|Spec)[./]|\.(?:t|bats)$"
    );
    word.is_match(path)
}

fn declares_a_test(code: &str) -> bool {
    let declaration = regex!(
        r#"(?mx) ^\s* (?:
            \#\[ (?:[a-z_]+::)* (?:test|rstest|cfg\(test\)) | (?:async\s+)? def\s+test | func\s+Test
          | (?:it|test|describe|Deno\.test) (?:\.[a-z]+)? [\s(]+ ["'`] | @[Tt]est | \[(?:Test|Fact|Theory)
          | TEST(?:_[A-Z]+)?\( )
        | ^assert[\s(_.!]"#
    );
    declaration.is_match(code)
}

/// The name of the first test that `code` declares.
pub fn first_test_name(code: &str) -> Option<&str> {
    let name = regex!(
        r#"(?mx) (?:def|func|function|void)\s+ ([Tt]est[A-Za-z0-9_]*)
        | test\]\s* (?:async\s+)? fn\s+ ([A-Za-z0-9_]+)
        | ^\s* (?:it|test) [\s(]+ ["'`] ([^"'`\n]+)"#
    );
    let found = name.captures(code)?;
    found
        .iter()
        .skip(1)
        .flatten()
        .next()
        .map(|name| name.as_str())
}
