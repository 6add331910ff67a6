"""Python's frames are in the stacks, and the user's own line is blamed."""

import json
import os
import random
import signal
import subprocess
import sys
import sysconfig

import pytest
from marks import MIB, PROGRAMS, assert_marks_hold, marked_lines, rows_at


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def top(case):
    return case["peak_sites"][0]


def place(frame):
    return frame["function"], os.path.basename(frame["file"]), frame["line"]


def test_threads_generators_and_coroutines(profile, python):
    script = PROGRAMS / "control_flow.py"

    case = profile(python, script)

    assert case["status"] == "ok"
    assert_marks_hold(case["peak_sites"], script, within=0.3 / 4)
    assert_marks_hold(case["holders"], script, within=0.15)
    row = f'control_flow.py:{max(marked_lines(script))} kept.append(b"x" * (40 * MIB))'
    assert row in " ".join(case["ran"].stderr.split())
    assert not any(row.get("inferred") for row in case["holders"][:9])


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_the_workers_of_multiprocessing(profile, python, method):
    script = PROGRAMS / "processes.py"

    holders = profile(python, script, method)["holders"]

    assert_marks_hold(holders, script)
    assert holders[0]["processes"] == 3
    # That is how a worker is started, and no line of the user's.
    assert not [row for row in holders[:6] if row["blame"] and row["blame"]["file"] == "<string>"]


def test_small_objects(profile, python):
    script = PROGRAMS / "small_objects.py"

    assert_marks_hold(profile(python, script)["holders"], script, within=0.15)


def test_a_librarys_thread_works_for_the_line_that_waits(profile, python, workers_library):
    script = PROGRAMS / "waiting.py"

    case = profile(python, script, workers_library())

    assert_marks_hold(case["holders"], script)
    rows = [rows_at(case["holders"], script, line)[0] for line in marked_lines(script)]
    assert [row.get("inferred", False) for row in rows] == [True, True, True, False]
    assert [row.get("package") for row in rows[1:]] == ["engine"] * 3
    assert case["ran"].stderr.count("in engine, inferred") == 2


def test_both_kinds_of_frame_are_in_one_order(profile, python, workers_library, tmp_path):
    script = write(
        tmp_path / "job.py",
        "import ctypes, sys\n"
        "library = ctypes.CDLL(sys.argv[1])\n"
        "def inner():\n"
        "    library.take(9 << 20)\n"
        "def outer():\n"
        "    library.call_back(ctypes.CFUNCTYPE(None)(lambda: inner()))\n"
        "outer()\n",
    )

    site = top(profile(python, script, workers_library("project", "-g")))

    ours = [f for f in site["frames"] if f.get("python") or f["module"].endswith("workers.so")]
    names = [frame["function"].rpartition(".")[2] for frame in ours]
    assert names == ["take", "inner", "<lambda>", "call_back", "outer", "<module>"]
    assert not any("PyEval" in frame["function"] for frame in site["frames"])
    # A library with its lines, outside every installed folder, is the user's own.
    assert place(site["blame"])[:2] == ("take", "workers.c")


def test_every_line_of_a_random_program_is_right(profile, python, tmp_path):
    """The gaps and the widths give every form of entry in a line table."""
    chance = random.Random(16)
    lines, wanted = ["kept = [None] * 60", "def fill(n):"], {}
    for size in range(100_000, 400_000, 5_000):
        lines += [""] * chance.choice([0, 0, 1, 2, 40, 300])
        lines += [f"    n = n + 0{' ' * chance.choice([0, 200])} * len([n, n])"] * chance.choice(
            [0, 1, 30]
        )
        lines += ["    for _ in range(1):", f"        kept[{len(wanted)}] = b'x' * (n + {size})"]
        wanted[len(lines)] = size
    script = write(tmp_path / "job.py", "\n".join([*lines, "fill(0)", "b'x' * (len(kept) << 16)"]))

    sites = profile(python, script)["peak_sites"]

    found = {n: max(site["bytes"] for site in rows_at(sites, script, n)) for n in wanted}
    assert found == pytest.approx(wanted, abs=64)


