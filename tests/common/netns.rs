//! Runs a test where the only network is loopback, so a real model CLI can reach nothing but us.

use std::process::Command;
use std::sync::OnceLock;

const MARKER: &str = "GAINSAY_TEST_ISOLATED";

/// Ways to run `"$@"` in a new network namespace: as root, as an ordinary user, and without `ip`.
const WAYS: [&str; 3] = [
    r#"exec unshare --net sh -c 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"' sh "$@""#,
    r#"exec unshare --net --map-root-user sh -c 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"' \
        sh unshare --map-user="$(id -u)" --map-group="$(id -g)" "$@""#,
    r#"exec bwrap --unshare-net --dev-bind / / "$@""#,
];

/// Runs `test`, which must be the whole body of a `#[test]` function, by starting this test binary
/// again inside a namespace. Where none can be made, it runs here.
#[expect(clippy::print_stdout, reason = "shown when the test fails")]
pub fn isolated(test: impl FnOnce()) {
    let way = if is_isolated() { None } else { working_way() };
    let Some(way) = way else {
        return test();
    };
    let thread = std::thread::current();
    let name = thread.name().expect("a test's thread has the test's name");
    let output = shell(way)
        .arg(std::env::current_exe().unwrap())
        .args([name, "--exact", "--include-ignored", "--nocapture"])
        .env(MARKER, "1")
        .output()
        .unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    println!("{stdout}{}", String::from_utf8_lossy(&output.stderr));
    let passed = output.status.success() && stdout.contains("ok. 1 passed");
    assert!(passed, "{name} failed in its network namespace; see above");
}

#[track_caller]
pub fn assert_isolated() {
    let protected = is_isolated() || working_way().is_none();
    assert!(protected, "wrap this test's body in `isolated(|| ...)`");
}

pub fn is_isolated() -> bool {
    std::env::var_os(MARKER).is_some()
}

fn working_way() -> Option<&'static str> {
    static WAY: OnceLock<Option<&str>> = OnceLock::new();
    let works = |way: &&str| {
        let output = shell(way).arg("true").output();
        output.is_ok_and(|output| output.status.success())
    };
    *WAY.get_or_init(|| WAYS.into_iter().find(works))
}

fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script, "sh"]);
    command
}
