"""Finds the code blocks of the manual, and the commands in them.

A comment on the line before a block says how it is tested:

    <!-- test: exits 1 -->              a command in it ends with that status
    <!-- test: shows "this", "that" --> both the block and its commands' output have these texts
    <!-- test: file job.py -->          the reader saves it under that name
    <!-- test: slow -->                 only with --full
    <!-- test: not run, needs a GPU --> its flags are still checked
"""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These start in an empty folder, and the others in the example project.
WALK_THROUGHS = {"my-job-was-killed.md", "gate-my-pull-requests.md", "will-it-fit.md"}


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str
    note: str

    @property
    def commands(self):
        if self.note.startswith("file "):
            return [f"printf %s {shlex.quote(self.text)} > {self.note.split()[1]}"]
        lines = self.text.replace("\\\n", " ").splitlines()
        if self.language == "console":
            return [line[2:] for line in lines if line.startswith("$ ")]
        return [line for line in lines if line.strip()] if self.language == "sh" else []

    @property
    def statuses(self):
        return {0, *map(int, re.findall(r"exits (\d+)", self.note))}

    @property
    def shown_texts(self):
        return re.findall('"(.*?)"', self.note.partition("shows ")[2])

    @property
    def is_slow(self):
        return self.note.startswith("slow")

    @property
    def is_run(self):
        return not re.match(r"not run, \w", self.note)


def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def blocks_of(page):
    blocks, note = [], ""
    for token in tokens_of(page):
        if token.type == "fence":
            blocks.append(Block(f"{page.name}:{token.map[0] + 1}", token.info, token.content, note))
        found = re.fullmatch(r"<!-- test: (.*) -->\s*", token.content)
        note = found[1] if found and token.type == "html_block" else ""
    return blocks


def inlines_of(page):
    return [child for token in tokens_of(page) for child in token.children or []]
