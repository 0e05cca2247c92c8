//! Chooses between minitest and RSpec, and lends a copy the user's Ruby and gems.

mod minitest;
mod rspec;

use std::path::{Path, PathBuf};

use anyhow::Result;
use lazy_regex::regex;

use super::{Chosen, Plan, Request, Runner, Subject, has_extension, text};
use crate::prove::installed::{Tools, on_path};
use crate::prove::scratch::{Item, Layout};
use crate::sys::repo_path::{file_name, join, parent};

pub fn is_source(path: &str) -> bool {
    has_extension(path, &["rb"])
}

pub fn choose(subject: Subject) -> Result<Chosen> {
    let Subject { layout, path, text } = subject;
    if !is_source(path) {
        return Ok(None);
    }
    let folder = project(layout, path);
    let code = text.unwrap_or_default();
    let uses_rspec = if regex!(r"\bRSpec\b|(?m)^require\W+rspec").is_match(code) {
        true
    } else if regex!(r"Minitest|minitest|test_helper|TestCase").is_match(code) {
        false
    } else {
        project_uses_rspec(layout, folder)?
    };
    let runner = if uses_rspec {
        Runner::new(rspec::Rspec)
    } else {
        Runner::new(minitest::Minitest)
    };
    Ok(Some((runner, folder.to_owned())))
}

/// The nearest folder above `path` with a Gemfile, a Rakefile or a gemspec.
fn project<'a>(layout: &Layout, path: &'a str) -> &'a str {
    let gemspecs = layout.paths().filter(|path| path.ends_with(".gemspec"));
    let mut markers = vec!["Gemfile", "Rakefile", ".rspec"];
    markers.extend(gemspecs.map(file_name));
    let folders = layout.folders_with(path, &markers);
    folders.first().copied().unwrap_or_default()
}

fn project_uses_rspec(layout: &Layout, folder: &str) -> Result<bool> {
    let rakefile = layout.text(&join(folder, "Rakefile"))?.unwrap_or_default();
    let helper = layout.text(&join(folder, "spec/spec_helper.rb"))?;
    let has_specs = layout.has_folder(join(folder, "spec").as_bytes());
    let names_minitest =
        rakefile.contains("TestTask") || helper.is_some_and(|helper| helper.contains("minitest"));
    Ok(layout.has(&join(folder, ".rspec"))
        || rakefile.contains("RSpec")
        || (has_specs && !names_minitest))
}

/// A plan that starts Ruby in the project, to which a runner adds its arguments.
fn ruby_plan(request: &Request) -> Option<Plan> {
    let mut tools = Tools::default();
    let ruby = equip(request, &mut tools)?;
    let mut run = vec![text(&ruby), "-Ilib".to_owned()];
    // Without a lock file nobody has run `bundle install`, and the installed gems serve.
    if tools.env.contains_key("BUNDLE_GEMFILE") {
        run.push("-rbundler/setup".to_owned());
    }
    Some(Plan {
        cwd: project(request.layout, &request.tests.path).to_owned(),
        build: None,
        run,
        reports: None,
        tools,
    })
}

/// Gives a run Ruby and the installed gems, and returns the interpreter.
pub fn equip(request: &Request, tools: &mut Tools) -> Option<PathBuf> {
    let installed = request.installed;
    let question = ["-e", "puts RbConfig.ruby, Gem.path"];
    let answer = installed.ask(&on_path("ruby")?, &question)?;
    let (ruby, gems) = answer.split_once('\n')?;
    installed.admit(Path::new(ruby), tools);
    tools.readable.extend(gems.lines().map(PathBuf::from));
    tools
        .path
        .extend(gems.lines().map(|dir| Path::new(dir).join("bin")));
    tools.set("GEM_PATH", gems.replace('\n', ":"));
    tools.inherit(&["GEM_HOME", "BUNDLE_WITHOUT"]);
    // Rails would fork workers, each with a database of its own.
    tools.set("PARALLEL_WORKERS", "1");
    equip_bundler(request, tools);
    Some(ruby.into())
}

/// Points Bundler at the nearest Gemfile that has been installed, and at the gems installed for it.
fn equip_bundler(request: &Request, tools: &mut Tools) {
    let Request {
        layout,
        tests,
        dirs,
        ..
    } = *request;
    for folder in layout.folders_with(&tests.path, &["Gemfile"]) {
        let lock = join(folder, "Gemfile.lock");
        if let Some(own) = request.untracked_text(&lock) {
            tools.borrowed.put(&lock, Item::file(own));
        } else if !layout.has(&lock) {
            continue;
        }
        tools.set("BUNDLE_GEMFILE", dirs.tree.join(folder).join("Gemfile"));
        lend_bundle(request, parent(&lock), tools);
        return;
    }
}

/// Passes on where the user's bundle is and which groups it lacks. The rest of Bundler's settings
/// can hold passwords.
fn lend_bundle(request: &Request, folder: &str, tools: &mut Tools) {
    let config = request.untracked_text(&join(folder, ".bundle/config"));
    let setting = regex!(r#"(?m)^(BUNDLE_PATH|BUNDLE_WITHOUT): *["']?([^"'\r\n]+)"#);
    let mut path = std::env::var("BUNDLE_PATH").ok();
    for found in setting.captures_iter(config.as_deref().unwrap_or_default()) {
        match &found[1] {
            "BUNDLE_PATH" => path = Some(found[2].to_owned()),
            name => tools.set(name, &found[2]),
        }
    }
    let path = path.unwrap_or_else(|| "vendor/bundle".to_owned());
    let bundle = if path.starts_with('/') {
        Some(PathBuf::from(&path))
    } else {
        let inner = crate::sys::repo_path::resolve(folder, &path);
        request.installed.untracked(&inner)
    };
    if let Some(bundle) = bundle {
        tools.set("BUNDLE_PATH", &bundle);
        tools.readable.push(bundle);
    }
}
