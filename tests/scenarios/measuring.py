"""Measures a sweep, for the tests that assert on an effect's size."""

KIB = 1 << 10
MIB = 1 << 20


def measure(peakmark, show_cases, scenario, env=None, repeats=1, **params):
    """The cases, keyed by the values of the parameters that vary, in the order given."""
    flags = [word for name, value in params.items() for word in ("-p", f"{name}={value}")]
    done = peakmark(
        "run", scenario, f"--repeats={repeats}", "--single-pass", "-o", "r.json", *flags, env=env
    )
    assert done.returncode == 0, done.stdout + done.stderr
    varied = [name for name, value in params.items() if "," in str(value)]
    return {
        " ".join(case["params"][name] for name in varied): case for case in show_cases("r.json")
    }


def figure(case, metric, phase=None):
    assert case["status"] == "ok", case["reason"]
    rows = [case] if phase is None else [row for row in case["phases"] if row["name"] == phase]
    (row,) = rows
    return row["metrics"][metric]


def growth(case, phase):
    return figure(case, "heap_growth_bytes", phase)
