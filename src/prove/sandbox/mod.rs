//! Confines a test: what it may read and write, its environment, its memory and its output.

mod bubblewrap;
#[cfg(target_os = "linux")]
mod landlock;
mod reach;
mod seatbelt;
mod self_check;

use std::collections::BTreeMap;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

pub use reach::readable;

use crate::settings::prove::{Prove, SandboxChoice};
use crate::sys::process::{Cmd, Finished};

const MAX_OUTPUT: usize = 32 << 20;
const MAX_FILE: u64 = 4 << 30;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Sandbox {
    /// Inside another sandbox the kernel may refuse a new `/proc`, and the outer one is used.
    Bubblewrap {
        program: PathBuf,
        own_proc: bool,
    },
    #[cfg(target_os = "linux")]
    Landlock,
    Seatbelt,
    Off,
}

/// Everything a confined program gets.
#[derive(Debug, Clone)]
pub struct Policy {
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    pub cwd: PathBuf,
    pub env: BTreeMap<String, String>,
    pub memory: u64,
}

impl Sandbox {
    /// The strongest sandbox that passes its self-check, or why there is none.
    pub fn choose(settings: &Prove) -> Result<Self, String> {
        let mut faults = Vec::new();
        for candidate in candidates(settings.sandbox, &mut faults) {
            match self_check::run(&candidate) {
                Ok(()) => return Ok(candidate),
                Err(fault) => faults.push(format!("{}: {fault:#}", candidate.name())),
            }
        }
        if settings.allow_unsandboxed || settings.sandbox == SandboxChoice::Off {
            return Ok(Self::Off);
        }
        faults.dedup();
        Err(format!(
            "no sandbox works here ({}); install bubblewrap, or set `allow_unsandboxed = true` under [prove] in ~/.config/gainsay/config.toml",
            faults.join("; ")
        ))
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Bubblewrap { .. } => "bubblewrap",
            #[cfg(target_os = "linux")]
            Self::Landlock => "Landlock",
            Self::Seatbelt => "sandbox-exec",
            Self::Off => "none",
        }
    }

    /// Its name, with what a reader should know if it is a weak one.
    pub fn describe(&self) -> String {
        let caveat = match self {
            Self::Bubblewrap { .. } => "",
            #[cfg(target_os = "linux")]
            Self::Landlock => " (weaker: it lets UDP and Unix sockets through)",
            Self::Seatbelt => " (untested)",
            Self::Off => " (your settings allow tests to run unconfined)",
        };
        format!("{}{caveat}", self.name())
    }

    pub fn run(&self, policy: &Policy, argv: &[String], timeout: Duration) -> io::Result<Finished> {
        // `env` sets the variables inside the sandbox, so none of them can act on its launcher.
        let variables = policy
            .env
            .iter()
            .map(|(name, value)| format!("{name}={value}"));
        let env = "/usr/bin/env";
        let command = match self {
            Self::Bubblewrap { program, own_proc } => Cmd::new(program, timeout)
                .args(bubblewrap::arguments(policy, *own_proc))
                .arg(env),
            #[cfg(target_os = "linux")]
            Self::Landlock => landlock::confine(Cmd::new(env, timeout), policy)?,
            Self::Seatbelt => Cmd::new(seatbelt::PROGRAM, timeout)
                .args(seatbelt::arguments(policy))
                .arg(env),
            Self::Off => Cmd::new(env, timeout),
        };
        // By way of a shell, since `env` would take a program with `=` in its path for a variable.
        let launch = ["/bin/sh", "-c", r#"exec "$@""#, "sh"];
        let command = command.arg("--").args(variables).args(launch).args(argv);
        let memory = policy.memory;
        let command = command.cwd(&policy.cwd).with(|command| {
            command.env_clear();
            // SAFETY: getrlimit and setrlimit are plain system calls that allocate nothing.
            unsafe { command.pre_exec(move || limit_resources(memory)) };
        });
        command.max_output(MAX_OUTPUT).contained().run()
    }
}

fn candidates(choice: SandboxChoice, faults: &mut Vec<String>) -> Vec<Sandbox> {
    let mut found = Vec::new();
    if cfg!(target_os = "macos") {
        found.extend((choice == SandboxChoice::Auto).then_some(Sandbox::Seatbelt));
    } else if matches!(choice, SandboxChoice::Auto | SandboxChoice::Bubblewrap) {
        match super::installed::on_path("bwrap") {
            Some(program) => found.extend([true, false].map(|own_proc| Sandbox::Bubblewrap {
                program: program.clone(),
                own_proc,
            })),
            None => faults.push("bubblewrap: `bwrap` is not on PATH".to_owned()),
        }
    }
    #[cfg(target_os = "linux")]
    if matches!(choice, SandboxChoice::Auto | SandboxChoice::Landlock) {
        found.push(Sandbox::Landlock);
    }
    found
}

/// Memory is limited by data size: Node and Go reserve far more address space than they use.
fn limit_resources(memory: u64) -> io::Result<()> {
    for (resource, most) in [
        (Resource::Data, memory),
        (Resource::Fsize, MAX_FILE),
        (Resource::Core, 0),
    ] {
        let most = Some(
            getrlimit(resource)
                .maximum
                .map_or(most, |set| set.min(most)),
        );
        let set = setrlimit(
            resource,
            Rlimit {
                current: most,
                maximum: most,
            },
        );
        // macOS refuses a data limit below what its loader has already mapped.
        if cfg!(target_os = "linux") {
            set?;
        }
    }
    Ok(())
}

#[derive(Debug, Clone)]
pub struct SandboxStatus {
    /// Whether tests will run.
    pub usable: bool,
    pub line: String,
}

pub fn sandbox_status(settings: &Prove) -> SandboxStatus {
    let chosen = Sandbox::choose(settings);
    SandboxStatus {
        usable: chosen.is_ok(),
        line: chosen.map_or_else(|reason| reason, |sandbox| sandbox.describe()),
    }
}
