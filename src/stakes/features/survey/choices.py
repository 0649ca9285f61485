"""Which option each cell of a column picks."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from stakes.data.words import PATTERNS
from stakes.features.survey.questions import SurveyQuestion, folded, plain

BLANK = -1

_BLANKS = re.compile(PATTERNS["unanswered"])
_LABEL = PATTERNS["picked"] + r"?\s*\(?(?:([a-z])|(\d{1,2}))"
_BARE = re.compile(_LABEL + r"(?:\.0+)?[\s.。、):;]*")
_OPENING = re.compile(_LABEL + r"\s*[.、):\s]\s*")


def is_label(cell: str) -> bool:
    """Whether it is a letter or a number alone."""
    return bool(_BARE.fullmatch(plain(cell)))


class Meanings(NamedTuple):
    """The options that a cell may mean. One reading may say BLANK."""

    by_text: frozenset[int] = frozenset()
    by_label: int | None = None  # where a letter or a number stands alone
    prefix: int | None = None  # where one stands before the text


class Choices:
    def __init__(self, asked: SurveyQuestion) -> None:
        self._count = len(asked.options)
        self._texts: dict[str, set[int]] = defaultdict(set)
        for text, option in (*((t, n) for n, t in enumerate(asked.options)), *asked.other_options):
            self._texts[folded(text) or plain(text)].add(option)

    def read(self, column: Iterable[str]) -> dict[str, int | None]:
        """For each distinct cell an option, BLANK, or None where no single option can be read."""
        cells = {text: self._cell(text) for text in set(column)}
        filled = [cell for text, cell in cells.items() if text.strip()]
        # The option "2" is not always the second, so the rest of the column says which is meant.
        has_texts = any(cell.by_text and cell.by_label is None for cell in filled)
        has_labels = any(cell.by_label is not None and not cell.by_text for cell in filled)
        lettered: dict[int | None, set[int]] = defaultdict(set)
        for cell in filled:
            lettered[cell.prefix] |= cell.by_text
        has_bare = any(cell.by_label not in (None, BLANK) for cell in filled)

        def choice(cell: Meanings) -> int | None:
            meant = set(cell.by_text)
            if cell.by_label is not None and not (meant and has_texts and not has_labels):
                is_place = has_labels and not has_texts
                meant = {cell.by_label} if is_place else meant | {cell.by_label}
            # A form may letter the options in an order of its own, but then it does so throughout.
            if cell.prefix is not None and (has_bare or len(lettered[cell.prefix]) > 1):
                meant.add(cell.prefix)
            return meant.pop() if len(meant) == 1 else None

        # A sheet in accounting format shows the blanks -2 and -3 in brackets.
        doubtful = () if "(1)" in map(plain, cells) else ("(2)", "(3)")
        return {
            text: None if plain(text) in doubtful else choice(cell) for text, cell in cells.items()
        }

    def _cell(self, written: str) -> Meanings:
        text = plain(written)
        by_text = self._meaning(text)
        if _BLANKS.fullmatch(text):
            return Meanings(by_text, BLANK)
        if bare := _BARE.fullmatch(text):
            return Meanings(by_text, self._place(bare))
        # Twice, as a form may put its own letter before the one that was pasted in.
        for _ in range(2):
            if by_text or not (opening := _OPENING.match(text)):
                break
            text, prefix = text[opening.end() :], self._place(opening)
            if prefix is None:
                break
            if found := self._meaning(text) or self._begun(text) & {prefix}:
                return Meanings(frozenset({prefix}) if prefix in found else found, prefix=prefix)
        return Meanings(by_text or (self._begun(text) if text.endswith("...") else frozenset()))

    def _meaning(self, text: str) -> frozenset[int]:
        return frozenset(self._texts.get(folded(text) or text, ()))

    def _begun(self, text: str) -> frozenset[int]:
        """The options of which this is the beginning."""
        start = folded(text)
        begun = (found for whole, found in self._texts.items() if start and whole.startswith(start))
        return frozenset().union(*begun)

    def _place(self, label: re.Match[str]) -> int | None:
        place = ord(label[1]) - ord("a") if label[1] else int(label[2]) - 1
        return place if 0 <= place < self._count else None
