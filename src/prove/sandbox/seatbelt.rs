//! A policy as a profile for macOS's `sandbox-exec`.

use std::ffi::OsString;

use super::Policy;

pub const PROGRAM: &str = "/usr/bin/sandbox-exec";

const BASE: &str = r#"(version 1)
(deny default)
(allow process-fork process-exec sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
"#;

/// Paths go in as parameters, so no name can be read as a rule.
pub fn arguments(policy: &Policy) -> Vec<OsString> {
    let readable = policy.readable.iter().map(|path| (path, "file-read*"));
    let writable = policy
        .writable
        .iter()
        .map(|path| (path, "file-read* file-write*"));
    let mut profile = BASE.to_owned();
    let mut arguments = Vec::new();
    for (number, (path, access)) in readable.chain(writable).enumerate() {
        profile += &format!("(allow {access} (subpath (param \"P{number}\")))\n");
        let mut parameter = OsString::from(format!("P{number}="));
        parameter.push(path);
        arguments.extend(["-D".into(), parameter]);
    }
    arguments.extend(["-p".into(), profile.into()]);
    arguments
}
