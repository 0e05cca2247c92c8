//! Sends material: every refusal that needs no call comes first, then all parts go at once.

use std::collections::BTreeSet;
use std::panic::resume_unwind;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::answer::{Answer, Checker};
use super::opinion::Opinion;
use super::parts::{Part, cut};
use super::{Degraded, Reviewer, blocks};
use crate::model::claim::Dropped;
use crate::review::material::{CONTRACT, fence, second_try};
use crate::scrub::Scrubber;
use crate::settings::scrub::Scrub;
use crate::sys::text::count;
use crate::vendor;

const PROMPT: &str = include_str!("../../plugin/second-opinion.md");
const BLOCKS: &str = include_str!("../../plugin/second-opinion-blocks.md");
const PART: &str = include_str!("../../plugin/second-opinion-part.md");

/// What a second opinion cost, whether or not it came.
#[derive(Debug, Default)]
pub struct Spent {
    pub calls: u32,
    pub tokens: Option<u64>,
    /// The claims in answers that broke the contract.
    pub rejected: Vec<Dropped>,
    /// The model that the backend says it used.
    model: Option<String>,
    notices: BTreeSet<String>,
}

/// Gets the reviewer's opinion of `material`. `note` is told what was masked and who is asked.
pub fn consult(
    material: &str,
    reviewer: &Reviewer,
    settings: &Scrub,
    scrubber: Scrubber,
    note: &dyn Fn(&str),
) -> (Result<Opinion, Degraded>, Spent) {
    reviewer.warnings.iter().for_each(|warning| note(warning));
    let request = match Request::new(material, reviewer, settings, scrubber, note) {
        Ok(request) => request,
        Err(refusal) => return (Err(refusal), Spent::default()),
    };
    let (who, parts) = (reviewer.identity(None), count(request.parts.len(), "part"));
    note(&format!("asking {who}, in {parts}"));
    let attempts = request.send();
    let spent = std::mem::take(&mut *lock(&request.spent));
    spent.notices.iter().for_each(|notice| note(notice));
    let identity = reviewer.identity(spent.model.as_deref());
    (Opinion::merge(identity, &request.parts, &attempts), spent)
}

struct Request<'a> {
    reviewer: &'a Reviewer,
    checker: Checker,
    parts: Vec<Part>,
    scrubber: Mutex<Scrubber>,
    spent: Mutex<Spent>,
}

impl<'a> Request<'a> {
    fn new(
        material: &str,
        reviewer: &'a Reviewer,
        settings: &Scrub,
        mut scrubber: Scrubber,
        note: &dyn Fn(&str),
    ) -> Result<Self, Degraded> {
        if blocks::artifact(material).is_some_and(|text| material[text].trim().is_empty()) {
            let remedy = "empty input: put the work to review under `=== ARTIFACT ===`";
            return Err(Degraded::Rejected(remedy.to_owned()));
        }
        reviewer.backend.locate()?;
        // Scrubbed whole before it is cut, so that no cut hides a secret from its context.
        let scrubbed = scrubber.scrub(material);
        let masked = scrubbed.masked();
        note(&format!("masked {masked}"));
        if settings.confirm && !reviewer.confirmed && !masked.is_empty() {
            return Err(Degraded::NoReview(format!(
                "nothing was sent, since scrubbing masked {masked} and `scrub.confirm` is set; \
                 see the masking with `git diff HEAD | cross-review --scrub-only`, then pass --confirm \
                 to cross-review, or --cross --confirm to a review"
            )));
        }
        let pieces = blocks::take_apart(scrubbed.as_str());
        let parts = cut(scrubbed.as_str(), &pieces, reviewer)?;
        let calls = u32::try_from(parts.len()).unwrap_or(u32::MAX);
        if calls > reviewer.max_calls {
            let needed = count(parts.len(), "call");
            return Err(Degraded::NoReview(format!(
                "--max-calls leaves no room for its {needed}"
            )));
        }
        Ok(Self {
            reviewer,
            checker: Checker::new(pieces.change),
            parts,
            scrubber: Mutex::new(scrubber),
            spent: Mutex::new(Spent {
                calls,
                ..Spent::default()
            }),
        })
    }

    fn send(&self) -> Vec<Result<Answer, Degraded>> {
        std::thread::scope(|scope| {
            let start = |index| scope.spawn(move || self.attempt(index));
            let threads: Vec<_> = (0..self.parts.len()).map(start).collect();
            let joined = threads.into_iter().map(|thread| thread.join());
            joined
                .map(|result| result.unwrap_or_else(|panic| resume_unwind(panic)))
                .collect()
        })
    }

    /// One call, and one more if its answer breaks the contract.
    fn attempt(&self, index: usize) -> Result<Answer, Degraded> {
        let (last, often) = match self.call(index, None) {
            Err(Degraded::Rejected(why)) if self.reserve_retry() => {
                (self.call(index, Some(&why)), " twice")
            }
            first => (first, ""),
        };
        last.map_err(|degraded| match degraded {
            Degraded::Rejected(why) => {
                let (name, why) = (self.reviewer.backend.name(), why.trim_end_matches('.'));
                Degraded::Rejected(format!("{name} broke the answer contract{often}: {why}"))
            }
            other => other,
        })
    }

    fn reserve_retry(&self) -> bool {
        let mut spent = lock(&self.spent);
        let affordable = spent.calls < self.reviewer.max_calls;
        spent.calls += u32::from(affordable);
        affordable
    }

    fn call(&self, index: usize, rejected: Option<&str>) -> Result<Answer, Degraded> {
        let prompt = lock(&self.scrubber).scrub(&self.prompt(index, rejected));
        let reply = vendor::ask(&self.reviewer.call(), &prompt)?;
        let mut spent = lock(&self.spent);
        let tokens = spent.tokens.into_iter().chain(reply.tokens);
        (spent.tokens, spent.model) = (tokens.reduce(u64::saturating_add), reply.model);
        spent.notices.extend(reply.notices);
        self.checker
            .check(reply.text, &self.parts[index].files, &mut spent.rejected)
    }

    fn prompt(&self, index: usize, rejected: Option<&str>) -> String {
        let mut sections = vec![PROMPT.to_owned(), CONTRACT.to_owned()];
        if blocks::artifact(&self.parts[index].material).is_some() {
            sections.push(BLOCKS.to_owned());
        }
        if self.parts.len() > 1 {
            let part = PART.replace("{part}", &(index + 1).to_string());
            sections.push(part.replace("{parts}", &self.parts.len().to_string()));
        }
        sections.push(fence("material", &self.parts[index].material));
        sections.extend(rejected.map(second_try));
        sections.join("\n")
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
