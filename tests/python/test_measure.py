"""`peakmark.measure`, and `%%peakmark` in a real kernel."""

import json
import re
import subprocess
import sys
import textwrap

import pytest
from jupyter_client.manager import KernelManager

MIB = 1 << 20
PREAMBLE = """import ctypes, json, os, signal, time, peakmark; MIB = 1 << 20
def tell(*values): print(json.dumps(values), flush=True)
"""


@pytest.fixture(autouse=True)
def package(build_dir, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(build_dir / "share/peakmark/python"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


@pytest.fixture
def script(tmp_path):
    def write(text):
        (tmp_path / "job.py").write_text(PREAMBLE + textwrap.dedent(text))
        return [sys.executable, str(tmp_path / "job.py")]

    return write


@pytest.fixture
def told(peakmark, script):
    """What a script tells under `profile`."""

    def run(text, *flags):
        done = peakmark("profile", *flags, "--", *script(text))
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def about(mebibytes):
    return pytest.approx(mebibytes * MIB, abs=2 * MIB)


def test_a_block_gets_its_own_peak_after_a_higher_one(told):
    outer, inner, start, total = told("""
        bytearray(200 * MIB)
        held = bytearray(30 * MIB)
        with peakmark.measure() as outer:
            kept = bytearray(20 * MIB)
            with peakmark.measure() as inner:
                bytearray(40 * MIB)
        tell(outer.peak_bytes, inner.peak_bytes, inner.start_bytes - outer.start_bytes,
             sum(holder.bytes for holder in outer.holders))
    """)

    assert (outer, inner, start) == (about(60), about(40), about(20))
    assert total == outer


def test_the_holders_are_the_blocks_own_lines(told):
    [holders] = told("""
        held = bytearray(100 * MIB)
        with peakmark.measure() as block:
            first = bytearray(20 * MIB)
            second = bytearray(40 * MIB)
        tell([(holder.blame.source, holder.bytes) for holder in block.holders[:2]])
    """)

    assert holders == [
        ["second = bytearray(40 * MIB)", about(40)],
        ["first = bytearray(20 * MIB)", about(20)],
    ]


def test_the_jobs_own_profile_is_whole(told, show_cases, tmp_path):
    told(
        """
        with peakmark.measure():
            bytearray(100 * MIB)
        with peakmark.measure():
            tell(len(bytearray(10 * MIB)))
    """,
        "-o",
        "job.json",
    )

    [case] = show_cases(tmp_path / "job.json")
    assert case["holders"][0]["bytes"] == pytest.approx(100 * MIB, rel=0.05)


@pytest.mark.parametrize("seconds", [0, 0.3], ids=["brief", "lasting"])
def test_pages_that_an_allocator_kept_are_not_free_of_charge(told, monkeypatch, seconds):
    monkeypatch.setenv("MALLOC_CONF", "dirty_decay_ms:-1,oversize_threshold:0")
    peak, slack, untouched = told(
        f"""
        bytearray(64 * MIB)
        with peakmark.measure() as block:
            bytearray(50 * MIB), time.sleep({seconds})
        with peakmark.measure() as reservation:
            ctypes.CDLL(None).mallocx(1024 * MIB, 0)
        tell(block.peak_bytes, block.start_slack_bytes, reservation.peak_bytes)
    """,
        "--allocator",
        "jemalloc",
    )

    assert slack > 60 * MIB
    assert (peak, untouched) == (about(50), about(0))


def test_a_block_that_raises_or_forks_is_measured(told):
    [peak] = told("""
        os.environ.clear()
        try:
            with peakmark.measure() as block:
                if os.fork() != 0:
                    os.wait()
                    bytearray(40 * MIB)
                    raise KeyError
        except KeyError:
            tell(block.peak_bytes)
    """)

    assert peak == about(40)


def test_the_socket_is_private_and_goes_with_the_run(told, tmp_path, monkeypatch):
    folder = tmp_path / ("longer than an address " * 6).replace(" ", "-")
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))

    peak, modes = told("""
        import pathlib
        with peakmark.measure() as block:
            bytearray(10 * MIB)
        sockets = pathlib.Path(os.environ["TMPDIR"]).glob("*/blocks")
        tell(block.peak_bytes, [socket.parent.stat().st_mode & 0o777 for socket in sockets])
    """)

    assert (peak, modes) == (about(10), [0o700])
    assert not list(folder.iterdir())


