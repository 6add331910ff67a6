"""The shapes in the report JSON that the charts read. bench/report writes it."""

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
