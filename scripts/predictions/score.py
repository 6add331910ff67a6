#!/usr/bin/env python3
"""Predicts each job of cases.toml, runs it at its target, and prints the score as Markdown.

There are two budgets for each: it exceeds 0.7 times what it needed, and fits in 1.5 times that.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent.parent / os.environ.get("PEAKMARK_BUILD_DIR", "build")
RIGHT_VERDICTS = {0.7: "exceeds", 1.5: "fits"}
MIB = 1 << 20


@dataclass(frozen=True)
class Score:
    name: str
    reach: float
    needed_bytes: int
    host: dict[str, float] | None
    verdicts: list[str]
    file_bytes: int

    @property
    def holds(self) -> bool:
        return self.host is not None and self.host["low"] <= self.needed_bytes <= self.host["high"]

    def share(self, field: str) -> float:
        assert self.host is not None
        return self.host[field] / self.needed_bytes

    def marks(self) -> list[str]:
        return [
            "right" if verdict == right else "unknown" if verdict == "unknown" else "wrong"
            for verdict, right in zip(self.verdicts, RIGHT_VERDICTS.values(), strict=True)
        ]


def measure(case: dict[str, Any], names: dict[str, str], binary: Path, folder: Path) -> Score:
    def fill(text: str, is_shell: bool = False) -> str:
        for name, value in names.items():
            text = text.replace(f"{{{name}}}", shlex.quote(value) if is_shell else value)
        return text

    def output_of(command: list[str], codes: tuple[int, ...] = (0,)) -> str:
        done = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        if done.returncode not in codes:
            sys.exit(f"{case['name']}: {shlex.join(command)} failed.\n{done.stdout}{done.stderr}")
        return done.stdout

    def predict(share: float, *arguments: str) -> Any:
        question = ["--json", f"--at=n={case['target']}", f"--budget={int(share * needed)}"]
        answer = output_of([str(binary), "predict", *question, *arguments], codes=(0, 1, 3))
        return json.loads(answer)["predictions"][0]

    output_of(["sh", "-c", fill(case.get("build", ""), is_shell=True)])
    job = ["--", *map(fill, case["command"])]
    if "setup" in case:
        job = ["--setup", fill(case["setup"], is_shell=True), *job]
    output_of(
        [str(binary), "run", "--repeats=1", "-p", f"n={case['target']}", "-o", "run.json", *job]
    )
    [truth] = json.loads(output_of([str(binary), "show", "--json", "run.json"]))["cases"]
    needed = truth["metrics"]["peak_footprint_bytes"]

    sizes = ",".join(str(case["largest"] >> rung) for rung in reversed(range(5)))
    too_little, ample = RIGHT_VERDICTS
    answers = [
        predict(too_little, "-p", f"n={sizes}", "-o", "runs.json", *job),
        predict(ample, "runs.json"),
    ]
    return Score(
        case["name"],
        case["target"] / case["largest"],
        needed,
        answers[0].get("host"),
        [answer["verdict"] for answer in answers],
        (folder / "runs.json").stat().st_size,
    )


def table_row(score: Score) -> str:
    interval, holds, error = "unknown", "", ""
    if score.host is not None:
        interval = f"{score.host['low'] / MIB:,.0f} to {score.host['high'] / MIB:,.0f}"
        holds = "yes" if score.holds else "**no**"
        error = f"{score.share('estimate') - 1:+.1%}"
    verdicts = [
        f"**{verdict}**" if mark == "wrong" else verdict
        for verdict, mark in zip(score.verdicts, score.marks(), strict=True)
    ]
    cells = [score.name, f"{score.reach:.0f}x", f"{score.needed_bytes / MIB:,.0f}", interval, holds]
    return f"| {' | '.join([*cells, error, *verdicts])} | {score.file_bytes / MIB:.1f} |"


def summary(scores: list[Score]) -> str:
    marks = [mark for score in scores for mark in score.marks()]
    text = (
        f"Of {len(marks)} verdicts, {marks.count('right')} were right, "
        f"{marks.count('wrong')} wrong and {marks.count('unknown')} unknown. "
        f"The interval held for {sum(score.holds for score in scores)} of {len(scores)} jobs."
    )
    known = [score for score in scores if score.host is not None]
    if not known:
        return text
    error = statistics.median(abs(score.share("estimate") - 1) for score in known)
    width = statistics.median(score.share("high") - score.share("low") for score in known)
    return (
        f"{text} Among the {len(known)} with a figure, the median error was {error:.1%}, "
        f"and the interval's median width {width:.0%} of the need."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the jobs whose name has one of these")
    parser.add_argument("--cases", type=Path, default=HERE / "cases.toml")
    parser.add_argument("--peakmark", type=Path, default=BUILD / "bin/peakmark")
    parser.add_argument("--python", default=sys.executable, help="for the jobs")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the runs")
    options = parser.parse_args()
    names = {"jobs": str(options.cases.resolve().parent / "jobs"), "python": options.python}
    cases = [
        case
        for case in tomllib.loads(options.cases.read_text())["case"]
        if not options.words or any(word in case["name"] for word in options.words)
    ]
    if not cases:
        parser.error(f"no job's name in {options.cases} has one of those words")

    print(
        "| Job | Beyond the runs | Needed, MiB | Interval, MiB | Holds | Error "
        "| In 0.7 times that | In 1.5 times | File, MiB |\n|---|--:|--:|--:|---|--:|---|---|--:|"
    )
    scores = []
    with tempfile.TemporaryDirectory() as scratch:
        for number, case in enumerate(cases, 1):
            folder = (options.keep or Path(scratch)) / str(number)
            folder.mkdir(parents=True)
            scores.append(measure(case, names, options.peakmark.resolve(), folder))
            print(table_row(scores[-1]), flush=True)
    print(f"\n{summary(scores)}")


if __name__ == "__main__":
    main()
