//! The evidence gate's hook.

fn main() -> std::process::ExitCode {
    gainsay::evidence_tracker_main()
}
