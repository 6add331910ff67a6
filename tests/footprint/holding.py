from pathlib import Path

import pytest

PROGRAMS_DIR = Path(__file__).parent / "programs"
MIB = 1 << 20


def footprint_of(case):
    return case["metrics"]["peak_footprint_bytes"] / MIB


def about(mib):
    """What the manual promises."""
    return pytest.approx(mib, abs=4 + mib * 0.03)


def held_by(case, name):
    """MiB of the rows that are blamed on that function, or are of that kind."""
    return sum(row["bytes"] for row in case["holders"] if name_of(row) == name) / MIB


def name_of(row):
    return row["blame"]["function"] if row["blame"] else row["kind"]
