"""How quiet are the checks that need no model, and what do they catch?

    benches/false_alarms.py [--skip N] [--commits N] [--plant N] [CLONE...]

Reviews real commits of each clone with no model, and prints every finding for labelling. Then it
plants faults in a scratch clone: it renames a definition that other code calls, and it undoes a
recent edit without saying so. With no clone, it times a 10,000-file change instead.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SOURCE = ["*.rs", "*.py", "*.js", "*.mjs", "*.ts", "*.tsx", "*.go"]
NOT_PRODUCT = re.compile(r"test|spec|bench|example|docs|vendor|\.d\.ts$")
FUNCTION = re.compile(r"^\s*(?:pub(?:\(\w+\))? |export |async )*(?:fn|def|function|func(?: \([^)]*\))?) (\w{4,}) ?[(<]")
Finding = dict[str, Any]


def git(repo: Path, *args: str) -> str:
    done = subprocess.run(["git", *args], cwd=repo, capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


def review(binary: Path, repo: Path, *target: str) -> list[Finding]:
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.environ["PATH"], "HOME": home}
        command = [str(binary), "review", *target, "--format", "json"]
        done = subprocess.run(command, cwd=repo, env=env, capture_output=True, check=True)
    report = json.loads(done.stdout)
    for line in report["not_covered"]:
        if line.startswith("The check"):
            print(f"  limit {repo.name} {' '.join(target)[:10]}: {line}")
    findings: list[Finding] = report["findings"]
    return findings


def commits(repo: Path, skip: int, count: int) -> list[str]:
    """The latest commits that touch source code."""
    limits = [f"--skip={skip}", f"--max-count={count}"]
    return git(repo, "rev-list", "--no-merges", *limits, "HEAD", "--", *SOURCE).split()


def alarms(binary: Path, repo: Path, sample: list[str]) -> tuple[int, float]:
    """Prints each finding. Returns the commits that have any, and a review's median seconds."""
    alarmed, seconds = 0, []
    for commit in sample:
        started = time.perf_counter()
        findings = review(binary, repo, commit)
        seconds.append(time.perf_counter() - started)
        alarmed += bool(findings)
        for found in findings:
            print(f"  {repo.name} {commit[:10]} {found['path']}:{found['line']} {found['summary']}")
    return alarmed, statistics.median(seconds)


def renames(repo: Path) -> Iterator[str]:
    """Renames one function at a time whose name is defined once and called on a line of code."""
    texts = {
        path: (repo / path).read_text(errors="replace").split("\n")
        for path in git(repo, "ls-files", "--", *SOURCE).splitlines()
        if not NOT_PRODUCT.search(path) and (repo / path).is_file()
    }
    code = [line for lines in texts.values() for line in lines]
    code = [line for line in code if not line.lstrip().startswith(("//", "#", "*", ">>>"))]
    defined = [
        (match[1], path, number)
        for path, lines in texts.items()
        for number, line in enumerate(lines)
        if (match := FUNCTION.match(line))
    ]
    names = [name for name, _, _ in defined]
    random.Random(1).shuffle(defined)
    for name, path, number in defined:
        call = re.compile(rf"\b{name}\(")
        if names.count(name) == 1 and any(call.search(x) and not FUNCTION.match(x) for x in code):
            lines = list(texts[path])
            lines[number] = re.sub(rf"\b{name}\b", f"{name}2", lines[number], count=1)
            (repo / path).write_text("\n".join(lines))
            yield f"`{name}` in {path}"


def reverts(repo: Path) -> Iterator[str]:
    """Undoes one recent commit's edit to one source file at a time, where it replaced code."""
    for commit in git(repo, "rev-list", "--no-merges", "--max-count=100", "HEAD").split():
        diff = ["diff-tree", "-r", "--no-commit-id", "--diff-filter=M", commit]
        paths = git(repo, *diff, "--name-only", "--", *SOURCE).splitlines()
        for path in [path for path in paths if not NOT_PRODUCT.search(path)][:1]:
            patch = git(repo, *diff, "-p", "--", path)
            code = r"\s*[^\s/#*].*\n"
            undo = ["git", "apply", "-R"]
            if re.search(rf"^-(?!--){code}\+{code}", patch, re.MULTILINE):
                done = subprocess.run(undo, cwd=repo, input=patch.encode(), capture_output=True, check=False)
                if done.returncode == 0:
                    yield f"{commit[:10]} in {path}"


def recall(binary: Path, repo: Path, planted: Iterator[str], count: int, check: str) -> str:
    caught = tried = 0
    for _, fault in zip(range(count), planted, strict=False):
        found = any(f"check:{check}" in finding["sources"] for finding in review(binary, repo))
        git(repo, "checkout", "--", ".")
        if not found:
            print(f"  missed {check} {fault}")
        caught, tried = caught + found, tried + 1
    return f"{caught}/{tried}"


def large_change(binary: Path) -> float:
    """Seconds to review a change that edits 10,000 files and renames a function in each."""
    with tempfile.TemporaryDirectory() as scratch:
        repo = Path(scratch)
        git(repo, "init", "--quiet")
        for name in ("old", "new"):
            for n in range(10_000):
                path = repo / f"p{n // 100}" / f"m{n}.py"
                path.parent.mkdir(exist_ok=True)
                rest = "".join(f"def f{n}_{i}(x):\n    return x + {i}\n\n" for i in range(30))
                path.write_text(f"def {name}{n}(x):\n    return x\n\n{rest}")
            git(repo, "add", "--all")
            git(repo, "-c", "user.name=b", "-c", "user.email=b@example.com", "commit", "-qm", name)
        started = time.perf_counter()
        review(binary, repo)
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="*", type=Path)
    parser.add_argument("--skip", type=int, default=0, help="newest commits to leave out")
    parser.add_argument("--commits", type=int, default=50, help="commits to review in each clone")
    parser.add_argument("--plant", type=int, default=10, help="faults of each kind in each clone")
    parser.add_argument("--binary", type=Path, default=Path("target/release/gainsay"))
    args = parser.parse_args()
    binary = args.binary.resolve()
    if not args.clones:
        print(f"a 10,000-file change: {large_change(binary):.1f} s")
        return
    rows = [("repository", "commits", "with alarms", "median ms", "renames", "reverts")]
    for clone in args.clones:
        with tempfile.TemporaryDirectory() as scratch:
            repo = Path(scratch, clone.resolve().name)
            git(Path(scratch), "clone", "--quiet", "--shared", str(clone.resolve()), repo.name)
            sample = commits(repo, args.skip, args.commits)
            alarmed, median = alarms(binary, repo, sample) if sample else (0, 0.0)
            renamed = recall(binary, repo, renames(repo), args.plant, "removed-definition")
            reverted = recall(binary, repo, reverts(repo), args.plant, "silent-revert")
        figures = (len(sample), alarmed, round(median * 1000))
        rows.append((repo.name, str(figures[0]), str(figures[1]), str(figures[2]), renamed, reverted))
    for row in rows:
        print(f"{row[0]:<20}" + "".join(f"{cell:>13}" for cell in row[1:]))


if __name__ == "__main__":
    main()
