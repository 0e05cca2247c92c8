//! Makes a package of the project's own that was installed as a copy, and not as a link, resolve to
//! the reviewed code.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::packages;
use crate::prove::installed::Tools;
use crate::prove::scratch::{Item, Layout};
use crate::prove::stale::site_packages;
use crate::prove::workbench::Workbench;
use crate::syntax::{FileKind, file_kind};
use crate::sys::repo_path::{file_name, join, parent};

/// `tree` is the folder that will hold `layout`.
pub fn point_at_copy(
    workbench: &mut Workbench,
    layout: &Layout,
    tree: &Path,
    tools: &mut Tools,
) -> Result<()> {
    if tools.env.contains_key("PYTHONPATH") {
        point_python(layout, tree, tools);
    }
    point_node(workbench, layout, tree, tools)
}

/// Puts on `PYTHONPATH` each subproject that has a top-level module in `site-packages` too.
fn point_python(layout: &Layout, tree: &Path, tools: &mut Tools) {
    let mut stores = site_packages(tools.path.iter());
    stores.extend(
        tools
            .readable
            .iter()
            .filter(|path| path.ends_with("site-packages"))
            .cloned(),
    );
    let mut roots: Vec<PathBuf> = Vec::new();
    for path in layout.paths().filter(|path| path.ends_with(".py")) {
        let module = path.strip_suffix("/__init__.py").unwrap_or(path);
        let root = parent(module);
        let project = match file_name(root) {
            "src" | "lib" => parent(root),
            _ => root,
        };
        let mut manifests = ["pyproject.toml", "setup.py", "setup.cfg"].iter();
        if manifests.any(|name| layout.has(&join(project, name)))
            && file_kind(path) == FileKind::Source
            && stores
                .iter()
                .any(|store| can_stand_in(layout, module, store))
            && !roots.contains(&tree.join(root))
        {
            roots.push(tree.join(root));
        }
    }
    if let Some(search) = tools.env.get_mut("PYTHONPATH") {
        for root in roots {
            *search += &format!(":{}", root.to_string_lossy());
        }
    }
}

/// Returns true if `module` is installed in `store`, with no compiled part that the sources lack.
fn can_stand_in(layout: &Layout, module: &str, store: &Path) -> bool {
    let installed = store.join(file_name(module));
    let mut entries = installed.read_dir().into_iter().flatten().flatten();
    installed.exists()
        && entries.all(|entry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            !name.ends_with(".so") || layout.has(&join(module, &name))
        })
}

/// Turns each lent package that the project has under the same name into a link to the project's,
/// unless every package that depends on it asks for a release from the registry.
fn point_node(
    workbench: &mut Workbench,
    layout: &Layout,
    tree: &Path,
    tools: &mut Tools,
) -> Result<()> {
    if tools.borrowed.items().is_empty() {
        return Ok(());
    }
    let packages = packages::all(workbench, layout)?;
    for user in packages.iter() {
        for package in packages.iter().filter(|package| !package.name.is_empty()) {
            let Some(wanted) = user.asks_for(&package.name) else {
                continue;
            };
            let is_local = ["file:", "link:", "workspace:", "portal:", ".", "*"]
                .iter()
                .any(|start| wanted.starts_with(start));
            let version = package.manifest["version"].as_str();
            if !is_local && version != Some(wanted.trim_start_matches(['^', '~'])) {
                continue;
            }
            let manifest = join(&user.folder, "package.json");
            let mut places = crate::sys::repo_path::folders_above(&manifest)
                .map(|folder| join(folder, &format!("node_modules/{}", package.name)));
            if let Some(place) = places.find(|place| tools.borrowed.has(place)) {
                tools
                    .borrowed
                    .put(&place, Item::link(&tree.join(&package.folder)));
            }
        }
    }
    Ok(())
}
