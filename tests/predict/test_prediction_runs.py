"""Which runs `predict` makes, what it gives them, and what it keeps of them."""

import gzip
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

MIB = 1 << 20
ROOT = Path(__file__).parents[2]
# It touches n bytes.
TOUCH = ("dd", "if=/dev/zero", "of=/dev/null", "bs={n}", "count=1")
HOLD_FILE = "import sys; held = open(sys.argv[1], 'rb').read() * 100"


def saved_cases(tmp_path):
    return json.loads((tmp_path / "r.json").read_text())["cases"]


def sizes_in(tmp_path):
    return sorted(int(case["params"][0]["value"]) for case in saved_cases(tmp_path))


def logged(tmp_path):
    return (tmp_path / "log").read_text().split()


def touching_after(line):
    return ("--", "sh", "-c", f"{line}; exec {' '.join(TOUCH)}")


@pytest.mark.parametrize(("flags", "times"), [((), 1), (("--repeats=2",), 2)])
def test_each_repeat_is_one_pass_and_one_is_the_default(flags, times, predict, tmp_path):
    sizes = ("-p", "n=1,2,4", "--at", "n=100", "--no-extra-runs")

    predict(*sizes, *flags, *touching_after("echo {n} >> log"), codes=(0, 3))

    assert logged(tmp_path) == sorted(["1", "2", "4"] * times)


def test_compiling_a_module_is_not_taken_for_the_smallest_runs_work(predict, tmp_path, show_cases):
    (tmp_path / "big.py").write_text("".join(f"def f{i}(x): return x + {i}\n" for i in range(5000)))
    sizes = ("-p", "n=1,2,4", "--at", "n=100", "--no-extra-runs", "-o", "r.json")
    writes_bytecode = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}

    predict(
        *sizes, "--", sys.executable, "-c", "import big; {n}", env=writes_bytecode, codes=(0, 3)
    )

    first, second, _ = (case["metrics"]["peak_heap_bytes"] for case in show_cases("r.json"))
    assert first == pytest.approx(second, rel=0.05)


def test_a_timed_loop_runs_once_for_each_size(predict, tmp_path):
    (tmp_path / "loop.cpp").write_text("""
#include <benchmark/benchmark.h>
#include <fstream>
void loop(benchmark::State& state) {
  std::ofstream("log", std::ios::app) << "ran\\n";
  for (auto _ : state) benchmark::ClobberMemory();
}
BENCHMARK(loop);
int main(int count, char** words) {
  benchmark::Initialize(&count, words);
  benchmark::RunSpecifiedBenchmarks();
}
""")
    subprocess.run(["c++", "loop.cpp", "-o", "loop", "-lbenchmark"], cwd=tmp_path, check=True)
    sizes = ("-p", "n=1,2,4", "--at", "n=100", "--no-extra-runs")

    predict(*sizes, "--gbench", "./loop", "--", "{n}", codes=(0, 3))

    assert len(logged(tmp_path)) == 3


def test_picked_sizes_keep_to_the_memory_allowance_and_run_once(peakmark, tmp_path, show_cases):
    flags = ("--at", "n=1e11", "--memory-allowance=64MiB", "--time-allowance=1h", "-o", "r.json")

    done = peakmark("predict", *flags, *touching_after("echo {n} >> log"))

    assert "64.0 MiB and 1 h" in done.stderr
    peaks = [case["metrics"]["peak_footprint_bytes"] for case in show_cases("r.json")]
    assert 8 * MIB < max(peaks) <= 64 * MIB
    assert len(set(logged(tmp_path))) == len(logged(tmp_path))
    assert not any(any(case["limits"].values()) for case in saved_cases(tmp_path))


