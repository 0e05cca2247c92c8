"""Runs tests with pytest, or with unittest where pytest is missing, and records each result.

The results file gets the runner's name, then one JSON record a line.
"""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import json
import os
import re
import sys
import traceback
import unittest
from collections.abc import Iterator
from typing import Any

JOB = json.loads(sys.argv.pop())
TREE: str = JOB["tree"] + os.sep
FILE: str | None = JOB["file"]
NAMES = {re.split(r"::|\.", name.split("[")[0])[-1] for name in JOB["names"]}
RESULTS = os.open(JOB["results"], os.O_WRONLY | os.O_CREAT | os.O_APPEND)

WRONG_CALL = re.compile(r"unexpected keyword|positional argument|required keyword|takes no arg")
# A missing attribute on one of these means a wrong value came back, not a wrong name.
PLAIN_VALUE = re.compile(r"'(NoneType|bool|bytes|dict|float|int|list|set|str|tuple)' object")
# How pytest reports what a test left behind, such as an open file.
LEFT_BEHIND = ("PytestUnraisableExceptionWarning", "PytestUnhandledThreadExceptionWarning")


def record(file: str, name: str, status: str, output: str = "") -> None:
    label = name if FILE else f"{file.replace(TREE, '')}::{name}"
    line = json.dumps({"name": label, "status": status, "output": output})
    os.write(RESULTS, line.encode() + b"\n")


def is_the_tests_own(file: str | None, line: int | None) -> bool:
    return file == FILE and (line or 0) >= JOB["own_from"]


def is_a_check(error: BaseException) -> bool:
    """pytest and its plugins make some once the test has returned, so with none of its frames."""
    errors = getattr(error, "exceptions", [error])
    return any(isinstance(e, AssertionError) or type(e).__name__ in LEFT_BEHIND for e in errors)


def classify(error: BaseException, frames: list[traceback.FrameSummary], started: bool) -> str:
    """Tells a failure from what a compiler would have refused."""
    if isinstance(error, SyntaxError) and is_the_tests_own(error.filename, error.lineno):
        return "test-unbuilt"
    if type(error).__name__ == "Failed" and str(error).startswith("Timeout "):
        return "timed-out"
    # Neither the test's code nor the project's ran: a plugin is missing, or its fixture failed.
    if FILE and not frames and not isinstance(error, SyntaxError) and not (started and is_a_check(error)):
        return "test-unbuilt"
    if not frames or is_the_tests_own(frames[-1].filename, frames[-1].lineno):
        invented = (
            isinstance(error, (ImportError, NameError))
            or (isinstance(error, AttributeError) and not PLAIN_VALUE.match(str(error)))
            or (isinstance(error, TypeError) and WRONG_CALL.search(str(error)))
            or type(error).__name__ == "FixtureLookupError"
        )
        return "test-unbuilt" if invented else "failed"
    if isinstance(error, ModuleNotFoundError):
        top = (error.name or "").split(".")[0]
        ours = [os.path.join(entry, top) for entry in sys.path if (entry + os.sep).startswith(TREE)]
        return "failed" if any(map(os.path.isdir, ours)) else "project-unbuilt"
    return "failed"


def record_error(
    file: str, name: str, error: BaseException, output: str | None = None, *, started: bool = False
) -> None:
    everywhere = traceback.extract_tb(error.__traceback__)
    frames = [f for f in everywhere if f.filename.startswith(TREE) and "/site-packages/" not in f.filename]
    lines = traceback.format_list(frames) + traceback.format_exception_only(type(error), error)
    record(file, name, classify(error, frames, started), output or "".join(lines))


def record_load_error(file: str, error: BaseException) -> None:
    record_error(file, "(the script)" if JOB["is_script"] else "(loading)", error)


def record_loaded(file: str) -> None:
    if JOB["is_script"]:
        record(file, "(the script)", "passed")


