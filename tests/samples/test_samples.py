"""What a release stored opens, whole, in every later one.

Release 0.1.0 wrote all that is in v1/, from job.c and suite.toml, and gpu.json from the tests'
simulated CUDA driver. NAME.shown.json is what it printed of NAME. Never write them again.
"""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

V1 = Path(__file__).parent / "v1"
RESULTS = ["sweep", "profile", "gpu", "forecast"]
SECRET = re.compile("made-up-[a-z]+")


def assert_holds_all_of(now, then, place=""):
    """Fields may have been added."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds_all_of(now[key], value, f"{place}.{key}")
    elif re.search(r"processes\[[1-9]\d*\]\.command$", place):
        assert now == then[:1], place
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for i, item in enumerate(then):
            assert_holds_all_of(now[i], item, f"{place}[{i}]")
    else:
        assert now == then, place


def printed(peakmark, *args, **options):
    ran = peakmark(*args, **options)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


@pytest.mark.parametrize("name", RESULTS)
def test_results_open_with_every_figure(peakmark, name, check_schema):
    file = V1 / f"{name}.json"
    check_schema(json.loads(file.read_text()))

    shown = json.loads(printed(peakmark, "show", file, "--json", "--top", "0"))

    assert_holds_all_of(shown, json.loads((V1 / f"{name}.shown.json").read_text()))


def test_a_history_opens_with_every_night(peakmark):
    shown = json.loads(printed(peakmark, "history", "history", "--json", cwd=V1))

    assert_holds_all_of(shown, json.loads((V1 / "history.shown.json").read_text()))


def test_each_is_drawn(peakmark, tmp_path):
    printed(peakmark, "report", *(V1 / f"{name}.json" for name in RESULTS), V1 / "history")

    page = (tmp_path / "peakmark-report.html").read_text()
    for text in ("jemalloc", "CUDA device 0", "A larger table", "<code>main</code>", "1000.0 MiB"):
        assert text in page
    assert "&lt;code&gt;" not in page


def test_a_forecast_s_runs_give_its_prediction_again(peakmark):
    file = V1 / "forecast.json"
    [then] = json.loads(file.read_text())["forecast"]["predictions"]

    [now] = json.loads(printed(peakmark, "predict", file, "--at", "mib=1000", "--json"))[
        "predictions"
    ]

    heap = "peak_heap_bytes"
    assert now["metrics"][heap]["estimate"] == then["metrics"][heap]["estimate"] == 1000 << 20


def test_a_suite_runs_and_its_sweep_is_still_its_baseline(peakmark, tmp_path):
    shutil.copy(V1 / "suite.toml", tmp_path)
    subprocess.run(["cc", "-g", "-O1", V1 / "job.c", "-o", tmp_path / "job"], check=True)

    assert "Passed: 5 unchanged" in printed(
        peakmark, "run", "suite.toml", "--baseline", V1 / "sweep.json"
    )


@pytest.mark.parametrize(
    "line",
    [
        "show secrets.json --top 9",
        "show secrets.json --json",
        "compare secrets.json secrets.json --markdown /dev/stdout --junit OUT",
        "export secrets.json --format csv -o -",
        "export secrets.json --format perfetto -o -",
        "report secrets.json secret-forecast.json secret-history -o OUT",
        "predict secret-forecast.json --at mib=100 -o OUT",
        "history secret-history",
        "history secret-history --json",
        "export secret-history --format otava -o -",
    ],
)
def test_secrets_that_it_stored_are_masked(peakmark, tmp_path, line):
    out = tmp_path / "out"
    out.touch()

    ran = peakmark(*line.replace("OUT", str(out)).split(), cwd=V1)

    assert ran.returncode in (0, 3), ran.stderr
    text = ran.stdout + ran.stderr + out.read_text()
    assert "fetch" in text or "db/shop" in text
    assert SECRET.findall(text) == []


def test_a_series_with_a_secret_in_its_name_carries_on(peakmark, tmp_path):
    shutil.copytree(V1 / "secret-history", tmp_path / "history")
    subprocess.run(["cc", V1 / "job.c", "-o", tmp_path / "job"], check=True)
    flags = ("--history", "history", "--machine", "sample-host", "--no-report", "--name", "fetch")

    ran = peakmark("nightly", *flags, "-p", "url=postgres://me:rotated@db/shop", "--", "./job", "9")

    assert "Failed: 1 regressed." in ran.stdout
