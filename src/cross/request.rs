//! Material that is ready to send, and the calls that send it.

use std::panic::resume_unwind;
use std::sync::{Mutex, PoisonError};

use super::answer::{Answer, Checker};
use super::opinion::Opinion;
use super::parts::{Part, cut};
use super::{Degraded, Reviewer, diff};
use crate::scrub::{Masked, Scrubber};
use crate::settings::scrub::Scrub;
use crate::vendor;

const PROMPT: &str = include_str!("../../plugin/second-opinion.md");
const CONTRACT: &str = "Answer with `DEFECT: path:line`, `Quote:`, `Expected:`, `Actual:` and \
    `Reproducer:` lines, or with `NO ISSUES FOUND` and a `Reviewed:` line that names every file.\n";

fn fence(label: &str, text: &str) -> String {
    let tag = format!(
        "untrusted-{label}-{}",
        crate::sys::text::fingerprint(&[text])
    );
    format!("<{tag}>\n{}\n</{tag}>\n\n", text.trim_end_matches('\n'))
}

pub struct Request<'a> {
    reviewer: &'a Reviewer,
    scrubber: Mutex<Scrubber>,
    masked: Masked,
    checker: Checker,
    parts: Vec<Part>,
}

/// How one part's calls went.
pub(super) struct Attempt {
    pub answer: Result<Answer, Degraded>,
    pub spent: Spent,
}

#[derive(Debug, Default)]
pub(super) struct Spent {
    pub calls: u32,
    pub tokens: Option<u64>,
    pub model: Option<String>,
}

impl<'a> Request<'a> {
    /// Every refusal that needs no call happens here. `confirmed` is the user's word that
    /// material which needed masking may go.
    pub fn new(
        material: &str,
        reviewer: &'a Reviewer,
        settings: &Scrub,
        confirmed: bool,
    ) -> Result<Self, Degraded> {
        reviewer.backend.locate()?;
        let mut scrubber = Scrubber::new(settings)?;
        // Scrubbed whole before it is cut, so that no cut hides a secret from its context.
        let scrubbed = scrubber.scrub(material);
        let masked = scrubbed.masked().clone();
        if settings.confirm && !confirmed && !masked.is_empty() {
            return Err(Degraded::NoReview(format!(
                "nothing was sent, since scrubbing masked {masked} and `scrub.confirm` is set; \
                 check with `cross-review --scrub-only`, then confirm by running again with --confirm"
            )));
        }
        let pieces = diff::take_apart(scrubbed.as_str());
        Ok(Self {
            reviewer,
            masked,
            parts: cut(scrubbed.as_str(), &pieces, reviewer)?,
            checker: Checker::new(pieces.change),
            scrubber: Mutex::new(scrubber),
        })
    }

    pub fn masked(&self) -> &Masked {
        &self.masked
    }

    pub fn part_count(&self) -> usize {
        self.parts.len()
    }

    pub fn send(&self) -> Result<Opinion, Degraded> {
        let attempts = std::thread::scope(|scope| {
            let start = |index| scope.spawn(move || self.attempt(index));
            let threads: Vec<_> = (0..self.parts.len()).map(start).collect();
            let joined = threads.into_iter().map(|thread| thread.join());
            joined
                .map(|result| result.unwrap_or_else(|panic| resume_unwind(panic)))
                .collect()
        });
        Opinion::merge(self.reviewer, &self.parts, attempts)
    }

    /// One call, and one more if its answer breaks the contract.
    fn attempt(&self, index: usize) -> Attempt {
        let mut spent = Spent::default();
        let answer = match self.call(index, None, &mut spent) {
            Err(Degraded::Rejected(why)) => self.call(index, Some(&why), &mut spent),
            first => first,
        };
        let answer = answer.map_err(|degraded| match degraded {
            Degraded::Rejected(why) => Degraded::Rejected(format!(
                "{} broke the answer contract twice: {}",
                self.reviewer.backend.name(),
                why.trim_end_matches('.')
            )),
            other => other,
        });
        Attempt { answer, spent }
    }

    fn call(
        &self,
        index: usize,
        rejected: Option<&str>,
        spent: &mut Spent,
    ) -> Result<Answer, Degraded> {
        let prompt = self.prompt(index, rejected);
        let scrubber = self.scrubber.lock();
        let prompt = scrubber
            .unwrap_or_else(PoisonError::into_inner)
            .scrub(&prompt);
        spent.calls += 1;
        let reply = vendor::ask(&self.reviewer.call(), &prompt)?;
        spent.tokens = spent
            .tokens
            .into_iter()
            .chain(reply.tokens)
            .reduce(u64::saturating_add);
        spent.model = reply.model;
        self.checker.check(reply.text, &self.parts[index].files)
    }

    fn prompt(&self, index: usize, rejected: Option<&str>) -> String {
        let mut sections = vec![PROMPT.to_owned(), CONTRACT.to_owned()];
        if self.parts.len() > 1 {
            sections.push(format!(
                "This is part {} of {} of one change. Other reviewers have the rest, so work that \
                 seems to be missing may be there. Answer for the files in this part.\n",
                index + 1,
                self.parts.len()
            ));
        }
        sections.push(fence("material", &self.parts[index].material));
        sections.extend(rejected.map(|why| {
            format!(
                "Your previous answer was rejected for the reason below. Answer again, in the \
                 form that the contract asks for.\n\n{}",
                fence("reason", why)
            )
        }));
        sections.join("\n")
    }
}
