"""Calls the peakmark binary, which alone reads results files and sizes."""

import functools
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path


class PeakmarkError(ValueError):
    """Bad input, or no peakmark binary. The message names the cause and the remedy."""


def find_binary() -> str:
    """The one that was installed with this package, or else the one in PATH."""
    holder = Path(__file__).resolve().parent.parent
    # PREFIX/lib/python3.X/site-packages, PREFIX/share/peakmark/python, or pip's --target.
    is_in_prefix = holder.parent.parent.name in ("lib", "lib64", "share")
    prefix = holder.parent.parent.parent if is_in_prefix else holder
    # An editable install leaves the package in the source tree.
    for folder in (prefix / "bin", Path(sysconfig.get_path("scripts"))):
        if os.access(folder / "peakmark", os.X_OK):
            return str(folder / "peakmark")
    if found := shutil.which("peakmark"):
        return found
    raise PeakmarkError(
        f"The peakmark program is neither in {prefix / 'bin'} nor in PATH. "
        "Install peakmark, or add its bin folder to PATH."
    )


def ask(*arguments: str) -> str:
    """What peakmark prints. Raises PeakmarkError with its complaint."""
    done = subprocess.run(
        [find_binary(), *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode != 0:
        complaint = done.stderr.strip().removeprefix("peakmark: ")
        raise PeakmarkError(complaint or f"peakmark ended with the status {done.returncode}.")
    return done.stdout


@functools.cache
def parse_size(text: str) -> int:
    """The bytes in "64MiB", "1.5GiB", "70GB" or "1e9", as every flag reads them. "off" is 0."""
    return int(ask("parse-size", str(text)))
