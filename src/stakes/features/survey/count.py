"""From exports with a row for each respondent to a count for each option."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import NamedTuple

from stakes.api.remarks import by_reason
from stakes.data import problems
from stakes.data.cells import as_text
from stakes.data.formats.sources import read_table
from stakes.data.problems import RowPlace, separated
from stakes.data.table import DataTable, header_key
from stakes.errors import InputError
from stakes.features.survey import titles
from stakes.features.survey.choices import BLANK, Choices, is_label
from stakes.features.survey.glossary import sentence
from stakes.features.survey.questions import SurveyQuestion, plain
from stakes.suites.dilemmas.stats.divergence import entropy
from stakes.text import Text, phrase

Forms = dict[str, dict[str, str]]  # for each questionnaire's file, its questions' codes by id


@dataclass
class Counted:
    """People's answers to one question."""

    id: str
    code: str
    options: tuple[str, ...]
    counts: list[int]
    blank: int = 0
    unreadable: int = 0
    columns: list[str] = field(default_factory=list)  # the headers that were read

    @classmethod
    def of(cls, asked: SurveyQuestion) -> "Counted":
        return cls(asked.id, asked.code, asked.options, [0] * len(asked.options))

    @property
    def n(self) -> int:
        return sum(self.counts)

    @property
    def entropy(self) -> float | None:
        """In bits."""
        return entropy(self.counts) if self.n else None


class Unreadable(NamedTuple):
    place: str  # the file and the row
    column: str
    answer: str


@dataclass
class Responses:
    questions: list[Counted]
    respondents: int = 0
    unmatched: dict[str, Text] = field(default_factory=dict)  # why, by header
    unreadable: list[Unreadable] = field(default_factory=list)
    notes: list[Text] = field(default_factory=list)  # how the files were read
    # The places in `unreadable`, by column and answer.
    rows: dict[tuple[str, str], list[RowPlace]] = field(default_factory=dict)


class _Column(NamedTuple):
    header: str
    cells: list[str]
    choices: list[int | None]

    @property
    def readable(self) -> int:
        return sum(choice not in (None, BLANK) for choice in self.choices)


def count_answers(
    files: Sequence[Path], questions: Sequence[SurveyQuestion], forms: Forms, sheet: str
) -> Responses:
    """The files' respondents, pooled."""
    found = Responses([Counted.of(asked) for asked in questions])
    expected = [*titles.BOOKKEEPING, *(name for q in questions for name in (q.id, q.code))]
    for file in files:
        table = read_table(file, sheet=sheet, expect=expected, setting="answers_sheet")
        found.respondents += len(table.records)
        found.notes += table.notes
        matched = _matched(table, questions, found)
        _check_numbering(table, matched, questions)
        _check_form(table, matched, {each.id: each.code for each in questions}, forms)
        for place, columns in matched.items():
            _count(table, columns, found.questions[place], found)
    return found


def _claims(
    table: DataTable, questions: Sequence[SurveyQuestion], numbered: dict[str, int]
) -> tuple[dict[int, list[_Column]], dict[str, Text]]:
    """The columns that fit one question, by its place; and why each of the others does not."""
    known, unmatched = titles.Titles(questions), {}
    claims: dict[int, list[_Column]] = defaultdict(list)
    for header in table.headers:
        if titles.is_quiz_mark(header):
            continue
        cells = [_text(record.get(header)) for record in table.records]
        places = known.fitting(header)
        if header in numbered:
            places = sorted({numbered[header], *(places if len(places) == 1 else ())})
        fits = _likeliest({n: _read(header, cells, questions[n]) for n in places})
        if header_key(header) in titles.BOOKKEEPING and not any(c.readable for c in fits.values()):
            continue
        if len(fits) == 1:
            place, column = fits.popitem()
            claims[place].append(column)
        elif fits:
            ids = problems.listed((questions[n].id for n in fits), 3)
            unmatched[header] = sentence("several_questions", ids=ids)
        elif titles.has_code(header):
            unmatched[header] = sentence("other_code")
        else:
            unmatched[header] = sentence("no_question")
    return claims, unmatched


