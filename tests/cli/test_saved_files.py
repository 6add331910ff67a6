"""Suite, results and history files as people, Windows and other programs save them."""

import codecs
import json
import shutil
from pathlib import Path

import pytest

TESTS_DIR = Path(__file__).parents[1]
RESULTS = (TESTS_DIR / "model/results-v1.json").read_text(encoding="utf-8")
NAME = "données 漢 😀"
SUITE = f"""
repeats = 1
single_pass = true

[[benchmark]]
name = "{NAME}"
command = ["echo", "{{size:bytes}}", "{{share}}"]
setup = '''
true \\
  && true
'''
allocators = ["glibc"]
limit_heap = "64MiB"
tolerance = ["rss=off", "heap=5%,1MiB for size=1KiB"]
assert = ["heap <= size + 16MiB for size=1KiB"]
params = {{ "é" = "ü", share = [3.10, 1e-3], size = ["1KiB"] }}
"""
ENCODINGS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16 LE": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-32": lambda text: codecs.BOM_UTF32_LE + text.encode("utf-32-le"),
    "UTF-16 BE": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
}
each_encoding = pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)


@pytest.fixture
def run_suite(peakmark, show_cases, tmp_path):
    def run(contents, output="r.json"):
        (tmp_path / "s.toml").write_bytes(contents)
        done = peakmark("run", "s.toml", "-o", output)
        assert done.returncode == 0, done.stdout + done.stderr
        return [(c["name"], c["command"], c["limits"]["heap_bytes"]) for c in show_cases(output)]

    return run


@pytest.fixture
def complaint(peakmark, tmp_path):
    def about(command, contents):
        (tmp_path / "file").write_bytes(contents)
        done = peakmark(command, "file")
        assert (done.returncode, done.stdout) == (2, "")
        return done.stderr

    return about


@pytest.fixture
def history(peakmark, tmp_path):
    """Gives the sample history as it reads once each of its files has gone through `edit`."""

    def read(edit):
        shutil.copytree(TESTS_DIR / "history/history-v1", tmp_path / "h", dirs_exist_ok=True)
        for number, file in enumerate(sorted((tmp_path / "h").glob("*/*/*t.json"))):
            file.write_bytes(edit(number, file.read_text()))
        return json.loads(peakmark("history", "h", "--json").stdout)

    return read


CLEAN_CASES = [(NAME, ["echo", "1024", share], 64 << 20) for share in ("3.10", "1e-3")]


@each_encoding
def test_a_suite_reads_the_same_in_any_encoding(run_suite, encode):
    assert run_suite(encode(SUITE)) == CLEAN_CASES


def test_a_suite_with_other_units_and_lone_values_has_the_same_cases(run_suite, peakmark):
    text = SUITE.replace('["1KiB"]', '"1 KIB"').replace("MiB", "mib")
    text = text.replace('["glibc"]', '"glibc"').replace('["heap <=', '"heap <=')
    text = text.replace('1KiB"]\nparams', '1kib"\nparams')

    assert run_suite(text.encode(), "new.json") == run_suite(SUITE.encode(), "base.json")
    compared = json.loads(peakmark("compare", "base.json", "new.json", "--json").stdout)
    assert [case["verdict"] for case in compared["cases"]] == ["unchanged"] * 2


@pytest.mark.parametrize(("values", "exit_code"), [("1KiB,1kib", 2), ("5m,5M", 0), ("1KB,1KiB", 0)])
def test_only_one_size_in_two_spellings_is_one_case(peakmark, values, exit_code):
    assert peakmark("list", "-p", f"n={values}", "--", "echo", "{n}").returncode == exit_code


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"64MiB"', '"1,5GiB"'),
        ('"64MiB"', "1,5GiB"),
        ('["1KiB"]', '"1,5GiB"'),
        ("+ 16MiB", "+ 1,5GiB"),
        ("rss=off", "rss=0,5%"),
        ("rss=off", "rss=1,5GiB"),
        ("rss=off", "wall=1,5%"),
        ("repeats = 1", 'timeout = "1,5s"'),
    ],
)
def test_a_decimal_comma_is_named_as_ambiguous(complaint, old, new):
    message = complaint("list", SUITE.replace(old, new).encode())

    assert "comma" in message and "ambiguous" in message


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("repeats = 1\ndescription = 'été'".encode("cp1252"), "not in UTF-8"),
        (SUITE.encode("utf-16")[:-1], "not valid UTF-16"),
        ("a\ud83d".encode("utf-16", "surrogatepass"), "not valid UTF-16"),
        (SUITE.replace("\n", "\r").encode(), "line ends"),
        (SUITE.replace("repeats =", "repeats\u00a0=").encode(), "no-break space"),
        (SUITE.replace('"64MiB"', "\u201c64MiB\u201d").encode(), "curly quotes"),
        (rb'directory = "C:\Users"', "single quotes"),
    ],
)
def test_a_suite_that_is_not_toml_is_told_why(complaint, contents, cause):
    assert cause in complaint("list", contents)