def test_code_that_takes_the_address_of_freed_code_has_its_own_name(profile, python, tmp_path):
    script = write(
        tmp_path / "job.py",
        "kept = [None] * 300\n"
        "for i in range(100, 300):\n"
        "    exec(compile('kept[i] = b\"x\" * (i << 10)', f'/made/{i}.py', 'exec'))\n"
        "last = b'x' * (i << 14)\n",
    )

    sites = profile(python, script)["peak_sites"]

    found = {s["blame"]["file"]: s["bytes"] >> 10 for s in sites if s["bytes"] >= 100 << 10}
    assert {i: found.get(f"/made/{i}.py") for i in range(100, 300)} == {
        i: i for i in range(100, 300)
    }


@pytest.mark.parametrize("name", ["größe", "数据", "𐐷", os.fsdecode(b"caf\xe9")])
def test_a_file_of_any_name_has_its_text(profile, python, tmp_path, name):
    script = tmp_path / f"{name}.py"
    script.write_bytes("\ufeffkept = bytearray(9 << 20)  # größe\r\n".encode())

    assert top(profile(python, script))["blame"]["source"] == "kept = bytearray(9 << 20)  # größe"


def test_a_job_that_is_killed(profile, python, tmp_path):
    script = write(
        tmp_path / "job.py", "import os\nx = bytearray(9 << 20)\nos.kill(os.getpid(), 9)"
    )

    case = profile(python, script)

    assert case["ran"].returncode == 128 + signal.SIGKILL
    assert place(top(case)["blame"]) == ("<module>", "job.py", 2)


def test_a_daemon_thread_may_allocate_while_the_interpreter_ends(
    peakmark, python, workers_library, tmp_path
):
    script = write(
        tmp_path / "job.py",
        "import ctypes, sys, threading, time\n"
        "churn = ctypes.CDLL(sys.argv[1]).churn_for_ever\n"
        "def descend(depth):\n"
        "    return descend(depth - 1) if depth else churn()\n"
        "for _ in range(4):\n"
        "    threading.Thread(target=descend, args=[200], daemon=True).start()\n"
        "time.sleep(0.05)\n",
    )

    ends = [peakmark("profile", "--", python, script, workers_library()) for _ in range(2)]

    assert [end.returncode for end in ends] == [0, 0]


def test_an_unknown_interpreter_has_native_frames_and_a_warning(profile, old_python):
    case = profile(old_python, "-c", "x = bytearray(9 << 20)")

    assert case["status"] == "ok"
    assert top(case)["bytes"] == pytest.approx(9 * MIB, rel=0.01)
    assert top(case)["frames"]
    assert not any(frame.get("python") for frame in top(case)["frames"])
    assert any("only CPython 3.10 to 3.14" in warning for warning in case["warnings"])


@pytest.fixture
def packages(tmp_path):
    """Installs two packages, and gives the environment that finds them."""
    folder = tmp_path / "site-packages"
    write(folder / "arrays/__init__.py", "table = b'x' * (5 << 20)\nones = lambda n: b'x' * n\n")
    write(folder / "frames/__init__.py", "table = b'x' * (6 << 20)\nimport arrays\n")
    write(
        folder / "frames/cli.py",
        "import arrays\ndef main():\n    kept = arrays.ones(30 << 20)\n",
    )
    return os.environ | {"PYTHONPATH": str(folder)}


def test_imports_are_one_row_but_the_users_modules_have_lines(profile, python, packages, tmp_path):
    write(tmp_path / "model.py", "import frames, arrays\nweights = arrays.ones(20 << 20)\n")
    script = write(tmp_path / "job.py", "import time, model\ntime.sleep(0.3)\n")

    first, second = profile(python, script, env=packages)["holders"][:2]

    assert (place(first["blame"]), first["package"]) == (("<module>", "model.py", 2), "arrays")
    assert [place(frame) for frame in first["frames"] if frame.get("python")][1:] == [
        ("<module>", "model.py", 2),
        ("(imports)", "", 0),
        ("<module>", "job.py", 1),
    ]
    assert second["blame"]["function"] == "(imports)"
    assert 11 < second["bytes"] / MIB < 18


