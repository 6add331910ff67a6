import functools
import re
import shlex
import subprocess

import pytest
from doc_blocks import PAGES, ROOT, WALK_THROUGHS, Block, blocks_of, inlines_of, tokens_of

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def runs():
    for page in PAGES:
        blocks = [block for block in blocks_of(page) if block.commands and block.is_run]
        quick = [block for block in blocks if not block.is_slow]
        start = "tmp_path" if page.name in WALK_THROUGHS else "project"
        if quick:
            yield pytest.param(quick, start, id=page.name)
        if quick != blocks:
            yield pytest.param(blocks, start, id=f"{page.name}-whole", marks=pytest.mark.full)


def run_as_a_reader(blocks, folder, environment):
    """Run the blocks in one shell. Gives each block's commands, with their status and output."""
    commands = [(block, command) for block in blocks for command in block.commands]
    script = "set -o pipefail\n" + "".join(
        f"{{ {command}\n}} >{shlex.quote(f'{folder}/{number}.log')} 2>&1; echo $?\n"
        for number, (_, command) in enumerate(commands)
    )
    environment = environment | {"HOME": str(folder)}
    statuses = subprocess.check_output(
        ["bash", "-c", script], cwd=folder, env=environment, stdin=subprocess.DEVNULL, timeout=3000
    ).split()
    ends = {block: [] for block in blocks}
    for number, ((block, command), status) in enumerate(zip(commands, statuses, strict=True)):
        output = (folder / f"{number}.log").read_text(errors="replace")
        ends[block].append((command, int(status), output))
    return ends


def failures_of(blocks, folder, environment):
    for block, ends in run_as_a_reader(blocks, folder, environment).items():
        log = "".join(
            f"\n$ {command}\nexited with {status}:\n{output[-1500:]}"
            for command, status, output in ends
        )
        if {0, *(status for _, status, _ in ends)} != block.statuses:
            yield f"{block.place} ends otherwise than it says:{log}"
        printed = "".join(output for _, _, output in ends)
        for text in block.shown_texts:
            if not all(text in " ".join(whole.split()) for whole in (block.text, printed)):
                yield f"{block.place} or its output lacks '{text}':{log}"


@pytest.mark.parametrize(("blocks", "start"), list(runs()))
def test_the_commands_of_a_page_work(blocks, start, reader_environment, request):
    failures = list(failures_of(blocks, request.getfixturevalue(start), reader_environment))

    assert not failures, "\n".join(failures)


@pytest.mark.parametrize(
    ("text", "note", "complaint"),
    [
        ("$ true\n$ peakmark list --no-such-flag", "exits 1", "exited with 2"),
        ("$ true", "exits 1", "ends otherwise"),
        ("$ expr 2 + 2\n5", 'shows "5"', "lacks '5'"),
        ("$ expr 2 + 2\n5", 'shows "4"', "lacks '4'"),
    ],
)
def test_a_block_that_is_wrong_is_noticed(tmp_path, reader_environment, text, note, complaint):
    block = Block("page.md:1", "console", text, note)

    [failure] = failures_of([block], tmp_path, reader_environment)

    assert complaint in failure


def test_each_walk_through_is_run_whole():
    for name in WALK_THROUGHS:
        blocks = blocks_of(ROOT / "docs" / name)

        assert all(block.commands and block.is_run and not block.is_slow for block in blocks)
        assert any(block.shown_texts for block in blocks)


@each_page
def test_no_command_escapes_in_a_block_without_a_language(page):
    plain = [block for block in blocks_of(page) if not block.language]

    assert not [block.place for block in plain if re.search(r"^(\$|peakmark) ", block.text, re.M)]


@functools.cache
def flags_of(binary, command):
    shown = subprocess.run([binary, command, "--help"], capture_output=True, text=True).stdout
    assert f"peakmark {command} " in shown, f"There is no command {command}."
    rows = re.findall(r"^  (-\S+)", shown, re.MULTILINE)
    return {"--help", *re.findall("--[a-z-]+", " ".join(rows))}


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
        if block.language == "toml" and "[[benchmark]]" in block.text and not block.commands:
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
    pages = [*PAGES, ROOT / "CHANGELOG.md"]
    links = [(page, *link.partition("#")[::2]) for page in pages for link in links_on(page)]

    assert any(anchor for _, _, anchor in links)
    for page, path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), (page.name, path)
        assert not anchor or anchor in anchors_of(target), (page.name, path, anchor)


def test_every_flag_is_in_the_manual(peakmark_binary):
    listing = subprocess.check_output(
        [peakmark_binary, "complete-line", "peakmark ", ""], text=True
    )
    flags = {flag for name in listing.split()[1:] for flag in flags_of(peakmark_binary, name)}
    manual = set(re.findall("--[a-z-]+", "".join(page.read_text() for page in PAGES)))

    # The manual has the short forms of the last two.
    assert flags - manual <= {"--help", "--output", "--param"}


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()

    assert not [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme]
