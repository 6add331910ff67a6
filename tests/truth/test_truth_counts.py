"""`peakmark run` gives the true figures of one process, under every allocator."""

from truth_cases import CASES, figure_faults, with_every_allocator

COUNTED = [case for case in CASES if case["processes"] == 1 and not case.get("profile_only")]


@with_every_allocator(COUNTED)
def test_run_gives_the_true_figures(case, allocator, command_of, peakmark, show_cases):
    succeeds = case.get("exit") == 0

    ran = peakmark(
        "run", "--allocator", allocator, "--repeats", 1, "-o", "out.json", "--", *command_of(case)
    )

    assert ran.returncode == (0 if succeeds else 1), ran.stdout + ran.stderr
    [got] = show_cases("out.json")
    # A case that fails gets no unprobed pass, which is where `run` takes its RSS from.
    unchecked = ["peak_mapped_bytes"] if succeeds else ["peak_mapped_bytes", "peak_rss_bytes"]
    assert list(figure_faults(case, got, allocator, unchecked)) == []
