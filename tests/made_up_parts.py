"""The parts of a made-up results file that its figures do not affect."""

import json

EMPTY_PROFILE = {
    "has_stacks": False,
    **{key: [] for key in ("strings", "frames", "stacks", "processes", "timeline", "phase_spans")},
}
MACHINE = {
    "hostname": "bench-7",
    "cpu": "Example 9000",
    "architecture": "x86_64",
    "cpu_count": 12,
    "memory_bytes": 64 << 30,
    "os": "Example Linux",
    "kernel": "6.1.0",
    "page_bytes": 4096,
    "huge_pages": "madvise",
    "libc": "glibc 2.36",
}


def command_case(name, params, allocator):
    """All of a case but its outcome and samples."""
    named_allocator = {"name": allocator, "version": "1.0", "library": ""}
    return {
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
        "profile": EMPTY_PROFILE,
    }


def save_results(path, cases, **fields):
    results = {
        "format": "peakmark-results",
        "version": 1,
        "peakmark_version": "0.1.0",
        "started_at": "2031-01-31T23:59:59Z",
        "interrupted": False,
        "machine": MACHINE,
        "git": {"commit": "abc123", "dirty": False},
        "cases": cases,
    }
    path.write_text(json.dumps(results | fields))
    return path
