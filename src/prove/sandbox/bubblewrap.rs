//! A policy as bubblewrap's arguments: new namespaces, and only the listed paths mounted.

use std::ffi::{OsStr, OsString};

use super::Policy;

pub fn arguments(policy: &Policy, own_proc: bool) -> Vec<OsString> {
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
    add("--tmpfs /tmp", &[]);
    for path in &policy.readable {
        match path.canonicalize() {
            Ok(real) if path.is_symlink() => add("--symlink", &[real.as_ref(), path.as_ref()]),
            _ => add("--ro-bind-try", &[path.as_ref(), path.as_ref()]),
        }
    }
    for path in &policy.writable {
        add("--bind", &[path.as_ref(), path.as_ref()]);
    }
    add("--remount-ro / --chdir", &[policy.cwd.as_ref()]);
    add("--", &[]);
    arguments
}
