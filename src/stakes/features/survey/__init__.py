"""Asking people what a suite asks a model, and reading their answers back."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from stakes.api.arguments import File, at_least, listed
from stakes.data import problems
from stakes.errors import InputError, input_error
from stakes.features.survey import files
from stakes.features.survey.count import Counted, Responses, count_answers
from stakes.features.survey.results import SurveyResults, nothing_to_count, warnings_of
from stakes.features.survey.suites import SUITES, questions_of
from stakes.plan.settings import check_keys, flatten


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
        raise input_error(
            "A survey is of dilemmas or risk, not of {name}.", name=problems.shown(suite)
        )
    at_least(1, limit=limit)
    exports = [Path(each).expanduser() for each in listed(answers or ())]
    target = Path(write).expanduser() if write else None
    files.check(target, exports, data)
    own = SUITES[suite][1]
    given = flatten(settings or {})
    check_keys(given, (*own.KEYS, "where", "columns", "sheet", "answers_sheet"))
    questions, notes = questions_of(suite, data, given, limit, seed)

    if target and not exports:
        files.write_questionnaire(questions, target)
        return SurveyResults(
            suite, target, Responses(list(map(Counted.of, questions))), note_texts=notes
        )
    sheet = given.get("answers_sheet") or ("" if data else given.get("sheet", ""))
    found = count_answers(exports, questions, str(sheet))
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