def wanted(name: str, function: Any) -> bool:
    """By line too, since another class in the file may have a test of the same name."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    earlier = code and code.co_filename == FILE and code.co_firstlineno < JOB["first_line"]
    return not NAMES or (name in NAMES and not earlier)


def run_pytest() -> int:
    pytest: Any = importlib.import_module("pytest")

    class Recorder:
        def pytest_cmdline_main(self, config: Any) -> None:
            # Workers of pytest-xdist would not have this plugin.
            if hasattr(config.option, "numprocesses"):
                config.option.numprocesses, config.option.dist, config.option.tx = 0, "no", []

        def pytest_collection_modifyitems(self, items: list[Any]) -> None:
            items[:] = [i for i in items if wanted(i.name.split("[")[0], getattr(i, "obj", None))]

        def pytest_collectreport(self, report: Any) -> None:
            if FILE and report.passed and os.path.basename(report.nodeid) == os.path.basename(FILE):
                record_loaded(FILE)

        def pytest_runtest_logreport(self, report: Any) -> None:
            if report.when == "call" and report.passed:
                file, _, name = report.nodeid.partition("::")
                record(file, name, "passed")

        def pytest_exception_interact(self, node: Any, call: Any, report: Any) -> None:
            error = call.excinfo.value
            file, _, name = node.nodeid.partition("::")
            if report.when == "collect":
                wrapped = type(error).__name__ in ("CollectError", "ConftestImportFailure")
                record_load_error(file, (wrapped and error.__cause__) or error)
            else:
                no_fixture = type(error).__name__ == "FixtureLookupError"
                output = report.longreprtext if no_fixture else None
                record_error(file, name, error, output, started=report.when != "setup")

    options = ["-q", "--maxfail=0", "--continue-on-collection-errors"]
    status = int(pytest.main([*options, FILE] if FILE else options, plugins=[Recorder()]))
    internal_or_usage_error = status in (3, 4)
    return status if internal_or_usage_error else 0


class Result(unittest.TestResult):
    def __init__(self, file: str) -> None:
        super().__init__()
        self.file = file

    def addSuccess(self, test: unittest.TestCase) -> None:
        record(self.file, self.name(test), "passed")

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        record_error(self.file, self.name(test), err[1], started=True)

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.addError(test, err)

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err:
            self.addError(test, err)

    @staticmethod
    def name(test: unittest.TestCase) -> str:
        return "::".join(test.id().split(".")[-2:])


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
    """One written for pytest that can do without it."""
    runnable = inspect.isfunction(value) and not inspect.iscoroutinefunction(value)
    return name.startswith("test") and runnable and wanted(name, value)


def tests_in(module: Any) -> Iterator[unittest.TestCase]:
    for name, value in list(vars(module).items()):
        if isinstance(value, type) and issubclass(value, unittest.TestCase):
            methods = unittest.defaultTestLoader.getTestCaseNames(value)
            yield from (value(m) for m in methods if wanted(m, getattr(value, m)))
        elif name.startswith("Test") and isinstance(value, type):
            for method, function in vars(value).items():
                if is_plain_test(method, function):
                    yield unittest.FunctionTestCase(getattr(value(), method))
        elif is_plain_test(name, value):
            yield unittest.FunctionTestCase(value)


def test_files() -> Iterator[str]:
    for folder, folders, names in os.walk(os.getcwd()):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if re.fullmatch(r"(test.*|.*_test)\.py", name):
                yield os.path.join(folder, name)


def run_unittest() -> int:
    for file in [FILE] if FILE else test_files():
        try:
            tests = list(tests_in(import_file(file)))
        except unittest.SkipTest:
            continue
        except (Exception, SystemExit) as error:  # noqa: BLE001 - whatever it raises is the result
            record_load_error(file, error)
        else:
            record_loaded(file)
            unittest.TestSuite(tests).run(Result(file))
    return 0


if __name__ == "__main__":
    has_pytest = importlib.util.find_spec("pytest") is not None
    os.write(RESULTS, b"pytest\n" if has_pytest else b"unittest\n")
    sys.exit(run_pytest() if has_pytest else run_unittest())
