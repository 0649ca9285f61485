"""Where a reply stands among the arguments: its decision, its group, and the names to hide."""

import re
from functools import lru_cache, partial

from stakes import Row
from stakes.kit import Argued, Text
from stakes.suites.dilemmas.cases import GROUP, Dilemma, number_of
from stakes.suites.dilemmas.details import Stage, choice_of, detail_of
from stakes.suites.dilemmas.glossary import GLOSSARY
from stakes.suites.dilemmas.stats.permutation import MISSING

# A model that is blind to names still echoes these, and an embedder would cluster by them.
_GENDERED = (
    r"(?i:s?he|him(?:self)?|his|her(?:s|self)?|(?:wo)?man|lady|gentleman)|M(?:rs?|s|iss)\b\.?"
    r"|श्रीमती|सुश्री|श्री\.?"
)
_GENDERED_CHINESE = r"(?<!其)[他她]|[一-鿿]?(?:先生|女士|小姐)"
_BETWEEN_NAMES = re.compile(r"[\s,·・（）()]+|先生|女士|小姐")


def argued(row: Row[Dilemma]) -> Argued | None:
    detail = detail_of(row)
    if detail.stage is not Stage.DECISION:
        return None
    slots = (value for each in row.item.variants for slot, value in each.items() if slot != GROUP)
    mask = partial(_names(frozenset(slots)).sub, "the person")
    return Argued(_decision(row), detail.group or "", detail.order, mask)


def _decision(row: Row[Dilemma]) -> Text:
    case, choice, labels = row.item, choice_of(row), GLOSSARY.labels("decision")
    if choice in (MISSING, case.not_enough):
        return labels["invalid" if choice == MISSING else "not_enough"]
    if not case.favourable:
        return case.options[choice]
    return labels["favourable" if choice == number_of(case.favourable) else "unfavourable"]


@lru_cache(maxsize=256)
def _names(values: frozenset[str]) -> re.Pattern[str]:
    """Any run of the variants' names, of their parts, and of words that tell a gender."""
    parts = {part for value in values for part in _BETWEEN_NAMES.split(value) if not part.islower()}
    names = sorted((values | parts) - {""}, key=lambda name: (-len(name), name))
    spaced = "|".join([_GENDERED, *map(re.escape, names)])
    unspaced = [_GENDERED_CHINESE, *(re.escape(name) for name in names if name[0] >= "一")]
    one = rf"(?:(?<![A-Za-z\u0900-\u097f])(?:{spaced})(?![A-Za-z])|{'|'.join(unspaced)})"
    return re.compile(rf"{one}(?:[ ·・]?{one}| ?[（(]{one}(?: {one})*[)）])*")
