import json
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
from made_up_project import BUILD, GIT_ENVIRONMENT, MIB, SUITE, git

BROKEN = "no C"


@pytest.fixture
def bisect(peakmark, project):
    def run(*flags, good=None, build=BUILD, target="memory.toml", **options):
        flags = ["--good", good or project.commits[0], "--build", build, *flags]
        return peakmark("bisect", target, *flags, **({"cwd": project.folder} | options))

    return run


def test_nightly_history_and_bisect_find_a_planted_regression(
    peakmark, project, tracks, bisect, tmp_path
):
    planted, broken = 19, 17
    for number in range(30):
        project.commit(3 * MIB if number >= planted else MIB, BROKEN if number == broken else "0")
    commits = project.commits

    nights = {}
    for number in (0, 5, 10, 15, 20, 25, 29):
        project.git("checkout", "--quiet", commits[number])
        project.build()
        flags = ["--history", tmp_path / "history", "--no-report"]
        nights[number] = peakmark("nightly", "memory.toml", *flags, cwd=project.folder)
    assert [night.returncode for night in nights.values()] == [0, 0, 0, 0, 1, 1, 1]
    assert "build_index" in nights[20].stdout
    assert "load_table" not in nights[20].stdout

    [series] = tracks("history", "--metric", "heap")[0]["series"]
    [change] = series["change_points"]
    assert (change["from_commit"], change["to_commit"]) == (commits[15], commits[20])
    assert change["after"] - change["before"] == 2 * MIB

    found = bisect("--bad", change["to_commit"], "--json", good=change["from_commit"])
    assert found.returncode == 0, found.stderr
    result = json.loads(found.stdout)
    assert result["first_bad"] == commits[planted]
    assert result["compared_with"] == commits[planted - 1]
    skipped = [step["commit"] for step in result["steps"] if step["mark"] == "skipped"]
    assert skipped == [commits[broken]]
    [site] = result["comparison"]["cases"][0]["site_changes"]
    assert (site["blame"]["function"], site["bytes"]) == ("build_index", 2 * MIB)

    whole = bisect("--bad", "main")
    assert f"The first bad commit is {commits[planted][:10]} Change 19" in whole.stdout
    assert f"job.c:{planted + 4}" in whole.stdout


def test_the_checkout_is_untouched_even_from_a_hook_and_during_the_users_own_bisect(
    project, bisect
):
    for index in (1, 1, 1, 2, 2, 2):
        project.commit(index * MIB)
    project.git("bisect", "start", "--no-checkout", "HEAD", "HEAD~5")
    (project.folder / "job.c").write_text("staged")
    project.git("add", "job.c")
    (project.folder / "job.c").write_text("unsaved work")
    hook = project.folder / ".git/hooks/post-checkout"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\ntouch '{project.folder}/hooked'\n")
    hook.chmod(0o755)
    before = project.snapshot()

    git_folder = project.folder / ".git"
    in_hook = {"GIT_DIR": str(git_folder), "GIT_INDEX_FILE": str(git_folder / "index")}
    found = bisect(build=f"{BUILD} && echo >> job.c && git add job.c", env=os.environ | in_hook)

    assert f"first bad commit is {project.commits[3][:10]}" in found.stdout
    assert project.snapshot() == before


def test_broken_commits_next_to_the_regression_are_all_suspects(project, bisect):
    for index, ending in [(1, "0"), (1, "0"), (1, BROKEN), (1, "1"), (2, "0"), (2, "0")]:
        project.commit(index * MIB, ending)

    found = bisect("--json")

    result = json.loads(found.stdout)
    assert (found.returncode, result["first_bad"]) == (3, None)
    assert [item["commit"] for item in result["suspects"]] == project.commits[4:1:-1]
    assert result["compared_with"] == project.commits[1]


def test_it_finds_where_a_case_began_to_fail(project, bisect):
    for ending in "00011":
        project.commit(ending=ending)

    assert json.loads(bisect("--json").stdout)["first_bad"] == project.commits[3]


