//! The review engine.

fn main() -> std::process::ExitCode {
    gainsay::gainsay_main()
}
