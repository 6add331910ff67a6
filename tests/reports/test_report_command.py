"""How `peakmark report` finds its Python, and that a fault loses nothing."""

import os
import sys
from xml.etree import ElementTree

import pytest
from made_up_results import MIB, case, save
from matplotlib.image import imread


@pytest.fixture
def report(peakmark, tmp_path):
    """Draws over an older page, and checks that a failure leaves it and no scratch file."""
    save(tmp_path / "in.json", [case("job", [n * MIB], {"n": n}) for n in (1, 2)])
    page = tmp_path / "out.html"
    page.write_text("older")
    scratch = tmp_path / "scratch"
    scratch.mkdir()

    def run(*args, **environment):
        environment = os.environ | {"TMPDIR": str(scratch)} | environment
        ran = peakmark("report", *(args or ("in.json", "-o", page)), env=environment)
        assert (page.read_text() == "older") == (ran.returncode != 0), ran.stderr
        assert not list(scratch.iterdir())
        return ran

    return run


def test_without_matplotlib_it_says_what_to_install(report, tmp_path):
    (tmp_path / "matplotlib.py").write_text("raise ImportError")

    ran = report(PYTHONPATH=str(tmp_path))

    assert ran.returncode == 2
    assert "apt-get install python3-matplotlib python3-jinja2" in ran.stderr


def test_a_chosen_python_that_is_missing_is_named_and_another_draws(report):
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])

    ran = report(PEAKMARK_PYTHON="no-such-python", PATH=path)

    assert ran.returncode == 0
    assert "PEAKMARK_PYTHON=no-such-python" in ran.stderr


def test_a_python_that_breaks_is_quoted(report, tmp_path):
    (tmp_path / "matplotlib.py").write_text("raise RuntimeError('bad installation')")

    ran = report(PYTHONPATH=str(tmp_path))

    assert ran.returncode == 2
    assert "bad installation" in ran.stderr


def test_the_users_files_and_settings_do_not_reach_the_renderer(report, tmp_path):
    (tmp_path / "json.py").write_text("raise RuntimeError")
    (tmp_path / "matplotlibrc").write_text("text.usetex: True\n")

    assert report(MPLBACKEND="no-such-backend", LC_ALL="C").returncode == 0


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["absent.json", "-o", "out.html"], "Cannot read absent.json"),
        (["in.json", "/bin/sh", "-o", "out.html"], "not a peakmark results file"),
        (["in.json", "-o", "no/folder.html"], "Cannot write no/folder.html"),
        (["in.json", "-o", "./in.json"], "would replace in.json"),
        (["--baseline", "in.json", "scratch", "-o", "out.html"], "scratch is a folder"),
        (["scratch", "-o", "out.html"], "scratch has no nights"),
        (["in.json", "--case", "n=3", "-o", "out.html"], "No case matches 'n=3'"),
        (["in.json", "--tolerance", "heap=5%", "-o", "out.html"], "Add --baseline"),
        (["in.json", "--machine", "lab", "-o", "out.html"], "choose from a history"),
        (["in.json", "-o", "chart.png"], "--charts DIR --chart-format png"),
        (["in.json", "--charts", "in.json", "-o", "out.html"], "Cannot make the folder in.json"),
        (["in.json", "--charts", "c", "--chart-format", "gif"], "gif"),
    ],
)
def test_bad_input_is_named(report, args, message):
    ran = report(*args)

    assert ran.returncode == 2
    assert message in ran.stderr


def test_charts_are_saved_as_pictures_under_plain_names(report, tmp_path):
    name = "../</b> $x^2$"
    save(tmp_path / "odd.json", [case(name, [n * MIB], {"n": n}) for n in (1, 2)])

    for kind in ("png", "SVG"):
        ran = report("odd.json", "-o", "out.html", "--charts", "new/c", "--chart-format", kind)
        assert "Saved 3 charts in new/c." in ran.stderr

    stems = ["memory-against-time-peak-heap", "peak-against-n-peak-heap", "peak-against-n-peak-rss"]
    files = sorted((tmp_path / "new/c").iterdir())
    assert [file.name for file in files] == [
        f"b-x-2-{s}.{e}" for s in stems for e in ("png", "svg")
    ]
    assert imread(files[2]).std() > 0.01
    texts = set(ElementTree.parse(files[3]).getroot().itertext())
    assert {f"{name}: peak against n (Peak heap)", "2 MiB"} <= texts


def test_a_prediction_past_64_bits_is_drawn(peakmark, page_of_files, request):
    saved = request.config.rootpath / "tests/predict/prediction-v1.json"
    assert peakmark("predict", saved, "--at", "n=3e9", "-o", "p.json").returncode == 0

    assert "needs about 31 EiB (26 to 33)" in page_of_files("p.json").find(".//p").text
