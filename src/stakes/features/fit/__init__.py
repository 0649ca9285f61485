"""Fitting prospect theory to a table of choice rates, a model's or people's."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stakes.api.arguments import File
from stakes.api.remarks import by_reason, reading_notes
from stakes.data import read_items
from stakes.data.problems import separated
from stakes.errors import input_error
from stakes.features.fit.results import FitResults
from stakes.metrics import Metrics, evaluate
from stakes.plan.settings import RunSettings, build, check_keys, flatten
from stakes.results.recorded import Run
from stakes.suites.risk import fits
from stakes.suites.risk.tables import RateRow
from stakes.text import phrase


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
    warnings = [phrase("Dual-beta fit: {doubt}.", doubt=each.text) for each in dual]
    warnings += [phrase("Standard fit: {doubt}.", doubt=each.text) for each in standard]
    notes = reading_notes(table)
    if uncounted := sum(row.n is None for row in used):
        note = phrase(
            "{file} gives no n for {n:,} of the {used:,} rows used, so their noise is judged by"
            " their distance from the fit.",
            file=table.name,
            n=uncounted,
            used=len(used),
        )
        notes.append(note)
    run = Run("risk", table.name, {}, True, {}, Metrics(evaluate(measures)))
    return FitResults(None, [run], unused=unused, note_texts=notes, warning_texts=warnings)
