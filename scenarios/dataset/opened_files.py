"""Counts the chunks that a library written in Python reads, without reaching into it."""

import os
import sys
from pathlib import Path


class OpenedFiles:
    """Counts each opening of a file under `folder` for reading, from now until the process ends."""

    def __init__(self, folder: Path) -> None:
        self.count = 0
        self._prefix = f"{folder}/"
        sys.addaudithook(self._note)

    def _note(self, event: str, arguments: tuple[object, ...]) -> None:
        if event != "open":
            return
        path, _, flags = arguments
        is_reading = isinstance(flags, int) and flags & os.O_ACCMODE == os.O_RDONLY
        if is_reading and str(path).startswith(self._prefix):
            self.count += 1
