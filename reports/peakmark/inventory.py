"""Tells `peakmark doctor` what this Python has, without importing any of it."""

import importlib.util
import json
import os
import platform
import sys

from peakmark.driver_packages import find_versions, install_command


def _imports_peakmark() -> bool:
    """Whether a script could, without the folder that the doctor put first on the path."""
    del sys.path[0], sys.modules["peakmark"]
    spec = importlib.util.find_spec("peakmark")
    return spec is not None and spec.origin is not None


def main() -> None:
    """Each argument is a list of requirements, with spaces between."""
    versions, commands = {}, {}
    for need in sys.argv[1:]:
        found, missing = find_versions(need.split())
        if missing:
            commands[need] = install_command(missing)
        else:
            versions[need] = ", ".join(f"{name} {version}" for name, version in found.items())
    answer = {
        "executable": os.fsencode(sys.executable).decode(errors="replace"),
        "version": platform.python_version(),
        "imports_peakmark": _imports_peakmark(),
        "versions": versions,
        "commands": commands,
    }
    print(json.dumps(answer))
