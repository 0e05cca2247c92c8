//! Decides which references to a name that is gone are broken. We have no types to go by, so a
//! reference counts as broken only if imports and scopes lead it to the place that lost the name.

use std::collections::BTreeSet;

use super::codebase::{Codebase, Hits};
use super::modules::{Leads, Modules, module_of};
use super::removed::Gone;
use crate::model::change::{Change, LineKind};
use crate::syntax::{Definition, DefinitionKind, Import, Language, Mention, Role, Source};
use crate::sys::repo_path::file_name;

/// Methods that standard types have or derive, spelled in lower case without underscores. A call
/// to one on an unknown value says nothing.
const STANDARD_METHODS: &str = "add addeventlistener all any append apply arraybuffer asbytes asmut \
    asref asslice asstr at bind blob bytes call cancel capacity catch clear clone close cmp concat \
    contains containskey context copy count decode default delete done drain emit encode end \
    endswith entries entry eq equal err error errorf exec exists expect extend fatal fatalf filter \
    finally find first flush fmt foreach format from fromstr get getmut has hash includes index \
    insert into intoinner intoiter isdir isempty iserr isfile isnone isok issome items iter itermut \
    join json keys kind last len lines lock log lower map match max min name next off ok on once \
    open parse path pop print printf println push read readline remove replace reset resolve reverse \
    run seek send set setdefault size slice sort split start startswith string strip take test text \
    then tojson toowned tostring tovec trim tryfrom tryinto type unlock unwrap update upper value \
    values wait write writeall writestring";

/// A file of the head commit in which the name is code.
pub struct User<'a> {
    pub path: &'a str,
    pub source: &'a Source,
    mentions: Vec<Mention>,
}

pub type Reference<'s, 'a> = (&'s User<'a>, &'s Mention);

impl User<'_> {
    /// Whether the file imports `name`, or declares it at its top level.
    fn binds(&self, name: &str) -> bool {
        self.source.import_called(name).is_some() || self.declares()
    }

    fn declares(&self) -> bool {
        self.mentions.iter().any(|mention| match mention.role {
            Role::Binding | Role::Unpacked => mention.scope.is_none(),
            _ => mention.role == Role::Unclear,
        })
    }

    /// Whether the name is a member, on a line that the type `owner` spans.
    fn has_member_in(&self, owner: &str) -> bool {
        let within = |mention: &Mention| self.source.around(mention.line).any(|d| d.name == owner);
        self.mentions
            .iter()
            .any(|mention| mention.role == Role::Member && within(mention))
    }

    fn has_member(&self) -> bool {
        self.mentions
            .iter()
            .any(|mention| mention.role == Role::Member)
    }
}

/// What the head commit has of one name that is gone.
pub struct Search<'a> {
    gone: &'a Gone,
    head: &'a Codebase<'a>,
    change: &'a Change,
    modules: &'a Modules<'a>,
    users: Vec<User<'a>>,
    /// Every file that holds the word was parsed, and none defines it.
    orphaned: bool,
}

