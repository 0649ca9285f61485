"""Advice on columns that were not read, but look as if the scores need them."""

import re
from collections.abc import Iterable, Iterator

from stakes.data.words import PATTERNS
from stakes.text import Text, phrase

_ABOUT_REFUSING = re.compile(PATTERNS["about_refusing"], re.IGNORECASE)


def for_ignored_columns(names: Iterable[str]) -> Iterator[Text]:
    for name in filter(_ABOUT_REFUSING.search, names):
        yield phrase(
            "If {name} says which questions must be refused, the scores need it: give --set"
            " columns.must_refuse={name}, or columns.answerable if yes means answer.",
            name=name,
        )
