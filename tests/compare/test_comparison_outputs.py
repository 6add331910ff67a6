"""The terminal's table, JUnit XML and Markdown, as their readers see them."""

import random
from xml.etree import ElementTree

from made_up_runs import case, holding
from markdown_it import MarkdownIt

OUTPUTS = ("--markdown", "c.md", "--junit", "c.xml")
PIECES = [*"`|*_<>&\"'\\[]()#!~$\n\x1b\uffff\u202e ", "```", "<img src=x>", "]]>", "@team", "é"]


def markdown_tokens(text):
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    return [token for block in blocks for token in block.children or [block]]


def grown(name, function):
    return [holding((function, "a.c", 3, size), name=name, run_arguments=[name]) for size in (1, 9)]


def test_junit_has_a_test_for_each_case_and_assertion(compare, tmp_path):
    old, new = grown("grew", "load")
    same = case([5], "same", assertions=["heap <= 4MiB"])
    base = [old, same, case([100, 104, 108], "noisy"), case([1], "gone")]

    compare(base, [new, same, case([110, 114, 118], "noisy")], *OUTPUTS)

    suite = ElementTree.parse(tmp_path / "c.xml").find("testsuite")
    tests = {test.get("name"): test[0] for test in suite.iter("testcase")}
    assert {name: result.tag for name, result in tests.items()} == {
        "grew": "failure",
        "same": "system-out",
        "noisy": "skipped",
        "gone": "failure",
        "same: heap <= 4MiB": "failure",
    }
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["5", "3", "1"]
    assert "1.0 MiB to 9.0 MiB" in tests["grew"].get("message")
    assert "+8.0 MiB in load a.c:3" in tests["grew"].text


def test_names_stay_text_in_every_output(compare, peakmark, tmp_path):
    def outputs(name):
        old, new = grown(name, name)
        extra = [case([1], name + "2", assertions=["heap <= 1"], tolerances=["heap=off"])]
        comparison = compare([old, case([1], name + "2")], [new, *extra], *OUTPUTS)
        assert comparison["cases"][0]["name"] == name
        tokens = markdown_tokens((tmp_path / "c.md").read_text())
        tree = ElementTree.parse(tmp_path / "c.xml")
        table = peakmark("compare", "base.json", "new.json").stdout
        assert "\x1b" not in table
        shape = (
            [(t.type, "" if t.type in ("code_inline", "fence") else t.content) for t in tokens],
            [element.tag for element in tree.iter()],
            table.count("\n"),
        )
        shown = [token.content for token in tokens if token.type == "code_inline"]
        return shape, shown[0], tree.find(".//testcase").get("name")

    plain_shape = outputs("plain")[0]
    chance = random.Random(5)
    for _ in range(60):
        name = "x" + "".join(chance.choices(PIECES, k=6)) + "x"

        shape, in_markdown, in_junit = outputs(name)

        assert shape == plain_shape
        if name.isprintable():
            assert in_markdown == in_junit == name


def test_markdown_fits_in_a_comment_however_many_cases(compare, tmp_path):
    base = [case([1], params={"n": "9" * 300 + str(n)}) for n in range(2000)]
    new = [
        case([1 + n % 2], params={"n": "9" * 300 + str(n)}, assertions=["heap <= 1"])
        for n in range(2000)
    ]

    compare(base, new, *OUTPUTS)

    text = (tmp_path / "c.md").read_text()
    assert len(text) < 65_536
    assert "1000 regressed" in text
    assert "peakmark compare base.json new.json" in text