@pytest.mark.parametrize("quote", ['"', "'", '"""\n', "'''\n"])
def test_dots_and_brackets_in_a_text_are_not_nesting(run_suite, quote):
    noise = "." * 40 + "[" * 40
    text = f"description = {quote}{noise}{quote.strip()} # {noise} '\n{SUITE}"

    assert run_suite(text.encode()) == CLEAN_CASES


@pytest.mark.parametrize(
    ("command", "text", "limit"),
    [
        ("list", "a = " + "[" * 33 + "]" * 33, "more than 32 levels"),
        ("list", '"\\"".' + "a." * 500_000 + "a = 1", "more than 32 levels"),
        ("list", 'a = { b = """x"""", ' + "a." * 500_000 + "a = 1 }", "more than 32 levels"),
        ("list", "#" * (4 << 20) + SUITE, "limit of 4.0 MiB"),
        ("list", SUITE.replace("3.10", "1.5," * 500_000 + "2"), "limit is 100,000"),
        ("show", '{"a":' * 33 + "1" + "}" * 33, "more than 32 levels"),
    ],
    ids=["brackets", "after an escape", "after four quotes", "size", "cases", "JSON"],
)
def test_input_past_a_limit_is_refused(complaint, command, text, limit):
    assert limit in complaint(command, text.encode())


@pytest.mark.parametrize(("name", "gibibytes"), [("r.json", 3), ("h/a.night.json", 1)])
def test_a_file_past_its_size_is_refused_unread(peakmark, tmp_path, name, gibibytes):
    (tmp_path / "h").mkdir()
    with (tmp_path / name).open("wb") as file:
        file.truncate(gibibytes << 30)

    done = peakmark("show", name) if name == "r.json" else peakmark("history", "h")

    assert "larger than the limit of" in done.stderr


@each_encoding
def test_results_read_the_same_in_any_encoding(show_cases, tmp_path, encode):
    text = RESULTS.replace('"name": "save"', f'"name": "{NAME}"')
    (tmp_path / "clean.json").write_bytes(text.encode())
    (tmp_path / "saved.json").write_bytes(encode(text))

    assert show_cases("saved.json") == show_cases("clean.json")
    assert show_cases("saved.json")[1]["name"] == NAME


def without_lists_of_one(value):
    if isinstance(value, dict):
        return {key: without_lists_of_one(member) for key, member in value.items()}
    if not isinstance(value, list):
        return value
    items = [without_lists_of_one(item) for item in value]
    return items[0] if len(items) == 1 and not isinstance(items[0], list) else items


def test_results_may_have_one_value_for_a_list(show_cases, tmp_path):
    edited = without_lists_of_one(json.loads(RESULTS))
    (tmp_path / "saved.json").write_text(json.dumps(edited))

    assert edited != json.loads(RESULTS)
    assert show_cases("saved.json") == show_cases(TESTS_DIR / "model/results-v1.json")


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (RESULTS.replace("example", "été").encode("cp1252", "replace"), "not in UTF-8"),
        (b'{\n"a": 1,\n}', "line 3 is not valid JSON: unexpected '}'"),
        (b'{"a": "b\n"}', "line 1 is not valid JSON: invalid string"),
    ],
)
def test_results_that_are_not_json_are_told_why(complaint, contents, cause):
    assert cause in complaint("show", contents)


@each_encoding
def test_a_history_reads_the_same_in_any_encoding(history, encode):
    clean = history(lambda _, text: text.encode())

    assert (len(clean["tracks"][0]["nights"]), clean["skipped"]) == (2, [])
    assert history(lambda _, text: encode(text)) == clean


def test_a_series_goes_on_through_lone_values_and_another_spelling_of_a_size(history):
    def edit(number, text):
        file = json.loads(text)
        for case in file["cases"]:
            case["params"].append({"name": "size", "value": "1 mib" if number else "1MiB"})
            case["medians"] = [number]
        return json.dumps(without_lists_of_one(file | {"metrics": ["peak_heap_bytes"]})).encode()

    (track,) = history(edit)["tracks"]

    assert track["series"][0]["values"] == [0, 1]


def test_an_acceptance_of_a_suite_with_no_nights_is_named(history):
    found = history(lambda n, text: (text.replace("sample", "Sample") if n == 3 else text).encode())

    (warning,) = found["skipped"]
    assert "accept.json: there is no night of Sample on lab" in warning
