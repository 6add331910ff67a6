"""`peakmark.load`."""

import csv
import dataclasses
import os
import subprocess
import sys
import types
import typing
from pathlib import Path

import pytest

import peakmark as package

MIB = 1 << 20
EXAMPLE = Path(__file__).parents[1] / "model/results-v1.json"


@pytest.fixture(autouse=True)
def binary_in_path(peakmark_binary, monkeypatch):
    monkeypatch.setenv("PATH", f"{peakmark_binary.parent}{os.pathsep}{os.environ['PATH']}")


def has_type(value, kind):
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return any(has_type(value, option) for option in arguments)
    if origin is typing.Literal:
        return value in arguments
    if origin is list:
        return isinstance(value, list) and all(has_type(item, arguments[0]) for item in value)
    if origin is dict:
        return isinstance(value, dict) and all(has_type(v, arguments[1]) for v in value.values())
    if dataclasses.is_dataclass(kind):
        fields = typing.get_type_hints(kind).items()
        return isinstance(value, kind) and all(has_type(getattr(value, n), k) for n, k in fields)
    return isinstance(value, (int, float) if kind is float else kind)


def test_it_gives_the_figures_of_a_saved_file():
    results = package.load(EXAMPLE)

    copy, save = results.cases
    assert has_type(results, package.Results)
    assert (results.git.dirty, copy.machine.hostname) == (True, "example")
    assert copy.params == {"size": "64 mib", "limit": "off"}
    assert copy.metrics["peak_heap_bytes"] == 64 * MIB
    assert copy.phases == {"write": {"peak_heap_bytes": MIB}}
    assert (save.status, save.signal) == ("over_budget", "SIGABRT")
    assert (save.peak_sites[0].bytes, save.peak_sites[0].blame.line) == (256 * MIB, 6)
    assert save.failed_allocations[0].holders[0].blame == save.peak_sites[0].blame
    assert len(package.load(EXAMPLE, top=1).cases[1].peak_sites) == 1


def test_rows_share_their_columns_and_what_was_not_measured_is_none():
    results = package.load(EXAMPLE)

    copy, save = results.rows()
    assert list(copy) == list(save)
    assert (copy["param.size"], copy["counter.hit_rate"]) == ("64 mib", 0.5)
    assert copy["peak_tree_pss_bytes"] is copy["allocations"] is save["param.size"] is None
    assert [row["wall_seconds"] for row in results.repeat_rows()] == [0.25, 0.5, 1.5]
    assert [(r["phase"], r["peak_heap_bytes"]) for r in results.phase_rows()] == [("write", MIB)]
    sites = [(row["memory"], row["line"], row["bytes"]) for row in results.site_rows()]
    assert sites == [("heap", 6, 256 * MIB), ("mapped", 20, 65536), ("heap", None, 4096)]


def test_a_real_run_has_its_declared_types_and_the_csvs_figures(peakmark, tmp_path, monkeypatch):
    peakmark("run", "npy", "-p", "size=1MiB,2MiB", "--repeats=2", "--stacks", "--output=-é.json")
    exported = peakmark("export", "./-é.json", "--format=csv", "-o", "-").stdout
    monkeypatch.chdir(tmp_path)

    results = package.load("-é.json", top=0)

    assert has_type(results, package.Results)
    columns = ["name", "param.size", "repeat", "status", "peak_heap_bytes", "peak_rss_bytes"]
    expected = [row for row in csv.DictReader(exported.splitlines()) if not row["phase"]]
    assert len(expected) == 4
    for row, wanted in zip(results.repeat_rows(), expected, strict=True):
        assert [str(row[name]) for name in columns] == [wanted[name] for name in columns]
    for case in results.cases:
        held = sum(site.bytes for site in case.peak_sites if site.memory == "heap")
        assert held == case.metrics["peak_heap_bytes"]


def test_bad_input_raises_peakmarks_own_complaint(tmp_path, monkeypatch):
    (tmp_path / "half.json").write_text(EXAMPLE.read_text()[:900])

    with pytest.raises(package.PeakmarkError, match=r"^Cannot read .*absent\.json"):
        package.load(tmp_path / "absent.json")
    with pytest.raises(package.PeakmarkError, match=r"half\.json"):
        package.load(tmp_path / "half.json")
    with pytest.raises(ValueError, match="a comma is ambiguous"):
        package.parse_size("1,5GiB")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(package.PeakmarkError, match="add its bin folder to PATH"):
        package.load(EXAMPLE)


def test_sizes_read_as_in_flags():
    sizes = {"64 mib": 64 * MIB, "70GB": 70 * 10**9, "1e9": 10**9, "off": 0}

    assert {text: package.parse_size(text) for text in sizes} == sizes


def test_importing_the_package_loads_only_what_a_phase_needs(build_dir):
    script = (
        "import ctypes, collections.abc, contextlib, sys; before = set(sys.modules); "
        "import peakmark; print(*sorted(set(sys.modules) - before))"
    )
    env = os.environ | {"PYTHONPATH": str(build_dir / "share/peakmark/python")}

    loaded = subprocess.check_output([sys.executable, "-SBc", script], env=env, text=True)

    assert loaded.split() == ["peakmark", "peakmark.phases"]
    assert all(getattr(package, name) for name in package.__all__)
