#!/usr/bin/env python3
"""Times what `gainsay verify` adds to its tests' own time, on a large repository.

The finding's test is a shell script that takes no time, so the whole command is overhead: pinning
the tree, reading the stored reviews, the sandbox's self-check, and updating the scratch copy. A
test that passes is run many times.

Usage: benches/verify.py [--files N] [--reviews N] [--runs N] [--binary PATH]
"""

import argparse
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

FILES_A_FOLDER = 25
FINDING = """DEFECT: value.sh:1
Expected: 1
Actual: something else
Reproducer: the test
```sh
# tests/test_value.sh
. ./value.sh
test "$value" = 1
```
"""
ALL_CLEAR = "NO ISSUES FOUND\nReviewed: value.sh\nCategories checked: spec\n"


class Fixture:
    def __init__(self, folder: Path, binary: Path, files: int) -> None:
        self.root, self.answer, self.binary = folder / "project", folder / "answer", str(binary)
        self.env = {"HOME": str(folder / "home"), "PATH": "/usr/local/bin:/usr/bin:/bin"}
        (folder / "home").mkdir()
        for n in range(files):
            path = self.root / f"src/part{n // FILES_A_FOLDER}/file{n}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"line of file {n}\n" * 200)
        (self.root / ".gainsay.toml").write_text('[prove]\ncommand = "sh {test}"\n')
        self.edit(1, "at first")
        git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
        # git reads again every file that is no older than its index.
        time.sleep(1)
        for args in ("init -q", "add -A", "commit -qm Start", "repack -adq"):
            self.run(0, *git, *args.split())

    def run(self, code: int, *command: str) -> None:
        done = subprocess.run(command, cwd=self.root, env=self.env, capture_output=True, text=True, check=False)
        if done.returncode != code:
            raise SystemExit(f"{command} exited {done.returncode}, not {code}:\n{done.stdout}{done.stderr}")

    def edit(self, value: int, remark: str) -> None:
        (self.root / "value.sh").write_text(f"value={value}\n# {remark}\n")

    def review(self, answer: str, *flags: str) -> None:
        self.answer.write_text(answer)
        model = f"cmd:sh -c 'cat >/dev/null; cat {self.answer}'"
        self.run(0, self.binary, "review", "--with", model, *flags)

    def verify(self, code: int) -> tuple[float, float]:
        """Its wall time and CPU time, in milliseconds."""
        started, cpu_before = time.perf_counter(), children_cpu()
        self.run(code, self.binary, "verify")
        return (time.perf_counter() - started) * 1000, (children_cpu() - cpu_before) * 1000


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--reviews", type=int, default=10, help="earlier reviews of the work")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--binary", type=Path, default=Path("target/release/gainsay"))
    args = parser.parse_args()
    costs: dict[str, list[tuple[float, float]]] = {}
    with tempfile.TemporaryDirectory() as folder:
        fixture = Fixture(Path(folder), args.binary.resolve(), args.files)
        for n in range(args.reviews):
            fixture.edit(2, f"review {n}")
            fixture.review(FINDING)
        for n in range(args.runs):
            fixture.edit(3, f"wrong fix {n}")
            costs.setdefault("the test still fails (exit 4)", []).append(fixture.verify(4))
            fixture.edit(1, f"right fix {n}")
            costs.setdefault("fixed, not reviewed (exit 3)", []).append(fixture.verify(3))
            fixture.review(ALL_CLEAR, "--no-run")
            costs.setdefault("fixed and reviewed (exit 0)", []).append(fixture.verify(0))
    print(f"gainsay verify on {args.files:,} files, median of {args.runs}")
    print(f"{'':<32}{'wall ms':>9}{'CPU ms':>9}")
    for name, times in costs.items():
        wall, cpu = (statistics.median(column) for column in zip(*times, strict=True))
        print(f"{name:<32}{wall:>9.0f}{cpu:>9.0f}")


if __name__ == "__main__":
    main()
