//! Definitions that a change removes or renames.

use crate::common::{Project, assert_contains};
use crate::{places, replace, review};

type Files<'a> = &'a [(&'a str, &'a str)];

/// Where the findings are once `after` is written over `before`. Empty text deletes a file.
#[track_caller]
fn alarms(before: Files, after: Files) -> Vec<String> {
    let project = Project::with(before);
    for (path, text) in after {
        match *text {
            "" => std::fs::remove_file(project.root.join(path)).unwrap(),
            text => project.write(path, text),
        }
    }
    places(&review(&project))
}

#[track_caller]
fn assert_quiet(before: Files, after: Files) {
    assert_eq!(alarms(before, after), [""; 0]);
}

const UTIL: (&str, &str) = ("app/util.py", "def slug(text):\n    return text\n");
const RENAMED: (&str, &str) = ("app/util.py", "def slugify(text):\n    return text\n");
const IMPORTER: (&str, &str) = ("app/page.py", "from app.util import slug\n\nslug('a')\n");

#[test]
fn a_rename_that_misses_a_caller_is_a_defect_at_the_caller() {
    let project = Project::with(&[UTIL, IMPORTER]);
    replace(&project, UTIL.0, "slug", "slugify");
    let report = review(&project);
    assert_eq!(places(&report), ["app/page.py:1"]);
    let finding = &report["findings"][0];
    assert_eq!(
        (&finding["kind"], &finding["in_diff"]),
        (&"DEFECT".into(), &false.into())
    );
    assert_contains(
        finding["summary"].as_str().unwrap(),
        "`slug` is removed from app/util.py",
    );
}

#[test]
fn python_references_are_followed_through_each_kind_of_import() {
    for user in [
        "from . import util\nutil.slug('a')\n",
        "import app.util as u\nu.slug('a')\n",
        "import app.util\napp.util.slug('a')\n",
        "from .util import *\nslug('a')\n",
        "\u{feff}import os\r\nfrom .util import slug as s\r\n",
    ] {
        assert_eq!(
            alarms(&[UTIL, ("app/page.py", user)], &[RENAMED]),
            ["app/page.py:2"],
            "{user}"
        );
    }
    assert_eq!(
        alarms(&[UTIL, IMPORTER], &[(UTIL.0, "")]),
        ["app/page.py:1"]
    );
}

#[test]
fn a_move_is_an_alarm_only_while_an_import_points_at_the_old_place() {
    let (moved, emptied) = (("app/text.py", UTIL.1), (UTIL.0, "X = 1\n"));
    assert_eq!(
        alarms(&[UTIL, IMPORTER], &[moved, emptied]),
        ["app/page.py:1"]
    );
    assert_quiet(
        &[UTIL, IMPORTER],
        &[
            moved,
            emptied,
            (IMPORTER.0, "from app.text import slug\n\nslug('a')\n"),
        ],
    );
    for kept in [
        "from .text import slug\n",
        "from .text import *\n",
        "from . import text\nslug = text.slug\n",
    ] {
        assert_quiet(&[UTIL, IMPORTER], &[moved, (UTIL.0, kept)]);
    }
    assert_quiet(
        &[UTIL, IMPORTER],
        &[(UTIL.0, ""), ("app/util/__init__.py", UTIL.1)],
    );
}

#[test]
fn words_that_are_not_this_definition_are_no_alarm() {
    let others = [
        UTIL,
        ("CHANGELOG.md", "Renamed slug(text).\n"),
        ("app/a.py", "# slug(x)\n'''slug'''\nprint('slug', slug=1)\n"),
        ("app/b.py", "def f(slug):\n    return slug()\n"),
        ("app/c.py", "from django.text import slug\nslug('a')\n"),
        ("app/d.py", "def f(post):\n    return post.slug()\n"),
        (
            "app/e.py",
            "try:\n    from .util import slug\nexcept ImportError:\n    pass\n",
        ),
        ("web/f.js", "slug('a')\n"),
    ];
    assert_quiet(&others, &[RENAMED]);
    assert_quiet(
        &[("a.py", "def any(x):\n    pass\n\nany([])\n")],
        &[("a.py", "any([])\n")],
    );
}

