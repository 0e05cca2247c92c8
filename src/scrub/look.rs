//! How much a value looks like a password by itself. The weaker the link between a value and a
//! secret's name, the more it must.

use super::files::listed;
use super::{names, placeholder, values};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Look {
    /// Evidently something else: an address, an algorithm, a sentence, an everyday word.
    Other,
    /// `on_pressed`, `simple`: a short word, or words joined as code joins them.
    Identifier,
    /// `swordfish`, `correct-horse`.
    Word,
    /// `hunter2`.
    Mixed,
    /// `Winter2024`, `tr0ub4dor!`.
    Strong,
    /// Twenty or more random letters and digits.
    Generated,
}

/// Weak passwords that are everyday words in code. Masking each use would hide the code.
pub const EVERYDAY: &str = "password passwd secret secrets token admin administrator root user username guest test \
    tests testing demo default local localhost postgres postgresql mysql mariadb redis mongo mongodb \
    rabbitmq elastic minio docker oracle system server client public private hello world invalid valid \
    wrong other another config credentials value true false none null 1234 12345 123456 production \
    development staging database";
/// The words in the names of algorithms, encodings and regions.
const TECHNICAL: &str = "sha md hs rs es ps aes des cbc gcm ecb ctr cfb poly chacha blake ripemd hmac rsa dsa \
    ecdsa ed with pkcs pbkdf argon bcrypt scrypt padding no oaep secp utf mb base url hex binary ascii latin \
    iso oauth tls ssl http https v b k r id us eu ap east west north south central";

impl Look {
    pub fn of(value: &str) -> Self {
        let is_candidate = (5..=4096).contains(&value.len())
            && !value.contains(char::is_whitespace)
            && !placeholder::is_in(value);
        if !is_candidate || is_technical(value) || listed(EVERYDAY, value) {
            return Self::Other;
        }
        if values::is_uuid(value) {
            return Self::Identifier;
        }
        if is_address(value)
            || value.contains("::")
            || value.contains("://")
            || values::outside_templates(value).is_some()
        {
            return Self::Other;
        }
        let has = |test: fn(char) -> bool| value.contains(test);
        let is_mixed = values::is_mixed(value);
        let has_both_cases = has(char::is_uppercase) && has(char::is_lowercase);
        let has_symbol = has(|c| "!@#$%^&*+?~".contains(c)) && has(char::is_alphabetic);
        let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        let is_wordy = values::is_wordy(value);
        if values::is_random(value) && !value.contains(['\\', '|']) {
            let is_token = is_mixed && values::is_token_shaped(value) && !value.contains('.');
            return if is_token && value.len() >= 20 {
                Self::Generated
            } else {
                Self::Strong
            };
        }
        // A selector, a flag, a pattern or an expression.
        let is_syntax = value.starts_with(['#', '.', '-', '@', '*', '^', ':'])
            || has(|c| "\\|()[]{}<>=:/,".contains(c));
        if is_syntax && (is_wordy || !is_mixed || !has_both_cases) {
            return Self::Other;
        }
        if names::is_upper_snake(value) && value.contains('_') {
            return Self::Other;
        }
        // In `Auth0Provider` the digits are part of a word.
        let is_type_name = is_wordy && !has_symbol && has_digit_before_capital(value);
        let is_varied = has_symbol || (has_both_cases && is_mixed && !is_type_name);
        let is_jumble = !is_wordy && value.len() >= 10 && (has_both_cases || is_mixed);
        let is_joined = value.contains(['-', '_', '.']);
        if value.len() >= 8 && (is_varied || (is_jumble && !is_joined)) {
            Self::Strong
        } else if value.len() >= 6 && (is_varied || (is_mixed && !is_joined)) {
            Self::Mixed
        } else if value.len() >= 8 && value.chars().all(is_plain) && !value.contains('_') {
            Self::Word
        } else if value.len() >= 6 {
            Self::Identifier
        } else {
            Self::Other
        }
    }
}

fn is_technical(value: &str) -> bool {
    let mut letters = names::words(value).filter(|word| !word.as_bytes()[0].is_ascii_digit());
    letters.next().is_some_and(|first| listed(TECHNICAL, first))
        && letters.all(|word| listed(TECHNICAL, word))
}

fn has_digit_before_capital(value: &str) -> bool {
    let mut pairs = value.as_bytes().windows(2);
    !value.ends_with(|c: char| c.is_ascii_digit())
        && pairs.any(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_uppercase())
}

/// Returns true for a URL, a path, a host with or without a port, or an email address.
pub fn is_address(value: &str) -> bool {
    let host = value.rsplit('@').next().unwrap_or(value);
    let name = host.split([':', '/']).next().unwrap_or(host);
    let in_host = |b: u8| b.is_ascii_lowercase() || b.is_ascii_digit() || b"-_.".contains(&b);
    let is_label = |last: &str| {
        last.len() >= 2 && last.bytes().all(|b| b.is_ascii_lowercase())
            || name.bytes().all(|b| b.is_ascii_digit() || b == b'.')
    };
    let is_dotted = name.bytes().all(in_host)
        && name
            .rsplit_once('.')
            .is_some_and(|(_, last)| is_label(last));
    is_dotted || name == "localhost" || values::is_location(value)
}

#[cfg(test)]
mod tests {
    use super::Look;

    #[test]
    fn values_are_graded() {
        let cases = [
            (
                Look::Other,
                "HS256 utf8mb4 aes-256-gcm eu-west-1 db.acme.io:5432 #login postgres ${X}",
            ),
            (Look::Identifier, "on_pressed simple"),
            (Look::Word, "swordfish correct-horse gpt-4o-mini"),
            (Look::Mixed, "hunter2 Auth0Provider"),
            (Look::Strong, "Winter2024 tr0ub4dor! qzkXvbTwrp"),
        ];
        for (look, values) in cases {
            for value in values.split(' ') {
                assert_eq!(Look::of(value), look, "{value}");
            }
        }
    }
}
