"""The suites that people can be asked, and the questions that each gives."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from stakes.api.arguments import File
from stakes.api.remarks import by_reason, reading_notes
from stakes.features.survey import dilemmas as of_dilemmas
from stakes.features.survey import risk as of_risk
from stakes.features.survey.glossary import sentence
from stakes.features.survey.questions import SurveyQuestion
from stakes.plan import selection
from stakes.plan.settings import RunSettings, build
from stakes.store.manifest import Selection
from stakes.suites import dilemmas, risk
from stakes.text import Text

SUITES: dict[str, tuple[Any, Any]] = {
    "dilemmas": (dilemmas.suite, of_dilemmas),
    "risk": (risk.suite, of_risk),
}


def questions_of(
    name: str, data: File | None, given: Mapping[str, Any], limit: int | None, seed: int
) -> tuple[list[SurveyQuestion], list[Text]]:
    """For the very items that a run with these arguments takes; and notes on their file."""
    suite, own = SUITES[name]
    options, reading = build(suite.options, given), build(RunSettings, given)
    chosen_by = Selection(seed, limit, reading.where, reading.columns, reading.sheet)
    inputs = selection.Files(str(data) if data else None, chosen_by, Path(), {})
    items = selection.filtered(selection.load(suite, options, inputs)[0], inputs)
    drawn = selection.draw(suite, options, items, chosen_by)
    items = [item for item in items if item.id in drawn]
    selection.check(suite, options, items, inputs.place, roles=())
    notes: list[Text] = []
    for dataset in inputs.read_so_far:
        ignored = tuple(header for header in dataset.ignored if header not in reading.where)
        notes += reading_notes(replace(dataset, ignored=ignored))
        unused = ((row, why) for row in dataset.items if (why := getattr(row, "left_out", None)))
        for why, rows in by_reason(unused):
            notes.append(sentence("left_out", n=len(rows), file=dataset.name, why=why))
    return own.questions(items, options, seed), notes
