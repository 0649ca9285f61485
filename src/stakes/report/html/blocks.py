"""A suite's stored views, gathered across its runs into the blocks of its chapter."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from stakes.report import tables
from stakes.report.html import charts, links, transcripts, vega
from stakes.report.html.marks import Mark
from stakes.report.lineup import Section
from stakes.text import phrase, say
from stakes.views import Axis, Bars, Flows, Grid, Likeness, Lines, Point, Points, Table, View

_DRAWERS: dict[type, Any] = {Lines: charts.lines, Bars: charts.bars, Points: charts.points}
_TABULATORS: dict[type, Any] = {Table: tables.table, Grid: tables.grid, Likeness: tables.likeness}


class Block(NamedTuple):
    kind: str  # drawing, flows, sheet or exhibits
    title: str
    note: str
    body: Any

    @property
    def is_single(self) -> bool:
        return self.kind == "drawing" and len(self.body.panels) == 1


def blocks(section: Section, looks: Mapping[str, Mark], language: str) -> Iterator[Block]:
    gathered: dict[tuple[type, str, str], dict[str, Any]] = {}
    costed = _against_cost(section)
    for name, run in section.runs.items():
        views: list[Any] = [*run.summary.views, *costed.get(name, ())]
        for view in filter(_has_content, views):
            if type(view) in _DRAWERS and not vega.can_draw():
                continue
            columns = str(getattr(view, "columns", ""))
            gathered.setdefault((type(view), say(view.title), columns), {})[name] = view
    made = [block(section, each, looks, language) for each in gathered.values()]
    # Single charts share rows, so they come before all that needs the page's whole width.
    order = {"drawing": 0, "flows": 1, "sheet": 1, "exhibits": 2}
    yield from sorted(made, key=lambda block: (not block.is_single, order[block.kind]))


def block(
    section: Section, views: Mapping[str, Any], looks: Mapping[str, Mark], language: str
) -> Block:
    """One view, as each of the runs has it."""
    first = next(iter(views.values()))
    kind, heading = type(first), (say(first.title, language), say(first.note, language))
    link = partial(links.drawn, section)
    if kind in _DRAWERS:
        return Block("drawing", *heading, _DRAWERS[kind](views, looks, language, link))
    if kind in _TABULATORS:
        return Block("sheet", *heading, _TABULATORS[kind](views, language, link))
    if kind is Flows:
        return Block("flows", *heading, views)
    shown = {
        name: transcripts.exhibits(section.runs[name], view.exhibits, language)
        for name, view in views.items()
    }
    return Block("exhibits", *heading, shown)


def _has_content(view: Any) -> bool:
    """A sentence has none: it is shown with the findings."""
    contents = ("lines", "bars", "points", "flows", "rows", "cells", "profile", "exhibits")
    return any(getattr(view, name, None) for name in contents)


def _against_cost(section: Section) -> dict[str, list[View]]:
    """The suite's headline figure against the cost of a call, once two runs have a price."""
    views: dict[str, list[View]] = {}
    for name, run in section.runs.items():
        quality = run.headline
        cost = next((m for m in run.summary.metrics if m.id == "cost_per_call"), None)
        if quality and cost and quality.value is not None and cost.value is not None:
            if quality.better == "higher":
                note = phrase("Up and to the left is better.")
            else:
                note = phrase("Down and to the left is better.")
            x = Axis(phrase("US dollars for 1,000 calls"), limits=(0, 0))
            y = Axis(quality.title, percent=quality.style == "rate")
            point = Point(cost.drawn.scaled(1000), quality.drawn)
            views[name] = [Points(phrase("Quality against cost"), x, y, [point], note)]
    return views if len(views) > 1 else {}
