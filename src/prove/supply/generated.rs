//! Finds the generated modules and compiled extensions whose sources differ from what they were
//! made from, and the project's own way to make each again.

use std::io::Read;
use std::path::Path;

use anyhow::Result;
use lazy_regex::{regex, regex_captures, regex_is_match};

use super::builds::Build;
use super::ignored::{File, Ignored, is_compiled, is_static_manifest, shadows_source};
use super::{is_within, packages};
use crate::prove::scratch::Layout;
use crate::prove::sides::stem;
use crate::prove::workbench::Workbench;
use crate::sys::fs;
use crate::sys::repo_path::{file_name, join, parent};

/// The builds that bring the ignored files up to date with `layout`. A file that nothing can build
/// is noted as stale.
pub fn builds(workbench: &mut Workbench, layout: &Layout, ignored: &Ignored) -> Result<Vec<Build>> {
    let mut builds: Vec<Build> = Vec::new();
    if ignored.files.is_empty() {
        return Ok(builds);
    }
    let mut inputs = Vec::from_iter(layout.paths());
    inputs.retain(|path| is_native(path) || is_a_schema(path));
    let rules = make_rules(layout)?;
    for file in &ignored.files {
        let is_built_as_a_package =
            file.is_output && !is_compiled(&file.path) && !file.path.contains("gen");
        if is_built_as_a_package || layout.has(&file.path) || shadows_source(layout, &file.path) {
            continue;
        }
        let rule = rules.iter().find(|rule| rule.target == file.path);
        let mut sources = match rule {
            Some(rule) => rule.sources.clone(),
            None => sources_of(&file.path, &inputs, layout),
        };
        sources.extend(named_in_header(&workbench.repo.root, file, layout));
        if !workbench.is_outdated(layout, &sources)? {
            if workbench.is_any_newer(&sources, file.written) {
                workbench.supply.dated.insert(file.path.clone());
            }
            continue;
        }
        let found = match rule {
            Some(rule) => Some(make(&rule.folder, &file.path)?),
            None => recipe(workbench, layout, file, &sources[0])?,
        };
        let Some((folder, command)) = found else {
            workbench.supply.stale.insert(file.path.clone());
            continue;
        };
        let build = Build {
            manifest: match file.path.ends_with(".so") || is_static_manifest(&file.path) {
                true => join(&folder, "setup.py"),
                false => file.path.clone(),
            },
            outputs: vec![file.path.clone()],
            folder,
            command,
        };
        build.add_to(&mut builds);
    }
    Ok(builds)
}

fn is_native(path: &str) -> bool {
    regex_is_match!(r"\.(c|cc|cpp|h|hpp|pyx|pxd|rs)$", path)
}

/// Returns true for a file that code is commonly generated from.
fn is_a_schema(path: &str) -> bool {
    regex_is_match!(
        r"\.(proto|thrift|graphql|prisma|fbs|g4|peg(js|gy)|jison|ui|po|json|ya?ml|toml|csv|txt|in)$",
        path
    )
}

/// The tracked files that `path` is likely to be made from.
fn sources_of(path: &str, inputs: &[&str], layout: &Layout) -> Vec<String> {
    let mut sources = Vec::new();
    if is_compiled(path) && !path.ends_with(".mo") {
        let manifests = ["setup.py", "pyproject.toml", "binding.gyp", "Rakefile"];
        let project = layout.folders_with(path, &manifests).first().copied();
        for input in inputs {
            if is_native(input) && is_within(input, project.unwrap_or("")) {
                sources.push((*input).to_owned());
            }
        }
        return sources;
    }
    if is_static_manifest(path) {
        let assets = layout
            .paths()
            .filter(|path| regex_is_match!(r"(^|/)static/", path));
        return assets.map(str::to_owned).collect();
    }
    let own = stem(path);
    for input in inputs.iter().filter(|input| is_a_schema(input)) {
        // `api.proto` gives `api_pb2.py`. A format that holds plain data must lie beside its output.
        let rest = own.strip_prefix(stem(input));
        let is_near = parent(input) == parent(path)
            || !regex_is_match!(r"\.(json|ya?ml|toml|csv|txt|po)$", input);
        let is_client = input.ends_with(".prisma") && path.contains("prisma/");
        if is_client
            || (is_near && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '-'])))
        {
            sources.push((*input).to_owned());
        }
    }
    sources
}

