//! Spots a test that reads the code's text. Any edit to that text can turn it green, so seeing it
//! pass shows nothing.

use lazy_regex::{regex, regex_is_match};

use super::sides::Sides;
use crate::syntax::{FileKind, file_kind};
use crate::sys::repo_path::file_name;

pub fn reads_source(test: &str, sides: &Sides) -> bool {
    if regex_is_match!(
        r"getsource|open\(\w+\.__file__|\(\w+\.__file__\)\.read",
        test
    ) {
        return true;
    }
    // A test may write a file of its own that has the name of one of the project's.
    if regex_is_match!(r"(?i)tmp|temp_?(dir|file|orary)|mkdtemp", test)
        || regex_is_match!(r"\b(exec|eval|compile|runIn\w+Context|Function)\(", test)
    {
        return false;
    }
    let reading = regex!(
        r"(?i)(?:\bopen\(|read_?(?:text|bytes|file|to_string|string|lines)|File\.read|include_(?:str|bytes)|\bgrep\b).*|.*\)\.read"
    );
    let mut named = Vec::new();
    for call in reading.find_iter(test) {
        let names = regex!(r"[\w.-]+\.\w+").find_iter(call.as_str());
        named.extend(names.map(|name| name.as_str()));
    }
    let mut paths = sides.head.paths();
    !named.is_empty()
        && paths.any(|path| named.contains(&file_name(path)) && file_kind(path) == FileKind::Source)
}
