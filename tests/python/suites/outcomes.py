"""Marked tests that end in each way. test_pytest_plugin.py says what must be reported."""

import os
import signal
import unittest
import warnings
from pathlib import Path
from unittest import mock

import pytest

limited = pytest.mark.peakmark(limit="8MiB")
events = []


@pytest.fixture(scope="class")
def for_the_class():
    events.append("set up")
    yield
    events.append("torn down")


@pytest.fixture
def database():
    raise RuntimeError("no database")


class TestMixed:
    def test_unmarked_first(self, for_the_class, tmp_path):
        (tmp_path / "kept").touch()

    @limited
    @pytest.mark.parametrize("text", ["é"], ids=["a::b"])
    def test_own_process_has_options_and_fixtures(self, for_the_class, request, text):
        assert (events, text) == (["set up"], "é")
        assert request.config.getoption("flavour") == "lemon"
        events.append("in the child")
        print("printed by the test")
        warnings.warn("warned by the test", DeprecationWarning, stacklevel=1)


def test_unmarked_after_a_class():
    assert events == ["set up", "torn down"]


@limited
def test_assertion():
    found = [1, 2]
    assert found == [1, 3]


@limited
def test_skip():
    pytest.skip("not today")


@limited
@pytest.mark.xfail(strict=True)
def test_expected_to_be_over():
    bytearray(20 << 20)


@limited
def test_killed():
    os.kill(os.getpid(), signal.SIGKILL)


@limited
def test_broken_fixture(database):
    pass


@pytest.mark.peakmark("1,5GiB")
def test_bad_limit():
    pass


@pytest.mark.peakmark(limt="1GiB")
def test_misspelt_limit():
    pass


@pytest.mark.peakmark(limit=0)
def test_zero_limit():
    pass


@pytest.mark.peakmark(limit="off")
@pytest.mark.parametrize("size", [pytest.param(20 << 20, marks=limited, id="own")])
def test_limit_of_a_parameter(size):
    bytearray(size)


@pytest.mark.peakmark(limit="1GiB")
class Generous:
    def test_limit_of_a_subclass(self):
        bytearray(20 << 20)


@limited
class TestFrugal(Generous):
    pass


@limited
@pytest.mark.xfail(raises=KeyError)
def test_expected_to_fail_otherwise():
    bytearray(20 << 20)


def test_marked_too_late(request):
    request.applymarker(limited)


@pytest.fixture
def mocks():
    with mock.patch("socket.socket") as socket, mock.patch("builtins.open") as opened:
        yield socket, opened


@limited
def test_mocks_see_nothing_of_the_plugin(mocks):
    assert not any(one.called for one in mocks)


@limited
@pytest.mark.xfail
def test_unmeasured():
    launcher = Path(f"/proc/{os.getppid()}/stat").read_text()
    os.kill(int(launcher.rpartition(")")[2].split()[1]), signal.SIGKILL)


@limited
def test_over_and_wrong():
    bytearray(20 << 20)
    assert 1 == 2


@limited
class TestCase(unittest.TestCase):
    def test_in_a_test_case(self):
        bytearray(20 << 20)


@limited
@pytest.mark.parametrize("name", [f"pid {os.getpid()}"])
def test_with_an_id_that_varies(name):
    pass
