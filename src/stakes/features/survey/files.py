"""The files that a survey writes: the questionnaire, as a page or a table, and the counts."""

import contextlib
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mode
from typing import Any

from stakes.api.arguments import File, is_same
from stakes.data import write_csv
from stakes.data.journal import Journal
from stakes.errors import InputError
from stakes.features.survey.glossary import sentence
from stakes.features.survey.questions import SurveyQuestion
from stakes.report.files import write_text
from stakes.report.html import render as html
from stakes.runner.session import RUNS_FOLDER
from stakes.suites.common.files import toml_pack
from stakes.text import phrase

# The questionnaires written here: each one's suite and file, and its questions' codes by id.
_FORM: Any = tuple[str, str, dict[str, str]]
FORMS = Journal[Any](RUNS_FOLDER / "questionnaires.jsonl", _FORM, lambda form: form[1])


def check(target: Path | None, exports: Sequence[Path], data: File | None) -> None:
    if target is None:
        if exports:
            return
        why = sentence("what_to_do")
    elif any(is_same(target, Path(each).expanduser()) for each in (*exports, data) if each):
        why = phrase("{path} is being read, and would be lost. Write to another file.", path=target)
    elif exports and target.suffix.lower() != ".csv":
        why = phrase("Counts are written as CSV, so {path} must end in .csv.", path=target)
    elif target.suffix.lower() not in (".csv", ".html", ".htm"):
        why = phrase("{path} must end in .html, for a page, or .csv, for a table.", path=target)
    else:
        return
    raise InputError(why)


def write_questionnaire(suite: str, questions: Sequence[SurveyQuestion], target: Path) -> None:
    if target.suffix.lower() == ".csv":
        write_table(_table(questions), target)
    else:
        _write(target, _page(questions))
    with contextlib.suppress(OSError):  # it is only a check, and this folder may be read-only
        RUNS_FOLDER.mkdir(exist_ok=True)
        FORMS.save((suite, str(target), {each.id: each.code for each in questions}))


def write_table(rows: Sequence[Mapping[str, Any]], target: Path) -> None:
    stream = io.BytesIO()
    widest = max(rows, key=len)
    write_csv(rows, list(widest), stream)
    _write(target, stream.getvalue().decode())


def _write(target: Path, text: str) -> None:
    """A file is replaced only if it has the new one's first line. Any other may hold answers."""
    with contextlib.suppress(OSError):
        was = target.read_bytes() if target.is_file() else b""
        if was and not was.startswith(text.partition("\n")[0].encode()):
            raise InputError(sentence("not_ours", path=target))
    write_text(target, text)


def _page(questions: Sequence[SurveyQuestion]) -> str:
    stories = {each.story for each in questions}
    shared = stories.pop() if len(stories) == 1 < len(questions) else ""
    language = mode(each.language for each in questions)
    values: dict[str, Any] = toml_pack(__file__, "page") | {
        "questions": questions,
        "shared": shared,
    }
    return html.render("survey.html", language, package=__package__, script="survey.js", **values)


def _table(questions: Sequence[SurveyQuestion]) -> list[dict[str, Any]]:
    """Options keep their letters, so that no spreadsheet takes a loss for a formula."""
    return [
        {"number": number, "id": each.id, "code": each.code, "title": each.title}
        | {letter: f"{letter}. {text}" for letter, text in each.lettered.items()}
        for number, each in enumerate(questions, 1)
    ]
