"""A profile outlives the death of every process, peakmark's too."""

import random
import shutil
import stat
import subprocess
import time

import pytest
from holding import about, footprint_of, held_by, name_of

SECRET = "hunter2-of-the-job"


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def start_pod(sandboxed, peakmark_binary, memory, tmp_path):
    """Profiles a job that holds 120 MiB after an earlier child held 30, and waits until it does."""
    pods = []

    def start():
        line = f'"$0" exit-at-peak 30 0 0 --password={SECRET}; head -c 1M /dev/zero >/dev/shm/$1; '
        line += '"$0" until-killed 120 0 0 "$1"; exit'
        job = ["sh", "-c", line, memory("")[0], f"--token={SECRET}"]
        command = [peakmark_binary, "profile", "-o", "job.json", "--", *job]
        pods.append(subprocess.Popen(sandboxed('umask 0; exec "$@"', *command), cwd=tmp_path))
        wait_for((tmp_path / "ready").exists)
        (tmp_path / "ready").unlink()
        time.sleep(1)
        return pods[-1]

    yield start
    for pod in pods:
        pod.kill()
        pod.wait()


@pytest.fixture
def left(start_pod, peakmark, tmp_path):
    """The folder that a killed pod has left."""
    start_pod().kill()
    wait_for(lambda: "peakmark recover" in peakmark("show", "job.json").stderr)
    [folder] = tmp_path.glob(".job.json.peakmark-*")
    return folder


def test_recover_finishes_the_profile_somewhere_else(left, peakmark, show_cases, tmp_path):
    shutil.copytree(left, tmp_path / "elsewhere" / left.name)
    shutil.rmtree(left)

    recovered = peakmark("recover", "elsewhere/job.json")

    assert recovered.returncode == 0, recovered.stderr
    assert "was still running when peakmark was killed" in recovered.stdout.splitlines()[0]
    assert "lack of memory" not in recovered.stdout.splitlines()[0]
    [case] = show_cases("elsewhere/job.json")
    assert (case["status"], case["signal"], case["metrics"]["cpu_seconds"]) == (
        "killed",
        None,
        None,
    )
    assert (footprint_of(case), name_of(case["holders"][0])) == (about(120), "take_heap")
    assert held_by(case, "take_heap") == about(120)
    assert [
        round((one["metrics"]["peak_heap_bytes"] or 0) / 2**20) for one in case["processes"]
    ] == [0, 30, 0, 120]
    assert [path.name for path in (tmp_path / "elsewhere").iterdir()] == ["job.json"]


def test_what_is_left_is_private_small_and_holds_no_secret(left):
    assert stat.S_IMODE(left.stat().st_mode) == 0o700
    assert {stat.S_IMODE(file.stat().st_mode) for file in left.iterdir()} == {0o600}
    assert sum(file.stat().st_size for file in left.iterdir()) < 64 << 20
    assert [file.name for file in left.iterdir() if SECRET.encode() in file.read_bytes()] == []


def test_a_later_profile_neither_loses_it_nor_is_replaced_by_it(left, peakmark, show_cases):
    later = peakmark("profile", "-o", "job.json", "--", "true")

    assert "peakmark recover job.json" in later.stderr
    assert "peakmark recover job.json" in peakmark("show", "job.json").stderr
    assert "Saved job-2.json" in peakmark("recover", "job.json").stdout
    assert [show_cases(name)[0]["status"] for name in ("job.json", "job-2.json")] == [
        "ok",
        "killed",
    ]


def test_a_damaged_folder_is_refused_or_usable(left, peakmark, tmp_path):
    chance = random.Random(15)
    exit_codes = set()
    for round_number in range(25):
        copy = tmp_path / str(round_number) / left.name
        copy.mkdir(parents=True)
        for file in left.iterdir():
            data = bytearray(file.read_bytes()[: 1 << 18])
            if data and file.name != "start.json" and chance.random() < 0.4:
                at = chance.randrange(min(len(data), 400))
                data[at : at + 8] = chance.choice([b"\xff" * 8, b"\x7f" * 8, b""])
            (copy / file.name).write_bytes(data)

        exit_codes.add(exit_code := peakmark("recover", copy.parent / "job.json").returncode)

        assert exit_code == 2 or peakmark("show", copy.parent / "job.json").returncode == 0
    assert exit_codes == {0, 2}


def test_a_running_profile_is_left_alone(start_pod, peakmark):
    start_pod()

    refused = peakmark("recover", "job.json")

    assert (refused.returncode, "still running" in refused.stderr) == (2, True)


def test_there_may_be_nothing_to_recover(peakmark):
    refused = peakmark("recover", "job.json")

    assert (refused.returncode, "nothing to recover" in refused.stderr) == (2, True)


def test_a_profile_that_ends_leaves_nothing(sandboxed, peakmark_binary, tmp_path):
    command = [peakmark_binary, "profile", "-o", "job.json", "--", "ls", "-A", "/dev/shm"]

    ran = subprocess.run(sandboxed('"$@"', *command), cwd=tmp_path, capture_output=True, check=True)

    assert (ran.stdout, [path.name for path in tmp_path.iterdir()]) == (b"", ["job.json"])


def test_a_job_may_clean_the_folder_that_it_is_profiled_in(memory, profile):
    line = 'sleep .2; find . -mindepth 1 -delete; exec "$@"'

    case = profile(["sh", "-c", line, "sh", *memory("heap 50")])

    assert (case["status"], held_by(case, "take_heap")) == ("ok", about(50))


def test_by_default_a_job_can_archive_its_own_folder(sandboxed, peakmark_binary, tmp_path):
    (tmp_path / "work").mkdir()
    no_container = 'mount -t tmpfs none /sys/fs/cgroup && cd work && exec "$@"'
    command = [peakmark_binary, "profile", "--", "tar", "cf", "../all.tar", "."]

    subprocess.run(sandboxed(no_container, *command), cwd=tmp_path, check=True)

    assert (tmp_path / "all.tar").stat().st_size < 100_000
    assert [path.name for path in (tmp_path / "work").iterdir()] == ["peakmark-tar.json"]


def test_git_sees_nothing_of_it(peakmark, tmp_path):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)

    ran = peakmark("profile", "-o", "out.json", "--", "git", "status", "--porcelain")

    assert (ran.returncode, ran.stdout) == (0, "")
