"""PyTorch, CuPy and JAX, against their own statistics."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from peakmark.gpu_checks.harness import MIB, Check, Harness, skip


class Framework(NamedTuple):
    start: str
    array: str  # An expression for one of `size` bytes.
    cached: str  # The most that its cache has held, by its own count.
    card: str  # The memory that it takes the card to have.
    off_switch: str  # It runs before `start`.


FRAMEWORKS = {
    "PyTorch": Framework(
        start="import torch",
        array="torch.ones(size, dtype=torch.uint8, device='cuda')",
        cached="torch.cuda.max_memory_reserved()",
        card="torch.cuda.get_device_properties(0).total_memory",
        off_switch="os.environ['PYTORCH_NO_CUDA_MEMORY_CACHING'] = '1'",
    ),
    "CuPy": Framework(
        start="import cupy",
        array="cupy.ones(size, 'uint8')",
        cached="cupy.get_default_memory_pool().total_bytes()",
        card="cupy.cuda.Device().mem_info[1]",
        off_switch="import cupy; cupy.cuda.set_allocator(None)",
    ),
    "JAX": Framework(
        start="import jax; gpu = jax.devices('cuda')[0]",
        array="jax.numpy.ones(size, 'uint8', device=gpu).block_until_ready()",
        cached="gpu.memory_stats()['peak_pool_bytes']",
        card="gpu.memory_stats()['bytes_limit'] / 0.75",
        off_switch="os.environ['XLA_PYTHON_CLIENT_ALLOCATOR'] = 'platform'",
    ),
}
# Each array is freed before the next, which is larger: a cache then holds all three.
PROGRAM = """import os; {prologue}
{start}
for size in 128 << 20, 192 << 20, 256 << 20:
    {array}
open({answer_file!r}, 'w').write(str(int({answer})))
"""
ARRAY_LINE = 4
LARGEST_BYTES = 256 * MIB
LIMIT_BYTES = 512 * MIB
# What libraries take for themselves, past the framework's allocator.
SLACK_BYTES = 4 * MIB


def write_program(folder: Path, framework: Framework, answer: str, prologue: str = "") -> Path:
    answer_file = folder / "answer"
    answer_file.unlink(missing_ok=True)
    program = folder / "framework.py"
    fields = {"prologue": prologue, "answer": answer, "answer_file": str(answer_file)}
    program.write_text(PROGRAM.format(**framework._asdict(), **fields))
    return program


def play(harness: Harness, program: Path, *flags: str) -> tuple[dict[str, Any], int, int | None]:
    """The case, its peak of device memory, and the program's answer if it came to its end."""
    [case] = harness.measure(*flags, "--", sys.executable, program)
    answer = int((harness.folder / "answer").read_text()) if case["exit_code"] == 0 else None
    return case, case["metrics"].get("peak_device_bytes") or 0, answer


def describe(case: dict[str, Any]) -> str:
    return " ".join([f"{case['status']}.", *case["warnings"], case["output_tail"]])


def check_framework(harness: Harness, name: str, framework: Framework) -> Iterator[Check]:
    case, peak, own = play(harness, write_program(harness.folder, framework, framework.cached))
    yield Check(
        f"{name}: {peak} bytes measured, {own} in its cache by its own count",
        own is not None
        and 0 <= peak - own <= SLACK_BYTES
        and any(f"{name} caches" in warning for warning in case["warnings"]),
        describe(case),
    )

    program = write_program(harness.folder, framework, "0", framework.off_switch)
    case, peak, own = play(harness, program, "--stacks")
    at_line = sum(
        site["bytes"]
        for site in case["peak_sites"]
        if site["memory"] == "device"
        and site["blame"]
        and (site["blame"]["file"], site["blame"]["line"]) == (str(program), ARRAY_LINE)
    )
    yield Check(
        f"{name} with no cache: {peak} bytes measured, {at_line} at the line of {LARGEST_BYTES}",
        own is not None and LARGEST_BYTES <= at_line <= peak <= LARGEST_BYTES + SLACK_BYTES,
        describe(case),
    )

    program = write_program(harness.folder, framework, framework.card)
    case, peak, own = play(harness, program, "--limit-device", str(LIMIT_BYTES))
    yield Check(
        f"{name} under a limit of {LIMIT_BYTES}: {peak} bytes measured, and it saw a card of {own}",
        own is not None and abs(own - LIMIT_BYTES) <= SLACK_BYTES and 0 < peak <= LIMIT_BYTES,
        describe(case),
    )


def check_frameworks(harness: Harness) -> Iterator[Check]:
    for name, framework in FRAMEWORKS.items():
        # One that is missing, or built for the CPU alone, says nothing about peakmark.
        program = write_program(harness.folder, framework, "0")
        alone = subprocess.run([sys.executable, program], capture_output=True, text=True)
        if alone.returncode == 0:
            yield from check_framework(harness, name, framework)
        else:
            skip(name, alone.stderr.strip().rpartition("\n")[2])