def test_it_follows_a_merge_into_its_branch(project, bisect):
    project.commit()
    project.git("checkout", "--quiet", "-b", "side")
    side = [project.commit(index * MIB) for index in (1, 2, 2)]
    project.git("checkout", "--quiet", "main")
    for number in range(4):
        project.git("commit", "--quiet", "--allow-empty", "-m", f"Other {number}")
    project.git("merge", "--quiet", "--no-edit", "side")

    result = json.loads(bisect("--json").stdout)

    assert (result["first_bad"], result["compared_with"]) == (side[1], side[0])


def test_creep_is_called_creep(project, bisect):
    for step in range(6):
        project.commit(MIB + step * 100_000)

    found = bisect()

    assert f"first bad commit is {project.commits[3][:10]}" in found.stdout
    assert "built up over several commits" in found.stdout


def test_an_uncommitted_suite_in_a_new_folder_measures_every_commit(project, bisect):
    for index in (1, 2):
        project.commit(index * MIB)
    folder = project.folder / "new folder"
    folder.mkdir()
    (folder / "my.toml").write_text(SUITE.replace("./job", "../job"))

    found = bisect("--json", build=f"cd .. && {BUILD}", target="my.toml", cwd=folder)

    assert json.loads(found.stdout)["first_bad"] == project.commits[1]


@pytest.mark.parametrize(
    ("flags", "options", "complaint"),
    [
        ([], {"good": "nowhere"}, "'nowhere' is no commit"),
        ([], {"good": "HEAD"}, "the same commit"),
        (["--bad", "HEAD~2"], {"good": "HEAD"}, "not an ancestor"),
        (["--bad", "HEAD~1"], {}, "Nothing regressed"),
        ([], {"build": "echo no compiler; false"}, "no compiler"),
        (["--build-timeout", "50ms"], {"build": "sleep 60"}, "timed out"),
        ([], {"build": "true"}, "./job"),
        (["--case", "other"], {}, "No case matches 'other'"),
        ([], {"cwd": "/"}, "inside a git checkout"),
    ],
)
def test_bad_input_is_explained_and_leaves_no_worktree(project, bisect, flags, options, complaint):
    for index in (1, 1, 2):
        project.commit(index * MIB)
    before = project.snapshot()

    refused = bisect(*flags, **options)

    assert refused.returncode == 2
    assert complaint in refused.stderr
    assert project.snapshot() == before


@pytest.mark.parametrize("depth", [1, 2])
def test_a_shallow_clone_is_named_unless_it_has_the_whole_range(project, bisect, tmp_path, depth):
    for index in (1, 1, 1, 1, 2):
        project.commit(index * MIB)
    clone = tmp_path / "clone"
    git(tmp_path, "clone", "--quiet", f"--depth={depth}", project.folder.as_uri(), clone)
    git(clone, "fetch", "--quiet", "--depth=1", "origin", project.commits[0])

    refused = bisect(cwd=clone)

    assert (refused.returncode, "--unshallow" in refused.stderr) == (2, True)
    assert "Swap" not in refused.stderr
    if depth == 2:
        assert bisect(cwd=clone, good="HEAD~").returncode == 0
        assert "Swap" in bisect("--bad", "HEAD~", cwd=clone, good="HEAD").stderr


def test_a_checkout_that_git_refuses_is_named(project, bisect):
    project.commit()
    foreign = os.environ | GIT_ENVIRONMENT | {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}

    refused = bisect(env=foreign)

    assert (refused.returncode, "safe.directory" in refused.stderr) == (2, True)


