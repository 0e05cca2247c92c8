//! Recognises what git stores in place of a file's content: pointers and ciphertext. A reviewer
//! who was shown one of these has not seen the change, and must not clear it.

use lazy_regex::regex_is_match;

use crate::model::change::{FileDiff, LineKind, Status};

pub(super) const SUBMODULE: &str = "a submodule's pointer; review its commits from inside";
const LFS_POINTER: &str = "a Git LFS pointer";
pub(super) const CIPHERTEXT: &str = "encrypted";
/// Every reason for which a stand-in is skipped.
pub(super) const REASONS: [&str; 3] = [SUBMODULE, LFS_POINTER, CIPHERTEXT];

const SOPS_VALUE: &str = "ENC[AES256_GCM,";

/// Whether a file opens as git-crypt, age or OpenSSL write them, and goes on as no text does.
pub(super) fn is_binary_ciphertext(start: &[u8]) -> bool {
    let openings: [&[u8]; 3] = [b"\0GITCRYPT\0", b"age-encryption.org/v1\n", b"Salted__"];
    openings.iter().any(|opening| start.starts_with(opening)) && str::from_utf8(start).is_err()
}

/// Skips a text file that is a stand-in, and notes the encrypted values of one that is partly so.
/// Every line has to fit the form, so code cannot hide behind a planted header.
pub(super) fn mark(file: &mut FileDiff) {
    match whole_stand_in(file) {
        Some(reason) => file.skipped = Some(reason.to_owned()),
        None => mark_sops(file),
    }
}

fn whole_stand_in(file: &FileDiff) -> Option<&'static str> {
    let absent = match file.status {
        Status::Deleted => LineKind::Added,
        _ => LineKind::Removed,
    };
    let lines = file.lines().filter(|line| line.kind != absent);
    let mut lines = lines.map(|line| line.text.trim());
    let first = lines.next().unwrap_or_default();
    if first.starts_with("version https://git-lfs.github.com/spec/") {
        lines.all(is_pointer_field).then_some(LFS_POINTER)
    } else if opens_armour(first) {
        lines.all(is_armour).then_some(CIPHERTEXT)
    } else {
        None
    }
}

fn is_pointer_field(line: &str) -> bool {
    regex_is_match!(
        r"^(?:(?:oid|ext-[0-9a-z-]+) sha256:[0-9a-f]{64}|size [0-9]+)$",
        line
    )
}

/// Ansible Vault, age, PGP, or OpenSSL in base64, which transcrypt uses.
fn opens_armour(line: &str) -> bool {
    regex_is_match!(
        r"^(?:\$ANSIBLE_VAULT;[A-Za-z0-9.;_-]+|-----BEGIN (?:AGE ENCRYPTED FILE|PGP MESSAGE)-----|U2FsdGVkX1[A-Za-z0-9+/=]+)$",
        line
    )
}

fn is_armour(line: &str) -> bool {
    regex_is_match!(
        r"^(?:[A-Za-z0-9+/=]*|-----END [A-Z ]+-----|(?:Version|Comment): .*)$",
        line
    )
}

/// SOPS encrypts a file's values and leaves its keys, and some values, readable.
fn mark_sops(file: &mut FileDiff) {
    if !file.hunks.iter().any(|hunk| hunk.body.contains(SOPS_VALUE)) {
        return;
    }
    let (mut encrypted, mut plain) = (false, false);
    for line in file.lines().filter(|line| line.kind != LineKind::Context) {
        let text = line.text.trim();
        if regex_is_match!(
            r#"^[A-Za-z0-9_."' :=#-]*ENC\[AES256_GCM,[A-Za-z0-9+/=:,]*\]["',]*$"#,
            text
        ) {
            encrypted = true;
        } else if !regex_is_match!(r#"^"?(?:sops_)?lastmodified"? *[:=][0-9TZ:"', -]*$"#, text) {
            plain = true;
        }
    }
    match (encrypted, plain) {
        (true, false) => file.skipped = Some(CIPHERTEXT.to_owned()),
        (true, true) => file.leave_unshown("what its encrypted values hold"),
        (false, _) => {}
    }
}
