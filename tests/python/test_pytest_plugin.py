"""`@pytest.mark.peakmark`, as a user's pytest runs it."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pytest

MIB = 1 << 20
SUITES = Path(__file__).parent / "suites"


@dataclass
class Verdict:
    outcome: str
    text: str
    mebibytes: float | None


@dataclass
class Session:
    printed: str
    tests: dict[str, Verdict]
    folder: Path


def verdict_of(case):
    faults = [child for child in case if child.tag in ("failure", "error", "skipped")]
    charged = case.find(".//property[@name='peakmark_bytes']")
    return Verdict(
        faults[0].tag if faults else "passed",
        " ".join(f"{fault.get('type')} {fault.get('message')} {fault.text}" for fault in faults),
        None if charged is None else int(charged.get("value")) / MIB,
    )


@pytest.fixture(scope="module")
def run_pytest(peakmark_binary, build_dir, tmp_path_factory):
    """Runs a copy of a file of suites/, where the project's own settings do not reach."""

    def run(name, *arguments):
        folder = tmp_path_factory.mktemp("a project")
        (folder / "test_it.py").write_text((SUITES / name).read_text())
        (folder / "conftest.py").write_text((SUITES / "user_conftest.py").read_text())
        env = os.environ | {
            "PYTHONPATH": str(build_dir / "share/peakmark/python"),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        flags = ["-p", "peakmark", "--strict-markers", "--junitxml=out.xml", "--basetemp=base"]
        command = [sys.executable, "-B", "-m", "pytest", *flags, *arguments]
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        assert done.returncode in (0, 1), done.stdout + done.stderr
        cases = ElementTree.parse(folder / "out.xml").iter("testcase")
        tests = {re.sub(r"\[pid.*", "", case.get("name")): verdict_of(case) for case in cases}
        return Session(done.stdout, tests, folder)

    return run


@pytest.fixture(scope="module")
def charges(run_pytest):
    return run_pytest("charges.py")


@pytest.mark.parametrize(
    ("name", "outcome", "mebibytes"),
    [
        ("test_beside_large_imports_and_fixtures", "passed", 4),
        ("test_brief_spike", "failure", 80),
        ("test_spikes_in_turn", "passed", 50),
        ("test_untouched_reservations", "passed", 0),
        ("test_small_arrow_array", "passed", 0),
        ("test_arrow_that_a_fixture_has_used", "failure", 80),
        ("test_shared_memory", "failure", 80),
        ("test_small_objects", "failure", 80),
        ("test_leaves_holes_in_the_heap", "passed", 50),
        ("test_fills_the_holes", "failure", 80),
        ("test_leaves_garbage", "passed", 50),
        ("test_after_garbage", "failure", 80),
        ("test_unknown_allocator", "passed", 50),
        ("test_unknown_allocator_again", "failure", 80),
        ("test_threads_together", "failure", 80),
        ("test_fork_beside_a_fixture", "passed", 30),
        ("test_children_in_turn", "passed", 40),
        ("test_parent_and_child_together", "failure", 80),
        ("test_static_child", "failure", 80),
    ],
)
def test_a_test_is_charged_what_it_took(charges, name, outcome, mebibytes):
    verdict = charges.tests[name]

    assert verdict.outcome == outcome, verdict.text
    # A fork copies the pages of Python's that it writes, and Arrow takes huge pages.
    assert verdict.mebibytes == pytest.approx(mebibytes, abs=6)


def test_a_failure_says_how_far_over_it_was(charges):
    text = charges.tests["test_brief_spike"].text

    assert re.search(r"took 80\.\d MiB, which is 16\.\d MiB over its limit of 64\.0 MiB", text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("test_brief_spike", "bytearray(80 * MIB)  # The spike."),
        ("test_arrow_that_a_fixture_has_used", "assert pa.repeat(7, 80 * MIB // 8)"),
        ("test_shared_memory", "block = SharedMemory("),
        ("test_small_objects", "np.broadcast_to(0.5, 2 * MIB)"),
    ],
)
def test_a_failure_starts_with_the_tests_own_line(charges, name, text):
    lines = (SUITES / "charges.py").read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if text in line]

    first_row = re.search("resident.*", charges.tests[name].text)[0]
    assert f"test_it.py:{number} " in first_row
    assert text in first_row


def test_a_failure_names_a_childs_line(charges):
    assert re.search(r"main +native\.c:11", charges.tests["test_parent_and_child_together"].text)


@pytest.mark.parametrize("flags", [[], ["-p", "xdist", "-n", "2"]], ids=["alone", "xdist"])
def test_a_worker_lasts_until_it_crashes(run_pytest, flags):
    session = run_pytest("many.py", *flags)

    failed = [name for name, verdict in session.tests.items() if verdict.outcome != "passed"]
    assert failed == ["test_one_of_many[25]"]
    assert "was killed (SIGSEGV)" in session.tests[failed[0]].text
    assert "in test_one_of_many" in session.tests[failed[0]].text
    assert len(session.tests) == 50
    workers = (session.folder / "workers").read_text().split()
    assert 2 <= len(workers) <= (3 if flags else 2)
    assert not any(Path(f"/proc/{pid}").exists() for pid in workers)


@pytest.fixture(scope="module")
def outcomes(run_pytest):
    return run_pytest("outcomes.py", "--flavour=lemon", "-s", "--", "test_it.py")


@pytest.mark.parametrize(
    ("name", "outcome", "words"),
    [
        ("test_unmarked_first", "passed", ""),
        ("test_own_process_has_options_and_fixtures[a::b]", "passed", ""),
        ("test_unmarked_after_a_class", "passed", ""),
        ("test_assertion", "failure", "At index 1 diff: 2 != 3"),
        ("test_skip", "skipped", "not today"),
        ("test_expected_to_be_over", "skipped", "pytest.xfail"),
        ("test_killed", "failure", "was killed (SIGKILL)"),
        ("test_broken_fixture", "error", "no database"),
        ("test_bad_limit", "error", "a comma is ambiguous"),
        ("test_misspelt_limit", "error", "The mark takes one limit"),
        ("test_zero_limit", "error", 'Write "off" for no limit'),
        ("test_limit_of_a_parameter[own]", "failure", "over its limit of 8.0 MiB"),
        ("test_limit_of_a_subclass", "failure", "over its limit of 8.0 MiB"),
        ("test_expected_to_fail_otherwise", "failure", "over its limit of 8.0 MiB"),
        ("test_marked_too_late", "failure", "marked after it had begun"),
        ("test_mocks_see_nothing_of_the_plugin", "passed", ""),
        ("test_unmeasured", "failure", "was killed (SIGKILL)"),
        ("test_over_and_wrong", "failure", "assert 1 == 2"),
        ("test_in_a_test_case", "failure", "over its limit of 8.0 MiB"),
        ("test_with_an_id_that_varies", "error", "an id that does not vary"),
    ],
)
def test_each_outcome_reaches_the_report(outcomes, name, outcome, words):
    verdict = outcomes.tests[name]

    assert verdict.outcome == outcome, verdict.text
    assert words in verdict.text


def test_output_warnings_and_temporary_files_are_kept(outcomes):
    assert outcomes.printed.count("printed by the test") == 1
    assert "Captured peakmark call" in outcomes.printed
    assert "DeprecationWarning: warned by the test" in outcomes.printed
    assert list((outcomes.folder / "base").glob("test_unmarked_first*/kept"))
