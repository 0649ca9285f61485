"""Addresses within the page, which lead from a figure to the conversations behind it."""

from collections.abc import Iterable
from urllib.parse import urlencode

from stakes.metrics import Metric
from stakes.report.lineup import Section


def conversations(
    section: Section,
    models: str | Iterable[str] = (),
    metric: Metric | None = None,
    **columns: str | Iterable[str],
) -> str:
    """Those that a figure counts, or that have one of the values of each column, such as `id`."""
    filters = {f"is:{name}": values for name, values in columns.items()}
    return _address("conversations", section, model=models, figure=figure_name(metric), **filters)


def conversation(
    section: Section, item: str, models: str | Iterable[str] = (), repeat: int = 0
) -> str:
    """One item's, side by side unless just one model is named."""
    return _address("conversation", section, id=item, model=models, repeat=str(repeat or ""))


def grid(section: Section) -> str:
    return _address("grid", section)


def figure_name(metric: Metric | None) -> str:
    if metric is None:
        return ""
    return " ".join([metric.id, *(f"{key}={value}" for key, value in sorted(metric.slice.items()))])


def _address(view: str, section: Section, /, **parts: str | Iterable[str]) -> str:
    given = {name: [part] if isinstance(part, str) else part for name, part in parts.items()}
    pairs = [(name, value) for name, values in given.items() for value in values if value]
    return f"#{view}?{urlencode([('suite', section.first.manifest.suite.name), *pairs], safe=':/')}"
