//! Input past a limit is refused without being held in memory.

use crate::common::{CROSS_REVIEW, GAINSAY, assert_contains, run};
use crate::pager;

#[test]
fn endless_input_is_refused_under_a_memory_cap() {
    let project = pager::project();
    let cases = [
        (GAINSAY, "check", "1 MiB"),
        (GAINSAY, "hook", "64 MiB"),
        (GAINSAY, "start --spec /dev/stdin", "256 KiB"),
        (CROSS_REVIEW, "--scrub-only", "32 MiB"),
    ];
    for (program, arguments, limit) in cases {
        let script = format!("ulimit -v 600000; exec '{program}' {arguments} </dev/zero");
        let ran = run(project.command("sh").args(["-c", &script]), "");
        assert!(matches!(ran.code, Some(1 | 2)), "{ran:?}");
        assert_contains(&(ran.stdout + &ran.stderr), limit);
    }
}