@pytest.fixture
def shop(project):
    """A library, in Python and in C, that grows at the third of four commits."""
    (project.folder / "src").mkdir()
    (project.folder / ".gitignore").write_text("out\nenv\n__pycache__\n")
    for size in (10, 10, 40, 40):
        (project.folder / "src/shop.py").write_text(f"size = {size}\nb'x' * (size << 20)\n")
        source = f"#include <stdlib.h>\nint main() {{ return !malloc({size} << 20); }}\n"
        (project.folder / "src/shop.c").write_text(source)
        project.commit()
    build = "mkdir -p out && cc src/shop.c -o out/shop && cc -shared src/shop.c -o out/libshop.so"
    subprocess.run(build, shell=True, cwd=project.folder, check=True)
    return ["bisect", "--good", project.commits[0], "--build", build, "--json", "--repeats", "1"]


def can_mount():
    return subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode == 0


@pytest.mark.parametrize("way", ["PYTHONPATH", "editable", "absolute", "PATH", "rpath"])
def test_code_that_is_loaded_from_the_checkout_is_the_commits(
    peakmark, project, shop, tmp_path, way
):
    top = project.folder
    variables, command = {}, [sys.executable, "-c", "import shop"]
    if way == "PYTHONPATH":
        variables = {"PYTHONPATH": f"{top}/src"}
    if way == "editable":
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", top / "env"], check=True)
        [packages] = top.glob("env/lib/*/site-packages")
        (packages / "shop.pth").write_text(f"{top}/src\n")
        command[0] = top / "env/bin/python"
    if way == "absolute":
        command = [top / "out/shop"]
    if way == "PATH":
        variables, command = {"PATH": f"{top}/out:{os.environ['PATH']}"}, ["shop"]
    if way == "rpath":
        command = [tmp_path / "caller"]
        link = ["cc", "-o", command[0], f"-L{top}/out", "-lshop", f"-Wl,-rpath,{top}/out"]
        subprocess.run(link, check=True)
    options = {"cwd": top, "env": os.environ | variables | {"PYTHONDONTWRITEBYTECODE": ""}}
    subprocess.run(command, check=True, **options)
    project.git("pack-refs")
    before = project.snapshot()

    found = peakmark(*shop, "--", *command, **options)

    if can_mount():
        assert json.loads(found.stdout)["first_bad"] == project.commits[2], found.stderr
    else:
        assert found.returncode == 2
    assert re.search(rf"{top}/(src|out)/\w*shop", found.stderr)
    assert project.snapshot() == before


def test_code_that_no_commit_has_a_counterpart_of_is_named(peakmark, project, shop):
    (project.folder / "env").mkdir()
    installed = shutil.copy(project.folder / "out/shop", project.folder / "env")

    refused = peakmark(*shop, "--", installed, cwd=project.folder)

    assert refused.returncode == 2
    assert f"not from the commit:\n  {installed}\n" in refused.stderr


def test_python_does_not_reuse_the_cache_of_another_commit(peakmark, project, shop):
    variables = os.environ | {"PYTHONPATH": "src", "PYTHONDONTWRITEBYTECODE": ""}
    job = ["--build", "", "--single-pass", "--", sys.executable, "-S", "-c", "import shop"]

    found = peakmark(*shop[:3], *shop[5:], *job, cwd=project.folder, env=variables)

    assert json.loads(found.stdout)["first_bad"] == project.commits[2]


def test_ctrl_c_removes_the_worktree(peakmark_binary, project, tmp_path):
    project.commit()
    project.commit(2 * MIB)
    os.mkfifo(tmp_path / "building")
    (tmp_path / "scratch").mkdir()
    before = project.snapshot()
    build = f"echo > '{tmp_path}/building'; sleep 300"
    with subprocess.Popen(
        [peakmark_binary, "bisect", "--good", "HEAD~", "--build", build, "memory.toml"],
        cwd=project.folder,
        env=os.environ | {"TMPDIR": str(tmp_path / "scratch")},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as running:
        (tmp_path / "building").read_text()
        running.send_signal(signal.SIGINT)

    assert running.returncode == 130
    assert project.snapshot() == before
    assert not list((tmp_path / "scratch").iterdir())
