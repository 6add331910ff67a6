"""Functions, inlined calls, files and lines, for each way of compiling."""

import random
import re
from pathlib import Path

import pytest
from naming import PROGRAMS, SOURCES, calls_in, line_of, name_with_llvm, run

RUST_RECIPES = ["rustc -g", "rustc -g -Csymbol-mangling-version=v0"]
CPP_RECIPES = [
    "g++ -g",
    "g++ -g1",
    "g++ -gdwarf-4 -gz",
    "g++ -g -flto",
    "clang++ -gdwarf-5",
    "clang++ -gline-tables-only",
]
C_RECIPES = [
    "gcc -g",
    "gcc -g1 -no-pie",
    "gcc -gdwarf-2",
    "gcc -gdwarf-3 -gz=zlib-gnu",
    "gcc -g -gdwarf64",
    "gcc -g -flto",
    "gcc -g -gsplit-dwarf",
    "gcc -g -ffunction-sections -Wl,--gc-sections",
    "clang -gdwarf-5 -gdwarf64",
    "clang -gdwarf-4",
    "clang -gdwarf-5 -gsplit-dwarf",
    "clang -gdwarf-5 -ffunction-sections -Wl,--gc-sections",
]


def every_frame(frames):
    return [frame for chain in frames.values() for frame in chain]


@pytest.mark.parametrize("recipe", C_RECIPES)
def test_an_inlined_allocation_has_its_own_line_and_its_callers(sample, name, recipe):
    binary = sample(recipe)

    frames, warnings = name(binary, calls_in(binary, "<malloc"))

    source = str(PROGRAMS / "buffers.c")
    assert list(frames.values()) == [
        [
            ("checked_buffer", source, line_of("buffers.c", "malloc(size)"), True, False),
            ("make_rows", source, line_of("buffers.c", "count * width"), False, False),
        ]
    ]
    assert not warnings


@pytest.mark.parametrize("recipe", CPP_RECIPES + RUST_RECIPES)
def test_frames_are_those_that_llvm_finds(sample, name, recipe):
    binary = sample(recipe)
    calls = calls_in(binary)
    anywhere = random.Random(1).sample(range(calls[0], calls[-1]), 2000)
    offsets = sorted({*calls, *anywhere})

    frames, warnings = name(binary, offsets)

    # Where there is no line, LLVM reports the file that the symbol table mentions last.
    expected = {at: chain for at, chain in name_with_llvm(binary, offsets).items() if chain[0][2]}
    assert len(expected) > len(offsets) / 2
    assert max(map(len, expected.values())) > 5
    for offset, chain in expected.items():
        assert [(frame.file, frame.line) for frame in frames[offset] if frame.line] == [
            (file, line) for _, file, line in chain if line
        ], hex(offset)
        assert [frame.is_inlined for frame in frames[offset]] == [True] * (len(chain) - 1) + [False]
    assert not warnings

    pairs = {
        (symbol, frame.function)
        for offset, chain in expected.items()
        for (symbol, _, _), frame in zip(chain, frames[offset], strict=True)
        if frame.is_inlined
    }
    symbols = "\n".join(symbol for symbol, _ in pairs)
    readable = run("c++filt", "--no-verbose", input=symbols).stdout.splitlines()
    for (_, function), wanted in zip(pairs, readable, strict=True):
        # Without a symbol, LLVM leaves out the scope.
        assert function == wanted or function.endswith(f"::{wanted}")


@pytest.mark.parametrize("recipe", CPP_RECIPES + RUST_RECIPES)
def test_exactly_the_frames_in_the_users_source_are_the_users(sample, name, recipe):
    binary = sample(recipe)

    frames, _ = name(binary, calls_in(binary))

    source = SOURCES[recipe.split()[0]]
    # The compiler's copies have the line of their struct, and only its types tell them apart.
    is_copy = re.compile(r"Book::(Book|operator=)\(").search
    placed = [frame for frame in every_frame(frames) if frame.line and not is_copy(frame.function)]
    assert {frame.is_runtime for frame in placed} == {True, False}
    assert {
        frame for frame in placed if frame.is_runtime == (Path(frame.file).name == source)
    } == set()


