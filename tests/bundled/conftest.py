import json
import re
import subprocess
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
PUBLIC = r"(?:m|c|re|v|pv|aligned_)alloc|free|(?:posix_)?memalign|[a-z]+allocx|mallctl"


@pytest.fixture(scope="session")
def jemalloc_archive(tmp_path_factory):
    """The system's jemalloc, with `own_` before its public names."""
    folder = tmp_path_factory.mktemp("jemalloc")
    archive = subprocess.getoutput("cc -print-file-name=libjemalloc_pic.a")
    symbols = subprocess.getoutput(f"nm -g {archive}")
    names = set(re.findall(rf" T ({PUBLIC})$", symbols, re.MULTILINE))
    (folder / "names").write_text("".join(f"{name} own_{name}\n" for name in names))
    command = ["objcopy", "--strip-debug", "--redefine-syms=names", archive, "own.a"]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "own.a"


@pytest.fixture(scope="session")
def built(tmp_path_factory, jemalloc_archive):
    """The path of a C program in programs/, built on first use with these flags."""
    known = {}

    def build(name, *flags):
        if (name, flags) not in known:
            binary = known[name, flags] = tmp_path_factory.mktemp("built") / name
            libraries = [jemalloc_archive, "-lm"] if name == "job" else []
            command = ["cc", "-O2", "-g", "-pthread", PROGRAMS / f"{name}.c", *libraries, *flags]
            subprocess.run([*command, "-o", binary], check=True)
        return known[name, flags]

    return build


@pytest.fixture
def measure(peakmark):
    """Measures a command once. Gives the case, with the finished peakmark process as `ran`."""

    def run(*command, flags=(), how="profile", **options):
        once = ["--repeats", "1", "--single-pass"] if how == "run" else []
        ran = peakmark(how, *once, *flags, "-o", "out.json", "--", *command, **options)
        # All the stacks of a Python job would take many seconds to print.
        shown = peakmark("show", "out.json", "--json", "--top", "100")
        [case] = json.loads(shown.stdout)["cases"]
        return case | {"ran": ran}

    return run
