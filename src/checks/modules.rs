//! Which file an import or a qualified name leads to, by each language's own rules.

use std::collections::BTreeMap;

use anyhow::Result;

use super::codebase::Codebase;
use crate::syntax::{Language, Source};
use crate::sys::repo_path::{file_name, folders_above, parent, resolve};

/// Where a module's name leads, seen from the file that we ask about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Leads {
    Here,
    /// To another module of the same project.
    Project,
    /// To a dependency, or to somewhere we cannot follow.
    Outside,
}

pub struct Modules<'a> {
    code: &'a Codebase<'a>,
    /// The name that each `Cargo.toml` and `go.mod` gives to the code under it, by its path.
    packages: BTreeMap<&'a str, String>,
}

impl<'a> Modules<'a> {
    pub fn of(code: &'a Codebase<'a>) -> Result<Self> {
        let is_manifest = |path: &&str| matches!(file_name(path), "Cargo.toml" | "go.mod");
        let mut packages = BTreeMap::new();
        code.read(
            &code.paths().filter(is_manifest).collect::<Vec<_>>(),
            |path, text| {
                packages.extend(package_name(path, &text).map(|name| (path, name)));
            },
        )?;
        Ok(Self { code, packages })
    }

    /// Where `module`, as written in the file `from`, leads in relation to the file `target`.
    pub fn follow(&self, module: &str, from: &str, target: &str) -> Leads {
        let resolved = match Language::of(target) {
            Some(Language::Python) => self.python(module, from, target),
            Some(Language::JavaScript) => javascript(module, from, target),
            Some(Language::Rust) => self.rust(module, from),
            Some(Language::Go) => self.go(module, target),
            None => None,
        };
        match resolved {
            Some(path) if path == module_of(target) => Leads::Here,
            Some(_) => Leads::Project,
            None => Leads::Outside,
        }
    }

    /// [`Modules::follow`] for what stands before a name, which the file's imports may abbreviate.
    pub fn follow_qualifier(&self, qualifier: &str, from: (&str, &Source), target: &str) -> Leads {
        let (path, source) = from;
        let language = source.language;
        // In Rust a path ends in `::`, and anything else is a value.
        if language == Language::Rust && !qualifier.ends_with("::") {
            return Leads::Outside;
        }
        let qualifier = qualifier.trim_end_matches("::");
        let first = qualifier
            .split(language.separator())
            .next()
            .unwrap_or_default();
        let rest = &qualifier[first.len()..];
        let module = match source.import_called(first) {
            // A variable may have taken the module's name.
            Some(_)
                if source
                    .mentions(first)
                    .iter()
                    .any(|mention| mention.shadowed)
                    && language != Language::Rust =>
            {
                None
            }
            Some(import) => match (&import.name, language) {
                (None, Language::Python | Language::Rust) => {
                    Some(format!("{}{rest}", import.module))
                }
                (Some(name), Language::Python | Language::Rust) => {
                    let joined = import.module.is_empty() || import.module.ends_with('.');
                    Some(format!(
                        "{}{}{name}{rest}",
                        import.module,
                        if joined { "" } else { language.separator() }
                    ))
                }
                (None, _) if rest.is_empty() => Some(import.module.clone()),
                _ => None,
            },
            None => (language == Language::Rust).then(|| qualifier.to_owned()),
        };
        module.map_or(Leads::Outside, |module| self.follow(&module, path, target))
    }

