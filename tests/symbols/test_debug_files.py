"""Separate debug files, and modules that were replaced or damaged."""

import lzma
import os
import random
import re
import shutil

import pytest
from naming import PROGRAMS, build_id_of, calls_in, run


def split(binary, folder, *, link):
    """Gives a stripped copy of the program, and its compressed debug file."""
    stripped, debug = folder / "stripped", folder / "stripped.debug"
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", binary, debug)
    run("objcopy", "--strip-all", *([f"--add-gnu-debuglink={debug}"] * link), binary, stripped)
    return stripped, debug


def move(file, place):
    place.parent.mkdir(parents=True, exist_ok=True)
    file.rename(place)


def place_by_build_id(folder, build_id):
    return folder / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug"


def is_nameless(frames):
    return all([frame[:4] for frame in chain] == [("", "", 0, False)] for chain in frames.values())


def test_a_debug_file_is_found_by_build_id_even_when_the_module_is_gone(sample, name, tmp_path):
    binary = sample("g++ -g")
    offsets, build_id = calls_in(binary), build_id_of(binary)
    stripped, debug = split(binary, tmp_path, link=False)
    move(debug, place_by_build_id(tmp_path / "store", build_id))
    folders = f"{tmp_path}/absent::{tmp_path}/store"

    assert is_nameless(name(stripped, offsets)[0])
    assert name(stripped, offsets, debug_dirs=folders) == name(binary, offsets)
    stripped.unlink()
    assert name(stripped, offsets, build_id, debug_dirs=folders) == name(binary, offsets)


@pytest.mark.parametrize("recipe", ["gcc -g", "gcc -g -Wl,--build-id=none"])
@pytest.mark.parametrize("folder", [".", ".debug", "store", "store{home}"])
def test_a_debug_file_is_found_by_its_link(sample, name, tmp_path, recipe, folder):
    binary = sample(recipe)
    offsets = calls_in(binary)
    stripped, debug = split(binary, tmp_path, link=True)
    move(debug, tmp_path / folder.format(home=tmp_path) / debug.name)

    assert name(stripped, offsets, debug_dirs=tmp_path / "store") == name(binary, offsets)


@pytest.mark.parametrize("flag", ["", " -Wl,--build-id=none"])
def test_the_debug_file_of_another_build_is_not_used(sample, name, tmp_path, flag):
    binary, other = sample("gcc -g" + flag), sample("gcc -g -O0" + flag)
    stripped, debug = split(binary, tmp_path, link=True)
    run("objcopy", "--only-keep-debug", other, debug)

    assert is_nameless(name(stripped, calls_in(binary))[0])


def test_names_that_dwz_moved_to_a_shared_file_are_found(sample, name, tmp_path):
    binary = sample("g++ -g")
    offsets = calls_in(binary)
    for copy in ("first", "second"):
        shutil.copy(binary, tmp_path / copy)
    run("dwz", "-m", "shared", "first", "second", cwd=tmp_path)

    assert name(tmp_path / "first", offsets) == name(binary, offsets)

    shutil.copy(sample("gcc -g"), tmp_path / "shared")
    run("strip", "--strip-debug", binary, "-o", tmp_path / "bare")
    frames, warnings = name(tmp_path / "first", offsets)
    assert frames == name(tmp_path / "bare", offsets)[0]
    assert "dwz file that is missing" in warnings


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ("rebuilt", "was replaced"),
        ("deleted", "is gone"),
        ("truncated", "is damaged"),
        ("pipe", "unreadable"),
    ],
)
def test_a_changed_module_gives_offsets_and_a_warning(sample, name, tmp_path, change, warning):
    binary, module = sample("gcc -g"), tmp_path / "module"
    if change == "rebuilt":
        shutil.copy(sample("gcc -g -O0"), module)
    elif change == "truncated":
        module.write_bytes(binary.read_bytes()[:5000])
    elif change == "pipe":
        os.mkfifo(module)

    frames, warnings = name(module, calls_in(binary), build_id_of(binary))

    assert is_nameless(frames)
    assert warning in warnings
    assert str(module) in warnings


def test_a_damaged_line_table_leaves_the_functions_and_a_warning(sample, name, tmp_path):
    binary = sample("gcc -g")
    (tmp_path / "junk").write_bytes(b"\x7f" * 64)
    run("objcopy", "--update-section=.debug_line=junk", binary, "damaged", cwd=tmp_path)

    frames, warnings = name(tmp_path / "damaged", calls_in(binary, "<malloc"))

    assert [frame[:3] for frame in frames.popitem()[1]] == [
        ("checked_buffer", "", 0),
        ("make_rows", "", 0),
    ]
    assert "is damaged" in warnings


