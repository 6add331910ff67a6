"""What scripts/check-gpu runs. It needs only the standard library.

Exit code: 0 if every check passed, 1 if one failed, and 2 if they could not be run.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

MIB = 1 << 20
SOURCE = Path(__file__).parent / "programs/on_hardware.c"
RUNTIMES = {"static": ["-lcudart_static", "-lstdc++", "-ldl", "-lrt"], "shared": ["-lcudart"]}
# MiB of device, pinned and managed memory: at the peak, and at the end.
SCENES = {
    "linear": ((96, 0, 0), (32, 0, 0)),
    "apart": ((0, 16, 8), (0, 16, 8)),
    "async": ((96, 0, 0), (32, 0, 0)),
    "virtual": ((96, 0, 0), (32, 0, 0)),
    "graph": ((96, 0, 0), (32, 0, 0)),
    "reset": ((96, 0, 0), (32, 0, 0)),
    "refused": ((96, 0, 0), (32, 0, 0)),
    "killed": ((96, 0, 0), None),
}
STATUSES = {"refused": ("over_budget", 0), "killed": ("killed", None)}
TENSOR_SWEEP = [
    "backend=cuda",
    "op=contract,qr,svd,contract_decompose",
    "dtype=float64,complex128",
    "n=16,192",
]
FRAMEWORKS = {
    "cupy": "import cupy; x = cupy.empty(1 << 28, 'uint8'); cupy.cuda.Device().synchronize()",
    "torch": "import torch; x = torch.empty(1 << 28, dtype=torch.uint8, device='cuda')",
}


def give_up(reason):
    print(f"scripts/check-gpu: {reason}", file=sys.stderr)
    sys.exit(2)


def build_programs(folder, runtimes):
    nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    if nvcc is None:
        give_up("the CUDA toolkit was not found. Put nvcc in PATH.")
    toolkit = Path(nvcc).resolve().parents[1]
    places = []
    # NVIDIA's installer, conda and pip each lay it out in their own way.
    for root in toolkit, *toolkit.glob("targets/*"):
        places.append(f"-I{root}/include")
        for libraries in root / "lib64", root / "lib":
            places += [f"-L{libraries}", f"-Wl,-rpath,{libraries}"]
    for runtime, flags in runtimes.items():
        command = ["cc", "-g", "-pthread", SOURCE, "-o", folder / runtime, *places, *flags]
        if subprocess.run(command).returncode != 0:
            give_up(f"the program for the {runtime} runtime did not build.")


def measure(peakmark, folder, *arguments):
    results = folder / "results.json"
    results.unlink(missing_ok=True)
    flags = ["--repeats", "1", "--single-pass", "--timeout", "60", "-o", results]
    ran = subprocess.run([peakmark, "run", *flags, *arguments], capture_output=True, text=True)
    if not results.exists():
        give_up(f"peakmark failed: {ran.stderr}")
    shown = subprocess.check_output([peakmark, "show", results, "--json", "--top", "0"])
    return json.loads(shown)["cases"]


def peaks_in(case, name):
    metrics = next((phase["metrics"] for phase in case["phases"] if phase["name"] == name), {})
    return tuple(metrics.get(f"peak_{kind}_bytes") for kind in ("device", "pinned", "managed"))


def check_recording(peakmark, folder):
    for runtime in RUNTIMES:
        for scene, (peak_mib, end_mib) in SCENES.items():
            limit = ["--limit-device", "96MiB"] if scene == "refused" else []
            [case] = measure(peakmark, folder, "--stacks", *limit, "--", folder / runtime, scene)
            sites = [site for site in case["peak_sites"] if site["memory"] != "heap"]
            sites = [site for site in sites if site["memory"] != "mapped" and site["bytes"]]
            found = (
                (case["status"], case["exit_code"]),
                peaks_in(case, "work"),
                end_mib and peaks_in(case, "end"),
                {Path(site["blame"]["file"]).name for site in sites},
            )
            wanted = (
                STATUSES.get(scene, ("ok", 0)),
                tuple(size * MIB for size in peak_mib),
                end_mib and tuple(size * MIB for size in end_mib),
                {SOURCE.name},
            )
            detail = f"{found} instead of {wanted}. {case['output_tail']}"
            yield f"{runtime} runtime, {scene}", found == wanted, detail


def check_tensors(peakmark, folder):
    if not (peakmark.parents[1] / "libexec/peakmark/scenarios/tensor").exists():
        yield "tensor", False, "the tensor scenario is not built."
        return
    flags = [word for values in TENSOR_SWEEP for word in ("-p", values)]
    for case in measure(peakmark, folder, "tensor", *flags):
        measured = peaks_in(case, "run")[0]
        planned = case["counters"].get("planned_device_bytes", 0)
        name = " ".join(["tensor", *case["params"].values()])
        is_right = case["status"] == "ok" and 0 < (measured or 0) <= planned
        detail = f"{case['status']}. {case['reason']} {case['output_tail']}"
        yield f"{name}: {measured} bytes measured, {planned} planned", is_right, detail


def check_frameworks(peakmark, folder):
    for name, program in FRAMEWORKS.items():
        # One that is missing, or built for the CPU alone, says nothing about peakmark.
        alone = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
        if alone.returncode != 0:
            last_line = alone.stderr.strip().rpartition("\n")[2]
            print(f"skipped  {name}: {last_line}")
            continue
        [case] = measure(peakmark, folder, "--", sys.executable, "-c", program)
        measured = case["metrics"].get("peak_device_bytes")
        # A caching allocator asks for whole segments.
        is_right = case["status"] == "ok" and 256 * MIB <= (measured or 0) <= 288 * MIB
        yield f"{name}: {measured} bytes for an array of 256 MiB", is_right, case["output_tail"]


def main():
    peakmark = Path(sys.argv[1]).resolve()
    failures = 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build_programs(folder, RUNTIMES)
        started = subprocess.run([folder / "static"], capture_output=True, text=True)
        if started.returncode != 0:
            give_up(f"there is no usable GPU: {started.stderr.strip()}")
        for check in (check_recording, check_tensors, check_frameworks):
            for title, is_right, detail in check(peakmark, folder):
                print(
                    f"ok       {title}" if is_right else f"FAILED   {title}: {detail}", flush=True
                )
                failures += not is_right
    print(f"{failures} failed." if failures else "Every check passed.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
