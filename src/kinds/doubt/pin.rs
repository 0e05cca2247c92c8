//! Pins an artifact as a commit that no ref names, so that it is a change like any other.

use anyhow::Result;

use crate::git::Repo;
use crate::model::change::Scope;
use crate::settings::PROJECT_FILE;
use crate::sys::reaper::Scratch;

/// The base holds only the project's committed settings, and the head adds the artifact.
pub fn pin(repo: &Repo, name: &str, text: &str, cycle: usize) -> Result<Scope> {
    let scratch = Scratch::new()?;
    let git = |args: &[&str], input: &str| {
        let command = repo.git(["-c", "core.splitIndex=false"]).args(args);
        let command = ["AUTHOR", "COMMITTER"].iter().fold(command, |it, who| {
            it.env(format!("GIT_{who}_NAME"), "gainsay")
                .env(format!("GIT_{who}_EMAIL"), "gainsay@localhost")
        });
        let index = scratch.path().join("index");
        repo.text(command.env("GIT_INDEX_FILE", index).stdin(input))
    };
    let add = |path: &str, text: &str| {
        let blob = git(&["hash-object", "-w", "--no-filters", "--stdin"], text)?;
        let entry = format!("100644,{blob},{path}");
        git(&["update-index", "--add", "--cacheinfo", &entry], "")
    };
    let commit = |parent: &[&str]| {
        let tree = git(&["write-tree"], "")?;
        let args = [&["commit-tree", "--no-gpg-sign", &tree], parent].concat();
        git(&args, "An artifact under doubt")
    };
    if let Some(settings) = repo.text_at("HEAD", PROJECT_FILE)? {
        add(PROJECT_FILE, &settings)?;
    }
    let base = commit(&[])?;
    add(name, text)?;
    Ok(Scope {
        head: commit(&["-p", &base])?,
        base,
        target: format!("{name} under doubt, cycle {cycle}"),
        base_reason: "the artifact is read whole, by itself".to_owned(),
        uncommitted: false,
        paths: Vec::new(),
        description: None,
        left_out: Vec::new(),
    })
}
