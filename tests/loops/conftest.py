import fcntl
import subprocess
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
VENV = Path(__file__).parents[2] / ".venv"


@pytest.fixture(scope="session")
def source_of():
    """The folder of one of the system's source packages."""

    def find(name):
        if not (VENV / "sources" / name).is_dir():
            pytest.skip(f"the source of {name} is missing: run scripts/setup test full")
        return VENV / "sources" / name

    return find


@pytest.fixture(scope="session")
def compiled(tmp_path_factory, worker_id):
    """Runs the compiler once for all the workers, and gives what it made."""
    folder = tmp_path_factory.getbasetemp()
    folder = (folder if worker_id == "master" else folder.parent) / "loops"
    folder.mkdir(exist_ok=True)

    def compile_once(name, *arguments, **options):
        with open(folder / f"{name}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / name).exists():
                command = ["c++", "-std=c++17", "-O1", "-pthread", *arguments, "-o", folder / name]
                subprocess.run(command, check=True, **options)
        return folder / name

    return compile_once


@pytest.fixture(scope="session")
def library_flags(compiled, source_of):
    """How to link with the system's Google Benchmark, `shared` or `static`, or with a version."""

    def flags_for(library):
        if library == "shared":
            return ["-lbenchmark"]
        if library == "static":
            source = source_of("benchmark")
            files = [file for file in source.glob("src/*.cc") if file.stem != "benchmark_main"]
            flags = ["-r", "-O2", "-DNDEBUG", "-DHAVE_POSIX_REGEX", "-fPIE", f"-I{source}/include"]
            return [compiled("benchmark.o", *flags, *files)]
        prefix = VENV / "benchmarks" / library
        if not prefix.is_dir():
            pytest.skip(f"Google Benchmark {library} is missing: run scripts/setup full")
        return [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lbenchmark"]

    return flags_for


@pytest.fixture(scope="session")
def program(compiled, library_flags):
    def build(name, library="shared"):
        return compiled(
            f"{name}-{library}", "-g", PROGRAMS / f"{name}.cpp", *library_flags(library)
        )

    return build


@pytest.fixture
def measure(peakmark, show_cases):
    """The cases of a benchmark program, by name."""

    def run(binary, *flags, output="out.json", exit_code=0, **options):
        ran = peakmark("run", "--gbench", binary, "-o", output, *flags, **options)
        assert ran.returncode == exit_code, ran.stdout + ran.stderr
        return {case["name"]: case for case in show_cases(output)}

    return run
