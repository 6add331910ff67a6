"""A profile that is read, drawn and followed while its job runs."""

import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios

import pyte
import pytest
from sizes_in_time import MIB, eventually, function, mib_by

LIMIT = ("--limit-footprint", "1GiB")


@pytest.fixture
def start(peakmark_binary, tmp_path):
    started = []

    def popen(*args, **options):
        started.append(subprocess.Popen([peakmark_binary, *args], cwd=tmp_path, **options))
        return started[-1]

    yield popen
    (tmp_path / "stop").touch()
    for process in started:
        process.send_signal(signal.SIGCONT)
        process.wait(timeout=100)


@pytest.fixture
def serving(start, stages, peakmark):
    """A profile into s.json, once its leak is a suspect."""
    job = start("profile", *LIMIT, "-o", "s.json", "--", stages, "serve", stdout=subprocess.DEVNULL)
    eventually(lambda: "Still growing" in peakmark("show", "s.json").stdout)
    return job


class Screen:
    """peakmark in a pseudo-terminal, whose output goes to an emulator."""

    def __init__(self, start, *args):
        self.master, slave = os.openpty()
        self.screen = pyte.HistoryScreen(100, 30)
        self.stream = pyte.ByteStream(self.screen)
        self.resize(30, 100)
        self.process = start(
            *args,
            **dict.fromkeys(("stdin", "stdout", "stderr"), slave),
            env=os.environ | {"TERM": "xterm"},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        self.slave = slave

    def resize(self, rows, columns):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def text(self):
        while select.select([self.master], [], [], 0)[0]:
            self.stream.feed(os.read(self.master, 1 << 16))
        return "\n".join(line.rstrip() for line in self.screen.display)

    def wait_for(self, pattern):
        return eventually(lambda: re.search(pattern, self.text())).string

    def all_text(self):
        shown = self.text()
        scrolled = ("".join(row[x].data for x in sorted(row)) for row in self.screen.history.top)
        return "\n".join([*scrolled, shown])

    def scrolls_whole(self):
        self.text()
        return self.screen.margins in (None, (0, self.screen.lines - 1))


def test_a_running_job_is_shown_and_drawn(serving, show, peakmark, tmp_path):
    case = eventually(lambda: (now := show("s.json", "--at", "end"))["growing_sites"] and now)
    said = peakmark("show", "s.json").stdout
    drawn = peakmark("report", "s.json", "-o", "s.html")

    assert case["status"] == "running"
    assert case["metrics"]["peak_heap_bytes"] == 300 * MIB
    assert case["metrics"]["cpu_seconds"] is None
    assert mib_by(function, case).keys() == {"fill_cache", "open_session"}
    [suspect] = case["growing_sites"]
    assert function(suspect) == "open_session"
    room = suspect["seconds_to_limit"] * suspect["bytes_per_second"]
    assert room == pytest.approx((1024 - 40) * MIB - suspect["bytes"], abs=4 * MIB)
    assert said.startswith("stages is still running. So far it has peaked at")
    assert drawn.returncode == 0, drawn.stderr
    assert "is still running" in (tmp_path / "s.html").read_text()
    assert "open_session" in peakmark("export", "s.json", "--format", "massif", "-o", "-").stdout
    assert "is still running" in peakmark("compare", "s.json", "s.json").stderr
    assert serving.poll() is None


def test_reading_it_changes_nothing_and_the_leak_is_named_at_the_end(serving, show, tmp_path):
    (tmp_path / "stop").touch()

    assert serving.wait(timeout=100) == 0

    case = show("s.json")
    assert (case["status"], case["warnings"]) == ("ok", [])
    assert [function(site) for site in case["growing_sites"]] == ["open_session"]


def test_the_running_profile_goes_before_an_older_file(start, stages, peakmark, show):
    peakmark("profile", "-o", "s.json", "--", "ls")
    start("profile", "-o", "s.json", "--", stages, "serve", stdout=subprocess.DEVNULL)

    assert eventually(lambda: (case := show("s.json"))["status"] == "running" and case["name"]) == (
        "stages"
    )


def test_a_running_job_s_blame_passes_over_the_same_wrappers(start, stages, peakmark):
    command = ("--wrapper", "fill_*", "-o", "s.json", "--", stages, "serve")
    start("profile", *command, stdout=subprocess.DEVNULL)

    def said():
        text = peakmark("show", "s.json", "--at", "end").stdout
        return "open_session" in text and text

    assert re.search(r"40.0 MiB +serve ", eventually(said))


def test_a_recovered_profile_keeps_its_moments(serving, show, peakmark):
    serving.kill()
    serving.wait()

    assert eventually(lambda: peakmark("recover", "s.json").returncode == 0)

    assert mib_by(function, show("s.json", "--at", "0.7s"))["fill_cache"] == 40
    assert mib_by(function, show("s.json", "--at", "end"))["open_session"] >= 1


def test_the_live_view_stays_below_the_job_s_own_output(start, stages, tmp_path):
    terminal = Screen(start, "profile", "--live", *LIMIT, "-o", "s.json", "--", stages, "serve")

    terminal.wait_for("request 17\n")
    shown = terminal.wait_for(r"a leak reaches the limit in")

    above, panel = shown.split("── stages, ")
    assert re.fullmatch(r"(request \d+\n)+\n*", above)
    assert re.search(r"──\nfootprint [\d.]+ MiB, \d+% of the limit of 1.0 GiB, peak ", panel)
    assert "██████████" in panel
    assert re.search(r"leak\? .* \+[\d.]+ [KM]iB/s +open_session +stages.c:\d+", panel)
    assert re.search(r"heap +40.0 MiB +fill_cache", panel)

    (tmp_path / "stop").touch()
    terminal.wait_for("Saved s.json")
    assert terminal.process.wait(timeout=100) == 0
    assert terminal.scrolls_whole()
    assert "─" not in terminal.all_text()
    numbers = [int(n) for n in re.findall(r"^request (\d+)", terminal.all_text(), re.M)]
    assert numbers == list(range(len(numbers)))


def test_the_live_view_follows_a_resize_and_lets_ctrl_c_through(start, stages, show):
    terminal = Screen(start, "profile", "--live", "-o", "s.json", "--", stages, "serve")
    terminal.wait_for("fill_cache")

    terminal.resize(16, 50)
    eventually(lambda: re.fullmatch("── stages, .*─", terminal.text().split("\n")[8]))
    os.write(terminal.master, b"\x03")

    terminal.wait_for("Saved s.json")
    assert terminal.process.wait(timeout=100) == 128 + signal.SIGINT
    assert terminal.scrolls_whole()
    assert mib_by(function, show("s.json", "--at", "end"))["fill_cache"] == 40


def test_a_killed_profile_gives_the_terminal_back(start, stages):
    terminal = Screen(start, "profile", "--live", "-o", "s.json", "--", stages, "serve")
    terminal.wait_for("fill_cache")
    assert not terminal.scrolls_whole()

    terminal.process.kill()

    eventually(terminal.scrolls_whole)
    assert "─" not in terminal.text()


def test_another_terminal_can_follow_a_job_to_its_end(serving, start, tmp_path):
    terminal = Screen(start, "show", "s.json", "--live")
    terminal.wait_for(r"leak\? .* open_session")

    (tmp_path / "stop").touch()

    terminal.wait_for("stages peaked at a footprint")
    assert terminal.process.wait(timeout=100) == 0
    assert terminal.scrolls_whole()


def first_log_line(job):
    line = job.stderr.readline()
    assert job.poll() is None
    return line


def test_with_no_terminal_the_live_view_is_a_line_now_and_then(start, stages):
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    job = start("profile", "--live", *LIMIT, "-o", "s.json", "--", stages, "serve", **pipes)

    for line in first_log_line(job), first_log_line(job):
        assert re.fullmatch(
            r"peakmark: stages, [\d.]+ s: footprint .*% of the limit of 1.0 GiB, peak .*B\n",
            line,
        )


def test_a_log_that_nobody_reads_does_not_stop_the_watch(start, tmp_path):
    job = "head -c 1000000 /dev/zero >&2 & sleep 100"
    command = ("profile", "--live", "--timeout", "3s", "-o", "s.json", "--", "sh", "-c", job)
    profile = start(*command, stderr=subprocess.PIPE)

    eventually(lambda: (tmp_path / "s.json").exists())

    assert b"timed out" in profile.stderr.read()


@pytest.mark.full
def test_a_long_job_logs_its_footprint_unasked(start, stages):
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    job = start("profile", "-o", "s.json", "--", stages, "serve", **pipes)

    assert re.match(r"peakmark: stages, 3\d.\d s: footprint", first_log_line(job))
