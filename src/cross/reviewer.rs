//! Who gives the second opinion, and within what limits.
//!
//! A flag outranks a variable, a variable outranks a tier, and a tier other than `default`
//! outranks the settings.

use std::num::NonZeroU64;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Result, anyhow};

use crate::model::usage::UsageError;
use crate::settings::cross::Cross;
use crate::sys::text::one_line;
use crate::vendor::{Access, Backend, Call, Identity, Tier};

const TIER_VARIABLE: &str = "CROSS_REVIEW_TIER";
const MODEL_VARIABLE: &str = "CROSS_REVIEW_MODEL";
const TIMEOUT_VARIABLE: &str = "CROSS_REVIEW_TIMEOUT_SECS";
const CEILING_VARIABLE: &str = "CROSS_REVIEW_MAX_BYTES";

#[derive(Debug, Clone)]
pub struct Reviewer {
    pub backend: Backend,
    /// The model that the user chose, and the flag, variable or setting that chooses it.
    pub model: Option<String>,
    pub model_setting: &'static str,
    pub tier: Tier,
    pub timeout: Duration,
    /// The most bytes of material in one call.
    pub ceiling: usize,
    /// Whether a diff over the ceiling goes out in several calls.
    pub split: bool,
    /// The user's word that material which needed masking may go.
    pub confirmed: bool,
    pub max_calls: u32,
    /// What to tell the user about variables that were ignored.
    pub warnings: Vec<String>,
}

impl Reviewer {
    pub const ROLE: &str = "adversarial-reviewer-cross";

    pub fn new(backend: Option<Backend>, settings: &Cross) -> Result<Self> {
        Self::at_tier(backend, None, settings)
    }

    /// `backend` and `tier` are what flags chose. The settings' model is for their own backend.
    pub fn at_tier(backend: Option<Backend>, tier: Option<Tier>, settings: &Cross) -> Result<Self> {
        let standing = Self::standing_backend(settings)?;
        let backend = backend.unwrap_or_else(|| standing.clone());
        let tier = tier.map_or_else(tier_in_environment, Ok)?;
        let tier_names_model = backend == Backend::Agy && tier != Tier::Default;
        let (model, model_setting) = match variable(MODEL_VARIABLE) {
            Some(model) if backend.could_serve(&model) => (Some(model), MODEL_VARIABLE),
            _ if backend == standing && !tier_names_model => {
                (settings.model.clone(), "`cross.model`")
            }
            _ => (None, MODEL_VARIABLE),
        };
        let mut warnings = Vec::new();
        let seconds = match (
            number::<NonZeroU64>(TIMEOUT_VARIABLE, &mut warnings),
            settings.timeout,
        ) {
            (Some(seconds), _) => seconds.get(),
            (None, Some(seconds)) if tier == Tier::Default => seconds.get(),
            (None, seconds) => seconds.map_or(0, u64::from).max(tier.seconds()),
        };
        let ceiling = match number(CEILING_VARIABLE, &mut warnings) {
            Some(0) => usize::MAX,
            bytes => bytes.unwrap_or(tier.ceiling()),
        };
        Ok(Self {
            backend,
            model,
            model_setting,
            tier,
            timeout: Duration::from_secs(seconds),
            ceiling,
            split: true,
            confirmed: false,
            max_calls: u32::MAX,
            warnings,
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
        let of_tier = (self.backend == Backend::Agy).then(|| self.tier.agy_model());
        self.backend
            .identity(reported.or(self.model.as_deref()).or(of_tier))
    }

    pub(super) fn call(&self) -> Call<'_> {
        Call {
            backend: &self.backend,
            model: self.model.as_deref(),
            model_setting: self.model_setting,
            tier: self.tier,
            role: Self::ROLE,
            timeout: self.timeout,
            access: Access::None,
        }
    }
}

/// Returns a variable's value. An empty one counts as unset.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

fn tier_in_environment() -> Result<Tier, UsageError> {
    let tier = variable(TIER_VARIABLE).map_or(Ok(Tier::Default), |name| name.parse());
    tier.map_err(|why| UsageError(format!("{TIER_VARIABLE} is wrong: {why}")))
}

/// Returns a variable's number. A malformed one is ignored, as the callers that set these expect.
fn number<T: FromStr>(name: &str, warnings: &mut Vec<String>) -> Option<T> {
    let value = variable(name)?;
    let number = value.parse().ok();
    if number.is_none() {
        warnings.push(one_line(&format!(
            "ignoring {name}={value}; set it to a whole number"
        )));
    }
    number
}
