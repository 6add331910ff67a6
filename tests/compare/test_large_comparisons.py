"""The comment and the terminal for a suite of hundreds of cases."""

import re

import pytest
from made_up_runs import case, holding
from markdown_it import MarkdownIt

GITHUB_LIMIT = 65_536


@pytest.fixture
def outputs(compare, peakmark, tmp_path):
    """The comparison's JSON, its Markdown and what the terminal shows."""

    def run(base, new, *flags):
        comparison = compare(base, new, "--markdown", "c.md", *flags)
        shown = peakmark("compare", "base.json", "new.json", *flags)
        assert shown.returncode == comparison["exit_code"]
        return comparison, (tmp_path / "c.md").read_text(), shown.stdout

    return run


def unfolded(comment):
    return re.sub("<details>.*?</details>", "", comment, flags=re.DOTALL)


def family(stem, count=3, heap=1, **fields):
    return [case([heap] * 3, f"{stem}/{8 << n}/threads:1", **fields) for n in range(count)]


def renames_in(text):
    return re.findall("looks like a rename from ['`](.*?)['`] to ['`](.*?)['`]: (\\d+) cases", text)


def test_the_worst_come_first_and_the_rest_are_folded(outputs):
    # In floors of 3% or 256 KiB: 33, 24, 20, 16, and then under 8. By ratio, "tiny" would lead.
    sizes = {f"mild{n}": (100, 104 + n / 10) for n in range(150)}
    sizes |= {"tiny": (0.01, 4.01), "half": (100, 160), "small": (1, 7), "double": (100, 200)}
    sizes |= {f"same{n}": (1, 1) for n in range(400)} | {"better": (100, 1)}
    base = [case([old] * 3, name) for name, (old, _) in sizes.items()] + [case([1], "crash")]
    new = [case([now] * 3, name) for name, (_, now) in sizes.items()]

    _, comment, terminal = outputs(base, [*new, case([1], "crash", status="killed")])

    worst = ["crash", "double", "small", "half", "tiny"]
    assert re.findall("^#### `(.*)`", comment, re.MULTILINE) == worst
    assert re.findall(r"^(\w+): regressed", terminal, re.MULTILINE)[:5] == worst
    assert len(unfolded(comment).splitlines()) < 60
    assert "<summary>151 more cases: 150 regressed, 1 improved</summary>" in comment
    rows = re.findall(r"^\| `(\w+)` \| (?:regressed|improved) \|", comment, re.MULTILINE)
    assert rows == [*(f"mild{n}" for n in reversed(range(150))), "better"]
    assert "| `mild149` | regressed | `peak_heap_bytes` | 100.0 MiB | 118.9 MiB |" in comment


@pytest.mark.parametrize("filler", ["x" * 3000, "`" * 3000, "|" * 3000, "e" + "\u0301" * 3000])
def test_a_comment_fits_whatever_the_names(outputs, filler):
    def cases(mib, stem):
        rules = {"assertions": [f"heap <= {n}" for n in range(3)]}
        grown = [
            holding(
                *((f"{filler}{site}", filler, 1, mib) for site in range(6)),
                name=f"grown{n}{filler}",
                run_arguments=[filler],
                tolerances=[f"heap={mib}%", f"rss={n + 1}%"],
                **rules,
            )
            for n in range(40)
        ]
        renamed = [one for n in range(6) for one in family(f"{stem}{n}{filler}", 2 + n)]
        return grown + renamed + [case([1], f"same{n}{filler}") for n in range(40)]

    _, comment, _ = outputs(cases(1, "old"), cases(9, "new"))

    assert len(comment.encode()) <= GITHUB_LIMIT
    assert "peakmark compare base.json new.json" in comment
    assert "#### " in comment.split("#### Assertions")[0]
    html = [t.content for t in MarkdownIt().parse(comment) if t.type == "html_block"]
    assert "".join(html).count("<details>") == "".join(html).count("</details>") == 4


