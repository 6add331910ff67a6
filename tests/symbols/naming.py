"""Compile the sample programs, and name their addresses with peakmark's code and with LLVM's."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

PROGRAMS = Path(__file__).resolve().parent / "programs"
SOURCES = {
    "gcc": "buffers.c",
    "clang": "buffers.c",
    "g++": "shelves.cpp",
    "clang++": "shelves.cpp",
    "rustc": "save_array.rs",
}


class Frame(NamedTuple):
    function: str
    file: str
    line: int
    is_inlined: bool
    is_runtime: bool


def tool(name):
    path = shutil.which(name) or shutil.which(name, path=Path.home() / ".cargo" / "bin")
    return path or pytest.skip(f"{name} is not installed. Run scripts/setup.")


def run(name, *arguments, **options):
    command = [tool(str(name)), *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", timeout=300, **options
    )
    assert done.returncode == 0, done.stderr
    return done


def compile_sample(recipe, output):
    """A recipe is a compiler and its flags."""
    compiler, *flags = recipe.split()
    optimise = ["-O", "--edition=2021"] if compiler == "rustc" else ["-O2"]
    run(compiler, *optimise, *flags, PROGRAMS / SOURCES[compiler], "-o", output, cwd=output.parent)
    return output


def line_of(source, text):
    lines = (PROGRAMS / source).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    return number


def calls_in(binary, callee=""):
    """An address inside each call instruction."""
    listing = run("objdump", "-d", "-j", ".text", "--no-show-raw-insn", binary).stdout
    found = re.findall(rf"^ *([0-9a-f]+):\s+(?:call|bl)\s.*{callee}", listing, re.MULTILINE)
    assert found
    return [int(address, 16) + 1 for address in found]


def build_id_of(binary):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", binary).stdout)[1]


def name_with(namer, binary, offsets, build_id="", debug_dirs=""):
    """The frames at each offset, and the warnings."""
    done = run(
        namer,
        *["names", binary, build_id],
        input="\n".join(f"{offset:x}" for offset in offsets),
        env=os.environ | {"PEAKMARK_DEBUG_DIRS": str(debug_dirs)},
    )
    frames = {}
    for row in done.stdout.split("\n")[:-1]:
        offset, function, file, line, inlined, runtime = row.split("\t")
        frame = Frame(function, file, int(line), inlined == "1", runtime == "1")
        frames.setdefault(int(offset), []).append(frame)
    assert list(frames) == list(offsets)
    return frames, done.stderr


def name_with_llvm(binary, offsets):
    """The mangled function, file and line of the frames at each offset."""
    options = ["--output-style=JSON", "--no-demangle", f"--obj={binary}"]
    rows = run("llvm-symbolizer", *options, input="".join(f"{offset:#x}\n" for offset in offsets))
    return {
        int(row["Address"], 16): [
            (frame["FunctionName"], os.path.normpath(frame["FileName"]), frame["Line"])
            for frame in row["Symbol"]
        ]
        for row in map(json.loads, rows.stdout.splitlines())
    }
