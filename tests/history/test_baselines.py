"""Which night a case is held to."""

import json
import subprocess

import pytest
from made_up_nights import as_first_release

HEAP = "peak_heap_bytes"
# It holds as many KiB as the file says, in the heap or in static data.
PROGRAM = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static char pool[64 << 20];
int main(void) {
  size_t size = 0;
  if (fscanf(fopen("size-a", "r"), "%zu", &size) != 1) return 1;
  return *(char*)memset(BLOCK, 1, size << 10) - 1;
}
"""


def codes(nights, *mebibytes, **options):
    return [nights.code(a=size * 1024, **options) for size in mebibytes]


def measure_program(nights, *flags):
    subprocess.run(
        ["cc", "-xc", "-", "-o", nights.folder / "job", *flags],
        input=PROGRAM,
        text=True,
        check=True,
    )
    suite = 'repeats = 3\nsingle_pass = true\n[[benchmark]]\ncommand = ["./job"]\n'
    (nights.folder / "suite.toml").write_text(suite)


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ((40, 10, 10, 38, 38, 38, 10), [0, 0, 0, 1, 1, 1, 0]),
        ((40, 30, 20, 38, 38), [0, 0, 0, 1, 1]),
        ((40, 10, 10, 38, 38, 5, 5, 10, 10), [0, 0, 0, 1, 1, 0, 0, 1, 1]),
        ((10, 40, 20, 20, 20), [0, 1, 1, 1, 1]),
    ],
)
def test_an_improvement_that_lasts_two_nights_is_held(nights, sizes, expected):
    assert codes(nights, *sizes) == expected


def test_nights_in_which_a_child_is_killed_are_no_improvement(nights):
    job = "dd if=size-a of=/dev/null count=1 bs=$(cat size-a)K; sh child; true"
    suite = f'repeats = 1\nsingle_pass = true\n[[benchmark]]\ncommand = ["sh", "-c", "{job}"]\n'
    (nights.folder / "suite.toml").write_text(suite)
    child = nights.folder / "child"
    child.write_text("true")
    assert codes(nights, 40) == [0]

    child.write_text("ulimit -c 0; kill -SEGV $$")

    assert codes(nights, 10, 10, 10) == [3, 3, 3]


def test_nights_in_which_the_work_is_already_done_are_no_improvement(nights):
    job = "test -e done || dd if=/dev/zero of=done count=1 bs=60M"
    (nights.folder / "suite.toml").write_text(f'[[benchmark]]\ncommand = ["sh", "-c", "{job}"]\n')
    nights.run()

    assert [nights.code() for _ in range(3)] == [3, 3, 3]


@pytest.mark.parametrize("first_setup", ["", 'setup = "true"\n'])
def test_once_a_set_up_undoes_the_work_its_nights_can_improve(nights, first_setup):
    job = "test -e done || dd if=/dev/zero of=done count=1 bs=$(cat size-a)K"
    suite = f'[[benchmark]]\ncommand = ["sh", "-c", "{job}"]\n'
    (nights.folder / "suite.toml").write_text(suite + first_setup)
    assert codes(nights, 40) == [0]

    (nights.folder / "suite.toml").write_text(suite + 'setup = "rm -f done"\n')

    assert codes(nights, 10, 10, 38, 38) == [0, 0, 1, 1]


def test_a_set_up_that_was_stored_without_its_digest_is_not_taken_for_a_new_one(nights):
    job = "test -e done || dd if=/dev/zero of=done count=1 bs=60M"
    suite = f'[[benchmark]]\ncommand = ["sh", "-c", "{job}"]\nsetup = "true"\n'
    (nights.folder / "suite.toml").write_text(suite)
    nights.run()
    nights.edit("night", lambda night: night["cases"][0].pop("setup_digest"))

    assert [nights.code() for _ in range(3)] == [3, 3, 3]


def test_uncommitted_experiments_do_not_become_the_level(nights):
    def set_last_night_s_checkout(is_dirty):
        file, text = list(nights.files("*.night.json").items())[-1]
        state = {"commit": "1" * 40, "dirty": is_dirty}
        file.write_text(json.dumps(json.loads(text) | {"git": state}))

    for size, is_dirty in [(10, False), (1, True), (1, True)]:
        codes(nights, size)
        set_last_night_s_checkout(is_dirty)

    assert codes(nights, 10, 10) == [0, 0]


def test_the_history_shows_the_level_and_an_acceptance_lifts_it(nights, tracks):
    codes(nights, 40, 10, 11, 38)
    series = tracks("history", "--metric", "heap")[0]["series"]
    assert [one["baseline_night"] for one in series] == [2, 0]

    nights.accept("latest")

    assert codes(nights, 38, 45) == [0, 1]


def test_an_improvement_that_the_first_release_stored_is_held_without_its_results(nights):
    codes(nights, 40, 10, 10, 38)
    as_first_release(nights.history)
    for file in list(nights.files("*.results.json"))[1:]:
        file.unlink()

    assert codes(nights, 38, 10) == [1, 0]


def test_each_metric_keeps_its_own_level_whatever_the_repeats(nights):
    """The heap's fall must not carry the RSS's rise into the baseline."""
    measure_program(nights, "-DBLOCK=(malloc(size > 20000 ? 1 : 9 << 20), pool)")
    assert nights.code("--repeats", "5", a=10240) == 0

    assert codes(nights, 40, 40, 40) == [1, 1, 1]
    assert nights.code("--tolerance", "rss=off", a=10240) == 1


@pytest.mark.parametrize("change", ["new", "redefined"])
def test_a_metric_takes_its_baseline_from_the_first_night_that_has_it(nights, tracks, change):
    def rename(night):
        night["metrics"][night["metrics"].index(HEAP)] = "former_bytes"

    def remove(results):
        for case in results["cases"]:
            del case["samples"][0]["metrics"][HEAP]

    nights.arguments += ["--tolerance", "rss=900%"]
    codes(nights, 10, 10)
    if change == "new":
        nights.edit("night", rename)
        nights.edit("results", remove)
    else:
        nights.edit("night", lambda night: night.update(meanings={HEAP: 0}))

    assert codes(nights, 20, 20) == [0, 0]
    [series] = tracks("history", "--metric", "heap", "--case", "part=a")[0]["series"]
    assert (series["baseline_night"], series["change_points"]) == (2, [])
    assert codes(nights, 30, 30) == [1, 1]


def test_a_phase_in_the_gate_has_a_level_of_its_own(nights, peakmark):
    """Its peak was higher once, as the stored night is made to say."""

    def night():
        flags = ["--history", "history", "--no-report", "--suite", "suite", "--name", "job"]
        rule = ["--repeats", "1", "--single-pass", "--tolerance", "heap@copy=3%"]
        return peakmark("nightly", "copy", "-p", "size=4MiB", *flags, *rule).returncode

    def scale(position, factor):
        files = [list(nights.files(f"*.{kind}.json"))[position] for kind in ("night", "results")]
        medians, results = (json.loads(file.read_text()) for file in files)
        medians["cases"][0]["medians"][medians["metrics"].index(f"{HEAP}@copy")] *= factor
        for phase in results["cases"][0]["samples"][0]["phases"]:
            phase["metrics"][HEAP] = int(phase["metrics"][HEAP] * factor)
        for file, content in zip(files, (medians, results), strict=True):
            file.write_text(json.dumps(content))

    assert [night() for _ in range(4)] == [0] * 4
    scale(1, 0.5)
    assert night() == 0
    scale(2, 0.5)
    assert night() == 1


def test_rss_is_held_on_each_system_in_turn(nights, elsewhere):
    measure_program(nights, "-DBLOCK=pool")
    old, new = elsewhere(kernel="1.0"), elsewhere(kernel="2.0")

    assert codes(nights, 10, options=old) + codes(nights, 20, 20, options=new) == [0, 0, 0]

    assert codes(nights, 30, 30, options=new) + codes(nights, 20, options=old) == [1, 1, 1]


@pytest.mark.parametrize("flags", [[], ["-static"]])
def test_a_new_kernel_does_not_turn_a_regression_green(nights, elsewhere, flags):
    measure_program(nights, "-DBLOCK=pool", *flags)
    assert codes(nights, 10, 40) == [0, 1]

    assert codes(nights, 40, 40, options=elsewhere(kernel="9.0")) == [3, 3]
    nights.accept("latest")
    assert codes(nights, 40, options=elsewhere(kernel="9.0")) == [0]


@pytest.mark.parametrize("position", range(4))
@pytest.mark.parametrize("sizes", [(40, 10, 10, 38), (10, 38, 38, 38)])
def test_no_deleted_night_turns_a_regression_green(nights, sizes, position):
    codes(nights, *sizes, 38)
    for file in list(nights.files())[2 * position : 2 * position + 2]:
        file.unlink()

    assert nights.code() in (1, 3)


def test_a_deleted_night_does_not_make_an_improvement_last(nights):
    codes(nights, 40, 10, 40, 10, 40)
    for file in list(nights.files())[4:6]:
        file.unlink()

    assert nights.code() == 0


def test_a_deleted_night_that_decided_nothing_casts_no_doubt_on_a_later_case(nights):
    codes(nights, 10, 10, 10)
    list(nights.files("*.night.json"))[1].unlink()
    nights.set_parts("abc")

    assert codes(nights, 10, 10) == [0, 0]


def test_the_accepted_night_may_not_be_deleted_but_those_before_it_may(nights):
    codes(nights, 10, 20)
    nights.accept("latest")
    codes(nights, 30)
    first, accepted = list(nights.files("*.night.json"))[:2]

    first.unlink()
    assert codes(nights, 20) == [0]
    accepted.unlink()
    assert codes(nights, 20) == [3]


def test_a_night_file_of_the_first_release_is_missed_if_its_results_are_left(nights):
    codes(nights, 10, 40)
    as_first_release(nights.history)
    next(iter(nights.files("*.night.json"))).unlink()

    assert nights.code() == 3
