"""Asking people what a suite asks a model, and reading their answers back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from stakes.api.arguments import File, at_least, distinct_files
from stakes.api.remarks import by_reason, reading_notes
from stakes.data import problems
from stakes.errors import InputError
from stakes.features.survey import dilemmas as of_dilemmas
from stakes.features.survey import files
from stakes.features.survey import risk as of_risk
from stakes.features.survey.count import Counted, Responses, count_answers
from stakes.features.survey.glossary import sentence
from stakes.features.survey.questions import SurveyQuestion
from stakes.features.survey.results import SurveyResults, nothing_to_count, warnings_of
from stakes.plan import selection
from stakes.plan.settings import RunSettings, build, check_keys, flatten
from stakes.store.manifest import Selection
from stakes.suites import dilemmas, risk
from stakes.text import Text

SUITES: dict[str, tuple[Any, Any]] = {
    "dilemmas": (dilemmas.suite, of_dilemmas),
    "risk": (risk.suite, of_risk),
}


def survey(
    suite: str,
    *,
    data: File | None = None,
    answers: File | Sequence[File] | None = None,
    write: File | None = None,
    limit: int | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
) -> SurveyResults:
    """Write the questionnaire of `dilemmas` or `risk`, as a page (.html) or a table (.csv).

    With `answers`, count those exports instead, and write the file that the option `human` reads.
    """
    if suite not in SUITES:
        raise InputError(sentence("no_such_suite", name=problems.shown(suite)))
    at_least(1, limit=limit)
    exports = distinct_files(answers)
    target = Path(write).expanduser() if write else None
    files.check(target, exports, data)
    own = SUITES[suite][1]
    given = flatten(settings or {})
    check_keys(given, (*own.KEYS, "where", "columns", "sheet", "answers_sheet"))
    questions, notes = _questions(suite, data, given, limit, seed)

    if target and not exports:
        files.write_questionnaire(suite, questions, target)
        return SurveyResults(
            suite, target, Responses(list(map(Counted.of, questions))), note_texts=notes
        )
    sheet = given.get("answers_sheet") or ("" if data else given.get("sheet", ""))
    forms = {file: codes for of, file, codes in files.FORMS.read() if of == suite}
    found = count_answers(exports, questions, forms, str(sheet))
    pairs = zip(questions, found.questions, strict=True)
    rows = [own.row(asked, each.counts) for asked, each in pairs if each.n]
    if not rows:
        raise InputError(nothing_to_count(found, exports))
    if target:
        files.write_table(rows, target)
    warnings = list(warnings_of(found))
    return SurveyResults(
        suite, target, found, note_texts=notes + found.notes, warning_texts=warnings
    )


def _questions(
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