def test_a_reservation_is_not_held_to_the_allowance(predict, scripted):
    steps = (f"block:0:{256 * MIB}:1", "block:1:8:n")

    [answer] = predict("--at=n=1e8", "--memory-allowance=32MiB", "--", scripted, "{n}", 1, *steps)

    heap = answer["metrics"]["peak_heap_bytes"]
    assert heap["estimate"] == pytest.approx(256 * MIB + 8e8, rel=0.01)


def test_no_size_within_the_allowance_is_an_error(peakmark):
    hog = (sys.executable, "-c", "import time; held = b'x' * (64 << 20); time.sleep(600); {n}")

    done = peakmark("predict", "--at", "n=1e6", "--memory-allowance=32MiB", "--", *hog)

    assert done.returncode == 2
    assert "--memory-allowance" in done.stderr
    assert "footprint limit of 32" in done.stderr


def test_no_more_is_allowed_than_the_machine_has(peakmark):
    done = peakmark("predict", "--at", "n=1e6", "--memory-allowance=1000TiB", "--", *TOUCH)

    amount, unit = re.search(r"at most ([\d.]+) (\w)iB", done.stderr).groups()
    machine_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    assert float(amount) * 1024 ** " KMGT".index(unit) < machine_bytes


# The pilots of this target are the powers of 4, so 32768 is a size that only the ladder has.
@pytest.mark.parametrize("size", [32768, 32769], ids=["ladder", "between"])
def test_a_picked_run_that_takes_too_much_memory_is_left_out(size, peakmark, tmp_path):
    hog = f"[ {{n}} != {size} ] || dd if=/dev/zero of=/dev/null bs=128M count=100000"
    flags = ("--at", "n=1048576", "--memory-allowance=32MiB", "-o", "r.json")

    done = peakmark("predict", *flags, *touching_after(hog))

    assert done.returncode == 0, done.stderr
    assert f"Left out sh n={size}, which reached its footprint limit" in done.stderr
    assert size not in sizes_in(tmp_path)


@pytest.mark.parametrize("place", ["command", "setup"])
def test_a_picked_run_ends_with_the_time_allowance(place, peakmark, tmp_path):
    hang = "[ {n} != 32768 ] || sleep 600"
    job = touching_after(hang) if place == "command" else ("--setup", hang, "--", *TOUCH)

    done = peakmark("predict", "--at", "n=1048576", "--time-allowance=10", "-o", "r.json", *job)

    assert done.returncode == 0, done.stderr
    assert "n=32768, which did not fit in the --time-allowance" in done.stderr
    assert sizes_in(tmp_path) == [4096, 8192, 16384, 65536]


def test_given_sizes_are_not_held_to_the_allowance(predict, tmp_path):
    flags = ("--memory-allowance=1MiB", "--time-allowance=0.001", "--no-extra-runs", "-o", "r.json")

    predict("-p", f"n={8 * MIB},{16 * MIB},{32 * MIB}", "--at", "n=1e9", *flags, "--", *TOUCH)

    assert len(sizes_in(tmp_path)) == 3