#[test]
fn a_method_is_followed_unless_something_else_has_its_name() {
    let pager = (
        "pager.py",
        "class Pager:\n    def advance(self):\n        pass\n",
    );
    let renamed = (
        "pager.py",
        "class Pager:\n    def step(self):\n        pass\n",
    );
    let user = ("main.py", "from pager import Pager\nPager().advance()\n");
    assert_eq!(alarms(&[pager, user], &[renamed]), ["main.py:2"]);
    let clock = (
        "clock.py",
        "class Clock:\n    def advance(self):\n        self.advance()\n",
    );
    assert_quiet(&[pager, user, clock], &[renamed]);
    let getter = (
        "pager.py",
        "class Pager:\n    def get(self):\n        pass\n",
    );
    assert_quiet(
        &[getter, ("main.py", "from pager import Pager\n{}.get(1)\n")],
        &[renamed],
    );
}

#[test]
fn rust_paths_are_followed() {
    let base = |user| {
        [
            ("Cargo.toml", "[package]\nname = \"my-app\"\n"),
            ("src/lib.rs", "pub mod util;\nmod page;\n"),
            ("src/util.rs", "pub fn slug() {}\n"),
            user,
        ]
    };
    let renamed = [("src/util.rs", "pub fn slugify() {}\n")];
    for user in [
        ("src/page.rs", "use crate::util::{self, slug};\n"),
        ("src/page.rs", "fn f() { super::util::slug() }\n"),
        (
            "src/page.rs",
            "use crate::util; fn f() { assert!(util::slug()) }\n",
        ),
        ("tests/t.rs", "use my_app::util::slug;\n"),
    ] {
        assert_eq!(
            alarms(&base(user), &renamed),
            [format!("{}:1", user.0)],
            "{}",
            user.1
        );
    }
    assert_quiet(
        &base((
            "src/page.rs",
            "fn f(slug: X) { other::util::slug(slug.slug()) }\n",
        )),
        &renamed,
    );
    assert_quiet(
        &base(("src/page.rs", "use crate::util::slug;\n")),
        &[("src/util.rs", "pub use other::slug;\n")],
    );
}

#[test]
fn javascript_and_typescript_imports_are_followed() {
    let (util, renamed) = (
        ("src/util.ts", "export const slug = () => 1\n"),
        [("src/util.ts", "export const slugify = () => 1\n")],
    );
    for user in [
        "import { slug } from './util.js'\n",
        "import * as u from '@/util'; u.slug()\n",
        "export { slug } from './util'\n",
    ] {
        assert_eq!(
            alarms(&[util, ("src/page.tsx", user)], &renamed),
            ["src/page.tsx:1"],
            "{user}"
        );
    }
    assert_quiet(
        &[
            util,
            ("src/page.ts", "import { slug } from 'slugs'\nslug()\n"),
        ],
        &renamed,
    );

    let (util, user) = (
        ("util.js", "function slug() {}\nmodule.exports = { slug }\n"),
        ("page.js", "const { slug } = require('./util')\n"),
    );
    assert_eq!(
        alarms(
            &[util, user],
            &[("util.js", "function s() {}\nmodule.exports = { s }\n")]
        ),
        ["page.js:1"]
    );
    assert_quiet(
        &[util, user],
        &[("util.js", "function s() {}\nmodule.exports = { slug: s }\n")],
    );
}

#[test]
fn go_packages_share_their_names() {
    let (module, util) = (
        ("go.mod", "module example.com/app\n"),
        ("util/a.go", "package util\nfunc Slug() {}\n"),
    );
    let renamed = ("util/a.go", "package util\nfunc Slugify() {}\n");
    let sibling = ("util/b.go", "package util\nfunc f() { Slug() }\n");
    let importer = (
        "main.go",
        "package main\nimport \"example.com/app/util\"\nfunc main() { util.Slug() }\n",
    );
    assert_eq!(
        alarms(&[module, util, sibling], &[renamed]),
        ["util/b.go:2"]
    );
    assert_eq!(alarms(&[module, util, importer], &[renamed]), ["main.go:3"]);
    assert_quiet(
        &[module, util, sibling, importer],
        &[renamed, ("util/c.go", util.1)],
    );
}

#[test]
fn a_file_that_does_not_parse_loses_no_definitions() {
    assert_quiet(
        &[UTIL, IMPORTER],
        &[(UTIL.0, "x = (\ndef slug(text, y:\n    return text\n")],
    );
}

#[test]
fn an_export_alias_keeps_the_old_name() {
    assert_quiet(
        &[
            ("src/util.ts", "export function slug() {}\n"),
            ("src/page.ts", "import { slug } from './util'\nslug()\n"),
        ],
        &[(
            "src/util.ts",
            "function slugify() {}\nexport { slugify as slug }\n",
        )],
    );
}

