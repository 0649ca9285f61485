"""Fitting prospect theory to a table of choice rates, a model's or people's."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stakes.api.arguments import File
from stakes.api.remarks import Remarks, by_reason, reading_notes
from stakes.data import read_items
from stakes.data.problems import RowPlace, separated
from stakes.errors import input_error
from stakes.metrics import Metrics, evaluate
from stakes.plan.settings import RunSettings, build, check_keys, flatten
from stakes.results.recorded import Results, Run
from stakes.suites.common.glossary import Glossary
from stakes.suites.risk import fits
from stakes.suites.risk.tables import RateRow
from stakes.text import Text, say

sentence = Glossary(__file__).sentence


@dataclass(frozen=True)
class FitResults(Results, Remarks):
    """One run, named after the file."""

    unused: list[tuple[Text, list[RowPlace]]] = field(default_factory=list)  # why, and which rows

    @property
    def left_out(self) -> dict[str, list[str]]:
        return {say(why): list(map(str, places)) for why, places in self.unused}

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

    rows = zip(table.places, table.items, strict=True)
    unused = by_reason((place, row.left_out) for place, row in rows if row.left_out)
    used = [row for row in table.items if not row.left_out]
    if not used:
        reasons = separated([why for why, _ in unused], "; ")
        raise input_error("No row of {file} can be fitted: {why}.", file=table.name, why=reasons)

    rates = tuple(row.observed for row in used)
    measures = [each for form in fits.FORMS for each in fits.measures(rates, form, {})]
    dual, standard = (fits.doubts(rates, form) for form in fits.FORMS)
    warnings = [sentence("dual_doubt", doubt=each.text) for each in dual]
    warnings += [sentence("standard_doubt", doubt=each.text) for each in standard]
    notes = reading_notes(table)
    if uncounted := sum(row.n is None for row in used):
        notes.append(sentence("uncounted", file=table.name, n=uncounted, used=len(used)))
    run = Run("risk", table.name, {}, True, {}, Metrics(evaluate(measures)))
    return FitResults(None, [run], unused=unused, note_texts=notes, warning_texts=warnings)
