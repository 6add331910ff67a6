"""Blame passes over code that only allocates for others, and over other people's libraries."""

import re
from collections import Counter
from pathlib import Path

import pytest
from naming import PROGRAMS, line_of, run

MIB = 2**20


def marks_in(source):
    lines = (PROGRAMS / source).read_text().splitlines()
    found = {at: re.search(r"// (\d+) (\w+)$", text) for at, text in enumerate(lines, 1)}
    return {at: (int(mark[1]), mark[2]) for at, mark in found.items() if mark}


def mib_by(field, sites):
    held = Counter()
    for site in sites:
        held[site["blame"][field]] += site["bytes"]
    return {key: round(size / MIB) for key, size in held.items() if size > MIB / 2}


@pytest.fixture
def build(tmp_path):
    def compile_to(name, recipe, *sources):
        compiler, *flags = recipe.split()
        run(compiler, *sources, *flags, "-o", tmp_path / name, cwd=tmp_path)
        return tmp_path / name

    return compile_to


@pytest.mark.parametrize(
    ("source", "recipe"),
    [
        ("wrapped.c", "gcc -g -O0"),
        ("wrapped.c", "gcc -g -O3"),
        ("wrapped.c", "gcc -g -O2 -flto"),
        ("wrapped.c", "clang -g -O2"),
        ("copies.cpp", "g++ -g -O0"),
        ("copies.cpp", "g++ -g -O2"),
        ("copies.cpp", "clang++ -g -O2"),
    ],
)
def test_each_build_blames_the_lines_that_chose_to_allocate(build, profile, source, recipe):
    sites = profile(build("job", recipe, PROGRAMS / source))["peak_sites"]

    marks = marks_in(source)
    assert mib_by("line", sites) == {line: mib for line, (mib, _) in marks.items()}
    for blame in (site["blame"] for site in sites if site["bytes"] >= MIB):
        assert marks[blame["line"]][1] in blame["function"]


def test_a_stripped_allocator_is_known_by_its_exported_name(build, profile):
    job = build("job", "gcc -O2 -s -rdynamic", PROGRAMS / "wrapped.c")

    held = mib_by("function", profile(job)["peak_sites"])

    assert [held[name] for name in ("load_keys", "load_values", "allocate_grid")] == [1, 5, 9]


@pytest.mark.parametrize("pattern", ["new_pool", "new_*"])
def test_a_flag_names_more_wrappers(build, profile, pattern):
    job = build("job", "gcc -g -O2", PROGRAMS / "wrapped.c")

    case = profile(job, flags=["--wrapper", pattern, "--wrapper", "new_pol"])

    held = mib_by("line", case["peak_sites"])
    assert [held[line_of("wrapped.c", f"new_pool({mib}")] for mib in (4, 6)] == [4, 6]
    (warning,) = case["warnings"]
    assert "--wrapper new_pol names no function" in warning


def test_a_suite_names_wrappers(build, peakmark, show_cases, tmp_path):
    build("job", "gcc -g -O2", PROGRAMS / "wrapped.c")
    (tmp_path / "suite.toml").write_text(
        'wrappers = ["new_pool"]\nstacks = true\nrepeats = 1\n[[benchmark]]\ncommand = "./job"\n'
    )

    done = peakmark("run", "suite.toml", "--wrapper", "load_table", "-o", "out.json")

    assert done.returncode == 0, done.stderr
    assert mib_by("function", show_cases("out.json")[0]["peak_sites"])["main"] == 18


@pytest.mark.parametrize(
    ("folder", "has_source", "flags", "blamed"),
    [
        ("project/lib", False, [], "fill"),
        ("project/lib", True, ["--wrapper", "libfill.so*"], "main"),
        ("env/site-packages/fill", False, [], "main"),
        ("env/site-packages/fill", True, [], "fill"),
        ("conda/lib", False, [], "main"),
    ],
)
def test_an_installed_library_is_passed_over_unless_its_source_is_here(
    build, profile, tmp_path, folder, has_source, flags, blamed
):
    for made in (folder, "conda/conda-meta"):
        (tmp_path / made).mkdir(parents=True)
    source = tmp_path / "fill.c"
    source.write_text("#include <stdlib.h>\nvoid* p;\nvoid fill(void) { p = malloc(3 << 20); }\n")
    (tmp_path / "main.c").write_text("void fill(void);\nint main(void) { fill(); }\n")
    library = build(f"{folder}/libfill.so", "gcc -g -shared -fPIC", source)
    if not has_source:
        source.unlink()

    case = profile(build("job", "gcc -g", "main.c", library), flags=flags)

    assert mib_by("function", case["peak_sites"]) == {blamed: 3}


def test_an_installed_program_is_blamed_past_its_own_wrappers(build, profile, tmp_path):
    (tmp_path / "site-packages").mkdir()
    job = build("site-packages/job", "gcc -O2 -s -rdynamic", PROGRAMS / "wrapped.c")

    sites = profile(job)["peak_sites"]

    assert all(site["blame"]["library"] for site in sites)
    assert mib_by("function", sites)["load_keys"] == 1


def test_the_systems_libraries_are_passed_over(build, profile, tmp_path):
    (tmp_path / "main.c").write_text(
        "#include <zstd.h>\n"
        "char in[1 << 20], out[2 << 20];\n"
        "int main(void) { return !ZSTD_compress(out, sizeof out, in, sizeof in, 9); }\n"
    )

    largest = profile(build("job", "gcc -g -lzstd", "main.c"))["peak_sites"][0]

    assert Path(largest["frames"][0]["module"]).name.startswith("libzstd")
    assert (largest["blame"]["function"], largest["blame"]["line"]) == ("main", 3)


@pytest.mark.parametrize(("flag", "blamed"), [("-g", "main"), ("-g0", "fill")])
def test_code_with_no_lines_is_passed_over_if_main_has_them(build, profile, tmp_path, flag, blamed):
    (tmp_path / "fill.c").write_text(
        "#include <stdlib.h>\nvoid* p;\nvoid fill(void) { p = malloc(3 << 20); }\n"
    )
    (tmp_path / "main.c").write_text("void fill(void);\nint main(void) { fill(); }\n")
    (tmp_path / "other.c").write_text("void other(void) {}\n")
    parts = [build("fill.o", "gcc -c", "fill.c"), build("other.o", "gcc -c -g", "other.c")]

    case = profile(build("job", f"gcc {flag}", "main.c", *parts))

    assert mib_by("function", case["peak_sites"]) == {blamed: 3}
