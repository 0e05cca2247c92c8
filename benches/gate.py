#!/usr/bin/env python3
"""Times the evidence gate's hook as ratios to spawning /bin/true, and how it scales.

Usage: benches/gate.py [--runs N] [--hooks FILE] [BINARY ...]

Give it a static build too (scripts/package makes one) to see both kinds side by side.
"""

import argparse
import fnmatch
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

TRUE = shutil.which("true", path="/bin:/usr/bin") or "true"
TEST = "tests/test_rows.py"
PLAN = ".harness/PLAN.md"
SOURCE = "src/rows.py"
# Command lines and what they print. A run of tests also lists the project's files with git.
BASH_CALLS = [("ls src", "rows.py"), ("npm run build", "done"), ("pytest -q 2>&1 | tail -5", "4 passed in 0.10s")]


@dataclass
class Case:
    """One hook event, sent again and again to a ledger that is put back each time."""

    name: str
    argv: list[str]
    event: Path
    env: dict[str, str]
    ledger: Path
    seconds: list[float] = field(default_factory=list)
    cpu: list[float] = field(default_factory=list)

    def run(self) -> None:
        length = self.ledger.stat().st_size if self.ledger.exists() else None
        stdin = [(os.POSIX_SPAWN_OPEN, 0, str(self.event), os.O_RDONLY, 0)]
        started = time.perf_counter()
        _, status, usage = os.wait4(os.posix_spawn(self.argv[0], self.argv, self.env, file_actions=stdin), 0)
        self.seconds.append(time.perf_counter() - started)
        self.cpu.append(usage.ru_utime + usage.ru_stime)
        if status != 0:
            sys.exit(f"{self.name}: the hook did not let it through")
        if length is not None:
            os.truncate(self.ledger, length)

    def median(self) -> float:
        return statistics.median(self.cpu)

    def ratios(self, floor: "Case") -> str:
        """Processor time, then elapsed time. On a busy machine, waiting pulls the second towards 1."""
        elapsed = statistics.median(self.seconds) / statistics.median(floor.seconds)
        return f"{self.median() / floor.median():.2f}x ({elapsed:.2f}x)"


class Project:
    """A plan of `tasks` tasks, and a session that has read a test and `reads` other files."""

    def __init__(self, scratch: Path, binary: Path, tasks: int, reads: int) -> None:
        self.base = Path(tempfile.mkdtemp(dir=scratch))
        self.root = self.base / "project"
        self.env = {"HOME": str(self.base), "PATH": "/usr/bin:/bin", "CLAUDE_PROJECT_DIR": str(self.root)}
        self.ledger = self.base / ".local/state/gainsay/gate/bench/ledger.jsonl"
        task = "### {0}. Step {0}\n- **What:** Do part {0}.\n- **Verification:** It works.\n- **Status:** [ ]\n\n"
        plan = "".join(task.format(n) for n in range(1, tasks + 1))
        for name, text in (PLAN, plan), (TEST, "assert True\n" * 200), (SOURCE, "TOTAL = 0\n" + "pass\n" * 200):
            (self.root / name).parent.mkdir(parents=True)
            (self.root / name).write_text(text)
        subprocess.run(["git", "init", "-q", self.root], env=self.env, check=True)
        self.cases([str(binary)])[0].run()
        with self.ledger.open("a") as ledger:
            paths = (f"{self.root}/src/part_{n}.py" for n in range(reads))
            ledger.writelines(json.dumps({"read": {"path": path}}) + "\n" for path in paths)

    def cases(self, argv: list[str]) -> list[Case]:
        edit = {"old_string": "TOTAL = 0", "new_string": "TOTAL = 1"}
        box = "part 50.\n- **Verification:** It works.\n- **Status:** "
        tick = {"old_string": box + "[ ]", "new_string": box + "[x]"}
        events: list[tuple[str, str, str, str, dict[str, str]]] = [
            ("read", "PostToolUse", "Read", TEST, {}),
            ("before an ordinary edit", "PreToolUse", "Edit", SOURCE, edit),
            ("after an ordinary edit", "PostToolUse", "Edit", SOURCE, edit),
            ("before a tick", "PreToolUse", "Edit", PLAN, tick),
            ("after a tick", "PostToolUse", "Edit", PLAN, tick),
        ]
        cases = []
        for name, moment, tool, path, fields in events:
            event: dict[str, object] = {"session_id": "bench", "cwd": str(self.root), "hook_event_name": moment}
            event |= {"tool_name": tool, "tool_input": {"file_path": str(self.root / path), **fields}}
            if moment == "PostToolUse":
                text = (self.root / path).read_text()
                event["tool_response"] = {"file": {"content": text}} if tool == "Read" else {"originalFile": text}
            (self.base / name).write_text(json.dumps(event))
            cases.append(Case(name, argv, self.base / name, self.env, self.ledger))
        return cases

    def launcher(self, binary: Path) -> list[str]:
        """The gate's command line in hooks.json, in a copy of the plugin that finds `binary`."""
        plugin = self.base / "plugin"
        shutil.copytree("hooks", plugin / "hooks")
        (plugin / "bin").mkdir()
        (plugin / "bin/evidence-tracker").symlink_to(binary)
        groups = json.loads(Path("hooks/hooks.json").read_text())["hooks"]["PreToolUse"]
        hook = next(hook for group in groups for hook in group["hooks"] if "evidence-tracker" in hook["args"])
        return [hook["command"].replace("${CLAUDE_PLUGIN_ROOT}", str(plugin)), *hook["args"]]

    def bash_call(self, hooks: Path, binaries: Path, command: str, output: str) -> list[Case]:
        """Every hook that `hooks` starts for one Bash call, run directly as `gainsay install` has them."""
        cases = []
        for moment in "PreToolUse", "PostToolUse":
            event: dict[str, object] = {"session_id": "bench", "cwd": str(self.root), "hook_event_name": moment}
            event |= {"tool_name": "Bash", "tool_use_id": "call", "tool_input": {"command": command}}
            if moment == "PostToolUse":
                event["tool_response"] = {"stdout": output, "stderr": ""}
            path = self.base / f"{moment} {command.split()[0]}"
            path.write_text(json.dumps(event))
            for name, *args in started_by(hooks, moment, command):
                cases.append(Case(command, [str(binaries / name), *args], path, self.env, self.ledger))
        return cases


