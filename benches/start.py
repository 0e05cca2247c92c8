#!/usr/bin/env python3
"""Times `gainsay start` beside `git diff` on the same range, and the first `gainsay job` apart.

Usage: benches/start.py [--runs N] [--binary PATH] [--lines N]... [FILES ...]
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

# With small files git has little to do, so the fixed cost of a start shows most.
LINES_A_FILE = [120, 2]
FILES_A_FOLDER = 25
RANGE = "HEAD~1..HEAD"


@dataclass
class Timed:
    ms: float
    stdout: bytes


def source(file: int, length: int, edited: bool) -> bytes:
    """A Python module; the edited one differs in two places, or in one if it is short."""
    edits = (length // 24, length // 6) if edited else ()
    rng = random.Random(file)
    lines: list[str] = []
    for n in range(length // 4 + 1):
        step = rng.randrange(1000) + (n in edits)
        lines += [
            f"def step_{file}_{n}(value):",
            f"    total = value + {step}",
            "    return total",
            "",
        ]
    return "".join(f"{line}\n" for line in lines[:length]).encode()


def make_repository(root: Path, files: int, lines: int, env: dict[str, str]) -> None:
    """Two packed commits, the second of which edits every file."""
    stream = bytearray()
    for edited in (False, True):
        stream += (
            b"commit refs/heads/main\ncommitter dev <dev@example.com> 0 +0000\ndata 0\n"
        )
        for file in range(files):
            content = source(file, lines, edited)
            path = f"src/p{file // FILES_A_FOLDER}/m{file}.py"
            stream += b"M 100644 inline %s\ndata %d\n%s\n" % (
                path.encode(),
                len(content),
                content,
            )
    subprocess.run(["git", "init", "-q", "-b", "main", root], env=env, check=True)
    subprocess.run(
        ["git", "fast-import", "--quiet"], input=stream, cwd=root, env=env, check=True
    )
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=root, env=env, check=True)


def timed(command: list[str], root: Path, env: dict[str, str]) -> Timed:
    with tempfile.TemporaryFile() as out:
        started = time.perf_counter()
        subprocess.run(command, cwd=root, env=env, stdout=out, check=True)
        ms = (time.perf_counter() - started) * 1000
        out.seek(0)
        return Timed(ms, out.read())


def peak_mib(command: list[str], root: Path, env: dict[str, str]) -> float:
    """The peak memory of the command or its largest child.

    A child starts with its parent's peak, so a fresh interpreter starts it rather than this one.
    """
    script = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(timed([sys.executable, "-S", "-c", script, *command], root, env).stdout)
    return peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def measure(binary: str, files: int, lines: int, runs: int) -> str:
    with tempfile.TemporaryDirectory() as home:
        root = Path(home, "project")
        env = {"PATH": os.environ["PATH"], "HOME": home, "GIT_CONFIG_NOSYSTEM": "1"}
        make_repository(root, files, lines, env)
        start = [binary, "start", RANGE, "--format", "json"]
        pairs = [
            (timed(["git", "diff", RANGE], root, env), timed(start, root, env))
            for _ in range(runs)
        ]
        jobs = json.loads(pairs[-1][1].stdout)["jobs"]
        first, again = (
            timed([binary, "job", jobs[n]["id"]], root, env).ms for n in (0, -1)
        )
        memory = peak_mib(start, root, env)
    git, ours = (statistics.median(pair[side].ms for pair in pairs) for side in (0, 1))
    ratio = statistics.median(ours.ms / git.ms for git, ours in pairs)
    return f"{lines:>5} {files:>7} {git:>12.0f} {ours:>9.0f} {ratio:>6.2f} {memory:>9.0f} {first:>13.0f} {again:>13.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=int, default=[100, 1_000, 10_000])
    parser.add_argument("--lines", type=int, action="append", help="in each file")
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--binary", type=Path, default=Path("target/release/gainsay"))
    args = parser.parse_args()
    if not args.binary.exists():
        parser.error(f"{args.binary} is missing; run `cargo build --release`")
    print(
        "lines   files  git diff ms  start ms  ratio  peak MiB  first job ms  later job ms"
    )
    binary = str(args.binary.resolve())
    for lines in args.lines or LINES_A_FILE:
        for files in args.files:
            print(measure(binary, files, lines, args.runs), flush=True)


if __name__ == "__main__":
    main()
