//! The second-opinion transport.

fn main() -> std::process::ExitCode {
    gainsay::cross_review_main()
}
