//! Following files through diffs, and leaving their structure intact.

use super::{adding, blanked, fake, scrubber};

#[track_caller]
fn expect(wanted: &str, value: &str) {
    assert_eq!(blanked(&wanted.replace('█', value)), wanted);
}

#[test]
fn env_files_lose_their_values_but_not_switches_or_references() {
    let lines = "# Billing\nHOST=█\nexport NAME=\"█\" # note\n#OLD=█\nlower = █\nDEBUG=true\nPORT=8080\nEMPTY=\nURL=${HOST}";
    for path in [
        ".env",
        "api/.env.production",
        "prod.env",
        ".ENV",
        ".envrc",
        "my app/.env",
        ".aws/credentials",
    ] {
        expect(&adding(path, lines), "orchard");
    }
    expect(&adding("src/.env.ts", "HOST=orchard"), "");
    expect(&adding("credentials.py", "host = orchard"), "");
}

#[test]
fn other_credential_files_lose_theirs() {
    expect(
        &adding(".npmrc", "//registry.internal.io/:_authToken=█"),
        "orchard",
    );
    expect(
        &adding(".netrc", "machine db\n  login █\n  password █"),
        "orchard",
    );
    expect(&adding(".pgpass", "db:5432:app:app:█"), "orch:ard");
    expect(&adding(".htpasswd", "app:█"), "$apr1$9x$Zq");
    expect(
        &adding("credentials.json", "{\n  \"refresh\": \"█\",\n}"),
        "orchard",
    );
    expect(&adding(".env", "NOTE=\"█\n█\"\nDEBUG=true"), "two words");
}

#[test]
fn removed_context_and_hunk_header_lines_count() {
    expect(
        "--- a/.env\n+++ b/.env\n@@ -4,2 +4,2 @@ A=█\n B=█\n-C=█\n+C=█\n",
        "orchard",
    );
    expect(
        "diff --git a/.env b/.env\n@@ -4,2 +4,2 @@\n     4  B=█\n     5 -C=█\n     5 +C=█\n",
        "orchard",
    );
    expect(
        "--- a/.env\r\n+++ /dev/null\r\n@@ -1 +0,0 @@\r\n-\u{feff}A=█\r\n",
        "orchard",
    );
}

#[test]
fn an_env_file_is_known_without_diff_headers() {
    expect("@@ -4,1 +4,2 @@\n HOST=█\n+NAME=█\n", "orchard");
    expect(
        "My `.env` has:\n```\nHOST=█\n```\nRun it with\nMODE=fast\n",
        "orchard",
    );
    let masked = scrubber().mask_secrets(Some(".env"), "+host=orchard");
    assert_eq!(masked, "+host=[REDACTED:env-value-1]");
}

#[test]
fn the_next_file_and_the_prose_after_are_not_env() {
    let plain =
        |path: &str, line: &str| format!("--- a/{path}\n+++ b/{path}\n@@ -0,0 +1 @@\n+{line}\n");
    for diff in [adding, plain] {
        expect(
            &(diff(".env", "A=█") + &diff("a.py", "mode = fast")),
            "orchard",
        );
        expect(&(diff(".env", "A=█") + "Rules:\n- mode=fast\n"), "orchard");
    }
}

#[test]
fn content_that_imitates_a_header_changes_nothing() {
    let imitations = [
        "--- a/x.py\n+++ b/x.py\n+@@ -1 +1 @@",
        "+diff --git a/x.py b/x.py\n+++ b/x.py",
        "+\rdiff --git a/x.py b/x.py",
        "     1 +\n     2 +\n+++ b/x.py",
    ];
    for imitation in imitations {
        let diff = format!("--- a/.env\n+++ b/.env\n@@ -1,3 +1,6 @@\n{imitation}\n+HOST=orchard\n");
        assert!(blanked(&diff).ends_with("+HOST=█\n"), "{imitation}");
    }
    expect(
        &adding("tests/x.py", "DB_PASSWORD=█\npassword = \"█\""),
        "orchard",
    );
}

#[test]
fn headers_and_gutters_survive() {
    let header = "diff --git a/home/alice/token=a1b2c3d4.py b/home/alice/token=a1b2c3d4.py\nindex 4155552..671ab00 100644\n";
    expect(
        &format!(
            "{header}@@ -987654,2 +987654,2 @@\n987654 +password = \"█\"\n987655 +14155552671\n"
        ),
        "987654",
    );
}

#[test]
fn only_the_literal_beside_an_environment_lookup_is_masked() {
    expect(
        &adding(
            "app.py",
            "token = os.environ[\"API_TOKEN\"]\npassword = \"█\"\nlogin(token, password)",
        ),
        &fake("{a12}"),
    );
}

#[test]
fn an_unquoted_word_is_a_value_in_configuration_and_a_variable_in_code() {
    expect(&adding("app.ini", "password = █"), "orchard");
    expect(&adding("app.yml", "password: █"), "orchard");
    expect(&adding("app.py", "password = orchard"), "");
    expect(&adding("app.ts", "password: orchard"), "");
}

#[test]
fn a_setting_is_masked_whole_unless_it_names_a_secret() {
    for value in ["Winter.Rain2024", "correct horse battery staple"] {
        expect(&adding("app.yml", "password: █"), value);
        expect(&adding("app.ini", "password = █ ; rotated"), value);
        expect(&adding("app.properties", "db.password=█"), value);
    }
    expect(&adding("app.yml", "password: var.db_password"), "");
    expect(&adding("run.sh", "password=█ ./migrate"), "orchard");
}

#[test]
fn a_connection_string_in_code_loses_its_password() {
    for line in [
        "connect(\"host=db password=█\")",
        "open(\"Password=█;Server=db\")",
    ] {
        expect(&adding("app.py", line), "swordfish");
    }
}

#[test]
fn only_a_file_for_a_language_is_a_translation() {
    for path in [
        "src/messages/mailer.py",
        "src/LangChainClient.ts",
        "messages/compose.yml",
    ] {
        for value in ["Swordfish", "Xk!vQz#pLw", "83920174"] {
            expect(&adding(path, "SMTP_PASSWORD = \"█\""), value);
        }
    }
    for path in [
        "config/locales/de.yml",
        "lang/de/auth.php",
        "messages_de.properties",
    ] {
        expect(&adding(path, "password: \"Kennwort\""), "");
    }
}

#[test]
fn a_labelled_env_file_goes_on_past_comments_and_lower_case_names() {
    expect(
        "File: .env\nHOST=█\n#Billing\n#\nregion=█\nACCOUNT=█\n",
        "orchard",
    );
}

#[test]
fn an_imitated_header_does_not_swap_one_kind_of_credential_file_for_another() {
    for other in [".htpasswd", ".env"] {
        let lines = format!("++ b/{other}\nmachine db\n  password █");
        expect(&adding(".netrc", &lines), "orchard");
    }
}

#[test]
fn each_side_of_a_diff_has_its_own_open_quote() {
    for hunk in ["-A=\"█\n+A=\"█\n █\"\n", " A=\"█\n-█\"\n+█\"\n"] {
        expect(
            &format!("--- a/.env\n+++ b/.env\n@@ -1,3 +1,3 @@\n{hunk} DEBUG=true\n"),
            "to be",
        );
    }
}
