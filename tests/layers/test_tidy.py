"""scripts/tidy.py finds what clang-tidy would find in each file alone."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TIDY = Path(__file__).parents[2] / "scripts/tidy.py"
FILES = {
    "clean.hpp": "inline int one() { return ONE; }\n",
    "first.cpp": '#include "clean.hpp"\nint first() { return one(); }\n',
    # This check skips a file that is included.
    "second.cpp": "namespace other { int two(); }\nusing other::two;\n",
    "lone.hpp": "int defined_here = ONE;\n",
    "program.c": "int same(int a) { return a == a; }\n",
}


@pytest.fixture
def tidy(tmp_path):
    """Gives the places of the findings, and how many units were not checked again."""
    if not shutil.which("clang-tidy-14") and not shutil.which("clang-tidy"):
        pytest.skip("Run scripts/setup lint.")
    folder = tmp_path / "bench"  # .clang-tidy names the folders whose headers count.
    unit = folder / "Unity/unity_0_cxx.cxx"
    unit.parent.mkdir(parents=True)
    unit.write_text(f'#include "{folder}/first.cpp"\n#include "{folder}/second.cpp"\n')
    for name, text in FILES.items():
        (folder / name).write_text(text)

    def run(*files, one="1"):
        entry = {"file": str(unit), "command": f"c++ -DONE={one} -o unit.o -c {unit}"}
        (folder / "compile_commands.json").write_text(json.dumps([entry]))
        env = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
        command = [sys.executable, TIDY, folder, *files]
        ran = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        places = re.findall(r"^/.*/(\w+\.\w+:\d+):\d+: error", ran.stdout, re.MULTILINE)
        assert ran.returncode == (1 if places else 0), ran.stdout + ran.stderr
        return places, int(re.search(r"(\d+) had passed", ran.stdout)[1])

    return run


@pytest.mark.parametrize(
    ("file", "place"),
    [("second.cpp", "second.cpp:2"), ("lone.hpp", "lone.hpp:1"), ("program.c", "program.c:1")],
)
def test_a_finding_is_named_by_its_own_file_and_line_every_time(tidy, file, place):
    assert tidy("first.cpp", file)[0] == tidy("first.cpp", file)[0] == [place]


def test_what_has_passed_is_checked_again_only_when_an_input_changes(tidy, tmp_path):
    header = tmp_path / "bench/clean.hpp"

    assert tidy("first.cpp", "clean.hpp") == ([], 0)
    assert tidy("first.cpp", "clean.hpp") == ([], 1)
    assert tidy("first.cpp", one="unknown") == (["clean.hpp:1"], 0)
    header.write_text(FILES["clean.hpp"].removeprefix("inline "))
    assert tidy("first.cpp") == (["clean.hpp:1"], 0)
    header.unlink()
    assert tidy("first.cpp") == (["first.cpp:1"], 0)
