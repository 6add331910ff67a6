"""The shapes in the report JSON that the charts read. bench/present/page writes it."""

from typing import TypedDict


class Figure(TypedDict):
    """A metric over the repeats of a case."""

    median: float
    low: float
    high: float


class Point(TypedDict):
    status: str
    figures: dict[str, Figure | None]


class Place(TypedDict):
    label: str
    number: float | None


class Series(TypedDict):
    label: str
    points: list[Point | None]  # One for each place; None where there is no case.


class Chart(TypedDict):
    title: str
    axis: str
    places: list[Place]
    series: list[Series]
    folded: list[str]
    kind: str
    series_axis: str


class Span(TypedDict):
    name: str
    start: float
    end: float


class Profile(TypedDict):
    timeline: list[dict[str, float | None]]
    phases: list[Span]
    metrics: dict[str, float | None]
    limits: dict[str, float | None]
    process_count: int


class ComparedRow(TypedDict):
    figure: str
    metric: str
    base: Figure | None
    new: Figure | None
    base_repeats: list[float]
    new_repeats: list[float]


class Night(TypedDict):
    date: str
    commit: str


class Change(TypedDict):
    """Its positions count nights from the start of the history."""

    last_before: int
    first_after: int
    before: float
    after: float
    growth: str
    commits: str
    is_open_rise: bool


class NightlySeries(TypedDict):
    metric: str
    values: list[float | None]
    baseline: float | None
    changes: list[Change]


class PredictedSite(TypedDict):
    name: str
    curve: list[float]


class PredictedMetric(TypedDict):
    bytes: dict[str, float] | None  # Its estimate, low and high.
    budget_bytes: float  # 0 for none.
    points: list[dict[str, float]]
    curve: list[dict[str, float]]
    sites: list[PredictedSite]


class Prediction(TypedDict):
    axis: str
    is_axis_in_bytes: bool
    target_size: float
    largest_measured_size: float
