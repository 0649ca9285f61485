"""Numbers as a reader sees them, the same in the terminal and on the page."""

import math
from collections.abc import Iterable, Iterator

from stakes.metrics import Metric, Style
from stakes.text import Text, phrase

UNDEFINED = "n/a"


def dollars(amount: float) -> str:
    places = (
        2 if abs(amount) >= 1 or not amount else min(8, 2 - math.floor(math.log10(abs(amount))))
    )
    return f"{'-' if amount < 0 else ''}${abs(amount):,.{places}f}"


def figure(value: float | None, style: Style) -> str:
    if value is None:
        return UNDEFINED
    if style == "dollars":
        return dollars(value)
    if style == "seconds":
        return f"{value * 1000:z.3g} ms" if abs(value) < 0.9995 else f"{value:,.2f} s"
    if style == "rate":
        return f"{value:z.1%}"
    return f"{value:z,.{0 if abs(value) >= 100 else 3 if style == 'score' else 2}f}"


def interval(metric: Metric) -> str:
    """Empty where there is none. An end that the sample cannot bound is a question mark."""
    if metric.low is None and metric.high is None:
        return ""
    low, high = ends((metric.low, metric.high), metric.style)
    return f"[{low}, {high}]".replace(UNDEFINED, "?")


def marked_interval(metric: Metric) -> str:
    """For a terminal, where ~ marks a rough one."""
    return f"{interval(metric)} ~" if metric.rough else interval(metric)


def with_doubt(metric: Metric) -> str:
    found = f"{figure(metric.value, metric.style)} {interval(metric)}".strip()
    return f"{found}, n = {metric.n:,}"


def ends(values: Iterable[float | None], style: Style) -> list[str]:
    return [figure(value, style) for value in values]


def qualifiers(metric: Metric) -> Iterator[Text]:
    """What else the figure could be, or was."""
    if metric.unscored_range:
        low, high = ends(metric.unscored_range, metric.style)
        yield phrase("{low} to {high} with the missing replies", low=low, high=high)
    if metric.unsettled_range:
        low, high = ends(metric.unsettled_range, metric.style)
        yield phrase("{low} to {high} once settled", low=low, high=high)
    if metric.uncorrected:
        graded = figure(metric.uncorrected.value, metric.style)
        yield phrase("{graded} before correction", graded=graded)


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def amount(size: float | None, style: Style, *, signed: bool = False) -> Text:
    """The size of a difference. That of two rates is in points."""
    number = _signed(size, style) if signed else figure(size, style).removesuffix("%")
    is_points = style == "rate" and size is not None
    return phrase("{number} points", number=number) if is_points else number


def change(value: float | None, low: float | None, high: float | None, style: Style) -> Text:
    """A signed difference with its interval."""
    size = amount(value, style, signed=True)
    if low is None or high is None:
        return size
    return phrase(
        "{size} [{low}, {high}]", size=size, low=_signed(low, style), high=_signed(high, style)
    )


def _signed(number: float | None, style: Style) -> str:
    digits = figure(number, style).removesuffix("%")
    return f"+{digits}" if number and number > 0 and digits.strip("$0. ms") else digits
