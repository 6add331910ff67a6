"""`peakmark.measure`: asks the peakmark that runs this program about a block of its code.

profilers/capture/launch/block_socket.hpp is the other end.
"""

import ctypes
import gc
import linecache
import os
import sys

# By name, and not from `socket`: out of reach of tests that mock these or forbid the network.
from _socket import AF_UNIX, MSG_NOSIGNAL, socket
from json import dumps, loads
from types import TracebackType
from typing import Any

from peakmark.binary import PeakmarkError
from peakmark.loading import build
from peakmark.result_types import FootprintHolder
from peakmark.text import format_bytes

_HOW_TO_START = (
    "Start Python under it, as in: peakmark profile -- python script.py\n"
    f"For a notebook, run `{sys.executable} -m peakmark.notebook` once, and choose the kernel "
    "that it names."
)
_MOST_ADDRESS_BYTES = 107
_given_warnings: set[str] = set()
_trim_malloc = getattr(ctypes.CDLL(None), "malloc_trim", lambda pad: 0)


def _find_folder() -> bytes | None:
    """The last of the probe's settings. A program may have changed its environment since."""
    name = b"PEAKMARK_PROBE"
    with open("/proc/self/environ", "rb") as file:
        at_start = dict(entry.partition(b"=")[::2] for entry in file.read().split(b"\0"))
    settings = at_start.get(name) or os.environb.get(name)
    return settings.split(b":", 6)[-1] if settings else None


_FOLDER = _find_folder()
with open("/proc/self/status", "rb") as _status:
    _KERNEL_GIVES_FOOTPRINT = b"RssAnon:" in _status.read()


def _connect(channel: socket, folder: bytes) -> None:
    if len(address := folder + b"/blocks") <= _MOST_ADDRESS_BYTES:
        channel.connect(address)
        return
    descriptor = os.open(folder, os.O_PATH)
    try:
        channel.connect(f"/proc/self/fd/{descriptor}/blocks")
    finally:
        os.close(descriptor)


def _give_back_unused_memory() -> None:
    """Garbage that went during the block would make room for it, free of charge."""
    if gc.isenabled():
        gc.collect()
    if pool := getattr(sys.modules.get("pyarrow"), "default_memory_pool", None):
        pool().release_unused()
    _trim_malloc(ctypes.c_size_t(0))


def _cells() -> dict[str, dict[str, object]]:
    """The code that is on no disk, with what IPython calls it."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    name_of = getattr(getattr(shell, "compile", None), "format_code_name", lambda file: None)
    return {
        file: {"name": " ".join(name_of(file) or [file]), "lines": [*map(str.strip, entry[2])]}
        for file, entry in list(linecache.cache.items())
        if len(entry) == 4 and entry[1] is None
    }


class measure:
    """`with measure() as m:` finds the most memory that a block took, and who held it.

    The figures are of the whole job's footprint, and are there once the block has ended, even by
    an exception. Raises PeakmarkError unless the program runs under `peakmark profile`.
    """

    peak_bytes: int  # Beyond what the job held at the start.
    start_bytes: int
    start_slack_bytes: int  # Of that: freed, but kept by an allocator.
    holders: list[FootprintHolder]  # Largest first. They add up to `peak_bytes`.
    warnings: list[str]  # About the whole job, so each is given only once.
    table: str  # The largest holders, as the terminal has them.

    def __init__(self, *, holders_over_bytes: int = 0) -> None:
        """Naming the holders takes time, so it is left out for a peak of this size or less."""
        self._holders_over_bytes = holders_over_bytes

    def __enter__(self) -> "measure":
        if _FOLDER is None:
            raise PeakmarkError(f"This Python does not run under peakmark. {_HOW_TO_START}")
        if not _KERNEL_GIVES_FOOTPRINT:
            raise PeakmarkError(
                "A block cannot be measured here: this kernel or sandbox (such as gVisor) does not "
                "give a job's footprint. `peakmark profile` still measures the whole job's heap."
            )
        _give_back_unused_memory()
        self._pid = os.getpid()
        self._channel = socket(AF_UNIX)
        self._channel.settimeout(None)
        try:
            _connect(self._channel, _FOLDER)
            if not self._channel.recv(1):
                raise ConnectionResetError
        except OSError:
            self._channel.close()
            raise PeakmarkError(
                f"No `peakmark profile` is watching this Python, or it has ended. {_HOW_TO_START}"
            ) from None
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            # A fork leaves the block too, but the block is its parent's.
            if os.getpid() == self._pid:
                vars(self).update(self._ask())
        except (OSError, ValueError):
            if error is None:
                raise PeakmarkError("The block was not measured: peakmark has ended.") from None
        finally:
            self._channel.close()

    def _ask(self) -> dict[str, Any]:
        request = {"explain_over_bytes": self._holders_over_bytes, "cells": _cells()}
        self._channel.sendall(dumps(request).encode() + b"\n", MSG_NOSIGNAL)
        answer: dict[str, Any] = loads(b"".join(iter(lambda: self._channel.recv(1 << 16), b"")))
        answer["warnings"] = [text for text in answer["warnings"] if text not in _given_warnings]
        _given_warnings.update(answer["warnings"])
        return answer | {"holders": build(list[FootprintHolder], answer["holders"])}

    def __repr__(self) -> str:
        if "peak_bytes" not in vars(self):
            return "<a block that has not been measured>"
        peak, start = format_bytes(self.peak_bytes), format_bytes(self.start_bytes)
        headline = f"Took {peak} at its peak, beyond the {start} that the job held before."
        warnings = "".join(f"Warning: {warning}\n" for warning in self.warnings)
        return f"{headline}\n\n{self.table}{warnings}".rstrip()
