import ctypes
import signal

import pytest

HARMLESS = {"CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "WINCH"}


def test_each_signal_that_kills_has_glibcs_name(peakmark, show_cases):
    abbreviation_of = getattr(ctypes.CDLL(None), "sigabbrev_np", None)
    if abbreviation_of is None:
        pytest.skip("needs glibc 2.32 or later")
    abbreviation_of.restype = ctypes.c_char_p
    names = {n: abbreviation_of(n).decode() for n in range(1, signal.SIGSYS + 1)}
    fatal = {str(n): f"SIG{name}" for n, name in names.items() if name not in HARMLESS}
    flags = ["--repeats=1", "--single-pass", "-p", f"n={','.join(fatal)}", "-o", "out.json"]

    peakmark(
        "run", *flags, "--", "env", "--default-signal", "sh", "-c", "ulimit -c 0; kill -{n} $$"
    )

    assert {case["params"]["n"]: case["signal"] for case in show_cases("out.json")} == fatal
