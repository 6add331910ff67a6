"""A comment `holds N MiB` in a program says what its line must be blamed for."""

import re
from pathlib import Path

import pytest

MIB = 1 << 20
PROGRAMS = Path(__file__).parent / "programs"


def marked_lines(script):
    lines = enumerate(Path(script).read_text().splitlines(), 1)
    marks = {n: int(mark[1]) for n, text in lines if (mark := re.search(r"holds (\d+) MiB$", text))}
    assert marks
    return marks


def rows_at(rows, script, line):
    place = (str(script), line)
    return [r for r in rows if r["blame"] and (r["blame"]["file"], r["blame"]["line"]) == place]


def assert_marks_hold(rows, script, within=0.03):
    wanted = marked_lines(script)
    found = {n: sum(row["bytes"] for row in rows_at(rows, script, n)) / MIB for n in wanted}
    assert found == pytest.approx(wanted, rel=within)