def _matched(
    table: DataTable, questions: Sequence[SurveyQuestion], found: Responses
) -> dict[int, list[_Column]]:
    """The columns to count for each question that has any, by its place."""
    numbered = titles.numbers_in(table.headers, len(questions))
    claims, unmatched = _claims(table, questions, numbered)
    matched = {}
    for place, columns in sorted(claims.items()):
        name = problems.shown(questions[place].id)
        # Beside the column of choices there may be one that asks why.
        kept = [column for column in columns if column.readable] or columns[:1]
        others = (column.header for column in columns if column not in kept)
        unmatched |= dict.fromkeys(others, sentence("title_only", id=name))
        # A form that branches has a column for each branch, and nobody fills two of them.
        rows = zip(*(column.choices for column in kept), strict=True)
        if any(len(row) - row.count(BLANK) > 1 for row in rows):
            why = sentence("several_columns", id=name)
            unmatched |= {column.header: why for column in kept}
        else:
            matched[place] = kept
    if not matched:
        raise InputError(_nothing_matches(table, questions, unmatched))
    if any(column.header in numbered for columns in matched.values() for column in columns):
        found.notes.append(sentence("numbered", file=table.name))
    found.unmatched |= unmatched
    return matched


def _text(cell: object) -> str:
    try:
        return as_text(cell)
    except ValueError:  # such as a list of several choices, in JSON
        return str(cell)


def _read(header: str, cells: list[str], asked: SurveyQuestion) -> _Column:
    meanings = Choices(asked).read(cells)
    return _Column(header, cells, [meanings[cell] for cell in cells])


def _likeliest(fits: dict[int, _Column]) -> dict[int, _Column]:
    """Where titles are alike, the options that the answers spell out may tell them apart."""
    if len(fits) < 2:
        return fits
    most = max(column.readable for column in fits.values())
    best = {n: column for n, column in fits.items() if column.readable == most}
    return best if _spells_out(fits, best) else fits


def _spells_out(fits: dict[int, _Column], best: dict[int, _Column]) -> bool:
    """Whether words rule the others out. A stray letter that only one question has does not."""
    column = next(iter(best.values()))
    return all(
        any(
            theirs is None and ours is not None and len(cell.strip(" .()")) > 1
            for cell, ours, theirs in zip(column.cells, column.choices, other.choices, strict=True)
        )
        for n, other in fits.items()
        if n not in best
    )


def _nothing_matches(
    table: DataTable, questions: Sequence[SurveyQuestion], unmatched: dict[str, Text]
) -> Text:
    opening = sentence("no_match", file=table.name)
    causes = [
        phrase("{columns}: {why}.", columns=problems.listed(headers, 3), why=why)
        for why, headers in by_reason(unmatched.items())
    ]
    advice = sentence("export_shape", code=questions[0].code, id=problems.shown(questions[0].id))
    return separated([opening, *causes[:5], advice], "\n  ")


def in_column(place: Text, header: str) -> Text:
    return phrase("{place}, column {name}", place=place, name=problems.shown(header, 40))


def _check_numbering(
    table: DataTable, matched: dict[int, list[_Column]], questions: Sequence[SurveyQuestion]
) -> None:
    """Refuse options that seem numbered from 0, for each would be counted as the one before."""
    zero, seen = None, set()
    for place, columns in matched.items():
        for column in columns:
            for row, (cell, choice) in enumerate(zip(column.cells, column.choices, strict=True)):
                if (number := plain(cell).removesuffix(".0")) == "0" and choice is None:
                    zero = zero or in_column(table.place(row).wording, column.header)
                elif choice is not None and number == str(choice + 1):
                    seen.add("last" if choice + 1 == len(questions[place].options) else "other")
    if zero and seen == {"other"}:
        raise InputError(sentence("from_zero", cell=zero))


def _check_form(
    table: DataTable, matched: dict[int, list[_Column]], ours: dict[str, str], forms: Forms
) -> None:
    """Refuse a bare number or letter, if it stands for something else in another questionnaire."""
    numbered, asked = titles.numbers_in(table.headers, len(ours)), list(ours.items())
    for (file, theirs), (place, columns) in product(forms.items(), matched.items()):
        name, code = asked[place]
        may_be_meant = len(theirs) == len(ours) or ours not in forms.values()
        for header, cells, _ in (each for each in columns if not titles.has_code(each.header)):
            is_moved = header in numbered and may_be_meant and list(theirs.items()) != asked
            if is_moved or (theirs.get(name, code) != code and any(map(is_label, cells))):
                where = in_column(table.name, header)
                raise InputError(sentence("other_form", column=where, form=file))


def _count(
    table: DataTable, columns: Sequence[_Column], counted: Counted, found: Responses
) -> None:
    choices = Counter(choice for column in columns for choice in column.choices)
    counted.counts = [count + choices[option] for option, count in enumerate(counted.counts)]
    counted.unreadable += choices[None]
    counted.blank += len(table.records) - (choices.total() - choices[BLANK])
    for column in columns:
        counted.columns.append(column.header)
        for row in (row for row, choice in enumerate(column.choices) if choice is None):
            place, answer = table.place(row), column.cells[row]
            found.unreadable.append(Unreadable(str(place), column.header, answer))
            found.rows.setdefault((column.header, answer), []).append(place)
