//! A doubt from its first cycle to its end. The ledger travels in the latest cycle's run.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{Options, ROLE, pin};
use crate::git::Repo;
use crate::kinds::doubt::rules::classing::{self, ARTIFACT, CONTRACT, Sources};
use crate::kinds::doubt::rules::ledger::{Ledger, Standing, substance};
use crate::kinds::doubt::rules::summary;
use crate::model::change::Side;
use crate::review::outcome::Draft;
use crate::run::archive::Archive;
use crate::run::kind::Recipe;
use crate::run::pass::{Pass, Step};
use crate::run::spec::Spec;
use crate::run::state::{Answerer, Choice, Job, Origin, Request, State, Status};
use crate::run::subject::Subject;
use crate::run::{Run, store};
use crate::scrub::Scrubber;
use crate::settings::PROJECT_FILE;
use crate::steps::closing;
use crate::sys::fs;

const MAX_CITED_FILE_BYTES: usize = 16 << 20;

/// All that one cycle is given.
pub struct Proposal {
    pub artifact: String,
    /// Where the artifact was read from, as a real path.
    pub file: Option<PathBuf>,
    pub contract: String,
    pub answerer: Answerer,
    pub cross: Choice,
    pub origin: Origin,
}

/// A doubt, by the run of its latest cycle.
pub struct Doubt {
    pub run: Run,
}

impl Doubt {
    /// Refuses what would only be a way round the limits of a doubt that is still open.
    pub fn start(repo: &Repo, proposal: Proposal) -> Result<Self> {
        let artifact = substance(&proposal.artifact);
        for (state, options) in latest_cycles(repo) {
            let id = &state.id;
            let same = (proposal.file.is_some() && options.file == proposal.file)
                || options.ledger.cycles.iter().any(|c| c.artifact == artifact);
            let session = &proposal.origin.session;
            let ours = session.is_some() && state.origin.session == *session;
            if !same && !ours {
                continue;
            }
            let answered =
                |job: &Job| job.role == ROLE && matches!(job.status, Status::Answered(_));
            let answered = state.jobs.iter().any(answered);
            let mut ledger = options.ledger;
            // An answer reaches the ledger only when its run goes on.
            if answered && state.report.is_none() {
                let run = Run::open(repo.clone(), id, follow)?;
                run.advance()?;
                ledger = Self { run }.ledger()?;
            }
            let standing = ledger.standing();
            let untouched =
                standing == Standing::Reviewing && ledger.cycles.len() == 1 && !answered;
            if !standing.is_closed() && !untouched {
                let why = summary::explain(&ledger, standing);
                bail!(
                    "doubt {id} is still open; finish it or, at the user's word, run `gainsay \
                     doubt stop {id}`.\n{why}"
                );
            }
        }
        let ledger = Ledger::default().with_cycle(artifact);
        let ledger = ledger.map_err(|standing| anyhow!("a new doubt cannot be {standing:?}"))?;
        begin_cycle(repo, proposal, ledger)
    }

    /// The doubt that run `id` is a cycle of, else the newest, this session's first.
    pub fn find(repo: &Repo, id: Option<&str>, session: Option<&str>) -> Result<Self> {
        let newest = || {
            let open = latest_cycles(repo);
            let is_ours = |state: &State| state.origin.session.as_deref() == session;
            let found = open.iter().find(|(state, _)| is_ours(state));
            found.or(open.first()).map(|(state, _)| state.id.clone())
        };
        let id = id.map(str::to_owned).or_else(newest);
        let id = id.context("there is no doubt here; begin one with `gainsay doubt start`")?;
        let run = Run::open(repo.clone(), &id, follow)?;
        match options_of(&run.state()?)?.next {
            Some(next) => Self::find(repo, Some(&next), session),
            None => Ok(Self { run }),
        }
    }

    pub fn ledger(&self) -> Result<Ledger> {
        Ok(options_of(&self.run.state()?)?.ledger)
    }

    pub fn file(&self) -> Result<Option<PathBuf>> {
        Ok(options_of(&self.run.state()?)?.file)
    }

    pub fn contract(&self) -> &str {
        let spec = self.run.workspace.spec.as_ref();
        spec.map_or("", |spec| &spec.text)
    }

    /// Begins the next cycle, or says why there is none. An escalation is recorded.
    pub fn revise(&self, proposal: Proposal) -> Result<Self> {
        self.amend(|options| {
            let ledger = &mut options.ledger;
            match ledger.with_cycle(substance(&proposal.artifact)) {
                Ok(ledger) => {
                    let next = begin_cycle(&self.run.workspace.repo, proposal, ledger)?;
                    options.next = Some(next.run.id().to_owned());
                    Ok(Ok(next))
                }
                Err(standing) => {
                    ledger.ended = Some(standing).filter(|s| s.is_escalated()).or(ledger.ended);
                    let why = summary::explain(ledger, standing);
                    Ok(Err(anyhow!("no new cycle was begun.\n{why}")))
                }
            }
        })?
    }

