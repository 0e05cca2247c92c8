//! What a file's name says about how to read its lines.

/// Ordered from where least is masked to where most is. From `Key` on, each has a reader of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    /// An unquoted word is a variable.
    Code,
    /// Prose, or text from no known file.
    Unknown,
    /// An unquoted word is a value.
    Config,
    /// Lines of base64 are key material.
    Key,
    Netrc,
    Htpasswd,
    Pgpass,
    /// Every value is private.
    Env,
    /// Headers disagree, so every reader applies.
    Disputed,
}

impl Format {
    pub fn reads_as(self, format: Self) -> bool {
        self == format || self == Self::Disputed
    }

    /// The format that masks at least what either would.
    pub fn strictest(self, other: Self) -> Self {
        if self != other && self.min(other) >= Self::Key {
            Self::Disputed
        } else {
            self.max(other)
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct File {
    pub format: Format,
    /// A test, fixture, example or manual, whose credentials are masked but rarely real.
    pub illustrative: bool,
    /// Holds the word "password" in other languages.
    pub translation: bool,
    /// A pattern for a secret file, such as `.env.example`.
    pub template: bool,
    /// CSV or its kin.
    pub table: bool,
}

const CODE: &str = "c cc cjs clj cpp cs cts cxx dart erl ex exs fs go h hpp hs java jl js jsx kt kts lua \
    m map mjs ml mm mts php pl pm proto py pyi r rb rs scala svelte swift ts tsx vue zig";
const CONFIG: &str = "bash bat cfg cmd cnf conf config dockerfile fish ini mk properties service sh \
    tfvars toml yaml yml zsh";
const CONFIG_NAMES: &str = "dockerfile containerfile makefile config bashrc zshrc profile";
const ENV_NAMES: &str = ".envrc .flaskenv .dev.vars .npmrc .pypirc .s3cfg .boto .my.cnf .git-credentials \
    .vault-token .secrets credentials .credentials credentials.json .credentials.json credentials.toml \
    credentials.ini credentials.csv credentials.yml credentials.yaml master.key secrets.toml";
/// Secret files with no reader of their own, by extension and by name.
const STORES: &str = "p12 pfx jks jceks keystore kdbx keytab ovpn tfstate kubeconfig";
const STORE_NAMES: &str = "secrets.yml secrets.yaml secrets.json secrets.ini secrets.properties \
    creds.json kubeconfig .dockercfg .dockerconfigjson terraform.tfvars secrets.tfvars \
    service-account.json service_account.json serviceaccountkey.json";
const TEMPLATES: &str = "example examples sample template tmpl tpl dist defaults";
const ILLUSTRATIVE: &str = "test tests testing testdata testutil spec specs fixture fixtures mock mocks \
    example examples sample samples demo doc docs e2e template md mdx rst adoc snap bench benches";
const TRANSLATIONS: &str = "lang langs locale locales i18n l10n translations messages po";
const LANGUAGES: &str = "af ar az be bg bn bs ca cs cy da de el en eo es et eu fa fi fr ga gl he hi hr hu hy \
    id is it ja ka kk km ko lt lv mk mn ms nb nl nn no pl pt ro ru sk sl sq sr sv sw ta te th tr uk ur uz vi zh";

/// Whether `word` is one of the space-separated words of `list`, in any letter case.
pub fn listed(list: &str, word: &str) -> bool {
    let (list, word) = (list.as_bytes(), word.as_bytes());
    let Some(first) = word.first() else {
        return list.starts_with(b" ");
    };
    // This runs for most words near a keyword, so it looks only where the first letter stands.
    let starts = memchr::memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), list);
    for start in starts {
        let end = start + word.len();
        if (start == 0 || list[start - 1] == b' ')
            && list.get(end).is_none_or(|&b| b == b' ')
            && list
                .get(start..end)
                .is_some_and(|entry| entry.eq_ignore_ascii_case(word))
        {
            return !word.contains(&b' ');
        }
    }
    false
}

impl File {
    pub const UNKNOWN: Self = Self::of_format(Format::Unknown);

    pub const fn of_format(format: Format) -> Self {
        Self {
            format,
            illustrative: false,
            translation: false,
            template: false,
            table: false,
        }
    }

    pub fn named(path: &str) -> Self {
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        let has_word = |list| super::names::words(path).any(|word| listed(list, word));
        let name = name.to_ascii_lowercase();
        let format = format_of(&name);
        Self {
            format,
            template: format == Format::Env && is_template(&name),
            table: [".csv", ".tsv", ".psv"]
                .iter()
                .any(|end| name.ends_with(end)),
            illustrative: has_word(ILLUSTRATIVE),
            translation: is_translation(path),
        }
    }

    /// The reading that masks at least what either would.
    pub fn strictest(self, other: Self) -> Self {
        Self {
            format: self.format.strictest(other.format),
            illustrative: self.illustrative && other.illustrative,
            translation: self.translation && other.translation,
            template: self.template && other.template,
            table: self.table || other.table,
        }
    }
}

/// Returns true if the file at `path` exists to hold secrets. A template for one, such as
/// `.env.example`, does not.
pub fn is_secret_file(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let name = path.rsplit('/').next().unwrap_or(&path);
    let is_store = name
        .split('.')
        .skip(1)
        .last()
        .is_some_and(|end| listed(STORES, end))
        || name.contains(".tfstate.")
        || listed(STORE_NAMES, name)
        || (name.starts_with("client_secret") && name.ends_with(".json"))
        || path.ends_with(".kube/config")
        || path.ends_with(".docker/config.json");
    (is_store || format_of(name) >= Format::Key) && !is_template(name)
}

/// Returns true for `.env.example` or `sample.env`. A key called `example.com.key` is real.
fn is_template(name: &str) -> bool {
    let mut words = name.split(['.', '-', '_']);
    let last = words.next_back().unwrap_or_default();
    listed(TEMPLATES, last) || (last == "env" && words.any(|word| listed(TEMPLATES, word)))
}

/// `locales/de.yml` or `messages_pt_BR.properties`. Without a language, `messages` is any folder.
fn is_translation(path: &str) -> bool {
    let (stem, _) = path.rsplit_once('.').unwrap_or((path, ""));
    let mut label = "";
    stem.split(|c: char| !c.is_ascii_alphanumeric())
        .any(|part| {
            let before = std::mem::replace(&mut label, part);
            part.len() == 2 && listed(TRANSLATIONS, before) && listed(LANGUAGES, part)
        })
}

fn format_of(name: &str) -> Format {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let stem = name
        .trim_start_matches('.')
        .split('.')
        .next()
        .unwrap_or(name);
    let is_env = extension == "env"
        || [".env.", ".env-", ".env_"]
            .iter()
            .any(|start| name.starts_with(start))
        || (name.contains(".env.") && !listed("md json yml yaml", extension));
    match name {
        _ if listed(CODE, extension) => Format::Code,
        _ if is_env || listed(ENV_NAMES, name) => Format::Env,
        ".netrc" | "_netrc" | ".authinfo" => Format::Netrc,
        ".pgpass" | "pgpass.conf" => Format::Pgpass,
        ".htpasswd" | "htpasswd" => Format::Htpasswd,
        _ if listed("pem key p8 ppk", extension) => Format::Key,
        _ if listed("id_rsa id_dsa id_ecdsa id_ed25519", name) => Format::Key,
        _ if listed(CONFIG, extension) || listed(CONFIG_NAMES, stem) => Format::Config,
        _ => Format::Unknown,
    }
}
