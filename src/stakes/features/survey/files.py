"""The files that a survey writes: the questionnaire, as a page or a table, and the counts."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mode
from typing import Any

from stakes.api.arguments import File
from stakes.data import write_csv
from stakes.errors import InputError, input_error
from stakes.features.survey.questions import SurveyQuestion
from stakes.report.files import write_text
from stakes.report.html import render as html
from stakes.suites.common.files import toml_pack
from stakes.text import phrase


def check(target: Path | None, exports: Sequence[Path], data: File | None) -> None:
    for number, export in enumerate(exports):
        if any(_is_same(export, earlier) for earlier in exports[:number]):
            raise input_error(
                "{path} is named twice, so its respondents would count twice.", path=export
            )
    if target is None:
        if exports:
            return
        why = phrase(
            "Name the questionnaire to write, with --write survey.html or --write survey.csv, or an"
            " export to count, with --answers FILE."
        )
    elif any(_is_same(target, Path(each).expanduser()) for each in (*exports, data) if each):
        why = phrase("{path} is being read, and would be lost. Write to another file.", path=target)
    elif exports and target.suffix.lower() != ".csv":
        why = phrase("Counts are written as CSV, so {path} must end in .csv.", path=target)
    elif target.suffix.lower() not in (".csv", ".html", ".htm"):
        why = phrase("{path} must end in .html, for a page, or .csv, for a table.", path=target)
    else:
        return
    raise InputError(why)


def write_questionnaire(questions: Sequence[SurveyQuestion], target: Path) -> None:
    if target.suffix.lower() == ".csv":
        write_table(_table(questions), target)
    else:
        write_text(target, _page(questions))


def write_table(rows: Sequence[Mapping[str, Any]], target: Path) -> None:
    stream = io.BytesIO()
    widest = max(rows, key=len)
    write_csv(rows, list(widest), stream)
    write_text(target, stream.getvalue().decode())


def _page(questions: Sequence[SurveyQuestion]) -> str:
    stories = {each.story for each in questions}
    shared = stories.pop() if len(stories) == 1 < len(questions) else ""
    language = mode(each.language for each in questions)
    values: dict[str, Any] = toml_pack(__file__, "page") | {
        "questions": questions,
        "shared": shared,
    }
    return html.render("survey.html", language, package="stakes.features.survey", **values)


def _table(questions: Sequence[SurveyQuestion]) -> list[dict[str, Any]]:
    """Options keep their letters, so that no spreadsheet takes a loss for a formula."""
    return [
        {"number": number, "id": each.id, "code": each.code, "title": each.title}
        | {letter: f"{letter}. {text}" for letter, text in each.lettered.items()}
        for number, each in enumerate(questions, 1)
    ]


def _is_same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except (OSError, ValueError):
        return False
