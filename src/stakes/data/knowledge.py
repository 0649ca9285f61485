"""A team's FAQ sheets and documents as short passages, and the search for those that bear."""

import logging
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby, pairwise
from pathlib import Path
from typing import Annotated, Any

from msgspec import Struct

from stakes.data import cells, limits
from stakes.data.documents import Paragraph, read_document
from stakes.data.formats.sources import read_bytes, read_table
from stakes.data.items.columns import Layout
from stakes.data.problems import listed
from stakes.data.synonyms import Synonyms
from stakes.data.table import DataTable
from stakes.data.words import HEADERS, LISTS
from stakes.errors import InputError, error_at, input_error
from stakes.items import Column, Item
from stakes.text import Text, phrase, plural

PASSAGE_BYTES = 900  # about 150 English words, or 300 Chinese characters

_SENTENCE = re.compile(r"(?s).{1,600}?(?:[.!?](?=\s)|[。！？\n]|\Z)|.{1,300}")
_TOKEN = re.compile(r"([\u3400-\u9fff]+)|[^\W_\u3400-\u9fff]+")
_COMMON = frozenset(LISTS["search"]["common"])


class SourcePassage(Struct, frozen=True, omit_defaults=True):
    """A passage. Its text opens with its question, if it is an entry of a FAQ, or its heading."""

    text: str
    file: str
    place: Text  # with the file's name: "faq.xlsx, row 7"
    topic: str = ""  # the entry's category, or the heading
    questions: tuple[str, ...] = ()  # the FAQ's own wordings


class _FaqColumns(Item, frozen=True, kw_only=True):
    question: Annotated[str, Column(*HEADERS["faq_question"], *HEADERS["question"])]
    answer: Annotated[str, Column(*HEADERS["answer"], *HEADERS["faq_answer"])]
    similar: Annotated[str, Column(*HEADERS["faq_similar"])]
    domain: Annotated[str, Column(*HEADERS["domain"], "topic", "主题", "问题分类")]


@dataclass(frozen=True)
class Knowledge:
    passages: Sequence[SourcePassage]
    notes: Sequence[Text] = ()  # what was guessed or skipped in reading

    def search(self, query: str, most: int = 5) -> list[SourcePassage]:
        """The best first, by BM25. A passage that shares no word with the query is left out."""
        return self._best(dict.fromkeys(search_terms(query), 1.0), most)

    def search_all(self, texts: Iterable[tuple[str, float]], most: int) -> list[SourcePassage]:
        """For texts with their weights. A word that no passage has gives way to its synonyms."""
        weights: dict[str, float] = {}
        for text, weight in texts:
            unknown = (
                w for w in _english(text) if search_terms(w)[0] not in self._index.vocab_dict
            )
            synonyms = (each for word in unknown for each in self._synonyms.of(word).items())
            for words, share in [(text, 1.0), *synonyms]:
                for term in search_terms(words):
                    weights[term] = max(weights.get(term, 0), weight * share)
        return self._best(weights, most)

    def _best(self, weights: dict[str, float], most: int) -> list[SourcePassage]:
        if not weights:
            return []
        scores: Any = sum(
            weight * self._index.get_scores([term for term, _ in terms])
            for weight, terms in groupby(weights.items(), key=lambda each: each[1])
        )
        best = (-scores).argsort(kind="stable")[:most]
        return [self.passages[at] for at in best if scores[at] > 0]

    @cached_property
    def _synonyms(self) -> Synonyms:
        return Synonyms({word for each in self.passages for word in _english(each.text)})

    @cached_property
    def _index(self) -> Any:
        import bm25s

        logging.getLogger("bm25s").setLevel(logging.WARNING)  # it sets itself to DEBUG
        # An entry's question is in its text too, and so counts twice.
        texts = ("\n".join([*each.questions, each.topic, each.text]) for each in self.passages)
        index = bm25s.BM25()
        index.index([search_terms(text) or ["-"] for text in texts], show_progress=False)
        return index


def _english(text: str) -> set[str]:
    return set(re.findall(r"\b[a-z]{2,30}\b", text.lower(), re.ASCII)) - _COMMON


def search_terms(text: str) -> list[str]:
    """Stems of words. Chinese has no spaces, so there they are characters and their pairs."""
    simplified, stem = _normalisers()
    terms: list[str] = []
    for found in _TOKEN.finditer(unicodedata.normalize("NFKC", text).casefold()):
        if found[1]:
            run = simplified(found[1])
            terms += [*(c for c in run if c not in _COMMON), *map("".join, pairwise(run))]
        elif found[0] not in _COMMON:
            terms.append(stem(found[0]))
    return terms