#[test]
fn main_rs_importing_a_name_does_not_keep_it_in_the_library() {
    assert_eq!(
        alarms(
            &[
                ("Cargo.toml", "[package]\nname = \"my-app\"\n"),
                ("src/lib.rs", "pub fn launch() {}\n"),
                (
                    "src/main.rs",
                    "use my_app::launch;\nfn main() { launch() }\n"
                ),
            ],
            &[("src/lib.rs", "pub fn begin() {}\n")],
        ),
        ["src/main.rs:1"]
    );
}

#[test]
fn a_method_that_is_now_inherited_is_not_gone() {
    assert_quiet(
        &[
            (
                "base.py",
                "class Base:\n    def advance(self):\n        pass\n",
            ),
            (
                "pager.py",
                "class Pager:\n    def advance(self):\n        pass\n\n    def go(self):\n        self.advance()\n",
            ),
        ],
        &[(
            "pager.py",
            "from base import Base\n\nclass Pager(Base):\n    def go(self):\n        self.advance()\n",
        )],
    );
}

#[test]
fn a_variant_is_not_a_standard_method() {
    assert_eq!(
        alarms(
            &[(
                "src/lib.rs",
                "pub enum Format {\n    Json,\n}\npub fn f() -> Format { Format::Json }\n",
            )],
            &[(
                "src/lib.rs",
                "pub enum Format {\n    Yaml,\n}\npub fn f() -> Format { Format::Json }\n",
            )],
        ),
        ["src/lib.rs:4"]
    );
}

#[test]
fn a_method_may_live_apart_from_its_type() {
    assert_eq!(
        alarms(
            &[
                ("go.mod", "module example.com/app\n"),
                (
                    "pager/pager.go",
                    "package pager\ntype Pager struct{}\nfunc Use(p *Pager) { p.Advance() }\n",
                ),
                (
                    "pager/advance.go",
                    "package pager\nfunc (p *Pager) Advance() {}\n"
                ),
            ],
            &[("pager/advance.go", "")],
        ),
        ["pager/pager.go:3"]
    );
}

#[test]
fn a_product_function_whose_name_starts_with_test_can_dangle() {
    let before = [
        ("app/db.py", "def test_connection():\n    return True\n"),
        (
            "app/page.py",
            "from app.db import test_connection\n\ntest_connection()\n",
        ),
    ];
    let after = [("app/db.py", "def check_connection():\n    return True\n")];
    assert_eq!(alarms(&before, &after), ["app/page.py:1"]);
}

#[test]
fn a_key_of_the_default_export_keeps_the_old_name() {
    let user = ("page.js", "import util from './util'\nutil.slug()\n");
    assert_quiet(
        &[
            ("util.js", "function slug() {}\nexport default { slug }\n"),
            user,
        ],
        &[("util.js", "function s() {}\nexport default { slug: s }\n")],
    );
}

#[test]
fn a_class_default_is_not_missed_where_a_method_sets_it() {
    let methods = "    def __init__(self):\n        self.limit = 1\n\n    def go(self):\n        return self.limit\n";
    assert_quiet(
        &[("a.py", &format!("class A:\n    limit = 0\n\n{methods}"))],
        &[("a.py", &format!("class A:\n{methods}"))],
    );
}

#[test]
fn braces_in_a_string_that_may_not_be_formatted_are_no_alarm() {
    let user = "fn f() { assert_eq!(route(), \"/{slug}\") }\n";
    assert_quiet(
        &[("src/lib.rs", &format!("fn slug() {{}}\n{user}"))],
        &[("src/lib.rs", user)],
    );
}

#[test]
fn all_that_a_deleted_file_breaks_is_one_finding() {
    let util = "def slug(text):\n    return text\n\n\ndef title(text):\n    return text\n";
    let other = ("app/post.py", "from app.util import title\n");
    let project = Project::with(&[(UTIL.0, util), IMPORTER, other]);
    std::fs::remove_file(project.root.join(UTIL.0)).unwrap();
    let report = review(&project);
    assert_eq!(places(&report), ["app/page.py:1"]);
    assert_eq!(report["findings"][0]["priority"], "P1");
    assert_contains(&report["findings"][0]["also_at"].to_string(), "app/post.py");
}
