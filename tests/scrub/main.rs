//! Scrubbing, through `cross-review --scrub-only`.

#[path = "../common/mod.rs"]
mod common;

mod diffs;
mod settings;

use common::{CROSS_REVIEW, Project, Ran, run};

fn scrub_only(project: &Project, material: &str) -> Ran {
    run(project.command(CROSS_REVIEW).arg("--scrub-only"), material)
}

/// Seeded letters and digits, so that no fake secret is stored in the repository.
fn random(length: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(length as u64);
    (0..length).map(|_| rng.alphanumeric()).collect()
}
