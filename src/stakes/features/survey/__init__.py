"""Asking people what a suite asks a model, and reading their answers back."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from stakes.api.arguments import File, listed
from stakes.data import problems, write_csv
from stakes.errors import InputError
from stakes.features.survey import dilemmas as of_dilemmas
from stakes.features.survey import output as report
from stakes.features.survey import risk as of_risk
from stakes.features.survey.answers import Counted, Responses, SurveyQuestion, count_answers
from stakes.plan import selection
from stakes.plan.settings import RunSettings, build, check_keys, flatten
from stakes.report.files import write_text
from stakes.results.recorded import JSON_FORMAT
from stakes.store.manifest import Selection
from stakes.suites import dilemmas, risk
from stakes.text import counted, say

_SUITES: dict[str, tuple[Any, Any]] = {
    "dilemmas": (dilemmas.suite, of_dilemmas),
    "risk": (risk.suite, of_risk),
}
_SKEWING = 0.1  # the share of unreadable answers above which a question's counts are in doubt


@dataclass
class SurveyResults(Responses):
    """Without answers, every count is 0."""

    suite: str = ""
    file: Path | None = None  # what was written
    warnings: list[str] = field(default_factory=list)  # why a figure may mislead

    def to_json(self) -> dict[str, Any]:
        return {
            "format": JSON_FORMAT,
            "suite": self.suite,
            "file": self.file and str(self.file),
            "respondents": self.respondents,
            "questions": [asdict(q) | {"n": q.n, "entropy": q.entropy} for q in self.questions],
            "unmatched": self.unmatched,
            "unreadable": [each._asdict() for each in self.unreadable],
            "warnings": self.warnings,
            "notes": self.notes,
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
    if suite not in _SUITES:
        raise InputError(f"A survey is of dilemmas or risk, not of {problems.shown(suite)}.")
    if limit is not None and limit < 1:
        raise InputError(f"The limit must be at least 1, and is {limit}.")
    exports = [Path(each).expanduser() for each in listed(answers or ())]
    target = Path(write).expanduser() if write else None
    _check_files(target, exports, data)
    own = _SUITES[suite][1]
    given = flatten(settings or {})
    check_keys(given, (*own.KEYS, "where", "columns", "sheet", "answers_sheet"))
    questions, notes = _questions(suite, data, given, limit, seed)

    if exports:
        sheet = given.get("answers_sheet") or ("" if data else given.get("sheet", ""))
        found = count_answers(exports, questions, str(sheet))
        notes += found.notes
        pairs = zip(questions, found.questions, strict=True)
        rows = [own.row(asked, each.counts) for asked, each in pairs if each.n]
        if not rows:
            raise InputError(_nothing_to_count(found, exports))
    else:
        found = Responses([Counted.of(asked) for asked in questions])
        rows = report.table(questions)
    if target:
        write_text(target, _csv(rows) if _is_csv(target) else report.page(questions))
    warnings = _warnings(found) if exports else []
    found.notes = notes
    return SurveyResults(**vars(found), suite=suite, file=target, warnings=warnings)


def _questions(
    name: str, data: File | None, given: Mapping[str, Any], limit: int | None, seed: int
) -> tuple[list[SurveyQuestion], list[str]]:
    """For the very items that a run with these arguments takes; and notes on their file."""
    suite, own = _SUITES[name]
    options, reading = build(suite.options, given), build(RunSettings, given)
    chosen_by = Selection(seed, limit, reading.where, reading.columns, reading.sheet)
    files = selection.Files(str(data) if data else None, chosen_by, Path(), {})
    items = selection.filtered(selection.load(suite, options, files)[0], files)
    drawn = selection.draw(suite, options, items, chosen_by)
    items = [item for item in items if item.id in drawn]
    selection.check(suite, options, items, files.place, roles=())
    notes: list[str] = []
    for dataset in files.read_so_far:
        notes += map(say, dataset.notes)
        if ignored := [header for header in dataset.ignored if header not in reading.where]:
            notes.append(f"{dataset.name}: ignoring the columns {problems.listed(ignored)}.")
        reasons = [why for row in dataset.items if (why := getattr(row, "left_out", None))]
        for why in dict.fromkeys(reasons):
            notes.append(
                f"{dataset.name}: left out {counted(reasons.count(why), 'row')}, as {why}."
            )
    return own.questions(items, options, seed), notes


def _is_csv(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def _check_files(target: Path | None, exports: Sequence[Path], data: File | None) -> None:
    for number, export in enumerate(exports):
        if any(_is_same(export, earlier) for earlier in exports[:number]):
            raise InputError(f"{export} is named twice, so its respondents would count twice.")
    if target is None:
        if not exports:
            raise InputError(
                "Name the questionnaire to write, with --write survey.html or --write survey.csv,"
                " or an export to count, with --answers FILE."
            )
        return
    if any(_is_same(target, Path(each).expanduser()) for each in (*exports, data) if each):
        raise InputError(f"{target} is being read, and would be lost. Write to another file.")
    if exports and not _is_csv(target):
        raise InputError(f"Counts are written as CSV, so {target} must end in .csv.")
    if target.suffix.lower() not in (".csv", ".html", ".htm"):
        raise InputError(f"{target} must end in .html, for a page, or .csv, for a table.")


def _is_same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except (OSError, ValueError):
        return False


def _csv(rows: Sequence[Mapping[str, Any]]) -> str:
    stream = io.BytesIO()
    widest = max(rows, key=len)
    write_csv(rows, list(widest), stream)
    return stream.getvalue().decode()


def _nothing_to_count(found: Responses, exports: Sequence[Path]) -> str:
    opening = f"No answer in {', '.join(each.name for each in exports)} picks an option"
    if not found.unreadable:
        return f"{opening}: all are blank."
    place, column, answer = found.unreadable[0]
    asked = next(each for each in found.questions if column in each.columns)
    return (
        f"{opening}. {place}, column {problems.shown(column, 40)} holds {problems.shown(answer)},"
        f" and its options are {problems.listed(asked.options)}."
    )


def _warnings(found: Responses) -> list[str]:
    lacking = {
        "no column": [each.id for each in found.questions if not each.columns],
        "no choice": [each.id for each in found.questions if each.columns and not each.n],
    }
    warnings = [
        f"Left out {counted(len(ids), 'question')} with {what}: {problems.listed(ids, 8)}."
        for what, ids in lacking.items()
        if ids
    ]
    skewed = [
        q.id for q in found.questions if q.n and q.unreadable > _SKEWING * (q.n + q.unreadable)
    ]
    if skewed:
        warnings.append(
            f"Over a tenth of the answers cannot be read for {problems.listed(skewed, 8)}."
            " If they mean one option, its count is too low: correct them in the export."
        )
    return warnings
