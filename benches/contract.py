"""CPU time of `gainsay check` on hostile answers, at a quarter of the size limit and at all of it.

Work that is linear in the answer takes at most four times as long at four times the size.

Usage: python3 benches/contract.py [GAINSAY]
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

LIMIT = 1 << 20
CLEAR = "NO ISSUES FOUND\nReviewed: "

# Each answer is an opening, then a unit repeated up to the size.
ANSWERS = {
    "findings": ("", "DEFECT: a.py:7\nQuote: row_9 = 9\nActual: wrong\n"),
    "ellipses, repetitive file": (
        "",
        "DEFECT: same.py:15000\nQuote: " + "same ... " * 30 + "absent\nActual: wrong\n",
    ),
    "scattered lines": (
        "",
        "DEFECT: a.py:7\nActual: wrong\nQuote:\n"
        + "".join(f"    row_{n} = {n}\n" for n in range(19_000, 0, -500)),
    ),
    "further places": ("DEFECT: a.py:7\nActual: wrong\n", "Also: a.py:9, a.py:11\n"),
    "deep paths": ("", "DEFECT: " + "/d" * 2000 + ":1\nActual: wrong\n"),
    "one long header": ("DEFECT: ", "a: ("),
    "one long quote": ("DEFECT: same.py:1\nActual: wrong\nQuote: ", "same line\n"),
    "fences": ("", "```\n\n~~~a\n"),
    "blank lines": ("DEFECT: a.py:1\nActual: wrong", "\n"),
    "listed names": (CLEAR, "x/y.py (z), "),
    "near admissions": (CLEAR + "a.py\n", "I could not read any of the "),
}


def make_project(root: Path, env: dict[str, str]) -> None:
    subprocess.run(["git", "init", "-q"], cwd=root, env=env, check=True)
    (root / "a.py").write_text("".join(f"row_{n} = {n}\n" for n in range(20_000)))
    (root / "same.py").write_text("same line\n" * 20_000)


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(gainsay: Path, root: Path, env: dict[str, str], answer: str) -> float:
    started = cpu_seconds()
    ran = subprocess.run(
        [gainsay, "check", "--format", "json"],
        cwd=root,
        env=env,
        input=answer.encode(),
        capture_output=True,
        check=False,
    )
    if ran.returncode not in (0, 3):
        sys.exit(ran.stderr.decode())
    return cpu_seconds() - started


def main() -> None:
    gainsay = Path(sys.argv[1] if sys.argv[1:] else "target/release/gainsay").resolve()
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as folder:
        root, env = Path(folder), {"HOME": home, "PATH": "/usr/bin:/bin"}
        make_project(root, env)
        usual = min(seconds(gainsay, root, env, CLEAR + "a.py") for _ in range(3))
        print(f"a short all-clear: {usual:.2f} s")
        print(f"{'answer':28}{'256 KiB':>9}{'1 MiB':>9}{'ratio':>7}")
        for name, (opening, unit) in ANSWERS.items():
            small, large = (
                seconds(gainsay, root, env, opening + unit * ((size - len(opening)) // len(unit)))
                for size in (LIMIT // 4, LIMIT)
            )
            print(f"{name:28}{small:8.2f}s{large:8.2f}s{large / small:7.1f}", flush=True)


if __name__ == "__main__":
    main()
