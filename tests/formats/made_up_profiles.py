"""Results files with chosen stacks, so that a test knows what an export must say."""

from made_up_parts import command_case, save_results


def frame(function, line=0, file="job.cpp", module="/bin/job", offset=0x1000, inlined=False):
    return (function, file, line, module, offset + line, inlined, False)


def site(frames, peak, leaked=0, allocations=1, allocated=None, memory="heap"):
    """`frames` are outermost first."""
    most = max(peak, leaked)
    return frames, [memory, peak, most, allocations, allocated or most, leaked, None]


def case(name, sites_by_pid, params=None, allocator="glibc", **profile):
    strings, frames, stacks = {}, {}, {}

    def number(table, key):
        return table.setdefault(key, len(table))

    def stack_of(outermost_first):
        stack = None
        for function, file, line, module, *rest in outermost_first:
            texts = [number(strings, text) for text in (function, file, module)]
            stack = number(stacks, (number(frames, (*texts[:2], line, texts[2], *rest)), stack))
        return stack

    def process(pid, sites):
        rows = [[row[0], stack_of(stack), *row[1:]] for stack, row in sites or []]
        peaks = {
            f"peak_{memory}_bytes": sum(row[2] for row in rows if row[0] == memory)
            for memory in ("heap", "mapped")
        }
        return {
            "pid": pid,
            "parent_pid": 1,
            "command": [name, "two\nlines"],
            "start_seconds": 0,
            "metrics": dict.fromkeys(peaks)
            if sites is None
            else peaks | {"peak_rss_bytes": 8192000},
            "unmeasured_reason": "it is linked statically" if sites is None else "",
            "sites": rows,
            "failed_allocations": [],
        }

    processes = [process(pid, sites) for pid, sites in sites_by_pid.items()]
    outcome = {"status": "ok", "exit_code": 0}
    metrics = processes[0]["metrics"] | {"wall_seconds": 1.5}
    sample = {"rss_and_time_from": "probed", "metrics": metrics, "counters": {}, "phases": []}
    usual = command_case(name, params, allocator) | outcome
    return usual | {
        "samples": [outcome | sample],
        "profile": {
            "has_stacks": True,
            "strings": list(strings),
            "frames": list(frames),
            "stacks": list(stacks),
            "processes": processes,
            "timeline": [[1.5, 1, 0, 1, 1]],
            "phase_spans": [],
        }
        | profile,
    }


def save(path, *cases):
    return save_results(path, cases)
