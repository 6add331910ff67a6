"""What `peakmark check-gpu` runs. It needs only the standard library."""

import subprocess
import sys
import tempfile
from pathlib import Path

from peakmark.gpu_checks.frameworks import check_frameworks
from peakmark.gpu_checks.harness import Harness, give_up
from peakmark.gpu_checks.scenes import build_programs, check_recording
from peakmark.gpu_checks.tensors import check_tensors

NAME_THE_CARD = """
from ctypes import *
driver, name, version = CDLL("libcuda.so.1"), create_string_buffer(128), c_int()
error = driver.cuInit(0) or driver.cuDeviceGetName(name, 127, 0)
if error or driver.cuDriverGetVersion(byref(version)):
    raise SystemExit(f"the driver gave the error {error}")
print(f"{name.value.decode()}, CUDA {version.value // 1000}.{version.value % 1000 // 10}")
"""


def main() -> None:
    card = subprocess.run([sys.executable, "-c", NAME_THE_CARD], capture_output=True, text=True)
    if card.returncode != 0:
        give_up("there is no usable GPU: " + card.stderr.strip().rpartition("\n")[2])
    print(card.stdout, end="", flush=True)

    passed = []
    with tempfile.TemporaryDirectory() as folder:
        harness = Harness(Path(sys.argv[1]), Path(folder))
        checks = [check_recording] if build_programs(harness.folder) else []
        for check in (*checks, check_tensors, check_frameworks):
            for title, is_right, detail in check(harness):
                line = f"ok       {title}" if is_right else f"FAILED   {title}: {detail}"
                print(line, flush=True)
                passed.append(is_right)
    if not passed:
        give_up("nothing could be checked. Install the CUDA toolkit, PyTorch, CuPy or JAX.")
    print(f"{passed.count(True)} passed, and {passed.count(False)} failed.")
    sys.exit(0 if all(passed) else 1)
