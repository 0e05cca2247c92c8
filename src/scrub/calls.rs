//! What a function's name says about its arguments.

use super::files::listed;
use super::look::{self, Look};
use super::{literal, names};

/// Every name with a [`Purpose`] contains one of these, or a keyword of secrets' names.
pub const KEYWORDS: [&str; 29] = [
    "login",
    "log_in",
    "logon",
    "sign",
    "connect",
    "mysqli",
    "pdo(",
    "sequelize",
    "datasource",
    "hmac",
    "jwt",
    "jws",
    "crypt",
    "cipher",
    "fernet",
    "client(",
    "bind",
    "ftp",
    "smtp",
    "imap",
    "ldap",
    "redis",
    "wifi",
    "_user(",
    "createuser",
    "superuser(",
    "dialer(",
    "serializer(",
    "cookie",
];

const SIGNS_IN: &str = "login logon signin auth authenticate authentication authenticator credential \
    credentials creds wifi superuser";
const CONNECTS: &str =
    "connect pconnect connection connector mysqli pdo sequelize datasource dialer";
const SEALS: &str = "sign encrypt decrypt";
const SIGNS: &str = "signed signer signing signature hmac jwt jws encryptor cipher \
    decipher cipheriv decipheriv fernet";
const MAY_TAKE_ONE: &str =
    "client bind ftp sftp smtp imap ldap redis session user password secret serializer cookie";
/// Methods that mean what their receiver does, as in `hmac.new`.
const GENERIC: &str = "new create of from init encode decode verify start begin open dial default basic digest hexdigest";
const LOOKS_UP: &str =
    "get fetch read load lookup find delete getenv env environ getpass prompt input";
/// Functions that take a name and then its value or its default.
const PAIRS: &str = "set put add fill type string var option property default config define param setting \
    setenv putenv";
/// Functions whose result stands for their first argument.
const PASSES_ON: &str =
    "getbytes encode decode hash hashpw hashsync make crypt md sha digest quote state ref";

/// Why a call would be given a credential.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The credential follows an account, as in `login(user, password)`.
    SignIn,
    /// The same, or it stands alone, as in `redis.auth(password)`.
    Auth,
    /// It follows a place and an account, as in `connect(host, user, password)`.
    Connect,
    /// Any literal but an algorithm may be the key.
    Sign,
    /// The same, after the data, as in `encrypt(data, key)`.
    Seal,
    /// It could be anywhere, so it must look like one.
    Unclear,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Callee {
    pub purpose: Option<Purpose>,
    /// Its first argument names what it gets, as in `getenv("NAME")`.
    pub looks_up: bool,
    /// Its second argument is the value of its first.
    pub pairs: bool,
    /// Its first argument counts as if it stood in place of the call.
    pub passes_on: bool,
    /// Its argument is a default, or is typed into a field.
    pub gives_value: bool,
}

impl Callee {
    /// Reads the path before a bracket, such as `jwt.sign` or `DBI->connect`.
    pub fn named(path: &str) -> Self {
        let mut segments = path.rsplit(['.', ':', '>']).filter(|s| !s.is_empty());
        let method = segments.next().unwrap_or_default();
        let receiver = segments.next().unwrap_or_default();
        let says = |list| names::words(method).any(|word| listed(list, word));
        let first = names::words(method).next().unwrap_or_default();
        let last = names::words(method).last().unwrap_or_default();
        let is_generic = listed(GENERIC, first);
        let purpose = purpose_of(method).or_else(|| purpose_of(receiver).filter(|_| is_generic));
        let wraps = literal::is_wrapper(method) || listed(PASSES_ON, method) || says(PASSES_ON);
        let looks_up =
            (listed(LOOKS_UP, first) || listed("env", last)) && !listed(PASSES_ON, method);
        Self {
            // `getConnection` connects, but `getSecret` only takes a name.
            purpose: purpose.filter(|&purpose| !looks_up || purpose == Purpose::Connect),
            looks_up,
            pairs: looks_up || says(PAIRS),
            passes_on: wraps && !looks_up,
            gives_value: says("or else default fallback")
                || listed(
                    "fill type val value sendKeys send_keys setText setValue typeText",
                    method,
                ),
        }
    }
}

fn purpose_of(name: &str) -> Option<Purpose> {
    if name == "auth" {
        return Some(Purpose::Auth);
    }
    let (mut found, mut previous) = (None, "");
    // The last telling word wins: a `LoginClient` is a client.
    for word in names::words(name) {
        if listed("user username", previous) && listed("password pass pw", word) {
            return Some(Purpose::SignIn);
        }
        found = if listed(SIGNS_IN, word)
            || (listed("sign log", previous) && listed("in on", word))
            || (listed("simple ldap", previous) && listed("bind", word))
            || (listed("wi", previous) && listed("fi", word))
        {
            Some(Purpose::SignIn)
        } else if listed(CONNECTS, word) || (listed("data", previous) && listed("source", word)) {
            Some(Purpose::Connect)
        } else if listed(SIGNS, word)
            || (listed("secret security symmetric", previous) && listed("key", word))
            || (listed("from with", previous) && listed("secret", word))
        {
            Some(Purpose::Sign)
        } else if listed(SEALS, word) {
            Some(Purpose::Seal)
        } else if listed(MAY_TAKE_ONE, word) {
            found.or(Some(Purpose::Unclear))
        } else {
            found
        };
        previous = word;
    }
    if listed("password", previous) {
        return Some(Purpose::SignIn);
    }
    // In a long name, such as a test's, the word may be there for any reason.
    let is_long = names::words(name).filter(|word| word.len() > 3).count() > 3;
    found.map(|purpose| if is_long { Purpose::Unclear } else { purpose })
}

/// What stands before a positional argument.
#[derive(Debug, Clone, Copy, Default)]
pub struct Position {
    /// The arguments so far, less numbers, which are ports.
    pub index: usize,
    /// Whether the last of them is a string that could be an account.
    pub follows_account: bool,
}

impl Position {
    /// Returns the position after an argument. `text` is its text, if it was a string.
    pub fn next(self, text: Option<&str>) -> Self {
        let is_account =
            |text: &str| !text.is_empty() && (!look::is_address(text) || text.contains('@'));
        // What comes before the host is a handle or a driver.
        let is_host = text.is_some_and(|text| look::is_address(text) && !text.contains('@'));
        Self {
            index: if is_host { 1 } else { self.index + 1 },
            follows_account: text.is_some_and(is_account),
        }
    }
}

impl Purpose {
    /// Returns how much a string at `position` must look like a password to be taken for one.
    /// `is_last` says that no other string follows it.
    pub fn least_look(self, position: Position, is_last: bool) -> Look {
        match (self, position.index) {
            (Self::SignIn, 0) if is_last => Look::Mixed,
            (Self::Auth, 0) if is_last => Look::Word,
            (Self::SignIn | Self::Auth, 1..) if position.follows_account || is_last => {
                Look::Identifier
            }
            (Self::Connect, 2) if position.follows_account => Look::Identifier,
            (Self::Connect | Self::Unclear, 2) | (Self::Sign, 0) => Look::Word,
            (Self::Connect, 1) if position.follows_account && is_last => Look::Mixed,
            (Self::Unclear, 1) if position.follows_account => Look::Mixed,
            (Self::Sign, _) | (Self::Seal, 1..) => Look::Identifier,
            _ => Look::Strong,
        }
    }
}
