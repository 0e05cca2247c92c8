//! Input past a limit is refused without being held in memory.

use crate::common::{CROSS_REVIEW, EVIDENCE_TRACKER, GAINSAY, assert_contains, run};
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

#[test]
fn the_gate_refuses_a_huge_plan_or_event_under_a_memory_cap() {
    let project = pager::project();
    let plan = project.root.join(".harness/PLAN.md");
    project.write(".harness/PLAN.md", "- [ ] a\n");
    let file = std::fs::File::options().append(true).open(&plan).unwrap();
    let event = format!(
        r#"{{"session_id": "s", "cwd": {:?}, "hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {{"file_path": {plan:?}, "content": "- [x] a"#,
        project.root
    );
    for (plan_size, rest, limit) in [
        (1 << 30, r#"printf '"}}'"#, "16 MiB"),
        (8, "head -c 700000000 /dev/zero | tr '\\0' a", "64 MiB"),
    ] {
        file.set_len(plan_size).unwrap();
        let script = format!("ulimit -v 600000; (cat; {rest}) | '{EVIDENCE_TRACKER}'");
        let ran = run(project.command("sh").args(["-c", &script]), &event);
        assert_contains(&(ran.stdout + &ran.stderr), limit);
    }
}
