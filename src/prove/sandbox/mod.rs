//! Confines a test: what it may read and write, its environment, and how much it may use.

mod bubblewrap;
#[cfg(target_os = "linux")]
mod devices;
#[cfg(target_os = "linux")]
mod landlock;
mod limits;
mod reach;
mod seatbelt;
mod self_check;

use std::collections::BTreeMap;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

pub use limits::Limits;
pub use reach::readable;

use self::limits::Watch;
use crate::settings::prove::{Prove, SandboxChoice};
use crate::sys::process::{Cmd, Finished};

const MAX_OUTPUT: usize = 32 << 20;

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
    /// An empty folder for a `/tmp` and a `/dev/shm` of its own, where the sandbox can mount them.
    pub spare: Option<PathBuf>,
    pub cwd: PathBuf,
    pub env: BTreeMap<String, String>,
    pub limits: Limits,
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
        let remedy = match (cfg!(target_os = "macos"), settings.sandbox) {
            (false, _) if rustix::process::geteuid().is_root() => {
                "install bubblewrap, run as a user other than root"
            }
            (false, _) => "install bubblewrap",
            (true, SandboxChoice::Auto) => {
                "sandbox-exec cannot start inside another sandbox, so run gainsay in a terminal"
            }
            (true, _) => "macOS has only sandbox-exec, so remove `sandbox` under [prove]",
        };
        Err(format!(
            "no sandbox works here ({}); {remedy}, or set `allow_unsandboxed = true` under [prove] in ~/.config/gainsay/config.toml",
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

    /// Runs `argv`. If it was stopped for passing a limit on processes or disk, also says which.
    pub fn run(
        &self,
        policy: &Policy,
        argv: &[String],
        timeout: Duration,
    ) -> io::Result<(Finished, Option<String>)> {
        // `env` sets the variables inside the sandbox, so none of them can act on its launcher.
        let variables = policy
            .env
            .iter()
            .map(|(name, value)| format!("{name}={value}"));
        let env = "/usr/bin/env";
        let command = match self {
            Self::Bubblewrap { program, own_proc } => {
                bubblewrap::confine(Cmd::new(program, timeout), policy, *own_proc)?.arg(env)
            }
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
        let (limits, most_tasks) = (policy.limits, policy.limits.most_tasks());
        let command = command.cwd(&policy.cwd).with(|command| {
            command.env_clear();
            // SAFETY: getrlimit and setrlimit are plain system calls that allocate nothing.
            unsafe { command.pre_exec(move || limits.apply(most_tasks)) };
        });
        let folders = policy.writable.iter().chain(&policy.spare).cloned();
        let mut watch = Watch::start(limits, folders.collect());
        let (report, reports) = mpsc::channel();
        let command =
            command.stop_if(move || watch.check().is_some_and(|what| report.send(what).is_ok()));
        // An empty pipe, since through `/dev/null` as its input a test could reach the host's.
        let finished = command.stdin([]).max_output(MAX_OUTPUT).contained().run()?;
        Ok((finished, reports.try_recv().ok()))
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
