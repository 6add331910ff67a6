"""The programs that are measured, at what size, and the targets for each."""

import subprocess
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

SOURCES = Path(__file__).resolve().parent / "workloads"


@dataclass(frozen=True)
class Targets:
    """CPU time: ours over the bare program's at most, and a peer's over ours at least."""

    profile: float
    counting: float = 1.15
    leads: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Workload:
    name: str
    command: list[str]
    targets: Targets | None = None
    environment: dict[str, str] = field(default_factory=dict)
    # What a profile must hold, so that dropping some cannot pass for speed.
    least_processes: int = 1


class Catalogue:
    """Workloads whose sizes are multiplied by `scale`, and whose programs are built in `folder`."""

    def __init__(self, folder: Path, scale: float) -> None:
        self.folder = folder
        self.scale = scale

    def everyday(self) -> list[Workload]:
        source = SOURCES / ("words.cpp" if self.scale >= 1 else "chunks.cpp")
        flags = ["-std=c++20", "-O2", "-c", str(source), "-o", "/dev/null"]
        frames = [sys.executable, str(SOURCES / "frames.py"), self._size(400_000)]
        return [
            Workload("g++", ["g++", *flags], Targets(1.15), least_processes=3),
            Workload("clang", ["clang++", *flags], Targets(1.35)),
            Workload("pandas", frames, Targets(1.25)),
            Workload("objects", self._objects(), Targets(1.15)),
            replace(self._shell_loop("shell-loop", 1000), targets=Targets(1.5)),
        ]

    def overhead(self) -> list[Workload]:
        def threads(count: int, most: float) -> Workload:
            command = self._program("threads", str(count), self._size(8_000_000))
            return Workload(f"threads{count}", command, Targets(most, 1.8, {"heaptrack": 10}))

        sql = [f".parameter set @orders {self._size(240_000)}", f'.read "{SOURCES}/workload.sql"']
        return [
            Workload(
                "churn",
                self._program("churn", self._size(10_000_000)),
                Targets(2.5, 1.5, {"heaptrack": 10}),
            ),
            threads(2, 3.0),
            threads(8, 3.2),
            Workload(
                "containers",
                self._program("containers", self._size(75)),
                Targets(1.4, leads={"heaptrack": 4.5}),
            ),
            Workload(
                "live",
                self._program("live", self._size(10_000_000)),
                Targets(1.5, leads={"heaptrack": 3}),
            ),
            Workload(
                "sqlite", ["sqlite3", ":memory:", *sql], Targets(1.3, leads={"heaptrack": 2.5})
            ),
            Workload(
                "python",
                self._objects(),
                Targets(1.7, leads={"heaptrack": 4.5, "memray": 4}),
                # Otherwise Python's own allocator hides most allocations from every tool.
                environment={"PYTHONMALLOC": "malloc"},
            ),
            Workload("chunks", self._program("chunks", self._size(3000)), Targets(1.1)),
        ]

    def fixed(self) -> list[Workload]:
        return [Workload("true", ["/bin/true"])]

    def scaling(self, times: int) -> list[Workload]:
        """The scaling workloads at a multiple of their usual size."""

        def size(usual: int) -> str:
            return self._size(usual * times)

        return [
            Workload("allocations", self._program("churn", size(10_000_000))),
            Workload("live-blocks", self._program("live", size(10_000_000))),
            Workload("stacks", self._program("stacks", size(100_000))),
            Workload("threads", self._program("threads", size(100), size(2_000_000))),
            self._shell_loop("processes", 500 * times),
            Workload("rising-peak", self._program("rising", "8", size(4_000_000))),
        ]

    def build(self, workload: Workload) -> None:
        program = Path(workload.command[0])
        if program.parent == self.folder and not program.exists():
            flags = ["-std=c++20", "-O2", "-g", "-pthread"]
            source = SOURCES / f"{program.name}.cpp"
            subprocess.run(["c++", *flags, source, "-o", program], check=True)

    def _program(self, name: str, *arguments: str) -> list[str]:
        return [str(self.folder / name), *arguments]

    def _objects(self) -> list[str]:
        return [sys.executable, str(SOURCES / "objects.py"), self._size(10)]

    def _size(self, usual: int) -> str:
        return str(max(1, round(usual * self.scale)))

    def _shell_loop(self, name: str, usual_commands: int) -> Workload:
        commands = self._size(usual_commands)
        loop = f"i=0; while [ $i -lt {commands} ]; do /bin/echo $i; i=$((i + 1)); done"
        command = ["/bin/sh", "-c", f"{loop}; echo checksum $i"]
        return Workload(name, command, least_processes=int(commands) + 1)
