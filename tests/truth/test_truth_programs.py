"""The programs do alone what the table says, so any difference under peakmark is peakmark's."""

import subprocess

import pytest
from truth_cases import CASES, PROGRAMS_DIR, shell_status


def test_every_program_has_one_case():
    programs = [path.stem for path in PROGRAMS_DIR.glob("*.*") if path.suffix != ".h"]

    assert sorted(programs) == sorted(case["name"] for case in CASES)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_program_alone_behaves_as_the_table_says(case, command_of, tmp_path):
    ran = subprocess.run(
        command_of(case),
        input=case.get("stdin", ""),
        capture_output=True,
        text=True,
        cwd=tmp_path,
        timeout=300,
    )

    status = ran.returncode if ran.returncode >= 0 else 128 - ran.returncode
    assert (status, ran.stdout) == (shell_status(case), case["stdout"]), ran.stderr
