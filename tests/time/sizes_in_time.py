"""Reading what `show --json` says of a moment."""

import time
from collections import Counter

MIB = 1 << 20


def mib_by(key, case):
    """Those that round to a MiB or more, either way."""
    totals = Counter()
    for site in case["peak_sites"]:
        totals[key(site)] += site["bytes"]
    return {name: round(size / MIB) for name, size in totals.items() if round(size / MIB)}


def function(site):
    return site["blame"]["function"]


def middle_of(case, phase):
    [span] = [span for span in case["phase_spans"] if span["name"] == phase]
    return f"{(span['start_seconds'] + span['end_seconds']) / 2}s"


def eventually(attempt):
    """The first result that is not false."""
    deadline = time.monotonic() + 100
    while not (result := attempt()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result
