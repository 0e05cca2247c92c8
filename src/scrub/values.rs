//! Tells a secret from what merely stands where one would: a template, a placeholder, a name.

use super::files::{File, listed};
use super::names::{self, Class};
use super::placeholder;

const NOT_VALUES: &str = "true false yes no on off null nil none undefined empty unset required optional string \
    str text boolean hidden masked filtered redacted include omit same-origin inherit read write auto \
    enabled disabled unknown default bearer basic utf8 utf-8 base64 n/a tbd latest passed failed skipped success";
const STAND_INS: &str = "your yours example placeholder changeme changethis changeit replaceme replace insert \
    dummy fake sample todo fixme redacted here goes xxx";
const MADE_UP: [&str; 12] = [
    "example",
    "test",
    "dummy",
    "fake",
    "sample",
    "mock",
    "change",
    "your",
    "placeholder",
    "foobar",
    "password",
    "xxx",
];
const PROSE: &str = "a an the is are be not no to of for or and in must was has your you with";

/// Whether `value`, given to something called `name`, is to be masked.
pub fn is_secret(value: &str, name: &str, class: Class, file: File) -> bool {
    let value = placeholder::without(value);
    let value = value.trim();
    if is_noise(value) {
        return true;
    }
    if let Some(rest) = outside_templates(value) {
        return rest
            .split([' ', '/', ':', '&', '?', '='])
            .any(|piece| piece.len() >= 8 && is_mixed(piece) && !is_wordy(piece))
            || (class == Class::Password
                && !rest.contains(' ')
                && rest.len() >= 7
                && is_mixed(&rest));
    }
    if !value.contains(char::is_alphanumeric) || is_location(value) || value.contains("-----BEGIN")
    {
        return false;
    }
    if value.contains(char::is_whitespace) {
        return class >= Class::Secret && !file.translation && is_passphrase(value);
    }
    let fits = match class {
        Class::Key => is_random(value) && !is_uuid(value) && is_token_shaped(value),
        Class::Token => {
            is_random(value) || (value.len() >= 6 && is_mixed(value)) || is_long_lower_case(value)
        }
        Class::Pass => {
            value.len() >= 6
                && (is_mixed(value) || value.bytes().all(|b| b.is_ascii_alphabetic() || b == b'-'))
        }
        Class::Secret => value.len() >= 4,
        Class::Password => value.len() >= 3,
    };
    let is_translated = file.translation
        && !value.starts_with(|c: char| c.is_ascii_lowercase())
        && !value.contains(|c: char| c.is_ascii_digit() || "!#$%&*@^".contains(c));
    fits && !is_translated
        && !is_stand_in(value)
        && !only_names(value, name)
        && !is_digest(value)
        && !is_version(value)
}

/// Drawn from the whole keyboard, as WordPress's salts are, so any part may look like a template.
fn is_noise(value: &str) -> bool {
    let symbols = || value.bytes().filter(u8::is_ascii_punctuation).count();
    value.len() >= 48
        && symbols() * 6 >= value.len()
        && entropy(value) >= 5.0
        && !is_wordy(value)
        && !is_digest(value)
        && !is_location(value)
}

/// Whether a masked value is convincing enough to report.
pub fn is_convincing(value: &str, class: Class, file: File) -> bool {
    let tests: [fn(char) -> bool; 4] = [
        char::is_lowercase,
        char::is_uppercase,
        char::is_numeric,
        |c| !c.is_alphanumeric() && !"-_.".contains(c),
    ];
    let variety = tests.iter().filter(|&test| value.contains(test)).count();
    let strong = match class {
        Class::Key => false,
        Class::Token | Class::Pass => {
            value.len() >= 24 && is_random(value) && is_token_shaped(value)
        }
        Class::Secret | Class::Password => value.len() >= 8 && (variety >= 3 || is_random(value)),
    };
    let lower = value.to_ascii_lowercase();
    strong
        && is_mixed(value)
        && !file.illustrative
        && !value.contains(char::is_whitespace)
        && !value.contains("%20")
        && outside_templates(value).is_none()
        && !MADE_UP.iter().any(|word| lower.contains(word))
        && !is_counting(value)
        && !is_documented_example(value)
}

/// Whether a value with a provider's shape is evidently not a live one.
pub fn is_made_up_token(value: &str, file: File) -> bool {
    let lower = value.to_ascii_lowercase();
    is_documented_example(value)
        || entropy(value) < 3.0
        || ["dummy", "placeholder", "xxxxx", "000000000", "redacted"]
            .iter()
            .any(|word| lower.contains(word))
        || (file.illustrative
            && (is_counting(value) || MADE_UP.iter().any(|word| lower.contains(word))))
}

fn is_documented_example(value: &str) -> bool {
    // The second opens the claims of the sample JWT that most manuals reprint.
    value.to_ascii_lowercase().contains("example") || value.contains("eyJzdWIiOiIxMjM0NTY3ODkw")
}