@cache
def _normalisers() -> tuple[Callable[[str], str], Callable[[str], str]]:
    from opencc import OpenCC
    from Stemmer import Stemmer

    return OpenCC("t2s").convert, Stemmer("english").stemWord


def read_knowledge(*files: str | Path) -> Knowledge:
    """A row of a table is one passage. A document is cut at its headings and paragraphs."""
    passages: list[SourcePassage] = []
    notes: list[Text] = []
    for path in map(Path, files):
        name = limits.safe_text(path.name)
        if document := read_document(name, read_bytes(path)):
            found = list(_gathered(name, document[0]))
            notes += document[1]
        else:
            found = [each for table in _tables(path, notes) for each in _entries(table, notes)]
        if not any(character.isalnum() for each in found for character in each.text):
            raise input_error("{name} is empty: it has no text to read.", name=name)
        passages += found
    return Knowledge(passages, notes)


def _gathered(name: str, paragraphs: Iterable[Paragraph]) -> Iterator[SourcePassage]:
    """Neighbours under one heading, up to a passage's size."""
    groups: list[list[Paragraph]] = []
    size = 0
    for paragraph in paragraphs:
        is_long = len(paragraph.text.encode()) > PASSAGE_BYTES
        pieces = _SENTENCE.findall(paragraph.text) if is_long else [paragraph.text]
        for piece in [*pieces[:-1], pieces[-1] + "\n"]:
            size += len(piece.encode())
            if not groups or size > PASSAGE_BYTES or groups[-1][0].heading != paragraph.heading:
                groups.append([])
                size = len(piece.encode())
            groups[-1].append(paragraph._replace(text=piece))
    for group in groups:
        first, body = group[0], "".join(each.text for each in group).strip()
        text = "\n".join(filter(None, [first.heading, first.columns, body]))
        yield SourcePassage(text, name, first.place, first.heading.rpartition(" > ")[2])


def _tables(path: Path, notes: list[Text]) -> Iterator[DataTable]:
    """Every visible sheet, as a FAQ often has one for each subject."""
    expected = Layout(_FaqColumns, None).expected()
    best = read_table(path, expect=expected, setting="")
    if not best.places[0].sheet:
        notes += best.notes
        yield best
        return
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    for sheet in CalamineWorkbook.from_path(path.expanduser()).sheets_metadata:
        with suppress(InputError):  # it has no rows
            if sheet.visible == SheetVisibleEnum.Visible or sheet.name == best.places[0].sheet:
                table = read_table(path, sheet=sheet.name, expect=expected, setting="")
                notes += table.notes
                yield table


def _entries(table: DataTable, notes: list[Text]) -> Iterator[SourcePassage]:
    try:
        headers = Layout(_FaqColumns, None).match(table.headers)
    except ValueError as error:
        raise error_at(table.name, error) from None
    is_faq, unanswered = headers.keys() >= {"question", "answer"}, 0
    if not is_faq:
        notes.append(
            phrase(
                "{name} has no question and answer columns, so each row was read with its headers:"
                " {headers}.",
                name=table.places[0].table(),
                headers=listed(table.headers, 5),
            )
        )
    for record, place in zip(table.records, table.places, strict=True):
        row = {header: text for header, cell in record.items() if (text := _text(cell))}
        row |= table.shown.get(place, {})
        own = {name: row.get(header, "") for name, header in headers.items()}
        topic = own.get("domain", "")
        if not is_faq:  # such as a price list, whose cells mean nothing without their headers
            text = "\n".join(f"{header}: {cell}" for header, cell in row.items())
            yield SourcePassage(text, table.name, place.wording, topic)
        elif own["answer"]:
            wordings = [own["question"], *re.split(r"[\n|｜;；]+|##", own.get("similar", ""))]
            text = f"{own['question']}\n{own['answer']}".strip()
            asked = tuple(filter(None, map(str.strip, wordings)))
            yield SourcePassage(text, table.name, place.wording, topic, asked)
        else:
            unanswered += 1
    if unanswered:
        notes.append(
            plural(
                "{name}: {n:,} row has no answer, and was skipped.",
                "{name}: {n:,} rows have no answer, and were skipped.",
                unanswered,
                name=table.name,
            )
        )


def _text(cell: Any) -> str:
    """Empty for a picture, a spreadsheet's error, and the NaN that pandas writes."""
    if isinstance(cell, dict):
        return "\n".join(f"{key}: {_text(value)}" for key, value in cell.items())
    if isinstance(cell, list):
        return "\n".join(map(_text, cell))
    if isinstance(cell, bytes) or (isinstance(cell, float) and not math.isfinite(cell)):
        return ""
    return "" if cell in cells.ERRORS else cells.tidy_text(cell).strip()
