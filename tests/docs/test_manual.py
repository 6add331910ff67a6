import functools
import re
import shlex
import subprocess

import pytest
from doc_blocks import PAGES, ROOT, Block, blocks_of, inlines_of, tokens_of

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def runs():
    for page in PAGES:
        blocks = [block for block in blocks_of(page) if block.commands and block.is_run]
        quick = [block for block in blocks if not block.is_slow]
        if quick:
            yield pytest.param(quick, id=page.name)
        if quick != blocks:
            yield pytest.param(blocks, id=f"{page.name}-whole", marks=pytest.mark.full)


def failures_of(blocks, folder, environment):
    """Run the blocks in one shell, as a reader would, and say which commands ended wrongly."""
    commands = [(block, command) for block in blocks for command in block.commands]
    script = "set -o pipefail\n" + "".join(
        f"{{ {command}\n}} >{shlex.quote(f'{folder}/{number}.log')} 2>&1; echo $?\n"
        for number, (_, command) in enumerate(commands)
    )
    environment = environment | {"HOME": str(folder)}
    statuses = subprocess.check_output(
        ["bash", "-c", script], cwd=folder, env=environment, stdin=subprocess.DEVNULL, timeout=3000
    ).split()
    return [
        f"{block.place}: {command}\nexited with {int(status)}:\n"
        + (folder / f"{number}.log").read_text(errors="replace")[-1500:]
        for number, ((block, command), status) in enumerate(zip(commands, statuses, strict=True))
        if int(status) not in block.statuses
    ]


@pytest.mark.parametrize("blocks", list(runs()))
def test_the_commands_of_a_page_work(blocks, project, reader_environment):
    failures = failures_of(blocks, project, reader_environment)

    assert not failures, "\n".join(failures)


def test_a_command_that_fails_is_noticed(tmp_path, reader_environment):
    block = Block("page.md:1", "sh", "peakmark list\npeakmark list --no-such-flag\n", "exits 1")

    [failure] = failures_of([block], tmp_path, reader_environment)

    assert "exited with 2" in failure


@each_page
def test_no_command_escapes_in_a_block_without_a_language(page):
    plain = [block for block in blocks_of(page) if not block.language]

    assert not [block.place for block in plain if re.search(r"^(\$|peakmark) ", block.text, re.M)]


@functools.cache
def flags_of(binary, command):
    shown = subprocess.run([binary, command, "--help"], capture_output=True, text=True).stdout
    assert f"peakmark {command} " in shown, f"There is no command {command}."
    return set(re.findall(r"--[a-z-]+", shown))


def calls_on(page):
    """Each line that calls peakmark, with its command and flags."""
    lines = [command for block in blocks_of(page) for command in block.commands]
    lines += [inline.content for inline in inlines_of(page) if inline.type == "code_inline"]
    for line in lines:
        if found := re.search(r"(?:^|[ /])peakmark ([a-z][a-z-]*)(.*?)(?: -- | [|#&]|$)", line):
            unquoted = re.sub(r"'.*?'|\".*?\"", "", found[2])
            yield line, found[1], set(re.findall(r"(?<=[ \[])--[a-z-]+", unquoted))


def test_every_flag_that_a_page_shows_exists(peakmark_binary):
    calls = [call for page in PAGES for call in calls_on(page)]

    assert sum(len(flags) for _, _, flags in calls) > 50
    for line, command, flags in calls:
        assert flags <= flags_of(peakmark_binary, command), line


def suites():
    for block in (block for page in PAGES for block in blocks_of(page)):
        if block.language == "toml" and "[[benchmark]]" in block.text:
            yield pytest.param(block.text, id=block.place)


@pytest.mark.parametrize("text", list(suites()))
def test_the_suites_that_are_shown_are_valid(text, project, peakmark):
    (project / "shown.toml").write_text(text)

    listed = peakmark("list", "shown.toml", cwd=project)

    assert listed.returncode == 0, listed.stderr


def anchors_of(page):
    tokens = tokens_of(page)
    titles = [tokens[i + 1].content for i, one in enumerate(tokens) if one.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links_on(page):
    links = [one.attrGet("href") or one.attrGet("src") for one in inlines_of(page)]
    return [link for link in links if link and "://" not in link]


def test_links_lead_somewhere():
    links = [(page, *link.partition("#")[::2]) for page in PAGES for link in links_on(page)]

    assert any(anchor for _, _, anchor in links)
    for page, path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), (page.name, path)
        assert not anchor or anchor in anchors_of(target), (page.name, path, anchor)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()

    assert not [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme]