def test_a_comment_on_5000_cases_counts_what_it_leaves_out(outputs):
    base = [case([1], f"case{n}") for n in range(5000)]
    new = [case([1 + n % 2], f"case{n}", assertions=["heap <= 1"]) for n in range(5000)]

    _, comment, _ = outputs(base, new)

    assert len(comment.encode()) <= GITHUB_LIMIT
    counts = []
    for part in re.findall("<details>.*?</details>", comment, flags=re.DOTALL):
        left_out = re.search("no room for ([0-9,]+) more", part)[1]
        counts.append(part.count("\n| `case") + int(left_out.replace(",", "")))
    assert counts == [2495, 4995, 2500]
    assert len(unfolded(comment).splitlines()) < 80


def test_a_warning_that_cases_share_appears_once(outputs):
    base = [case([None], f"case{n}") for n in range(500)]

    _, *texts = outputs(base, [case([1], f"case{n}") for n in range(500)])

    for text in texts:
        assert text.count("is not judged") == 1
        assert "case0 and 499 other cases" in text


def test_a_renamed_family_is_one_line_and_still_fails(outputs):
    def suite(stem):
        kinds = [one for n in range(28) for one in family(f"{stem}_Kind{n}", 10)]
        return kinds + family("Parse")

    comparison, comment, terminal = outputs(suite("Search"), suite("Find"))
    waived, *passing = outputs(suite("Search"), suite("Find"), "--tolerance", "missing=off")

    verdicts = [one["verdict"] for one in comparison["cases"]]
    assert (verdicts.count("missing"), verdicts.count("added")) == (280, 280)
    assert (comparison["exit_code"], waived["exit_code"]) == (1, 0)
    for text in (comment, terminal, *passing):
        assert renames_in(text) == [("Search", "Find", "280")]
        assert "Kind" not in text
        assert ("missing=off until" in text) == (text not in passing)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (family("BM_Sort"), family("BM_Order"), [("BM_Sort", "BM_Order", "3")]),
        (family("Fix/Get"), family("Fix/Fetch"), [("Fix/Get", "Fix/Fetch", "3")]),
        (family("BM_A<int>"), family("BM_A<long>"), [("BM_A<int>", "BM_A<long>", "3")]),
        (
            family("BM_Read") + family("BM_Write"),
            family("BM_FastWrite") + family("BM_SlowRead"),
            [("BM_Write", "BM_FastWrite", "3"), ("BM_Read", "BM_SlowRead", "3")],
        ),
        (
            [case([1], "copy", {"n": n}) for n in "12"],
            [case([1], "clone", {"n": n}) for n in "12"],
            [("copy", "clone", "2")],
        ),
        (family("BM_Sort"), family("BM_Order", 4), []),
        (family("BM_Sort", 1), family("BM_Order", 1), []),
        (family("BM_Sort", 3), family("BM_Sort", 3)[2:] + family("BM_Order", 2), []),
        (family("BM_Sort"), family("BM_Sort", status="skipped") + family("BM_Order"), []),
        (
            [case([1], "copy", {"n": n}) for n in "12"],
            [case([1], "clone", {"n": n}) for n in "13"],
            [],
        ),
    ],
)
def test_only_a_whole_family_with_a_match_looks_renamed(outputs, old, new, expected):
    kept = family("BM_Kept") + family("Fix/Kept") + family("BM_A<char>")

    _, comment, terminal = outputs(old + kept, new + kept)

    assert renames_in(comment) == renames_in(terminal) == expected
    assert (": missing" in terminal) == (expected == [])


def test_a_renamed_case_that_fails_is_still_shown(outputs):
    new = family("BM_Order")
    new[1] = family("BM_Order", status="killed")[1]

    comparison, *texts = outputs(family("BM_Sort"), new)

    assert comparison["exit_code"] == 2
    for text in texts:
        assert renames_in(text) == [("BM_Sort", "BM_Order", "3")]
        assert "BM_Order/16" in text
        assert "missing=off" not in text


def test_a_renamed_family_s_names_stay_text(outputs):
    _, comment, _ = outputs(family("*a*@team"), family("<img src=x>`"))

    [line] = [t for t in MarkdownIt().parse(comment) if "rename from" in t.content]
    assert {token.type for token in line.children} == {"text", "code_inline"}
    names = [token.content for token in line.children if token.type == "code_inline"]
    assert names == ["*a*@team", "<img src=x>`"]