/// Has a stretch such as `123456` or `abcdef`.
fn is_counting(value: &str) -> bool {
    let counts = |run: &[u8]| {
        run.windows(2)
            .all(|pair| pair[0].wrapping_add(1) == pair[1])
    };
    value.as_bytes().windows(6).any(counts)
}

/// What is left of `value` around `${a}`, `{{ a }}`, `$A`, `%s` or `<a>`, if it has any.
pub fn outside_templates(value: &str) -> Option<String> {
    let mut literal = String::new();
    let mut rest = value;
    let mut found = false;
    while let Some(first) = rest.chars().next() {
        let length = template_length(rest, literal.chars().next_back());
        found |= length.is_some();
        if length.is_none() {
            literal.push(first);
        }
        rest = &rest[length.unwrap_or(first.len_utf8())..];
    }
    found.then_some(literal)
}

/// The length of the template that `text` starts with. `$`, `%` and brackets occur in passwords
/// too, so only the forms that hold a name count.
fn template_length(text: &str, previous: Option<char>) -> Option<usize> {
    const LONGEST: usize = 160;
    let bytes = &text.as_bytes()[..text.len().min(LONGEST)];
    let through = |close: u8| {
        let at = 1 + bytes[1..].iter().position(|&b| b == close)?;
        Some(at + bytes[at..].iter().take_while(|&&b| b == close).count())
    };
    let name_end = || {
        1 + bytes[1..]
            .iter()
            .take_while(|&&b| b.is_ascii_alphanumeric() || b == b'_')
            .count()
    };
    let holds_name = |&end: &usize| {
        text.is_char_boundary(end) && is_name(text[1..end].trim_end_matches(['}', '>', '%']))
    };
    let after_word = previous.is_some_and(char::is_alphanumeric);
    match bytes {
        [b'$' | b'#' | b'%' | b'{', b'{', ..] | [b'{', b'%', ..] => {
            through(b'}').or((!after_word).then_some(text.len()))
        }
        [b'$' | b'%' | b'\\', b'(', ..] => through(b')').or((!after_word).then_some(text.len())),
        [b'<', b'%' | b'?', ..] => through(b'>').or((!after_word).then_some(text.len())),
        [b'{', ..] => through(b'}').filter(holds_name),
        [b'<', ..] => through(b'>').filter(holds_name),
        [b'$', b'0'..=b'9' | b'@' | b'*'] if previous.is_none() => Some(2),
        [b'$', _, ..] if !after_word => Some(name_end())
            .filter(|&end| end > 1 && !bytes[1].is_ascii_digit())
            .filter(holds_name),
        [b'%', b's' | b'v' | b'q' | b'd', rest @ ..]
            if !rest.first().is_some_and(u8::is_ascii_alphanumeric) =>
        {
            Some(2)
        }
        [b'%', ..] => Some(name_end() + 1)
            .filter(|&end| end > 4 && bytes.get(end - 1) == Some(&b'%'))
            .filter(holds_name),
        _ => None,
    }
}

/// Could be a variable or a few words: digits come at most at the end of a word.
fn is_name(text: &str) -> bool {
    let plain = text
        .bytes()
        .all(|b| b.is_ascii_alphanumeric() || b" _-.:[]()'\"!/".contains(&b));
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    plain
        && (digits == 0
            || text.len() <= 2
            || names::is_upper_snake(text)
            || (digits <= 2 && is_wordy(text)))
        && !is_random(text)
}

/// A URL, a file or a secret manager's address. Credentials inside a URL have their own detector.
pub fn is_location(value: &str) -> bool {
    let starts = [
        "/",
        "./",
        "../",
        "~/",
        "arn:",
        "file:",
        "classpath:",
        "env:",
        "vault:",
        "projects/",
        "C:\\",
    ];
    let extension = value
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension);
    let is_path = starts.iter().any(|start| value.starts_with(start))
        || listed(
            "pem key crt json txt p12 pfx jks pub yml yaml html php",
            extension,
        );
    let is_import = value.split_once('/').is_some_and(|(host, _)| {
        host.ends_with(".com") || host.ends_with(".org") || host.ends_with(".io")
    });
    let has_scheme = value
        .split_once("://")
        .is_some_and(|(scheme, _)| scheme.bytes().all(|b| b.is_ascii_lowercase() || b == b'+'));
    has_scheme || is_import || (is_path && !is_random(value))
}