def started_by(hooks: Path, moment: str, command: str) -> list[list[str]]:
    """The binary and arguments of each hook whose matcher and `if` fit a plain Bash command."""
    started = []
    for group in json.loads(hooks.read_text())["hooks"][moment]:
        if re.fullmatch(group.get("matcher", "Bash"), "Bash"):
            fitting = (hook for hook in group["hooks"] if fnmatch.fnmatch(f"Bash({command})", hook.get("if", "*")))
            started += [hook["args"] for hook in fitting]
    return started


def interleave(cases: list[Case], runs: int) -> None:
    for _ in range(runs):
        for case in cases:
            case.run()


def measure(scratch: Path, binary: Path, runs: int) -> None:
    project = Project(scratch, binary, tasks=100, reads=20)
    direct, launched = project.cases([str(binary)]), project.cases(project.launcher(binary))
    floor = project.cases([TRUE])[0]
    interleave([floor, *direct, *launched], runs)
    linking = "dynamic" if b"/ld-" in binary.read_bytes()[:4096] else "static"
    print(f"\n{binary} ({linking}); {TRUE} takes {floor.median() * 1000:.2f} ms of CPU")
    print(f"{'CPU (elapsed), 100 tasks':<28}{'direct':>16}{'hooks.json':>16}")
    for one, other in zip(direct, launched, strict=True):
        print(f"{one.name:<28}{one.ratios(floor):>16}{other.ratios(floor):>16}")

    sizes = [(1_000, 0), (10_000, 0), (100, 10_000), (100, 100_000)]
    ticks = [Project(scratch, binary, tasks, reads).cases([str(binary)])[3] for tasks, reads in sizes]
    interleave(ticks, max(5, runs // 20))
    print(f"{'a tick, ten times larger':<28}{'from':>10}{'to':>12}{'growth':>9}")
    names = ["1,000 to 10,000 tasks", "10,000 to 100,000 reads"]
    for name, small, large in zip(names, ticks[::2], ticks[1::2], strict=True):
        growth = large.median() / small.median()
        print(f"{name:<28}{small.median() * 1000:>7.1f} ms{large.median() * 1000:>9.1f} ms{growth:>8.1f}x")


def measure_bash_calls(scratch: Path, binary: Path, hooks: Path, runs: int) -> None:
    project = Project(scratch, binary, tasks=100, reads=20)
    floor = project.cases([TRUE])[0]
    calls = [project.bash_call(hooks, binary.parent, *call) for call in BASH_CALLS]
    interleave([floor, *(case for call in calls for case in call)], runs)
    print(f"{'all hooks of one Bash call':<28}{'processes':>10}{'CPU':>12}{'ratio':>9}")
    for call in calls:
        total = sum(case.median() for case in call)
        print(f"{call[0].name:<28}{len(call):>10}{total * 1000:>9.1f} ms{total / floor.median():>8.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--hooks", type=Path, default=Path("hooks/hooks.json"), help="for another release's binaries")
    parser.add_argument("binaries", nargs="*", type=Path, default=[Path("target/release/evidence-tracker")])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for binary in options.binaries:
            measure(Path(scratch).resolve(), binary.resolve(), options.runs)
            measure_bash_calls(Path(scratch).resolve(), binary.resolve(), options.hooks, options.runs)


if __name__ == "__main__":
    main()
