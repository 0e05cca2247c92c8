//! Reads `Cargo.toml`: which target holds a file, what features it needs, and how to add a file.

use anyhow::Result;
use lazy_regex::regex;
use toml::{Table, Value};

use super::stem;
use crate::prove::scratch::Layout;
use crate::sys::repo_path::{folders_above, join, parent};

pub const MANIFEST: &str = "Cargo.toml";

/// The package around a file. Paths are from its folder.
pub struct Package<'a> {
    layout: &'a Layout,
    pub folder: &'a str,
    /// The file that it was found for.
    pub file: &'a str,
    text: String,
    manifest: Table,
}

/// An edit that makes cargo build a new file.
#[derive(Debug)]
pub enum Registration {
    /// Cargo finds it by itself.
    Automatic,
    /// A new text for the manifest at this path, which lists it as a target.
    Target(String, String),
    /// The crate root that must declare it as a module.
    Module(String),
}

/// The ways to make cargo build a new file at `path`, in the order to try them.
pub fn registrations(layout: &Layout, path: &str) -> Result<Vec<Registration>> {
    let Some(package) = Package::around(layout, path)? else {
        return Ok(vec![Registration::Automatic]);
    };
    let mut ways = Vec::new();
    let declared = package.declared_test(package.file).is_some();
    let could_be_target = parent(package.file) == "tests" && !declared;
    if package.test_target(package.file).is_some() {
        ways.push(Registration::Automatic);
    } else {
        if could_be_target {
            ways.push(package.with_target(&[]));
        }
        ways.extend(package.crate_root().map(Registration::Module));
    }
    let features = package.features_for_tests();
    if could_be_target && !features.is_empty() {
        ways.push(package.with_target(&features));
    }
    if ways.is_empty() {
        ways.push(Registration::Automatic);
    }
    Ok(ways)
}

/// The workspace that `path` is in, else its package.
pub fn workspace<'a>(layout: &Layout, path: &'a str) -> Result<Option<&'a str>> {
    let folders = layout.folders_with(path, &[MANIFEST]);
    for folder in &folders {
        let manifest = layout.text(&join(folder, MANIFEST))?.unwrap_or_default();
        if manifest.contains("[workspace") {
            return Ok(Some(folder));
        }
    }
    Ok(folders.first().copied())
}

impl<'a> Package<'a> {
    pub fn around(layout: &'a Layout, path: &'a str) -> Result<Option<Self>> {
        let Some(&folder) = layout.folders_with(path, &[MANIFEST]).first() else {
            return Ok(None);
        };
        let text = layout.text(&join(folder, MANIFEST))?.unwrap_or_default();
        Ok(Some(Self {
            layout,
            folder,
            file: path.strip_prefix(&join(folder, "")).unwrap_or(path),
            manifest: text.parse().unwrap_or_default(),
            text,
        }))
    }

    /// Whether the manifest only lists a workspace's members.
    pub fn is_virtual(&self) -> bool {
        self.manifest.contains_key("workspace") && !self.manifest.contains_key("package")
    }

    pub fn has(&self, path: &str) -> bool {
        self.layout.has(&join(self.folder, path))
    }

    pub fn library(&self) -> Option<&str> {
        let declared = self.manifest.get("lib").and_then(|lib| string(lib, "path"));
        Some(declared.unwrap_or("src/lib.rs")).filter(|path| self.has(path))
    }

    fn targets(&self, kind: &str) -> &[Value] {
        let list = self.manifest.get(kind).and_then(Value::as_array);
        list.map_or(&[], Vec::as_slice)
    }

    /// The file that a `[[test]]` starts from.
    fn root_of(&self, target: &Value) -> String {
        let name = string(target, "name").unwrap_or_default();
        let in_folder = format!("tests/{name}/main.rs");
        match string(target, "path") {
            Some(path) => path.trim_start_matches("./").to_owned(),
            None if self.has(&in_folder) => in_folder,
            None => format!("tests/{name}.rs"),
        }
    }

    fn declared_test(&self, root: &str) -> Option<&Value> {
        let mut targets = self.targets("test").iter();
        targets.find(|target| self.root_of(target) == root)
    }

    /// The name of the test target that starts from the file `root`.
    fn test_target(&self, root: &str) -> Option<String> {
        if let Some(target) = self.declared_test(root) {
            return string(target, "name").map(str::to_owned);
        }
        let file = root.strip_prefix("tests/")?;
        let name = file.strip_suffix("/main.rs").or(file.strip_suffix(".rs"))?;
        let automatic = self.manifest.get("package")?.get("autotests");
        let found = !name.contains('/') && automatic.and_then(Value::as_bool) != Some(false);
        found.then(|| name.to_owned())
    }

