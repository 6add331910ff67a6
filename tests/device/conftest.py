import json
import os
import subprocess
from pathlib import Path

import pytest

PROGRAMS_DIR = Path(__file__).parent / "programs"


@pytest.fixture(scope="session")
def compile_program(tmp_path_factory):
    """Build a file of programs/ in a new folder, and give the result's path."""

    def build(source, *flags, name=None):
        output = tmp_path_factory.mktemp("device") / (name or Path(source).stem)
        compiler = ["cc"] if source.endswith(".c") else ["c++", "-std=c++20"]
        command = [*compiler, "-g1", "-pthread", PROGRAMS_DIR / source, "-o", output, *flags]
        subprocess.run(command, check=True)
        return output

    return build


@pytest.fixture(scope="session")
def driver(compile_program):
    flags = ["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1,-Bsymbolic"]
    return compile_program("simulated_driver.cpp", *flags, name="libcuda.so.1")


@pytest.fixture(scope="session")
def with_driver(driver):
    """An environment in which the simulated driver is the machine's."""
    return os.environ | {"LD_LIBRARY_PATH": str(driver.parent)}


@pytest.fixture(scope="session")
def cuda_scenes(compile_program, driver):
    return compile_program("cuda_scenes.cpp", driver, f"-Wl,-rpath,{driver.parent}")


@pytest.fixture
def profile(peakmark, tmp_path, check_schema):
    """Profile a command. Gives the case, with the finished peakmark process as `ran`."""

    def run(command, *flags, **options):
        ran = peakmark("profile", *flags, "-o", "out.json", "--", *command, **options)
        saved = json.loads((tmp_path / "out.json").read_text())
        # Checking every frame of a compiler's stacks would take most of the time.
        saved["cases"][0]["profile"] |= {"frames": [], "stacks": [], "strings": []}
        for process in saved["cases"][0]["profile"]["processes"]:
            process["sites"] = [site for site in process["sites"] if site[0] != "heap"][:50]
        check_schema(saved)
        [case] = json.loads(peakmark("show", "out.json", "--json", "--top", "200").stdout)["cases"]
        return case | {"ran": ran}

    return run
