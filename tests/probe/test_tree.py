"""Every process of a command is followed, and the command gets its signals and its terminal."""

import os
import pty
import re
import select
import shlex
import signal
import subprocess
import sys
import termios

import pytest

MIB = 1 << 20


def heaps(case):
    return [process["metrics"]["peak_heap_bytes"] for process in case["processes"]]


def test_the_joint_peak_adds_processes_that_overlap(actor, profile):
    case = profile(
        actor("reserve 10 fork 2 reserve 30 sleep 1000 fork 2 reserve 20 sleep 1000 wait 2")
    )

    assert sorted(heaps(case)) == [10 * MIB, 20 * MIB, 30 * MIB]
    assert case["metrics"]["peak_heap_bytes"] == 30 * MIB
    assert case["metrics"]["peak_tree_heap_bytes"] == 60 * MIB
    assert case["processes"][1]["metrics"]["inherited_heap_bytes"] == 10 * MIB


def test_the_joint_peak_does_not_add_processes_that_take_turns(actor, profile):
    turn = "fork 1 reserve 30 wait 1"

    case = profile(actor(f"reserve 10 sleep 500 {turn} {turn} {turn} sleep 500"))

    assert case["metrics"]["peak_tree_heap_bytes"] == 40 * MIB


def test_a_static_child_is_named_and_does_not_hide_the_rest(program, actor, profile):
    static = program("actor.c", "-static")
    script = f"{static} hold 1; {shlex.join(map(str, actor('hold 50')))}; true"

    case = profile(["sh", "-c", script])

    assert heaps(case)[1:] == [None, 50 * MIB]
    assert case["metrics"]["peak_heap_bytes"] == 50 * MIB
    [warning] = case["warnings"]
    assert warning.startswith(
        f"The heap of {static} was not measured: it is statically linked, so no probe can be "
        "loaded into it."
    )


def test_a_static_child_is_named_once_with_its_footprint(program, actor, peakmark, show_cases):
    static = program("actor.c", "-static")
    script = f"{static} hold $((8 + $$ % 4)) sleep 1000; {shlex.join(map(str, actor('hold 50')))}"

    peakmark("run", "--single-pass", "-o", "out.json", "--", "sh", "-c", script)

    [case] = show_cases("out.json")
    [warning] = [text for text in case["warnings"] if str(static) in text]
    assert 8 <= float(re.search(r"footprint was ([\d.]+) MiB", warning)[1]) <= 14


def test_a_brief_static_child_does_not_pass_for_the_owner_of_file_pages(program, profile):
    script = f"""
import mmap, subprocess, tempfile
for _ in range(5): subprocess.run(["{program("actor.c", "-static")}"])
file = tempfile.TemporaryFile()
file.truncate(100 << 20)
mmap.mmap(file.fileno(), 0)[::4096]
"""

    case = profile([sys.executable, "-c", script])

    assert case["metrics"]["peak_heap_bytes"] == heaps(case)[0] > 0
    assert case["metrics"]["peak_device_bytes"] == 0


def test_what_a_librarys_destructor_touches_is_not_put_down_to_a_static_child(
    program, profile, tmp_path
):
    (tmp_path / "late.c").write_text(
        "char pages[64 << 20];\n"
        "__attribute__((destructor)) void touch(void) { __builtin_memset(pages, 1, 64 << 20); }\n"
    )
    subprocess.run(["cc", "-shared", "-fPIC", "late.c", "-o", "late.so"], cwd=tmp_path, check=True)
    static = str(program("actor.c", "-static"))
    script = f"import ctypes, subprocess; subprocess.run([{static!r}]); ctypes.CDLL('./late.so')"

    case = profile([sys.executable, "-c", script])

    parent, child = (process["metrics"]["peak_rss_bytes"] for process in case["processes"])
    assert parent > 64 * MIB > (child or 0)
    assert case["metrics"]["peak_heap_bytes"] == heaps(case)[0] > 0


@pytest.mark.parametrize("script", ["{} hold 50; true", "exec {} hold 50"])
def test_a_shell_does_not_pass_for_the_static_program_in_it(script, program, profile):
    case = profile(["sh", "-c", script.format(program("actor.c", "-static"))])

    assert case["metrics"]["peak_heap_bytes"] is None
    assert case["metrics"]["peak_rss_bytes"] == pytest.approx(51 * MIB, abs=2 * MIB)
    assert {point["heap_bytes"] for point in case["timeline"]} == {None}
    assert "statically linked" in case["warnings"][0]


def test_a_stripped_allocator_in_the_program_is_not_a_heap_of_zero(program, profile):
    own = program("actor.c", "-l:libjemalloc_pic.a", "-lm", "-s")

    case = profile([own, "hold", 50])

    assert case["metrics"]["peak_heap_bytes"] is None
    assert case["metrics"]["peak_mapped_bytes"] is None
    assert "bypasses the probe" in case["warnings"][0]


