//! Keeps a test that runs as root from changing the mode of the host's device files. It needs no
//! capability for that, since root owns them, and `shutil.copy(x, os.devnull)` does it by accident.

use std::ffi::CStr;
use std::io;

use rustix::fs::{Mode, OFlags, StatVfsMountFlags};
use rustix::mount::{MountFlags, MountPropagationFlags, mount_bind, mount_change, mount_remount};
use rustix::process::{Gid, Uid, getegid, geteuid};
use rustix::thread::{self, CapabilitiesSecureBits, CapabilitySet, CapabilitySets, UnshareFlags};

/// Those that bubblewrap binds.
const DEVICES: [&CStr; 6] = [
    c"/dev/null",
    c"/dev/zero",
    c"/dev/full",
    c"/dev/random",
    c"/dev/urandom",
    c"/dev/tty",
];
const NOBODY: u32 = 65534;

/// Returns true if a test could change one of the devices' modes: we own it, and its mount is
/// writable.
pub fn are_exposed() -> bool {
    DEVICES.into_iter().any(|device| {
        let is_ours =
            rustix::fs::stat(device).is_ok_and(|found| found.st_uid == geteuid().as_raw());
        let mount = rustix::fs::statvfs(device);
        is_ours && !mount.is_ok_and(|found| found.f_flag.contains(StatVfsMountFlags::RDONLY))
    })
}

/// What to write to which file, so that we keep our ids in a new user namespace.
pub struct IdMaps([(&'static CStr, String); 3]);

impl IdMaps {
    pub fn ours() -> Self {
        let (user, group) = (geteuid().as_raw(), getegid().as_raw());
        Self([
            (c"/proc/self/setgroups", "deny".to_owned()),
            (c"/proc/self/uid_map", format!("{user} {user} 1")),
            (c"/proc/self/gid_map", format!("{group} {group} 1")),
        ])
    }

    fn write(&self) -> io::Result<()> {
        for (path, text) in &self.0 {
            let file = rustix::fs::open(*path, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?;
            rustix::io::write(file, text.as_bytes())?;
        }
        Ok(())
    }
}

/// Moves this process to a mount namespace in which the devices are mounted read-only. They can
/// still be written to, but their modes are fixed. It only makes system calls, so it may run after
/// a fork.
pub fn mount_read_only(maps: &IdMaps) -> io::Result<()> {
    // SAFETY: neither flag unshares the table of open files.
    if unsafe { thread::unshare_unsafe(UnshareFlags::NEWNS) }.is_err() {
        // Root in a container may have a mount namespace only inside a user namespace.
        unsafe { thread::unshare_unsafe(UnshareFlags::NEWUSER | UnshareFlags::NEWNS) }?;
        // Root with no capabilities may not map itself. Its test then sees itself as nobody.
        let _ = maps.write();
    }
    // Nothing is mounted until it is sure not to show outside.
    mount_change(
        c"/",
        MountPropagationFlags::PRIVATE | MountPropagationFlags::REC,
    )?;
    for device in DEVICES {
        let Ok(found) = rustix::fs::statvfs(device) else {
            continue;
        };
        // A user namespace may not take away the restrictions that a mount came with.
        let mut flags =
            MountFlags::BIND | MountFlags::RDONLY | MountFlags::NOSUID | MountFlags::NOEXEC;
        flags.set(
            MountFlags::NODEV,
            found.f_flag.contains(StatVfsMountFlags::NODEV),
        );
        mount_bind(device, device)?;
        mount_remount(device, flags, c"")?;
    }
    Ok(())
}

/// Makes this process a user who owns nothing, but may still open the files that root may. Only
/// for use under Landlock, which then decides what those are.
pub fn disown() -> io::Result<()> {
    let kept = CapabilitySet::DAC_OVERRIDE;
    let sets = CapabilitySets {
        effective: kept,
        permitted: kept,
        inheritable: kept,
    };
    if !thread::capabilities(None)?.permitted.contains(kept) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    thread::set_capabilities_secure_bits(CapabilitiesSecureBits::NO_SETUID_FIXUP)?;
    let (user, group) = (Uid::from_raw(NOBODY), Gid::from_raw(NOBODY));
    thread::set_thread_res_gid(group, group, group)?;
    thread::set_thread_res_uid(user, user, user)?;
    thread::set_capabilities(None, sets)?;
    Ok(thread::configure_capability_in_ambient_set(kept, true)?)
}
