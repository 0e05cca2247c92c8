//! The code under review, read from its commits only when something needs it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::snapshot::{self, Maskers};
use super::spec::Spec;
use super::state::{Answerer, State};
use super::store::WORKING_FILES;
use super::subject::with_skips;
use crate::contract::Code;
use crate::git::{self, Repo, TreeEntry};
use crate::model::change::{Change, Scope, Side};
use crate::model::finding::Finding;
use crate::review::known_secrets::KnownSecrets;
use crate::review::{conventions, material};
use crate::scrub::{FileMasker, Scrubber};
use crate::settings::Settings;

pub struct Workspace {
    pub repo: Repo,
    pub scope: Scope,
    pub spec: Option<Spec>,
    /// The project's part of these is from the base commit, so a change cannot exempt itself.
    pub settings: Settings,
    /// False under `--no-run`.
    pub runs_tests: bool,
    /// For files that live as long as the run is open.
    pub working_files: PathBuf,
    /// A model's CLI is started inside the snapshot; the host's agents are not.
    reviewers_start_in_snapshot: bool,
    /// The task that agentm keeps, if this run left that until a job needs it.
    late_spec: Option<OnceLock<Option<Spec>>>,
    change: OnceLock<Change>,
    secrets: OnceLock<KnownSecrets>,
    maskers: OnceLock<Maskers>,
    trees: [Tree; 2],
    /// Keeps jobs that are asked at once from each preparing the snapshot.
    making_snapshot: Mutex<()>,
}

/// A commit's files, each read at most once.
#[derive(Default)]
struct Tree {
    paths: OnceLock<Vec<String>>,
    files: OnceLock<HashMap<String, TreeFile>>,
}

/// A blob's id, and its text once read.
type TreeFile = (String, OnceLock<Option<String>>);

impl Workspace {
    /// `change` is given when it has been read already.
    pub(super) fn new(
        repo: Repo,
        state: &State,
        run_dir: PathBuf,
        settings: Settings,
        change: Option<Change>,
    ) -> Self {
        let request = &state.request;
        Self {
            settings,
            repo,
            scope: state.scope.clone(),
            spec: request.spec.clone(),
            late_spec: request.task_waits.then(OnceLock::new),
            runs_tests: request.run_tests,
            working_files: run_dir.join(WORKING_FILES),
            reviewers_start_in_snapshot: matches!(request.answerer, Answerer::Backend(_)),
            change: change.map(OnceLock::from).unwrap_or_default(),
            secrets: OnceLock::new(),
            maskers: OnceLock::new(),
            trees: Default::default(),
            making_snapshot: Mutex::new(()),
        }
    }

    pub fn change(&self) -> Result<&Change> {
        cached(&self.change, || {
            with_skips(self.repo.change(&self.scope)?, &self.settings)
        })
    }

    /// What claims are checked against.
    pub fn code(&self) -> Result<impl Code> {
        let change = self.change()?;
        Ok(Commits {
            workspace: self,
            change,
        })
    }

    /// A file's text on one side of the change. A notebook's is the source of its cells.
    pub fn text(&self, side: Side, path: &str) -> Result<Option<&str>> {
        let (tree, commit) = self.tree(side);
        let files = cached(&tree.files, || {
            let listing = self.repo.listing(commit)?;
            let blobs = listing.iter().filter(|e| e.mode != TreeEntry::SUBMODULE);
            Ok(blobs
                .map(|e| (e.path().into_owned(), (e.id.clone(), OnceLock::new())))
                .collect())
        })?;
        let Some((id, text)) = files.get(path) else {
            return Ok(None);
        };
        let read = || {
            let blob = self.repo.blobs(&[id])?.pop().flatten();
            Ok(blob.map(|bytes| git::readable(path, &bytes)))
        };
        Ok(cached(text, read)?.as_deref())
    }

    pub fn paths(&self, side: Side) -> Result<&[String]> {
        let (tree, commit) = self.tree(side);
        let paths = cached(&tree.paths, || {
            let listing = self.repo.listing(commit)?;
            Ok(listing.iter().map(|e| e.path().into_owned()).collect())
        })?;
        Ok(paths)
    }

