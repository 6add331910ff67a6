"""Reads a measured case, for the tests that assert on an effect's size."""

KIB = 1 << 10
MIB = 1 << 20


def figure(case, metric, phase=None):
    assert case["status"] == "ok", case["reason"]
    rows = [case] if phase is None else [row for row in case["phases"] if row["name"] == phase]
    (row,) = rows
    return row["metrics"][metric]


def growth(case, phase):
    return figure(case, "heap_growth_bytes", phase)
