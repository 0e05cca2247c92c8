//! Imports point down the table in `docs/architecture.md`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

fn sources(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| {
        if path.is_dir() {
            sources(&path)
        } else {
            vec![path]
        }
    });
    files
        .filter(|path| path.extension().is_some_and(|ending| ending == "rs"))
        .collect()
}

#[test]
fn imports_point_down() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| Layer"));
    let quoted = Regex::new(r"`(\w+)`").unwrap();
    let mut depth = BTreeMap::new();
    for (row, line) in table.take_while(|line| line.starts_with('|')).enumerate() {
        depth.extend(
            quoted
                .captures_iter(line)
                .map(|name| (name[1].to_owned(), row)),
        );
    }

    let import = Regex::new(r"(?m)^use crate::(\{[^;]*\}|\w+)|\bcrate::(\w+)::").unwrap();
    let mut upward = Vec::new();
    for entry in fs::read_dir(root.join("src")).unwrap().flatten() {
        let module = entry.file_name().into_string().unwrap();
        if ["bin", "lib.rs"].contains(&&*module) {
            continue;
        }
        let own = depth
            .get(&module)
            .unwrap_or_else(|| panic!("{module} is not in the table"));
        for file in sources(&entry.path()) {
            let text = fs::read_to_string(&file).unwrap();
            let words = import
                .find_iter(&text)
                .flat_map(|m| m.as_str().split(|c: char| !c.is_alphanumeric()));
            let above = words.filter(|word| depth.get(*word).is_some_and(|other| other < own));
            upward.extend(above.map(|word| format!("{} uses {word}", file.display())));
        }
    }
    assert_eq!(upward, [] as [String; 0]);
}
