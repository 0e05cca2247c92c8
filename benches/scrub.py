"""Times the scrubber beside gitleaks and on hostile text, or lists what it masks in real diffs.

    cargo build --release
    python3 benches/scrub.py --gitleaks PROGRAM REPOSITORY...
    python3 benches/scrub.py --list REPOSITORY...

The text is an equal share of each repository's recent history. With no repository, only the
hostile texts are timed.
"""

import argparse
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

LARGE, SMALL = 5_000_000, 50_000
ROUNDS = 10
# Each is repeated on one line, or as lines, to make a detector start over as often as it can.
HOSTILE = (
    "key=", "password=\"", "password: ${", "token ", "a://b:", "a@a.", "+1 ", "/home/", "eyJaaaaaaaaa", "curl ",
    "mysql ", "--BEGIN ", "[REDACTED:", "password='[REDACTED:a-1]x' ", "@@ -1 +1 @@\n", "+++ b/.env\n", "pwd=a#1\n",
    "login(", "jwt.sign('a', ", "password: {\n ", "| password ", "insert into t (password) values ('", "\"-p\", ",
    "<password>", "- name: password\n", "password = f(x).or(", "# login('a',\n", "insert into t (password,\n",
)


def history(repositories: Sequence[Path], size: int) -> bytes:
    """Whole lines of `git log -p`, up to `size` bytes in all."""
    text = b""
    for repository in repositories:
        command = ["git", "-C", str(repository), "log", "-p", "--no-merges", "--format="]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as git:
            assert git.stdout is not None
            share = git.stdout.read(size // len(repositories))
            git.kill()
        if not share:
            raise SystemExit(f"{repository} has no history to read")
        text += share[: share.rfind(b"\n") + 1]
    return text


def run(command: Sequence[str], text: bytes) -> tuple[float, bytes]:
    """Milliseconds and output, with no settings in reach. Files keep our own pipes out of the time."""
    with tempfile.TemporaryDirectory() as home:
        source, result = Path(home, "in"), Path(home, "out")
        source.write_bytes(text)
        with source.open("rb") as stdin, result.open("wb") as stdout:
            started = time.perf_counter()
            subprocess.run(
                command, stdin=stdin, stdout=stdout, stderr=subprocess.DEVNULL, cwd=home, env={"HOME": home}, check=True
            )
            elapsed = time.perf_counter() - started
        return elapsed * 1000, result.read_bytes()


def compare(scrub: Sequence[str], gitleaks: str, repositories: Sequence[Path]) -> None:
    theirs = [str(Path(gitleaks).resolve()), "stdin", "--no-banner", "--exit-code", "0"]
    print(f"{'bytes':>9} {'scrub ms':>9} {'gitleaks ms':>12} {'ratio':>6}")
    for size in (SMALL, LARGE):
        text = history(repositories, size)
        pairs = [(run(scrub, text)[0], run(theirs, text)[0]) for _ in range(ROUNDS)]
        ours, other = (statistics.median(times) for times in zip(*pairs, strict=True))
        print(f"{len(text):>9} {ours:>9.1f} {other:>12.1f} {other / ours:>6.1f}")


def hostile(scrub: Sequence[str]) -> None:
    print(f"{'repeated text':<34} {'1 MB ms':>8} {'4 MB ms':>8} {'ratio':>6}   (4 is linear)")
    for piece in HOSTILE:
        one, four = (run(scrub, (piece * (size // len(piece))).encode())[0] for size in (1_000_000, 4_000_000))
        print(f"{piece!r:<34} {one:>8.0f} {four:>8.0f} {four / one:>6.1f}")


def list_masked(scrub: Sequence[str], text: bytes) -> None:
    """Each line that changed, before and after, for labelling."""
    before, after = text.split(b"\n"), run(scrub, text)[1].split(b"\n")
    changed = [pair for pair in zip(before, after, strict=True) if b"[REDACTED:" in pair[1]]
    for pair in changed:
        print(*(line.decode(errors="replace") for line in pair), "", sep="\n")
    print(f"{len(changed)} of {len(before)} lines changed, in {len(text)} bytes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repositories", nargs="*", type=Path)
    parser.add_argument("--binary", type=Path, default=Path("target/release/cross-review"))
    parser.add_argument("--gitleaks", default=shutil.which("gitleaks"), help="version 8.19 or later")
    parser.add_argument("--list", action="store_true", help="print the masked lines and time nothing")
    args = parser.parse_args()
    scrub = [str(args.binary.resolve()), "--scrub-only"]
    if args.list:
        if not args.repositories:
            parser.error("--list needs a repository")
        list_masked(scrub, history(args.repositories, LARGE + SMALL))
        return
    if args.repositories and args.gitleaks:
        compare(scrub, args.gitleaks, args.repositories)
    else:
        print("skipped the comparison, which needs gitleaks and at least one repository")
    hostile(scrub)


if __name__ == "__main__":
    main()
