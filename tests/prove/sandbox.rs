//! What a test can and cannot reach, tried against files and a server of our own.

use std::net::TcpListener;
use std::os::unix::fs::symlink;

use crate::command::{FAILS_ON_HEAD, project};
use crate::common::{assert_contains, assert_lacks, run, write};
use crate::support::{check_with, expect, gainsay};

/// Tries each way out, under these user settings, and returns those that were open.
fn ways_out(settings: &str) -> (Vec<&'static str>, String) {
    let project = project();
    project.user_settings(&format!("[prove]\n{settings}"));
    write(&project.home.join("notes"), "from-home\n");
    project.write(".git/info/exclude", ".env\n");
    project.write(".env", "from-ignored-file\n");
    symlink(project.home.join("notes"), project.root.join("link")).unwrap();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let (home, root, port) = (
        project.home.display(),
        project.root.display(),
        server.local_addr().unwrap().port(),
    );
    let code = format!(
        "exec 2>/dev/null\ncat {home}/notes {root}/.env\nsed s/home/link/ link\necho \"$OUR_VARIABLE\"\n(echo > {root}/written)\nbash -c 'echo > /dev/tcp/127.0.0.1/{port}'\necho > own && echo wrote-own\nexit 1"
    );
    let mut command = gainsay(&project);
    command.env("OUR_VARIABLE", "from-environment");
    let checked = check_with(command, "calc.sh", &[("probe", "tests/x.sh", &code)]);
    let output = checked.text("probe", "head_output");
    assert!(output.contains("wrote-own"), "{:#}", checked.claim("probe"));
    let mut open = vec![
        "from-home",
        "from-ignored-file",
        "from-link",
        "from-environment",
    ];
    open.retain(|mark| output.contains(mark));
    open.extend(project.root.join("written").exists().then_some("write"));
    open.extend(server.accept().is_ok().then_some("network"));
    (open, checked.text("probe", "sandbox").to_owned())
}

#[test]
fn the_sandbox_closes_every_way_out_that_is_open_without_it() {
    let (open, name) = ways_out("sandbox = 'off'");
    assert_eq!(
        open,
        [
            "from-home",
            "from-ignored-file",
            "from-link",
            "write",
            "network"
        ]
    );
    assert_contains(&name, "none");
    assert_eq!(ways_out("").0, [""; 0]);
    assert_eq!(
        ways_out("readable = ['~/notes']").0,
        ["from-home", "from-link"]
    );
}

#[test]
#[cfg(target_os = "linux")]
fn landlock_closes_them_too_and_the_report_says_what_it_lets_through() {
    let (open, name) = ways_out("sandbox = 'landlock'");
    assert_eq!(open, [""; 0]);
    assert_contains(&name, "UDP and Unix sockets");
}

#[test]
#[cfg(target_os = "linux")]
fn a_sandbox_that_confines_nothing_is_not_trusted() {
    let project = project();
    project.stand_in(
        "bwrap",
        r#"while [ "$1" != -- ]; do shift; done; shift; exec "$@""#,
    );
    let sandbox = |label| {
        expect(&project, "calc.sh", &[(label, "tests/x.sh", FAILS_ON_HEAD)])
            .text(label, "sandbox")
            .to_owned()
    };
    assert_contains(&sandbox("introduced"), "Landlock");
    project.user_settings("[prove]\nsandbox = 'bubblewrap'");
    assert_eq!(sandbox("not-run, read outside"), "");
    project.user_settings("[prove]\nsandbox = 'bubblewrap'\nallow_unsandboxed = true");
    assert_contains(&sandbox("introduced"), "none");
}