fn is_passphrase(value: &str) -> bool {
    let is_prose = value.split(' ').any(|word| listed(PROSE, word))
        || names::mentions_secret(value)
        || value.ends_with(['.', ':', '?', '+', ',', '(', '='])
        || is_stand_in(value);
    let lower_case = value
        .bytes()
        .all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b' ');
    let strong = |word: &str| word.len() >= 5 && is_mixed(word);
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let is_words = value
        .bytes()
        .all(|b| b.is_ascii_alphabetic() || b" !'-,&@#*".contains(&b));
    // `Too short`, `Mot de passe`.
    let is_label =
        value.split(' ').count() < 4 && !value.bytes().skip(1).any(|b| b.is_ascii_uppercase());
    let could_be = lower_case || has_digit || (is_words && !is_label);
    value.len() <= 200 && (value.split(' ').any(strong) || (!is_prose && could_be))
}

/// `your-api-key`, `changeme`, `xxxxxxxx`, `null`.
pub fn is_stand_in(value: &str) -> bool {
    let is_filler =
        |word: &str| word.len() >= 3 && word.bytes().all(|b| b.eq_ignore_ascii_case(&b'x'));
    let says_so = |word: &str| is_filler(word) || listed(STAND_INS, word);
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let short = |word: &str| word.len() <= 12 || is_filler(word);
    let lower = value.to_ascii_lowercase();
    listed(NOT_VALUES, value.trim_matches(['[', ']', '*']))
        || (!has_digit
            && names::words(value).any(says_so)
            && names::words(value).all(short)
            && (!is_random(value) || lower.contains("xxxxxx")))
        || listed("change-me change_me yourpassword mypassword", value)
        || (value.contains("...") && value.split("...").all(|shown| shown.len() <= 12))
}

/// `PASSWORD = "password"`, `api_key: "OPENAI_API_KEY"`: the value is itself a name.
fn only_names(value: &str, name: &str) -> bool {
    let plain = value
        .bytes()
        .all(|b| b.is_ascii_alphabetic() || b"_-.:".contains(&b));
    let in_name = |word: &str| names::words(name).any(|own| own.eq_ignore_ascii_case(word));
    let is_generic = |word: &str| {
        in_name(word)
            || listed(
                "x password pass passwd pwd token key api new old current user",
                word,
            )
    };
    let is_variable = names::is_upper_snake(value)
        && value.contains('_')
        && !is_random(value)
        && names::mentions_secret(value);
    is_variable || (plain && names::words(value).all(is_generic))
}

/// A checksum or password hash that says which algorithm made it.
fn is_digest(value: &str) -> bool {
    let starts = [
        "sha1-", "sha256", "sha384", "sha512", "h1:", "$2a$", "$2b$", "$2y$", "$argon2", "pbkdf2",
    ];
    value.len() >= 28 && starts.iter().any(|start| value.starts_with(start))
}

/// What a manifest gives a package that is called `bcrypt-password`.
fn is_version(value: &str) -> bool {
    let numbers = value
        .trim_start_matches(['^', '~', '>', '=', 'v'])
        .split('-')
        .next()
        .unwrap_or(value);
    numbers.contains('.')
        && numbers
            .bytes()
            .all(|b| b.is_ascii_digit() || b".x*".contains(&b))
}

pub fn is_uuid(value: &str) -> bool {
    value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

pub fn is_token_shaped(value: &str) -> bool {
    value
        .bytes()
        .all(|b| b.is_ascii_alphanumeric() || b"+/=_-.~".contains(&b))
}

/// Has both letters and digits.
pub fn is_mixed(value: &str) -> bool {
    value.bytes().any(|b| b.is_ascii_digit()) && value.bytes().any(|b| b.is_ascii_alphabetic())
}

fn is_long_lower_case(value: &str) -> bool {
    value.len() >= 16 && value.bytes().all(|b| b.is_ascii_lowercase())
}

/// Mostly made of words that can be said aloud, as identifiers are.
pub fn is_wordy(value: &str) -> bool {
    let is_vowel = |b: &u8| b"aeiouyAEIOUY".contains(b);
    let is_sayable = |word: &str| {
        let bytes = word.as_bytes();
        (3..=18).contains(&bytes.len())
            && bytes.iter().any(is_vowel)
            && bytes.split(is_vowel).all(|run| run.len() <= 4)
    };
    let (mut count, mut total, mut sayable) = (0, 0, 0);
    for word in names::words(value) {
        count += 1;
        total += word.len();
        sayable += if is_sayable(word) { word.len() } else { 0 };
    }
    total >= 3 * count && 3 * sayable >= 2 * total
}

/// Long, varied and unpronounceable, as generated values are.
pub fn is_random(value: &str) -> bool {
    value.len() >= 16
        && value.is_ascii()
        && !value.contains(' ')
        && !is_wordy(value)
        && entropy(value) >= 3.0
}

/// Shannon entropy, in bits a byte.
pub fn entropy(value: &str) -> f64 {
    let mut counts = [0_u32; 256];
    for byte in value.bytes() {
        counts[usize::from(byte)] += 1;
    }
    let shares = counts
        .iter()
        .filter(|&&n| n > 0)
        .map(|&n| f64::from(n) / value.len() as f64);
    shares.map(|share| -share * share.log2()).sum()
}