    fn python(&self, module: &str, from: &str, target: &str) -> Option<String> {
        let absolute = module.trim_start_matches('.');
        let path = absolute.replace('.', "/");
        if let Some(ups) = (module.len() - absolute.len()).checked_sub(1) {
            return Some(resolve(
                parent(from),
                &format!("{}{path}", "../".repeat(ups)),
            ));
        }
        // Imports start at a folder above the target that is not itself a package.
        let top = absolute.split('.').next()?;
        let target_module = module_of(target);
        let root = folders_above(target).find(|root| {
            let below = target_module
                .strip_prefix(root)
                .unwrap_or_default()
                .trim_start_matches('/');
            below.split('/').next() == Some(top) && !self.code.has(&resolve(root, "__init__.py"))
        })?;
        // A script's own folder comes first, and a loose file is not on the path of distant ones.
        let beside = resolve(parent(from), top);
        let hidden = parent(from) != root
            && self.code.has(&format!("{beside}.py"))
            && !self.code.has(&resolve(parent(from), "__init__.py"));
        let near = target_module != resolve(root, top)
            || target.ends_with("__init__.py")
            || from.starts_with(root)
            || matches!(root, "src" | "lib");
        (near && !hidden).then(|| resolve(root, &path))
    }

    fn rust(&self, module: &str, from: &str) -> Option<String> {
        let (first, rest) = module.split_once("::").unwrap_or((module, ""));
        let own = module_of(from);
        let start = match first {
            "crate" => folders_above(from)
                .find(|folder| file_name(folder) == "src")?
                .to_owned(),
            "self" => own,
            "super" => parent(&own).to_owned(),
            "" | "Self" | "std" | "core" | "alloc" => return None,
            _ => self
                .rust_child(&own, first)
                .or_else(|| self.rust_crate(first))?,
        };
        let steps: Vec<&str> = rest
            .split("::")
            .map(|step| if step == "super" { ".." } else { step })
            .collect();
        Some(resolve(&start, &steps.join("/")))
    }

    fn rust_child(&self, parent: &str, name: &str) -> Option<String> {
        let child = resolve(parent, name);
        (self.code.has(&format!("{child}.rs")) || self.code.has(&format!("{child}/mod.rs")))
            .then_some(child)
    }

    fn rust_crate(&self, name: &str) -> Option<String> {
        let (manifest, _) = self
            .packages
            .iter()
            .find(|(path, package)| path.ends_with(".toml") && *package == name)?;
        Some(resolve(parent(manifest), "src"))
    }

    fn go(&self, module: &str, target: &str) -> Option<String> {
        let named = |root| Some((root, self.packages.get(resolve(root, "go.mod").as_str())?));
        let (root, name) = folders_above(target).find_map(named)?;
        let below = module
            .strip_prefix(name)
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some(resolve(root, below))
    }
}

fn javascript(module: &str, from: &str, target: &str) -> Option<String> {
    let path = if module.starts_with('.') {
        resolve(parent(from), module)
    } else {
        // The usual aliases for a project's `src` folder.
        let below = module.strip_prefix("@/").or(module.strip_prefix("~/"))?;
        let root = folders_above(target).find(|folder| file_name(folder) == "src")?;
        from.starts_with(parent(root))
            .then(|| resolve(root, below))?
    };
    let has_extension = Language::of(&path) == Some(Language::JavaScript);
    Some(module_of(&if has_extension { path } else { path + ".js" }))
}

/// The path that stands for the module a file is part of. Files that share it share their names.
pub fn module_of(path: &str) -> String {
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    let stem = stem.strip_suffix(".d").unwrap_or(stem);
    let stands_for_folder = matches!(
        (Language::of(path), file_name(stem)),
        (Some(Language::Go), _)
            | (Some(Language::Python), "__init__")
            | (Some(Language::JavaScript), "index")
            | (Some(Language::Rust), "mod" | "lib" | "main")
    );
    if stands_for_folder {
        parent(path)
    } else {
        stem
    }
    .to_owned()
}

fn package_name(manifest: &str, text: &str) -> Option<String> {
    if manifest.ends_with("go.mod") {
        let name = text.lines().find_map(|line| line.strip_prefix("module"))?;
        return Some(name.split_whitespace().next()?.trim_matches('"').to_owned());
    }
    let table: toml::Table = text.parse().ok()?;
    let name = ["lib", "package"]
        .iter()
        .find_map(|section| table.get(*section)?.get("name")?.as_str())?;
    Some(name.replace('-', "_"))
}