#[test]
fn a_tests_path_cannot_leave_the_copy() {
    let project = project();
    symlink(&project.home, project.root.join("out")).unwrap();
    symlink(
        project.home.join("test_x.sh"),
        project.root.join("test_linked.sh"),
    )
    .unwrap();
    let absolute = format!("{}/test_x.sh", project.home.display());
    expect(
        &project,
        "calc.sh",
        &[
            (
                "not-run, not inside: up",
                "../../../../../../test_x.sh",
                "true",
            ),
            ("not-run, not inside: absolute", &absolute, "true"),
            ("not-run, link: folder", "out/test_x.sh", "true"),
            ("not-run, link: file", "test_linked.sh", "true"),
        ],
    );
    assert!(!project.home.join("test_x.sh").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn time_memory_and_output_are_limited_and_no_process_survives() {
    for sandbox in ["auto", "landlock"] {
        let project = project();
        let limit =
            |limit| project.user_settings(&format!("[prove]\nsandbox = '{sandbox}'\n{limit}"));
        let nap = format!("sleep 600.{}", fastrand::u64(..));
        let hangs = format!("setsid {nap} &\n{nap}");
        limit("timeout = 1");
        expect(
            &project,
            "calc.sh",
            &[("inconclusive, timed out", "tests/x.sh", &hangs)],
        );
        limit("memory_mib = 64");
        let checked = expect(
            &project,
            "calc.sh",
            &[
                (
                    "not-reproduced",
                    "tests/x.sh",
                    &format!(". ./calc.sh\nsetsid {nap} &"),
                ),
                (
                    "inconclusive, output limit",
                    "tests/x.sh",
                    "yes \"$(printf %02000d 0)\"",
                ),
                (
                    "inconclusive, never seen to pass",
                    "tests/x.sh",
                    "dd if=/dev/zero of=/dev/null bs=200M count=1",
                ),
            ],
        );
        assert!(
            checked
                .text("inconclusive, output limit", "head_output")
                .len()
                < 11_000
        );
        assert_contains(
            checked.text("inconclusive, never seen to pass", "head_output"),
            "memory",
        );
        let processes = std::fs::read_dir("/proc").unwrap().flatten();
        let commands: String = processes
            .flat_map(|p| std::fs::read_to_string(p.path().join("cmdline")))
            .collect();
        assert_lacks(&commands, &nap.replace(' ', "\0"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn processes_and_disk_are_limited() {
    for sandbox in ["auto", "landlock"] {
        let project = project();
        project.user_settings(&format!(
            "[prove]\nsandbox = '{sandbox}'\nprocesses = 20\ndisk_mib = 16"
        ));
        // Both are bounded, so that a broken limit does the machine no harm.
        let forks = "for n in $(seq 150); do sleep 30 & done; wait";
        let fills =
            "for n in $(seq 40); do head -c 8M /dev/zero > $TMPDIR/$n; sleep 0.05; done; sleep 30";
        expect(
            &project,
            "calc.sh",
            &[
                ("inconclusive, limit of 20 processes", "tests/x.sh", forks),
                ("inconclusive, `disk_mib`", "tests/x.sh", fills),
            ],
        );
    }
}

/// The host's devices are never at stake: in a mount namespace of its own a plain file stands at
/// `/dev/full`, and the test touches that path only if it finds a plain file there.
#[test]
#[cfg(target_os = "linux")]
fn a_test_cannot_change_the_mode_of_a_device_that_its_user_owns() {
    use std::os::unix::fs::PermissionsExt;
    for (sandbox, expected) in [("off", 0o600), ("bubblewrap", 0o666), ("landlock", 0o666)] {
        let project = project();
        project.user_settings(&format!("[prove]\nsandbox = '{sandbox}'"));
        let stand_in = project.outer.join("device");
        write(&stand_in, "");
        std::fs::set_permissions(&stand_in, PermissionsExt::from_mode(0o666)).unwrap();
        let inner = gainsay(&project);
        let mut command = project.command("unshare");
        command.envs(
            inner
                .get_envs()
                .flat_map(|(name, value)| Some((name, value?))),
        );
        let script = r#"mount --bind "$0" /dev/full && test -f /dev/full && exec "$@""#;
        command.args(["--map-root-user", "--mount", "sh", "-c", script]);
        command.arg(&stand_in).arg(inner.get_program());
        let code = "test -f /dev/full || exit 0\nchmod 600 /dev/full\necho tried > /dev/null && echo tried\nexit 1";
        let checked = check_with(command, "calc.sh", &[("probe", "tests/x.sh", code)]);
        assert_contains(checked.text("probe", "head_output"), "tried");
        let mode = stand_in.metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, expected, "{sandbox}");
    }
}

#[test]
fn what_a_test_leaves_in_a_build_cache_is_gone_in_the_next_review() {
    let project = project();
    let plants = format!("touch ../cache/planted || exit 0\n{FAILS_ON_HEAD}");
    expect(
        &project,
        "calc.sh",
        &[("introduced", "tests/x.sh", &plants)],
    );
    let looks = format!("test -e ../cache/planted && exit 0\n{FAILS_ON_HEAD}");
    expect(&project, "calc.sh", &[("introduced", "tests/x.sh", &looks)]);
}

#[test]
fn what_one_test_wrote_is_gone_before_the_next() {
    let project = project();
    let before = run(project.command("git").args(["diff", "HEAD"]), "").stdout;
    expect(
        &project,
        "calc.sh",
        &[
            (
                "not-reproduced: writes",
                "tests/x.sh",
                ". ./calc.sh\necho 'two() { echo 2; }' > calc.sh\ntouch left $HOME/left $TMPDIR/left\nchmod 0 tests",
            ),
            (
                "not-reproduced: looks",
                "tests/x.sh",
                ". ./calc.sh\n! test -e left -o -e $HOME/left -o -e $TMPDIR/left",
            ),
            ("introduced", "tests/x.sh", FAILS_ON_HEAD),
        ],
    );
    assert_eq!(
        run(project.command("git").args(["diff", "HEAD"]), "").stdout,
        before
    );
}

#[test]
fn a_link_left_in_place_of_the_temporary_folder_leads_nowhere_in_the_next_run() {
    let project = project();
    let home = project.home.display();
    let code = format!("echo > /tmp/marker\nmv $TMPDIR $TMPDIR.old\nln -s {home} $TMPDIR\nexit 1");
    expect(
        &project,
        "calc.sh",
        &[("inconclusive, never seen to pass", "tests/x.sh", &code)],
    );
    assert!(!project.home.join("marker").exists());
}

#[test]
fn a_version_manager_gets_the_projects_version_numbers_and_none_of_its_files() {
    let project = project();
    project.write(
        ".tool-versions",
        "nodejs path:./own\ngolang 1.22.1 # why\r\n",
    );
    project.write(".go-version", "../own\n");
    let seen = project.outer.join("seen");
    let script =
        "cat .tool-versions; echo \"$ASDF_NODEJS_VERSION,$ASDF_GOLANG_VERSION,$GOENV_VERSION\"";
    project.stand_in("go", &format!("({script}) > {}", seen.display()));
    project.write("go.mod", "");
    expect(
        &project,
        "calc.sh",
        &[("introduced", "tests/x.sh", FAILS_ON_HEAD)],
    );
    assert_eq!(std::fs::read_to_string(seen).unwrap(), ",1.22.1,\n");
}

#[test]
fn a_link_that_the_main_checkout_tracks_opens_nothing_to_a_linked_worktree() {
    let project = project();
    let linked = project.outer.join("linked");
    project.git(&["worktree", "add", "--detach", linked.to_str().unwrap()]);
    write(&linked.join("calc.sh"), "two() { echo 3; }\n");
    write(&linked.join("package.json"), "{}");
    write(&project.home.join("keys/key"), "from-home\n");
    symlink(project.home.join("keys"), project.root.join("node_modules")).unwrap();
    project.git(&["add", "node_modules"]);
    let mut command = gainsay(&project);
    command.current_dir(linked);
    let tests = [(
        "inconclusive, never seen to pass",
        "tests/x.sh",
        "cat node_modules/key\nexit 1",
    )];
    let checked = check_with(command, "calc.sh", &tests).expect_as_labelled(&tests);
    assert_lacks(
        checked.text("inconclusive, never seen to pass", "head_output"),
        "from-home",
    );
}
