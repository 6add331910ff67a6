"""Nights go by their commits, and never by the machine's clock."""

import json
import os
import random
import shutil
import subprocess

import pytest
from made_up_nights import as_first_release
from made_up_project import GIT_ENVIRONMENT, MIB, git

JOB = ["--name", "job", "--repeats", "1", "--single-pass", "--", "sh", "job.sh"]


class Commits:
    """Each night is measured in a fresh clone, which is shallow if `depth` says so."""

    def __init__(self, peakmark, project, depth):
        self.peakmark, self.project, self.depth = peakmark, project, depth
        self.history = project.folder.parent / "history"
        self.day = 0

    def add(self, *mebibytes, year=2020):
        hashes = []
        for size in mebibytes:
            self.day += 1
            line = f"exec dd if=job.sh of=/dev/null count=1 bs={size}M # {self.day:02}\n"
            (self.project.folder / "job.sh").write_text(line)
            self.project.git("add", ".")
            date = {"GIT_COMMITTER_DATE": f"{year}-01-{self.day:02}T12:00:00Z"}
            environment = os.environ | GIT_ENVIRONMENT | date
            subprocess.run(["git", "commit", "-qm", "c"], cwd=self.project.folder, env=environment)
            hashes.append(self.project.git("rev-parse", "HEAD"))
            self.project.git("tag", f"c{self.day}")
        return hashes

    def night(self, commit, *flags, **options):
        clone = self.history.with_name("clone")
        shutil.rmtree(clone, ignore_errors=True)
        git(clone.parent, "init", "--quiet", clone)
        git(clone, "fetch", "--quiet", *self.depth, self.project.folder.as_uri(), commit)
        git(clone, "checkout", "--quiet", commit)
        flags = ["--history", self.history, "--no-report", *flags]
        return self.peakmark("nightly", *flags, *JOB, cwd=clone, **options).returncode

    def nights(self, *commits):
        return [self.night(commit) for commit in commits]

    def accept(self, night="latest"):
        done = self.peakmark("history", self.history, "--accept", night, "--reason", "r")
        assert done.returncode == 0

    def track(self, **options):
        shown = self.peakmark("history", self.history, "--json", "--metric", "heap", **options)
        return json.loads(shown.stdout)["tracks"][0]

    def order(self, **options):
        return [night["commit"] for night in self.track(**options)["nights"]]


@pytest.fixture(params=[[], ["--depth=1"]], ids=["full", "shallow"])
def commits(request, peakmark, project):
    return Commits(peakmark, project, request.param)


def test_rerunning_an_old_commit_changes_nothing_for_the_next(commits):
    old, grown, *later = commits.add(10, 40, 40, 40)
    assert commits.nights(old, grown) == [0, 1]
    commits.accept()

    assert commits.nights(later[0], old, old, later[1]) == [0, 0, 0, 0]


def test_an_old_commit_is_not_held_to_a_later_improvement(commits):
    hashes = commits.add(40, 40, 10, 10, 10)

    assert commits.nights(hashes[0], *hashes[2:], hashes[1], hashes[4]) == [0] * 6


@pytest.mark.parametrize("seed", range(3))
def test_nights_in_any_order_give_the_same_history(commits, seed):
    hashes = commits.add(10, 10, 10, 40, 40, 40)

    commits.nights(*(random.Random(seed).sample(hashes, 6) if seed else reversed(hashes)))

    assert commits.order() == hashes
    [change] = commits.track()["series"][0]["change_points"]
    assert (change["before"] // MIB, change["after"] // MIB) == (10, 40)
    assert (change["from_commit"], change["to_commit"]) == (hashes[2], hashes[3])


@pytest.mark.parametrize("year", [1999, 2050])
@pytest.mark.parametrize("wrong", [0, 2, 4])
def test_a_commit_with_a_wrong_date_hides_no_regression(commits, year, wrong):
    sizes = [10, 10, 40, 40, 40, 40, 40]
    hashes = [
        commits.add(size, year=year if n == wrong else 2020)[0] for n, size in enumerate(sizes)
    ]

    assert commits.nights(*hashes[::2]) == [0, 1, 1, 1]


@pytest.mark.parametrize("rewrite", [["reset", "--hard", "c1"], ["checkout", "--orphan", "new"]])
def test_a_baseline_and_an_acceptance_outlive_a_force_push(commits, rewrite):
    commits.nights(*commits.add(10, 20))
    commits.accept()
    commits.project.git(*rewrite)

    assert commits.nights(*commits.add(20, 40, 40)) == [0, 1, 1]


def test_shards_of_an_old_commit_or_with_a_wrong_clock_find_their_night(commits, elsewhere):
    old, new = commits.add(10, 40)
    for commit, shard, days in [(new, 1, 0), (old, 2, 0), (new, 2, -400), (old, 1, 3)]:
        commits.night(commit, "--shard", f"{shard}/2", **elsewhere(days=days))

    assert commits.order() == [old, new]
    assert all(night["complete"] for night in commits.track()["nights"])


def test_nights_of_the_first_release_are_put_in_order_by_any_checkout(peakmark, project):
    commits = Commits(peakmark, project, [])
    *hashes, latest = commits.add(10, 10, 40, 40)
    commits.nights(*reversed(hashes))
    as_first_release(commits.history)

    assert commits.order(cwd=project.folder) == hashes
    assert commits.night(latest) == 1
    assert commits.order() == [*hashes, latest]


@pytest.mark.parametrize("days", [-400, 400])
@pytest.mark.parametrize("wrong", range(3))
def test_a_wrong_clock_moves_no_baseline_without_git(nights, elsewhere, days, wrong):
    codes = [
        nights.code(a=size, options=elsewhere(days=days * (n == wrong)))
        for n, size in enumerate([10000, 40000, 40000, 40000])
    ]

    assert codes == [0, 1, 1, 1]
    nights.accept("latest")
    assert [nights.code(), nights.code(a=50000)] == [0, 1]


@pytest.mark.parametrize("days", [-400, 400])
def test_the_acceptance_that_was_made_last_holds_whatever_the_clock(
    nights, peakmark, elsewhere, days
):
    nights.run(a=10000)
    [first] = [file.name.removesuffix(".night.json") for file in nights.files("*.night.json")]
    nights.run(a=40000)

    for night, shift in [("latest", max(days, 0)), (first, min(days, 0))]:
        accept = ["history", "history", "--accept", night, "--reason", "r"]
        assert peakmark(*accept, **elsewhere(days=shift)).returncode == 0

    assert nights.code() == 1


def test_a_checkout_that_git_refuses_is_named(nights, tmp_path):
    git(tmp_path, "init", "--quiet")
    git(tmp_path, "commit", "--quiet", "--allow-empty", "-m", "First")
    # With this, git takes the folder to be another user's.
    foreign = os.environ | GIT_ENVIRONMENT | {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}

    night = nights.run(options={"env": foreign})

    assert night.returncode == 0
    assert "without its commit" in night.stderr
    assert "safe.directory" in night.stderr
