"""`peakmark.load`: a results file as typed objects, by way of `peakmark show --json`."""

import json
import os
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, cast, get_args

from peakmark.binary import ask
from peakmark.result_types import Results


def load(path: str | os.PathLike[str], *, top: int = 20) -> Results:
    """Read what `peakmark run` or `peakmark profile` saved.

    Each case keeps its `top` largest sites; 0 keeps all. Raises PeakmarkError for a file that is
    missing, damaged or not a results file.
    """
    # An absolute path cannot pass for a flag.
    run = json.loads(ask("show", os.path.join(os.getcwd(), path), "--json", f"--top={top}"))
    for case in run["cases"]:
        case.setdefault("machine", run["machine"])
        case.setdefault("out_of_memory", None)
        case["phases"] = {phase["name"]: phase["metrics"] for phase in case["phases"]}
        for process in case["processes"]:
            process.setdefault("killed_by", None)
            process.setdefault("count", 1)
    return cast(Results, build(Results, run))


def build(kind: Any, value: Any) -> Any:
    """The value as the type that is declared. Fields that a later peakmark adds are left out."""
    if not isinstance(value, (list, dict)):
        return value
    if isinstance(kind, UnionType):  # With None.
        kind = get_args(kind)[0]
    if isinstance(value, list):
        return [build(get_args(kind)[0], item) for item in value]
    if not (isinstance(kind, type) and is_dataclass(kind)):
        return value
    given = [field for field in fields(kind) if field.name in value]
    return kind(**{field.name: build(field.type, value[field.name]) for field in given})
