"""Programs whose peak follows a known law, predicted far beyond the sizes that may be run."""

import os
import sys
from pathlib import Path

import pytest

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

CASES = tomllib.loads((Path(__file__).parent / "cases.toml").read_text())["case"]
ROUNDING = 1.001
LADDER = ("-p", "n=64,128,256,512,1024")
ONCE = ("--repeats=1", "--single-pass")
MIB = 1 << 20


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_interval_holds_the_truth_and_is_tight(case, predict, shapes):
    flags, caps = [], {}
    for place, (name, values) in enumerate(case["params"].items(), 1):
        flags += [
            "-p",
            f"{name}={','.join(map(str, values))}",
            "--at",
            f"{name}={case['at'][name]}",
        ]
        caps[f"SHAPES_MAX_{place}"] = str(max(values))

    [answer] = predict(*flags, *ONCE, "--", shapes, *case["run"][1:], env=os.environ | caps)

    heap, truth = answer["metrics"]["peak_heap_bytes"], case["truth"]
    assert truth <= heap["high"] * ROUNDING
    if "slack" in case:
        assert truth / case["slack"] <= heap["low"] <= truth * ROUNDING
        assert heap["high"] <= truth * case["slack"]


@pytest.mark.parametrize(
    ("steps", "most_width"),
    [
        # Deeper than the probe's longest stack in the largest runs.
        ("nested:0:512:n:512", 0.02),
        ("block:0:1e6:1 halves:1:4096:n", 0.02),
        # 100 bytes in the largest run, beside a million times that.
        ("block:0:1e8:1 block:1:1e-4:n2 block:2:1e-6:n3", 0.05),
        # Two sites that take turns never add.
        ("block:0:4096:n free:0 block:1:4000:n free:1 " * 3, 0.02),
        # A site comes twice, and only its smaller moment has the site that will matter.
        ("block:0:1e7:1 block:1:4096:n free:1 free:0 block:2:0.1:n2 block:1:4096:n", 0.8),
        ("vector:0:1000:n:1.5", 0.6),
        ("block:0:4096:capped", 0.02),
        # Between two of the usual laws, whose sum fits the runs well.
        ("block:0:1e-3:n2.5", 0.1),
    ],
)
def test_awkward_programs(steps, most_width, predict, scripted, measured_heap):
    command = ["200", *steps.split()]

    [answer] = predict(*LADDER, "--at", "n=50000", *ONCE, "--", scripted, "{n}", *command)

    heap = answer["metrics"]["peak_heap_bytes"]
    truth = measured_heap(scripted, 50000, *command)
    assert heap["low"] <= truth <= heap["high"]
    assert heap["high"] - heap["low"] <= most_width * truth


def test_recursion_is_one_site(predict, scripted):
    [answer] = predict(
        *LADDER, "--at", "n=1e6", *ONCE, "--", scripted, "{n}", "1", "nested:0:512:n:512"
    )

    site = answer["metrics"]["peak_heap_bytes"]["sites"][0]
    assert "nest" in site["owner"]["function"]
    assert (site["law"], site["bytes"]) == ("512 n", 512_000_000)


def test_processes_that_follow_each_other_do_not_add(predict, shapes):
    line = f"'{shapes}' linear {{n}}; '{shapes}' quadratic {{n}}; true"

    [answer] = predict(*LADDER, "--at", "n=16384", *ONCE, "--", "sh", "-c", line)

    assert answer["metrics"]["peak_heap_bytes"]["estimate"] == pytest.approx(1024 * MIB, rel=0.001)


def test_mapped_memory_has_its_own_law(predict, python_with_mapping):
    [answer] = predict(*LADDER, "--at", "n=1e6", *ONCE, "--", *python_with_mapping)

    mapped = answer["metrics"]["peak_mapped_bytes"]
    assert mapped["estimate"] == pytest.approx(65536e6, rel=0.001)
    assert answer["metrics"]["peak_heap_bytes"]["high"] < 200 * MIB


@pytest.fixture
def python_with_mapping():
    script = "import mmap; kept = mmap.mmap(-1, {n} * 65536, flags=mmap.MAP_PRIVATE)"
    return [sys.executable, "-S", "-c", script]


def test_saving_70_gb_needs_twice_that_buffered_and_once_streamed(predict):
    sizes = "size=4MiB,8MiB,16MiB,32MiB,64MiB"

    buffered, streamed = predict(
        "npy", "-p", "writer=buffer,stream", "-p", sizes, "--at", "size=70GB", "--repeats=1"
    )

    for answer, truth in ((buffered, 140e9), (streamed, 70e9)):
        heap, rss = (answer["metrics"][name] for name in ("peak_heap_bytes", "peak_rss_bytes"))
        assert 0.98 * truth < heap["low"] < truth < heap["high"] < 1.02 * truth
        assert 0.8 * truth < rss["low"] < truth < rss["high"] < 1.2 * truth


@pytest.mark.full
def test_device_memory_has_its_own_law_and_budget(predict, peakmark):
    flags = ("tensor", "-p", "op=contract", "-p", "backend=opencl")
    planned = peakmark("plan", *flags, "-p", "n=512", "--json")
    if planned.returncode != 0:
        pytest.skip(f"OpenCL cannot be used: {planned.stderr.strip()}")

    [answer] = predict(
        *flags,
        *("-p", "n=4,8,16,32", "--at", "n=512", *ONCE),
        *("--budget=1MiB", "--budget-for=device"),
        codes=(1,),
    )

    assert answer["budget"]["needed"]["low"] == answer["metrics"]["peak_device_bytes"]["low"]
    assert "n^2" in answer["metrics"]["peak_device_bytes"]["formula"]
