"""Runs the tests asked for with pytest, Django's manage.py or unittest, and leaves JUnit XML.

The first line of output names the runner.
"""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import json
import os
import re
import runpy
import sys
import traceback
import unittest
from collections.abc import Iterator
from typing import Any
from xml.sax.saxutils import escape, quoteattr

JOB = json.loads(sys.argv.pop())
TREE: str = JOB["tree"] + os.sep
FILE: str | None = JOB["file"]
MANAGE: str | None = JOB["manage"]
NAMES = {re.split(r"::|\.| > ", name.split("[")[0])[-1] for name in JOB["names"]}


def wanted(name: str, function: Any) -> bool:
    """Whether to run a test. Its line counts too, since an older one may have the same name."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    earlier = code and code.co_filename == FILE and code.co_firstlineno < JOB["first_line"]
    return not NAMES or (name in NAMES and not earlier)


def settings_in_manage() -> str | None:
    """The settings module that manage.py falls back on."""
    with open(MANAGE or os.devnull, errors="replace") as file:
        found = re.search(r"""DJANGO_SETTINGS_MODULE["'\],=\s]+([\w.]+)["']""", file.read())
    return found[1] if found else None


def run_pytest() -> int:
    pytest: Any = importlib.import_module("pytest")

    class Selection:
        @pytest.hookimpl(hookwrapper=True, tryfirst=True)  # type: ignore[untyped-decorator]
        def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
            settings = settings_in_manage()
            is_set = can_import("pytest_django") and early_config.getini("DJANGO_SETTINGS_MODULE")
            if MANAGE and settings and not is_set:
                os.environ.setdefault("DJANGO_SETTINGS_MODULE", settings)
                sys.path.append(os.path.dirname(MANAGE))
            yield

        def pytest_cmdline_main(self, config: Any) -> None:
            # Workers of pytest-xdist would not have this plugin.
            if hasattr(config.option, "numprocesses"):
                config.option.numprocesses, config.option.dist, config.option.tx = 0, "no", []

        def pytest_collection_modifyitems(self, items: list[Any]) -> None:
            items[:] = [i for i in items if wanted(i.name.split("[")[0], getattr(i, "obj", None))]

    options = ["-q", "--maxfail=0", "--continue-on-collection-errors", "--tb=short"]
    options += [f"--junitxml={JOB['results']}", "-o", "junit_family=xunit1"]
    status = int(pytest.main([*options, FILE] if FILE else options, plugins=[Selection()]))
    # The other statuses are in the report, or are about coverage.
    internal_or_usage_error = status in (3, 4)
    return status if internal_or_usage_error else 0


def write(xml: str) -> None:
    """Adds a report of its own for each result, so that a crash loses none before it."""
    report = f"<testsuite>{xml}</testsuite>".replace("\0", "") + "\0"
    os.write(RESULTS, report.encode(errors="replace"))


def record(file: str, holder: str, name: str, error: BaseException | None = None) -> None:
    failure = ""
    if error is not None:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename.startswith(TREE)]
        lines = traceback.format_list(own) + traceback.format_exception_only(type(error), error)
        failure = f"<failure>{escape(''.join(lines))}</failure>"
    place = f"file={quoteattr(file.replace(TREE, ''))} classname={quoteattr(holder)}"
    write(f"<testcase {place} name={quoteattr(name)}>{failure}</testcase>")


class Result(unittest.TextTestResult):
    # The file being run, where we and not Django find the tests.
    file = ""

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.record(test, None)

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        self.record(test, err[1])

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.record(test, err[1])

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err:
            self.record(test, err[1])

    @staticmethod
    def record(test: unittest.TestCase, error: BaseException | None) -> None:
        holder, _, name = test.id().rpartition(".")
        record(Result.file or holder.rpartition(".")[0], holder or "module", name, error)


def import_file(path: str) -> Any:
    """Imports it under its package's name, so that relative imports work."""
    folder, name = os.path.split(os.path.splitext(path)[0])
    while os.path.exists(os.path.join(folder, "__init__.py")) and folder.startswith(TREE):
        folder, package = os.path.split(folder)
        name = f"{package}.{name}"
    sys.path.insert(0, folder)
    spec: Any = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def is_plain_test(name: str, value: Any) -> bool:
    """Whether it is a test written for pytest that can do without it."""
    runnable = inspect.isfunction(value) and not inspect.iscoroutinefunction(value)
    return name.startswith("test") and runnable and wanted(name, value)


def tests_in(module: Any) -> Iterator[unittest.TestCase]:
    for name, value in list(vars(module).items()):
        # `isinstance` would wake Django's lazy objects.
        is_class = issubclass(type(value), type)
        if is_class and issubclass(value, unittest.TestCase):
            methods = unittest.defaultTestLoader.getTestCaseNames(value)
            yield from (value(m) for m in methods if wanted(m, getattr(value, m)))
        elif is_class and name.startswith("Test"):
            for method, function in vars(value).items():
                if is_plain_test(method, function):
                    yield unittest.FunctionTestCase(getattr(value(), method))
        elif name.startswith("test") and is_plain_test(name, value):
            yield unittest.FunctionTestCase(value)


def load(file: str) -> unittest.TestSuite:
    """The file's wanted tests. If it does not load, that is recorded and there are none."""
    try:
        tests = list(tests_in(import_file(file)))
    except unittest.SkipTest:
        write('<testcase name="skipped"><skipped/></testcase>')
    except (Exception, SystemExit) as error:  # noqa: BLE001 - whatever it raises is the result
        record(file, "", "loading", error)
    else:
        if not tests:
            write("")
        return unittest.TestSuite(tests)
    return unittest.TestSuite()


def test_files() -> Iterator[str]:
    for folder, folders, names in os.walk(os.getcwd()):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if re.fullmatch(r"(test.*|.*_test)\.py", name):
                yield os.path.join(folder, name)


def run_unittest() -> int:
    for file in [FILE] if FILE else test_files():
        Result.file = file
        unittest.TextTestRunner(resultclass=Result).run(load(file))  # type: ignore[arg-type]
    return 0


def run_django(manage: str) -> int:
    """Runs the project's own manage.py and test runner, with our loader and recorder under them."""
    unittest.TextTestRunner.resultclass = Result  # type: ignore[assignment]
    sys.argv = [manage, "test", "--noinput"]
    if FILE:
        unittest.defaultTestLoader.loadTestsFromName = lambda *_: load(FILE)  # type: ignore[method-assign]
        sys.argv.append("gainsay_proof")
    sys.path.insert(0, os.path.dirname(manage))
    os.chdir(os.path.dirname(manage))
    runpy.run_path(manage, run_name="__main__")
    return 0


def can_import(name: str) -> bool:
    return importlib.util.find_spec(name) is not None


if __name__ == "__main__":
    if can_import(JOB["pytest_package"]):
        print("running pytest", flush=True)
        sys.exit(run_pytest())
    RESULTS = os.open(JOB["results"], os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    print("running manage.py test" if MANAGE else "running unittest", flush=True)
    sys.exit(run_django(MANAGE) if MANAGE else run_unittest())
