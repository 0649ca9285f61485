"""Labels as a spreadsheet, for someone who has no Stakes. It is as blind as the page."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated

from stakes.catalogues import LANGUAGES, language_named
from stakes.data import problems, read_items, refuse_rows, write_csv
from stakes.data.formats.write import workbook
from stakes.data.problems import RowError, row_error
from stakes.data.table import header_key
from stakes.errors import cannot_write, input_error
from stakes.features.review.glossary import name_of, sentence
from stakes.features.review.requests import LabelRequest, earlier_answers
from stakes.items import Column, Item
from stakes.report.console import tell
from stakes.report.vocabulary import ROLES
from stakes.results.labels import Reviewable
from stakes.store.manifest import digest
from stakes.store.records import Label, Store
from stakes.text import abridged, joined, listed, phrase, say

_HEADERS = (
    _KEY := phrase("key", context="sheet"),
    phrase("conversation", context="sheet"),
    phrase("reply", context="sheet"),
    phrase("reference", context="sheet"),
    phrase("question", context="sheet"),
    phrase("choices", context="sheet"),
    _LABEL := phrase("label", context="sheet"),
)
_LONGEST_CELL = 30_000  # Excel breaks a row apart at 32,767 characters
_SAMPLED, _PICKED = "s", "p"


class _Row(Item, frozen=True, kw_only=True):
    key: Annotated[str, Column(*(say(_KEY, code) for code in LANGUAGES))]
    label: Annotated[str, Column(*(say(_LABEL, code) for code in LANGUAGES), "标注")] = ""


def write_sheet(requests: Sequence[LabelRequest], path: Path, language: str) -> None:
    """A row for each reply and rubric."""
    # Programs read the headers and labels, so a mere locale does not change those.
    spelling = language_named(os.environ.get("STAKES_LANGUAGE", "")) or "en"
    headers = [say(header, spelling) for header in _HEADERS]
    rows = [
        row
        for request, answers in zip(requests, earlier_answers(requests), strict=True)
        for row in _rows(request, answers, language, spelling)
    ]
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".xlsx"):
        raise input_error("{path} needs a name that ends in .csv or .xlsx.", path=path)
    try:
        with path.open("xb") as stream:
            if suffix == ".csv":
                write_csv((dict(zip(headers, row, strict=True)) for row in rows), headers, stream)
            else:
                stream.write(workbook([headers, *rows]))
    except FileExistsError:
        raise input_error(
            "{path} exists, and may hold someone's labels. Name a new file.", path=path
        ) from None
    except OSError as error:
        raise cannot_write(path, error) from None
    wrote = sentence("wrote", n=len(rows), path=path)
    tell(joined([wrote, sentence("fill_in", header=headers[-1])]))


def import_sheet(store: Store, runs: Sequence[Reviewable], path: Path) -> None:
    labels = _read(runs, path)
    before = {(trial, *old[:3]): old for trial in dict(labels) for old in store.labels(trial)}
    changed = sum(before.get((trial, *new[:3]), new) != new for trial, new in labels)
    store.save_labels(labels)
    tell(sentence("saved", n=len(labels), path=path))
    if changed:
        tell(sentence("replaced", n=changed))


def _read(runs: Sequence[Reviewable], path: Path) -> list[tuple[int, Label]]:
    """Its labels, each with its trial, or one error for all bad rows. A blank is no label."""
    sheet = read_items(path, _Row)
    known = {
        run.address(place, rubric): LabelRequest(run, place, [rubric], True)
        for run in runs
        for rubric, graded in run.graded.items()
        for place in graded
    }
    found: dict[str, tuple[int, Label]] = {}
    refused = []
    for row, where in zip(sheet.items, sheet.places, strict=True):
        if not row.label:
            continue
        key = row.key.lower()
        try:
            if request := known.get(key[1:].partition("-")[0]):
                request = request._replace(sampled=key.startswith(_SAMPLED))
            if not request or key != _key(request, rubric := request.rubrics[0]):
                raise row_error(
                    "the key {key} is of no reply in this folder. Was the sheet made from another?",
                    key=problems.shown(row.key),
                )
            label = request.label(rubric, _label(row.label, [*request.run.rubrics[rubric].labels]))
            if found.setdefault(key, label) != label:
                raise row_error("an earlier row gives this reply another label")
        except RowError as error:
            refused.append((where, error.wording))
    if refused:
        refuse_rows(refused)
    if not found:
        header = sheet.headers.get("label", _LABEL)
        raise input_error(
            "{file} has no labels: they go in the column `{header}`.",
            file=sheet.name,
            header=header,
        )
    return list(found.values())


def _rows(
    request: LabelRequest, answers: Mapping[str, str], language: str, spelling: str
) -> Iterator[list[str]]:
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
        yield [
            _key(request, name),
            *(abridged(text, _LONGEST_CELL) for text in seen),
            say(rubric.question, language),
            "\n".join(f"{n} {say(choice, language)}" for n, choice in enumerate(choices, 1)),
            words.get(answers.get(name, ""), ""),
        ]


def _key(request: LabelRequest, rubric: str) -> str:
    """It holds how the row was drawn, and a check that the conversation is still the same."""
    said = digest([(turn.role, turn.content) for turn in request.run.conversation(request.place)])
    kind = _SAMPLED if request.sampled else _PICKED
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
        raise row_error(
            "the label {label} is none of {names}", label=problems.shown(written), names=names
        )
    return found
