"""Tab in bash."""

import os
import pty
import random
import re
import select
import subprocess

import pytest


@pytest.fixture
def offered(peakmark):
    """The words that peakmark offers for the end of a line."""

    def ask(line):
        done = peakmark("complete-line", line, line.split(" ")[-1])
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()[1:]

    return ask


def test_every_command_and_flag_in_the_help_is_offered(peakmark, offered):
    listing = peakmark("--help").stdout.split("\nUsage: ")[1]
    commands = re.findall(r"^  (\S+)", listing, re.MULTILINE)

    assert {"run", "doctor"} < set(commands)
    assert offered("peakmark ") == commands
    for command in commands:
        options = peakmark(command, "--help").stdout.split("\nUsage: ")[1]
        flags = ",".join(["-h,--help", *re.findall(r"^  (-\S+)", options, re.MULTILINE)])
        assert sorted(offered(f"peakmark {command} -")) == sorted(flags.split(","))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("peakmark --v", ["--version"]),
        ("peakmark run n", ["npy", "nightly"]),
        ("peakmark run --stacks qu", ["quick"]),
        ("peakmark run --allocator ", ["glibc", "jemalloc", "mimalloc", "tcmalloc"]),
        ("peakmark run --allocator=glibc,j", ["--allocator=glibc,jemalloc"]),
        ("peakmark run --repeats ", []),
        ("peakmark run npy -p la", ["layout="]),
        ("peakmark run 'npy' -p writer=", ["writer=stream", "writer=buffer"]),
        ("peakmark run -- sort --a", []),
        ("peakmark export a.json --format p", ["perfetto", "pprof"]),
        ("peakmark export a.json --measure alloc", ["allocated", "allocations"]),
        ("peakmark completion ", ["bash"]),
        ("peakmark help pr", ["profile", "predict"]),
        ("peakmark nonsense -", []),
    ],
)
def test_values_are_offered(offered, line, words):
    assert sorted(offered(line)) == sorted(words)


def test_any_line_gets_an_answer_that_continues_it(offered):
    pieces = ["run", "npy", "-p", "--", "-", "--allocator", "=", ",", "size", "é", " ", " ", " "]
    rng = random.Random(1)
    lines = ["peakmark " + "".join(rng.choices(pieces, k=rng.randrange(10))) for _ in range(100)]

    answers = [(line.split(" ")[-1], word) for line in lines for word in offered(line)]

    assert any(typed for typed, _ in answers)
    assert [(typed, word) for typed, word in answers if not word.startswith(typed)] == []


def test_tab_works_in_a_real_bash(installed, tmp_path):
    (tmp_path / "my results.json").touch()
    (tmp_path / "suites").mkdir()
    (tmp_path / "suites/own.toml").touch()
    typed_and_completed = {
        "prof\t--alloc\tje\t": "profile --allocator jemalloc ",
        "run np\t-p wri\tb\t": "run npy -p writer=buffer ",
        "run --allocator=m\t": "run --allocator=mimalloc ",
        "run sui\t\t": "run suites/own.toml ",
        "show my\t": "show my\\ results.json ",
        "profile -- sha512s\tmy\t": "profile -- sha512sum my\\ results.json ",
    }
    # Ctrl-T notes the line, and Ctrl-U clears it.
    (tmp_path / "rc").write_text(
        "source <(peakmark completion bash)\n"
        r"""bind -x '"\C-t": printf "%s\n" "$READLINE_LINE" >> lines'; PS1=ready"""
    )
    env = installed.env | {"PATH": f"{installed.prefix}/bin:/usr/bin:/bin", "HOME": str(tmp_path)}
    env |= {"INPUTRC": "/dev/null", "TERM": "dumb"}
    master, terminal = pty.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    command = ["bash", "--rcfile", "rc", "-i"]
    with subprocess.Popen(
        command, cwd=tmp_path, env=env, start_new_session=True, **streams
    ) as bash:

        def wait_for(condition):
            seen = b""
            for _ in range(1200):
                if condition(seen):
                    return
                if select.select([master], [], [], 0.1)[0]:
                    seen += os.read(master, 4096)
            pytest.fail(f"bash did not get there. It printed {seen}")

        lines = tmp_path / "lines"
        lines.touch()
        try:
            for count, keys in enumerate(typed_and_completed):
                # Between prompts the terminal is not raw, and would take Ctrl-U for itself.
                wait_for(lambda seen: b"ready" in seen)
                os.write(master, f"\x15peakmark {keys}\x14".encode())
                wait_for(lambda seen, count=count: lines.read_text().count("\n") > count)
                os.write(master, b"\x01#\n")
        finally:
            bash.kill()
            os.close(master)
            os.close(terminal)

    assert lines.read_text().splitlines() == [f"peakmark {c}" for c in typed_and_completed.values()]
