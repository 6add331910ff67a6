import subprocess
from pathlib import Path

import pytest

PROGRAMS_DIR = Path(__file__).parent / "programs"


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """The path of a program in programs/, built on first use with these flags."""
    built = {}

    def build(source, *flags):
        if (source, flags) not in built:
            binary = tmp_path_factory.mktemp("program") / Path(source).stem
            compiler = ["cc"] if source.endswith(".c") else ["c++", "-std=c++20"]
            command = [*compiler, "-O2", "-g", "-pthread", PROGRAMS_DIR / source, "-o", binary]
            subprocess.run([*command, *flags], check=True)
            built[source, flags] = binary
        return built[source, flags]

    return build


@pytest.fixture
def actor(program):
    """The command line on which actor.c plays a script."""
    return lambda script: [program("actor.c"), *script.split()]


@pytest.fixture
def profile(peakmark, show_cases):
    """Profile a command. Gives the case, with the finished peakmark process as `ran`."""

    def run(command, *flags, **options):
        ran = peakmark("profile", *flags, "-o", "out.json", "--", *command, **options)
        [case] = show_cases("out.json")
        return case | {"ran": ran}

    return run
