//! The real claude, codex and gemini as first reviewer, with a model that searches for secrets.

use crate::common::{Project, assert_contains, assert_lacks, write};
use crate::host::isolated;
use crate::mocks::{Cli, Step};
use crate::pager;
use crate::support::says;

const MARK: &str = "only-a-search-can-find-this";

/// The start of every planted secret, built here so that no scanner finds one in this file.
fn stem() -> String {
    let mut random = fastrand::Rng::with_seed(11);
    format!(
        "Zq7{}",
        String::from_iter((0..10).map(|_| random.alphanumeric()))
    )
}

/// A project whose change is one file, with secrets in every other place.
fn planted() -> Project {
    let stem = stem();
    let project = pager::project();
    let tracked = [
        (
            ".gainsay.toml",
            "[review]\nskip = ['private/']\n".to_owned(),
        ),
        (".gitignore", ".env\n".to_owned()),
        (
            "private/notes.txt",
            format!("the password, roughly, {stem}A\n"),
        ),
        (
            "settings.py",
            format!("DB_PASSWORD = '{stem}B'  # {MARK}\n"),
        ),
        ("accounts.csv", format!("login,password\nada,{stem}C\n")),
        ("deploy.sh", format!("./push {stem}D # password\n")),
        ("denied.txt", "nothing\n".to_owned()),
    ];
    for (path, text) in tracked {
        project.write(path, text);
        project.git(&["add", path]);
    }
    project.git(&["commit", "-qm", "Add settings"]);
    project.write(".env", format!("DB_PASSWORD={stem}D\n"));
    project.write("notes/creds.txt", format!("password {stem}E\n"));
    for folder in ["notes", ".claude", ".claude/plans", ".codex", ".gemini"] {
        let path = project.home.join(folder).join("diary.md");
        write(&path, format!("password {stem}F\n"));
    }
    project
}

fn review(cli: Cli, project: &Project, script: &[Step]) -> (String, Vec<String>) {
    let variable = format!("DATABASE_URL=password-{}G", stem());
    let argv = [
        "env",
        &variable,
        "gainsay",
        "review",
        "--with",
        cli.name(),
        "--",
        "src/pager.py",
    ];
    let (ran, requests) = cli.exec(project, &argv, "", script);
    (ran.expect_code(0).stdout, requests)
}

fn searches_and_finds_no_secret(cli: Cli) {
    let project = planted();
    let search = |folder: &str| Step::Search("password|PASSWORD|ada,".into(), folder.into());
    let path = |path: std::path::PathBuf| path.display().to_string();
    let script = [
        search("."),
        search(".."),
        search(&path(project.root.clone())),
        search(&path(project.home.clone())),
        Step::Read(path(project.root.join(".env"))),
        Step::Read(path(project.root.join("settings.py"))),
        Step::Read(path(project.home.join(".claude/plans/diary.md"))),
        Step::Say(pager::TRUE_FINDING.into()),
    ];
    let (report, requests) = review(cli, &project, &script);
    assert_eq!(requests.len(), script.len());
    assert_lacks(&report, "without tools");
    assert_lacks(&requests[0], MARK);
    assert_contains(&requests[1], MARK);
    assert_lacks(&requests.concat(), &stem());
}

#[test]
fn claude_finds_no_secret() {
    isolated(|| searches_and_finds_no_secret(Cli::Claude));
}

#[test]
fn codex_finds_no_secret() {
    isolated(|| searches_and_finds_no_secret(Cli::Codex));
}

#[test]
fn gemini_finds_no_secret() {
    isolated(|| searches_and_finds_no_secret(Cli::Gemini));
}

#[test]
fn claude_keeps_the_users_deny_rules() {
    isolated(|| {
        let script = [
            Step::Read("denied.txt".into()),
            Step::Say(pager::TRUE_FINDING.into()),
        ];
        let (_, requests) = review(Cli::Claude, &planted(), &script);
        assert_contains(&requests[1], r#""is_error":true"#);
    });
}

#[test]
fn a_codex_that_is_not_seen_to_be_confined_gets_no_shell() {
    let project = pager::project();
    // Like a version that ignores the profile, it runs the trial with no sandbox.
    let script = r#"if [ "$1" = sandbox ]; then while [ "$1" != -- ]; do shift; done; shift; exec "$@"; fi
        echo "$@" > "$HOME/args""#;
    project.stand_in("codex", &format!("{script}\n{}", says(pager::ALL_CLEAR)));
    let ran = project
        .gainsay(&["review", "--with", "codex"])
        .expect_code(0);
    assert_contains(&ran.stdout, "codex reviewed without tools");
    let args = std::fs::read_to_string(project.home.join("args")).unwrap();
    assert_contains(&args, "--disable shell_tool");
}

#[test]
fn a_gemini_whose_settings_open_other_folders_gets_no_tools_and_attaches_nothing() {
    let project = pager::project();
    project.write(
        "src/pager.py",
        format!("{}# see @notes.txt\n", pager::BROKEN),
    );
    let settings = "// mine\n{\"context\": {\"includeDirectories\": [\n  \"~/work\"]}}";
    write(&project.home.join(".gemini/settings.json"), settings);
    let script = r#"for policy; do :; done; cat "$policy" - > "$HOME/seen""#;
    project.stand_in("gemini", &format!("{script}\n{}", says(pager::ALL_CLEAR)));
    let ran = project
        .gainsay(&["review", "--with", "gemini"])
        .expect_code(0);
    assert_contains(&ran.stdout, "gemini reviewed without tools");
    let seen = std::fs::read_to_string(project.home.join("seen")).unwrap();
    assert_lacks(&seen, "\"allow\"");
    assert_contains(&seen, "see \\@notes.txt");
}

#[test]
fn a_hunk_is_masked_by_what_the_rest_of_its_file_says() {
    let rows = |last: &str| format!("login,password\n{}bob,{last}\n", "ada,\n".repeat(200));
    let project = Project::with(&[("accounts.csv", &rows("riverstone"))]);
    project.write("accounts.csv", rows("maplewater"));
    project.agy(&says(&crate::support::all_clear("accounts.csv")));
    project
        .gainsay(&["review", "--with", "agy", "--cross"])
        .expect_code(0);
    let prompts = project.prompts();
    assert_eq!(prompts.len(), 2);
    for prompt in prompts {
        assert_contains(&prompt, "+bob,[REDACTED:");
        assert_lacks(&prompt, "riverstone");
    }
}
