"""snappy's and RE2's own benchmarks, from the system's source packages."""

import json
import shutil
import subprocess
import sys

import pytest

pytestmark = pytest.mark.full

RUNS = 20
# This release of RE2 has a stand-in for Google Benchmark, with the same interface.
RE2_HEADER = """#include <benchmark/benchmark.h>
#include "util/logging.h"
"""


def replace_in(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new, 1))


def build_snappy(folder, library):
    flags = ["-DSNAPPY_BUILD_TESTS=OFF", "-DSNAPPY_BUILD_BENCHMARKS=OFF"]
    subprocess.run(["cmake", "-S", folder, "-B", folder / "made", *flags], check=True)
    names = "snappy snappy-sinksource snappy-stubs-internal snappy-test snappy_test_data"
    files = [folder / f"{name}.cc" for name in [*names.split(), "snappy_benchmark"]]
    link(folder, files, ["-DHAVE_CONFIG_H", f"-I{folder}/made"], library)


def build_re2(folder, library):
    (folder / "util/benchmark.h").write_text(RE2_HEADER)
    for maker in folder.glob("re2/make_*.p[ly]"):
        table = maker.with_name(f"{maker.stem.removeprefix('make_')}.cc")
        command = ["perl" if maker.suffix == ".pl" else sys.executable, maker]
        table.write_bytes(subprocess.check_output(command))
    files = list(folder.glob("re2/*.cc"))
    files += [folder / f"util/{name}.cc" for name in ("rune", "strutil", "pcre")]
    names = "regexp_benchmark", "backtrack", "null_walker"
    link(folder, files + [folder / f"re2/testing/{name}.cc" for name in names], [], library)


def link(folder, files, flags, library):
    (folder / "main.cc").write_text("#include <benchmark/benchmark.h>\nBENCHMARK_MAIN();\n")
    compiler = ["c++", "-std=c++17", "-O2", "-g", "-DNDEBUG", "-pthread", "-ffunction-sections"]
    objects = []
    for file in [*files, folder / "main.cc"]:
        objects.append(made := file.with_suffix(".o"))
        if not made.exists() or made.stat().st_mtime < file.stat().st_mtime:
            subprocess.run([*compiler, f"-I{folder}", *flags, "-c", file, "-o", made], check=True)
    # Unused helpers would need other compression libraries.
    command = [*compiler, *objects, *library, "-Wl,--gc-sections", "-o", folder / "bench"]
    subprocess.run(command, check=True)


PROJECTS = {
    "snappy": {
        "build": build_snappy,
        "library": "static",
        "whole": ".",
        "filter": ".",
        # A second hash table in each call.
        "plant": (
            "snappy.cc",
            "  internal::WorkingMemory wmem(N);\n",
            "  internal::WorkingMemory wmem(N);\n  std::string spare(32 << 10, 0);\n",
        ),
        "culprit": "snappy::Compress(",
        "affected": "BM_ZFlat",
    },
    "re2": {
        "build": build_re2,
        "library": "shared",
        # Without PCRE, which this build lacks, and the texts that take seconds.
        "whole": "-PCRE|/2097152|/16777216",
        # Most of its processes first make 16 MiB of text, so only some are run 20 times.
        "filter": "(edRE2|DFA|Compile)(/512)?(/threads:.)?$",
        # One more small block for each pattern that is compiled.
        "plant": (
            "re2/compile.cc",
            "  Regexp* sre = re->Simplify();\n",
            "  Regexp* sre = re->Simplify();\n  std::string note(24, 0);\n",
        ),
        "culprit": "re2::Compiler::Compile(",
        "affected": "BM_RE2_Compile",
    },
}


@pytest.mark.parametrize("name", PROJECTS)
def test_unchanged_code_passes_and_a_small_change_is_named(
    name, source_of, library_flags, peakmark, tmp_path
):
    project = PROJECTS[name]
    folder = shutil.copytree(source_of(name), tmp_path / name)
    project["build"](folder, library_flags(project["library"]))

    def run(output, *flags, cases="filter"):
        target = ["--gbench", "./bench", f"--filter={project[cases]}"]
        return peakmark("run", *target, *flags, "-o", tmp_path / output, cwd=folder, timeout=3600)

    def judge(base, new):
        judged = peakmark("compare", base, new, "--json")
        cases = json.loads(judged.stdout)["cases"]
        return judged.returncode, [case for case in cases if case["gate"] != "passed"]

    assert run("whole.json", "--stacks", cases="whole").returncode == 0
    cases = json.loads((tmp_path / "whole.json").read_text())["cases"]
    assert all("loop" in case["profile"] for case in cases)
    assert (tmp_path / "whole.json").stat().st_size < len(cases) * (10 << 10)

    assert run("base.json", "--stacks").returncode == 0
    for _ in range(RUNS):
        run("again.json")
        assert judge("base.json", "again.json") == (0, [])

    file, old, new = project["plant"]
    replace_in(folder / file, old, new)
    project["build"](folder, library_flags(project["library"]))
    run("worse.json", "--stacks")
    exit_code, failed = judge("base.json", "worse.json")

    assert exit_code == 1
    assert any(case["name"].startswith(project["affected"]) for case in failed)
    for case in failed:
        assert case["site_changes"][0]["blame"]["function"].startswith(project["culprit"])
