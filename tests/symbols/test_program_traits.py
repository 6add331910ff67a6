"""What a program's file says about whether its heap can be measured."""

import re
import shutil

import pytest
from naming import run


@pytest.fixture
def traits(namer):
    return lambda path: run(namer, "traits", path).stdout.strip()


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ("gcc -g", ""),
        ("gcc -g1 -no-pie", ""),
        ("gcc -static", "static"),
        ("gcc -static-pie", "static"),
    ],
)
def test_static_programs_are_told_from_dynamic_ones(sample, traits, recipe, expected):
    assert traits(sample(recipe)) == expected


def test_the_loader_is_not_static(sample, traits):
    headers = run("readelf", "-l", sample("gcc -g")).stdout

    assert traits(re.search(r"interpreter: (.*)\]", headers)[1]) == ""


@pytest.mark.parametrize(
    ("mode", "expected"), [(0o4700, "set-id"), (0o2710, "set-id"), (0o2700, "")]
)
def test_set_id_bits_are_seen(sample, traits, tmp_path, mode, expected):
    shutil.copy(sample("gcc -g"), tmp_path / "program")
    (tmp_path / "program").chmod(mode)

    assert traits(tmp_path / "program") == expected


def test_a_program_for_another_machine_is_foreign(sample, traits, tmp_path):
    program = bytearray(sample("gcc -g").read_bytes())
    program[18] = 43  # e_machine: SPARC
    (tmp_path / "program").write_bytes(program)

    assert traits(tmp_path / "program") == "foreign"


def test_a_script_or_a_missing_file_has_no_traits(traits, tmp_path):
    (tmp_path / "script").write_text("#!/bin/sh\n")

    assert {traits(tmp_path / name) for name in ("script", "missing", ".")} == {"unknown"}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('const char error[] = "<jemalloc>: Error";', "jemalloc"),
        ('const char error[] = "mimalloc: error";', "mimalloc"),
        ("void *malloc(unsigned long size) { return 0; }", "malloc"),
        ('__attribute__((section(".note.go.buildid"))) const int note[3] = {0};', "go"),
        ('const char error[] = "mimalloc: error"; void Py_Initialize(void) {}', ""),
        ('const char usage[] = "It can use jemalloc or mimalloc.";', ""),
    ],
)
def test_an_allocator_counts_only_if_it_is_linked_in(traits, tmp_path, code, expected):
    run("gcc", "-xc", "-", "-o", tmp_path / "program", input=code + "int main(void) {}")

    assert traits(tmp_path / "program") == expected
