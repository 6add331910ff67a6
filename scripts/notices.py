"""usage: notices.py TOOLCHAIN

Prints the notices of the other projects' code that scripts/package puts into the wheel.
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

COMPILED_IN = "compiled into the programs"
# By package: the form in which it is in the wheel.
FROM_CONDA_FORGE = {
    "elfutils": "libdw.so.1 and libelf.so.1",
    "bzip2": "libbz2.so.1.0",
    "liblzma": "liblzma.so.5",
    "libzlib": "libz.so.1",
    "zstd": "libzstd.so.1",
    "cli11": COMPILED_IN,
    "fmt": COMPILED_IN,
    "nlohmann_json": COMPILED_IN,
    "tomlplusplus": COMPILED_IN,
    "libstdcxx-devel_linux-64": COMPILED_IN,
}
FROM_DEBIAN = {
    "libiberty-dev": "libiberty.so",
    "libbenchmark-dev": "compiled into the scenarios",
    "libprotozero-dev": COMPILED_IN,
    "libutfcpp-dev": COMPILED_IN,
    "node-d3": "d3.min.js, which each page also carries",
    "opencl-c-headers": "compiled into the OpenCL layer",
}
COMMON_LICENCES = Path("/usr/share/common-licenses")
PREFACE = """\
peakmark's portable build holds code of these other projects, each under its own terms. The shared
libraries are in lib/peakmark/bundled, and you may replace them with builds of your own."""


def section(title: str, *paragraphs: str) -> str:
    return "\n\n".join([f"{'=' * 100}\n{title}", *(text.rstrip() for text in paragraphs)])


def conda_sections(toolchain: Path) -> Iterator[str]:
    records = [json.loads(file.read_text()) for file in toolchain.glob("conda-meta/*.json")]
    by_name = {record["name"]: record for record in records}
    for name, form in FROM_CONDA_FORGE.items():
        record = by_name[name]
        info = Path(record["extracted_package_dir"]) / "info"
        is_gcc = name.startswith("libstdcxx")
        folder = toolchain / "share/licenses/libstdc++" if is_gcc else info / "licenses"
        texts = [file.read_text() for file in sorted(folder.rglob("*")) if file.is_file()]
        if not texts or not info.exists():
            sys.exit(f"micromamba's cache has lost {name}. Delete {toolchain}, and run this again.")
        home = json.loads((info / "about.json").read_text())["home"]
        origin = f"Licence: {record['license']}. Source: {home}, as built by conda-forge."
        yield section(f"{name} {record['version']}: {form}", origin, *texts)


def debian_sections() -> Iterator[str]:
    for name, form in FROM_DEBIAN.items():
        query = ["dpkg-query", "-W", "-f", "${source:Package} ${source:Version}", name]
        source = subprocess.check_output(query, text=True)
        text = Path(f"/usr/share/doc/{name}/copyright").read_text()
        yield section(f"{source}: {form}", "Source: Debian's source package of that name.", text)


def main() -> None:
    sections = [*conda_sections(Path(sys.argv[1])), *debian_sections()]
    # Debian's notices cite these, and the LGPL and GCC's exception are additions to the GPL.
    cited = {"GPL-3", *re.findall(rf"{COMMON_LICENCES}/([\w.-]*\w)", "".join(sections))}
    for licence in (COMMON_LICENCES / name for name in sorted(cited)):
        sections.append(section(str(licence), licence.read_text()))
    print(PREFACE, *sections, sep="\n\n")


if __name__ == "__main__":
    main()
