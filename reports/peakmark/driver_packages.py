"""Tells a scenario whether this Python has a driver's packages, without importing them."""

import os
import platform
import re
import shlex
import sys
from importlib import metadata
from pathlib import Path

from peakmark.driver import EXIT_SKIPPED


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def _is_within(version: str, least: str, beyond: str) -> bool:
    release = _release(version)
    return release >= _release(least) and not (beyond and release >= _release(beyond))


def _installed_version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def find_versions(requirements: list[str]) -> tuple[dict[str, str], list[str]]:
    """The version of each package that is there, and what pip must be given for the others."""
    versions = {}
    missing = []
    for requirement in requirements:
        bounded, _, beyond = requirement.partition(",<")
        either, _, least = bounded.partition(">=")
        names = either.split("|")
        for name in names:
            version = _installed_version(name)
            if version is not None and _is_within(version, least, beyond):
                versions[name] = version
                break
        else:
            missing.append(names[0] + requirement.removeprefix(either))
    return versions, missing


def install_command(missing: list[str]) -> str:
    return shlex.join([sys.executable, "-m", "pip", "install", *missing])


def main() -> None:
    """Exit 0 with the versions and this interpreter noted in scratch, or else 77 with advice."""
    scratch, *requirements = sys.argv[1:]
    versions, missing = find_versions(requirements)
    if missing:
        print(
            f"Not installed: {', '.join(missing)}. "
            f"Set PEAKMARK_PYTHON to another Python, or run: {install_command(missing)}"
        )
        sys.exit(EXIT_SKIPPED)

    versions = {"python": platform.python_version()} | versions
    Path(scratch, "peakmark-python").write_bytes(os.fsencode(sys.executable))
    with Path(scratch, "peakmark-libraries").open("a") as libraries:
        libraries.writelines(f"{name}\t{version}\n" for name, version in versions.items())
