//! What a name such as `dbPassword` or `TOKEN_URL` says about the value it is given.

use super::files::listed;

/// Ordered by how readily a value is masked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// `key`, `salt`: mostly not secret, so only a random value is.
    Key,
    /// `token`: also a lexer's word, so plain words stay.
    Token,
    /// `pass`, `pw`: also a verb and a test's result, so short words stay.
    Pass,
    /// `api_key`, `client_secret`: any literal is secret.
    Secret,
    /// Any literal is secret, even one with spaces.
    Password,
}

impl Class {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Key | Self::Secret => "secret",
            Self::Token => "token",
            Self::Pass | Self::Password => "password",
        }
    }
}

/// Every name with a [`Class`] contains one of these.
pub const KEYWORDS: [&str; 15] = [
    "pass", "pw", "secret", "token", "key", "auth", "cred", "salt", "pepper", "psk", "bearer",
    "sess", "login", "admin /", "admin` /",
];
/// Or this, which counts only at the end of a word, since `path` and `patch` are everywhere.
pub const ENDING: &str = "pat";

/// Endings that leave the meaning alone, as in `PASSWORD_PROD`.
const QUALIFIERS: &str = "prod production dev development staging stage test live local old new default value \
    val str string text plain plaintext raw b base hex bytes data confirmation confirm v";
/// Endings that make the value something about the secret, as in `token_url`.
const DESCRIPTIONS: &str = "hash hashed sha digest checksum md fingerprint id ids uuid url uri endpoint name names \
    path file filename dir type kind label field header prefix suffix pattern regex re format length len size \
    count ttl expiry expires expiration timeout error message msg version arn ref env var param policy \
    algorithm alg method class chars alphabet charset address at time date hint prompt title";
const SECRET_KEYS: &str = "api secret access private priv signing encryption master license licence account \
    auth app client consumer shared subscription hmac jwt aes admin service";
const OPEN_KEYS: &str = "public pub publishable cache primary foreign sort partition idempotency object row \
    lookup index map hash site host gpg translation project";
const SECRET_TOKENS: &str =
    "api access auth refresh bearer secret bot oauth personal private admin";
const ACCOUNTS: &str = "db database user admin root smtp mail email ftp ssh mysql pg postgres redis mongo ldap \
    proxy login auth key store default sudo wifi bind become";

/// The words and digit runs of `dbPassword2`, `DB_PASSWORD` or `APIKey`.
pub fn words(name: &str) -> impl Iterator<Item = &str> {
    let bytes = name.as_bytes();
    let run = move |from: usize, test: fn(&u8) -> bool| {
        from + bytes[from..].iter().take_while(|b| test(b)).count()
    };
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = run(end, |b| !b.is_ascii_alphanumeric());
        end = if bytes.get(start)?.is_ascii_digit() {
            run(start, u8::is_ascii_digit)
        } else {
            match run(start, u8::is_ascii_uppercase) {
                upper if upper <= start + 1 => run(upper, u8::is_ascii_lowercase),
                upper if bytes.get(upper).is_some_and(u8::is_ascii_lowercase) => upper - 1,
                upper => upper,
            }
        };
        Some(&name[start..end])
    })
}

pub fn classify(name: &str) -> Option<Class> {
    let mut all: Vec<&str> = words(name)
        .filter(|word| !word.as_bytes()[0].is_ascii_digit())
        .collect();
    let is_hash = all.iter().any(|word| listed("hashed digested", word));
    while all.last().is_some_and(|word| listed(QUALIFIERS, word)) {
        all.pop();
    }
    let class_at = |index: usize| class_of(index.checked_sub(1).map_or("", |i| all[i]), all[index]);
    let last = all
        .len()
        .checked_sub(1)
        .filter(|_| !is_hash && !name.starts_with("--no-"))?;
    if let Some(class) = class_at(last) {
        return Some(class);
    }
    if last > 0 && listed("session", all[last - 1]) && listed("id", all[last]) {
        return Some(Class::Key);
    }
    if listed(DESCRIPTIONS, all[last]) || name.contains('.') {
        return None;
    }
    // `API_KEY_STRIPE`, but also `password_strength`.
    match (0..last).filter_map(class_at).max()? {
        Class::Key => None,
        Class::Password if is_upper_snake(name) => Some(Class::Token),
        _ => Some(Class::Key),
    }
}

fn class_of(before: &str, word: &str) -> Option<Class> {
    let word = word.to_ascii_lowercase();
    let ends_in = |ending: &str, starts: &str| {
        word.strip_suffix(ending)
            .is_some_and(|start| listed(starts, start))
    };
    let is_password = ["password", "passwd", "passphrase", "passcode"]
        .iter()
        .any(|end| word.ends_with(end));
    Some(match word.as_str() {
        _ if is_password
            || ["pass", "pwd", "pw"]
                .iter()
                .any(|end| ends_in(end, ACCOUNTS)) =>
        {
            Class::Password
        }
        "pwd" | "requirepass" | "masterauth" => Class::Password,
        "pass" | "pw" if listed(ACCOUNTS, before) => Class::Password,
        "phrase" | "word" if listed("pass", before) => Class::Password,
        "pass" | "pw" => Class::Pass,
        "credential" | "credentials" | "creds" | "bearer" => Class::Token,
        "key" if listed(OPEN_KEYS, before) => return None,
        "key" if listed(SECRET_KEYS, before) => Class::Secret,
        "keys" if listed(SECRET_KEYS, before) => Class::Key,
        // In a Helm chart it holds a secret's name.
        "secret" if listed("existing", before) => Class::Token,
        "token" if listed("key", before) => return None,
        "token" if listed(SECRET_TOKENS, before) => Class::Secret,
        _ if word.ends_with("secret") || word == "psk" => Class::Secret,
        _ if ends_in("key", SECRET_KEYS) || ends_in("token", SECRET_TOKENS) => Class::Secret,
        _ if word.ends_with("token") => Class::Token,
        "key" | "auth" | "login" | "salt" | "pepper" | "session" | "sessionid" | "jsessionid"
        | "phpsessid" | "secrets" | "tokens" | "passwords" | "pat" => Class::Key,
        _ => return None,
    })
}

/// Returns true for a word that makes a value something about the secret, such as `url`.
pub fn describes(word: &str) -> bool {
    listed(DESCRIPTIONS, word)
}

/// Returns true for a key whose value is a name, as in `name="password"`.
pub fn gives_name(key: &str) -> bool {
    let last = words(key).last().unwrap_or_default();
    listed(
        "name names key id label type format for placeholder title dest env long",
        last,
    )
}

/// Returns true for a key that gives the value of something named elsewhere, as `default` does.
pub fn gives_value(key: &str) -> bool {
    let last = words(key).last().unwrap_or_default();
    listed("value val default fallback with initial example", last)
}

/// Returns true for a name whose value may be an account and its password, as `auth` is.
pub fn holds_account(name: &str) -> bool {
    let last = words(name).last().unwrap_or_default();
    listed(
        "auth credential credentials creds login userpwd userpass",
        last,
    )
}

/// Returns true for the path of a file that opens with a password.
pub fn is_key_store(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, ending)| listed("jks p12 pfx", ending))
}

pub fn is_common_account(name: &str) -> bool {
    listed(
        "admin administrator root sa postgres neo4j elastic user test demo guest",
        name,
    )
}

/// Whether a word of `text` is one that secrets are named by.
pub fn mentions_secret(text: &str) -> bool {
    words(text).any(|word| class_of("", word).is_some())
}

pub fn is_upper_snake(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_uppercase() || c == '_')
        && name
            .bytes()
            .all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_')
}
