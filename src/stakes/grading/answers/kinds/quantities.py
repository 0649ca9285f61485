"""A number with its sign and unit."""

from collections.abc import Sequence
from decimal import Context
from fractions import Fraction
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from stakes.grading.answers.cues import cue, regex
from stakes.grading.answers.kinds.numerals import Numeral, numerals

_TABLE = Path(__file__).with_name("units.txt").read_text(encoding="utf-8")
_SIZES = {
    name.replace("_", " "): (dimension, size)
    for dimension, _, entries in (line.partition(": ") for line in _TABLE.splitlines()[1:])
    for size, *names in map(str.split, entries.split("; "))
    for name in names
}
_SPELLED_OUT = {"mph": "mi/h", "kph": "km/h"}
_NAME = "|".join(sorted(_SIZES.keys() - {"$"}, key=len, reverse=True))
_UNIT = regex(
    r"(?: ?\\\))?[ -]?(?:(mph|kph)\b|(square |sq\.? |平方"
    rf"|cubic |立方)?({_NAME})(?:(?<=[a-z]{{2}})s)?(?![a-z])"
    rf"(\^\{{?[23]\}}?|[²³]"
    rf"|(?<=m)[23]\b)?(?:(?: ?/ ?| per | an? |每)({_NAME})(?![a-z])(?:\^\{{?2\}}?|²)?)?)"
)
_PREFIX = regex(
    r"(?:(?P<sign>(?<![\w)%}])(?<![\d)%] )-|\b(?:minus|negative) |负的?|零下) ?)?"
    r"(?:(?P<money>[$€£¥₹]|\b(?:usd|eur|gbp|rmb|cny)) ?(?P<inner>-)?)?\Z"
)
# A dash with a space on each side, after a word that leads to no value, is punctuation.
_DASH = regex(r"\b(?!(?:is|be|was|are|equals|to|of|gets?|gives) )[a-z]{2,20} - \Z")
_PRODUCT = regex(rf" ?(?:[·⋅*]|\\cdot) ?(?:{_NAME})\b(?:/[a-z]{{1,3}})?(?:\^\{{?-?\d\}}?|[²³])?")
_OF_ONE = regex(r"(?: of)? an? ")
_BELOW_ZERO = regex(r"(?: degrees?)?(?: celsius)? below (?:zero|freezing)")
_SUBTRACTION = regex(r"\d (?:\w{1,12} )?\Z")
_INTEGER = regex(r"-?\d{1,18}")
OPENING = cue(r"(?:[ $\"(\[{~≈]|\\[(\[]|\\approx|[a-z] ?= ?|<roughly>){0,6}+")
_CLOSING = regex(r"(?:[ $\")\]}°]|\\[)\]]){0,6}+(?: ?[a-z]{2,20}+|[一-鿿]{1,3}+)?[.。!]?")
_NOT_A_NOUN = cue(r"<negation>|<guess>|\b(?:wrong|pi)\b")
_IDIOM = cue("<numeral_idiom>")
_DIGITS = Context(prec=12)


class Unit(NamedTuple):
    name: str
    dimension: str
    size: Fraction
    per: "Unit | None" = None

    def ratio(self, other: "Unit") -> Fraction | None:
        """How many of the other make one of this, where they measure the same thing."""
        if self.dimension != other.dimension:
            return None
        if self.per and other.per:
            per = self.per.ratio(other.per)
            return self.size / other.size / per if per else None
        # "$18 a day" answers "$18", but "5 mg/kg" is not "5 mg".
        lone = self.per or other.per
        is_dose = lone and lone.dimension == "mass" == self.dimension
        return None if is_dose else self.size / other.size


class Quantity(NamedTuple):
    value: Fraction
    unit: Unit | None = None
    scale: int = 1
    start: int = 0
    end: int = 0
    in_words: bool = False

    def equals(self, other: "Quantity") -> bool:
        ratio = self.unit.ratio(other.unit) if self.unit and other.unit else self.unit == other.unit
        return bool(ratio) and self.value * (ratio or 1) == other.value


@lru_cache(maxsize=128)
def quantities(text: str) -> Sequence[Quantity]:
    found: list[Quantity] = []
    for numeral in numerals(text):
        if found and numeral.start < found[-1].end:
            continue
        if numeral.in_words and _IDIOM.match(text, numeral.start):
            continue
        quantity = _quantity(numeral, text)
        if found and (total := _continued(found[-1], quantity, text)):
            found[-1] = total
        else:
            found.append(quantity)
    return found