def test_an_allocator_that_the_program_links_is_the_one_recorded(program, profile):
    case = profile([program("actor.c", "-ljemalloc"), "hold", 50])

    assert case["bound_allocator"]["name"] == "jemalloc"
    assert case["bound_allocator"]["version"].startswith("5.")
    assert "not glibc" in case["warnings"][0]


def test_a_missing_allocator_names_its_package(peakmark, tmp_path):
    nowhere = os.environ | {"PEAKMARK_ALLOCATOR_PATH": str(tmp_path)}

    ran = peakmark("run", "--allocator", "jemalloc", "--", "true", env=nowhere)

    assert ran.returncode == 2
    assert "apt-get install libjemalloc2" in ran.stderr


def test_a_daemon_is_reported_and_left_running(actor, profile):
    quiet = {"capture_output": False}

    case = profile(actor("fork 2 hold 20 sleep 200000"), **quiet)

    daemon = case["processes"][1]["pid"]
    os.kill(daemon, signal.SIGKILL)  # It would raise if the daemon had gone.
    assert (case["status"], heaps(case)[1]) == ("ok", 20 * MIB)
    assert "left running" in case["warnings"][0]


def test_a_set_up_s_daemon_that_keeps_its_output_is_left_running(peakmark, tmp_path):
    chatty = "while [ ! -e go ]; do sleep 0.1; done; seq 100000 && echo done >> survived"

    try:
        ran = peakmark("run", "--repeats", 1, "--setup", f"({chatty}) &", "--", "true", timeout=120)
    finally:
        os.mkfifo(tmp_path / "survived")
        (tmp_path / "go").touch()

    assert ran.returncode == 0
    with open(os.open(tmp_path / "survived", os.O_RDWR)) as survived:
        for _ in ("probed", "unprobed"):
            assert select.select([survived], [], [], 120)[0]
            os.read(survived.fileno(), len("done\n"))


def test_a_thousand_short_processes_are_all_there(profile):
    case = profile(["sh", "-c", "for i in $(seq 1000); do /bin/true; done"])

    commands = [process["command"][0] for process in case["processes"]]
    assert (commands.count("/bin/true"), len(commands), case["warnings"]) == (1000, 1002, [])


def test_peakmark_can_profile_itself_profiling(actor, peakmark_binary, profile, show_cases):
    profile([peakmark_binary, "profile", "-o", "inner.json", "--", *actor("hold 9")])

    assert heaps(show_cases("inner.json")[0]) == [9 * MIB]


@pytest.fixture
def start(peakmark_binary, tmp_path):
    def started(command, **options):
        arguments = [peakmark_binary, "profile", "-o", "out.json", "--", *command]
        return subprocess.Popen(arguments, cwd=tmp_path, start_new_session=True, **options)

    return started


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_reaches_the_command_once(number, send, actor, start):
    script = f"catch {number.value} say 0 read 1"
    with start(actor(script), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as running:
        assert running.stdout.readline() == b"00\n"

        send(running.pid, number)

        assert running.stdout.readline() == b"%02d\n" % number
        with pytest.raises(subprocess.TimeoutExpired):
            running.wait(0.1)
        assert (running.communicate()[0], running.returncode) == (b"", 0)


def test_the_terminal_is_put_back_after_a_kill(actor, start):
    controller, terminal = pty.openpty()

    def take_terminal():
        os.close(os.open(os.ttyname(terminal), os.O_RDWR))

    running = start(actor("noecho 0 raise 9"), stdin=terminal, preexec_fn=take_terminal)

    assert running.wait() == 128 + signal.SIGKILL
    assert termios.tcgetattr(terminal)[3] & termios.ECHO
    os.close(controller)
    os.close(terminal)


def test_the_command_inherits_only_what_it_would_have(profile):
    script = "ls /proc/self/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status"
    command = ["sh", "-c", script]
    bare = subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True)

    assert profile(command)["ran"].stdout == bare


def test_a_process_in_a_pid_namespace_is_listed_once_without_the_probes_share(actor, profile):
    sandbox = ["unshare", "--map-root-user", "--pid", "--fork"]
    tried = subprocess.run([*sandbox, "true"], capture_output=True, text=True, check=False)
    if tried.returncode != 0:
        pytest.skip(f"cannot make a PID namespace here: {tried.stderr.strip()}")
    command = actor("fragment 40 sleep 300")
    alone = profile(command)

    case = profile([*sandbox, *command])

    assert (len(case["processes"]), case["warnings"]) == (2, [])
    for name in ("peak_heap_bytes", "peak_rss_bytes", "peak_rss_anon_bytes"):
        assert case["metrics"][name] == pytest.approx(alone["metrics"][name], abs=MIB)
