"""`show` and `--version`."""

import json
import re
from pathlib import Path

import jsonschema
import pytest

SAMPLE = Path(__file__).parent.parent / "model/results-v1.json"


def test_the_sample_of_version_one_fits_the_schema(check_schema):
    sample = json.loads(SAMPLE.read_bytes())
    check_schema(sample)

    sample["cases"][0]["samples"][0]["metrics"]["peak_heap_bytes"] = 1.5
    with pytest.raises(jsonschema.ValidationError):
        check_schema(sample)


def test_json_has_medians_and_whole_stacks(show_cases):
    copy, save = show_cases(SAMPLE)

    assert list(copy["params"].items()) == [("size", "64 mib"), ("limit", "off")]
    assert copy["metrics"] == {
        "peak_heap_bytes": 67108864,
        "peak_rss_bytes": 73400320,
        "peak_tree_pss_bytes": None,
        "wall_seconds": 0.25,
    }
    assert isinstance(copy["metrics"]["peak_heap_bytes"], int)
    assert copy["phases"] == [{"name": "write", "metrics": {"peak_heap_bytes": 1048576}}]
    assert copy["peak_sites"] == copy["failed_allocations"] == copy["warnings"] == []
    assert (save["status"], save["exit_code"], save["signal"]) == ("over_budget", None, "SIGABRT")
    sites = save["peak_sites"]
    assert [(site["memory"], site["bytes"]) for site in sites] == [
        ("heap", 268435456),
        ("mapped", 65536),
        ("heap", 4096),
    ]
    assert [frame["line"] for frame in sites[0]["frames"]] == [0, 6, 20]
    assert sites[0]["blame"] == sites[0]["frames"][1]
    (failure,) = save["failed_allocations"]
    assert failure["blame"]["function"] == "to_le_bytes"
    assert failure["holders"][0]["blame"] == sites[0]["blame"]


def test_top_limits_the_sites(peakmark):
    shown = json.loads(peakmark("show", SAMPLE, "--json", "--top", 1).stdout)

    assert len(shown["cases"][1]["peak_sites"]) == 1
    assert peakmark("show", SAMPLE, "--top", "-1").returncode == 2


def test_the_table_has_units_spread_and_faults(peakmark):
    shown = peakmark("show", SAMPLE)

    assert shown.returncode == 0
    assert re.search(r"64.0 MiB +70.0 MiB ±5.0% +250 ms ±50%", shown.stdout)
    assert "save reached its heap limit of 400.0 MiB and aborted (SIGABRT)" in shown.stdout
    assert "| memory allocation of 268435456 bytes failed" in shown.stdout
    assert "A made-up warning." in shown.stdout


def test_a_profile_leads_with_the_answer(peakmark, tmp_path):
    results = json.loads(SAMPLE.read_bytes())
    del results["cases"][0]
    (tmp_path / "save.json").write_text(json.dumps(results))
    lines = [" ".join(line.split()) for line in peakmark("show", "save.json").stdout.splitlines()]

    assert lines[0].endswith("aborted (SIGABRT) after an allocation was refused")
    assert lines[2:4] == [
        "refused 256.0 MiB to_le_bytes save.cpp:10 < main",
        "live 256.0 MiB build_features save.cpp:6 < main",
    ]
    assert lines[5].startswith("It needs at least 512.0 MiB. The request is the size of a live")
    assert len(lines) <= 24


@pytest.mark.parametrize(
    ("function", "shown"),
    [
        ("std::vector<int, std::allocator<int> > load<int>(unsigned long)", "load"),
        ("unsigned long const* io::load<int>(char*) const [clone .cold]", "io::load"),
        ("Pool::operator new(unsigned long)", "Pool::operator new"),
        ("bool operator< <int>(Key<int>, Key<int>)", "operator<"),
        ("<Rows as Iterator>::next", "<Rows as Iterator>::next"),
        ("a_long_library::storage::Worker::read_chunks()", "storage::Worker::read_chunks"),
    ],
)
def test_a_function_is_shown_by_its_own_name(peakmark, tmp_path, function, shown):
    text = SAMPLE.read_text().replace("to_le_bytes", function)
    (tmp_path / "named.json").write_text(text)

    assert re.search(
        f"refused +256.0 MiB +{re.escape(shown)} +save.cpp:10",
        peakmark("show", "named.json").stdout,
    )


def test_a_phase_has_a_table_of_its_own(peakmark):
    assert "1.0 MiB" in peakmark("show", SAMPLE, "--phase", "write").stdout
    assert "Did you mean 'write'?" in peakmark("show", SAMPLE, "--phase", "wirte").stderr


def test_a_file_saved_on_windows_reads_the_same(show_cases, tmp_path):
    text = b"\xef\xbb\xbf" + SAMPLE.read_bytes().replace(b"\n", b"\r\n")
    (tmp_path / "windows.json").write_bytes(text)

    assert show_cases("windows.json") == show_cases(SAMPLE)


@pytest.mark.parametrize("file", ["missing.json", ".", "/bin/true", "/dev/null"])
def test_an_unreadable_file_is_bad_input(peakmark, file):
    shown = peakmark("show", file, "--json")

    assert (shown.returncode, shown.stdout) == (2, "")
    assert file in shown.stderr


def test_output_that_is_lost_is_an_error(peakmark):
    with open("/dev/full", "w") as full:
        assert peakmark("show", SAMPLE, "--json", stdout=full).returncode == 2


def test_version(peakmark):
    assert re.fullmatch(r"peakmark \d+\.\d+\.\d+\n", peakmark("--version").stdout)