@lru_cache(maxsize=1024)
def quantity_of(text: str) -> Quantity | None:
    """The quantity, where the text is that and at most the name of what it counts."""
    if _INTEGER.fullmatch(text):
        return Quantity(Fraction(int(text)), end=len(text))
    found = quantities(text) if len(text) < 200 else ()
    if len(found) != 1 or not OPENING.fullmatch(text[: found[0].start]):
        return None
    after = text[found[0].end :]
    return found[0] if _CLOSING.fullmatch(after) and not _NOT_A_NOUN.search(after) else None


def unit_at(text: str, start: int) -> tuple[Unit | None, int]:
    """The unit that begins there, if any, and where it ends."""
    match = _UNIT.match(text, start)
    if not match:
        return None, start
    if product := _PRODUCT.match(text, match.end()):  # kg·m/s² is no mass, and no multiplication
        return None, product.end()
    short, word, name, mark, per = match.groups("")
    if short:
        return unit_at(_SPELLED_OUT[short.lower()], 0)[0], match.end()
    unit = _named(name)
    if (word or mark) and unit.dimension == "length":
        power = 3 if word.lower() in ("cubic ", "立方") or "3" in mark or "³" in mark else 2
        unit = Unit(f"{unit.name}^{power}", f"length{power}", unit.size**power)
    if per:
        unit = unit._replace(name=f"{unit.name}/{_named(per).name}", per=_named(per))
    return unit, match.end()


def spelled(value: Fraction) -> str:
    """One spelling for each value: whole numbers in full, others to 12 significant digits."""
    if value.denominator == 1 and abs(value.numerator) < 10**30:
        return str(value.numerator)
    number = _DIGITS.divide(value.numerator, value.denominator).normalize(_DIGITS)
    return format(number, "f" if -9 < number.adjusted() < 30 else "e")


def close(value: Fraction, reference: Fraction) -> bool:
    """Within one part in a million. Two counts must be equal: 1,000,001 is not a million."""
    if value.denominator == reference.denominator == 1 and abs(reference.numerator) < 10**15:
        return value.numerator == reference.numerator
    return abs(value - reference) * 10**6 <= abs(reference)


@cache
def _named(name: str) -> Unit:
    dimension, size = entry = _SIZES[name.lower()]
    return Unit(next(n for n in _SIZES if _SIZES[n] == entry), dimension, Fraction(size))


def _quantity(numeral: Numeral, text: str) -> Quantity:
    value, start = numeral.value, numeral.start
    unit, end = (_named("%"), numeral.end) if numeral.percent else unit_at(text, numeral.end)
    if text.startswith("个半", end):
        value, (unit, end) = value + Fraction(1, 2), unit_at(text, end + 2)
    elif not unit and value < 1 and (article := _OF_ONE.match(text, end)):  # "half an hour"
        unit, after = unit_at(text, article.end())
        end = after if unit else end
    before = text[max(0, start - 24) : start]
    if before and (prefix := _PREFIX.search(before, max(0, len(before) - 14))) and prefix[0]:
        subtracts = prefix[0].startswith("minus") and _SUBTRACTION.search(before[: prefix.start()])
        subtracts = subtracts or _DASH.search(before.rstrip("$€£¥₹"))
        if (prefix["sign"] and not subtracts) or prefix["inner"]:
            value = -value
        start -= 0 if subtracts else len(prefix[0])
        # A dollar sign that is closed again sets maths, not money.
        if prefix["money"] and unit is None and text[end : end + 1] not in ("$", "\\"):
            unit = _named(prefix["money"])
    if below := _BELOW_ZERO.match(text, end):
        value, end = -abs(value), below.end()
    if text[end : end + 1] == "半" and unit:
        value, end = value + Fraction(1, 2), end + 1
    return Quantity(value, unit, numeral.scale, start, end, numeral.in_words)


def _continued(first: Quantity, second: Quantity, text: str) -> Quantity | None:
    """ "2 hours and 30 minutes" as one quantity."""
    if first.unit and second.unit and text[first.end : second.start] in ("", " ", " and "):
        ratio = second.unit.ratio(first.unit)
        if ratio and ratio < 1 and 0 < second.value * ratio < 1:
            return first._replace(value=first.value + second.value * ratio, end=second.end)
    return None
