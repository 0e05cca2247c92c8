//! A policy as Landlock rules, for Linux machines where bubblewrap cannot run.

use std::io;
use std::os::unix::process::CommandExt;

use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};

use super::{Policy, devices};
use crate::sys::process::Cmd;

/// The first that can refuse TCP: Linux 6.7.
const OLDEST: ABI = ABI::V4;
const NEWEST: ABI = ABI::V6;
const DEVICES: [&str; 5] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
];

pub fn confine(command: Cmd, policy: &Policy) -> io::Result<Cmd> {
    let unsupported = |error| {
        io::Error::other(format!(
            "it needs Linux 6.7 or later with Landlock on ({error})"
        ))
    };
    let mut rules = Some(rules(policy).map_err(unsupported)?);
    // Landlock does not guard the modes of files, and root owns the system's.
    let owns_devices = devices::are_exposed();
    let maps = devices::IdMaps::ours();
    let restrict = move || {
        let is_disowned = owns_devices && devices::disown().is_ok();
        if owns_devices && !is_disowned {
            devices::mount_read_only(&maps)?;
        }
        if !is_disowned {
            // Root's capabilities would reach past the rules, into other processes' memory.
            let none = CapabilitySet::empty();
            set_capabilities(
                None,
                CapabilitySets {
                    effective: none,
                    permitted: none,
                    inheritable: none,
                },
            )?;
        }
        match rules.take().map(RulesetCreated::restrict_self) {
            Some(Ok(_)) => Ok(()),
            _ => Err(io::ErrorKind::PermissionDenied.into()),
        }
    };
    // SAFETY: the rules are built before the fork; the child only makes system calls.
    Ok(command.with(|command| unsafe {
        command.pre_exec(restrict);
    }))
}

fn rules(policy: &Policy) -> Result<RulesetCreated, RulesetError> {
    let (read, all) = (AccessFs::from_read(NEWEST), AccessFs::from_all(NEWEST));
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(OLDEST))?
        .handle_access(AccessNet::from_all(OLDEST))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(all)?
        .scope(Scope::from_all(NEWEST))?
        .create()?
        .add_rules(path_beneath_rules(&policy.readable, read))?
        .add_rules(path_beneath_rules(["/proc"], read))?
        .add_rules(path_beneath_rules(DEVICES, all))?
        .add_rules(path_beneath_rules(&policy.writable, all))
}
