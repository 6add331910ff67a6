"""No output costs the user a file."""

import json
import resource

import pytest

MIB = 1 << 20


@pytest.fixture
def saved(run, tmp_path):
    run("--repeats", "1", "--", "true", "data.json")
    (tmp_path / "other.json").write_bytes((tmp_path / "out.json").read_bytes())
    (tmp_path / "data.json").write_text('{"precious": 1}')
    return tmp_path


@pytest.mark.parametrize(
    "line",
    [
        "profile -o data.json -- touch ran",
        "run -o data.json -- touch ran",
        "predict -o data.json -p n=1,2,4 --at n=8 -- touch ran {n}",
        "predict -o data.json --at n=8 out.json",
        "merge out.json -o data.json",
        "run -o out.json -- sh -c 'touch ran; cat out.json'",
        "run -o out.json -- touch ran < out.json",
        "run --baseline out.json --markdown data.json -- touch ran --input=data.json",
        "nightly --history nights -o data.json -- touch ran data.json",
        "nightly --history nights -o data.json -- touch ran",
        "run --baseline out.json --markdown data.json --setup 'cp data.json w' -- touch ran",
        "export out.json --format csv -o data.json",
        "compare out.json out.json --markdown data.json",
        "compare out.json out.json --junit other.json",
        "report out.json -o other.json",
        "export out.json --format csv -o other.json",
    ],
)
def test_a_file_that_would_be_lost_is_refused_before_anything_runs(shell, saved, line):
    before = {file: file.read_bytes() for file in saved.iterdir()}

    ran = shell(f"peakmark {line}")

    assert ran.returncode == (125 if line.startswith("profile") else 2)
    assert "would replace" in ran.stderr
    assert {file: file.read_bytes() for file in saved.iterdir()} == before


def test_a_page_or_export_never_replaces_a_file_of_its_history(peakmark, tmp_path):
    peakmark("nightly", "--history", "nights", "--no-report", "--repeats", "1", "--", "true")
    files = list(tmp_path.glob("nights/*/*/*.json"))

    assert len(files) >= 2
    for file in files:
        assert peakmark("report", "nights", "-o", file).returncode == 2
        assert peakmark("export", "nights", "--format", "csv", "-o", file).returncode == 2


@pytest.mark.parametrize("encoding", [None, "utf-8", "utf-8-sig", "utf-16"])
def test_results_replace_an_empty_file_and_earlier_results(run, saved, encoding):
    earlier = json.dumps(json.loads((saved / "out.json").read_text()), sort_keys=True)
    (saved / "out.json").write_bytes(earlier.encode(encoding) if encoding else b"")

    [case], _ = run("--repeats", "1", "--", "echo")

    assert case["name"] == "echo"


def test_a_file_that_the_job_writes_or_that_has_the_default_name_stays(peakmark, tmp_path):
    (tmp_path / "peakmark-true.json").write_text("mine\n")
    assert "Saved peakmark-true-2.json" in peakmark("profile", "--", "true").stderr
    ran = peakmark("profile", "-o", "out.json", "--", "sh", "-c", "echo mine > out.json")

    assert "Saved out-2.json" in ran.stderr
    assert [(tmp_path / name).read_text() for name in ("peakmark-true.json", "out.json")] == [
        "mine\n"
    ] * 2


def peaks_in(show_cases, folder):
    files = folder.glob("*.json")
    return sorted(show_cases(file)[0]["metrics"]["peak_heap_bytes"] // MIB for file in files)


@pytest.mark.parametrize("flag", ["", "-o out.json"])
def test_runs_in_parallel_keep_a_file_each(shell, show_cases, holder, tmp_path, flag):
    meet = 'touch "at$1"; until [ $(ls at* | wc -l) = 4 ]; do sleep 0.01; done'
    job = f"sh -c '{meet}; exec {holder} $1 1049' sh ${{n}}001"
    shell(f"peakmark profile {flag} -- sh -c true")

    shell(f"for n in 1 2 3 4; do peakmark profile {flag} -- {job} & done; wait")

    assert peaks_in(show_cases, tmp_path) == [1, 2, 3, 4]


def test_a_run_keeps_what_finished_while_another_still_runs(shell, show_cases, holder, tmp_path):
    """As under make -j2, where the third job starts when the first has ended."""
    profile = "peakmark profile --name job --"
    long = f"sh -c 'touch ready; until [ -e go ]; do sleep 0.01; done; exec {holder} {3 * MIB}'"
    short = f"{profile} {holder} {MIB}; {profile} {holder} {2 * MIB}"

    shell(f"{profile} {long} & until [ -e ready ]; do sleep 0.01; done; {short}; touch go; wait")

    assert peaks_in(show_cases, tmp_path) == [1, 2, 3]


@pytest.mark.parametrize("limit_mib", [60, 120, 200])
@pytest.mark.parametrize("command", [["show"], ["compare", "out.json"]], ids=str)
def test_a_file_too_large_for_memory_is_refused(peakmark, saved, command, limit_mib):
    results = json.loads((saved / "out.json").read_text())
    results["cases"][0]["profile"]["timeline"] = [[1, 2, 3, 4, 5]] * 2_000_000
    (saved / "large.json").write_text(json.dumps(results))

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (limit_mib * MIB,) * 2)

    ran = peakmark(*command, "large.json", preexec_fn=limit)

    assert ran.returncode == 2
    assert "large.json is too large for the memory here" in ran.stderr
