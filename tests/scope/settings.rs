//! No git setting or variable changes what reviewers see, in any git on this machine.

use crate::common::{Project, assert_contains};
use crate::support::{diffs_in, numbered_lines};

const SETTINGS: &str = "
[color]
ui = always
diff = always
status = always
[core]
autocrlf = true
safecrlf = true
quotePath = true
abbrev = 5
bigFileThreshold = 1
ignoreStat = true
[diff]
noprefix = true
mnemonicPrefix = true
external = false
algorithm = patience
context = 0
interHunkContext = 50
indentHeuristic = false
renames = false
renameLimit = 1
suppressBlankEmpty = true
orderFile = ../order
relative = true
[diff \"odd\"]
textconv = rev
xfuncname = ^never$
algorithm = histogram
[status]
showUntrackedFiles = no
showStash = true
branch = true
[i18n]
commitEncoding = latin1
logOutputEncoding = UTF-16
[log]
showSignature = true
";

#[test]
fn the_diff_is_the_same_under_hostile_settings() {
    let lines = numbered_lines(30);
    let project = Project::with(&[
        (".gitattributes", "*.py diff=odd\n"),
        ("café.py", &format!("\n{lines}")),
        ("one", &"one\n".repeat(20)),
        ("two", &"two\n".repeat(20)),
    ]);
    project.write(
        "café.py",
        format!("\n{}end\n", lines.replace("line 2\n", "")),
    );
    project.sh(
        "git checkout -qb feature; mv one uno; mv two dos; echo x | tee -a uno >>dos
         git add -A; git commit -qm work; printf 'new\\0\\n' >z.py; echo z.py >../order",
    );
    let targets: [&[&str]; 2] = [&["--base", "main", "--", "*"], &["feature"]];
    let plain = targets.map(|target| project.diff(target));
    assert_contains(&plain[0], "a/one b/uno");

    project.write("../home/.config/git/config", SETTINGS);
    let own_path = std::env::var("PATH").unwrap();
    for path in ["/usr/bin:/bin", &own_path] {
        let env = [
            ("PATH", path),
            ("GIT_DIFF_OPTS", "--unified=0"),
            ("GIT_EXTERNAL_DIFF", "false"),
            ("GIT_LITERAL_PATHSPECS", "1"),
            ("GIT_ATTR_SOURCE", "HEAD"),
            ("GIT_DIR", ".git"),
            ("LANGUAGE", "de"),
        ];
        let hostile = targets.map(|target| diffs_in(&project.jobs_with(&env, target)));
        assert_eq!(hostile, plain);
    }
}

#[test]
fn a_checkout_with_converted_line_endings_shows_only_the_edit() {
    let project = Project::with(&[("a", "1\n2\n"), ("untouched", "3\n")]);
    project.sh(
        "git config core.autocrlf true; rm a untouched; git checkout -q .
         printf '4\\r\\n' >>a",
    );
    let expected = "diff --git a/a b/a\n@@ -1,2 +1,3 @@\n     1  1\n     2  2\n     3 +4\n";
    assert_eq!(project.diff(&[]), expected);
}
