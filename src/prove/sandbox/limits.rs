//! Limits a test's memory, processes and disk. The kernel's own limits do not bind root, and it has
//! none for a folder, so a running test is also watched.

use std::collections::HashMap;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::settings::prove::Prove;
use crate::sys::text::size;

const MAX_FILE: u64 = 4 << 30;
/// A JVM or a compiler has many threads in one process.
const THREADS_A_PROCESS: u64 = 8;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Bytes for each process.
    pub memory: u64,
    pub processes: u64,
    /// Bytes that one run may write.
    pub disk: u64,
}

impl From<&Prove> for Limits {
    fn from(settings: &Prove) -> Self {
        Self {
            memory: settings.memory_bytes(),
            processes: settings.processes(),
            disk: settings.disk_bytes(),
        }
    }
}

impl Limits {
    /// The most tasks that the user may have while a test runs: the kernel counts all of theirs.
    pub fn most_tasks(&self) -> Option<u64> {
        Some(tasks_on_machine()? + self.processes * THREADS_A_PROCESS)
    }

    /// Sets the kernel's limits on this process. Memory is limited by data size, since Node and Go
    /// reserve far more address space than they use.
    pub fn apply(&self, most_tasks: Option<u64>) -> io::Result<()> {
        for (resource, most) in [
            (Resource::Data, Some(self.memory)),
            (Resource::Fsize, Some(MAX_FILE)),
            (Resource::Nproc, most_tasks),
            (Resource::Core, Some(0)),
        ] {
            let Some(most) = most else { continue };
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
}

/// Watches one run. Each check reads two figures for the whole machine, and counts the run's own
/// share only when those have grown past a limit.
pub struct Watch {
    limits: Limits,
    folders: Vec<PathBuf>,
    /// In seconds since 1970.
    started: i64,
    tasks_before: Option<u64>,
    free_before: Option<u64>,
    next_check: Instant,
}

impl Watch {
    pub fn start(limits: Limits, folders: Vec<PathBuf>) -> Self {
        let since = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH);
        Self {
            limits,
            started: since.map_or(0, |time| time.as_secs() as i64),
            tasks_before: tasks_on_machine(),
            free_before: free_space(&folders),
            folders,
            next_check: Instant::now(),
        }
    }

    /// Says which limit the run has passed, if any, worded to follow "the test".
    pub fn check(&mut self) -> Option<String> {
        let now = Instant::now();
        if now < self.next_check {
            return None;
        }
        let passed = self
            .too_many_processes()
            .or_else(|| self.too_much_written());
        self.next_check = Instant::now() + Duration::from_millis(15).max(now.elapsed() * 4);
        passed
    }

    fn too_many_processes(&self) -> Option<String> {
        let most = self.limits.processes;
        if tasks_on_machine()?.saturating_sub(self.tasks_before?) <= most / 2 {
            return None;
        }
        let (processes, threads) = descendants();
        (processes > most || threads > most * THREADS_A_PROCESS).then(|| {
            format!("started more than the limit of {most} processes (`processes` under [prove])")
        })
    }

    fn too_much_written(&self) -> Option<String> {
        let free = self.free_before?;
        // It must not fill the disk, however little was free.
        let most = self.limits.disk.min(free / 10 * 9);
        if free.saturating_sub(free_space(&self.folders)?) <= most / 2 {
            return None;
        }
        (self.written() > most).then(|| {
            let most = size(most as usize);
            format!("wrote more than the limit of {most} (`disk_mib` under [prove])")
        })
    }

    /// The bytes in the files that have changed since the run began.
    fn written(&self) -> u64 {
        let (mut bytes, mut folders) = (0, self.folders.clone());
        while let Some(folder) = folders.pop() {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let Ok(found) = entry.metadata() else {
                    continue;
                };
                folders.extend(found.is_dir().then(|| entry.path()));
                if found.ctime() >= self.started {
                    bytes += found.blocks() * 512;
                }
            }
        }
        bytes
    }
}

fn free_space(folders: &[PathBuf]) -> Option<u64> {
    let found = rustix::fs::statvfs(folders.first()?).ok()?;
    Some(found.f_bavail.saturating_mul(found.f_frsize))
}

/// The number of processes and threads that exist. `None` where there is no `/proc`.
fn tasks_on_machine() -> Option<u64> {
    let load = std::fs::read_to_string("/proc/loadavg").ok()?;
    load.split_once('/')?.1.split(' ').next()?.parse().ok()
}

/// How many processes descend from us, and how many threads they have. We adopt orphans, so none
/// can leave the count.
fn descendants() -> (u64, u64) {
    let mut children: HashMap<u32, Vec<(u32, u64)>> = HashMap::new();
    for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        if let Some((id, parent, threads)) = process(&entry) {
            children.entry(parent).or_default().push((id, threads));
        }
    }
    let (mut processes, mut threads, mut parents) = (0, 0, vec![std::process::id()]);
    while let Some(parent) = parents.pop() {
        for (id, own) in children.remove(&parent).unwrap_or_default() {
            (processes, threads) = (processes + 1, threads + own);
            parents.push(id);
        }
    }
    (processes, threads)
}

/// A process's id, its parent's, and its number of threads.
fn process(entry: &std::fs::DirEntry) -> Option<(u32, u32, u64)> {
    let id = entry.file_name().to_str()?.parse().ok()?;
    let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
    // The name before the last `)` may hold spaces.
    let fields = Vec::from_iter(stat.rsplit_once(')')?.1.split_whitespace());
    Some((
        id,
        fields.get(1)?.parse().ok()?,
        fields.get(17)?.parse().ok()?,
    ))
}
