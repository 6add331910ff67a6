"""Budgets end a job in an orderly way, and say what it needed."""

import pytest

MIB = 1 << 20


@pytest.mark.parametrize("allocator", ["glibc", "jemalloc", "mimalloc", "tcmalloc"])
def test_a_refusal_names_the_request_and_who_held_memory(allocator, actor, profile):
    flags = ("--limit-heap", "50MiB", "--allocator", allocator)

    case = profile(actor("hold 30 reserve 5 quarter 20"), *flags)

    assert (case["status"], case["exit_code"], case["ran"].returncode) == ("over_budget", 3, 3)
    [failure] = case["failed_allocations"]
    assert (failure["bytes"], failure["blame"]["function"]) == (20 * MIB, "hold_quarter")
    assert failure["needed_bytes"] == failure["live_bytes"] + 20 * MIB
    holders = [(holder["bytes"], holder["blame"]["function"]) for holder in failure["holders"]]
    assert holders[:2] == [(30 * MIB, "hold"), (5 * MIB, "reserve")]


@pytest.mark.parametrize(("limit", "status"), [(50 * MIB, "ok"), (50 * MIB - 1, "over_budget")])
def test_the_heap_limit_is_exact_and_realloc_needs_only_its_growth(limit, status, actor, profile):
    case = profile(actor("reserve 10 reserve 30 regrow 40"), "--limit-heap", limit)

    assert case["status"] == status


def test_a_program_that_survives_a_refusal_is_still_over_budget(actor, profile):
    case = profile(actor("try 80 hold 10"), "--limit-heap", "50MiB")

    assert (case["status"], case["exit_code"]) == ("over_budget", 0)
    assert case["metrics"]["peak_heap_bytes"] == 10 * MIB


def test_the_rss_limit_ends_the_program_and_keeps_its_profile(actor, profile):
    case = profile(actor("reserve 500 hold 100 sleep 200000"), "--limit-rss", "60MiB")

    assert (case["status"], case["signal"]) == ("over_budget", "SIGKILL")
    assert [site["blame"]["function"] for site in case["peak_sites"]] == ["reserve", "hold"]


def test_the_rss_limit_holds_for_the_tree_together(actor, profile):
    child = "fork 2 hold 30 sleep 200000"

    case = profile(actor(f"{child} {child} {child} wait 3"), "--limit-rss", "75MiB")

    assert case["status"] == "over_budget"
    assert case["metrics"]["peak_rss_bytes"] < 40 * MIB


def test_pages_that_children_share_count_once(actor, profile):
    child = "fork 1 sleep 300"

    case = profile(actor(f"hold 40 {child} {child} {child} wait 3"), "--limit-rss", "75MiB")

    assert case["status"] == "ok"
    assert case["metrics"]["peak_tree_pss_bytes"] < 50 * MIB


def test_a_spike_between_samples_is_over_budget_too(actor, profile):
    assert profile(actor("hold 4"), "--limit-rss", "3MiB")["status"] == "over_budget"
