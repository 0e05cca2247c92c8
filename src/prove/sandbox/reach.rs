//! Works out the paths a test may read: the system's, its toolchain's, and none that are private.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store \
    /home/linuxbrew/.linuxbrew /sys/devices/system/cpu /sys/kernel/mm/transparent_hugepage \
    /System/Library /Library/Developer /Library/Frameworks /Library/Apple /Library/Java /opt/homebrew \
    /Library/Preferences/com.apple.dt.Xcode.plist \
    /private/var/db/dyld /private/var/db/timezone /private/var/select";

/// The rest of `/etc` can hold passwords and keys.
const ETC: &str = "alternatives ld.so.cache ld.so.conf ld.so.conf.d passwd group nsswitch.conf \
    hosts host.conf localtime timezone locale.alias os-release mime.types protocols services fonts \
    ssl/certs ssl/cert.pem ssl/openssl.cnf pki/tls/certs pki/tls/openssl.cnf pki/ca-trust \
    crypto-policies";

/// The system's paths and `wanted`, as given and with links resolved, none inside another. A
/// folder that holds one of `private` is replaced by everything else in it.
pub fn readable(wanted: &[PathBuf], private: &[PathBuf]) -> Vec<PathBuf> {
    let system = SYSTEM.split_whitespace().map(PathBuf::from);
    let etc = ETC
        .split_whitespace()
        .map(|name| Path::new("/etc").join(name));
    let system = system.chain(xcodes(Path::new("/Applications")));
    let private: Vec<PathBuf> = private
        .iter()
        .flat_map(|path| path.canonicalize())
        .collect();
    let mut paths = BTreeSet::new();
    for path in system.chain(etc).chain(wanted.iter().cloned()) {
        add(path, &private, &mut paths);
    }
    let mut outermost: Vec<PathBuf> = paths.into_iter().collect();
    outermost.dedup_by(|later, earlier| later.starts_with(earlier));
    outermost
}

/// Each installed Xcode, which Rust's linker and Apple's `python3` start. They may be named by
/// version, as `Xcode_16.2.app`.
fn xcodes(applications: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in applications.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with("Xcode") && name.ends_with(".app") {
            found.push(entry.path());
        }
    }
    found
}

fn add(path: PathBuf, private: &[PathBuf], paths: &mut BTreeSet<PathBuf>) {
    let Ok(real) = path.canonicalize() else {
        return;
    };
    if !private.iter().any(|secret| secret.starts_with(&real)) {
        paths.extend([path, real]);
    } else if !private.contains(&real) {
        let entries = real.read_dir().into_iter().flatten().flatten();
        for inner in entries
            .map(|entry| entry.path())
            .filter(|inner| !inner.is_symlink())
        {
            add(inner, private, paths);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_project_inside_a_readable_folder_stays_private_but_for_what_is_named() {
        let dir = tempfile::tempdir().unwrap();
        let top = dir.path().canonicalize().unwrap();
        for folder in ["lib", "src/other", "src/app/node_modules", "src/app/config"] {
            std::fs::create_dir_all(top.join(folder)).unwrap();
        }
        let wanted = [top.clone(), top.join("src/app/node_modules")];
        let paths = readable(&wanted, &[top.join("src/app")]);
        let inside: Vec<_> = paths.iter().flat_map(|p| p.strip_prefix(&top)).collect();
        assert_eq!(
            inside,
            ["lib", "src/app/node_modules", "src/other"].map(Path::new)
        );
    }
}
