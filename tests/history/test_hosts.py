"""Which series a night joins when no --machine is given."""

import pytest
from made_up_nights import as_first_release


@pytest.fixture
def night_on(nights, elsewhere):
    def run(host, mebibytes, *flags, **facts):
        return nights.code(*flags, a=mebibytes * 1024, options=elsewhere(host=host, **facts))

    return run


@pytest.fixture
def first_release(nights, night_on):
    """Stores each (host, size) as 0.1.0 did: in a series of the host's name."""

    def store(*hosts_and_sizes):
        for host, size in hosts_and_sizes:
            night_on(host, size, "--machine", host)
        as_first_release(nights.history)

    return store


@pytest.fixture
def lengths(tracks):
    return lambda *flags: {t["machine"]: len(t["nights"]) for t in tracks("history", *flags)}


def test_hosted_runners_form_one_series_whatever_their_system(night_on, lengths):
    sizes = [5, 5, 50, 50]

    codes = [night_on(f"runner-{n}", size, kernel=n) for n, size in enumerate(sizes)]

    assert codes == [0, 0, 1, 1]
    assert night_on("runner-2", 50) == 1
    assert lengths() == {"runner-0": 5}


def test_shards_on_hosted_runners_form_one_night(night_on, tracks):
    codes = [
        night_on(f"runner-{n}", 5 + 45 * (n > 1), "--shard", f"{n % 2 + 1}/2") for n in range(4)
    ]

    assert codes == [0, 0, 1, 0]
    assert [night["complete"] for night in tracks("history")[0]["nights"]] == [True, True]


def test_a_folder_for_each_hosted_night_becomes_one_series(first_release, night_on, lengths):
    first_release(("c", 5), ("a", 5), ("b", 50))
    assert lengths() == {"a": 1, "b": 1, "c": 1}

    assert [night_on("d", 50), night_on("b", 50), night_on("e", 5)] == [1, 1, 0]

    assert lengths() == lengths("--machine", "b") == {"c": 6}


def test_machines_that_ran_side_by_side_stay_apart(first_release, night_on, lengths):
    first_release(("small", 5), ("large", 50), ("small", 5), ("large", 50))

    assert [night_on("runner-1", 80), night_on("runner-2", 90)] == [0, 1]
    assert [night_on("large", 50), night_on("small", 5), night_on("small", 50)] == [0, 0, 1]

    assert lengths() == {"small": 4, "large": 3, "runner-1": 2}


def test_a_renamed_host_carries_on(first_release, night_on):
    first_release(("old", 5), ("old", 5))

    assert [night_on("new", 50), night_on("new", 50)] == [1, 1]


@pytest.mark.parametrize("is_old", [False, True])
def test_a_named_series_takes_only_the_nights_that_name_it(nights, night_on, lengths, is_old):
    assert night_on("runner-1", 5, "--machine", "pool") == 0
    if is_old:
        as_first_release(nights.history)

    assert night_on("laptop", 50) == 0
    assert night_on("runner-2", 50, "--machine", "pool") == 1
    assert lengths() == {"pool": 2, "laptop": 1}


def test_a_second_machine_is_told_how_to_get_its_own_series(nights, night_on, elsewhere):
    night_on("small", 5)

    joined = nights.run(a=50_000, options=elsewhere(host="large"))

    assert (joined.returncode, "give --machine" in joined.stdout) == (1, True)
    assert [night_on("large", 50, "--machine", "large"), night_on("large", 50)] == [0, 0]
