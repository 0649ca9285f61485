"""Fitting prospect theory to a table of choice rates, a model's or people's."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stakes.api.arguments import File
from stakes.data import read_items
from stakes.errors import InputError
from stakes.metrics import Metrics, evaluate
from stakes.plan.settings import RunSettings, build, check_keys, flatten
from stakes.results.recorded import Results, Run
from stakes.suites.risk import fits
from stakes.suites.risk.tables import RateRow
from stakes.text import say


@dataclass(frozen=True)
class FitResults(Results):
    """One run, named after the file."""

    left_out: dict[str, list[str]] = field(default_factory=dict)  # the rows, by the reason
    warnings: list[str] = field(default_factory=list)  # why a figure may mislead
    notes: list[str] = field(default_factory=list)  # how the file was read

    def to_json(self) -> dict[str, Any]:
        own = {"left_out": self.left_out, "warnings": self.warnings, "notes": self.notes}
        return super().to_json() | own


def fit(file: File, *, settings: Mapping[str, Any] | None = None) -> FitResults:
    """Fit both prospect-theory models. `settings` may hold `columns.NAME` and `sheet`."""
    given = flatten(settings or {})
    check_keys(given, ("columns", "sheet"))
    reading = build(RunSettings, given)
    source = file if isinstance(file, str) else Path(file)
    table = read_items(source, RateRow, columns=reading.columns, sheet=reading.sheet)

    left_out: dict[str, list[str]] = {}
    for row, place in zip(table.items, table.places, strict=True):
        if row.left_out:
            left_out.setdefault(say(row.left_out), []).append(str(place))
    used = [row for row in table.items if not row.left_out]
    if not used:
        raise InputError(f"No row of {table.name} can be fitted: {'; or '.join(left_out)}.")

    rates = tuple(row.observed for row in used)
    measures = [each for form in fits.FORMS for each in fits.measures(rates, form, {})]
    warnings = [
        f"{name} fit: {say(doubt.text)}."
        for form, name in zip(fits.FORMS, ("Dual-beta", "Standard"), strict=True)
        for doubt in fits.doubts(rates, form)
    ]
    notes = list(map(say, table.notes))
    if table.ignored:
        notes.append(f"{table.name}: ignoring the columns {', '.join(table.ignored)}.")
    if uncounted := sum(row.n is None for row in used):
        notes.append(
            f"{table.name} gives no n for {uncounted:,} of the {len(used):,} rows used, so their"
            " noise is judged by their distance from the fit."
        )
    run = Run("risk", table.name, {}, True, {}, Metrics(evaluate(measures)))
    return FitResults(None, [run], left_out=left_out, warnings=warnings, notes=notes)
