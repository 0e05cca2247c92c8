//! The copy of the project that reviewers read.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::common::{GAINSAY, Project, assert_contains, assert_lacks, run};
use crate::support::all_clear;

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
    ] {
        assert_eq!(
            fs::read_to_string(seen.join(path)).unwrap(),
            content,
            "{path}"
        );
    }
    for absent in ["pkg/Claude.md", ".claude", ".env", ".env.under-review"] {
        assert!(!seen.join(absent).exists(), "{absent}");
    }
}

#[test]
fn binaries_and_huge_files_are_replaced_by_a_notice() {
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
            assert!(content.starts_with(b"[not copied: this file has"));
        } else if size > 0 {
            assert_eq!(content, b"[not copied: this file is binary]\n");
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

/// Starts a run, and returns its id and the folder that its first job names.
fn open_run(project: &Project, env: &[(&str, &Path)], args: &[&str]) -> (String, PathBuf) {
    let gainsay = |args: &[&str]| {
        let mut command = project.command(GAINSAY);
        run(command.envs(env.iter().copied()).args(args), "").expect_code(0)
    };
    let started = gainsay(&[&["start", "--no-run", "--format", "json"], args].concat()).json();
    let job = gainsay(&["job", started["jobs"][0]["id"].as_str().unwrap()]).stdout;
    let folder = job.lines().find(|line| line.starts_with('/')).unwrap();
    (started["run"].as_str().unwrap().to_owned(), folder.into())
}

fn finish(project: &Project, run: &str, path: &str) {
    let job = format!("{run}-j1");
    project
        .gainsay_reading(&["submit", &job], &all_clear(path))
        .expect_code(0);
    project.gainsay(&["next", run]).expect_code(0);
}

#[test]
fn no_secret_is_there_to_find_and_lines_keep_their_numbers() {
    let secret = format!("Zq{0}Kx{0}", fastrand::u32(100_000..));
    let project = Project::with(&[
        ("a.py", "x = 1\n"),
        (".gitignore", ".env\n"),
        (".gainsay.toml", "[review]\nskip = ['private/']\n"),
        ("private/notes.md", "skipped\n"),
        (
            ".claude/settings.json",
            r#"{"permissions": {"deny": ["Read(./hr/**)"]}}"#,
        ),
        ("hr/pay.md", "skipped by a rule of the host\n"),
        ("newly/notes.md", "skipped since\n"),
        (
            "settings.py",
            &format!("A = 1\nDB_PASSWORD = '{secret}1'\nB = 2\n"),
        ),
        ("README.md", &format!("Try {secret}2 there.\n")),
        (
            "deploy/.netrc",
            &format!("machine x login y password {secret}3\n"),
        ),
    ]);
    project.write(".env", format!("DB_PASSWORD={secret}2\n"));
    project.write("todo.txt", "untracked\n");
    project.write("a.py", "x = 2\n");
    project.write(".gainsay.toml", "[review]\nskip = ['newly/', 'a.py']\n");
    let (_, folder) = open_run(&project, &[], &["--", "a.py"]);
    let all = run(project.command("grep").args(["-r", ""]).arg(&folder), "").stdout;
    for withheld in [&secret, "skipped", "untracked", ".netrc:"] {
        assert_lacks(&all, withheld);
    }
    assert_contains(&all, "a.py:x = 2");
    let settings = fs::read_to_string(folder.join("settings.py")).unwrap();
    assert_eq!(settings.lines().nth(2), Some("B = 2"));
}

#[test]
fn the_users_own_tools_cannot_come_across_it() {
    let project = Project::started();
    project.cut("theirs", "b.test.js");
    project.git(&["checkout", "-q", "main"]);
    let (inside, temporary) = (project.root.join("cache"), project.outer.join("tmp"));
    fs::create_dir(&temporary).unwrap();
    let unwritable = project.root.join("../home/.gitconfig");
    for cache in [project.home.join(".cache"), inside, unwritable] {
        let env = [("XDG_CACHE_HOME", &*cache), ("TMPDIR", &*temporary)];
        let (_, folder) = open_run(&project, &env, &["theirs"]);
        assert!(folder.join("b.test.js").exists());
        project.sh(r#"test -z "$(find . -name '*.test.js')""#);
    }
}

#[test]
fn two_open_reviews_each_see_their_own_code() {
    let project = Project::with(&[("a.py", "x = 0\n"), ("same.py", "y = 0\n")]);
    let open = |text: &str| {
        project.write("a.py", text);
        open_run(&project, &[], &[])
    };
    let ((first_run, first), (_, second)) = (open("x = 1\n"), open("x = 2\n"));
    let read = |folder: &Path| fs::read_to_string(folder.join("a.py")).unwrap();
    assert_eq!([read(&first), read(&second)], ["x = 1\n", "x = 2\n"]);
    let inode = |folder: &Path| folder.join("same.py").metadata().unwrap().ino();
    assert_eq!(inode(&first), inode(&second));

    finish(&project, &first_run, "a.py");
    let (_, third) = open("x = 3\n");
    assert_eq!(third, first);
    assert_eq!([read(&second), read(&third)], ["x = 2\n", "x = 3\n"]);
}

#[test]
fn a_later_review_rewrites_only_what_differs_or_was_tampered_with() {
    let files = [
        "a.py",
        "same.py",
        "edited.py",
        "lost.py",
        "old/gone.py",
        "later/skipped.py",
    ];
    let project = Project::with(&files.map(|path| (path, "x = 0\n")));
    project.write("a.py", "x = 1\n");
    let (run, folder) = open_run(&project, &[], &[]);
    finish(&project, &run, "a.py");
    let kept = fs::File::open(folder.join("same.py")).unwrap();
    project.sh(&format!(
        "git rm -qr old; echo file >old; git add .; git commit -qm more; echo 'x = 2' >a.py
         cd '{}'; chmod u+w edited.py; echo 'x = 9' >edited.py; rm -f lost.py; ln -s / link",
        folder.display()
    ));
    project.user_settings("[review]\nskip = ['later/']\n");
    assert_eq!(open_run(&project, &[], &[]).1, folder);

    assert_eq!(
        kept.metadata().unwrap().nlink(),
        1,
        "same.py was written again"
    );
    let mut seen = Vec::new();
    for entry in fs::read_dir(&folder).unwrap().flatten() {
        let text = fs::read_to_string(entry.path()).unwrap();
        seen.push(format!("{}: {}", entry.file_name().display(), text.trim()));
    }
    seen.sort();
    let expected = [
        "a.py: x = 2",
        "edited.py: x = 0",
        "lost.py: x = 0",
        "old: file",
        "same.py: x = 0",
    ];
    assert_eq!(seen, expected);
}

#[test]
fn a_kept_folder_that_became_a_link_is_replaced_and_not_followed() {
    let project = Project::with(&[("lib/deep/b.py", "y = 0\n"), ("lib/z.py", "z = 0\n")]);
    project.write("a.py", "x = 1\n");
    let (run, folder) = open_run(&project, &[], &[]);
    finish(&project, &run, "a.py");
    project.sh(&format!(
        "mkdir -p ~/own/deep; echo mine >~/own/deep/notes; cd '{}'; rm -rf lib; ln -s ~/own lib",
        folder.display()
    ));
    assert_eq!(open_run(&project, &[], &[]).1, folder);
    assert_eq!(fs::read(folder.join("lib/deep/b.py")).unwrap(), b"y = 0\n");
    project.sh(r#"test "$(find ~/own -type f)" = ~/own/deep/notes"#);
}

#[test]
fn a_value_that_became_a_secret_is_masked_in_a_snapshot_that_was_kept() {
    let secret = format!("Zq{0}Kx{0}", fastrand::u32(100_000..));
    let readme = String::from_iter((1..=3).map(|n| format!("Try {secret}{n} there.\n")));
    let project = Project::with(&[("README.md", &readme), (".gitignore", ".env\n")]);
    project.write("a.py", "x = 1\n");
    let times_seen = || {
        project.review_by("cat README.md >~/seen", &all_clear("a.py"), &["--", "a.py"]);
        let seen = fs::read_to_string(project.home.join("seen")).unwrap();
        seen.matches(&secret).count()
    };
    assert_eq!(times_seen(), 3);
    for (n, path) in [".env", "new/deep/.env", "deploy/prod.env"]
        .iter()
        .enumerate()
    {
        project.write(path, format!("DB_PASSWORD={secret}{}\n", n + 1));
    }
    assert_eq!(times_seen(), 0);
}

#[test]
fn new_masking_rules_apply_to_a_snapshot_that_was_kept() {
    let secret = format!("Zq{0}Kx{0}", fastrand::u32(100_000..));
    let project = Project::with(&[("settings.py", &format!("DB_PASSWORD = '{secret}'\n"))]);
    project.write("a.py", "x = 1\n");
    for (settings, is_shown) in [
        (format!("[scrub]\nallow = ['{secret}']\n"), true),
        (String::new(), false),
    ] {
        project.user_settings(&settings);
        let (run, folder) = open_run(&project, &[], &[]);
        let text = fs::read_to_string(folder.join("settings.py")).unwrap();
        assert_eq!(text.contains(&secret), is_shown);
        finish(&project, &run, "a.py");
    }
}
