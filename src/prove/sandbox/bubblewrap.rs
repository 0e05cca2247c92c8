//! A policy as bubblewrap's arguments: new namespaces, and only the listed paths mounted.

use std::ffi::{OsStr, OsString};
use std::io;

use super::Policy;
use crate::sys::process::Cmd;

/// Gives `bwrap` its arguments, up to the program that it is to run.
pub fn confine(bwrap: Cmd, policy: &Policy, own_proc: bool) -> io::Result<Cmd> {
    let bwrap = bwrap.args(arguments(policy, own_proc)?);
    // `--dev` binds the host's own devices, and keeps a read-only mount so.
    #[cfg(target_os = "linux")]
    if super::devices::are_exposed() {
        use std::os::unix::process::CommandExt;
        let maps = super::devices::IdMaps::ours();
        // SAFETY: it only makes system calls.
        return Ok(bwrap.with(|command| unsafe {
            command.pre_exec(move || super::devices::mount_read_only(&maps));
        }));
    }
    Ok(bwrap)
}

fn arguments(policy: &Policy, own_proc: bool) -> io::Result<Vec<OsString>> {
    let mut arguments = Vec::new();
    let mut add = |flags: &str, values: &[&OsStr]| {
        arguments.extend(flags.split(' ').map(OsString::from));
        arguments.extend(values.iter().map(OsString::from));
    };
    add(
        "--unshare-all --die-with-parent --new-session --cap-drop ALL --dev /dev",
        &[],
    );
    add(
        if own_proc {
            "--proc /proc"
        } else {
            "--ro-bind /proc /proc"
        },
        &[],
    );
    // New for each run: bwrap would follow a link that an earlier run had left in a kept one.
    // On disk, where it counts against the limit.
    if let Some(spare) = &policy.spare {
        for (name, place) in [("tmp", "/tmp"), ("shm", "/dev/shm")] {
            let folder = spare.join(name);
            std::fs::create_dir(&folder)?;
            add("--bind", &[folder.as_ref(), place.as_ref()]);
        }
    }
    for path in &policy.readable {
        match path.canonicalize() {
            Ok(real) if path.is_symlink() => add("--symlink", &[real.as_ref(), path.as_ref()]),
            _ => add("--ro-bind-try", &[path.as_ref(), path.as_ref()]),
        }
    }
    for path in &policy.writable {
        add("--bind", &[path.as_ref(), path.as_ref()]);
    }
    add(
        "--remount-ro /dev --remount-ro / --chdir",
        &[policy.cwd.as_ref()],
    );
    add("--", &[]);
    Ok(arguments)
}
