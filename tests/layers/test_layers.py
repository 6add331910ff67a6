"""The check that includes point one way."""

import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[2] / "scripts/check_layers.py"


@pytest.mark.parametrize(
    ("file", "included", "complaint"),
    [
        ("bench/cli/a.cpp", "model/b.hpp", ""),
        ("bench/model/a.cpp", "cli/b.hpp", "includes from cli"),
        ("profilers/capture/watch/a.hpp", "capture/b.hpp", "includes from capture"),
        ("profilers/probe/hooks/a.cpp", "base/b.hpp", "includes from base"),
        ("bench/new/a.cpp", "model/b.hpp", "give its folder a place"),
    ],
)
def test_an_include_may_only_point_down(tmp_path, file, included, complaint):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f'#include "{included}"\n')

    ran = subprocess.run([sys.executable, CHECK, tmp_path], capture_output=True, text=True)

    assert ran.returncode == (1 if complaint else 0)
    assert complaint in ran.stderr
