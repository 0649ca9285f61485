"""Labels as a spreadsheet, for someone who has no Stakes. It is as blind as the page."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Annotated, Any

from stakes.catalogues import LANGUAGES, language_named
from stakes.data import problems, read_items, refuse_rows, write_csv
from stakes.data.formats.write import workbook_of
from stakes.data.problems import RowError, row_error
from stakes.data.table import header_key
from stakes.errors import InputError, cannot_write, input_error
from stakes.features.review.glossary import name_of, sentence
from stakes.features.review.requests import LabelRequest
from stakes.items import Column, Item
from stakes.report.console import tell
from stakes.report.vocabulary import ROLES
from stakes.results.labels import UNNAMED, Reviewable
from stakes.store.manifest import digest
from stakes.store.records import Store
from stakes.store.values import Label
from stakes.text import abridged, joined, listed, phrase, say

Cells = list[str]

_HEADERS = (
    _KEY := phrase("key", context="sheet"),
    phrase("conversation", context="sheet"),
    phrase("reply", context="sheet"),
    phrase("reference", context="sheet"),
    phrase("question", context="sheet"),
    phrase("choices", context="sheet"),
    _LABEL := phrase("label", context="sheet"),
)
_PERSON = phrase("reviewer", context="sheet")
_WIDTHS = (10, 50, 50, 28, 22, 50, 16, 12)
_LONGEST_CELL = 30_000  # Excel breaks a row apart at 32,767 characters
_SAMPLED, _PICKED, _FINAL = "s", "p", "f"


class _Row(Item, frozen=True, kw_only=True):
    key: Annotated[str, Column(*(say(_KEY, code) for code in LANGUAGES))]
    label: Annotated[str, Column(*(say(_LABEL, code) for code in LANGUAGES), "标注")] = ""
    reviewer: Annotated[str, Column(*(say(_PERSON, code) for code in LANGUAGES))] = ""


def write_sheet(requests: Sequence[LabelRequest], path: Path, language: str) -> None:
    """A row for each reply and rubric."""
    suffix, person = path.suffix.lower(), requests[0].person
    # Programs read a CSV file's headers and labels, so a mere locale does not change those.
    spelling = language_named(os.environ.get("STAKES_LANGUAGE", "")) or "en"
    spelling = language if suffix == ".xlsx" else spelling
    headers = [say(header, spelling) for header in _HEADERS]
    made = [row for request in requests for row in _rows(request, language, spelling)]
    rows, menus = [row for row, _ in made], [menu for _, menu in made]
    if person != UNNAMED:
        headers, rows = [*headers, say(_PERSON, spelling)], [[*row, person] for row in rows]
    if suffix not in (".csv", ".xlsx"):
        raise input_error("{path} needs a name that ends in .csv or .xlsx.", path=path)
    try:
        with path.open("xb") as stream:
            if suffix == ".csv":
                write_csv((dict(zip(headers, row, strict=True)) for row in rows), headers, stream)
            else:
                sheets = {"Sheet1": [headers, *rows]}
                stream.write(workbook_of(sheets, for_reading=True, finish=partial(_lay_out, menus)))
    except FileExistsError:
        raise InputError(sentence("exists", path=path)) from None
    except OSError as error:
        raise cannot_write(path, error) from None
    wrote = sentence("wrote", n=len(rows), path=path)
    tell(joined([wrote, sentence("fill_in", header=say(_LABEL, spelling))]))


def _lay_out(menus: Sequence[Cells], book: Any, sheet: Any) -> None:
    """Text is wrapped, and each row has its labels in a drop-down, if Excel has room."""
    asked, look = _HEADERS.index(_LABEL), {"text_wrap": True, "valign": "top", "bottom": 4}
    sheet.set_row(0, None, book.add_format({"bold": True, "bottom": 1}))
    for column, width in enumerate(_WIDTHS):
        tint = {"bg_color": "#FFF6D6"} if column == asked else {}
        sheet.set_column(column, column, width, book.add_format(look | tint))
    for row, menu in enumerate(menus, 1):
        offer = {"validate": "list", "source": menu, "show_error": False}
        if len(",".join(menu)) < 256:
            sheet.data_validation(row, asked, row, asked, offer)


def import_sheets(
    store: Store, runs: Sequence[Reviewable], paths: Sequence[Path], people: Sequence[str]
) -> None:
    """One bad row in any of them saves none."""
    known = {
        run.address(place, rubric): LabelRequest(run, place, [rubric], True, "")
        for run in runs
        for rubric, graded in run.graded.items()
        for place in graded
    }
    sheets = [(path, _read(known, path, name)) for path, name in zip(paths, cycle(people or [""]))]
    latest = {_slot(run.run.trial, old): old.label for run in runs for old in run.labels}
    earlier = {old.person for run in runs for old in run.labels}
    for path, read in sheets:
        # Sheets that come together are of different people, so one with no name takes its file's.
        owner = str(path) if len(paths) > 1 or str(path) in earlier else UNNAMED
        labels = [(trial, new._replace(person=new.person or owner)) for trial, new in read]
        changed = [each for each in labels if latest.get(_slot(*each)) != each[1].label]
        store.save_labels(changed)
        tell(sentence("saved", n=len(labels), path=path))
        if replaced := sum(_slot(*each) in latest for each in changed):
            tell(sentence("replaced", n=replaced), "yellow")
        latest |= {_slot(*each): each[1].label for each in changed}


def _slot(trial: int, label: Label) -> object:
    """Of the labels that share this, the last counts."""
    return trial, *label[:3], label.final or label.person


def _read(known: dict[str, LabelRequest], path: Path, person: str) -> list[tuple[int, Label]]:
    """Its labels, each with its trial, or one error for all bad rows. A blank is no label."""
    sheet = read_items(path, _Row)
    found: dict[tuple[str, str], tuple[int, Label]] = {}
    refused = []
    for row, where in zip(sheet.items, sheet.places, strict=True):
        if not row.label:
            continue
        key, owner = row.key.lower(), " ".join(row.reviewer.split())
        try:
            if person and owner not in ("", person):
                raise RowError(sentence("anothers", owner=problems.shown(owner)))
            if request := known.get(key[1:].partition("-")[0]):
                how = key[0] == _SAMPLED, person or owner, key[0] == _FINAL
                request = LabelRequest(*request[:3], *how)
            if not request or key != _key(request, rubric := request.rubrics[0]):
                raise RowError(sentence("no_such_key", key=problems.shown(row.key)))
            label = request.label(rubric, _label(row.label, [*request.run.rubrics[rubric].labels]))
            if found.setdefault((key, request.person), label) != label:
                raise row_error("an earlier row gives this reply another label")
        except RowError as error:
            refused.append((where, error.wording))
    if refused:
        refuse_rows(refused)
    if not found:
        header = sheet.headers.get("label") or _LABEL
        raise InputError(sentence("no_labels", file=sheet.name, header=header))
    return list(found.values())


def _rows(request: LabelRequest, language: str, spelling: str) -> Iterator[tuple[Cells, Cells]]:
    """Each with the labels that it may take."""
    turns, references = request.material()
    names = {role: say(name, spelling) for role, name in ROLES.items() if spelling != "en"}
    seen = (
        "\n\n".join(f"[{names.get(role, role)}] {text}" for role, text in turns[:-1]),
        turns[-1][1],
        "\n".join(say(problems.located(*each), language) for each in references),
    )
    for name in request.rubrics:
        rubric = request.run.rubrics[name]
        words = {label: _spelt(label, spelling) for label in rubric.labels}
        choices = (
            problems.located(words[label], meaning) for label, meaning in rubric.labels.items()
        )
        cells = [
            _key(request, name),
            *(abridged(text, _LONGEST_CELL) for text in seen),
            say(rubric.question, language),
            "\n".join(f"{n} {say(choice, language)}" for n, choice in enumerate(choices, 1)),
            words.get(request.answers.get(name, ""), ""),
        ]
        yield cells, list(words.values())


def _key(request: LabelRequest, rubric: str) -> str:
    """It holds how the row was drawn, and a check that the conversation is still the same."""
    said = digest([(turn.role, turn.content) for turn in request.run.conversation(request.place)])
    kind = _FINAL if request.final else _SAMPLED if request.sampled else _PICKED
    return f"{kind}{request.run.address(request.place, rubric)}-{said[:6]}"


def _spelt(label: str, language: str) -> str:
    """In English a label is its id, which programs read."""
    name = name_of(label)
    return label if language == "en" or isinstance(name, str) else say(name, language)


def _label(written: str, labels: Sequence[str]) -> str:
    """From its number among the choices, or its name in any language."""
    spellings = {str(number): label for number, label in enumerate(labels, 1)}
    for code in reversed(LANGUAGES):
        spellings |= {header_key(_spelt(each, code)): each for each in labels}
    if (found := spellings.get(header_key(written).removesuffix(".0"))) is None:
        names = listed({code: _spelt(each, code) for code in LANGUAGES} for each in labels)
        raise RowError(sentence("no_such_label", label=problems.shown(written), names=names))
    return found
