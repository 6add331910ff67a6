"""What the checks share."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

MIB = 1 << 20


class Check(NamedTuple):
    title: str
    is_right: bool
    detail: str


@dataclass
class Harness:
    peakmark: Path
    folder: Path

    def measure(self, *arguments: str | Path) -> list[dict[str, Any]]:
        """The cases of one pass of `peakmark run`."""
        results = self.folder / "results.json"
        results.unlink(missing_ok=True)
        flags = ["--repeats", "1", "--single-pass", "--timeout", "120", "-o", str(results)]
        ran = subprocess.run(
            [self.peakmark, "run", *flags, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if not results.exists():
            give_up(f"peakmark failed: {ran.stderr}")
        shown = subprocess.check_output([self.peakmark, "show", results, "--json", "--top", "0"])
        return list(json.loads(shown)["cases"])


def peaks_in(case: dict[str, Any], phase: str) -> tuple[int | None, ...]:
    """Of device, pinned and managed memory."""
    metrics = {one["name"]: one["metrics"] for one in case["phases"]}.get(phase, {})
    return tuple(metrics.get(f"peak_{kind}_bytes") for kind in ("device", "pinned", "managed"))


def skip(name: str, reason: str) -> None:
    print(f"skipped  {name}: {reason}", flush=True)


def give_up(reason: str) -> NoReturn:
    print(f"peakmark: {reason}", file=sys.stderr)
    sys.exit(2)
