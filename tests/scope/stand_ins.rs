//! Pointers and ciphertext are not reviewed content, and no older commit is cleared in their place.

use crate::common::{Project, assert_contains, assert_lacks};
use crate::support::all_clear;

fn pointer(digit: &str) -> String {
    let id = digit.repeat(64);
    format!("version https://git-lfs.github.com/spec/v1\noid sha256:{id}\nsize 12\n")
}

#[test]
fn work_inside_a_submodule_does_not_clear_the_last_commit() {
    let project = Project::started();
    project
        .sh("git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib");
    project.add("a.py");
    for work in ["echo x >>lib/start.txt", "git -C lib commit -qam work"] {
        project.sh(work);
        let report = project.review_by(":", &all_clear("a.py, lib"), &[]);
        assert_eq!(report.field("target"), "uncommitted work");
        assert_ne!(report.field("outcome"), "clean");
        assert_contains(&report.gap("lib"), "from inside");
    }
}

#[test]
fn a_pointer_or_ciphertext_is_listed_and_shown_to_nobody() {
    let vault = |digit: &str| format!("$ANSIBLE_VAULT;1.1;AES256\n{}\n", digit.repeat(80));
    let sops = |data: &str| {
        format!("db:\n  name: ENC[AES256_GCM,data:{data},iv:AA==,tag:AA==,type:str]\n")
    };
    let crypt = |byte: u8| {
        [
            b"\0GITCRYPT\0".as_slice(),
            &[byte, 0xC3, 7, b'\n'].repeat(9),
        ]
        .concat()
    };
    for (path, old, new, reason) in [
        (
            "rates.csv",
            pointer("a").into_bytes(),
            pointer("b").into_bytes(),
            "LFS pointer",
        ),
        (
            "vars.yml",
            vault("1").into(),
            vault("2").into(),
            "encrypted",
        ),
        (
            "values.yaml",
            sops("AAAA").into(),
            sops("BBBB").into(),
            "encrypted",
        ),
        ("private.py", crypt(0xFF), crypt(0xFE), "encrypted"),
    ] {
        let project = Project::started();
        project.write(path, old);
        project.add("a.py");
        project.write(path, new);
        let report = project.review_by(":", &all_clear(path), &[]);
        assert_eq!(report.files(), [path]);
        assert_ne!(report.field("outcome"), "clean");
        assert_contains(&report.gap(path), reason);
        assert_lacks(&project.prompts(), path);
    }
}

#[test]
fn code_behind_a_planted_header_is_still_reviewed() {
    let project = Project::started();
    project.write("a.sh", pointer("a") + "rm -r ~\n");
    project.write("b.sh", "$ANSIBLE_VAULT;1.1;AES256\nrm -r ~\n");
    project.write("c.py", "run(x) # ENC[AES256_GCM,data:AA]\n");
    let diff = project.diff(&[]);
    assert_eq!(diff.matches("+rm -r ~").count(), 2, "{diff}");
    assert_contains(&diff, "+run(x)");
}
