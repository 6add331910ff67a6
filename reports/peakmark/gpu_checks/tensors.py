"""The tensor scenario's CUDA back end, against its plans."""

from collections.abc import Iterator

from peakmark.gpu_checks.harness import Check, Harness, peaks_in, skip

SWEEP = [
    "backend=cuda",
    "op=contract,qr,svd,contract_decompose",
    "dtype=float64,complex128",
    "n=16,192",
]


def check_tensors(harness: Harness) -> Iterator[Check]:
    flags = [word for values in SWEEP for word in ("-p", values)]
    for case in harness.measure("tensor", *flags):
        # The back end is optional, and needs libraries that the machine may lack.
        if case["status"] == "skipped":
            skip("tensor", case["reason"])
            return
        measured = peaks_in(case, "run")[0]
        planned = case["counters"].get("planned_device_bytes", 0)
        name = " ".join(["tensor", *case["params"].values()])
        yield Check(
            f"{name}: {measured} bytes measured, {planned} planned",
            case["status"] == "ok" and 0 < (measured or 0) <= planned,
            f"{case['status']}. {case['reason']} {case['output_tail']}",
        )
