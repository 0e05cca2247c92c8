//! The project a session works in, and which files are its plans.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::agentm::{self, Agentm};
use super::files::{self, Glob};
use super::{checkout, matching};
use crate::settings::{self, PROJECT_FILE, Settings, gate::Require};
use crate::sys::{self, paths, repo_path};

pub const HARNESS: &str = ".harness";
/// How far, and through how many entries, plans are looked for in subfolders.
const NESTED_DEPTH: usize = 5;
const NESTED_ENTRIES: usize = 20_000;

/// Everything here is worked out when first needed, since most events need none of it.
pub struct Project {
    start: PathBuf,
    /// The root of the session's own project, if this is another checkout.
    origin: Option<PathBuf>,
    root: OnceCell<PathBuf>,
    settings: OnceCell<Result<settings::gate::Gate>>,
    globs: OnceCell<Result<Vec<Glob>>>,
    listed: OnceCell<Result<Vec<PathBuf>>>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct PlanFile {
    /// With links followed.
    pub path: PathBuf,
    /// The folder that holds its `.harness`, or else the project's root.
    pub home: PathBuf,
}

/// The folder a plan belongs to, if `path` has a plan's shape.
pub fn home_by_shape(path: &Path) -> Option<&Path> {
    let folder = path.parent().filter(|folder| folder.ends_with(HARNESS));
    folder?.parent().filter(|_| has_plan_name(path))
}

/// Whether the file is `PLAN.md` or `PLAN-<slug>.md`, in any letter case.
fn has_plan_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.to_ascii_lowercase();
    let slug = name
        .strip_prefix("plan")
        .and_then(|n| n.strip_suffix(".md"));
    slug.is_some_and(|slug| slug.is_empty() || slug.starts_with('-') && slug.len() > 1)
}

/// The plans in `dir`'s own `.harness`.
pub fn plans_in(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir.join(HARNESS))
        .into_iter()
        .flatten()
        .flatten();
    let paths = entries.map(|entry| entry.path());
    let mut plans: Vec<PathBuf> = paths.filter(|path| has_plan_name(path)).collect();
    plans.sort();
    plans
}

/// The plans in `root`'s own `.harness`, then the files that `globs` match, each once.
pub fn plans_of<'a>(root: &Path, globs: impl IntoIterator<Item = &'a Glob>) -> Vec<PathBuf> {
    let mut plans = plans_in(root);
    plans.extend(globs.into_iter().flat_map(Glob::files));
    let mut seen = BTreeSet::new();
    plans.retain(|path| seen.insert(path.clone()));
    plans
}

fn cached<T>(cell: &OnceCell<Result<T>>, work: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get_or_init(work)
        .as_ref()
        .map_err(|error| anyhow!("{error:#}"))
}

impl Project {
    pub fn around(start: &Path) -> Self {
        Self {
            start: start.to_owned(),
            origin: None,
            root: OnceCell::new(),
            settings: OnceCell::new(),
            globs: OnceCell::new(),
            listed: OnceCell::new(),
        }
    }

    /// The nearest folder, from the start upwards, that looks like a project. The home folder
    /// does not count, though many keep a repository there.
    pub fn root(&self) -> &Path {
        self.root.get_or_init(|| {
            let start = files::real(&self.start);
            let home = paths::home();
            let marked = |dir: &&Path| {
                [".git", HARNESS, PROJECT_FILE]
                    .iter()
                    .any(|m| dir.join(m).exists())
            };
            let mut candidates = start
                .ancestors()
                .take_while(|dir| Some(*dir) != home.as_deref());
            candidates.find(marked).unwrap_or(&start).to_owned()
        })
    }

    /// The root of the project that the session began in.
    pub fn origin(&self) -> &Path {
        self.origin.as_deref().unwrap_or_else(|| self.root())
    }

    /// The project that judges `path`, if it is not this one: the same project in another worktree,
    /// or another repository whose own settings make `path` a plan.
    pub fn holding(&self, path: &Path) -> Option<Self> {
        let top = checkout::top_of(path).filter(|top| top != self.root())?;
        let ours = checkout::top_of(self.root());
        if ours.as_ref() == Some(&top) {
            return None;
        }
        if let Some(ours) = ours.filter(|ours| checkout::are_related(ours, &top)) {
            let inner = repo_path::tidy(&top.join(self.root().strip_prefix(ours).ok()?));
            return Some(self.rooted_at(if inner.is_dir() { inner } else { top }));
        }
        if top.starts_with(self.root()) || !top.join(PROJECT_FILE).exists() {
            return None;
        }
        let other = self.rooted_at(top);
        matches!(other.plan_by_glob(path), Ok(Some(_))).then_some(other)
    }