@pytest.mark.parametrize("rounds", [100, pytest.param(5000, marks=pytest.mark.full)])
@pytest.mark.parametrize("recipe", ["g++ -g1", "clang++ -gdwarf-5", "gcc -gdwarf-2"])
def test_random_damage_never_crashes_the_naming(sample, namer, tmp_path, recipe, rounds):
    binary = sample(recipe)
    original, offsets = binary.read_bytes(), calls_in(binary)
    rows = re.findall(
        r"(?:\.debug_|tab |\.note|\.dynamic).* \w{16} (\w+) (\w+)",
        run("readelf", "-SW", binary).stdout,
    )
    regions = [(int(start, 16), int(size, 16)) for start, size in rows]
    regions += [(4, 60), (len(original) - 2000, 2000)]
    chance = random.Random(7)

    for _ in range(rounds):
        damaged = bytearray(original)
        start, size = chance.choice(regions)
        reach = chance.choice([min(size, 100), size])
        for _ in range(chance.choice([1, 5, 50])):
            damaged[start + chance.randrange(reach)] = chance.choice(
                [0, 255, chance.randrange(256)]
            )
        (tmp_path / "damaged").write_bytes(damaged)

        listed = run(namer, "names", tmp_path / "damaged", input=" ".join(map(hex, offsets)))
        assert listed.stdout.count("\n") >= len(offsets)
        run(namer, "traits", tmp_path / "damaged")


@pytest.mark.parametrize(
    ("recipe", "packer"),
    [
        ("g++ -gdwarf-4", "dwp"),
        ("g++ -gdwarf-4 -fno-reorder-blocks-and-partition -fno-reorder-functions", "dwp"),
        ("g++ -gdwarf-5", "llvm-dwp"),
        ("clang++ -gdwarf-4", "llvm-dwp"),
        ("clang++ -gdwarf-5", "llvm-dwp"),
    ],
)
def test_a_dwp_file_gives_the_names_of_its_dwo_files(name, tmp_path, recipe, packer):
    compiler, *flags = [*recipe.split(), "-O2", "-gsplit-dwarf"]
    # This unit is all in one section, so its ranges count from its start.
    c_flags = [
        "-xc",
        "-Dmain=other_main",
        "-fno-reorder-blocks-and-partition" * (compiler == "g++"),
    ]
    run(compiler, *flags, *filter(None, c_flags), "-c", PROGRAMS / "wrapped.c", cwd=tmp_path)
    run(compiler, *flags, "-c", PROGRAMS / "shelves.cpp", cwd=tmp_path)
    run(compiler, "wrapped.o", "shelves.o", "-o", "job", cwd=tmp_path)
    job = tmp_path / "job"
    offsets = calls_in(job)
    expected = name(job, offsets)
    assert max(map(len, expected[0].values())) > 5

    run(packer, "wrapped.dwo", "shelves.dwo", "-o", "packed", cwd=tmp_path)
    for part in tmp_path.glob("*.dwo"):
        part.unlink()
    assert "needs .dwo files, or a .dwp file" in name(job, offsets)[1]
    (tmp_path / "packed").rename(tmp_path / "job.dwp")
    assert name(job, offsets) == expected

    original, chance = (tmp_path / "job.dwp").read_bytes(), random.Random(7)
    index = re.search(r"cu_index.* \w{16} (\w+) (\w+)", run("readelf", "-SW", f"{job}.dwp").stdout)
    for _ in range(20):
        damaged = bytearray(original)
        damaged[int(index[1], 16) + chance.randrange(int(index[2], 16))] = chance.randrange(256)
        (tmp_path / "job.dwp").write_bytes(damaged)
        name(job, offsets)


def test_zstd_sections_are_read(sample, name, tmp_path):
    binary = sample("g++ -g")
    offsets = calls_in(binary)
    run("objcopy", "--compress-debug-sections=zstd", binary, tmp_path / "packed")
    assert "ZSTD" in run("readelf", "-t", tmp_path / "packed").stdout

    assert name(tmp_path / "packed", offsets) == name(binary, offsets)

    packed = (tmp_path / "packed").read_bytes()
    (tmp_path / "packed").write_bytes(packed.replace(b"\x28\xb5\x2f\xfd", b"junk"))
    assert "cannot be read" in name(tmp_path / "packed", offsets)[1]


def test_mini_debug_info_names_a_stripped_programs_functions(sample, name, tmp_path):
    binary = sample("g++ -O2")
    offsets = calls_in(binary)
    run("objcopy", "--only-keep-debug", binary, tmp_path / "mini")
    packed = lzma.compress((tmp_path / "mini").read_bytes())

    def with_section(contents):
        (tmp_path / "mini.xz").write_bytes(contents)
        run("objcopy", "-S", "--add-section=.gnu_debugdata=mini.xz", binary, "job", cwd=tmp_path)
        return name(tmp_path / "job", offsets)

    assert with_section(packed) == name(binary, offsets)
    assert is_nameless(with_section(packed[:-100])[0])
