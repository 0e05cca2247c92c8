//! The copy of the project that reviewers read.

use std::fs;
use std::path::PathBuf;

use crate::common::Project;

/// A copy of what a reviewer finds in its working directory.
fn seen_by_reviewer(project: &Project, target: &str) -> PathBuf {
    let seen = project.outer.join("seen");
    let script = format!(
        "cat >/dev/null; cp -RP . '{}'
         printf 'NO ISSUES FOUND\\nReviewed: a.py\\nCategories checked: spec\\n'",
        seen.display()
    );
    project.stand_in("reviewer", &script);
    project.review(&[target, "--with", "cmd:reviewer", "--", "a.py"]);
    seen
}

#[test]
fn files_are_as_git_stores_them_and_none_can_act_on_the_reviewer() {
    let project = Project::with(&[
        (
            ".gitattributes",
            "tests export-ignore\n*.py filter=odd eol=crlf\n",
        ),
        ("tests/t.py", "test\n"),
        ("pkg/Claude.md", "rules\n"),
        (".claude/settings.json", "{}\n"),
        (".env", "A=1\n"),
    ]);
    project.sh("git config filter.odd.smudge rev; ln -s ../home/.gitconfig link");
    project.add("a.py");
    project.write("a.py", "typed since\n");
    let seen = seen_by_reviewer(&project, "HEAD");
    for (path, content) in [
        ("a.py", "a.py\n"),
        ("tests/t.py", "test\n"),
        ("link", "../home/.gitconfig"),
        ("pkg/Claude.md.under-review", "rules\n"),
        (".claude.under-review/settings.json", "{}\n"),
        (".env.under-review", "A=1\n"),
    ] {
        assert_eq!(
            fs::read_to_string(seen.join(path)).unwrap(),
            content,
            "{path}"
        );
    }
    for absent in ["pkg/Claude.md", ".claude", ".env"] {
        assert!(!seen.join(absent).exists(), "{absent}");
    }
}

#[test]
fn a_tree_larger_than_one_batch_arrives_whole() {
    let project = Project::started();
    let sizes = [9 << 20, 17 << 20, 0, 15 << 20, 3];
    for (name, size) in sizes.iter().enumerate() {
        project.write(&format!("data/{name}"), vec![0; *size]);
    }
    project.add("a.py");
    let seen = seen_by_reviewer(&project, "HEAD");
    for (name, size) in sizes.into_iter().enumerate() {
        let content = fs::read(seen.join(format!("data/{name}"))).unwrap();
        if size > 16 << 20 {
            assert!(content.starts_with(b"[not copied"));
        } else {
            assert!(content == vec![0; size], "data/{name}");
        }
    }
}

#[test]
fn a_malformed_tree_cannot_write_outside_the_folder() {
    let project = Project::started();
    project.sh(r#"blob=$(echo x | git hash-object -w --stdin)
         tree=$(printf '100644 blob %s\tescaped\n' $blob | git mktree)
         up=$(printf '040000 tree %s\t..\n' $tree | git mktree)
         root=$(printf '040000 tree %s\t..\n040000 tree %s\tin\n100644 blob %s\ta.py\n' $tree $up $blob | git mktree)
         git tag odd $(git commit-tree -p HEAD -m odd $root)"#);
    let seen = seen_by_reviewer(&project, "odd");
    let names: Vec<_> = fs::read_dir(seen)
        .unwrap()
        .map(|e| e.unwrap().file_name())
        .collect();
    assert_eq!(names, ["a.py"]);
    project.sh(r#"test -z "$(find .. -name escaped)""#);
}

#[test]
fn the_copy_is_not_a_repository_with_the_changes_own_settings() {
    let project = Project::with(&[
        ("HEAD", "ref: refs/heads/main\n"),
        ("objects/keep", "x\n"),
        ("refs/keep", "x\n"),
        (
            "config",
            "[core]\nrepositoryformatversion = 0\n[probe]\nmarker = loaded\n",
        ),
    ]);
    let head = project.add("a.py");
    let seen = project.outer.join("setting");
    let script = format!(
        "cat >/dev/null; git config --get probe.marker >'{}'
         printf 'NO ISSUES FOUND\\nReviewed: a.py\\nCategories checked: spec\\n'",
        seen.display()
    );
    project.stand_in("reviewer", &script);
    project.review(&[head.as_str(), "--with", "cmd:reviewer"]);
    assert_eq!(fs::read_to_string(seen).unwrap(), "");
}
