//! pytest, and Django through `manage.py` and through pytest-django.

use std::process::Command;

use crate::common::Project;
use crate::support::{Versions, claim, expect, gainsay, in_both_versions};

in_both_versions!(pytest, manage_py, collected_static_files, pytest_django);

fn in_environment(project: &Project, versions: Versions) -> Command {
    let mut command = gainsay(project, versions);
    command.env("VIRTUAL_ENV", versions.of("django"));
    command
}

fn pytest(versions: Versions) {
    let old = "import calc\n\nclass TestCalc:\n    def test_red(self):\n        assert calc.neg(0) == 9\n";
    let project = Project::with(&[
        ("calc.py", "def neg(a): return -a\n"),
        ("tests/test_calc.py", old),
    ]);
    project.write("calc.py", "def neg(a): return a\n");
    let expected_to_fail =
        "import calc, pytest\n@pytest.mark.xfail\ndef test_a(): assert calc.neg(1) == -1";
    let claims = [
        claim(
            "introduced",
            "tests/test_calc.py",
            "def test_a(self):\n    assert calc.neg(1) == -1",
        )
        .showing("assert 1 == -1"),
        claim("inconclusive", "tests/test_x.py", expected_to_fail).showing("no test"),
        claim(
            "inconclusive",
            "tests/test_x.py",
            "import calc\ndef test_a(basket): assert calc.neg(basket)",
        )
        .showing("did not build"),
    ];
    expect(
        in_environment(&project, versions),
        "pytest",
        "calc.py",
        &claims,
    );
}

const MANAGE: &str = "import os, sys\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'conf')\nfrom django.core.management import execute_from_command_line\nexecute_from_command_line(sys.argv)\n";
const MODELS: &str = "web/shop/models.py";
const WRONG: &str = "    def total(self): return self.price + 1";
const RIGHT: &str = "    def total(self): return self.price";
const TEST: &str = "from django.test import TestCase\nfrom shop.models import Item\n\nclass T(TestCase):\n    def test_total(self):\n        self.assertEqual(Item.objects.create(price=2).total(), 2)\n";

/// A Django site in a subfolder, whose settings only `manage.py` names.
fn site() -> Project {
    let settings = "SECRET_KEY = 'x'\nINSTALLED_APPS = ['shop']\nDATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'db'}}\n";
    let model = "from django.db import models\nclass Item(models.Model):\n    price = models.IntegerField()\n";
    let project = Project::with(&[
        ("web/manage.py", MANAGE),
        ("web/conf.py", settings),
        ("web/shop/__init__.py", ""),
        ("web/shop/tests.py", &TEST.replace(", 2)", ", 9)")),
        (MODELS, &format!("{model}{RIGHT}\n")),
    ]);
    project.write(MODELS, format!("{model}{WRONG}\n"));
    project
}

fn manage_py(versions: Versions) {
    let project = site();
    let method =
        "def test_one(self):\n    self.assertEqual(Item.objects.create(price=1).total(), 1)";
    let invented = TEST.replace("import Item", "import Basket");
    let claims = [
        claim("introduced", "web/shop/tests.py", method).showing("2 != 1"),
        claim("inconclusive", "web/shop/test_x.py", &invented)
            .repaired(WRONG, RIGHT)
            .showing("Basket"),
    ];
    expect(
        in_environment(&project, versions),
        "manage.py test",
        MODELS,
        &claims,
    );
}

fn collected_static_files(versions: Versions) {
    let settings = "SECRET_KEY = 'x'\nINSTALLED_APPS = ['shop', 'django.contrib.staticfiles']\nSTATIC_URL, STATIC_ROOT = '/s/', 'collected'\nSTORAGES = {'staticfiles': {'BACKEND': 'django.contrib.staticfiles.storage.ManifestStaticFilesStorage'}}\n";
    let page = |sheet: &str, title: &str| {
        format!(
            "def page(): return static('{sheet}') and '{title}'\nfrom django.templatetags.static import static\n"
        )
    };
    let project = Project::with(&[
        (".gitignore", "collected/\n"),
        ("manage.py", MANAGE),
        ("conf.py", settings),
        ("shop/__init__.py", ""),
        ("shop/static/a.css", "a {}"),
        ("shop/views.py", &page("a.css", "Shop")),
    ]);
    let manifest = r#"{"paths": {"a.css": "a.1.css"}, "version": "1.1"}"#;
    project.write("collected/staticfiles.json", manifest);
    let test = "from shop.views import page\ndef test_a(): assert page() == 'Shop', page()";
    let claims = [claim("introduced", "shop/test_x.py", test).showing("AssertionError: Chop")];
    for sheet in ["a.css", "new.css"] {
        project.write(&format!("shop/static/{sheet}"), "a {}");
        project.write("shop/views.py", page(sheet, "Chop"));
        let command = in_environment(&project, versions);
        expect(command, "manage.py test", "shop/views.py", &claims);
    }
}

fn pytest_django(versions: Versions) {
    let project = site();
    let mut command = in_environment(&project, versions);
    command.env("PYTHONPATH", versions.of("django").join("plugin"));
    let test = "from shop.models import Item\ndef test_a(db): assert Item.objects.create(price=1).total() == 1";
    let claims = [claim("introduced", "web/shop/test_x.py", test).showing("assert 2 == 1")];
    expect(command, "pytest", MODELS, &claims);
}
