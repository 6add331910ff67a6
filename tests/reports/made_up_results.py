"""Results files with chosen figures, so that a test knows what the page must say."""

from made_up_parts import command_case, save_results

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

    samples = {"samples": [sample(heap) for heap in heaps]}
    return command_case(name, params, allocator) | samples | outcome | fields


def save(path, cases, **fields):
    return save_results(path, cases, **{"git": {"commit": "abc123", "dirty": True}} | fields)
