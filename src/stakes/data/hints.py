"""Advice on columns that were not read, but look as if the scores need them."""

import re
from collections.abc import Iterable, Iterator

_ABOUT_REFUSING = re.compile("(?i)refus|answerab|abstain|拒答|拒绝|可答|能答")


def for_ignored_columns(names: Iterable[str]) -> Iterator[str]:
    for name in filter(_ABOUT_REFUSING.search, names):
        yield (
            f"If {name} says which questions must be refused, the scores need it: give"
            f" --set columns.must_refuse={name}, or columns.answerable if yes means answer."
        )
