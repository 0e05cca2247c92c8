//! Past a stated limit, a review is refused with the way to narrow it.

use crate::common::{GAINSAY, Project, assert_contains, run};

#[test]
fn a_diff_over_the_limit_is_refused_under_a_memory_cap() {
    let project = Project::started();
    // One blob under many names, so the repository stays small.
    project.sh(r#"id=$(yes 'a line of text that is repeated' | head -c 1048576 | git hash-object -w --stdin)
         for n in $(seq 70); do printf '100644 %s\tdata/%s\n' $id $n; done | git update-index --index-info
         echo x >small; git add small; git commit -qm large"#);
    let mut capped = project.command("sh");
    capped.args(["-c", r#"ulimit -d 400000; exec "$0" review HEAD"#, GAINSAY]);
    let refusal = run(&mut capped, "").expect_code(1).stderr;
    assert_contains(&refusal, "limit of 64 MiB");
    assert_contains(&refusal, "-- PATH");
    assert_eq!(project.review(&["HEAD", "--", ":!data"]).files(), ["small"]);
}

#[test]
fn one_text_file_over_the_limit_does_not_pass_for_binary() {
    let project = Project::started();
    project.sh(
        "yes 'print(1)' | head -c 68000000 >big.py; git -c core.compression=1 add big.py
         git commit -qm large",
    );
    let refusal = project.refusal(&["HEAD"]);
    assert_contains(&refusal, "big.py");
    assert_contains(&refusal, "limit of 64 MiB");
}

#[test]
fn too_many_files_are_refused() {
    let project = Project::started();
    project.sh(r#"id=$(git hash-object -w /dev/null)
         tree=$(seq 50001 | sed "s/^/100644 blob $id	/" | git mktree)
         git tag many $(git commit-tree -p HEAD -m many $tree)"#);
    assert_contains(&project.refusal(&["many"]), "over the limit of 50000");
}

#[test]
fn too_much_untracked_data_is_refused_before_any_is_stored() {
    let project = Project::started();
    project.write("small", "x\n");
    for n in 0..40 {
        let file = std::fs::File::create(project.root.join(format!("{n}.out"))).unwrap();
        file.set_len(30 << 20).unwrap();
    }
    let objects = project.git(&["count-objects"]);
    assert_contains(&project.refusal(&[]), ".gitignore");
    assert_eq!(project.git(&["count-objects"]), objects);
    assert_eq!(project.review(&["--", "small"]).files(), ["small"]);
    // The tree is still dirty, so this does not fall back to the last commit.
    assert!(project.review(&["--", "start.txt"]).files().is_empty());
}
