//! Chesterton's Fence: code stays until its reason can be stated and nothing relies on it.

use std::collections::BTreeSet;

use lazy_regex::regex;

use super::splice;
use crate::contract::fields::says_none;
use crate::contract::records::choice;
use crate::model::claim::DropReason;
use crate::review::edit::Splice;
use crate::syntax::{Source, is_word_at};

/// Returns the stated reason for existing. `unknown` is the form's way to give none, and `unused`
/// is not why code is there.
pub fn stated_reason(words: Option<&str>) -> Result<&str, (DropReason, String)> {
    let is_no_reason = |words: &str| {
        choice(words, &[("unknown", ()), ("unused", ())]).is_some()
            || says_none(words)
            || !words.contains(char::is_alphanumeric)
    };
    match words {
        None => Err((
            DropReason::Malformed,
            "no reason for its existing is stated; add `Existed for:`".to_owned(),
        )),
        Some(words) if is_no_reason(words) => Err((
            DropReason::Refuted,
            "its reason for existing is not known, so it stays".to_owned(),
        )),
        Some(words) => Ok(words),
    }
}

/// [`splice::apply`] for text.
pub fn edited(path: &str, text: &str, edits: &[Splice]) -> Option<String> {
    let bytes = splice::apply(path, text.as_bytes(), edits)?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The names that other code can no longer refer to once `edits` are made to this file.
pub fn names_lost(path: &str, before: &str, edits: &[Splice]) -> BTreeSet<String> {
    let after = edited(path, before, edits);
    let kept = defined(path, after.as_deref().unwrap_or_default());
    let lost = defined(path, before)
        .into_iter()
        .filter(|name| !kept.contains(name));
    let module = after.is_none().then(|| splice::stem(path).to_owned());
    lost.map(|(_, name)| name).chain(module).collect()
}

/// Each name with the type that owns it.
fn defined(path: &str, text: &str) -> BTreeSet<(Option<String>, String)> {
    // With no parser: a name after a defining word or before an argument list and a body, and a
    // constant in capitals.
    let likely = regex!(
        r"(?xm) \b (?:def|defp|function|fun|func|fn|sub|class|struct|enum|interface|module|define) [\ \t]+ (?:self\.)? (\w+)
              | ^ [\w\ \t<>\[\],.:*&]*? \b(\w+) [\ \t]* \( [^;(){}]* \) [\w\s,]* \{
              | ^ [\w\ \t<>\[\]*]*? \b([A-Z][A-Z0-9_]+) [\ \t]* = [^=~]"
    );
    const KEYWORDS: [&str; 7] = [
        "if", "for", "foreach", "while", "switch", "catch", "function",
    ];
    if let Some(source) = Source::parse(path, text) {
        let nameable = source.definitions().iter().filter(|d| d.is_nameable());
        return nameable
            .map(|d| (d.owner.clone(), d.name.clone()))
            .collect();
    }
    let names = likely
        .captures_iter(text)
        .filter_map(|c| c.iter().skip(1).flatten().next());
    let names = names
        .map(|name| name.as_str())
        .filter(|name| !KEYWORDS.contains(name));
    names.map(|name| (None, name.to_owned())).collect()
}

/// An import that the edits remove although the file still uses it.
pub fn import_still_used(path: &str, before: &str, edits: &[Splice]) -> Option<String> {
    let after = Source::parse(path, edited(path, before, edits)?)?;
    let before = Source::parse(path, before)?;
    let is_stranded = |name: &&String| {
        let mentions = after.mentions(name);
        let mut own = mentions
            .iter()
            .filter(|m| !m.shadowed && m.role.qualifier().is_none());
        after.import_called(name).is_none()
            && !after.definitions().iter().any(|d| d.name == **name)
            && own.any(|mention| mention.role.refers())
    };
    let mut imported = before.imports().iter().filter_map(|i| i.local.as_ref());
    imported.find(is_stranded).cloned()
}

/// The names that the file imports no longer, and which others may have imported from it.
pub fn imports_lost(path: &str, before: &str, edits: &[Splice]) -> BTreeSet<String> {
    let imported = |text: &str| {
        let source = Source::parse(path, text);
        let imports = source.iter().flat_map(|source| source.imports());
        BTreeSet::from_iter(imports.filter_map(|import| import.local.clone()))
    };
    let after = edited(path, before, edits).unwrap_or_default();
    let mut lost = &imported(before) - &imported(&after);
    for (_, name) in defined(path, &after) {
        lost.remove(&name);
    }
    lost
}

/// Whether `user` gets `name` from the module at `path`, by importing or by qualifying it.
pub fn takes_from(user: &Source, name: &str, path: &str) -> bool {
    let module = match splice::stem(path) {
        "__init__" | "mod" | "index" => path.rsplit('/').nth(1).unwrap_or_default(),
        "lib" => "crate",
        stem => stem,
    };
    let is_module = |written: &str| match written.contains('/') {
        true => splice::stem(written) == module,
        false => written.rsplit(['.', ':']).next() == Some(module),
    };
    let mut imports = user.imports().iter();
    imports.any(|import| import.name.as_deref() == Some(name) && is_module(&import.module))
        || (user.mentions(name).iter()).any(|m| m.role.qualifier().is_some_and(is_module))
}

/// The edit whose own new code uses `name`.
pub fn used_by_new_code<'a>(name: &str, edits: &'a [Splice]) -> Option<&'a Splice> {
    let uses = |line: &String| {
        let mut places = line.match_indices(name).map(|(at, _)| at..at + name.len());
        places.any(|place| is_word_at(line, &place))
    };
    edits.iter().find(|edit| edit.replacement.iter().any(uses))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_that_give_no_reason_are_no_reason() {
        for words in ["?", "Unknown, probably old", "**Unused.**", "none"] {
            assert!(stated_reason(Some(words)).is_err(), "{words}");
        }
        for words in [
            "v1 URLs",
            "Unused since 3f2a; it parsed v1 URLs",
            "None checks for py2",
        ] {
            assert_eq!(stated_reason(Some(words)), Ok(words));
        }
    }

    #[test]
    fn names_are_found_in_languages_with_no_parser() {
        let text = "static int add(int a) {\n  if (a) {\n  }\n}\nbuild() {\n}\ndef self.old\nend\n";
        let names = Vec::from_iter(defined("a.unknown", text).into_iter().map(|(_, name)| name));
        assert_eq!(names, ["add", "build", "old"]);
        let text = "MAX = 3\n  static final int LEAST = 1;\nif LIMIT == 2\n";
        let names = Vec::from_iter(defined("a.unknown", text).into_iter().map(|(_, name)| name));
        assert_eq!(names, ["LEAST", "MAX"]);
    }

    #[test]
    fn a_reason_may_begin_with_the_word_unknown() {
        assert!(stated_reason(Some("unknown keys in old files crashed the parser")).is_ok());
        assert!(stated_reason(Some("Unknown; blame says nothing")).is_err());
    }
}
