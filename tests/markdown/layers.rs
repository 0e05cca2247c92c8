//! Imports point down the table in `docs/architecture.md`, and go round in no circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use lazy_regex::regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A module's path from the crate's root.
type Module = Vec<String>;

fn sources(dir: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(sources(&path));
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            files.push(path);
        }
    }
    files
}

/// Returns each path that starts with `crate` or `super` in `text`, with braces multiplied out.
fn paths_in(own: &Module, text: &str) -> Vec<Module> {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code = regex!(r"//.*").replace_all(code, "");
    let mut paths = Vec::new();
    for found in regex!(r"\b(?:crate|super)(?:::\w+)*::(?:\{[^;]*\}|\w+)").find_iter(&code) {
        let (mut path, mut open) = (own.clone(), Vec::new());
        for word in regex!(r"\w+|[{},]").find_iter(found.as_str()) {
            match word.as_str() {
                "crate" => path.clear(),
                "super" => drop(path.pop()),
                "{" => open.push(path.len()),
                end @ ("," | "}") => {
                    let stem = *open.last().unwrap();
                    paths.extend((path.len() > stem).then(|| path.clone()));
                    path.truncate(stem);
                    if end == "}" {
                        open.pop();
                        path.truncate(open.last().copied().unwrap_or(0));
                    }
                }
                name => path.push(name.to_owned()),
            }
        }
        paths.extend((!path.is_empty()).then_some(path));
    }
    paths
}

/// Returns every module of the library, and every (importer, imported) pair.
fn imports() -> (BTreeSet<Module>, Vec<(Module, Module)>) {
    let src = Path::new(ROOT).join("src");
    let (mut modules, mut pairs) = (BTreeSet::new(), Vec::new());
    for file in sources(&src) {
        let relative = file.strip_prefix(&src).unwrap().with_extension("");
        let names = relative.iter().map(|name| name.to_str().unwrap());
        let own: Module = names.filter(|n| *n != "mod").map(str::to_owned).collect();
        if !["bin", "lib"].contains(&&*own[0]) {
            let paths = paths_in(&own, &fs::read_to_string(&file).unwrap());
            pairs.extend(paths.into_iter().map(|path| (own.clone(), path)));
            modules.insert(own);
        }
    }
    (modules, pairs)
}

/// Returns the imports among the files and folders directly inside `layer`.
fn imports_inside(layer: &str) -> BTreeSet<(String, String)> {
    let (modules, pairs) = imports();
    let mut inside = BTreeSet::new();
    for (from, to) in pairs {
        if from[0] != layer || to[0] != layer || from.len() < 2 {
            continue;
        }
        let is_module = modules.contains(&to[..2]);
        // What the layer's `mod.rs` exports counts as its own.
        let target = if is_module { &to[1] } else { "mod" };
        if from[1] != target {
            inside.insert((from[1].clone(), target.to_owned()));
        }
    }
    inside
}

/// Returns the imports that lie on a cycle, or between two.
fn cycles(mut edges: BTreeSet<(String, String)>) -> BTreeSet<(String, String)> {
    loop {
        let (importers, imported): (BTreeSet<_>, BTreeSet<_>) = edges.iter().cloned().unzip();
        let before = edges.len();
        edges.retain(|(from, to)| imported.contains(from) && importers.contains(to));
        if edges.len() == before {
            return edges;
        }
    }
}

#[test]
fn imports_point_down() {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| Layer"));
    let mut depth = BTreeMap::new();
    for (row, line) in table.take_while(|line| line.starts_with('|')).enumerate() {
        for name in regex!(r"`(\w+)`").captures_iter(line.split('|').nth(2).unwrap()) {
            depth.insert(name[1].to_owned(), row);
        }
    }
    let (modules, mut pairs) = imports();
    for module in modules {
        assert!(depth.contains_key(&module[0]), "{module:?} has no layer");
    }
    pairs.retain(|(from, to)| depth.get(&to[0]).is_some_and(|row| *row < depth[&from[0]]));
    assert_eq!(pairs, []);
}

#[test]
fn nothing_inside_the_engine_or_the_steps_imports_in_a_circle() {
    for layer in ["run", "steps"] {
        let edges = imports_inside(layer);
        assert!(!edges.is_empty());
        assert_eq!(cycles(edges), BTreeSet::new(), "in {layer}");
    }
}

#[test]
fn no_kind_of_review_imports_another_or_their_list() {
    assert_eq!(imports_inside("kinds"), BTreeSet::new());
}

#[test]
fn a_kinds_rules_do_not_import_its_recipe() {
    let is_rules = |module: &Module| module.get(2).is_some_and(|name| name == "rules");
    let (_, mut pairs) = imports();
    pairs.retain(|(from, to)| is_rules(from) && to[0] == "kinds" && !is_rules(to));
    assert_eq!(pairs, []);
}

#[test]
fn the_checks_see_nested_imports_and_cycles() {
    let own = ["kinds", "deep", "view"].map(str::to_owned).to_vec();
    let text = "use super::super::{a::{b, c}, d};\nlet x = crate::run::e();";
    let paths = Vec::from_iter(paths_in(&own, text).iter().map(|path| path.join("::")));
    assert_eq!(paths, ["kinds::a::b", "kinds::a::c", "kinds::d", "run::e"]);

    let edges = [("a", "b"), ("b", "c"), ("c", "b"), ("c", "d")];
    let edges = edges.map(|(from, to)| (from.to_owned(), to.to_owned()));
    assert_eq!(
        cycles(edges.clone().into()),
        edges[1..3].iter().cloned().collect()
    );
}