def test_without_peakmark_the_error_says_how_to_start(script):
    done = subprocess.run(script("with peakmark.measure(): 1"), capture_output=True, text=True)

    assert "PeakmarkError" in done.stderr
    assert "peakmark profile -- python script.py" in done.stderr
    assert "-m peakmark.notebook" in done.stderr


def test_a_job_does_not_wait_for_a_peakmark_that_has_died(peakmark, script):
    done = peakmark(
        "profile",
        "--",
        *script("""
        launcher = open(f"/proc/{os.getppid()}/stat").read()
        victims = [int(launcher.rpartition(")")[2].split()[1])]
        for _ in range(2):
            try:
                with peakmark.measure():
                    os.kill(victims.pop(), signal.SIGKILL)
            except peakmark.PeakmarkError as error:
                print(error)
    """),
    )

    assert "The block was not measured" in done.stdout
    assert "No `peakmark profile` is watching" in done.stdout


class Kernel:
    def __init__(self, name, folder):
        # The sockets are files in the current folder, whose path may be too long for an address.
        self.manager = KernelManager(kernel_name=name, transport="ipc", ip="kernel")
        self.manager.connection_file = str(folder / "connection.json")
        self.manager.start_kernel()
        self.client = self.manager.blocking_client()
        self.client.start_channels()

    def run(self, cell, on_output=lambda: None):
        """The cell's status, and all that it showed."""
        shown = []

        def note(message):
            content = message["content"]
            if text := content.get("text") or content.get("data", {}).get("text/plain"):
                shown.append(text)
                on_output()
            shown.extend(content.get("traceback", [])[-1:])

        reply = self.client.execute_interactive(
            cell, output_hook=note, stop_on_error=False, timeout=120
        )
        return reply["content"]["status"], "\n".join(shown)


@pytest.fixture
def start_kernel(tmp_path, monkeypatch):
    for variable in ("JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    monkeypatch.chdir(tmp_path)
    kernels = []

    def start(name):
        kernels.append(Kernel(name, tmp_path))
        kernels[-1].client.wait_for_ready(timeout=120)
        return kernels[-1]

    yield start
    for kernel in kernels:
        kernel.client.stop_channels()
        kernel.manager.shutdown_kernel()


def test_the_magic_shows_a_cells_peak_in_the_installed_kernel(start_kernel):
    subprocess.run([sys.executable, "-m", "peakmark.notebook"], check=True)
    kernel = start_kernel("peakmark")
    kernel.run("def load(count):\n    return bytearray(count << 20)")

    status, shown = kernel.run("%%peakmark m\nkept = bytearray(20 << 20)\nlen(load(60))")

    assert status == "ok"
    assert shown.count(str(60 * MIB)) == 1
    assert float(re.search(r"Took ([\d.]+) MiB", shown)[1]) * MIB == about(80)
    assert re.search(r"Cell In\[1\]:2 +return bytearray\(count << 20\)", shown)
    assert "('Cell In[2]', 3)" in kernel.run("[(f.file, f.line) for f in m.holders[0].frames]")[1]
    assert re.search(r"Cell In\[2\]:2 +kept = bytearray\(20 << 20\)", shown)
    assert kernel.run("len(kept) >> 20, round(m.peak_bytes / 1e7)") == ("ok", "(20, 8)")

    status, shown = kernel.run("%%peakmark\nload(30)[1 << 30]")
    assert status == "error"
    assert shown.count("IndexError") == 1
    assert "Took 3" in shown

    interrupts = iter([kernel.manager.interrupt_kernel])
    cell = (
        "%%peakmark\nimport time\nprint('asleep', flush=True)\nfor _ in range(999): time.sleep(1)"
    )
    status, shown = kernel.run(cell, lambda: next(interrupts, lambda: None)())
    assert status == "error"
    assert "KeyboardInterrupt" in shown
    assert kernel.run("len(kept) >> 20") == ("ok", "20")


def test_in_another_kernel_the_magic_names_the_remedy(start_kernel):
    kernel = start_kernel("python3")
    kernel.run("%load_ext peakmark")

    status, shown = kernel.run("%%peakmark\nprint('ran')")

    assert status == "error"
    assert "-m peakmark.notebook" in shown
    assert "ran\n" not in shown
