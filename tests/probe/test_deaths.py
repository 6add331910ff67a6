"""However a program ends, and whatever it does to the record, the profile is readable and true."""

import os
import random
import subprocess

import pytest

MIB = 1 << 20


def heap_sites(case):
    return [site for site in case["peak_sites"] if site["memory"] == "heap"]


def test_a_kill_at_200_random_moments_leaves_a_profile(program, profile):
    threads, most_block_bytes, slots = 4, 4000, 4096
    chance = random.Random(1)
    for _ in range(200):
        microseconds = int(2 ** chance.uniform(4, 14))

        case = profile([program("storm.c"), microseconds])

        assert (case["signal"], case["warnings"]) == ("SIGKILL", []), microseconds
        peak = case["metrics"]["peak_heap_bytes"]
        assert peak < (slots + 8) * most_block_bytes
        # A site with no frames would take whatever the others leave of the peak.
        named = sum(site["bytes"] for site in heap_sites(case) if site["frames"])
        assert abs(named - peak) <= threads * most_block_bytes


@pytest.mark.parametrize("ending", ["raise 9", "raise 11", "raise 6", "leave 5"])
def test_every_death_gives_the_profile_of_a_clean_exit(ending, actor, profile):
    def essence(case):
        sites = [(site["bytes"], site["blame"]["function"]) for site in heap_sites(case)]
        return sites, [case["metrics"][name] for name in ("peak_heap_bytes", "leaked_bytes")]

    script = "hold 20 reserve 7 drop 1"
    clean = profile(actor(script))

    died = profile(actor(f"{script} {ending}"))

    assert essence(died) == essence(clean)
    assert essence(clean) == ([(20 * MIB, "hold"), (7 * MIB, "reserve")], [27 * MIB, 20 * MIB])
    assert died["metrics"]["peak_rss_bytes"] == pytest.approx(
        clean["metrics"]["peak_rss_bytes"], abs=MIB
    )


@pytest.mark.parametrize("offset", [0, 8, 200, 320])
def test_a_record_that_the_program_wrote_over_is_not_believed(offset, actor, profile):
    case = profile(actor(f"hold 5 scribble {offset}"))

    assert (case["status"], case["metrics"]["peak_heap_bytes"]) == ("ok", None)
    assert "wrote over the probe's record" in case["warnings"][0]


def assert_truncated_but_exact(case):
    assert case["status"] == "ok"
    assert any("truncated" in warning for warning in case["warnings"])
    assert case["metrics"]["peak_heap_bytes"] == MIB + 100 * 2**13
    named = sum(site["bytes"] for site in heap_sites(case) if site["frames"])
    [unnamed] = [site["bytes"] for site in heap_sites(case) if not site["frames"]]
    assert (named > MIB, named + unnamed) == (True, MIB + 100 * 2**13)


def test_a_file_size_limit_truncates_the_profile(actor, profile):
    limited = ["sh", "-c", 'ulimit -f 128; exec "$@"', "sh", *actor("hold 1 branch 13")]

    assert_truncated_but_exact(profile(limited))


def test_a_full_disk_truncates_the_profile(actor, peakmark_binary, show_cases, tmp_path):
    (tmp_path / "small").mkdir()
    private = ["unshare", "--mount", "--map-root-user", "sh", "-c"]
    mount = "mount -t tmpfs -o size=128k none small"
    tried = subprocess.run([*private, mount], cwd=tmp_path, capture_output=True, check=False)
    if tried.returncode != 0:
        pytest.skip(f"cannot mount a small disk here: {tried.stderr.decode().strip()}")
    # The disk of the results is spared, so the records go to the temporary folder, which fills up.
    (tmp_path / "results").mkdir()
    command = [peakmark_binary, "profile", "-o", "results/out.json", "--"]
    line = f"""{mount} && mount -t tmpfs -o size=32m none results &&
        TMPDIR=small "$@" && cp results/out.json ."""

    subprocess.run(
        [*private, line, "sh", *command, *actor("hold 1 branch 13")], cwd=tmp_path, check=True
    )

    assert_truncated_but_exact(show_cases("out.json")[0])


def test_records_are_private_and_removed(profile, tmp_path):
    (tmp_path / "temporary").mkdir()
    modes = 'stat -c %a "$TMPDIR"/* .out.json.* .out.json.*/$$-*'

    case = profile(
        ["sh", "-c", modes], env=os.environ | {"TMPDIR": str(tmp_path / "temporary")}, umask=0
    )

    assert case["ran"].stdout.split() == ["700", "700", "600"]
    assert list((tmp_path / "temporary").iterdir()) == list(tmp_path.glob(".out.json*")) == []


def test_the_probe_and_the_launcher_need_libc_alone(build_dir):
    for part in ("libpeakmark-probe.so", "libpeakmark-guard.so", "libpeakmark-cuda.so", "launcher"):
        headers = subprocess.check_output(
            ["readelf", "--dynamic", build_dir / "libexec/peakmark" / part], text=True
        )
        needed = [line.split("[")[1] for line in headers.splitlines() if "(NEEDED)" in line]
        assert [name for name in needed if not name.startswith("ld-linux")] == ["libc.so.6]"]
