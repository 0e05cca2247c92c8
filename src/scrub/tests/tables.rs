//! Single lines: what is masked, to the byte, and what stays.

use fastrand::Rng;

use super::samples::{GENERATED, HARMLESS, MIXED_PASSWORDS, PASSWORDS, PERSONAL, TOKENS};
use super::{adding, blanked, fake, fill, scrub, scrubber};

/// Reports every case that fails, not only the first.
#[track_caller]
fn expect_all(cases: impl IntoIterator<Item = (String, String)>) {
    let wrong = |(text, wanted): (String, String)| {
        let got = blanked(&text);
        (got != wanted).then(|| format!("{text}\n  gave {got}"))
    };
    let failures: Vec<_> = cases.into_iter().filter_map(wrong).collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

/// Each line of `table` with `value` in its gap: alone, and in a diff.
fn planted(table: &str, value: &str) -> Vec<(String, String)> {
    let forms = |line: &str| [line.to_owned(), adding("notes", line)];
    table
        .lines()
        .flat_map(forms)
        .map(|wanted| (wanted.replace('█', value), wanted))
        .collect()
}

#[test]
fn provider_tokens_are_masked_whole_and_named() {
    let mut rng = Rng::with_seed(3);
    for (kind, shape) in TOKENS.lines().filter_map(|line| line.split_once(' ')) {
        let token = fill(shape, &mut rng);
        assert_eq!(
            scrub(&format!("bot (\"{token}\")")),
            format!("bot (\"[REDACTED:{kind}-1]\")"),
            "{shape}"
        );
    }
}

#[test]
fn passwords_are_masked_in_every_syntax() {
    let values = [
        "hunter2",
        "swordfish",
        "Tr0ub4dor!x",
        "S3cr3t@Pa$$",
        "SuperSecret123",
        &fake("{a24}"),
    ];
    expect_all(
        values
            .into_iter()
            .flat_map(|value| planted(PASSWORDS, value)),
    );
}

#[test]
fn a_password_with_a_digit_needs_less_syntax() {
    expect_all(planted(MIXED_PASSWORDS, "Tr0ub4dor!x"));
}

#[test]
fn each_generated_value_in_a_list_is_masked() {
    let lists = [
        "API_KEYS = ['█', '█']",
        "API_KEYS = [\n  '█',\n  '█',\n]",
        "api_keys:\n  - █\n  - █\nmode: fast",
    ];
    let filled = |list: &str| fake(&list.replace('█', "{a32}"));
    expect_all(lists.map(|wanted| (filled(wanted), wanted.to_owned())));
    let with_a_word = lists[0].replacen('█', "{a16}7Id4{a12}", 1);
    expect_all([(filled(&with_a_word), lists[0].to_owned())]);
}

#[test]
fn a_salt_of_any_symbols_is_masked() {
    let mut rng = Rng::with_seed(4);
    let symbols = std::iter::repeat_with(|| rng.char(' '..='~')).filter(|c| !"'\"\\".contains(*c));
    let salt: String = symbols.take(64).collect();
    expect_all(planted("define( 'NONCE_SALT', '█' );", &salt));
}

#[test]
fn generated_values_are_masked_beside_a_telling_name() {
    let values = ["{a40}", "{h32}", "{l28}"].map(fake);
    expect_all(values.iter().flat_map(|value| planted(GENERATED, value)));
}

#[test]
fn awkward_passwords_are_masked_whole() {
    let cases = [
        ("passphrase = \"█\"", "correct horse battery staple"),
        ("password = \"█\"", "a\\\"b{9}<z>%q7"),
        ("password = \"█\"", "pässwörd9"),
        ("password = \"█", "cut-off-by-git-4"),
        ("PASSWORD=█", "12345678"),
        ("DB_PASSWORD=█", "k9;Zq(2&x"),
        ("amqp://app:█@mq.internal.io/vhost", "p/w#d?9@z"),
        ("postgres://app:█@db:5432/app", "P@ss#w0rd9"),
        ("postgres://app:█@db:5432/app", "#Hunter2"),
        ("postgres://app:█@db:5432/app", "/Hunter2"),
        ("postgres://app:█@db:5432/app", "2024#Winter"),
        ("https://app:█@registry/@scope/pkg", "hunter2"),
        ("https://app:█@git.internal.io/app.git@v1", "hunter2"),
        ("passphrase = \"█\"", "Correct Horse Battery Staple"),
        ("password = \"█\"", "correct horse battery staple!"),
        ("DB_PASSWORD=█", "Winter.Rain2024"),
        ("HEROKU_API_KEY=█", "123e4567-e89b-12d3-a456-426614174000"),
    ];
    expect_all(
        cases
            .into_iter()
            .flat_map(|(line, value)| planted(line, value)),
    );
}

#[test]
fn a_long_word_is_masked_whole_and_hides_nothing_after_it() {
    expect_all(planted("TOKEN=█ run", &fake("{a900}")));
    expect_all(planted("https://aws:█@registry:8443/", &fake("{h900}")));
    let padding = "a.b(c),".repeat(60);
    expect_all(planted(
        &format!("x.key={padding}password=\"█\""),
        "hunter2",
    ));
    expect_all(planted(&format!("\"key\">{padding} password=█"), "hunter2"));
}

#[test]
fn personal_data_is_masked() {
    let case = |line: &str| {
        let pieces = line.split(['«', '»']).enumerate();
        let wanted = pieces.map(|(index, piece)| if index % 2 == 1 { "█" } else { piece });
        (line.replace(['«', '»'], ""), wanted.collect())
    };
    expect_all(PERSONAL.lines().map(case));
}

#[test]
fn what_only_looks_secret_stays() {
    let forms = |line: &str| [line.to_owned(), adding("src/app.py", line)];
    expect_all(
        HARMLESS
            .lines()
            .flat_map(forms)
            .map(|text| (text.clone(), text)),
    );
}

#[test]
fn a_value_on_a_later_line_is_masked() {
    let tables = [
        "password =\n    \"█\";\nname = \"app\"",
        "env:\n  - name: DB_PASSWORD\n    value: █\n  - name: MODE\n    value: fast",
        "password: |\n  █\nmode: fast",
        "<key>API_KEY</key>\n<string>█</string>\n<key>MODE</key>\n<string>fast</string>",
        "\"adminPassword\": {\n  \"value\": \"█\"\n}",
        "kind: Secret\ndata:\n  dsn: █\ntype: Opaque",
        "apiVersion: v1\ndata:\n  dsn: █\nkind: Secret\n---\ndata:\n  mode: fast\nkind: ConfigMap",
        "kind: Secret\nstringData:\n  password: |\n    █\n  dsn: █\ntype: Opaque",
        "variable \"db_password\" {\n  type = string\n  default = \"█\"\n}\nvariable \"mode\" {\n  default = \"fast\"\n}",
    ];
    // The values differ, so that neither is masked as an echo of the other.
    let filled = |wanted: &str| wanted.replacen('█', "hunter2", 1).replace('█', "orchard9");
    expect_all(tables.map(|wanted| (filled(wanted), wanted.to_owned())));
}

#[test]
fn a_block_is_read_again_once_a_token_in_it_is_masked() {
    let once = scrub(&fake("password: |\n  pypi-Ag{a200} {a12}9\n"));
    assert!(once.ends_with("]\n"), "{once}");
    assert_eq!(scrub(&once), once);
}

#[test]
fn equal_values_share_a_placeholder_across_calls() {
    let mut scrubber = scrubber();
    let first = scrubber.scrub("password = 'hunter2'\npasswd = 'hunter3'\nlogin(app, hunter2)");
    let wanted = "password = '[REDACTED:password-1]'\npasswd = '[REDACTED:password-2]'\nlogin(app, [REDACTED:password-1])";
    assert_eq!(first.as_str(), wanted);
    assert_eq!(first.masked().to_string(), "3 password");
    assert_eq!(
        scrubber.scrub("try hunter3").as_str(),
        "try [REDACTED:password-2]"
    );
}

#[test]
fn a_word_used_as_a_password_is_masked_again_only_as_text() {
    let wanted = adding(
        "falcon/app.py",
        "import falcon\npassword = \"█\"\nlogin(\"█\")  \nfalcon.App()",
    );
    assert_eq!(blanked(&wanted.replace('█', "falcon")), wanted);
}

#[test]
fn a_placeholder_in_the_text_hides_nothing_and_is_not_reused() {
    let text = "password = \"[REDACTED:password-1]hunter2\"";
    assert_eq!(
        scrub(text),
        "password = \"[REDACTED:password-1][REDACTED:password-2]\""
    );
    for token in ["ghp_{a36}", "xoxb-{d12}-{d13}-{l24}"].map(fake) {
        assert!(!scrub(&format!("[REDACTED:{token}-1]")).contains(&token));
    }
}

#[test]
fn a_placeholders_kind_is_not_a_name() {
    let text = "[REDACTED:password-1] = \"orchard\"";
    assert_eq!(scrub(text), text);
}

#[test]
fn a_very_short_word_is_masked_only_where_it_is_named() {
    let text = "{'secret-token-1': 'john'}\nusers = ['john']";
    assert_eq!(blanked(text), text.replacen("john", "█", 1));
}

#[test]
fn local_masking_leaves_personal_data() {
    let mut scrubber = scrubber();
    let text = "/home/alovelace ada@acme.com password = 'hunter2'";
    scrubber.scrub(text);
    assert_eq!(
        scrubber.mask_secrets(None, text),
        text.replace("hunter2", "[REDACTED:password-1]")
    );
}
