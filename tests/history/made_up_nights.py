"""Nights of a suite whose cases hold as much as a test says."""

import contextlib
import json
import os
import signal
import subprocess

# dd allocates one block of the size that is in the case's file, and `runs` logs every pass.
SUITE = """
repeats = 1
single_pass = true
[[benchmark]]
name = "hold"
command = ["sh", "-c", "exec dd if=size-$0 of=/dev/null count=1 bs=$(cat size-$0)K", "{part}"]
setup = 'echo {part} >> runs; test ! -p pause-{part} || { echo > pause-{part}; sleep 300; }'
params = { part = PARTS }
"""

FIRST_RELEASE_FIELDS = {
    *("format", "version", "id", "suite", "machine", "started_at", "git", "system", "shard"),
    *("shard_count", "metrics", "cases", "night", "reason"),
}


def as_first_release(history):
    """Leaves in the history's files only what 0.1.0 wrote."""
    for file in [*history.rglob("*.night.json"), *history.rglob("*.accept.json")]:
        content = json.loads(file.read_text())
        for case in content["cases"]:
            case.pop("ranges", None)
            case.pop("bundled_heap", None)
        file.write_text(
            json.dumps({key: content[key] for key in FIRST_RELEASE_FIELDS & {*content}})
        )


class Nights:
    def __init__(self, peakmark, binary, folder):
        self.peakmark, self.binary, self.folder = peakmark, binary, folder
        self.history = folder / "history"
        self.arguments = ["nightly", "suite.toml", "--history", "history", "--no-report"]
        self.set_parts("ab")

    def set_parts(self, parts):
        (self.folder / "suite.toml").write_text(SUITE.replace("PARTS", json.dumps(list(parts))))
        for part in parts:
            if not (self.folder / f"size-{part}").exists():
                (self.folder / f"size-{part}").write_text("20000")

    def run(self, *flags, options=None, **sizes):
        for part, size in sizes.items():
            (self.folder / f"size-{part}").write_text(str(size))
        return self.peakmark(*self.arguments, *flags, **(options or {}))

    def code(self, *flags, **sizes):
        return self.run(*flags, **sizes).returncode

    def accept(self, night, *flags):
        accepted = self.peakmark("history", "history", "--accept", night, "--reason", "r", *flags)
        assert accepted.returncode == 0, accepted.stderr

    def take_runs(self):
        runs = "".join((self.folder / "runs").read_text().split())
        (self.folder / "runs").unlink()
        return runs

    def files(self, pattern="*.json"):
        return {file: file.read_bytes() for file in sorted(self.history.glob(f"suite/*/{pattern}"))}

    def edit(self, kind, change):
        """Calls `change` on the content of each stored file of the kind."""
        for file, text in self.files(f"*.{kind}.json").items():
            content = json.loads(text)
            change(content)
            file.write_text(json.dumps(content))

    @contextlib.contextmanager
    def paused_at(self, part, end_with=signal.SIGTERM):
        pause = self.folder / f"pause-{part}"
        os.mkfifo(pause)
        with subprocess.Popen([self.binary, *self.arguments], cwd=self.folder) as running:
            try:
                pause.read_text()
                pause.unlink()
                yield
            finally:
                running.send_signal(end_with)

    def interrupt_at(self, part, end_with=signal.SIGTERM):
        with self.paused_at(part, end_with):
            pass