def doubtful(need_bytes):
    """A budget so near the need that no small run can tell."""
    return ("--at", f"n={need_bytes}", "--budget", need_bytes + MIB // 4, "--budget-for=heap")


def test_it_goes_on_to_the_run_that_would_settle_the_verdict(peakmark, tmp_path):
    flags = (*doubtful(256 * MIB), "--time-allowance=1h", "-o", "r.json")

    done = peakmark("predict", *flags, "--", *TOUCH)
    settled = sizes_in(tmp_path)
    held_back = peakmark("predict", *flags, "--no-extra-runs", "--", *TOUCH)

    assert "Going on to dd n=" in done.stderr
    assert settled[-1] > 16 * MIB
    assert (held_back.returncode, sizes_in(tmp_path)[-1]) == (3, 16 * MIB)


def test_it_says_when_the_memory_allowance_stops_it(peakmark, tmp_path):
    flags = (*doubtful(1024 * MIB), "--memory-allowance=48MiB", "-o", "r.json")

    done = peakmark("predict", *flags, "--", *TOUCH)

    assert done.returncode == 3
    assert re.search(r"Did not go on to dd n=.*the --memory-allowance is 48.0 MiB", done.stderr)
    assert sizes_in(tmp_path)[-1] < 48 * MIB


def test_it_says_when_the_time_allowance_stops_it(peakmark, scripted):
    # The pilots end at the first size that fails, so the rest of the way is long.
    job = ("--setup", "sleep 0.1; [ {n} -le 300000 ]", "--", scripted, "{n}", 1, "block:0:1:n")

    done = peakmark("predict", *doubtful(4096 * MIB), "--time-allowance=20", *job)

    assert done.returncode == 3
    assert re.search(r"Did not go on to .* of the --time-allowance is left", done.stderr)


def parts_given(peakmark, tmp_path, name, sizes):
    """What the runs of those sizes got as their file, and what predict said."""
    copy = ("sh", "-c", 'cp -- "$1" "part-$0"; basename -- "$1" > name', "{rows}", name)
    rows = f"rows={','.join(map(str, sizes))}"
    done = peakmark("predict", "--rows-of", name, "-p", rows, "--no-extra-runs", "--", *copy)
    assert done.returncode in (0, 3), done.stderr
    assert (tmp_path / "name").read_bytes() == os.fsencode(name) + b"\n"
    return [(tmp_path / f"part-{size}").read_bytes() for size in sizes], done.stderr


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("a.csv", [b"id,text\n", b'1,"two\nlines"\n', b'2,"a ""b\n"" c"\n', b"3,d\n"]),
        ("a.CSV", [b'"a\nb";c\r\n', b'1;5" nail\r\n', b'2;""\r\n', b"3;no newline"]),
        ("a.log", [b'"one\n', b"\n", b'three"\n', b"\xff\n"]),
        ("it's $(a) {b},\udcff *.txt", [b"1\n", b"2\n", b"3\n", b"4\n"]),
        ("long.csv", [b'"' + b"x\n" * 50_000 + b'"\n'] * 4),
    ],
    ids=["quoted", "crlf", "plain", "odd-name", "long"],
)
def test_each_run_gets_the_first_rows_under_the_files_name(name, rows, peakmark, tmp_path):
    (tmp_path / name).write_bytes(b"".join(rows))

    parts, said = parts_given(peakmark, tmp_path, name, [1, 2, 3, 4])

    assert parts == [b"".join(rows[:size]) for size in (1, 2, 3, 4)]
    assert "has 4 rows" in said


@pytest.fixture
def data(tmp_path):
    file = tmp_path / "data.csv"
    file.write_text("".join(f"{i:09}\n" for i in range(300_000)))
    return file


def test_it_predicts_for_the_whole_file_or_for_more(predict, data, tmp_path):
    job = ("--", sys.executable, "-c", HOLD_FILE, "data.csv")

    [whole] = predict("--rows-of", "data.csv", "-o", "r.json", *job)
    [more] = predict("r.json", "--at", "rows=3e6")

    assert whole["at"] == {"rows": "300000"}
    assert whole["metrics"]["peak_heap_bytes"]["estimate"] == pytest.approx(303e6, rel=0.02)
    assert more["metrics"]["peak_heap_bytes"]["estimate"] == pytest.approx(303e7, rel=0.02)
    assert saved_cases(tmp_path)[0]["command"][-1] == "data.csv"
    assert not saved_cases(tmp_path)[0]["warnings"]


def test_picked_sizes_stay_within_a_file_that_is_smaller_than_the_target(predict, data, tmp_path):
    predict("--rows-of=data.csv", "--at=rows=1e12", "-o", "r.json", "--", "wc", data, codes=(0, 3))

    assert 100_000 < sizes_in(tmp_path)[-1] <= 300_000


