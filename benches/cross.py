"""Times cross-review on a diff that fits one call and on diffs that must be split.

The reviewer is a stand-in that sleeps for a fixed time and then clears the files it was sent, so
the figures show what splitting costs and say nothing about a model.

    cargo build --release && python3 benches/cross.py
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

SIZES = (45_000, 216_000, 700_000)

STAND_IN = """#!/bin/sh
echo >> "$HOME/calls"
sleep {delay}
echo "NO ISSUES FOUND"
echo "Reviewed: $(printf %s "$2" | sed -n 's|^+++ b/||p' | paste -sd, -)"
"""


def diff_of(size: int) -> bytes:
    """New files of about 6 KB each, until there are `size` bytes."""
    text = ""
    while len(text) < size:
        name = f"src/part_{len(text)}.py"
        rows = [f"+total_{row} = lookup(table, {row}) + offset\n" for row in range(150)]
        text += f"diff --git a/{name} b/{name}\n--- /dev/null\n+++ b/{name}\n"
        text += f"@@ -0,0 +1,{len(rows)} @@\n{''.join(rows)}"
    return text.encode()


def review(binary: Path, home: Path, diff: bytes) -> tuple[float, int]:
    """Seconds for one review, and the calls that it made."""
    calls = home / "calls"
    calls.write_text("")
    environment = {"HOME": str(home), "PATH": f"{home}:/usr/bin:/bin"}
    started = time.perf_counter()
    subprocess.run([binary], input=diff, env=environment, capture_output=True, check=True)
    return time.perf_counter() - started, len(calls.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/cross-review"))
    parser.add_argument("--delay", type=float, default=3.0, help="seconds that a call takes")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()

    diffs = [diff_of(size) for size in SIZES]
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        (home / "agy").write_text(STAND_IN.format(delay=args.delay))
        (home / "agy").chmod(0o755)
        rounds = [[review(args.binary, home, diff) for diff in diffs] for _ in range(args.rounds)]

    by_size = list(zip(*rounds))
    medians = [statistics.median(seconds for seconds, _ in runs) for runs in by_size]
    print(f"{'diff':>8} {'calls':>6} {'median':>8} {'against one call':>17}")
    for diff, runs, median in zip(diffs, by_size, medians):
        ratio = median / medians[0]
        print(f"{len(diff) // 1000:>5} KB {runs[0][1]:>6} {median:>6.2f} s {ratio:>16.2f}x")


if __name__ == "__main__":
    main()
