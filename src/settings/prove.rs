//! The `[prove]` table: how tests are run, and what confines them.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Deserializer};

/// A project says how its tests run. What they may reach, and for how long in all, is the user's.
pub const PROJECT_KEYS: &[&str] = &["command", "suite", "build", "env", "timeout"];

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Prove {
    /// A shell command that runs one test file, named by `{test}`.
    #[serde(deserialize_with = "unless_blank")]
    pub command: Option<String>,
    /// A shell command that runs all of the project's tests.
    #[serde(deserialize_with = "unless_blank")]
    pub suite: Option<String>,
    /// A shell command that writes the ignored files that tests need, run in each copy.
    #[serde(deserialize_with = "unless_blank")]
    pub build: Option<String>,
    pub env: BTreeMap<String, String>,
    timeout: Option<NonZeroU32>,
    budget: Option<NonZeroU32>,
    memory_mib: Option<NonZeroU32>,
    processes: Option<NonZeroU32>,
    disk_mib: Option<NonZeroU32>,
    pub sandbox: SandboxChoice,
    /// Run tests unconfined when no sandbox passes its self-check.
    pub allow_unsandboxed: bool,
    /// More files and folders that tests may read.
    pub readable: Vec<PathBuf>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SandboxChoice {
    #[default]
    Auto,
    Bubblewrap,
    Landlock,
    Off,
}

impl Prove {
    /// For one run of one test, its build excluded.
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(or(self.timeout, 60))
    }

    /// For all the builds and runs of a review.
    pub fn budget(&self) -> Duration {
        Duration::from_secs(or(self.budget, 600))
    }

    /// For each process.
    pub fn memory_bytes(&self) -> u64 {
        or(self.memory_mib, 4096) << 20
    }

    /// How many processes one run may have at once.
    pub fn processes(&self) -> u64 {
        or(self.processes, 512)
    }

    /// How much one run may write.
    pub fn disk_bytes(&self) -> u64 {
        or(self.disk_mib, 4096) << 20
    }
}

fn or(setting: Option<NonZeroU32>, default: u32) -> u64 {
    setting.map_or(default, NonZeroU32::get).into()
}

/// A blank command would pass every test. It lets a project go back to the built-in runners.
fn unless_blank<'de, D: Deserializer<'de>>(source: D) -> Result<Option<String>, D::Error> {
    Ok(Some(String::deserialize(source)?).filter(|command| !command.trim().is_empty()))
}
