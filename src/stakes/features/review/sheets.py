"""Labels as a spreadsheet, for someone who has no Stakes. It is as blind as the page."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from stakes.data import read_items, refuse_rows, write_csv
from stakes.data.formats.write import workbook
from stakes.data.problems import shown
from stakes.data.table import header_key
from stakes.errors import InputError
from stakes.features.review.reviewing import LabelRequest, earlier_answers
from stakes.items import Column, Item
from stakes.results.labels import Label, Reviewable
from stakes.store.manifest import digest
from stakes.text import Text, abridged, say

_COLUMNS = ("key", "conversation", "reply", "reference", "question", "choices", "label")
_LONGEST_CELL = 30_000  # Excel breaks a row apart at 32,767 characters
_SAMPLED, _PICKED = "s", "p"


class _Row(Item, frozen=True, kw_only=True):
    key: str
    label: Annotated[str, Column("标签", "标注")] = ""


def write_sheet(requests: Sequence[LabelRequest], path: Path, language: str) -> int:
    """Returns the number of rows: one for each reply and rubric."""
    rows = [
        row
        for request, answers in zip(requests, earlier_answers(requests), strict=True)
        for row in _rows(request, answers, language)
    ]
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".xlsx"):
        raise InputError(f"{path} needs a name that ends in .csv or .xlsx.")
    try:
        with path.open("xb") as stream:
            if suffix == ".csv":
                write_csv(rows, _COLUMNS, stream)
            else:
                stream.write(workbook([_COLUMNS, *([row[c] for c in _COLUMNS] for row in rows)]))
    except FileExistsError:
        raise InputError(
            f"{path} exists, and may hold someone's labels. Name a new file."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    return len(rows)


def read_sheet(
    runs: Sequence[Reviewable], path: Path, names: Mapping[str, Text]
) -> list[tuple[int, Label]]:
    """Its labels, each with its trial, or one error for all bad rows. A blank is no label.

    A label is written as its name, its number among the choices, or one of its `names`.
    """
    sheet = read_items(path, _Row)
    known = {
        run.address(place, rubric): (run, place, rubric)
        for run in runs
        for rubric, graded in run.graded.items()
        for place in graded
    }
    found: dict[str, tuple[int, Label]] = {}
    problems = []
    for row, where in zip(sheet.items, sheet.places, strict=True):
        if not row.label:
            continue
        key = row.key.lower()
        try:
            run, place, rubric = known.get(key[1:].partition("-")[0]) or _no_such_reply(row)
            request = LabelRequest(run, place, [rubric], key.startswith(_SAMPLED))
            if key != _key(request, rubric):
                _no_such_reply(row)
            label = request.label(rubric, _label(row.label, [*run.rubrics[rubric].labels], names))
            if found.setdefault(key, label) != label:
                raise ValueError("an earlier row gives this reply another label")
        except ValueError as error:
            problems.append((where, str(error)))
    if problems:
        refuse_rows(problems)
    if not found:
        raise InputError(f"{sheet.name} has no labels: they go in the column `label`.")
    return list(found.values())


def _rows(
    request: LabelRequest, answers: Mapping[str, str], language: str
) -> Iterator[dict[str, Any]]:
    turns, references = request.material()
    seen = {
        "conversation": "\n\n".join(f"[{role}] {text}" for role, text in turns[:-1]),
        "reply": turns[-1][1],
        "reference": "\n".join(f"{say(a, language)}: {say(b, language)}" for a, b in references),
    }
    for name in request.rubrics:
        rubric = request.run.rubrics[name]
        choices = enumerate(rubric.labels.items(), 1)
        yield {column: abridged(text, _LONGEST_CELL) for column, text in seen.items()} | {
            "key": _key(request, name),
            "question": say(rubric.question, language),
            "choices": "\n".join(f"{n} {word}: {say(of, language)}" for n, (word, of) in choices),
            "label": answers.get(name),
        }


def _key(request: LabelRequest, rubric: str) -> str:
    """It holds how the row was drawn, and a check that the conversation is still the same."""
    said = digest([(turn.role, turn.content) for turn in request.run.conversation(request.place)])
    kind = _SAMPLED if request.sampled else _PICKED
    return f"{kind}{request.run.address(request.place, rubric)}-{said[:6]}"


def _no_such_reply(row: _Row) -> Any:
    raise ValueError(
        f"the key {shown(row.key)} is of no reply in this folder. Was the sheet made from another?"
    )


def _label(written: str, labels: Sequence[str], names: Mapping[str, Text]) -> str:
    spellings = {str(number): label for number, label in enumerate(labels, 1)}
    spellings |= {header_key(say(names[each], "zh")): each for each in labels if each in names}
    spellings |= {header_key(label): label for label in labels}
    if (found := spellings.get(header_key(written).removesuffix(".0"))) is None:
        raise ValueError(f"the label {shown(written)} is none of {', '.join(labels)}")
    return found