def test_an_installed_program_is_blamed_on_its_own_package(profile, packages, tmp_path):
    script = write(
        tmp_path / "bin/frames", "import sys\nfrom frames.cli import main\nsys.exit(main())\n"
    )

    assert place(top(profile(sys.executable, script, env=packages))["blame"]) == (
        "main",
        "cli.py",
        3,
    )


def test_the_interpreters_start_is_one_row(profile, python):
    rows = profile(python, "-c", "import time; time.sleep(0.3)")["holders"]

    assert "(the interpreter)" in [row["blame"]["function"] for row in rows if row["blame"]]
    assert not [row for row in rows if row["blame"] and "Py" in row["blame"]["function"]]


def test_code_on_the_command_line_is_the_users(profile, packages):
    case = profile(sys.executable, "-c", "import arrays\nx = arrays.ones(20 << 20)", env=packages)

    assert place(top(case)["blame"]) == ("<module>", "<string>", 2)


@pytest.mark.parametrize("wrapper", ["helpers.py", "ones"])
def test_a_flag_names_python_code_to_pass_over(profile, tmp_path, wrapper):
    write(tmp_path / "helpers.py", "def ones(n):\n    return b'x' * n\n")
    script = write(tmp_path / "job.py", "import helpers\nx = helpers.ones(9 << 20)\n")

    case = profile(sys.executable, script, flags=["--wrapper", wrapper])

    assert place(top(case)["blame"]) == ("<module>", "job.py", 2)


@pytest.mark.parametrize("how", [[], ["-X", "dev"], "mimalloc"])
def test_small_objects_are_in_the_heap_or_the_mappings(peakmark, show_cases, python, how):
    """A free-threaded build always uses mimalloc, and sets that up again in development mode."""
    start = [python, *how] if how != "mimalloc" else ["env", "PYTHONMALLOC=mimalloc", python]
    if subprocess.run([*start, "-c", ""], capture_output=True).returncode != 0:
        pytest.skip("this Python has no mimalloc")
    job = [*start, PROGRAMS / "small_objects.py"]

    peakmark("run", "--repeats", "1", "--single-pass", "-o", "out.json", "--", *job)

    metrics = show_cases("out.json")[0]["metrics"]
    assert 58 < (metrics["peak_heap_bytes"] + metrics["peak_mapped_bytes"]) / MIB < 80


def test_a_deep_recursion_in_a_library_keeps_the_users_line(profile, tmp_path):
    script = write(
        tmp_path / "job.py",
        "import copy\n"
        "tree = bytearray(9 << 20)\n"
        "for _ in range(300):\n"
        "    tree = [tree]\n"
        "other = copy.deepcopy(tree)\n",
    )

    sites = profile(sys.executable, script)["peak_sites"]

    assert {site["blame"]["line"] for site in sites if site["bytes"] > 8 * MIB} == {2, 5}


def test_a_file_that_changed_during_the_run_is_not_quoted(profile, tmp_path):
    script = write(
        tmp_path / "job.py",
        "import time\nx = bytearray(9 << 20)\ntime.sleep(0.1)\nopen(__file__, 'w').write('1\\n2')",
    )

    blame = top(profile(sys.executable, script))["blame"]

    assert (blame["line"], blame.get("source")) == (2, None)


