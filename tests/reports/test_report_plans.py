"""The chart of planned against measured device memory."""

from made_up_results import MIB, case


def planned_case(n, planned, measured):
    made = case("tensor", [MIB], {"backend": "opencl", "n": n})
    made["samples"][0]["counters"]["planned_device_bytes"] = planned
    made["samples"][0]["metrics"]["peak_device_bytes"] = measured
    return made


def plan_texts(page):
    sections = [one for one in page.iter("section") if "planned" in one.find("h3").text]
    return [" ".join(text.split()) for one in sections for text in one.itertext() if text.strip()]


def test_plans_are_drawn_beside_peaks_and_one_byte_over_is_told(page_of):
    texts = plan_texts(
        page_of(
            [
                planned_case(1, 5 * MIB, 3 * MIB),
                planned_case(2, 7 * MIB, 7 * MIB + 1),
                planned_case(3, 9 * MIB, None),
                planned_case(4, 0, 0),
            ]
        )
    )

    assert "The peak is above the plan in 1 of 2 measured cases." in texts
    for words in ("planned", "measured", "tensor n=1", "5.0 MiB", "3.0 MiB", "not measured"):
        assert words in texts
    assert "tensor n=4" not in texts


def test_a_long_sweep_keeps_the_case_that_passed_its_plan(page_of):
    cases = [planned_case(n, n * MIB, n * MIB + (n == 1)) for n in range(1, 41)]

    texts = plan_texts(page_of(cases))

    assert "tensor n=1" in texts and "tensor n=40" in texts and "tensor n=2" not in texts
    assert any("Shows 32 of 40 cases" in text for text in texts)


def test_cases_without_a_plan_get_no_such_chart(page_of):
    assert plan_texts(page_of([case("job", [MIB], {"n": n}) for n in (1, 2)])) == []