    /// The folder that holds this run's snapshot, which is made if need be. It stays as it is until
    /// the run ends.
    pub fn snapshot(&self) -> Result<PathBuf> {
        let _one_at_a_time = self.making_snapshot.lock();
        if let Some(folder) = snapshot::made(&self.working_files) {
            return Ok(folder);
        }
        let contents = snapshot::Contents {
            repo: &self.repo,
            scope: &self.scope,
            settings: &self.settings,
            change: self.change()?,
            maskers: self.maskers()?,
        };
        contents.make(&self.working_files)
    }

    /// A masker for prompts. It knows the values in the project's secret files, and in the whole
    /// of each changed file.
    pub fn masker(&self) -> Result<&FileMasker> {
        Ok(&self.maskers()?.change)
    }

    fn maskers(&self) -> Result<&Maskers> {
        cached(&self.maskers, || {
            Maskers::new(&self.repo, &self.scope, &self.settings, self.change()?)
        })
    }

    /// The section of a job that says where to read the code.
    pub fn where_to_read(&self) -> Result<String> {
        if self.reviewers_start_in_snapshot {
            return Ok(material::where_to_read(None));
        }
        Ok(material::where_to_read(Some(&self.snapshot()?)))
    }

    /// The sections of a job that give the task, and the base's rules that bear on `files`.
    pub fn task_and_rules(&self, files: &[String]) -> Result<String> {
        let read = |path: &str| Ok(self.text(Side::Old, path)?.map(str::to_owned));
        let rules = conventions::select(files, self.paths(Side::Old)?, &read)?;
        let from_agentm = || Spec::from_agentm(&self.repo, &self.scope);
        let late = || self.late_spec.as_ref()?.get_or_init(from_agentm).as_ref();
        let spec = self.spec.as_ref().or_else(late);
        let task = material::task(spec.map(|spec| (&*spec.source, &*spec.text)));
        Ok(task + &material::rules(&rules))
    }

    /// Masks the secrets that the change is known to hold.
    pub fn mask(&self, text: &str) -> Result<String> {
        Ok(self.secrets()?.mask(text))
    }

    /// `value` as JSON that is fit to store: without those secrets.
    pub fn storable(&self, value: &impl Serialize) -> Result<Value> {
        let mut value = serde_json::to_value(value)?;
        // Finding the secrets reads the whole change, which a result without text does not need.
        if KnownSecrets::could_be_in(&value) {
            self.secrets()?.mask_json(&mut value);
        }
        Ok(value)
    }

    /// An excerpt can reach past the diff, to a secret that was there before.
    pub fn mask_excerpts(&self, findings: &mut [Finding]) -> Result<()> {
        if findings.is_empty() {
            return Ok(());
        }
        let mut scrubber = Scrubber::new(&self.settings.scrub)?;
        for finding in findings {
            mask_places(finding, &mut scrubber);
        }
        Ok(())
    }

    fn secrets(&self) -> Result<&KnownSecrets> {
        cached(&self.secrets, || KnownSecrets::of(self.change()?))
    }

    fn tree(&self, side: Side) -> (&Tree, &str) {
        match side {
            Side::New => (&self.trees[0], &self.scope.head),
            Side::Old => (&self.trees[1], &self.scope.base),
        }
    }
}

/// Masks the excerpts of a finding, and of those that were folded into it.
fn mask_places(finding: &mut Finding, scrubber: &mut Scrubber) {
    for at in std::iter::once(&mut finding.at).chain(&mut finding.also_at) {
        let excerpt = &mut at.excerpt;
        let parts = [&mut excerpt.before, &mut excerpt.lines, &mut excerpt.after];
        let lines: Vec<&mut String> = parts.into_iter().flatten().collect();
        let text: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
        let masked = scrubber.mask_secrets(Some(&at.path), &text);
        for (line, masked) in lines.into_iter().zip(masked.split('\n')) {
            masked.clone_into(line);
        }
    }
    for folded in &mut finding.merged {
        mask_places(folded, scrubber);
    }
}

struct Commits<'a> {
    workspace: &'a Workspace,
    change: &'a Change,
}

impl Code for Commits<'_> {
    fn change(&self) -> &Change {
        self.change
    }

    fn paths(&self) -> Result<&[String]> {
        self.workspace.paths(Side::New)
    }

    fn text(&self, side: Side, path: &str) -> Result<Option<&str>> {
        self.workspace.text(side, path)
    }
}

fn cached<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = make()?;
    Ok(cell.get_or_init(|| value))
}
