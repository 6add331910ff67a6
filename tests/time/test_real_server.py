"""A real server under load, on loopback."""

import http.client
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from sizes_in_time import function


@pytest.mark.full
@pytest.mark.parametrize(("mode", "suspects"), [("leak", ["remember"]), ("sound", [])])
def test_only_the_leak_is_a_suspect(peakmark_binary, show, tmp_path, mode, suspects):
    server = [sys.executable, Path(__file__).parent / "programs/server.py", mode]
    command = [peakmark_binary, "profile", "-o", tmp_path / "s.json", "--", *server]
    chance = random.Random(1)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as job:
        try:
            port = int(job.stdout.readline())
            end = time.monotonic() + 20
            while time.monotonic() < end:
                connection = http.client.HTTPConnection("127.0.0.1", port)
                connection.request("GET", f"/page/{chance.randrange(1000, 2000)}")
                connection.getresponse().read()
            running = show("s.json")
        finally:
            job.send_signal(signal.SIGINT)

    for case in running, show("s.json"):
        assert [function(site) for site in case["growing_sites"]] == suspects
