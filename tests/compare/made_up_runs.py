"""Results files with chosen repeats, so that a test knows what the verdict must be."""

from made_up_parts import EMPTY_PROFILE, command_case, save_results

KIB = 1 << 10
MIB = 1 << 20


def in_mib(values):
    return [None if value is None else round(value * MIB) for value in values]


def case(heaps, name="job", params=None, status="ok", rss=None, series=None, write=None, **fields):
    """`heaps`, `rss` and the phase `write` are in MiB; `series` holds other metrics' repeats."""
    outcome = {"status": status, "exit_code": 0}
    if status == "killed":
        outcome |= {"exit_code": None, "signal": "SIGSEGV"}
    columns = {
        "peak_heap_bytes": in_mib(heaps),
        "peak_rss_bytes": in_mib(rss or [500] * len(heaps)),
        "wall_seconds": [1.5] * len(heaps),
    } | (series or {})
    phases = [[{"name": "write", "metrics": {"peak_heap_bytes": x}}] for x in in_mib(write or [])]
    samples = [
        outcome
        | {
            "rss_and_time_from": "unprobed",
            "metrics": {metric: values[i] for metric, values in columns.items()},
            "counters": {},
            "phases": phases[i] if phases else [],
        }
        for i in range(len(heaps))
    ]
    usual = command_case(name, params, fields.pop("allocator", "glibc"))
    return usual | outcome | {"samples": samples} | fields


def holding(*sites, **fields):
    """A case whose sites are each a function, a file, a line and MiB."""
    sizes = in_mib(site[3] for site in sites)
    process = {
        "pid": 0,
        "parent_pid": 0,
        "command": ["job"],
        "start_seconds": 0,
        "metrics": {"peak_heap_bytes": sum(sizes)},
        "unmeasured_reason": "",
        "sites": [["heap", i, size, size, 1, size, 0, None] for i, size in enumerate(sizes)],
        "failed_allocations": [],
    }
    profile = EMPTY_PROFILE | {
        "has_stacks": True,
        "strings": ["/bin/job", *(text for site in sites for text in site[:2])],
        "frames": [[2 * i + 1, 2 * i + 2, s[2], 0, 0, False, False] for i, s in enumerate(sites)],
        "stacks": [[i, None] for i in range(len(sites))],
        "processes": [process],
    }
    return case([sum(sizes) / MIB] * 3, profile=profile, **fields)


def save(path, cases, **fields):
    return save_results(path, cases if isinstance(cases, list) else [cases], **fields)
