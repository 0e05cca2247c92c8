//! Who gives the second opinion, and within what limits.

use std::time::Duration;

use anyhow::{Result, anyhow};

use crate::settings::cross::Cross;
use crate::vendor::{Access, Backend, Call, Identity};

const CEILING_VARIABLE: &str = "CROSS_REVIEW_MAX_BYTES";
/// agy's default model takes about 154 s over this much, and outruns the timeout at 67 KB.
const DEFAULT_CEILING: usize = 50_000;
const DEFAULT_TIMEOUT_SECONDS: u64 = 180;

#[derive(Debug, Clone)]
pub struct Reviewer {
    pub backend: Backend,
    pub model: Option<String>,
    pub timeout: Duration,
    /// The most bytes of material in one call.
    pub ceiling: usize,
    /// Whether a diff over the ceiling goes out in several calls.
    pub split: bool,
    /// The user's word that material which needed masking may go.
    pub confirmed: bool,
    pub max_calls: u32,
}

impl Reviewer {
    pub const ROLE: &str = "adversarial-reviewer-cross";

    /// `chosen` outranks the settings, whose model is meant for their own backend alone.
    pub fn new(chosen: Option<Backend>, settings: &Cross) -> Result<Self> {
        let standing = Self::standing_backend(settings)?;
        let backend = chosen.unwrap_or_else(|| standing.clone());
        let seconds = settings.timeout.map_or(DEFAULT_TIMEOUT_SECONDS, u64::from);
        let ceiling = std::env::var_os(CEILING_VARIABLE).unwrap_or_default();
        Ok(Self {
            model: settings.model.clone().filter(|_| backend == standing),
            backend,
            timeout: Duration::from_secs(seconds),
            ceiling: parse_ceiling(&ceiling.to_string_lossy())?,
            split: true,
            confirmed: false,
            max_calls: u32::MAX,
        })
    }

    pub fn standing_backend(settings: &Cross) -> Result<Backend> {
        let named = settings
            .with
            .as_deref()
            .map_or(Ok(Backend::Agy), str::parse);
        named.map_err(|why| anyhow!("the setting `cross.with` is wrong: {why}"))
    }

    /// `reported` is the model that the backend says it used.
    pub fn identity(&self, reported: Option<&str>) -> Identity {
        self.backend.identity(reported.or(self.model.as_deref()))
    }

    pub(super) fn call(&self) -> Call<'_> {
        Call {
            backend: &self.backend,
            model: self.model.as_deref(),
            role: Self::ROLE,
            timeout: self.timeout,
            access: Access::None,
        }
    }
}

fn parse_ceiling(value: &str) -> Result<usize> {
    match value.trim().parse() {
        Ok(0) => Ok(usize::MAX),
        Ok(bytes) => Ok(bytes),
        Err(_) if value.trim().is_empty() => Ok(DEFAULT_CEILING),
        Err(_) => Err(anyhow!(
            "{CEILING_VARIABLE} is `{value}`; set it to a number of bytes, or 0 for no ceiling"
        )),
    }
}