/// The tracked files that a generated file's opening comment names, as in "generated from api.yml".
fn named_in_header(root: &Path, file: &File, layout: &Layout) -> Vec<String> {
    const HEADER: u64 = 500;
    let mut opening = Vec::new();
    if let Ok(source) = std::fs::File::open(root.join(&file.path)) {
        let _ = source.take(HEADER).read_to_end(&mut opening);
    }
    let mut named = Vec::new();
    for line in String::from_utf8_lossy(&opening).lines() {
        if regex_is_match!(r"(?i)generated|source:", line) {
            for name in regex!(r"[\w./-]+\.\w+").find_iter(line) {
                named.extend([
                    name.as_str().to_owned(),
                    join(parent(&file.path), name.as_str()),
                ]);
            }
        }
    }
    named.retain(|path| layout.has(path));
    named
}

/// A rule of a Makefile, with paths from the project's root.
struct Rule {
    folder: String,
    target: String,
    sources: Vec<String>,
}

/// The rules whose target is a plain path and that are made from tracked files.
fn make_rules(layout: &Layout) -> Result<Vec<Rule>> {
    let mut paths = Vec::from_iter(
        layout
            .paths()
            .filter(|path| file_name(path) == "Makefile")
            .map(str::to_owned),
    );
    paths.truncate(100);
    let mut rules = Vec::new();
    for (path, text) in paths.iter().zip(layout.texts(&paths)?) {
        let folder = parent(path);
        for line in text.lines() {
            let Some((_, targets, needs)) = regex_captures!(r"^([\w./ -]+):([\w./ -]+)", line)
            else {
                continue;
            };
            let mut sources =
                Vec::from_iter(needs.split_whitespace().map(|name| join(folder, name)));
            sources.retain(|source| layout.has(source));
            for target in targets.split_whitespace().filter(|_| !sources.is_empty()) {
                rules.push(Rule {
                    folder: folder.to_owned(),
                    target: join(folder, target),
                    sources: sources.clone(),
                });
            }
        }
    }
    Ok(rules)
}

fn make(folder: &str, path: &str) -> Result<(String, String)> {
    let target = path.strip_prefix(&join(folder, "")).unwrap_or(path);
    Ok((
        folder.to_owned(),
        format!("make -- {}", shlex::try_quote(target)?),
    ))
}

/// The folder and the command that write `file` from `source`, if the project has a usual way.
fn recipe(
    workbench: &mut Workbench,
    layout: &Layout,
    file: &File,
    source: &str,
) -> Result<Option<(String, String)>> {
    let path = &file.path;
    if path.ends_with(".so")
        && let Some(folder) = layout.folders_with(path, &["setup.py"]).first()
    {
        let command = "python3 setup.py build_ext --inplace";
        return Ok(Some(((*folder).to_owned(), command.to_owned())));
    }
    if is_static_manifest(path)
        && let Some(folder) = layout.folders_with(path, &["manage.py"]).first()
    {
        let command = "python3 manage.py collectstatic --noinput";
        return Ok(Some(((*folder).to_owned(), command.to_owned())));
    }
    if path.ends_with("_pb2.py") {
        return protoc(&workbench.repo.root, path, source);
    }
    let packages = packages::all(workbench, layout)?;
    let around = packages
        .iter()
        .filter(|package| is_within(path, &package.folder));
    if let Some(package) = around.max_by_key(|package| package.folder.len())
        && let Some(command) = package.script(&["generate", "codegen", "gen", "build"])
    {
        return Ok(Some((package.folder.clone(), command)));
    }
    match layout.folders_with(path, &["Makefile"]).first() {
        Some(folder) => make(folder, path).map(Some),
        None => Ok(None),
    }
}

/// The module's own header names its `.proto` file from the folder that it was compiled in.
fn protoc(root: &Path, path: &str, source: &str) -> Result<Option<(String, String)>> {
    let text = fs::read_text(&root.join(path), 16 << 20).unwrap_or_default();
    let named = regex_captures!(r"(?m)^# source: (\S+)\.proto", &text);
    let name = named.map_or(stem(source), |(_, name)| name);
    let (Some(inputs), Some(outputs)) = (
        source.strip_suffix(&format!("{name}.proto")),
        path.strip_suffix(&format!("{name}_pb2.py")),
    ) else {
        return Ok(None);
    };
    let options = [
        format!("-I./{inputs}"),
        format!("--python_out=./{outputs}"),
        format!("./{source}"),
    ];
    let options = shlex::try_join(options.iter().map(String::as_str))?;
    let command = format!("python3 -m grpc_tools.protoc {options} || protoc {options}");
    Ok(Some((String::new(), command)))
}
