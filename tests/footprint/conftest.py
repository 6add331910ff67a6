import subprocess

import pytest
from holding import PROGRAMS_DIR


@pytest.fixture(scope="session")
def memory(tmp_path_factory):
    """The command line on which memory.c, built with these flags, does that."""
    built = {}

    def command(words, *flags):
        if flags not in built:
            built[flags] = tmp_path_factory.mktemp("program") / "memory"
            source = PROGRAMS_DIR / "memory.c"
            subprocess.run(
                ["cc", "-O2", "-g", "-pthread", source, "-o", built[flags], *flags], check=True
            )
        return [built[flags], *words.split()]

    return command


@pytest.fixture
def profile(peakmark, show_cases):
    """Profile a command. Gives the case, with what peakmark printed as `said`."""

    def run(command, *flags, **options):
        ran = peakmark("profile", *flags, "-o", "out.json", "--", *command, **options)
        [case] = show_cases("out.json")
        return case | {"said": ran.stderr}

    return run


@pytest.fixture
def sandboxed(tmp_path):
    """The command that runs a shell line with mounts and process ids of its own, as in a pod."""
    command = ["unshare", "--map-root-user", "--pid", "--kill-child", "--mount-proc", "sh", "-c"]
    tried = subprocess.run(
        [*command, "mount -t tmpfs none /dev/shm"], capture_output=True, text=True
    )
    if tried.returncode != 0:
        pytest.skip(f"cannot make namespaces here: {tried.stderr.strip()}")
    return lambda line, *words: [*command, f"mount -t tmpfs none /dev/shm && {line}", "sh", *words]
