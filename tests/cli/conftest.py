import os
import subprocess

import pytest


@pytest.fixture
def holder(build_dir):
    return build_dir / "tests/cli/cli_holder"


@pytest.fixture
def run(peakmark, show_cases):
    def run_cases(*args, exit_code=0, **options):
        ran = peakmark("run", "-o", "out.json", *args, **options)
        assert ran.returncode == exit_code, ran.stderr + ran.stdout
        return show_cases("out.json"), ran

    return run_cases


@pytest.fixture
def shell(peakmark_binary, tmp_path):
    """Run a line in bash, where `peakmark` is the built one."""

    def run_line(line, **options):
        path = f"{peakmark_binary.parent}:{os.environ['PATH']}"
        options = {"stdin": subprocess.DEVNULL, "env": os.environ | {"PATH": path}} | options
        command = ["bash", "-c", line]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, timeout=300, **options
        )

    return run_line
