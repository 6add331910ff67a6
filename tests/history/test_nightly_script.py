"""Runs scripts/nightly through the very lines that the examples give to their schedulers."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from made_up_project import BUILD, MIB, git

SOURCE = Path(__file__).resolve().parents[2]
EXAMPLES = SOURCE / "examples/nightly"
SCRIPT = SOURCE / "scripts/nightly"


@pytest.fixture
def origin(project, tmp_path):
    (project.folder / "scripts").mkdir()
    shutil.copy(SCRIPT, project.folder / "scripts")
    project.commit()
    return project.folder.as_uri()


@pytest.fixture
def shell(peakmark_binary, tmp_path):
    """Runs a line in a scheduler's bare environment, in which `make` builds the project."""
    tools = tmp_path / "peakmark/build/bin"
    tools.mkdir(parents=True)
    (tools / "peakmark").symlink_to(peakmark_binary)
    (tmp_path / "peakmark/scripts").symlink_to(SCRIPT.parent)
    (tools / "make").write_text(f"#!/bin/sh\n{BUILD}\n")
    (tools / "make").chmod(0o755)

    def run(line, cwd, **variables):
        environment = {"HOME": str(tmp_path), "PATH": f"{tools}:{os.defpath}"} | variables
        return subprocess.run(
            ["sh", "-c", line], cwd=cwd, env=environment, capture_output=True, text=True
        )

    return run


def stored_nights(project):
    return project.git("ls-tree", "-r", "memory-history").count(".night.json")


def test_the_github_workflow_keeps_its_history_from_runner_to_runner(
    project, origin, shell, tmp_path
):
    workflow = (EXAMPLES / "github-actions.yml").read_text()
    line = re.search(r"^ +(scripts/nightly .*\\\n.*)", workflow, re.MULTILINE)[1]
    nights = []
    for number, index in enumerate([1, 1, 2]):
        project.commit(index * MIB)
        runner = tmp_path / f"runner{number}"
        git(tmp_path, "clone", "--quiet", "--depth=1", origin, runner / "work")
        nights.append(shell(line, runner / "work", RUNNER_TEMP=str(runner)))

    assert [night.returncode for night in nights] == [0, 0, 1], nights
    assert "build_index" in nights[2].stdout
    assert stored_nights(project) == 3
    assert (runner / "work" / re.search(r"path: (.*)", workflow)[1]).is_file()


def test_a_push_that_another_machine_beat_is_merged(project, origin, shell, tmp_path):
    line = f"{SCRIPT} --branch memory-history --build make ../%s memory.toml --no-report"
    for name in ("one", "two"):
        git(tmp_path, "clone", "--quiet", origin, name)
    # The other machine's whole night happens in the set-up of this one's case.
    other = f"cd ../two && {line % 'h2'} --machine two"
    with (tmp_path / "one/memory.toml").open("a") as suite:
        suite.write(f'setup = "{other}"\n')

    night = shell(line % "h1", tmp_path / "one")

    assert night.returncode == 0, night.stderr
    assert stored_nights(project) == 2


@pytest.mark.parametrize("scheduler", ["cron", "systemd"])
def test_the_scheduled_line_pulls_builds_and_reports(project, origin, shell, tmp_path, scheduler):
    git(tmp_path, "clone", "--quiet", origin, "nightly/project")
    if scheduler == "cron":
        line = (EXAMPLES / "crontab").read_text().splitlines()[-1].split(maxsplit=5)[5]
    else:
        unit = (EXAMPLES / "peakmark-nightly.service").read_text().replace("%h", str(tmp_path))
        keys = dict(re.findall(r"^(\w+)=(.*)", unit, re.MULTILINE))
        line = f"cd {keys['WorkingDirectory']} && {keys['Environment']} {keys['ExecStart']}"

    first = shell(line, "/")
    project.commit(2 * MIB)
    second = shell(line, "/")

    assert first.returncode == 0, first.stderr
    assert "build_index" in second.stdout
    assert (first.stdout == "") if scheduler == "cron" else (second.returncode == 1)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--build false h memory.toml", "the build failed"),
        ("--branch b . memory.toml", "its own folder"),
        ("--branch b h memory.toml", "cannot check out"),
        ("h missing.toml", "missing.toml"),
        ("--build", "usage"),
    ],
)
def test_a_fault_of_the_job_is_not_called_a_regression(project, shell, arguments, complaint):
    project.commit()

    failed = shell(f"{shlex.quote(str(SCRIPT))} {arguments}", project.folder)

    assert failed.returncode == 2
    assert complaint in failed.stderr