@pytest.mark.parametrize(
    "line",
    [
        'x = dict(url="postgres://app:{}@db/x", rows=bytearray(9 << 20))',
        'x = dict(password="{}", rows=bytearray(9 << 20))',
        'x = dict(passwd=f"{0}", secret=b"{0}", pwd="""{0}""", rows=bytearray(9 << 20))',
        'PASSWORD: str = r"{}"; x = bytearray(9 << 20)',
        'x = {{}}.get("DB_PASSWORD", "a \\"quote\\" and {}"), bytearray(9 << 20)',
        'x = dict(auth=("me", "{}"), rows=bytearray(9 << 20))',
        "API_TOKEN = '{}'; x = bytearray(9 << 20)",
        'x = {{"aws_secret_access_key": "{}", "rows": bytearray(9 << 20)}}',
    ],
)
def test_a_secret_in_a_line_is_masked(profile, tmp_path, line):
    secret = "k3Jx9wQ2mZ7v"
    script = write(tmp_path / "job.py", line.format(secret))

    case = profile(sys.executable, script)

    assert "bytearray(9 << 20)" in top(case)["blame"]["source"]
    assert secret not in (tmp_path / "out.json").read_text() + case["ran"].stderr


@pytest.mark.parametrize("how", ["linked", "opened"])
def test_a_program_that_embeds_python(profile, tmp_path, how):
    library = "/".join(sysconfig.get_config_vars("LIBDIR", "INSTSONAME"))
    if not os.path.exists(library):
        pytest.skip(f"{library} is not installed")
    flags = {"linked": ["-no-pie", "-fno-pic", "-DLINKED", library], "opened": []}[how]
    subprocess.run(["cc", PROGRAMS / "embedding.c", "-o", tmp_path / "host", *flags], check=True)

    case = profile("./host", library)

    assert case["status"] == "ok"
    assert place(top(case)["blame"]) == ("<module>", "<string>", 2)
    assert "main" in [frame["function"] for frame in top(case)["frames"]]


JOB = """\
import sys, time
scale = int(sys.argv[1])
orders = b"x" * ({orders} << 20)
customers = b"x" * ({customers} << 20)
joined = b"x" * (scale << 20)
time.sleep(0.2)
"""


def compare(peakmark, tmp_path, old, new):
    for name, (text, scale) in {"old": old, "new": new}.items():
        script = write(tmp_path / name / "etl.py", text)
        flags = ["--stacks", "--repeats", "1", "--name", "etl", "-o", f"{name}.json"]
        peakmark("run", *flags, "--", sys.executable, script, scale)
    [case] = json.loads(peakmark("compare", "old.json", "new.json", "--json").stdout)["cases"]
    return [(round(one["bytes"] / MIB), one["blame"]["line"]) for one in case["site_changes"]]


@pytest.mark.parametrize(
    ("customers", "scale", "changes"),
    [(20, 5, []), (20, 15, [(10, 8)]), (50, 15, [(30, 7), (10, 8)])],
)
def test_compare_names_the_lines_that_changed_and_none_that_moved(
    peakmark, tmp_path, customers, scale, changes
):
    old = JOB.format(orders=10, customers=20)
    new = "\n\n\n" + JOB.format(orders=10, customers=customers)

    assert compare(peakmark, tmp_path, (old, 5), (new, scale)) == changes


def test_predict_names_the_line_that_grows(peakmark, tmp_path):
    script = write(tmp_path / "etl.py", JOB.format(orders=1, customers=2))
    sizes = ["-p", "n=4,8,12,16,24", "--at", "n=1000"]

    ran = peakmark("predict", *sizes, "--", sys.executable, script, "{n}")

    assert """etl.py:5  `joined = b"x" * (scale << 20)` grows as""" in ran.stdout, ran.stderr


@pytest.mark.parametrize("form", ["folded", "speedscope", "pprof", "heaptrack", "page"])
def test_pages_and_exports_have_the_lines(peakmark, profile, tmp_path, form):
    script = write(tmp_path / "etl.py", JOB.format(orders=1, customers=20))
    profile(sys.executable, script, 1)
    script.unlink()

    if form == "page":
        peakmark("report", "out.json", "-o", "exported", check=True)
    else:
        peakmark("export", "out.json", "--format", form, "-o", "exported", check=True)

    text = subprocess.run(["zcat", "-f", tmp_path / "exported"], capture_output=True).stdout
    assert b"etl.py:4" in text
    assert form != "page" or b"customers = b" in text