    /// The root of the test target that the file is, or is a module of.
    fn test_root(&self) -> Option<String> {
        if self.test_target(self.file).is_some() {
            return Some(self.file.to_owned());
        }
        // A target with its own `main` would not run a `#[test]`.
        let mut roots = Vec::new();
        for target in self.targets("test") {
            if target.get("harness").and_then(Value::as_bool) != Some(false) {
                roots.push(self.root_of(target));
            }
        }
        for folder in folders_above(self.file).filter(|folder| !folder.is_empty()) {
            let main = join(folder, "main.rs");
            if self.has(&main) && self.test_target(&main).is_some() {
                return Some(main);
            }
            let mut beside: Vec<&String> = roots.iter().filter(|r| parent(r) == folder).collect();
            beside.sort_by_key(|root| !self.declares_module(root));
            if let Some(root) = beside.first().filter(|_| !folder.starts_with("src")) {
                return Some((*root).clone());
            }
        }
        None
    }

    /// Whether the crate root has a `mod` that leads to the file.
    fn declares_module(&self, root: &str) -> bool {
        let inner = self.file.strip_prefix(&join(parent(root), ""));
        let inner = inner.unwrap_or_default();
        let module = stem(inner.split('/').next().unwrap_or_default());
        let text = self.text_of(root);
        text.contains(&format!("mod {module};")) || text.contains(&format!("{inner:?}"))
    }

    fn text_of(&self, path: &str) -> String {
        let text = self.layout.text(&join(self.folder, path));
        text.ok().flatten().unwrap_or_default()
    }

    /// The name of the test target that holds the file.
    pub fn holding_test(&self) -> Option<String> {
        self.test_target(&self.test_root()?)
    }

    /// The root, from the top of the copy, of the crate that the file lies in.
    fn crate_root(&self) -> Option<String> {
        let mut roots = self.library().into_iter().chain(["src/main.rs"]);
        let holds = |root: &&str| self.has(root) && self.file.starts_with(&join(parent(root), ""));
        let root = self.test_root().or(roots.find(holds).map(str::to_owned))?;
        Some(join(self.folder, &root))
    }

    /// The features without which cargo would refuse the file's target, or leave the file out.
    pub fn features_needed(&self) -> Vec<String> {
        let mut features = Vec::new();
        let root = self.test_root();
        if let Some(root) = &root {
            features.extend(self.declared_test(root).into_iter().flat_map(required));
        } else if self.file.starts_with("src/bin/") || self.file == "src/main.rs" {
            features.extend(self.targets("bin").iter().flat_map(required));
        }
        let whole_file = regex!(r"(?m)^#!\[cfg\((.*)");
        for file in root.as_deref().into_iter().chain([self.file]) {
            for found in whole_file.captures_iter(&self.text_of(file)) {
                features.extend(features_in(&found[1]));
            }
        }
        features.extend(self.features_of_modules());
        features.sort();
        features.dedup();
        features
    }

    /// The features that the `mod` declarations on the way to the file are conditional on.
    fn features_of_modules(&self) -> Vec<String> {
        let declaration =
            regex!(r"#\[cfg\((.*)\)\]\s*(?:(?:#\[|//).*\s*)*(?:pub(?:\(.*\))? )?mod (\w+);");
        let mut features = Vec::new();
        let mut module = self.file.trim_end_matches("/mod.rs");
        while module.contains('/') {
            let folder = parent(module);
            for holder in ["/lib.rs", "/main.rs", "/mod.rs", ".rs"] {
                let text = self.text_of(&format!("{folder}{holder}"));
                for found in declaration.captures_iter(&text) {
                    if &found[2] == stem(module) {
                        features.extend(features_in(&found[1]));
                    }
                }
            }
            module = folder;
        }
        features
    }

    /// What a new test may need beyond the default: the features that the package's own tests
    /// require, or if they require none, all that it has.
    fn features_for_tests(&self) -> Vec<String> {
        let mut features: Vec<String> = self.targets("test").iter().flat_map(required).collect();
        if features.is_empty() {
            let all = self.manifest.get("features").and_then(Value::as_table);
            features.extend(all.into_iter().flat_map(Table::keys).cloned());
        }
        features.retain(|feature| feature != "default");
        features.sort();
        features.dedup();
        features
    }

    fn with_target(&self, features: &[String]) -> Registration {
        let mut target = Table::new();
        target.insert("name".into(), stem(self.file).into());
        target.insert("path".into(), self.file.into());
        target.insert("required-features".into(), features.to_vec().into());
        let text = format!("{}\n[[test]]\n{target}", self.text);
        Registration::Target(join(self.folder, MANIFEST), text)
    }
}

fn string<'a>(table: &'a Value, key: &str) -> Option<&'a str> {
    table.get(key)?.as_str()
}

fn required(target: &Value) -> Vec<String> {
    let list = target.get("required-features").and_then(Value::as_array);
    let names = list.into_iter().flatten().filter_map(Value::as_str);
    names.map(str::to_owned).collect()
}

/// The features that a `cfg` condition asks for. One that negates anything is left as it is.
fn features_in(condition: &str) -> Vec<String> {
    let named = regex!(r#"\bfeature\s*=\s*"([\w-]+)""#).captures_iter(condition);
    let wanted = named.filter(|_| !condition.contains("not("));
    wanted.map(|found| found[1].to_owned()).collect()
}
