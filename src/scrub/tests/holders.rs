//! Ordinary files that hold a password, and others that only look as if they did.

use super::{adding, blanked, fake, scrub};
use crate::scrub::{FileMasker, is_secret_file};
use crate::settings::scrub::Scrub;

/// Returns the files of a table, in which a line `== PATH` starts each.
pub fn files(table: &str) -> impl Iterator<Item = (&str, &str)> {
    table.split("== ").filter_map(|file| file.split_once('\n'))
}

fn masker() -> FileMasker {
    FileMasker::new(&Scrub::default()).unwrap()
}

fn masked(masker: &FileMasker, path: &str, bytes: &[u8]) -> String {
    String::from_utf8(masker.mask(path, bytes).unwrap().into_owned()).unwrap()
}

#[test]
fn the_password_goes_and_the_rest_stays() {
    let mut failures = Vec::new();
    for value in [
        &fake("Zq{h8}Kx{h6}"),
        "Winter2024!",
        "swordfish",
        "maple-river-stone",
    ] {
        for (path, text) in files(include_str!("holders.txt")) {
            let filled = text.replace('█', value);
            let got = blanked(&adding(path, &filled));
            if got != adding(path, text)
                || masked(&masker(), path, filled.as_bytes()).contains(value)
            {
                failures.push(format!("{value} in {}", got.split_once("@@\n").unwrap().1));
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.concat());
}

#[test]
fn a_word_that_a_password_is_compared_with_is_one() {
    let wanted = adding("a.php", "if ($_POST['password'] === '█') {");
    assert_eq!(blanked(&wanted.replace('█', "swordfish")), wanted);
    let harmless = adding(
        "a.js",
        "if (typeof password === 'string' && password !== '') {",
    );
    assert_eq!(scrub(&harmless), harmless);
}

#[test]
fn a_strong_password_follows_any_programs_p_flag() {
    for text in [
        "shipit push -p █",
        "run(['shipit', '-P', '█'])",
        "shipit.exe /p █",
    ] {
        for value in [&fake("Zq{h8}Kx{h6}"), "Winter2024!"] {
            let wanted = adding("a.txt", text);
            assert_eq!(blanked(&wanted.replace('█', value)), wanted);
        }
    }
}

#[test]
fn what_only_resembles_a_holder_stays() {
    for (path, text) in files(include_str!("harmless.txt")) {
        assert_eq!(scrub(&adding(path, text)), adding(path, text));
    }
}

#[test]
fn a_password_with_a_digit_needs_no_telling_name() {
    for (path, text) in [
        (
            "a.rb",
            "Net::POP3.start('pop.example.com', 110, 'inbox', '█')",
        ),
        ("a.py", "USERS = [('admin', '█')]"),
        ("a.sh", "security import dist.p12 -k build.keychain -P █ -A"),
        ("a.yml", "credentials:\n  ada: █"),
        ("a.yml", "- NEO4J_AUTH=neo4j/█"),
        ("a.md", "Sign in with `admin` / `█`."),
    ] {
        let filled = text.replace('█', &fake("orchard{d3}"));
        assert_eq!(blanked(&adding(path, &filled)), adding(path, text));
    }
}

#[test]
fn a_short_word_goes_where_its_tie_is_firm() {
    for (path, text) in [
        (
            "a.yml",
            "command:\n  - redis-server\n  - --requirepass\n  - █",
        ),
        ("a.ini", "[passwords]\nada = █"),
        ("a.md", "- **Password:** █"),
        ("a.js", "const mail = { user: 'ada', pass: '█' };"),
    ] {
        let filled = text.replace('█', "falcon");
        assert_eq!(blanked(&adding(path, &filled)), adding(path, text));
    }
}

#[test]
fn a_name_speaks_for_a_long_block_and_from_a_hunk_header() {
    let entries: String = (0..40).map(|index| format!("  user{index}: █\n")).collect();
    for wanted in [
        adding("a.yml", &format!("passwords:\n{entries}")),
        adding("a.yml", &format!("password: |\n{}", "  █\n".repeat(40))),
        "--- a/a.yml\n+++ b/a.yml\n@@ -9,0 +10 @@ passwords:\n+  ada: █\n".to_owned(),
    ] {
        // Too short to be masked as an echo.
        assert_eq!(blanked(&wanted.replace('█', "falcon")), wanted);
    }
}

#[test]
fn a_call_is_read_at_the_end_of_a_very_long_line() {
    let wanted = format!("{}login('ada', '█')", "step('one','two');".repeat(70_000));
    assert!(blanked(&wanted.replace('█', "swordfish")) == wanted);
}

#[test]
fn a_changed_argument_keeps_its_place_on_each_side() {
    let hunk = "--- a/a.py\n+++ b/a.py\n@@ -7,6 +7,6 @@\n connect(\n     'db.example.com',\n     'shop',\n-    '█',\n+    '█',\n     'inventory',\n )\n";
    let filled = hunk.replacen('█', "swordfish", 1).replace('█', "marmalade");
    assert_eq!(blanked(&filled), hunk);
}

#[test]
fn a_templates_plain_value_is_not_masked_in_code_and_its_secret_is() {
    let template = "AWS_REGION=█\nMODEL=█\nJWT_SECRET=█\nHOOK=█";
    let values = ["eu-west-1", "gpt-4o-mini", "local-only", &fake("{a24}")];
    let filled = values.iter().fold(template.to_owned(), |text, value| {
        text.replacen('█', value, 1)
    });
    let code = "use('eu-west-1', 'gpt-4o-mini', 'local-only', '█')";
    let diff = adding(".env.example", &filled) + &adding("app.js", &code.replace('█', values[3]));
    assert_eq!(
        blanked(&diff),
        adding(".env.example", template) + &adding("app.js", code)
    );
}

#[test]
fn a_hunk_below_a_tables_header_loses_what_looks_like_a_password() {
    let hunk = "--- a/a.csv\n+++ b/a.csv\n@@ -40,1 +40,2 @@ ada,manager,█\n bob,manager,█\n+eve,manager,█\n";
    assert_eq!(blanked(&hunk.replace('█', "Winter2024!")), hunk);
}

#[test]
fn a_changed_header_names_the_rows_after_it() {
    let hunk = "--- a/a.csv\n+++ b/a.csv\n@@ -1,2 +1,2 @@\n-name,role\n-ada,manager\n+name,password\n+ada,█\n";
    assert_eq!(blanked(&hunk.replace('█', "swordfish")), hunk);
}

#[test]
fn a_file_is_masked_however_it_was_saved_and_binary_is_refused() {
    let text = "caf\u{e9}\r\npassword = 'hunter2'\r\n";
    let latin1: Vec<u8> = text.chars().map(|c| c as u8).collect();
    let utf16 = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [text.into(), latin1, utf16] {
        let got = masked(&masker(), "a.py", &bytes);
        assert!(
            !got.contains("hunter2") && got.lines().count() == 2,
            "{got}"
        );
    }
    assert_eq!(masker().mask("a.db", b"\0password = 'hunter2'"), None);
}

#[test]
fn a_left_out_files_secrets_are_masked_elsewhere_and_its_settings_are_not() {
    let mut masker = masker();
    let before = masker.fingerprint();
    masker.learn(".env", b"DB_PASSWORD=hunter22\nMODEL=gpt-4o-mini\n");
    assert_ne!(masker.fingerprint(), before);
    let got = masked(&masker, "a.py", b"go('hunter22', 'gpt-4o-mini')");
    assert!(
        !got.contains("hunter22") && got.contains("gpt-4o-mini"),
        "{got}"
    );
}

#[test]
fn different_values_in_different_files_do_not_look_equal() {
    let one = masked(&masker(), "a.py", b"password = 'hunter2'");
    assert_ne!(one, masked(&masker(), "b.py", b"password = 'hunter3'"));
}

#[test]
fn secret_files_are_told_from_their_templates() {
    for path in [
        ".env",
        "api/.ENV.production",
        "a/id_rsa",
        "example.com.key",
        "x.tfstate.backup",
        ".kube/config",
    ] {
        assert!(is_secret_file(path), "{path}");
    }
    for path in [
        ".env.example",
        "sample.env",
        "src/env.ts",
        "credentials.py",
        "config",
    ] {
        assert!(!is_secret_file(path), "{path}");
    }
}
