//! What the hooks tell a model, from `plugin/driving-notes.md`.

const PAGE: &str = include_str!("../../../plugin/driving-notes.md");

/// Returns the note under the heading `name`, with each `{key}` replaced by its value.
pub fn text(name: &str, values: &[(&str, &str)]) -> String {
    let mut sections = PAGE.split("\n## ").flat_map(|part| part.split_once('\n'));
    let (_, note) = sections
        .find(|(heading, _)| *heading == name)
        .expect("the page has every note that the code names");
    // One pass, so that a value which holds braces stays as it is.
    let filled = lazy_regex::regex_replace_all!(r"\{(\w+)\}", note.trim(), |_, key: &str| {
        let value = values.iter().find(|(name, _)| *name == key);
        value.expect("a note is given all its values").1
    });
    filled.into_owned()
}

/// Returns a note whose only value is a run's id.
pub fn about(run: &str, name: &str) -> String {
    text(name, &[("run", run)])
}