    fn rooted_at(&self, root: PathBuf) -> Self {
        Self {
            origin: Some(self.origin().to_owned()),
            root: OnceCell::from(root.clone()),
            ..Self::around(&root)
        }
    }

    /// `path` from the root where it can be, for messages.
    pub fn show(&self, path: &Path) -> String {
        if path == self.root() {
            return "the project's root".into();
        }
        files::text_of(path.strip_prefix(self.root()).unwrap_or(path))
    }

    pub fn require(&self) -> Result<Require> {
        Ok(self.settings()?.require)
    }

    /// `[gate] commands`. A mistake in the settings is reported when a task is ticked.
    pub fn commands(&self) -> &[String] {
        self.settings().map_or(&[], |settings| &settings.commands)
    }

    /// `[gate] plans`, or nothing if the settings cannot be read.
    pub fn patterns(&self) -> &[String] {
        self.settings().map_or(&[], |settings| &settings.plans)
    }

    /// The project's settings. A worktree lacks them if they are not committed.
    fn settings_file(&self) -> PathBuf {
        let own = self.root().join(PROJECT_FILE);
        match &self.origin {
            Some(origin) if !own.exists() => origin.join(PROJECT_FILE),
            _ => own,
        }
    }

    fn settings(&self) -> Result<&settings::gate::Gate> {
        cached(&self.settings, || {
            let read = sys::fs::read_text(&self.settings_file(), settings::MAX_BYTES);
            let text =
                sys::fs::if_present(read).context(format!("could not read {PROJECT_FILE}"))?;
            Ok(Settings::load(text.as_deref())?.gate)
        })
    }

    fn globs(&self) -> Result<&Vec<Glob>> {
        cached(&self.globs, || {
            let patterns = match self.settings() {
                Ok(settings) => settings.plans.clone(),
                Err(error) => self.patterns_despite_errors().ok_or(error)?,
            };
            let compile = |pattern: &String| {
                let glob = Glob::new(self.root(), pattern);
                glob.with_context(|| format!("`{pattern}` in [gate] plans is not a glob"))
            };
            patterns.iter().map(compile).collect()
        })
    }

    /// Reads `[gate] plans` alone, so that a mistake elsewhere in the settings holds up only plans.
    fn patterns_despite_errors(&self) -> Option<Vec<String>> {
        let sources = [Some(self.settings_file()), paths::user_settings()];
        let read = |path: PathBuf| sys::fs::read_text(&path, settings::MAX_BYTES).ok();
        for text in sources.into_iter().flatten().filter_map(read) {
            let table = match text.parse::<toml::Table>() {
                Ok(table) => table,
                Err(_) if text.contains("plans") => return None,
                Err(_) => continue,
            };
            if let Some(plans) = table.get("gate").and_then(|gate| gate.get("plans")) {
                return plans.clone().try_into().ok();
            }
        }
        Some(Vec::new())
    }

    /// What agentm lists, with links followed. This starts agentm, once.
    pub fn listed_plans(&self) -> Result<&Vec<PathBuf>> {
        cached(&self.listed, || {
            let listed = Agentm::find()
                .map(|agentm| agentm.plans(self.root()))
                .transpose()?;
            Ok(listed
                .iter()
                .flatten()
                .map(|path| files::real(path))
                .collect())
        })
    }

    /// Whether `path` is a plan by its own shape, or by that of a link from or to it.
    pub fn plan_by_shape(&self, path: &Path) -> Option<PlanFile> {
        let real = files::real(path);
        let home = match home_by_shape(&repo_path::tidy(path)).or(home_by_shape(&real)) {
            Some(home) => files::real(home),
            None => return self.linked_plan(&real),
        };
        Some(PlanFile { path: real, home })
    }

    /// The plan that links to `real` from the root's `.harness`, or from that of a folder above it.
    fn linked_plan(&self, real: &Path) -> Option<PlanFile> {
        let identity = |path: &Path| fs::metadata(path).ok().map(|m| (m.dev(), m.ino()));
        let (name, ours) = (real.file_name()?, identity(real));
        let links_here = |home: &&Path| {
            if ours.is_some() {
                return plans_in(home).iter().any(|plan| identity(plan) == ours);
            }
            // A new file in the folder that `.harness` links to.
            let namesake = home.join(HARNESS).join(name);
            home_by_shape(&namesake).is_some() && files::real(&namesake) == real
        };
        // Most edits are to code, and those are spared the search.
        let searched = !matching::is_code(real) && real.starts_with(self.root());
        let above = real
            .ancestors()
            .skip(1)
            .take_while(|dir| searched && *dir != self.root());
        let home = above.chain([self.root()]).find(links_here)?;
        Some(PlanFile {
            path: real.to_owned(),
            home: home.to_owned(),
        })
    }

