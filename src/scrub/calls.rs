//! What a function's name says about its arguments.

use super::evidence::Evidence;
use super::files::listed;
use super::look::{self, Look};
use super::names::{self, Class};
use super::tokens::Kind;
use super::values;

/// Every name with a [`Purpose`] contains one of these, or a keyword of secrets' names.
pub const KEYWORDS: &str = "log_in logon sign connect mysqli pdo( sequelize datasource hmac jwt jws crypt \
    cipher fernet client( bind ftp smtp imap ldap redis wifi _user( createuser superuser( dialer( \
    serializer( cookie btoa( b64encode( base64 admin\" admin' root\" root' .jks .p12 .pfx \
    pbkdf verifier basic( user, username, admin, email,";

/// Where one string follows another, any call may be giving an account and its password.
pub const NEXT_STRING: [&str; 4] = ["\", \"", "', '", "\",\"", "','"];

const SIGNS_IN: &str = "login logon signin auth authenticate authentication authenticator credential \
    credentials creds wifi superuser";
const CONNECTS: &str =
    "connect pconnect connection connector mysqli pdo sequelize datasource dialer";
const SEALS: &str = "sign encrypt decrypt";
const SIGNS: &str = "signed signer signing signature hmac jwt jws encryptor cipher \
    decipher cipheriv decipheriv fernet verifier hmacsha";
const MAY_TAKE_ONE: &str =
    "client bind ftp sftp smtp imap ldap redis session user password secret serializer cookie";
/// Methods that mean what their receiver does, as in `hmac.new`.
const GENERIC: &str = "new create of from init encode decode verify start begin open dial default basic digest hexdigest";
const LOOKS_UP: &str =
    "get fetch read load lookup find delete getenv env environ getpass prompt input";
/// Functions that take a name and then its value or its default.
const PAIRS: &str = "set put add fill type string var option property default config define param setting \
    setenv putenv setdefault";
/// Functions whose result is their first argument, unlike `getenv("NAME")`.
const WRAPPERS: &str = "some string str from byte bytes secret secretstr secretstring securestring \
    secretbytes of new into text buffer fromhex unhexlify b64decode atob getbytes";
/// Words in the names of functions whose result stands for their first argument.
const CONVERTS: &str =
    "encode decode hash hashpw hashsync make crypt md sha digest quote state ref";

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
    /// It comes first, as in `bcrypt.hash(password)` or `withPassword(password)`.
    Hash,
    /// It is joined to its account, as in `btoa("user:password")`.
    Encode,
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
    /// It changes that argument, which may then be any text.
    pub hashes: bool,
    /// Its argument is a default, or is typed into a field.
    pub gives_value: bool,
}

impl Callee {
    /// Reads the path before a bracket, such as `jwt.sign` or `DBI->connect`.
    pub fn named(path: &str) -> Self {
        let segments = path
            .rsplit(['.', ':', '>'])
            .filter_map(|s| s.split('<').next());
        let mut segments = segments.filter(|s| !s.is_empty());
        let method = segments.next().unwrap_or_default();
        let receiver = segments.next().unwrap_or_default();
        let says = |list| names::words(method).any(|word| listed(list, word));
        let first = names::words(method).next().unwrap_or_default();
        let last = names::words(method).last().unwrap_or_default();
        let is_generic = listed(GENERIC, first);
        let hashes = says(CONVERTS);
        let purpose = match purpose_of(method) {
            _ if listed("crypt hashpw bcrypt scrypt pbkdf", first) && !says("hmac") => {
                Some(Purpose::Hash)
            }
            _ if hashes
                && (says("password") || listed("bcrypt argon2 passwordEncoder", receiver)) =>
            {
                Some(Purpose::Hash)
            }
            None if listed("btoa b64encode base64_encode", method) => Some(Purpose::Encode),
            None if is_generic => purpose_of(receiver),
            purpose => purpose,
        };
        let is_wrapper = listed(WRAPPERS, method);
        let looks_up = (listed(LOOKS_UP, first) || listed("env", last)) && !is_wrapper;
        Self {
            // `getConnection` connects, but `getSecret` only takes a name.
            purpose: purpose.filter(|&purpose| !looks_up || purpose == Purpose::Connect),
            looks_up,
            pairs: looks_up || says(PAIRS),
            passes_on: (is_wrapper || hashes) && !looks_up,
            hashes,
            gives_value: says("or else default fallback coalesce nvl ifnull")
                || listed(
                    "fill type val value sendKeys send_keys setText setValue typeText",
                    method,
                ),
        }
    }
}