    /// Records each class whose citation holds. The error lists the others.
    pub fn class(&self, text: &str) -> Result<()> {
        let (entries, workspace) = (classing::entries(text), &self.run.workspace);
        let form = classing::FORM;
        ensure!(!entries.is_empty(), "give this for each finding:\n{form}");
        let mut scrubber = Scrubber::new(&workspace.settings.scrub)?;
        let faults = self.amend(|Options { name, ledger, .. }| {
            let standing = ledger.standing();
            if standing == Standing::Reviewing || standing.is_escalated() || ledger.ended.is_some()
            {
                bail!(summary::explain(ledger, standing));
            }
            let sources = Sources {
                artifact_name: name,
                artifact: workspace.text(Side::New, name)?.unwrap_or_default(),
                contract: self.contract(),
                project_file: &|path| project_file(&workspace.repo, path),
            };
            let mut faults = String::new();
            for entry in entries {
                let id = entry.finding();
                match (ledger.finding_mut(&id), entry.check(&sources)?) {
                    (Some(finding), Ok(mut classing)) => {
                        let path = classing.cited.rsplit_once(':').map(|(path, _)| path);
                        classing.quote = scrubber.mask_secrets(path, &classing.quote);
                        classing.reason = scrubber.mask_secrets(None, &classing.reason);
                        finding.classing = Some(classing);
                    }
                    (Some(_), Err(fault)) => faults += &format!("\n  - {id}: {fault}"),
                    (None, _) => faults += &format!("\n  - {id}: no finding has just this id"),
                }
            }
            Ok(faults)
        })?;
        ensure!(
            faults.is_empty(),
            "these classes were refused, and any others were recorded:{faults}"
        );
        Ok(())
    }

    /// Ends it at the user's word. Whatever is open stays in the report as open.
    pub fn stop(&self) -> Result<()> {
        self.run.abandon("had not answered when the user stopped")?;
        self.amend(|Options { ledger, .. }| {
            if ledger.standing() != Standing::Settled {
                ledger.ended = Some(Standing::Stopped);
            }
            Ok(())
        })
    }

    /// Changes the ledger under the run's lock, and brings the stored report up to date with it.
    fn amend<T>(&self, change: impl FnOnce(&mut Options) -> Result<T>) -> Result<T> {
        self.run.advance()?;
        self.run.aside(|pass| {
            let mut options = options_of(pass.state())?;
            if options.next.is_some() {
                let late = "another cycle has begun meanwhile; run `gainsay doubt status`";
                return Err(anyhow!(late).into());
            }
            let result = change(&mut options)?;
            if let Some(report) = pass.report_mut() {
                report.sections = summary::sections(&options.ledger);
                let details = summary::details(&options.ledger);
                report.details.insert(summary::DETAILS_KEY.into(), details);
                Archive::of(&self.run.workspace.repo).keep(report);
            }
            pass.request_mut().recipe = Recipe::of(&options);
            Ok(result)
        })
    }
}

fn follow(pass: &mut Pass) -> Step<Draft> {
    closing::follow::<Options>(pass, &[])
}

/// The run's options, with its report's findings entered in the ledger.
fn options_of(state: &State) -> Result<Options> {
    let Some(mut options) = state.request.recipe.options::<Options>() else {
        bail!("run {0} is no doubt; `gainsay next {0}` shows it", state.id);
    };
    if let Some(report) = &state.report {
        let answered = report.files.iter().all(|file| file.reviewed);
        options.ledger.hear(&report.findings, answered);
    }
    Ok(options)
}

/// Each doubt of this worktree, newest first.
fn latest_cycles(repo: &Repo) -> Vec<(State, Options)> {
    let states = store::recent(repo).0.into_iter();
    let states = states.filter(|state| !state.is_stranded());
    let cycles = states.filter_map(|state| options_of(&state).ok().map(|options| (state, options)));
    cycles.filter(|(_, cycle)| cycle.next.is_none()).collect()
}

fn begin_cycle(repo: &Repo, proposal: Proposal, ledger: Ledger) -> Result<Doubt> {
    let own_name = proposal
        .file
        .as_deref()
        .and_then(|file| name_of(repo, file));
    for name in own_name.into_iter().chain([ARTIFACT.to_owned()]) {
        let scope = pin::pin(repo, &name, &proposal.artifact, ledger.cycles.len())
            .context("could not pin the artifact in the repository")?;
        let recipe = Recipe::of(&Options {
            name,
            file: proposal.file.clone(),
            ledger: ledger.clone(),
            next: None,
        });
        let request = Request {
            spec: Some(Spec {
                source: "the contract".to_owned(),
                text: proposal.contract.clone(),
            }),
            cross: proposal.cross.clone(),
            run_tests: false,
            ..Request::new(recipe, proposal.answerer.clone())
        };
        let subject = Subject::read(repo, scope)?;
        let run = Run::create(
            repo.clone(),
            subject,
            request,
            proposal.origin.clone(),
            follow,
        )?;
        // A review would skip some names, and here the user has asked for this very file.
        if (run.workspace.change()?.files.iter()).all(|file| file.skipped.is_none()) {
            run.advance()?;
            return Ok(Doubt { run });
        }
        std::fs::remove_dir_all(&run.dir().path)?;
    }
    bail!("`[review] skip` in {PROJECT_FILE} matches every name; narrow it")
}

/// The file's path in the project, if that is fit to be cited and put in a prompt.
fn name_of(repo: &Repo, file: &Path) -> Option<String> {
    let path = file.strip_prefix(repo.root.canonicalize().ok()?).ok();
    let name = path.or(file.file_name().map(Path::new))?.to_str()?;
    let plain = |c: char| c.is_alphanumeric() || "/._- +@".contains(c);
    let taken = |part: &str| [".git", PROJECT_FILE].contains(&&*part.to_lowercase());
    let fit = name.chars().all(plain) && !name.split('/').any(taken);
    (fit && !name.eq_ignore_ascii_case(CONTRACT)).then(|| name.to_owned())
}

/// The real path of a plain file inside the working tree.
pub fn inside(repo: &Repo, path: &Path) -> Option<PathBuf> {
    let (path, root) = (path.canonicalize().ok()?, repo.root.canonicalize().ok()?);
    (path.starts_with(root) && path.is_file()).then_some(path)
}

fn project_file(repo: &Repo, path: &str) -> Option<String> {
    fs::read_text(&inside(repo, &repo.root.join(path))?, MAX_CITED_FILE_BYTES).ok()
}