impl<'a> Search<'a> {
    pub fn new(
        gone: &'a Gone,
        hits: &'a Hits,
        head: &'a Codebase,
        modules: &'a Modules,
        change: &'a Change,
    ) -> Self {
        let paths = hits
            .of(&gone.name)
            .iter()
            .filter(|path| Language::of(path) == Some(gone.language));
        let user = |path: &'a String| {
            let source = head.source(path)?;
            Some(User {
                path,
                source,
                mentions: source.mentions(&gone.name),
            })
        };
        let users: Vec<User> = paths.clone().filter_map(user).collect();
        let all_read =
            users.len() == paths.clone().count() && head.absent_sources().next().is_none();
        let home_read = paths
            .filter(|path| module_of(path) == module_of(&gone.path))
            .all(|path| head.source(path).is_some());
        let users = if home_read { users } else { Vec::new() };
        let mut search = Self {
            gone,
            head,
            change,
            modules,
            users,
            orphaned: false,
        };
        search.orphaned = all_read && !search.users.iter().any(|user| search.defines(user));
        search
    }

    fn defines(&self, user: &User) -> bool {
        let name = &self.gone.name;
        let defines = |mention: &Mention| {
            mention.role.may_define() && (mention.role != Role::Binding || mention.scope.is_none())
        };
        let brings_in = |import: &Import| {
            import.name.as_ref() != Some(name)
                || self.follow(&import.module, user) == Leads::Outside
        };
        user.mentions.iter().any(defines) || user.source.import_called(name).is_some_and(brings_in)
    }

    fn follow(&self, module: &str, user: &User) -> Leads {
        self.modules.follow(module, user.path, &self.gone.path)
    }

    fn is_home(&self, user: &User) -> bool {
        module_of(user.path) == module_of(&self.gone.path)
    }

    /// The references that are surely broken, and those that may be.
    pub fn references(&self) -> (Vec<Reference<'_, 'a>>, Vec<Reference<'_, 'a>>) {
        let member = self
            .gone
            .definition
            .as_ref()
            .filter(|definition| definition.owner.is_some());
        let still_there = match member {
            Some(member) => self.member_remains(member),
            None => self.module_still_has_it(),
        };
        let all = self
            .users
            .iter()
            .flat_map(|user| user.mentions.iter().map(move |mention| (user, mention)));
        let live =
            all.filter(|(_, mention)| !still_there && mention.role.refers() && !mention.shadowed);
        let (broken, mut others): (Vec<_>, Vec<_>) =
            live.partition(|(user, mention)| match member {
                Some(member) => self.breaks_member(member, user, mention),
                None => self.breaks_item(user, mention),
            });
        others.retain(|(_, mention)| {
            self.orphaned && mention.called && !is_standard_method(&self.gone.name)
        });
        (broken, others)
    }

    fn module_still_has_it(&self) -> bool {
        let Gone {
            name,
            language,
            path,
            ..
        } = self.gone;
        let submodule = format!("{}/{name}", module_of(path));
        let is_file = |end| self.head.has(&format!("{submodule}{end}"));
        let has = |user: &User| {
            // What `main.rs` takes from `lib.rs` is no sign that the library still has it.
            let supplies = |import: &Import| {
                user.path == path || self.follow(&import.module, user) != Leads::Here
            };
            let exports_keys = |form| user.source.text().contains(form);
            user.declares()
                || user.source.import_called(name).is_some_and(supplies)
                || (*language == Language::JavaScript
                    && user.has_member()
                    && ["exports", "export default"].into_iter().any(exports_keys))
        };
        self.gone.new_wildcard && !self.orphaned
            || (*language == Language::Python && [".py", "/__init__.py"].into_iter().any(is_file))
            || self
                .users
                .iter()
                .any(|user| self.is_home(user) && has(user))
    }

    /// Whether the module may have names that it does not spell out.
    fn home_is_open(&self) -> bool {
        let Some(home) = self.head.source(&self.gone.path) else {
            return false;
        };
        let elsewhere = |module: &str| {
            self.modules
                .follow(module, &self.gone.path, &self.gone.path)
                != Leads::Here
        };
        let is_macro = self
            .gone
            .definition
            .as_ref()
            .is_some_and(|d| d.kind == DefinitionKind::Macro);
        is_macro
            || is_script(home)
            || home
                .imports()
                .iter()
                .any(|import| import.local.is_none() && elsewhere(&import.module))
    }

    fn breaks_item(&self, user: &User, mention: &Mention) -> bool {
        let Gone {
            name,
            language,
            path,
            new_wildcard,
            ..
        } = self.gone;
        let computed = || {
            self.head.source(path).is_some_and(|home| {
                home.definitions()
                    .iter()
                    .any(|d| d.name == "__getattr__" && d.owner.is_none())
            })
        };
        let empty = || {
            if self.home_is_open() {
                self.orphaned && !new_wildcard
            } else {
                true
            }
        };
        let leads = match &mention.role {
            Role::Bare if language.has_builtin(name) || user.binds(name) => return false,
            Role::Bare
                if self.is_home(user) && (user.path == path || *language == Language::Go) =>
            {
                return empty();
            }
            Role::Bare => return self.orphaned && !new_wildcard && self.sees_everything(user),
            Role::Imported(module) => self.follow(module, user),
            Role::Qualified(qualifier) => {
                self.modules
                    .follow_qualifier(qualifier, (user.path, user.source), path)
            }
            _ => return false,
        };
        match leads {
            Leads::Here => empty() && !computed() && self.is_importable(),
            // Through a module that passes on everything in ours.
            Leads::Project => {
                self.orphaned
                    && !new_wildcard
                    && matches!(mention.role, Role::Imported(_))
                    && !computed()
            }
            Leads::Outside => false,
        }
    }

    /// Whether an import of the module can mean the file that lost the name. It may instead mean
    /// the `lib.rs` beside a `main.rs`, or the code that a declaration file describes.
    fn is_importable(&self) -> bool {
        let path = &self.gone.path;
        let beside_library =
            file_name(path) == "main.rs" && self.head.has(&path.replace("main.rs", "lib.rs"));
        self.orphaned || !(beside_library || path.ends_with(".d.ts") || path.ends_with(".pyi"))
    }

    fn sees_everything(&self, user: &User) -> bool {
        let wildcards = user
            .source
            .imports()
            .iter()
            .filter(|import| import.local.is_none());
        let scripts =
            is_script(user.source) && self.head.source(&self.gone.path).is_some_and(is_script);
        scripts
            || wildcards
                .into_iter()
                .any(|import| self.follow(&import.module, user) == Leads::Here)
    }

    fn member_remains(&self, member: &Definition) -> bool {
        let same = |other: &Definition| other.name == member.name && other.owner == member.owner;
        let owner = member.owner.as_deref().unwrap_or_default();
        let has_base =
            |d: &Definition| d.kind == DefinitionKind::Type && d.name == owner && d.may_inherit;
        let gained_a_base = !member.may_inherit && self.home_definitions().any(has_base);
        // A class's default is not missed where its methods set the attribute.
        let still_set = self.gone.language == Language::Python
            && member.kind == DefinitionKind::Value
            && self
                .users
                .iter()
                .any(|user| self.is_home(user) && user.has_member_in(owner));
        // What a trait's implementation leaves out, the trait supplies.
        (member.may_inherit && self.gone.language == Language::Rust)
            || gained_a_base
            || still_set
            || self
                .users
                .iter()
                .any(|user| user.source.definitions().iter().any(same))
    }

    fn breaks_member(&self, member: &Definition, user: &User, mention: &Mention) -> bool {
        let (Some(owner), Some(qualifier)) = (&member.owner, mention.role.qualifier()) else {
            return false;
        };
        let within_owner = || {
            user.source
                .around(mention.line)
                .any(|d| d.owner.as_ref() == Some(owner))
        };
        let on_owner = match qualifier.rsplit([':', '.']).next() == Some(owner) {
            true => self.is_home(user) || self.imports_from_project(user, owner),
            false => mention.role.is_on_self() && self.is_home(user) && within_owner(),
        };
        let variant = self.gone.language == Language::Rust && member.kind == DefinitionKind::Value;
        let standard = !variant && is_standard_method(&member.name);
        if on_owner {
            let inherits = member.may_inherit || self.gone.language == Language::Rust;
            let supplied = (inherits && standard)
                || (member.may_inherit && (self.gone.delegated || !self.orphaned));
            return !supplied && self.owner_remains(owner) && (self.orphaned || !self.has_moved());
        }
        let of_a_module = user.source.import_called(qualifier).is_some()
            || (qualifier.starts_with(char::is_uppercase) && !qualifier.ends_with([')', '}']));
        let knows_owner = self.is_home(user)
            || user.source.text().contains(owner.as_str())
            || self.imports_home(user);
        let called = mention.called && member.kind == DefinitionKind::Function;
        let ours = !standard && !self.gone.delegated && !member.may_inherit && !of_a_module;
        self.orphaned && called && ours && knows_owner && self.owner_remains(owner)
    }

    /// Whether the type that had the member is still there. If it is gone too, a dependency's may
    /// have taken its place, and otherwise the type's own name is what gets reported.
    fn owner_remains(&self, owner: &str) -> bool {
        let of_owner = |d: &Definition| d.name == owner || d.owner.as_deref() == Some(owner);
        self.home_definitions().any(of_owner)
    }

    /// The definitions in the file that lost the name, and in its module's files that still use it.
    fn home_definitions(&self) -> impl Iterator<Item = &Definition> {
        let beside = self
            .users
            .iter()
            .filter(|user| self.is_home(user))
            .map(|user| user.source);
        beside
            .chain(self.head.source(&self.gone.path))
            .flat_map(Source::definitions)
    }

    /// Whether the change defines the name anew, as when a method becomes a field or a trait's.
    fn has_moved(&self) -> bool {
        self.users.iter().any(|user| {
            let lines = self
                .change
                .file(user.path)
                .into_iter()
                .flat_map(|file| file.lines());
            let added: BTreeSet<u32> = lines
                .filter(|line| line.kind == LineKind::Added)
                .map(|line| line.new)
                .collect();
            let defines = |m: &&Mention| m.role == Role::Member || m.role == Role::Unclear;
            user.mentions
                .iter()
                .filter(defines)
                .any(|mention| added.contains(&mention.line))
        })
    }

    fn imports_from_project(&self, user: &User, name: &str) -> bool {
        user.source
            .import_called(name)
            .is_some_and(|import| self.follow(&import.module, user) != Leads::Outside)
    }

    fn imports_home(&self, user: &User) -> bool {
        user.source
            .imports()
            .iter()
            .any(|import| self.follow(&import.module, user) == Leads::Here)
    }
}

/// Whether a file is JavaScript but no module. All such files share their names.
fn is_script(source: &Source) -> bool {
    source.language == Language::JavaScript
        && source.imports().is_empty()
        && !source.text().contains("export")
}

fn is_standard_method(name: &str) -> bool {
    let plain = name.replace('_', "").to_lowercase();
    name.starts_with("__")
        || STANDARD_METHODS
            .split_whitespace()
            .any(|method| method == plain)
}
