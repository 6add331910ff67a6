"""Results files with chosen figures, so that a test knows what the page must say."""

import json

from made_up_parts import EMPTY_PROFILE, MACHINE

MIB = 1 << 20


def case(name, heaps, params=None, allocator="glibc", status="ok", phases=(), **fields):
    """A case with a repeat for each peak heap. Its RSS is 4 MiB above."""
    outcome = {"status": status, "exit_code": 0 if status == "ok" else 1}

    def sample(heap):
        return outcome | {
            "rss_and_time_from": "unprobed",
            "metrics": {
                "peak_heap_bytes": heap,
                "peak_rss_bytes": (heap or 0) + 4 * MIB,
                "wall_seconds": 1.5,
            },
            "counters": {},
            "phases": [{"name": phase, "metrics": {"peak_heap_bytes": MIB}} for phase in phases],
        }

    named_allocator = {"name": allocator, "version": "1.0", "library": ""}
    defaults = {
        "name": name,
        "kind": "command",
        "params": [{"name": key, "value": str(value)} for key, value in (params or {}).items()],
        "defaults": [],
        "command": [name],
        "setup": [],
        "allocator": named_allocator,
        "bound_allocator": named_allocator,
        "limits": {"timeout_seconds": None, "heap_bytes": None, "rss_bytes": None},
        "reason": "",
        "output_tail": "",
        "warnings": [],
        "samples": [sample(heap) for heap in heaps],
        "profile": EMPTY_PROFILE,
    }
    return defaults | outcome | fields


def save(path, cases, **fields):
    results = {
        "format": "peakmark-results",
        "version": 1,
        "peakmark_version": "0.1.0",
        "started_at": "2031-01-31T23:59:59Z",
        "interrupted": False,
        "machine": MACHINE,
        "git": {"commit": "abc123", "dirty": True},
        "cases": cases,
    }
    path.write_text(json.dumps(results | fields))
    return path
