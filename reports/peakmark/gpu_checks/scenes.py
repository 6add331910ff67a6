"""The scenes of on_hardware.c, against their known figures and stacks."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from peakmark.gpu_checks.harness import MIB, Check, Harness, give_up, peaks_in, skip

SOURCE = Path(__file__).parent / "on_hardware.c"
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


def build_programs(folder: Path, runtimes: dict[str, list[str]] = RUNTIMES) -> bool:
    """Gives False if there is no toolkit."""
    nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    if nvcc is None or shutil.which("cc") is None:
        skip("programs with known figures", "they need cc and the CUDA toolkit's nvcc in PATH.")
        return False
    toolkit = Path(nvcc).resolve().parents[1]
    places = []
    # NVIDIA's installer, conda and pip each lay it out in their own way.
    for root in toolkit, *toolkit.glob("targets/*"):
        places.append(f"-I{root}/include")
        for libraries in root / "lib64", root / "lib":
            places += [f"-L{libraries}", f"-Wl,-rpath,{libraries}"]
    for runtime, flags in runtimes.items():
        command = [
            "cc",
            "-g",
            "-pthread",
            str(SOURCE),
            "-o",
            str(folder / runtime),
            *places,
            *flags,
        ]
        if subprocess.run(command).returncode != 0:
            give_up(f"the program for the {runtime} runtime did not build.")
    return True


def check_recording(harness: Harness) -> Iterator[Check]:
    for runtime in RUNTIMES:
        for scene, (peak_mib, end_mib) in SCENES.items():
            limit = ["--limit-device", "96MiB"] if scene == "refused" else []
            [case] = harness.measure("--stacks", *limit, "--", harness.folder / runtime, scene)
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
            yield Check(f"{runtime} runtime, {scene}", found == wanted, detail)
