"""Other tools' own readers."""

import os
import resource
import shutil
import subprocess

import pytest


def cap_memory():
    # heaptrack has been seen to grow past 16 GB.
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))


@pytest.fixture
def tool(tmp_path):
    """Run an installed tool in the test's folder. It must succeed."""

    def run(*args, **options):
        if shutil.which(args[0]) is None:
            pytest.fail(f"{args[0]} is not installed. Run scripts/setup test.")
        done = subprocess.run(
            list(map(str, args)),
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=300,
            **options,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def record(tool, tmp_path):
    """The trace of a command under heaptrack."""

    def run(*command):
        # Without a display, heaptrack cannot open its window afterwards.
        unset = ("DISPLAY", "WAYLAND_DISPLAY")
        environment = {name: value for name, value in os.environ.items() if name not in unset}
        tool("heaptrack", "-o", "recorded", *command, preexec_fn=cap_memory, env=environment)
        (trace,) = tmp_path.glob("recorded.*")
        return trace

    return run


@pytest.fixture
def heaptrack_print(tool):
    def run(trace, *flags):
        unfiltered = ("-m0", "-t0", "--disable-builtin-suppressions")
        return tool("heaptrack_print", trace, *unfiltered, *flags, preexec_fn=cap_memory)

    return run


@pytest.fixture
def heaptrack_figures(heaptrack_print, tmp_path):
    """Each stack's exact `peak`, `leaked` or `allocations`; heaptrack's summary rounds them."""

    def read(trace, cost):
        heaptrack_print(trace, "-p0", "-a0", "-T0", "-F", "flames", "--flamegraph-cost-type", cost)
        lines = (tmp_path / "flames").read_text(errors="replace").split("\n")[:-1]
        return [(stack, int(figure)) for stack, _, figure in (x.rpartition(" ") for x in lines)]

    return read


@pytest.fixture
def pprof(tool):
    def run(*args):
        done = tool("go", "tool", "pprof", *args)
        assert done.stderr == ""
        return done.stdout

    return run
