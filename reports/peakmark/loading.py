"""`peakmark.load`: a results file as typed objects, by way of `peakmark show --json`."""

import json
import os
from dataclasses import fields
from typing import Any, TypeVar

from peakmark.binary import ask
from peakmark.result_types import (
    Case,
    Device,
    FailedAllocation,
    Frame,
    Git,
    Holder,
    Machine,
    PhaseSpan,
    Process,
    Results,
    Site,
    TimelinePoint,
)

_Json = dict[str, Any]
_Record = TypeVar("_Record")


def load(path: str | os.PathLike[str], *, top: int = 20) -> Results:
    """Read what `peakmark run` or `peakmark profile` saved.

    Each case keeps its `top` largest sites; 0 keeps all. Raises PeakmarkError for a file that is
    missing, damaged or not a results file.
    """
    # An absolute path cannot pass for a flag.
    run = json.loads(ask("show", os.path.join(os.getcwd(), path), "--json", f"--top={top}"))
    return _build(
        Results,
        run,
        machine=_build(Machine, run["machine"]),
        git=run["git"] and _build(Git, run["git"]),
        cases=[_case(case, run["machine"]) for case in run["cases"]],
    )


def _build(kind: type[_Record], values: _Json, **converted: object) -> _Record:
    """Fields that a later peakmark adds are left out."""
    values = values | converted
    return kind(**{field.name: values[field.name] for field in fields(kind)})  # type: ignore[arg-type]


def _with_stack(kind: type[_Record], values: _Json, **converted: object) -> _Record:
    frames = [_build(Frame, frame) for frame in values["frames"]]
    return _build(kind, values, blame=_build(Frame, values["blame"]), frames=frames, **converted)


def _failure(values: _Json) -> FailedAllocation:
    holders = [_with_stack(Holder, holder) for holder in values["holders"]]
    return _with_stack(FailedAllocation, values, holders=holders)


def _process(values: _Json) -> Process:
    devices = [_build(Device, one) for one in values["devices"]]
    return _build(Process, values, devices=devices, killed_by=values.get("killed_by"))


def _case(values: _Json, machine: _Json) -> Case:
    return _build(
        Case,
        values,
        machine=_build(Machine, values.get("machine", machine)),
        phases={phase["name"]: phase["metrics"] for phase in values["phases"]},
        phase_spans=[_build(PhaseSpan, span) for span in values["phase_spans"]],
        processes=[_process(process) for process in values["processes"]],
        devices=[_build(Device, device) for device in values["devices"]],
        peak_sites=[_with_stack(Site, site) for site in values["peak_sites"]],
        failed_allocations=[_failure(failure) for failure in values["failed_allocations"]],
        timeline=[_build(TimelinePoint, point) for point in values["timeline"]],
    )
