//! Gives a copy what git ignores and tests need: generated modules, built packages and compiled
//! extensions. They are taken from the user's checkout, or built again where that would be stale.

mod builds;
mod folders;
mod generated;
mod ignored;
mod packages;
mod siblings;

use std::collections::{BTreeSet, HashMap};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;

pub use siblings::point_at_copy;

use self::builds::{Build, Built};
use self::ignored::Ignored;
use self::packages::Package;
use super::outcome::Reading;
use super::runner::Tests;
use super::scratch::{Item, Layout};
use super::workbench::{Side, Workbench};
use crate::syntax::MAX_SOURCE_BYTES;
use crate::sys::fs;
use crate::sys::text::one_line;

/// What a workbench has learnt about the files that git does not hold.
#[derive(Debug, Default)]
pub struct Supply {
    ignored: Option<Rc<Ignored>>,
    /// Untracked files that the reviewed commit was made without.
    unrecorded: Vec<(String, Item)>,
    /// By the ids of their manifests.
    packages: HashMap<String, Rc<Vec<Package>>>,
    /// The folders of the packages whose build output a test has asked for.
    wanted: BTreeSet<String>,
    /// By each build's command and inputs.
    built: HashMap<String, Rc<Built>>,
    /// Whether the checkout holds this content at this path.
    same_on_disk: HashMap<(String, String), bool>,
    /// Output that is out of date and could not be built again.
    stale: BTreeSet<String>,
    /// Generated files that are older than their sources, which a checkout alone can make them.
    dated: BTreeSet<String>,
}

impl Workbench {
    /// Adds files of the working tree to every copy that has nothing at their paths.
    pub fn include(&mut self, paths: &[PathBuf]) {
        for path in paths {
            let item = Item::on_disk(&self.repo.root.join(path));
            let name = path.to_str().map(str::to_owned);
            self.supply.unrecorded.extend(name.zip(item));
        }
    }

    /// Returns `layout` with what git ignores, or the result if something that it needs has
    /// stopped building.
    pub(super) fn supplied(
        &mut self,
        side: Side,
        mut layout: Layout,
        tests: &Tests,
    ) -> Result<Result<Layout, Reading>> {
        for (path, item) in &self.supply.unrecorded {
            layout.lend(path, item);
        }
        let ignored = self.ignored()?;
        let mut builds = Vec::new();
        if let Some(command) = &self.settings.build {
            builds.push(Build::of_project(command));
        } else {
            builds.extend(generated::builds(self, &layout, &ignored)?);
        }
        let withheld = packages::plan(self, &layout, &ignored, tests, &mut builds)?;
        let tracked = layout.clone();
        let is_withheld = |path: &str| withheld.iter().any(|output| is_within(path, output));
        for file in &ignored.files {
            if !is_withheld(&file.path) && !ignored::shadows_source(&tracked, &file.path) {
                layout.lend(&file.path, &file.item);
            }
        }
        for folder in ignored.folders.iter().filter(|path| !is_withheld(path)) {
            layout.lend_folder(folder);
        }
        for build in builds {
            if let Err(reading) = self.build(side, &build, &tracked, &mut layout)? {
                return Ok(Err(reading));
            }
        }
        Ok(Ok(layout))
    }

    /// Returns true if a run failed for want of a package's build output, which the next run gets.
    pub(super) fn learns_from(
        &mut self,
        reading: &Reading,
        layout: &Layout,
        tests: &Tests,
    ) -> Result<bool> {
        let output = reading.output();
        if output.is_empty() || self.settings.build.is_some() {
            return Ok(false);
        }
        packages::want_those_named(self, layout, tests, &output)
    }

    /// The files and folders that the checkout has and git does not. A folder ends with a slash.
    pub(super) fn outside_git(&mut self) -> Result<Vec<String>> {
        let mut paths = ignored::list(&self.repo, &["--exclude-standard", "--no-empty-directory"])?;
        let ignored = self.ignored()?;
        paths.extend(ignored.entries.iter().chain(&ignored.withheld).cloned());
        Ok(paths)
    }

    /// Says which build output tests had to use out of date, if any, worded to follow "but".
    pub(super) fn stale_output(&self) -> Option<String> {
        let path = one_line(self.supply.stale.first()?);
        Some(format!(
            "{path} is out of date and could not be built again (set `build` under [prove])"
        ))
    }

    pub(super) fn dated_output(&self) -> Vec<String> {
        self.supply.dated.iter().cloned().collect()
    }

    fn ignored(&mut self) -> Result<Rc<Ignored>> {
        if let Some(known) = &self.supply.ignored {
            return Ok(known.clone());
        }
        let memory = self.slot()?.dir.join("ignored.json");
        let found = Rc::new(Ignored::find(&self.repo, &memory)?);
        Ok(self.supply.ignored.insert(found).clone())
    }

    /// Returns true if one of these files of the checkout was edited after `written`.
    fn is_any_newer(&self, sources: &[String], written: i64) -> bool {
        let mut found = sources
            .iter()
            .flat_map(|path| self.repo.root.join(path).symlink_metadata());
        found.any(|source| source.mtime() > written)
    }

    /// Returns true if the change touches one of these files, or the checkout does not have it as
    /// `layout` does. Output in the checkout may then come from other sources.
    fn is_outdated(&mut self, layout: &Layout, sources: &[String]) -> Result<bool> {
        if sources.iter().any(|path| self.is_changed(path)) {
            return Ok(true);
        }
        let mut unknown = Vec::new();
        for path in sources {
            let Some(item) = layout.get(path) else {
                continue;
            };
            match self
                .supply
                .same_on_disk
                .get(&(path.clone(), item.id.clone()))
            {
                Some(true) => {}
                Some(false) => return Ok(true),
                None => unknown.push(path.clone()),
            }
        }
        let mut outdated = false;
        for (path, text) in unknown.iter().zip(layout.texts(&unknown)?) {
            let own = fs::read_text(&self.repo.root.join(path), MAX_SOURCE_BYTES);
            // Binary and huge files come as empty text, and are taken on trust.
            let same = text.is_empty() || own.is_ok_and(|own| own.lines().eq(text.lines()));
            let id = layout
                .get(path)
                .map(|item| item.id.clone())
                .unwrap_or_default();
            self.supply.same_on_disk.insert((path.clone(), id), same);
            outdated |= !same;
        }
        Ok(outdated)
    }
}

/// Returns true if `path` is `place` or lies below it. Everything lies below "".
fn is_within(path: &str, place: &str) -> bool {
    let rest = path.strip_prefix(place);
    place.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
