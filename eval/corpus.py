"""The cases, their checkouts and their known issues."""

import json
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

# AACR-Bench's other categories are remarks on readability and speed.
AACR_DEFECTS = ("Code Defect", "Security Vulnerability")


@dataclass(frozen=True)
class Case:
    id: str
    half: str
    language: str
    repository: str
    base: str
    head: str
    pull: int | None = None
    fix: str | None = None
    bug: str | None = None


def load() -> list[Case]:
    manifest = tomllib.loads(Path(__file__).with_name("cases.toml").read_text())
    return [Case(**fields) for fields in manifest["case"]]


def git(folder: Path, *args: str) -> str:
    return subprocess.run(["git", "-C", folder, *args], check=True, stdout=subprocess.PIPE, text=True).stdout


def clone_of(repository: str, clones: Path) -> Path:
    source = clones / repository
    if not source.is_dir():
        sys.exit(f"{source} is missing; clone {repository} there")
    return source


def checkout(case: Case, clones: Path, out: Path) -> Path:
    """Returns a repository of two commits, base and head, so that no reviewer can see a later fix."""
    folder = out / case.id / "project"
    if (folder / ".git/refs/heads/change").exists():
        return folder
    source = clone_of(case.repository, clones)
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    trees = [git(source, "rev-parse", f"{commit}^{{tree}}").strip() for commit in (case.base, case.head)]
    objects = git(source, "rev-list", "--objects", "--no-object-names", "--missing=allow-any", *trees)
    pack = ["git", "-C", str(source), "pack-objects", "-q", str(folder.resolve() / ".git/objects/pack/pack")]
    subprocess.run(pack, input=objects, check=True, stdout=subprocess.DEVNULL, text=True)
    author = ["-c", "user.name=evaluation", "-c", "user.email=evaluation@example.com"]
    for tree, branch in zip(trees, ("main", "change")):
        git(folder, "symbolic-ref", "HEAD", "refs/heads/main")
        if branch != "main":
            git(folder, "checkout", "-q", "-b", branch)
        git(folder, "read-tree", tree)
        drop_absent(folder)
        git(folder, *author, "commit", "-q", "--no-verify", "-m", branch)
        git(folder, "reset", "-q", "--hard")
    git(folder, "clean", "-qfd")
    return folder


def drop_absent(folder: Path) -> None:
    """Takes out of the index the large files that a filtered clone does not hold."""
    entries = [line.split(maxsplit=3) for line in git(folder, "ls-files", "-s", "-z").split("\0") if line]
    present = set(git(folder, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split())
    absent = [path for _, blob, _, path in entries if blob not in present]
    if absent:
        git(folder, "update-index", "--force-remove", "--", *absent)


def known_issues(case: Case, clones: Path) -> list[str]:
    if case.bug:
        return [case.bug]
    samples = json.loads(git(clone_of("alibaba/aacr-bench", clones), "show", "HEAD:dataset/positive_samples.json"))
    sample = next(s for s in samples if s["githubPrUrl"].endswith(f"/{case.repository}/pull/{case.pull}"))
    defects = [comment for comment in sample["comments"] if comment["category"] in AACR_DEFECTS]
    return [f"{comment['path']}:{comment['from_line']}: {comment['note']}" for comment in defects]
