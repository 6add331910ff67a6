"""What a build with other versions of the libraries would stop at."""

import os
import shutil

import pytest
from products import SOURCE_DIR, call


def test_fmt_is_included_as_every_version_from_9_to_12_needs():
    files = [file for part in ("bench", "profilers") for file in (SOURCE_DIR / part).rglob("*.?pp")]
    texts = {str(file.relative_to(SOURCE_DIR)): file.read_text() for file in files}
    joining = [name for name, text in texts.items() if "fmt::join" in text]

    assert joining
    assert [name for name in joining if "<fmt/ranges.h>" not in texts[name]] == []
    # From 12.2 on, that header has no fmt::format.
    assert [name for name, text in texts.items() if "<fmt/core.h>" in text] == []


@pytest.mark.skipif(shutil.which("nvcc") is None, reason="needs the CUDA toolkit")
def test_a_toolkit_that_refuses_the_compiler_turns_off_only_its_back_end(tmp_path):
    too_new = tmp_path / "g++"
    too_new.write_text('#!/bin/sh\nexec g++ "$@" -U__GNUC__ -D__GNUC__=99\n')
    too_new.chmod(0o755)
    env = os.environ | {"NVCC_PREPEND_FLAGS": f"-ccbin {too_new}"}

    printed = call("cmake", "-S", SOURCE_DIR, "-B", tmp_path / "out", "-GNinja", env=env)

    [notice] = [line for line in printed.splitlines() if "'cuda' is left out" in line]
    assert "unsupported GNU version" in notice
    rules = (tmp_path / "out/build.ninja").read_text()
    assert "gather_kernel" not in rules
    assert "libpeakmark-cuda.so" in rules
