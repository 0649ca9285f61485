"""Addresses within the page, which lead from a figure to the conversations behind it."""

from collections.abc import Iterable, Sequence
from urllib.parse import urlencode

from stakes.metrics import Metric
from stakes.report.findings import RunRemark
from stakes.report.html import evidence
from stakes.report.lineup import Section
from stakes.text import Text, say
from stakes.views import Finding, Value


def conversations(
    section: Section,
    models: str | Iterable[str] = (),
    metric: Metric | None = None,
    **columns: str | Iterable[str],
) -> str:
    """Those that a figure counts, or that have one of the values of each column, such as `id`."""
    filters = {f"is:{name}": values for name, values in columns.items()}
    figure = figure_name(metric) or ()
    return _address("conversations", section, model=models, figure=figure, **filters)


def conversation(
    section: Section, item: str, models: str | Iterable[str] = (), repeat: int = 0
) -> str:
    """One item's, side by side unless just one model is named."""
    return _address(
        "conversation", section, id=item, model=models, repeat=str(repeat) if repeat else ()
    )


def grid(section: Section) -> str:
    return _address("grid", section)


def drawn(section: Section, model: str, value: Value | None, /, *labels: Text, **where: str) -> str:
    """For a bar, a point or a cell. One that is no metric narrows by any label that is a value."""
    if where:
        return conversations(section, model, None, **where)
    if metric := value and evidence.drawn_from(section.runs[model], value, labels):
        return conversations(section, model, metric)
    return _address("conversations", section, model=model, about=filter(None, map(say, labels)))


def finding(remark: RunRemark) -> str:
    section, run = remark.section, remark.section.runs.get(remark.names[0])
    own = (view for view in run.summary.views if isinstance(view, Finding)) if run else ()
    view = next((each for each in own if each.text == remark.text), None)
    return found(section, remark.names, view) if view else grid(section)  # a ranking has no view


def found(section: Section, models: Sequence[str], view: Finding) -> str:
    if view.labels:
        return conversations(section, models, label=view.labels)
    run = section.runs[models[0]]
    named = (m for m in run.summary.metrics if m.id == view.metric and not m.slice and m.n)
    metric = next(named, None) or evidence.quoted_in(run, view.text)
    return conversations(section, models, metric)


def figure_name(metric: Metric | None) -> str:
    if metric is None:
        return ""
    return " ".join([metric.id, *(f"{key}={value}" for key, value in sorted(metric.slice.items()))])


def _address(view: str, section: Section, /, **parts: str | Iterable[str]) -> str:
    given = {name: [part] if isinstance(part, str) else part for name, part in parts.items()}
    pairs = [(name, value) for name, values in given.items() for value in values]
    return f"#{view}?{urlencode([('suite', section.suite), *pairs], safe=':/')}"
