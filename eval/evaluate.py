#!/usr/bin/env python3
"""Reviews the cases in cases.toml with gainsay and with a plain prompt, and scores both.

See docs/evaluation.md for the method.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ARMS = ("gainsay", "plain")
LABELS = ("known", "real", "false", "remark")
REPRODUCED = ("introduced", "new-code", "pre-existing")

# Each reads its prompt from stdin, in an empty folder. agy takes it as an argument.
PLAIN_COMMANDS = {
    "claude": ["claude", "-p", "--model", "opus", "--tools", ""],
    "codex": ["codex", "exec", "--skip-git-repo-check", "--ephemeral", "-s", "read-only", "-"],
    "gemini": ["gemini", "--skip-trust"],
    "agy": ["agy", "-p"],
}


@dataclass(frozen=True)
class Case:
    id: str
    half: str
    language: str
    repository: str
    commit: str
    fix: str | None = None
    path: str | None = None
    line: int | None = None
    bug: str | None = None


def git(folder: Path, *args: str) -> str:
    return subprocess.run(["git", "-C", folder, *args], check=True, stdout=subprocess.PIPE, text=True).stdout


def checkout(case: Case, clones: Path, out: Path) -> Path:
    """A repository that holds the commit and its past, and no object from after it."""
    folder = out / case.id / "project"
    if not (folder / ".git/index").exists():
        source = clones / case.repository
        if not source.is_dir():
            sys.exit(f"{source} is missing; clone {case.repository} there")
        folder.mkdir(parents=True, exist_ok=True)
        git(folder, "init", "-q")
        git(folder, "fetch", "-q", "--no-tags", "--depth=50", source.resolve().as_uri(), case.commit)
        git(folder, "checkout", "-q", "-B", "main", case.commit)
    return folder


def review_with_gainsay(folder: Path, options: argparse.Namespace) -> str:
    flags = ["--with", options.backend, "--timeout", str(options.timeout), "--format", "json", "--fresh"]
    command = [options.gainsay, "review", "HEAD", *flags]
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def review_plainly(folder: Path, options: argparse.Namespace) -> str:
    prompt = "Review this.\n\n" + git(folder, "diff", "--no-ext-diff", "--no-color", "HEAD^", "HEAD")
    command = PLAIN_COMMANDS.get(options.backend) or shlex.split(options.backend.removeprefix("cmd:"))
    command, stdin = ([*command, prompt], "") if options.backend == "agy" else (command, prompt)
    with tempfile.TemporaryDirectory() as empty:
        ran = subprocess.run(
            command, input=stdin, cwd=empty, check=True, stdout=subprocess.PIPE, text=True, timeout=options.timeout
        )
    return ran.stdout


def review(cases: list[Case], options: argparse.Namespace) -> None:
    """Asks for each review that OUT does not have yet."""
    arms = {"gainsay": ("gainsay.json", review_with_gainsay), "plain": ("plain.md", review_plainly)}
    folders = {case.id: checkout(case, options.clones, options.out) for case in cases}

    def one(work: tuple[Case, str]) -> bool:
        case, arm = work
        name, reviewer = arms[arm]
        result: Path = options.out / case.id / name
        try:
            if not result.exists():
                result.write_text(reviewer(folders[case.id], options))
        except (subprocess.SubprocessError, OSError) as error:
            print(f"{case.id}, {arm}: {error}", file=sys.stderr)
        return result.exists()

    with ThreadPoolExecutor(options.parallel) as pool:
        done = list(pool.map(one, [(case, arm) for arm in options.arm or ARMS for case in cases]))
    if not all(done):
        sys.exit("some reviews did not finish; run this again to retry just those")


def tally(case: Case, arm: str, out: Path) -> Counter[str]:
    folder = out / case.id
    labels: list[str] = [entry["label"] for entry in json.loads((folder / "labels.json").read_text())[arm]]
    if unknown := set(labels) - set(LABELS):
        sys.exit(f"{case.id}: {unknown} is not among {LABELS}")
    counts = Counter(labels)
    counts["known"] = min(counts["known"], 1)
    counts["bugs"] = int(case.bug is not None)
    counts["calls"] = 1
    if arm == "gainsay":
        report: dict[str, Any] = json.loads((folder / "gainsay.json").read_text())
        if len(labels) != len(report["findings"]):
            sys.exit(f"{case.id}: give each of gainsay's findings one label")
        counts["calls"] = report["calls"]
        counts["reproduced"] = sum(finding["proof"] in REPRODUCED for finding in report["findings"])
    counts["findings"] = len(labels) - counts["remark"] if arm == "plain" else len(labels)
    return counts


def score(cases: list[Case], options: argparse.Namespace) -> None:
    print("| Half | Reviewer | Known bugs found | Other real | False | Remarks | With a reproduced test | Calls |")
    print("|---|---|---|---|---|---|---|---|")
    for half in dict.fromkeys(case.half for case in cases):
        for arm in ARMS:
            n = sum((tally(case, arm, options.out) for case in cases if case.half == half), Counter[str]())
            found, proven = f"{n['known']} of {n['bugs']}", f"{n['reproduced']} of {n['findings']}"
            cells = [half, arm, found, n["real"], n["false"], n["remark"], proven, n["calls"]]
            print("| " + " | ".join(map(str, cells)) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="where checkouts, reviews and labels go")
    parser.add_argument("--only", action="append", help="a case's id, or a half")
    steps = parser.add_subparsers(required=True)
    reviewing = steps.add_parser("review", help=review.__doc__)
    reviewing.set_defaults(step=review)
    reviewing.add_argument("--clones", type=Path, required=True, help="holds a clone at OWNER/NAME for each repository")
    reviewing.add_argument("--with", dest="backend", required=True, help="agy, codex, gemini, claude or cmd:PROGRAM")
    reviewing.add_argument("--gainsay", default="gainsay", help="the binary to measure")
    reviewing.add_argument("--arm", choices=ARMS, action="append")
    reviewing.add_argument("--parallel", type=int, default=4)
    reviewing.add_argument("--timeout", type=int, default=900, help="seconds for one call")
    steps.add_parser("score", help="Prints the table, from each case's labels.json.").set_defaults(step=score)
    options = parser.parse_args()
    manifest = tomllib.loads(Path(__file__).with_name("cases.toml").read_text())
    cases = [Case(**fields) for fields in manifest["case"]]
    chosen = [case for case in cases if not options.only or {case.id, case.half} & set(options.only)]
    if not chosen:
        parser.error("--only matches no case")
    try:
        options.step(chosen, options)
    except FileNotFoundError as error:
        sys.exit(f"{error.filename} is missing; see docs/evaluation.md")


if __name__ == "__main__":
    main()