@pytest.mark.parametrize("recipe", ["g++ -g", "clang++ -gdwarf-5", *RUST_RECIPES])
def test_symbols_alone_tell_the_users_functions_from_the_librarys(sample, name, recipe, tmp_path):
    binary = sample(recipe)
    run("strip", "--strip-debug", binary, "-o", tmp_path / "bare")
    offsets = calls_in(binary)

    full, _ = name(binary, offsets)
    bare, _ = name(tmp_path / "bare", offsets)

    source = SOURCES[recipe.split()[0]]
    verdicts = {
        (bare[at][0].function, bare[at][0].is_runtime, Path(full[at][-1].file).name == source)
        for at in offsets
        # The crates with which Rust's library prints a backtrace may also be a user's own.
        if full[at][-1].line
        and not re.search(
            "gimli|addr2line|object|miniz|adler|rustc.demangle|memchr", bare[at][0].function
        )
    }
    assert {is_users for _, _, is_users in verdicts} == {True, False}
    assert [function for function, is_runtime, is_users in verdicts if is_runtime == is_users] == []
    assert all(bare[at][0].function and not bare[at][0].file for at in offsets if full[at][-1].line)


@pytest.mark.parametrize("recipe", ["g++ -g", "g++ -g -flto", "clang++ -gdwarf-5"])
def test_a_private_inlined_method_has_its_scopes(sample, name, recipe):
    binary = sample(recipe)

    frames, _ = name(binary, calls_in(binary))

    line = line_of("shelves.cpp", "books.push_back")
    found = {
        frame.function.removesuffix("(char const*)")
        for frame in every_frame(frames)
        if frame.file.endswith("shelves.cpp") and frame.line == line
    }
    assert found == {"core::(anonymous namespace)::Shelf::add"}


def test_clones_have_the_name_of_the_function_that_was_written(sample, name):
    binary = sample("gcc -O3")
    assert "make_rows.constprop" in run("nm", binary).stdout

    frames, _ = name(binary, calls_in(binary, "<(?:malloc|abort)"))

    assert set(every_frame(frames)) == {("make_rows", "", 0, False, False)}


def test_stripped_code_does_not_take_a_neighbours_name(sample, name, tmp_path):
    binary = sample("gcc -shared -fPIC -fno-toplevel-reorder")
    run("strip", binary, "-o", tmp_path / "stripped.so")
    (private,), (exported,) = calls_in(binary, "<malloc"), calls_in(binary, "<printf")

    frames, warnings = name(tmp_path / "stripped.so", sorted([private, exported, 2**64 - 1]))

    assert [frames[at][0].function for at in (private, exported, 2**64 - 1)] == ["", "main", ""]
    assert not warnings


def test_libc_is_runtime_and_named_by_its_public_symbols(name):
    libc = Path(run("gcc", "-print-file-name=libc.so.6").stdout.strip()).resolve()
    address = re.search(r"^(\w+) \w strdup@", run("nm", "-D", libc).stdout, re.MULTILINE)[1]

    frames, _ = name(libc, [int(address, 16) + 1])

    assert every_frame(frames) == [("strdup", "", 0, False, True)]


@pytest.mark.parametrize("recipe", RUST_RECIPES)
def test_a_rust_function_stays_the_users_at_a_line_of_a_standard_macro(sample, name, recipe):
    if "collapse-macro-debuginfo" not in run("rustc", "-Chelp").stdout:
        pytest.skip("this rustc always gives a macro the line of its use")
    binary = sample(recipe + " -Ccollapse-macro-debuginfo=no")

    frames, _ = name(binary, calls_in(binary))

    own = [frame for frame in every_frame(frames) if frame.function == "save_array::main"]
    assert any("macros" in frame.file for frame in own)
    assert not any(frame.is_runtime for frame in own)
    assert all(frame.line or not frame.file for frame in own)
