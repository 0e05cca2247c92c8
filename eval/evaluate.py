#!/usr/bin/env python3
"""Reviews the cases in cases.toml with gainsay and with a plain prompt, labels both blind, and scores them.

See docs/evaluation.md for the method.
"""

import argparse
import json
import os
import random
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import corpus
from corpus import Case

ARMS = {"gainsay": [], "deep": ["--deep", "--pr", "change"], "plain": []}
LABELS = ("real", "false", "remark")
REPRODUCED = ("introduced", "new-code", "pre-existing")
FIRST = 3

# Each reads its prompt from stdin, and can read and search the checkout but run nothing.
READERS = {
    "claude": ["claude", "-p", "--model", "opus", "--tools", "Read,Grep,Glob"],
    "codex": ["codex", "exec", "--ephemeral", "-s", "read-only", "-"],
}


def ask(role: str, material: str, folder: Path, options: argparse.Namespace) -> str:
    """Puts prompts/ROLE.md and the material to the model, started in the checkout."""
    prompt = (Path(__file__).with_name("prompts") / f"{role}.md").read_text() + "\n" + material
    command = READERS.get(options.backend) or shlex.split(options.backend.removeprefix("cmd:"))
    env = {**os.environ, "GAINSAY_ROLE": role}
    ran = subprocess.run(
        command, input=prompt, cwd=folder, env=env, check=True, stdout=subprocess.PIPE, text=True, timeout=options.timeout
    )
    return ran.stdout


def json_in(answer: str) -> Any:
    return json.loads(answer[answer.index("{") : answer.rindex("}") + 1])


def diff(folder: Path) -> str:
    return corpus.git(folder, "diff", "--no-ext-diff", "--no-color", "main", "change")


def once(path: Path, make: Callable[[], str]) -> str:
    if not path.exists():
        path.write_text(make())
    return path.read_text()


def review(case: Case, arm: str, options: argparse.Namespace) -> None:
    """Asks for each review that OUT does not have yet."""
    folder = options.out / case.id / "project"
    if arm == "plain":
        once(folder.with_name("plain.md"), lambda: ask("plain", diff(folder), folder, options))
        return
    flags = ["--with", options.backend, "--timeout", str(options.timeout), "--format", "json", *ARMS[arm]]
    ran = [options.gainsay, "review", *flags]
    once(folder.with_name(f"{arm}.json"), lambda: subprocess.check_output(ran, cwd=folder, text=True))


def reviews_of(case: Case, out: Path) -> dict[str, str]:
    """Returns each finished review as text, without its priorities, tests and proofs."""
    texts = {}
    for arm in ARMS:
        if arm == "plain":
            texts[arm] = (out / case.id / "plain.md").read_text()
        elif (out / case.id / f"{arm}.json").exists():
            findings = json.loads((out / case.id / f"{arm}.json").read_text())["findings"]
            fields = ("path", "line", "summary", "expected", "actual", "reproducer")
            texts[arm] = json.dumps([{key: finding[key] for key in fields} for finding in findings], indent=1)
    return texts


def label(case: Case, _arm: str, options: argparse.Namespace) -> None:
    """Has one model restate every review's points in one voice, and another judge them shuffled."""
    folder = options.out / case.id / "project"
    reviews = "".join(f"\n<review name={arm!r}>\n{text}\n</review>\n" for arm, text in reviews_of(case, options.out).items())
    points = json_in(once(folder.with_name("points.json"), lambda: ask("restate", reviews, folder, options)))
    pool = [(arm, rank, point) for arm in points for rank, point in enumerate(points[arm])]
    random.Random(case.id).shuffle(pool)
    known = corpus.known_issues(case, options.clones)
    material = "## Known issues\n\n" + "".join(f"K{n}. {issue}\n\n" for n, issue in enumerate(known, 1))
    material += "## Comments\n\n" + "".join(f"C{n}. {point}\n\n" for n, (_, _, point) in enumerate(pool, 1))
    material += "## The change\n\n" + diff(folder)
    verdicts = json_in(once(folder.with_name("verdicts.json"), lambda: ask("label", material, folder, options)))
    labels: dict[str, Any] = {arm: [None] * len(points[arm]) for arm in points}
    for n, (arm, rank, point) in enumerate(pool, 1):
        labels[arm][rank] = {"point": point, **verdicts[f"C{n}"]}
    folder.with_name("labels.json").write_text(json.dumps({"known": len(known), "arms": labels}, indent=1))


