"""The project of the manual's reader, with the files that its examples name."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from doc_blocks import ROOT

PREPARATION = """
git init -q -b main . && git add . && git commit -qm 'Add the job' && git tag v1.4
git switch -qc branch && sed -i 's/INDEX_BYTES_PER_ROW = 1/INDEX_BYTES_PER_ROW = 3/' job.c
git commit -qam 'Widen the index'
make -s && c++ benchmarks.cpp -o build/benchmarks -lbenchmark -lbenchmark_main
cc -g {root}/tests/device/programs/opencl_scenes.c -o opencl_scenes -lOpenCL
rustc -g -O {root}/tests/symbols/programs/save_array.rs -o save
python3 -c 'import numpy; numpy.save("images.npy", numpy.ones(1 << 20))'
peakmark run suite.toml --stacks -o branch.json && cp branch.json sweep.json
git switch -q main && make -s && peakmark run suite.toml --stacks -o main.json
peakmark nightly memory.toml --history history
git switch -q branch && make -s
heaptrack -o heaptrack.job.4711 ./job input.dat
"""


@pytest.fixture(scope="session")
def reader_environment(peakmark_binary, build_dir):
    folders = [peakmark_binary.parent, Path(sys.executable).parent, Path.home() / ".cargo/bin"]
    environment = os.environ | {"PATH": ":".join([*map(str, folders), os.environ["PATH"]])}
    environment["PYTHONPATH"] = str(build_dir / "share/peakmark/python")
    for role in ("AUTHOR", "COMMITTER"):
        environment |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.invalid"}
    return environment


@pytest.fixture(scope="session")
def prepared_project(tmp_path_factory, reader_environment, build_dir):
    folder = tmp_path_factory.mktemp("manual") / "project"
    shutil.copytree(Path(__file__).parent / "project", folder)
    shutil.copy(ROOT / "README.md", folder)
    (folder / "input.dat").write_text("4000000\n")
    (folder / "build").mkdir()
    for part in ("bin", "libexec", "share"):
        (folder / "build" / part).symlink_to(build_dir / part)
    for line in PREPARATION.strip().splitlines():
        command = ["bash", "-c", line.replace("{root}", '"$0"'), ROOT]
        done = subprocess.run(command, cwd=folder, env=reader_environment, capture_output=True)
        assert done.returncode == 0, (line, done.stderr.decode())
    return folder


@pytest.fixture
def project(prepared_project, tmp_path):
    return shutil.copytree(prepared_project, tmp_path / "project", symlinks=True)
