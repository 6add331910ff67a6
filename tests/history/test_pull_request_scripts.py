"""Runs the lines of the example that gates a pull request, against a stand-in for GitHub's API."""

import json
import os
import re
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from made_up_project import BUILD, MIB, git

SOURCE = Path(__file__).resolve().parents[2]
WORKFLOW = (SOURCE / "examples/pull-request/github-actions.yml").read_text()
GATE, POST = re.findall(r"run: (scripts/.*)", WORKFLOW)
ISSUES = "/repos/team/project/issues"


@pytest.fixture
def step(peakmark_binary, tmp_path):
    """Runs a line of the workflow in a folder. There, `make` builds the project."""
    (tmp_path / "make").write_text(f"#!/bin/sh\n{BUILD}\n")
    (tmp_path / "make").chmod(0o755)

    def run(line, folder, **variables):
        variables |= {"PATH": f"{tmp_path}:{os.defpath}", "PEAKMARK": str(peakmark_binary)}
        options = {"cwd": folder, "env": variables, "stdin": subprocess.DEVNULL, "timeout": 300}
        return subprocess.run(["sh", "-c", line], capture_output=True, text=True, **options)

    return run


def add_scripts(folder):
    (folder / "scripts").mkdir()
    for line in (GATE, POST):
        shutil.copy(SOURCE / line.split()[0], folder / "scripts")


@pytest.fixture
def gate(project, step, tmp_path):
    """Gates a change in a shallow clone. The scripts are not in the base yet."""

    def run(**change):
        add_scripts(project.folder)
        head = project.commit(**change)
        git(tmp_path, "clone", "--quiet", "--depth=2", project.folder.as_uri(), "runner")
        ran = step(GATE, tmp_path / "runner")
        assert git(tmp_path / "runner", "rev-parse", "HEAD", "--abbrev-ref", "HEAD").split() == [
            head,
            "main",
        ]
        comment = tmp_path / "runner/peakmark-comment.md"
        return ran, comment.read_text() if comment.exists() else None

    return run


def test_a_change_that_needs_no_more_passes(project, gate):
    project.commit()

    ran, comment = gate()

    assert ran.returncode == 0, ran.stderr
    assert "1 unchanged" in comment


def test_a_regression_fails_and_the_comment_names_its_function(project, gate):
    project.commit()

    ran, comment = gate(index=3 * MIB)

    assert ran.returncode == 1, ran.stderr
    assert "build_index" in comment


def test_a_base_that_does_not_build_is_no_pass(project, gate):
    project.commit(ending="not C")

    ran, comment = gate()

    assert (ran.returncode, comment) == (2, None)
    assert "the build of the base failed" in ran.stderr


def test_the_change_that_adds_the_suite_says_that_nothing_was_compared(project, gate):
    project.git("commit", "--quiet", "--allow-empty", "-m", "Start")

    ran, comment = gate()

    assert ran.returncode == 0, ran.stderr
    assert "not compared" in comment


def test_uncommitted_work_is_left_alone(project, step):
    add_scripts(project.folder)
    project.commit()
    project.commit()
    (project.folder / "job.c").write_text("unfinished")

    ran = step(GATE, project.folder)

    assert (ran.returncode, (project.folder / "job.c").read_text()) == (2, "unfinished")
    assert "commit or stash" in ran.stderr


@pytest.fixture
def github():
    """Serves the comments of pull request 7. Gives its address, and the list of them."""
    comments = []

    class Api(BaseHTTPRequestHandler):
        def answer(self):
            address, reply = urlsplit(self.path), {}
            if self.headers["Authorization"] != "Bearer right":
                return self.send_error(403)
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
            route = self.command, address.path.removeprefix(ISSUES)
            if route == ("GET", "/7/comments"):
                query = {key: int(value) for key, [value] in parse_qs(address.query).items()}
                reply = comments[(query["page"] - 1) * query["per_page"] :][: query["per_page"]]
            elif route == ("POST", "/7/comments"):
                comments.append({"id": len(comments), "user": {"type": "Bot"}} | sent)
            else:
                assert route[0] == "PATCH"
                comments[int(route[1].removeprefix("/comments/"))] |= sent
            self.send_response(200)
            self.end_headers()
            return self.wfile.write(json.dumps(reply).encode())

        do_GET = do_POST = do_PATCH = answer

    with HTTPServer(("127.0.0.1", 0), Api) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}", comments
        server.shutdown()


def test_a_later_comment_replaces_only_the_scripts_own(github, step, tmp_path):
    address, comments = github
    others = [{"id": at, "user": {"type": "Bot"}, "body": "coverage"} for at in range(120)]
    others[3] |= {"user": {"type": "User"}, "body": "<!-- peakmark -->\npasted"}
    comments += map(dict, others)
    add_scripts(tmp_path)

    def post(text, token="right"):
        (tmp_path / "peakmark-comment.md").write_text(text)
        where = {"GITHUB_API_URL": address, "GITHUB_REPOSITORY": "team/project", "NUMBER": "7"}
        return step(POST, tmp_path, GITHUB_TOKEN=token, **where).returncode

    text = '| `"a\\b" $(x)` | é |\n\n'
    assert [post("first"), post(text)] == [0, 0]
    assert post("refused", token="wrong") != 0
    assert comments[:-1] == others
    assert comments[-1]["body"] == f"<!-- peakmark -->\n{text}"
