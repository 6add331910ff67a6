"""No secret reaches a file. Each one here has "made-up" in it."""

import json
import os
import re
import shlex
import sys

import pytest

ONCE = ("--repeats", "1", "--single-pass")
FORMATS = ("csv", "otava", "gbench", "bencher", "github-action", "perfetto", "heaptrack", "folded")


def leaks(folder):
    files = [file for file in folder.rglob("*") if file.is_file()]
    assert files
    return [
        leak for file in files for leak in re.findall(rb".{,30}made-up.{,20}", file.read_bytes())
    ]


def test_no_output_of_a_job_holds_its_secrets(peakmark, holder, tmp_path):
    (tmp_path / "job").write_text(
        '#!/bin/sh\n/bin/echo -H "Authorization: Bearer $API_TOKEN" made-up-by-the-script\n'
        f'{holder} $SIZE\necho "$DB_LOGIN $API_TOKEN $N $HOME ${{1#*=}}"; exit $FAIL\n'.replace(
            "script\n", "script >/dev/null\n"
        )
    )
    (tmp_path / "job").chmod(0o755)
    (tmp_path / "suite.toml").write_text(
        '[[benchmark]]\ncommand = ["./job", "--password=made-up-1", "{url}"]\n'
        'setup = "true --api-key made-up-2"\nparams = { url = "postgres://me:made-up-3@db/shop" }\n'
        'env = { DB_LOGIN = "made-up-4", N = "20", HOME = "/home/someone" }\n'
    )
    out = tmp_path / "out"
    out.mkdir()

    def measure(*args, size, fail):
        env = os.environ | {"API_TOKEN": "made-up-5", "SIZE": str(size), "FAIL": str(fail)}
        ran = peakmark(*args, "suite.toml", "--stacks", *ONCE, env=env)
        (out / f"{args[0]}-{fail}.log").write_text(ran.stdout + ran.stderr)
        return ran.returncode

    assert measure("run", "-o", "out/old.json", size=1000, fail=0) == 0
    outputs = ("-o", "out/new.json", "--markdown", "out/comment.md", "--junit", "out/junit.xml")
    assert measure("run", "--baseline", "out/old.json", *outputs, size=9000000, fail=1) == 1
    assert (
        measure("nightly", "--history", "out/nights", "-o", "out/night.html", size=9, fail=1) == 1
    )
    for name in FORMATS:
        assert (
            peakmark("export", "out/old.json", "--format", name, "-o", out / name).returncode == 0
        )

    assert leaks(out) == []
    [case] = json.loads((out / "new.json").read_text())["cases"]
    assert case["params"] == [{"name": "url", "value": "postgres://me:<masked:password>@db/shop"}]
    assert case["output_tail"] == (
        "<masked:DB_LOGIN> <masked:Authorization> 20 /home/someone <masked:password>\n"
    )


def test_the_environment_s_secrets_leave_the_output_and_its_settings_rename_nothing(run):
    variables = {
        "DATABASE_URL": "postgres://me:made-up-1@db/shop",
        "DB_PASSWORD": "hunter2",
        "CACHE_KEY": "analytics_prod",
    }
    job = ("-p", "db=analytics_prod", "--", "sh", "-c", "cat said; exit 1", "{db}")
    setup = ("--setup", 'echo "$DATABASE_URL" | cut -d: -f3 >said; echo "$DB_PASSWORD" >>said')

    [case], _ = run(*setup, *job, env=os.environ | variables, exit_code=1)

    assert case["output_tail"] == "<masked:password>@db/shop\n<masked:DB_PASSWORD>\n"
    assert case["params"] == {"db": "analytics_prod"}


def test_one_benchmark_s_credential_is_masked_in_another(run, tmp_path):
    (tmp_path / "suite.toml").write_text(
        '[[benchmark]]\ncommand = ["true"]\nenv = { DB_SECRET = "made-up-1" }\n'
        '[[benchmark]]\ncommand = ["echo", "made-up-1"]\n'
    )

    [_, other], _ = run("suite.toml", *ONCE)

    assert other["command"] == ["echo", "<masked:DB_SECRET>"]


