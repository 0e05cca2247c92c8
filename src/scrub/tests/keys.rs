//! Private keys, whole and in pieces.

use super::{adding, blanked, pem, scrubber};

fn blank_body(lines: &[String]) -> Vec<String> {
    let blank = |line: &String| {
        if line.starts_with("--") {
            line.clone()
        } else {
            "█".to_owned()
        }
    };
    lines.iter().map(blank).collect()
}

#[test]
fn each_line_is_masked_under_any_decoration() {
    let decorations = [
        ("", ""),
        ("+", ""),
        ("-", "\r"),
        ("    12 +", ""),
        ("+    \"", "\\n\" +"),
        ("# ", ""),
    ];
    for (label, width) in [
        ("RSA PRIVATE KEY", 64),
        ("OPENSSH PRIVATE KEY", 70),
        ("PGP PRIVATE KEY BLOCK", 76),
    ] {
        let key = pem(label, width);
        for (before, after) in decorations {
            let show = |lines: &[String]| {
                let body: String = lines
                    .iter()
                    .map(|line| format!("{before}{line}{after}\n"))
                    .collect();
                format!("@@ -1,9 +1,9 @@\n{body} done()\n")
            };
            assert_eq!(blanked(&show(&key)), show(&blank_body(&key)));
        }
    }
}

#[test]
fn a_key_counts_once() {
    let scrubbed = scrubber().scrub(&pem("PRIVATE KEY", 64).join("\n"));
    assert_eq!(scrubbed.masked().to_string(), "1 private-key");
}

#[test]
fn a_key_on_one_line_is_masked() {
    for joiner in ["\\n", "\\r\\n", "\\\\n", " "] {
        let json = format!(
            "{{\"private_key\": \"{}\", \"id\": 7}}",
            pem("PRIVATE KEY", 64).join(joiner)
        );
        let wanted = format!(
            "{{\"private_key\": \"-----BEGIN PRIVATE KEY-----{joiner}█{joiner}-----END PRIVATE KEY-----\", \"id\": 7}}"
        );
        assert_eq!(blanked(&json), wanted);
    }
}

#[test]
fn a_key_cut_off_at_either_end_or_both_is_masked() {
    let key = pem("EC PRIVATE KEY", 64);
    for piece in [&key[..2], &key[3..], &key[5..], &key[2..4]] {
        let show =
            |lines: &[String]| adding("deploy.yml", &lines.join("\n")) + &adding("a.py", "Done");
        assert_eq!(blanked(&show(piece)), show(&blank_body(piece)));
    }
    assert_eq!(
        blanked(&format!("@@ -9 +9 @@ {}\n", key[1])),
        "@@ -9 +9 @@ █\n"
    );
}

#[test]
fn headers_inside_a_key_do_not_end_it() {
    let key = pem("RSA PRIVATE KEY", 64);
    let text = format!("{}\nProc-Type: 4,ENCRYPTED\n\n{}\n", key[0], key[1]);
    assert_eq!(blanked(&text), text.replace(&key[1], "█"));
}

#[test]
fn certificates_and_public_keys_stay() {
    for label in ["CERTIFICATE", "PUBLIC KEY"] {
        let lines = pem(label, 64);
        for piece in [&lines[..], &lines[2..]] {
            let diff = adding("ca.pem", &piece.join("\n"));
            assert_eq!(blanked(&diff), diff);
        }
    }
}
