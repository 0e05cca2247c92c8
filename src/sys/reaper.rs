//! Makes sure that no child, and nothing a child starts, outlives us.
//!
//! Three things can leave an orphan, and each has its answer. A child's own children are in its
//! process group, which is killed when it ends. One that left the group is adopted by us and
//! killed once no contained child is running. If we are killed outright, a watchdog sees its pipe
//! close and kills the group.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, WaitOptions, kill_process, kill_process_group, waitid,
    waitpid,
};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

const GRACE: Duration = Duration::from_millis(500);

struct Registry {
    /// Every process we started and have not yet waited for.
    children: Vec<Pid>,
    /// Children that came with this process across `exec`, such as a shell's `>(tee log)`. They are
    /// the user's. Listed before the first contained child, while there can be no orphans.
    inherited: Option<Vec<Pid>>,
    groups: Vec<Pid>,
    scratch: Vec<PathBuf>,
    supervising: bool,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    children: Vec::new(),
    inherited: None,
    groups: Vec::new(),
    scratch: Vec::new(),
    supervising: false,
});

fn registry() -> MutexGuard<'static, Registry> {
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Adopts orphans, and cleans up on Ctrl-C. Call it from `main` of a binary that runs contained
/// children.
pub fn supervise() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
    registry().supervising = true;
    let ignored = ignored_signals();
    let heeded = [SIGINT, SIGTERM, SIGHUP, SIGQUIT]
        .into_iter()
        .filter(|signal| ignored >> (signal - 1) & 1 == 0);
    let Ok(mut signals) = signal_hook::iterator::Signals::new(heeded) else {
        return;
    };
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            // The lock is held to the end, so no other thread starts a child or acts on a death.
            let registry = registry();
            for &group in &registry.groups {
                let _ = kill_process_group(group, Signal::KILL);
            }
            for &child in &registry.children {
                let _ = kill_process(child, Signal::KILL);
            }
            if let Some(inherited) = &registry.inherited {
                kill_children_except(inherited);
            }
            for dir in &registry.scratch {
                let _ = std::fs::remove_dir_all(dir);
            }
            std::process::exit(128 + signal);
        }
    });
}

/// A bit for each signal that whoever started us chose to ignore, as `nohup` does.
fn ignored_signals() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok())
        .unwrap_or(0)
}

/// A private temporary folder that is removed on drop and on Ctrl-C.
#[derive(Debug)]
pub struct Scratch {
    dir: tempfile::TempDir,
    watchdog: Option<Child>,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        use std::os::unix::fs::PermissionsExt;
        let dir = tempfile::Builder::new()
            .prefix("gainsay-")
            .permissions(std::fs::Permissions::from_mode(0o700))
            .tempdir()?;
        registry().scratch.push(dir.path().to_owned());
        Ok(Self {
            dir,
            watchdog: None,
        })
    }

    /// One that is removed even if we are killed outright, at the cost of a process. For copies of
    /// the project that live as long as a model's call.
    pub fn watched() -> io::Result<Self> {
        let mut scratch = Self::new()?;
        let mut registry = registry();
        scratch.watchdog = watchdog(r#"rm -rf -- "$1""#, scratch.path()).ok();
        registry
            .children
            .extend(scratch.watchdog.iter().map(Pid::from_child));
        drop(registry);
        Ok(scratch)
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut registry = registry();
        registry.scratch.retain(|dir| dir != self.dir.path());
        if let Some(watchdog) = &mut self.watchdog {
            let _ = watchdog.kill();
            let _ = watchdog.wait();
            registry
                .children
                .retain(|&child| child != Pid::from_child(watchdog));
        }
    }
}

/// A running child. Dropping it ends the child and all that it started.
pub(super) struct Tracked {
    pub child: Child,
    contained: bool,
    watchdog: Option<Child>,
}

pub(super) fn spawn(command: &mut Command, contained: bool) -> io::Result<Tracked> {
    if contained {
        // SAFETY: setsid is async-signal-safe and touches no memory.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    }
    let mut registry = registry();
    if contained && registry.supervising {
        registry.inherited.get_or_insert_with(own_children);
    }
    let child = command.spawn()?;
    let pid = Pid::from_child(&child);
    registry.children.push(pid);
    let end_group = || watchdog(r#"kill -s KILL -- "-$1""#, pid.as_raw_nonzero().to_string()).ok();
    let watchdog = contained.then(end_group).flatten();
    registry
        .children
        .extend(watchdog.iter().map(Pid::from_child));
    registry.groups.extend(contained.then_some(pid));
    Ok(Tracked {
        child,
        contained,
        watchdog,
    })
}

/// Runs `script`, with `argument` as its `$1`, once we are gone.
fn watchdog(script: &str, argument: impl AsRef<OsStr>) -> io::Result<Child> {
    Command::new("/bin/sh")
        .args(["-c", &format!("read -r _; {script}"), "gainsay-watchdog"])
        .arg(argument)
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()
}

impl Drop for Tracked {
    fn drop(&mut self) {
        let pid = Pid::from_child(&self.child);
        if self.contained {
            let _ = kill_process_group(pid, Signal::TERM);
            let asked = Instant::now();
            while matches!(self.child.try_wait(), Ok(None)) && asked.elapsed() < GRACE {
                std::thread::sleep(Duration::from_millis(5));
            }
            let _ = kill_process_group(pid, Signal::KILL);
        }
        let mut ended = Vec::new();
        for child in std::iter::once(&mut self.child).chain(&mut self.watchdog) {
            let _ = child.kill();
            let _ = child.wait();
            ended.push(Pid::from_child(child));
        }
        let mut registry = registry();
        registry.children.retain(|child| !ended.contains(child));
        registry.groups.retain(|&group| group != pid);
        if self.contained && registry.supervising && registry.groups.is_empty() {
            let inherited = registry.inherited.as_deref().unwrap_or_default();
            kill_children_except(&[&registry.children, inherited].concat());
        }
    }
}

/// Killing an orphan hands us its own children, so this repeats until none is left.
fn kill_children_except(spared: &[Pid]) {
    const GENERATIONS: usize = 64;
    for _ in 0..GENERATIONS {
        let mut orphans = own_children();
        orphans.retain(|pid| !spared.contains(pid));
        if orphans.is_empty() {
            return;
        }
        for orphan in orphans {
            if kill_process(orphan, Signal::KILL).is_ok() {
                let _ = waitpid(Some(orphan), WaitOptions::empty());
            }
        }
    }
}

/// Empty where there is no `/proc`; the group kill is then all there is.
fn own_children() -> Vec<Pid> {
    // Reading all of `/proc` costs more than a short child does.
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    if let Err(Errno::CHILD) = waitid(WaitId::All, peek) {
        return Vec::new();
    }
    let us = std::process::id().to_string();
    let is_ours = |entry: std::fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        // The name before the last `)` may hold spaces; the state and the parent follow it.
        let parent = stat.rsplit_once(')')?.1.split_whitespace().nth(1)?;
        (parent == us).then_some(pid)
    };
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(is_ours).collect()
}
