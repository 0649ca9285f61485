"""What questions have in common: a column's value, a word or phrase, a length, or a subject."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, groupby, pairwise
from string import ascii_uppercase
from typing import Any, NamedTuple

import msgspec
import numpy as np
from Stemmer import Stemmer

from stakes.comparison.changed import question_of
from stakes.grading.lexicon import simplified
from stakes.measure.wording import Wording
from stakes.report.reasons import brief
from stakes.stats.grouping import group_texts
from stakes.stats.subgroups import FEWEST
from stakes.store.values import StoredItem
from stakes.text import Text, all_of

Embed = Callable[[Sequence[str]], Any]
sentence = Wording(__file__).sentence

_HAN = re.compile("[\u3400-\u9fff]")
_TOKEN = re.compile(r"(?:[^\W\d\u3400-\u9fff]|[\u0900-\u0dff])+(?:['’]t)?|\d+(?:\.\d+)?|\S")


class Trait(NamedTuple):
    holders: Sequence[int]
    is_vague: bool
    name: Text = ""
    words: tuple[str, ...] = ()


class Asked:
    """One version of an item."""

    def __init__(self, item: StoredItem) -> None:
        self.item, self.id, self.question = item, item.id, question_of(item)
        self.fields: dict[str, Any] = msgspec.json.decode(item.item)
        self.words = list(map(stem, _TOKEN.findall(self.question)))
        self.keys = _values(self.fields.get("answer"))
        self.options = dict(zip(ascii_uppercase, _values(self.fields.get("choices")), strict=False))


@cache
def stem(word: str) -> str:
    word = simplified(unicodedata.normalize("NFKC", word).casefold())
    return str(Stemmer("english", 0).stemWord(word))


def traits_of(items: Sequence[Asked], embed: Embed | None) -> Iterator[Trait]:
    words = defaultdict[tuple[str, ...], list[int]](list)
    cells = defaultdict[tuple[str, str], list[int]](list)
    for at, item in enumerate(items):
        for each in dict.fromkeys(chain(zip(item.words), pairwise(item.words))):
            words[each].append(at)
        own = [msgspec.json.decode(each) or {} for each in (item.item.extra, item.item.others)]
        for column, cell in (own[0] | own[1] | item.fields).items():
            for value in dict.fromkeys(_values(cell)) if cell != item.question else ():
                cells[column, value].append(at)
    yield from (Trait(s, not _is_word(w), words=w) for w, s in words.items() if len(s) >= FEWEST)
    for (column, value), some in cells.items():
        if len(some) >= FEWEST:
            name = sentence("value", column=column, value=brief(value))
            yield Trait(some, column in ("answer", "choices"), name)
    texts = [item.question for item in items]
    sizes = np.array(list(map(len, texts)))
    for cut in np.unique(np.quantile(sizes, np.arange(1, 10) / 10, method="lower")).tolist():
        yield Trait(np.flatnonzero(sizes <= cut).tolist(), True, sentence("short", n=cut))
        yield Trait(np.flatnonzero(sizes > cut).tolist(), True, sentence("long", n=cut))
    if embed and all(texts):
        found = group_texts(texts, embed(texts))
        for number, typical in enumerate(found.typical):
            name = sentence("subject", question=brief(texts[typical[0]]))
            yield Trait(np.flatnonzero(found.numbers == number).tolist(), True, name)


def name_of(traits: Sequence[Trait], item: Asked) -> Text:
    """Of traits that the same items have. Their words are quoted as they run in one of these."""
    wanted = {each.words for each in traits}
    marked = {at for at, word in enumerate(item.words) if (word,) in wanted}
    for at, pair in enumerate(pairwise(item.words)):
        # A pair adds nothing to a word that is enough alone, but one character is no word.
        if pair in wanted and (_is_word(pair) or wanted.isdisjoint(zip(pair))):
            marked |= {at, at + 1}
    tokens = enumerate(_TOKEN.finditer(item.question))
    runs = [list(run) for kept, run in groupby(tokens, lambda each: each[0] in marked) if kept]
    spans = (item.question[run[0][1].start() : run[-1][1].end()] for run in runs)
    quote = " … ".join({stem(span): span for span in spans}.values())
    names = [sentence("words", words=brief(quote, 100))] if quote else []
    names += [each.name for each in traits if each.name and not each.is_vague]
    return all_of(names[:3]) or traits[0].name


def _is_word(tokens: tuple[str, ...]) -> bool:
    """In Chinese, a pair of characters is the likeliest word."""
    return len(tokens) == (2 if all(map(_HAN.match, tokens)) else 1) and tokens[0].isalpha()


def _values(cell: object) -> list[str]:
    values = cell if isinstance(cell, list) else [cell]
    return [str(each) for each in values if isinstance(each, str | int | float)]
