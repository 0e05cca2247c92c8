#!/usr/bin/env python3
"""Times a whole one-line review in a large repository: the first, with an empty cache, and the next.

The reviewer is a stand-in that answers at once, so the time is gainsay's own: finding the change,
the built-in checks, and masking and writing the snapshot. One `git status` is the floor.

Usage: benches/snapshot.py [--runs N] [--binary PATH] [--lines N] [FILES ...]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from start import make_repository, timed

EDITED = "src/p0/m0.py"
REVIEWER = f"""#!/bin/sh
cat >/dev/null
printf 'NO ISSUES FOUND\\nReviewed: {EDITED}\\nCategories checked: spec, edge cases, security\\n'
"""

# A child starts with its parent's peak memory, so a fresh interpreter starts each review.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print([time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss])
"""


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    # Of gainsay or its largest child.
    peak_mib: float


def review(binary: str, root: Path, env: dict[str, str], edit: int) -> Cost:
    """Changes one line inside a function, and reviews that."""
    lines = (root / EDITED).read_text().splitlines(keepends=True)
    lines[1] = f"    total = value - {edit}\n"
    (root / EDITED).write_text("".join(lines))
    command = [sys.executable, "-S", "-c", MEASURE, binary, "review", "--no-run"]
    command += ["--with", f"cmd:{root.parent / 'reviewer'}"]
    done = subprocess.run(command, cwd=root, env=env, stdout=subprocess.PIPE, check=True)
    seconds, cpu_seconds, peak = json.loads(done.stdout)
    unit = 1 << 20 if sys.platform == "darwin" else 1 << 10
    return Cost(seconds, cpu_seconds, peak / unit)


def typical(costs: list[Cost]) -> Cost:
    """The median times, and the highest peak."""
    return Cost(
        statistics.median(cost.seconds for cost in costs),
        statistics.median(cost.cpu_seconds for cost in costs),
        max(cost.peak_mib for cost in costs),
    )


def measure(binary: str, files: int, lines: int, runs: int) -> str:
    with tempfile.TemporaryDirectory() as home:
        root, reviewer = Path(home, "project"), Path(home, "reviewer")
        env = {"PATH": os.environ["PATH"], "HOME": home, "GIT_CONFIG_NOSYSTEM": "1"}
        make_repository(root, files, lines, env)
        # Until the index is younger than the files, git reads each of them at every status.
        time.sleep(1)
        subprocess.run(["git", "status"], cwd=root, env=env, capture_output=True, check=True)
        reviewer.write_text(REVIEWER)
        reviewer.chmod(0o755)
        firsts, laters = [], []
        for run in range(runs):
            cached = env | {"XDG_CACHE_HOME": f"{home}/cache-{run}"}
            firsts.append(review(binary, root, cached, 2 * run))
            laters.append(review(binary, root, cached, 2 * run + 1))
        status = [timed(["git", "status", "--short"], root, env).ms for _ in range(runs)]
    first, later = typical(firsts), typical(laters)
    peak = max(first.peak_mib, later.peak_mib)
    return (
        f"{files:>7} {first.seconds:>8.2f} {later.seconds:>8.2f} {later.seconds / first.seconds:>6.2f}"
        f" {first.cpu_seconds:>10.2f} {later.cpu_seconds:>10.2f}"
        f" {later.cpu_seconds / first.cpu_seconds:>6.2f} {peak:>9.0f}"
        f" {statistics.median(status) / 1000:>13.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=int, default=[10_000, 100_000])
    parser.add_argument("--lines", type=int, default=40, help="in each file")
    parser.add_argument("--runs", type=int, default=5, help="pairs of reviews")
    parser.add_argument("--binary", type=Path, default=Path("target/release/gainsay"))
    args = parser.parse_args()
    if not args.binary.exists():
        parser.error(f"{args.binary} is missing; run `cargo build --release`")
    print("  files  first s  later s  ratio  first CPU  later CPU  ratio  peak MiB  git status s")
    for files in args.files:
        print(measure(str(args.binary.resolve()), files, args.lines, args.runs), flush=True)


if __name__ == "__main__":
    main()
