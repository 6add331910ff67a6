"""The parts of a made-up results file that its figures do not affect."""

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