fn purpose_of(name: &str) -> Option<Purpose> {
    if listed("auth basic", name) {
        return Some(Purpose::Auth);
    }
    let (mut found, mut previous) = (None, "");
    // The last telling word wins: a `LoginClient` is a client.
    for word in names::words(name) {
        if listed("user username", previous) && listed("password pass pw", word) {
            return Some(Purpose::SignIn);
        }
        found = if listed(SIGNS_IN, word)
            || word.ends_with("login")
            || (listed("sign log", previous) && listed("in on", word))
            || (listed("simple ldap", previous) && listed("bind", word))
            || (listed("wi", previous) && listed("fi", word))
        {
            Some(Purpose::SignIn)
        } else if listed(CONNECTS, word) || (listed("data", previous) && listed("source", word)) {
            Some(Purpose::Connect)
        } else if listed(SIGNS, word)
            || (listed("secret security symmetric", previous) && listed("key", word))
            || (listed("cookie", previous) && listed("parser store", word))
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
        return Some(Purpose::Auth);
    }
    // In a long name, such as a test's, the word may be there for any reason.
    let is_long = names::words(name).filter(|word| word.len() > 3).count() > 3;
    found.map(|purpose| if is_long { Purpose::Unclear } else { purpose })
}

/// Returns true if the string that `rest` starts inside has letters and digits, and no space.
pub fn may_be_password(rest: &str) -> bool {
    let text = rest.bytes().take(64).take_while(|b| !b"\"'".contains(b));
    let text = &rest[..rest.floor_char_boundary(text.count())];
    text.len() >= 6 && values::is_mixed(text) && !text.contains(' ')
}

/// What stands before a positional argument.
#[derive(Debug, Clone, Copy, Default)]
pub struct Position {
    /// The arguments so far, less numbers, which are ports.
    index: usize,
    previous: Previous,
    /// Whether the first of them is a host.
    has_host: bool,
}

/// What the argument before says of the next, from least to most.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Previous {
    #[default]
    Nothing,
    /// A variable such as `user`.
    User,
    /// A string that could be an account.
    Text,
    /// `"admin"`, an email address or a directory's name for someone.
    Account,
    /// A file that opens with a password.
    KeyStore,
}

impl Position {
    /// Returns the position after an argument that starts with `first`.
    pub fn after(self, first: Option<(Kind, &str)>) -> Self {
        let (kind, text) = first.unwrap_or((Kind::Other, ""));
        let last = names::words(text).last().unwrap_or_default();
        let previous = match kind {
            Kind::Word if text.parse::<u16>().is_ok() || listed("port", last) => return self,
            Kind::Word if listed("user username admin email", last) => Previous::User,
            Kind::Text
                if listed("admin root", text)
                    || text.contains(",dc=")
                    || text.starts_with("cn=") =>
            {
                Previous::Account
            }
            Kind::Text if names::is_key_store(text) => Previous::KeyStore,
            Kind::Text if look::is_address(text) => match text.contains('@') {
                true => Previous::Account,
                // What comes before the host is a handle or a driver.
                false => {
                    return Self {
                        index: 1,
                        has_host: true,
                        ..Self::default()
                    };
                }
            },
            Kind::Text if !text.is_empty() => Previous::Text,
            _ => Previous::Nothing,
        };
        let index = self.index + 1;
        Self {
            index,
            previous,
            ..self
        }
    }
}

/// Returns what a call says of its argument at `position`. `is_last` says that no string follows.
pub fn credential(
    purpose: Option<Purpose>,
    position: Position,
    is_last: bool,
) -> Option<Evidence<'static>> {
    use Purpose::*;
    let follows_account = position.previous >= Previous::Text;
    let by_purpose = purpose.map(|purpose| match (purpose, position.index) {
        (Unclear, _) | (Connect, 1) if position.previous == Previous::Account && is_last => {
            Look::Word
        }
        (SignIn | Seal, 0) if is_last => Look::Mixed,
        (Auth, 0) if is_last => Look::Word,
        (SignIn | Auth, 1..) if follows_account || is_last => Look::Identifier,
        (Connect, 2) if follows_account => Look::Identifier,
        (Connect | Unclear, 2) | (Sign, 0) => Look::Word,
        (Connect, 1) if follows_account && is_last => Look::Mixed,
        (Unclear, 1) if follows_account => Look::Mixed,
        (Sign, _) | (Seal, 1..) | (Hash, 0) => Look::Identifier,
        _ => Look::Strong,
    });
    let in_any_call = match position.previous {
        Previous::KeyStore => Some(Look::Word),
        Previous::Account => Some(Look::Mixed),
        Previous::Text if position.has_host && position.index == 2 => Some(Look::Mixed),
        Previous::User => Some(Look::Strong),
        _ => None,
    };
    let least = by_purpose.into_iter().chain(in_any_call).min()?;
    Some(match purpose {
        Some(Sign | Seal) => Evidence::new(Class::Secret, least),
        Some(Encode) => Evidence::of_name("login")?,
        _ => Evidence::new(Class::Password, least),
    })
}