def test_only_paths_to_the_file_are_replaced_and_it_is_never_written(predict, data, tmp_path):
    before = data.read_bytes()
    (tmp_path / "old").mkdir()
    (tmp_path / "old/data.csv").touch()
    words = ["./data.csv", "--in=data.csv", "-idata.csv", str(data), "old-data.csv", "old/data.csv"]
    job = ("sh", "-c", 'echo "$@" > log; wc -l < "$1" >> lines; echo spoilt > "$1"', "sh", *words)
    sizes = ("-p", "rows=1,2,4", "--repeats=2", "--no-extra-runs")

    predict("--rows-of=data.csv", *sizes, "--", *job, codes=(0, 3))

    part = logged(tmp_path)[0]
    assert logged(tmp_path) == [part, f"--in={part}", f"-i{part}", part, *words[4:]]
    assert (tmp_path / "lines").read_text().split() == ["1", "1", "2", "2", "4", "4"]
    assert data.read_bytes() == before
    assert not Path(part).exists()


def test_the_rows_of_a_huge_file_are_estimated(peakmark, tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        for width in (64, 64, 64, 64, 128):
            file.write((b"x" * (width - 1) + b"\n") * (64 * MIB // width))
        file.truncate(100_000_000_000)

    done = peakmark("predict", "--rows-of=huge.txt", "-p", "rows=1,2,4", "--", "wc", "huge.txt")

    rows = int(re.search(r"has about ([\d,]+) rows", done.stderr)[1].replace(",", ""))
    # Any sample that falls on the short stretch of long lines stands for more than that.
    assert 4.5 * MIB <= rows <= 6 * MIB


@pytest.mark.parametrize(
    ("flags", "command", "complaint"),
    [
        ("data.csv", ["touch", "ran"], "does not name data.csv"),
        ("data.csv", ["sh", "-c", "cat data.csv > ran", "data.csv"], "middle of a word"),
        ("data.gz", ["cp", "data.gz", "ran"], "compressed or binary"),
        ("short.txt", ["cp", "short.txt", "ran"], "too few lines"),
        ("short.txt -p rows=1,2,4", ["cp", "short.txt", "ran"], "too few lines for rows=4"),
        ("empty.txt", ["cp", "empty.txt", "ran"], "too few lines"),
        (".", ["touch", ".", "ran"], "not a regular file"),
    ],
)
def test_a_file_that_cannot_be_cut_is_refused(flags, command, complaint, peakmark, data, tmp_path):
    (tmp_path / "data.gz").write_bytes(gzip.compress(data.read_bytes(), 1))
    (tmp_path / "short.txt").write_text("1\n2\n3\n")
    (tmp_path / "empty.txt").touch()

    done = peakmark("predict", "--rows-of", *flags.split(), "--", *command)

    assert done.returncode == 2
    assert complaint in done.stderr
    assert "--setup" in done.stderr
    assert not (tmp_path / "ran").exists()


def test_a_missing_file_is_named(peakmark):
    done = peakmark("predict", "--rows-of=none.csv", "--", "wc", "none.csv")

    assert (done.returncode, "Cannot read none.csv: No such" in done.stderr) == (2, True)


def test_a_busy_site_takes_few_ticks_and_still_ends(peakmark, scripted, tmp_path):
    steps = ("pieces:0:16:n:16", "free:0", "block:1:1:n")
    flags = ("--stacks", "--repeats=1", "--single-pass", "-o", "r.json")

    peakmark("run", *flags, "--", scripted, 1_000_000, 1, *steps)

    sites = saved_cases(tmp_path)[0]["profile"]["processes"][0]["sites"]
    lives = {site[3]: site[8] for site in sites}
    busy, later = lives[16_000_000], lives[1_000_000]
    assert busy[3] < later[0] < 100_000  # Of two million changes.
    assert later[4] - 1_000_000 == max(site[2] for site in sites if site[3] < 1_000_000)


MANY_SITES = """
import mmap, sys, time
n = int(sys.argv[1])
held = []
exec(compile("held.append(bytes(1000))\\n" * 12_000, "constant.py", "exec"))
held.append(bytes(600 + n * n // 1000))
shared = mmap.mmap(-1, 128 << 20)
shared[::4096] = bytes(32768)
time.sleep(0.3)
"""


def test_many_sites_are_folded_and_a_tiny_one_that_grows_is_kept(predict, tmp_path):
    (tmp_path / "job.py").write_text(MANY_SITES)
    flags = ("-p", "n=32,64,128,256,512", "--at", "n=1e7", "--budget-for=heap", "--budget=1G")

    [answer] = predict(*flags, "-o", "r.json", "--", sys.executable, "job.py", "{n}", codes=(1,))

    assert (tmp_path / "r.json").stat().st_size <= 10 * MIB
    heap = answer["metrics"]["peak_heap_bytes"]
    assert heap["estimate"] == pytest.approx(1e11, rel=0.05)
    assert heap["sites"][0]["blame"]["line"] == 6
    assert predict("r.json", *flags[2:], codes=(1,)) == [answer]
    for case in saved_cases(tmp_path):
        metrics, profile = case["samples"][0]["metrics"], case["profile"]
        sites = [site for site in profile["processes"][0]["sites"] if site[0] == "heap"]
        assert sum(site[4] for site in sites if site[1] is None) > 1000
        assert sum(site[2] for site in sites) == metrics["peak_heap_bytes"]
        assert sum(holder[1] for holder in profile["holders"]) == metrics["peak_footprint_bytes"]
        assert profile["holders"][0][0] != "smaller"
        assert profile["holders"][0][1] > 100 * MIB


def test_many_processes_are_bounded_too(predict, tmp_path):
    sizes = ("-p", f"n={8 * MIB},{16 * MIB},{32 * MIB}", "--no-extra-runs", "-o", "r.json")
    predict(*sizes, "--at=n=1e9", "--", "sh", "-c", f"/bin/true; {' '.join(TOUCH)}; :")
    results = json.loads((tmp_path / "r.json").read_text())
    for case in results["cases"]:
        processes = case["profile"]["processes"]
        processes[1:1] = [processes[1] | {"pid": 5_000_000 + i} for i in range(15_000)]
    (tmp_path / "many.json").write_text(json.dumps(results))

    [answer] = predict("many.json", "--at=n=1e9", "-o", "r.json", codes=(0, 3))

    assert (
        (tmp_path / "r.json").stat().st_size <= 10 * MIB < (tmp_path / "many.json").stat().st_size
    )
    assert answer["metrics"]["peak_heap_bytes"]["estimate"] == pytest.approx(1e9, rel=0.01)
    assert "of its 15003 processes" in saved_cases(tmp_path)[0]["warnings"][-1]


def test_the_score_marks_right_and_wrong_verdicts(peakmark_binary, tmp_path):
    hold = "import time; held = b'x' * min({n}, CAP); time.sleep(0.1)"
    (tmp_path / "cases.toml").write_text(
        "".join(
            f"""[[case]]
name = "{name}"
command = ["{{python}}", "-c", "{hold.replace("CAP", str(cap))}"]
largest = {16 * MIB}
target = {256 * MIB}
"""
            for name, cap in [("linear", 1024 * MIB), ("capped", 32 * MIB)]
        )
    )
    script = (sys.executable, ROOT / "scripts/predictions/score.py", "--cases=cases.toml")

    text = subprocess.check_output(
        [*script, "--peakmark", peakmark_binary], cwd=tmp_path, text=True
    )

    assert re.search(r"\| linear \| 16x \| 2[56]\d \| .* \| yes \| .* \| exceeds \| fits \|", text)
    assert re.search(r"\| capped .* \| \*\*no\*\* \| .* \| exceeds \| \*\*exceeds\*\* \|", text)
    assert "3 were right, 1 wrong and 0 unknown. The interval held for 1 of 2 jobs." in text