    pub fn plan_by_glob(&self, path: &Path) -> Result<Option<PlanFile>> {
        let folder = path.parent().zip(path.file_name());
        let in_real_folder = folder.map(|(folder, name)| files::real(folder).join(name));
        let spellings = [
            Some(repo_path::tidy(path)),
            Some(files::real(path)),
            in_real_folder,
        ];
        let covers = |glob: &Glob| spellings.iter().flatten().any(|path| glob.matches(path));
        Ok(self.globs()?.iter().any(covers).then(|| self.plan_at(path)))
    }

    /// Whether `path` is a plan by any rule. For markdown this may start agentm.
    pub fn plan(&self, path: &Path) -> Result<Option<PlanFile>> {
        if let Some(plan) = self.plan_by_shape(path) {
            return Ok(Some(plan));
        }
        if let Some(plan) = self.plan_by_glob(path)? {
            return Ok(Some(plan));
        }
        let plan = self.plan_at(path);
        // A link from a subfolder's `.harness` may lead anywhere, so only a search finds it.
        let links_here = |nested: &PathBuf| files::real(nested) == plan.path;
        if let Some(link) = self.nested_plans().into_iter().find(links_here) {
            return Ok(self.plan_by_shape(&link));
        }
        let markdown = files::is_markdown(path) || files::is_markdown(&plan.path);
        Ok((markdown && self.is_listed(&plan.path)?).then_some(plan))
    }

    /// Whether agentm lists `path`. Its failure is an error only for what could be one of its plans.
    fn is_listed(&self, path: &Path) -> Result<bool> {
        match self.listed_plans() {
            Ok(listed) => {
                agentm::remember(listed);
                Ok(listed.iter().any(|plan| plan == path))
            }
            Err(error) if has_plan_name(path) || agentm::listed_before(path) => Err(error),
            Err(_) => Ok(false),
        }
    }

    /// Whether `path` is surely a plan. Unlike [`Self::plan`], this records nothing.
    pub fn is_known_plan(&self, path: &Path) -> bool {
        self.plan_by_shape(path).is_some()
            || matches!(self.plan_by_glob(path), Ok(Some(_)))
            || self
                .listed_plans()
                .is_ok_and(|listed| listed.contains(&files::real(path)))
    }

    fn plan_at(&self, path: &Path) -> PlanFile {
        PlanFile {
            path: files::real(path),
            home: self.root().to_owned(),
        }
    }

    /// The plans in the root's `.harness`, and those the settings name if they can be read.
    pub fn local_plans(&self) -> Vec<PathBuf> {
        plans_of(self.root(), self.globs().into_iter().flatten())
    }

    /// Plans in the `.harness` of subfolders.
    pub fn nested_plans(&self) -> Vec<PathBuf> {
        let (found, _) = files::walk(
            self.root(),
            NESTED_DEPTH,
            NESTED_ENTRIES,
            files::is_tool_output,
        );
        // A `.harness` that is a link is listed as a file.
        let homes = found
            .iter()
            .filter_map(|path| path.rsplit_once("/.harness"));
        let homes: BTreeSet<&str> = homes.map(|(home, _)| home).collect();
        let plans = |home| plans_in(&self.root().join(home));
        homes.into_iter().flat_map(plans).collect()
    }

    /// Whether a change to `path` is bookkeeping and not work: a plan, anything in `.harness`, or
    /// the permissions that the host saves as the user grants them.
    pub fn is_bookkeeping(&self, path: &Path) -> bool {
        let listed = self.listed.get().and_then(|listed| listed.as_ref().ok());
        path.iter().any(|name| name == HARNESS)
            || path.ends_with(".claude/settings.local.json")
            || self
                .globs()
                .into_iter()
                .flatten()
                .any(|glob| glob.matches(path))
            || listed.is_some_and(|plans| plans.iter().any(|plan| plan == path))
    }

    /// The top of the files that work in `dir` depends on: the root, unless `dir` is in another
    /// checkout, such as a linked worktree kept inside the project.
    pub fn tree_of(&self, dir: &Path) -> PathBuf {
        if let Some(other) = self.holding(dir) {
            return other.root().to_owned();
        }
        let inside = dir.starts_with(self.root());
        let is_top = |top: &&Path| match inside {
            true => checkout::is_linked_worktree(top),
            false => top.join(".git").exists() || top.join(HARNESS).exists(),
        };
        let mut above = dir.ancestors().take_while(|top| *top != self.root());
        above.find(is_top).unwrap_or(self.root()).to_owned()
    }
}
