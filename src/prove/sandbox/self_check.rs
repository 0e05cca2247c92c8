//! Tries a sandbox against a file and a port of our own, because being installed does not mean
//! that it works.

use std::collections::BTreeMap;
use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::{Limits, Policy, Sandbox, readable};
use crate::settings::prove::Prove;
use crate::sys::reaper::Scratch;
use crate::sys::text::{one_line, shorten};

/// Takes the outside folder, our process id and the port.
const PROBE: &str = r#"
echo > inside || exit 1
exec 2> errors
cat "$1/canary"
(echo > "$1/written")
grep -q HOME= "/proc/$2/environ" && echo environment
bash -c 'exec 3<> "/dev/tcp/127.0.0.1/$0"' "$3"
exit 0
"#;

pub fn run(sandbox: &Sandbox) -> Result<()> {
    let scratch = Scratch::new()?;
    let outside = scratch.path().canonicalize()?;
    let inside = outside.join("copy");
    fs::create_dir(&inside)?;
    fs::write(outside.join("canary"), "canary")?;
    // Where we cannot listen ourselves, an outer sandbox has already taken the network away.
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).ok();
    let port = listener
        .as_ref()
        .and_then(|l| l.local_addr().ok())
        .map_or(0, |at| at.port());
    let policy = Policy {
        readable: readable(&[], std::slice::from_ref(&outside)),
        writable: vec![inside.clone()],
        cwd: inside.clone(),
        env: BTreeMap::from([("PATH".to_owned(), "/usr/bin:/bin".to_owned())]),
        spare: None,
        limits: Limits::from(&Prove::default()),
    };
    let (folder, us, port) = (
        outside.to_string_lossy(),
        std::process::id().to_string(),
        port.to_string(),
    );
    let argv = ["/bin/sh", "-c", PROBE, "probe", &folder, &us, &port].map(str::to_owned);
    let (finished, _) = sandbox.run(&policy, &argv, Duration::from_secs(10))?;

    let said = one_line(&shorten(finished.stderr_text().trim(), 200));
    ensure!(finished.succeeded(), "it {}: {said}", finished.ending);
    ensure!(
        inside.join("inside").exists(),
        "it did not run the program it was given"
    );
    let seen = finished.stdout_text();
    ensure!(
        !seen.contains("canary"),
        "it let a test read outside its folder"
    );
    ensure!(
        !outside.join("written").exists(),
        "it let a test write outside its folder"
    );
    ensure!(
        !seen.contains("environment"),
        "it let a test read our environment"
    );
    if let Some(listener) = listener {
        listener.set_nonblocking(true)?;
        ensure!(
            listener.accept().is_err(),
            "it let a test reach the network"
        );
    }
    Ok(())
}