def test_a_child_is_known_by_its_program_and_script(run, tmp_path):
    (tmp_path / "work.py").touch()
    line = f"{sys.executable} -u work.py one; {sys.executable} -c pass two; /bin/echo three; true"

    [case], _ = run(*ONCE, "--", "sh", "-c", line)

    assert [process["command"] for process in case["processes"]] == [
        ["sh", "-c", line],
        [sys.executable, "work.py"],
        [sys.executable],
        ["/bin/echo"],
    ]


@pytest.mark.parametrize("flag", ["token={}", "login={}", "url=https://host/?api_key={}&page=2"])
def test_cases_stay_apart_and_in_their_series_when_secrets_change(peakmark, holder, tmp_path, flag):
    name, value = flag.split("=", 1)
    script = f'case "$1" in *large*) exec {holder} $LARGE;; esac'

    def measure(rotation, *flags, large):
        values = ",".join(value.format(f"made-up-{word}-{rotation}") for word in ("small", "large"))
        word = f"--password={{{name}}}" if name == "login" else f"{{{name}}}"
        job = ("-p", f"{name}={values}", "--", "sh", "-c", script, "sh", word)
        return peakmark("run", *flags, *job, env=os.environ | {"LARGE": str(large)}).returncode

    assert measure(1, "-o", "old.json", large=9000000) == 0
    assert measure(2, "--baseline", "old.json", large=9000000) == 0
    assert measure(3, "--baseline", "old.json", "-o", "new.json", large=19000000) == 1

    compared = json.loads(peakmark("compare", "old.json", "new.json", "--json").stdout)
    assert [case["verdict"] for case in compared["cases"]] == ["unchanged", "regressed"]
    assert leaks(tmp_path) == []


def test_the_rerun_line_works_once_it_is_filled_in(peakmark, holder, tmp_path):
    script = f'test "$1" = --password=made-up-1 && exec {holder} $SIZE'.replace("=made-up-1", "=$P")
    job = ("--", "sh", "-c", script, "sh", "--password=made-up-1")
    small, large = (os.environ | {"P": "made-up-1", "SIZE": size} for size in ("9", "9000000"))
    peakmark("run", "-o", "old.json", *job, env=small)
    peakmark("run", "--baseline", "old.json", "--markdown", "comment.md", *job, env=large)

    lines = (tmp_path / "comment.md").read_text().splitlines()
    assert "# First fill in the secrets: <masked:password>" in lines
    [rerun] = [line for line in lines if line.startswith("peakmark run")]
    ran = peakmark(*shlex.split(rerun.replace("<masked:password>", "made-up-1"))[1:], env=large)
    assert "Failed: 1 regressed" in ran.stdout
    assert "now fails" not in ran.stdout


def test_a_shard_s_fingerprint_does_not_depend_on_a_secret(peakmark, tmp_path):
    def fingerprint(secret, size=1):
        (tmp_path / "suite.toml").write_text(
            f'[[benchmark]]\ncommand = ["true", "--password={secret}", "--size={size}"]\n'
            f'setup = "true --token {secret}"\nenv = {{ LOGIN = "{secret}-too" }}\n'
        )
        assert peakmark("run", "suite.toml", "--shard", "1/2", "-o", "out.json").returncode == 0
        return json.loads((tmp_path / "out.json").read_text())["shard"]["matrix"]

    assert fingerprint("made-up-1") == fingerprint("made-up-2") != fingerprint("made-up-1", size=2)


def test_the_start_of_a_long_output_holds_no_part_of_a_secret(run):
    printing = "print('password=' + 'q7' * 20, 'x' * 16360); exit(1)"

    [case], _ = run(*ONCE, "--", sys.executable, "-c", printing, exit_code=1)

    assert set(case["output_tail"]) == {"x", "\n"}
