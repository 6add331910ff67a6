"""The experiment behind the table in docs/accuracy.md. Run it with -s to see the rows.

In each job, the lines that end in `# peak` are those that hold memory at its peak. The others take
none, or have given it back by then.
"""

import subprocess
import sys
from pathlib import Path

import pytest
from marks import MIB, rows_at

JOBS_DIR = Path(__file__).parent / "jobs"
JOBS = sorted(path.stem for path in JOBS_DIR.glob("*.py") if path.stem != "make_inputs")

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    subprocess.run([sys.executable, JOBS_DIR / "make_inputs.py"], cwd=folder, check=True)
    return folder


def memrays_share(script, lines, folder):
    """Of its own peak, by the innermost frame that is in the script."""
    import memray

    run = [sys.executable, "-m", "memray", "run", "--quiet", "--force", "-o", "trace.bin", script]
    subprocess.run(run, cwd=folder, check=True, capture_output=True)
    right = total = 0
    for record in memray.FileReader(folder / "trace.bin").get_high_watermark_allocation_records():
        own = [line for _, file, line in record.stack_trace() if file == str(script)]
        total += record.size
        right += record.size if own and own[0] in lines else 0
    return right / total


@pytest.mark.parametrize("job", JOBS)
def test_nine_tenths_of_the_peak_are_blamed_on_the_right_lines(
    peakmark, show_cases, tmp_path, inputs, job
):
    script = JOBS_DIR / f"{job}.py"
    text = script.read_text().splitlines()
    lines = [number for number, line in enumerate(text, 1) if line.endswith("# peak")]

    peakmark("profile", "-o", tmp_path / "out.json", "--", sys.executable, script, cwd=inputs)

    [case] = show_cases("out.json")
    assert case["status"] == "ok"
    peak = case["metrics"]["peak_footprint_bytes"]
    right = sum(row["bytes"] for line in lines for row in rows_at(case["holders"], script, line))
    # Freed pages are rightly blamed on no line, and are no part of memray's peak.
    freed = sum(row["bytes"] for row in case["holders"] if row["kind"].endswith("slack"))
    ours = right / (peak - freed)
    theirs = memrays_share(script, lines, inputs)
    print(f"\n| `{job}` | {peak / MIB:,.0f} MiB | {freed / peak:.0%} | {ours:.0%} | {theirs:.0%} |")
    assert ours >= 0.9
