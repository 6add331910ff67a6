"""A prediction's page in a real browser."""

import copy
import json
from pathlib import Path

import pytest
from reading import ODD_NAMES, assert_suits_every_screen, chart_words, rows_in, text_of

SAVED = Path(__file__).parents[1] / "predict/prediction-v1.json"


@pytest.fixture
def page_of_changed(open_report, tmp_path):
    """The page of the saved prediction after a change to its list, and without its runs."""

    def draw(change):
        saved = json.loads(SAVED.read_text()) | {"cases": []}
        change(saved["forecast"]["predictions"])
        (tmp_path / "changed.json").write_text(json.dumps(saved))
        return open_report("changed.json")

    return draw


def test_a_prediction_has_its_verdict_band_budget_and_sites(peakmark, open_report, visit):
    flags = ["--at", "n=12288", "--budget", "256MiB", "--budget-for", "heap", "-o", "p.json"]
    predicted = peakmark("predict", SAVED, *flags)
    assert predicted.returncode == 1, predicted.stderr

    page = open_report("p.json")

    prediction = page.locator("article.prediction")
    verdict = predicted.stdout.splitlines()[0]
    assert verdict.startswith(
        "shapes at n=12288 exceeds 256.0 MiB of heap memory: it needs about 576 MiB ("
    )
    assert text_of(prediction.locator(".headline")) == f"{verdict}."
    band, sites = map(chart_words, prediction.locator(".chart").first.locator("figure").all())
    assert {"measured", "low to high", "576.1 MiB", "budget, 256.0 MiB"} <= set(band)
    assert {"distances (shapes.cpp:34)", "largest run", "100%"} <= set(sites)
    assert "grows as 4 n^2 and takes over at n = 2,048" in text_of(prediction)
    assumptions = prediction.locator(".assumptions li").all_inner_texts()
    assert {line in predicted.stdout for line in assumptions} == {True}
    assert len(rows_in(page.locator(".cases"))) == 5
    assert_suits_every_screen(visit)


def test_names_stay_text(page_of_changed):
    name, axis, function = ODD_NAMES[0], ODD_NAMES[1], "$y_1$"

    def rename(predictions):
        predictions[0] |= {"name": name, "at": {axis: "12288"}}
        predictions[0]["axis"]["name"] = axis
        predictions[0]["metrics"]["peak_heap_bytes"]["sites"][0]["owner"]["function"] = function

    page = page_of_changed(rename)

    assert text_of(page.locator(".headline").first).startswith(f"{name} at {axis}=12288 ")
    assert {f"{axis} (log scale)", f"{function} (shapes.cpp:34)"} <= set(chart_words(page))


def test_what_is_unknown_gets_its_reason_and_no_figure(page_of_changed):
    def add_unknown(predictions):
        predictions[0] |= {"verdict": None, "budget": None}
        predictions.append(copy.deepcopy(predictions[0]) | {"name": "lawless"})
        predictions[0]["host"] = {"estimate": 576 << 20, "low": 570 << 20, "high": 580 << 20}
        for metric in predictions[1]["metrics"].values():
            metric |= dict.fromkeys(("estimate", "low", "high"))
            metric |= {"unknown_reason": "No law fits.", "curve": [], "sites": []}

    page = page_of_changed(add_unknown)

    headline = text_of(page.locator(".headline").first)
    assert headline.startswith(
        "The largest of 2 predictions: shapes at n=12288 needs about 576 MiB"
    )
    assert headline.endswith("The runs cannot tell for 1 of them.")
    unknown = page.locator(".setting").last
    assert text_of(unknown) == "The runs cannot tell what lawless at n=12288 needs."
    unknown.locator("summary").click()
    assert rows_in(unknown)[0] == "heap unknown No law fits."
    assert "measured" in chart_words(unknown)
    assert "estimate" not in chart_words(unknown)


def test_the_headline_never_gives_a_part_for_the_whole(page_of_changed):
    def change(predictions):
        predictions[0] |= {"verdict": None, "budget": None}
        lawless = copy.deepcopy(predictions[0]) | {"name": "lawless", "scheduler_mem": None}
        lawless["metrics"]["peak_mapped_bytes"] |= {"estimate": 4096, "low": 4096, "high": 4096}
        lawless["metrics"]["peak_heap_bytes"] |= dict.fromkeys(("estimate", "low", "high"))
        predictions[0]["host"] = {"estimate": 4 << 30, "low": 3 << 30, "high": 5 << 30}
        predictions.append(lawless)

    workers, lawless = page_of_changed(change).locator(".setting > summary").all()

    assert text_of(workers).startswith("shapes at n=12288 needs about 4.0 GiB (3.0 to 5.0);")
    assert text_of(lawless) == "The runs cannot tell what lawless at n=12288 needs."
