#!/usr/bin/env python3
"""Times what the engine adds to a proof, on a large repository with a test that takes no time.

The overhead is `gainsay check` less the same command with `--no-run`. It includes the sandbox's
self-check, and every start of a shell for the runs on head, on base and with the repair, and for a
nearby test.

Usage: benches/proof.py [--files N] [--runs N] [--binary PATH]
"""

import argparse
import json
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

FILES_A_FOLDER = 25
ANSWER = """DEFECT: value.sh:1
Expected: 1
Actual: something else
Reproducer: the test
```sh
# tests/test_one.sh
. ./value.sh
test "$value" = 1
```
```diff
--- a/value.sh
+++ b/value.sh
@@ -1 +1 @@
-value=VALUE
+value=1
```
"""


@dataclass
class Cost:
    wall_ms: float
    cpu_ms: float


class Fixture:
    def __init__(self, folder: Path, binary: Path, files: int) -> None:
        self.root, self.home, self.binary = folder / "project", folder / "home", binary
        self.env = {"HOME": str(self.home), "PATH": "/usr/local/bin:/usr/bin:/bin"}
        self.home.mkdir()
        for n in range(files):
            path = self.root / f"src/part{n // FILES_A_FOLDER}/file{n}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"line of file {n}\n" * 200)
        (self.root / ".gainsay.toml").write_text('[prove]\ncommand = "sh {test}"\n')
        (self.root / "tests").mkdir()
        (self.root / "tests/test_value.sh").write_text('. ./value.sh\ntest -n "$value"\n')
        self.git("init", "-q")
        self.commit(1)
        self.git("tag", "base")
        self.git("repack", "-adq")

    def git(self, *args: str) -> None:
        settings = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
        subprocess.run(["git", *settings, *args], cwd=self.root, env=self.env, check=True)

    def commit(self, value: int) -> None:
        self.answer = ANSWER.replace("VALUE", str(value))
        (self.root / "value.sh").write_text(f"value={value}\n")
        self.git("add", "-A")
        self.git("commit", "-qm", f"Set the value to {value}")

    def check(self, expected: str, *flags: str) -> Cost:
        command = [str(self.binary), "check", "base..HEAD", "--format", "json", *flags]
        started, cpu_before = time.perf_counter(), children_cpu()
        done = subprocess.run(
            command, cwd=self.root, env=self.env, input=self.answer, capture_output=True, text=True, check=True
        )
        cost = Cost((time.perf_counter() - started) * 1000, (children_cpu() - cpu_before) * 1000)
        finding = json.loads(done.stdout)["findings"][0]
        if finding["proof"] != expected:
            raise SystemExit(f"expected {expected}, got {finding['proof']}: {finding['proof_reason']}")
        if expected == "introduced" and not finding["repair"]["verified"]:
            raise SystemExit("the repair was not verified")
        return cost

    def overhead(self) -> Cost:
        # A stored review's test would be replayed too, and that is no part of this proof.
        shutil.rmtree(self.home / ".claude", ignore_errors=True)
        without, proved = self.check("not-run", "--no-run"), self.check("introduced")
        return Cost(proved.wall_ms - without.wall_ms, proved.cpu_ms - without.cpu_ms)


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--binary", type=Path, default=Path("target/release/gainsay"))
    args = parser.parse_args()
    first: list[Cost] = []
    later: list[Cost] = []
    with tempfile.TemporaryDirectory() as folder:
        fixture = Fixture(Path(folder), args.binary.resolve(), args.files)
        for run in range(args.runs):
            shutil.rmtree(fixture.home / ".cache", ignore_errors=True)
            for step, costs in enumerate((first, later)):
                fixture.commit(2 + 2 * run + step)
                costs.append(fixture.overhead())
    print(f"Overhead of one proof on {args.files:,} files, median of {args.runs}")
    print(f"{'':<34}{'wall ms':>9}{'CPU ms':>9}")
    for name, costs in (("first (writes the copy)", first), ("later (after a new commit)", later)):
        wall, cpu = statistics.median(c.wall_ms for c in costs), statistics.median(c.cpu_ms for c in costs)
        print(f"{name:<34}{wall:>9.0f}{cpu:>9.0f}")


if __name__ == "__main__":
    main()
