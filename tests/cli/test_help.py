"""`--help` and `help COMMAND`."""

import re

import pytest

MOST_IN_A_GROUP = 12


def groups_of(text):
    """The names under each heading that follows the usage."""
    groups = re.findall(r"^(\w.*):\n((?:  .*\n)+)", text.split("\nUsage: ")[1], re.MULTILINE)
    return {title: re.findall(r"^  (\S+)", rows, re.MULTILINE) for title, rows in groups}


@pytest.fixture
def helps(peakmark):
    main = peakmark("--help").stdout
    commands = [name for names in groups_of(main).values() for name in names]
    assert {"profile", "run", "doctor", "help"} < set(commands)
    return {"": main} | {name: peakmark(name, "--help").stdout for name in commands}


def test_help_opens_with_one_line_and_then_examples(helps):
    for command, text in helps.items():
        summary, examples, *_ = text.split("\n\n")

        assert "\n" not in summary
        assert examples.startswith("Examples:\n"), command
        assert f"peakmark {command}" in examples


def test_no_group_is_long(helps):
    groups = {command: groups_of(text) for command, text in helps.items()}

    assert "--limit-heap" in groups["run"]["Memory limits"]
    assert "--slurm" in groups["run"]["On several machines"]
    for command, titles in groups.items():
        assert all(len(names) <= MOST_IN_A_GROUP for names in titles.values()), command


def test_the_examples_have_only_flags_that_exist(helps):
    examples = "\n".join(text.split("\n\n")[1] for text in helps.values())
    calls = re.findall(r"peakmark ([a-z-]+)(.*?)(?: -- |$)", examples, re.MULTILINE)

    assert len(calls) > len(helps)
    for command, words in calls:
        rows = ",".join(name for names in groups_of(helps[command]).values() for name in names)
        flags = re.findall(r" (--?[a-z][a-z-]*)", re.sub("'.*?'", "", words))
        assert set(flags) <= {"--help", *rows.split(",")}, (command, words)


def test_the_help_command_prints_the_same(peakmark, helps):
    for command, text in helps.items():
        shown = peakmark("help", *command.split())

        assert (shown.returncode, shown.stdout) == (0, text)


def test_the_usage_has_what_is_required(helps):
    assert "Usage: peakmark compare [OPTIONS] BASE NEW\n" in helps["compare"]
    assert "Usage: peakmark export [OPTIONS] FILE... --format NAME -o FILE\n" in helps["export"]
    assert "Usage: peakmark run [OPTIONS] [TARGET] [-- COMMAND...]\n" in helps["run"]


def test_help_for_a_misspelt_command_names_the_right_one(peakmark):
    shown = peakmark("help", "profle")

    assert (shown.returncode, shown.stdout) == (2, "")
    assert "profile" in shown.stderr
