"""Tables and shaded grids, each with all the runs that have it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from stakes.report.figures import UNDEFINED
from stakes.stats.likeness import clusters, correlations, squared_error
from stakes.text import Text, listed, phrase, say
from stakes.views import Grid, Likeness, Table, Value

ALIKE = 0.7
_WITH_INTERVAL = re.compile(r"([-+\d.,%]+) (\[[-+\d.,% ]+\])")  # which is set below its figure
_MSE = phrase("MSE")

# From a run's name, a value and the labels around it to the address of its conversations.
Linker = Callable[..., str]


class Cell(NamedTuple):
    text: str
    is_number: bool = False
    below: str = ""
    shade: float = 0  # from -1 to 1
    link: str = ""


@dataclass
class Sheet:
    columns: list[str]
    rows: list[list[Cell]]
    remarks: list[str] = field(default_factory=list)

    def is_number(self, column: int) -> bool:
        return any(cell.is_number for row in self.rows for cell in row[column : column + 1])


def table(views: Mapping[str, Table], language: str, link: Linker | None = None) -> Sheet:
    def cell(value: Text | float | None) -> Cell:
        if isinstance(value, str | dict):
            text = say(value, language)
            found = _WITH_INTERVAL.fullmatch(text)
            return Cell(found[1], True, found[2]) if found else Cell(text, text == UNDEFINED)
        if value is None:
            return Cell(UNDEFINED, is_number=True)
        return Cell(f"{value:,.0f}" if value == round(value) else f"{value:z,.3f}", is_number=True)

    def cells(run: str, row: list[Text | float | None]) -> list[Cell]:
        labels = [each for each in row if isinstance(each, str | dict) and not cell(each).is_number]
        address = link(run, None, *labels[:2]) if link else ""
        return [each._replace(link=address) if each.is_number else each for each in map(cell, row)]

    named = len(views) > 1
    columns = [phrase("Model")] * named + next(iter(views.values())).columns
    rows = [[Cell(run)] * named + cells(run, row) for run, v in views.items() for row in v.rows]
    return Sheet([say(column, language) for column in columns], rows)


def grid(views: Mapping[str, Grid], language: str, link: Linker) -> Sheet:
    axis = next(iter(views.values())).axis
    values = [value.value for view in views.values() for _, value in view.cells if value]
    darkest = max(map(abs, [*values, *(axis.limits or ())]), default=0) or 1
    pattern = "z.0%" if axis.percent else "z.2f"

    def cell(run: str, name: Text, value: Value) -> Cell:
        has_interval = value.low is not None and value.high is not None
        below = f"[{value.low:{pattern}}, {value.high:{pattern}}]" if has_interval else ""
        address = link(run, value, name, axis.title)
        return Cell(f"{value.value:{pattern}}", True, below, value.value / darkest, address)

    blank = Cell(UNDEFINED, is_number=True)
    columns = [
        {say(name, language): cell(run, name, v) if v else blank for name, v in view.cells}
        for run, view in views.items()
    ]
    names = dict.fromkeys(name for column in columns for name in column)
    rows = [[Cell(name), *(column.get(name, blank) for column in columns)] for name in names]
    return Sheet([say(axis.title, language), *views], rows)


def likeness(views: Mapping[str, Likeness], language: str, link: Linker) -> Sheet:
    agents = {run: view.profile for run, view in views.items()}
    for view in views.values():
        for name, profile in view.references:
            agents[say(name, language)] = agents.get(say(name, language), {}) | profile
    names, matrix = list(agents), correlations(list(agents.values()))
    groups = clusters(matrix, ALIKE)
    order = [index for group in groups for index in group]

    def cell(a: int, b: int) -> Cell:
        value, error = float(matrix[a, b]), squared_error(agents[names[a]], agents[names[b]])
        below = "" if a == b or error is None else f"{say(_MSE, language)} {error:.3f}"
        if np.isnan(value):
            return Cell(UNDEFINED, True, below)
        run = next((names[at] for at in (a, b) if names[at] in views), "")
        return Cell(f"{value:z.2f}", True, below, value, run and link(run, None))

    rows = [[Cell(names[a]), *(cell(a, b) for b in order)] for a in order]
    alike = (listed(names[index] for index in group) for group in groups if len(group) > 1)
    remarks = [
        phrase("These choose alike (correlation {r} or more): {names}.", r=ALIKE, names=each)
        for each in alike
    ]
    return Sheet(["", *(names[i] for i in order)], rows, [say(r, language) for r in remarks])