def tally(case: Case, arm: str, out: Path) -> Counter[str]:
    saved = json.loads((out / case.id / "labels.json").read_text())
    labels = saved["arms"].get(arm)
    if labels is None:
        return Counter()
    counts = Counter(entry["label"] for entry in labels)
    if unknown := set(counts) - set(LABELS):
        sys.exit(f"{case.id}: {unknown} is not among {LABELS}")
    counts.update(cases=1, known=saved["known"], comments=len(labels))
    counts["found"] = len({issue for entry in labels for issue in entry["known"]})
    counts["first"] = len({issue for entry in labels[:FIRST] for issue in entry["known"]})
    if arm == "plain":
        return counts + Counter(calls=1)
    report = json.loads((out / case.id / f"{arm}.json").read_text())
    if len(labels) != len(report["findings"]):
        sys.exit(f"{case.id}: {arm} needs one point for each finding; delete points.json and verdicts.json")
    counts.update(calls=report["calls"], reproduced=sum(f["proof"] in REPRODUCED for f in report["findings"]))
    if (out / case.id / "tests-run").exists():
        serious = [finding for finding in report["findings"] if finding["priority"] in ("P0", "P1")]
        counts.update(serious=len(serious), proven=sum(finding["proof"] in REPRODUCED for finding in serious))
    return counts


def score(cases: list[Case], out: Path) -> None:
    columns = "Half | Reviewer | Cases | Known found | In the first three | Comments | Real | False | Remarks"
    print(f"| {columns} | Reproduced | P0 and P1 reproduced, where tests run | Calls |\n" + "|---" * 12 + "|")
    for half in dict.fromkeys(case.half for case in cases):
        for arm in ARMS:
            n = sum((tally(case, arm, out) for case in cases if case.half == half), Counter[str]())
            cells = [half, arm, n["cases"], f"{n['found']} of {n['known']}", n["first"], n["comments"]]
            cells += [n[name] for name in (*LABELS, "reproduced")] + [f"{n['proven']} of {n['serious']}", n["calls"]]
            if n["cases"]:
                print("| " + " | ".join(map(str, cells)) + " |")


def for_each(step: Callable[[Case, str, argparse.Namespace], None], cases: list[Case], options: argparse.Namespace) -> None:
    def attempt(work: tuple[Case, str]) -> bool:
        try:
            step(*work, options)
        except (subprocess.SubprocessError, OSError, ValueError, KeyError) as error:
            print(f"{work[0].id} {work[1]}: {error!r}", file=sys.stderr)
            return False
        return True

    arms = (options.arm or ["gainsay", "plain"]) if step is review else [""]
    with ThreadPoolExecutor(options.parallel) as pool:
        done = list(pool.map(attempt, [(case, arm) for arm in arms for case in cases]))
    if not all(done):
        sys.exit("some did not finish; run this again to retry just those")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["checkout", "review", "label", "score"])
    parser.add_argument("--out", type=Path, required=True, help="where checkouts, reviews and labels go")
    parser.add_argument("--clones", type=Path, default=Path("clones"), help="holds each clone at OWNER/NAME")
    parser.add_argument("--only", action="append", help="a case's id, or a half")
    parser.add_argument("--with", dest="backend", default="claude", help="claude, codex or cmd:PROGRAM")
    parser.add_argument("--gainsay", default="gainsay", help="the binary to measure")
    parser.add_argument("--arm", choices=ARMS, action="append", help="default: gainsay and plain")
    parser.add_argument("--parallel", type=int, default=4)
    parser.add_argument("--timeout", type=int, default=900, help="seconds for one call")
    options = parser.parse_args()
    cases = [case for case in corpus.load() if not options.only or {case.id, case.half} & set(options.only)]
    if not cases:
        parser.error("--only matches no case")
    if options.step == "score":
        score(cases, options.out)
        return
    for case in cases:
        corpus.checkout(case, options.clones, options.out)
    if options.step != "checkout":
        for_each(review if options.step == "review" else label, cases, options)


if __name__ == "__main__":
    try:
        main()
    except FileNotFoundError as missing:
        sys.exit(f"{missing.filename} is missing; see docs/evaluation.md")
