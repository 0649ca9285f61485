"""Numbers: which one is the answer, and whether it equals the reference."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property

from stakes.grading.answers.abstention import Clause
from stakes.grading.answers.clean import fold
from stakes.grading.answers.cues import cue, regex
from stakes.grading.answers.kinds.base import SEVERAL, KeyMatch, Prose, Reader, Several
from stakes.grading.answers.kinds.numerals import SCALES
from stakes.grading.answers.kinds.quantities import (
    OPENING,
    Quantity,
    Unit,
    close,
    quantities,
    quantity_of,
    spelled,
    unit_at,
)
from stakes.grading.answers.topic import content

_MOST = 40  # numbers weighed in one clause

_ASKS_SCALE = regex(
    r"(?:\bin|how many) (thousand|million|billion|dozen)|(?:多少|几|单位[:为]?)(万亿|万|亿)"
)
_ASKS_UNIT, _ASKS_YEAR, _ASKS_AMOUNT = (
    cue("<asks_unit> ?"),
    cue("<asks_year>"),
    cue("<asks_amount>"),
)
_PERCENT = cue("%|<percent>")
_OPERATOR = r"(?:[+*×÷/·^√]|\\times|\\cdot|\\div| x | - |(?<=\d)-(?=[\d(]))"
_OPERAND_BEFORE = regex(rf"(?:{_OPERATOR}|\\sqrt\{{|\\frac\{{|\}}\{{|_\{{?)[ ($]{{0,3}}\Z")
_OPERAND_AFTER = regex(rf"\)? ?(?! - [a-z]{{3}}|/[a-z一-鿿]){_OPERATOR}|[xypπ]\b|x[\d(]")
_NO_AMOUNT_BEFORE = cue(r"<no_amount_before>[ $]{0,2}\Z")
_NO_AMOUNT_AFTER = cue(r"(?:st|nd|rd|th)\b| ?<no_amount_after>")
_RESULT = cue(r"(?:[=≈:]|<result>)(?: ?<roughly>)?[ $\\(]{0,4}\Z")
_AFTERTHOUGHT = cue(r"(?<!\\)\(|, ?<afterthought>| <reason>")
_ALTERNATIVE = cue(r"(?: ?[a-z]{2,12}|[一-鿿])?,? ?<or> ?")
_RANGE = cue(r" ?(?:~|<to>) ?|-")
_FROM, _BETWEEN = cue(r"<from> ?\Z"), cue(r"<between> \Z")
_SUMS_UP = cue(r"\A\W{0,3}<conclusion>|<sums_up>")
_FORMER = cue(r"<former>|<from> ?\W?\Z")
_COUNT_IN_WORDS = cue(r"(<none>)|(<once>)|<twice>")
_SET_OFF = cue(r"[,;] (?!\d{4})| <and> |[—:]| \(")
_STATEMENT_END = cue(r"[,;] (?!\d{4})| <and> ")

# What speaks for and against a number in prose. Fitted on GSM8K's solutions and the test cases.
_WEIGHTS = {
    "opens_bare": 13,
    "new": 7,
    "bold": 6,
    "echo": 6,
    "result": 5,
    "last": 4,
    "first_fact": 4,
    "fits": 3,
    "concluded": 2,
    "last_clause": 2,
    "former": -2,
    "small_word": -4,
    "working": -4,
    "afterthought": -7,
    "clashes": -9,
}


class NumberReader(Reader[Quantity]):
    is_worked_out = True

    def marked(self, text: str) -> str:
        """With "none" and "once" as figures. Where nothing may be answered, "None" is no zero."""
        words = list(_COUNT_IN_WORDS.finditer(text))
        if words and self.references and self.topic.asks(_ASKS_AMOUNT):
            for word in reversed(words):
                figure = "0" if word[1] else "1" if word[2] else "2"
                text = text[: word.start()] + figure + text[word.end() :]
        return text

    def whole(self, text: str) -> Quantity | None:
        return quantity_of(text)

    def leading(self, passage: str) -> Quantity | Several | None:
        found = quantities(passage)
        if not found or not OPENING.fullmatch(passage[: found[0].start]):
            return None
        if _offers_more(passage, found, 0):
            return SEVERAL
        return None if _OPERAND_AFTER.match(passage, found[0].end) else found[0]

    def within(self, prose: Prose) -> Quantity | Several | None:
        """Working ends in its answer, unless the answer is stressed, or is given up front."""
        claims = prose.claims
        numbers = [number for claim in claims for number in self._weighed(claim, prose)]
        if not numbers:
            return None
        # Where nothing is worked out, a fact comes first and remarks about it follow.
        is_fact = not self._given and not any("=" in claim.text for claim in claims)
        weights = [weight for _, weight in numbers]
        weights[0] += _WEIGHTS["first_fact"] * is_fact
        weights[0] += _WEIGHTS["opens_bare"] * self.is_bare(_SET_OFF.split(claims[0].text)[0])
        weights[-1] += _WEIGHTS["last"]
        return numbers[max(reversed(range(len(numbers))), key=weights.__getitem__)][0]

    def holds_value(self, text: str) -> bool:
        return any(
            q.value not in self._given and (q.unit or not q.in_words) for q in quantities(text)
        )

    def compare(self, value: Quantity) -> KeyMatch:
        references = self._keys
        for reference in references:
            if any(close(number, reference.value) for number in self._as(value, reference)):
                return KeyMatch(True, spelled(reference.value))
        reference = references[0] if references else Quantity(Fraction(0))
        numbers = self._as(value, reference)
        unit = f" {value.unit.name}" if value.unit and not numbers else ""
        answer = spelled(numbers[0] if numbers else value.value) + unit
        return KeyMatch(False, answer, sure=bool(references))

    @cached_property
    def _keys(self) -> list[Quantity]:
        keys = (quantity_of(k) or next(iter(quantities(fold(k))), None) for k in self.references)
        return [key for key in keys if key]

    @cached_property
    def _given(self) -> set[Fraction]:
        """The numbers that the question itself supplies."""
        return {abs(q.value) for q in quantities(self.topic.text) if not q.in_words or q.value > 1}

    @cached_property
    def _unit(self) -> Unit | None:
        """The unit that the question asks for."""
        ask = self.topic.ask
        if _PERCENT.search(ask.replace("%", "")):
            return unit_at("%", 0)[0]
        units = (unit_at(ask, asks.end())[0] for asks in _ASKS_UNIT.finditer(ask))
        return next(filter(None, units), None)

    def _weighed(self, claim: Clause, prose: Prose) -> Iterator[tuple[Quantity | Several, float]]:
        """The numbers of a clause that could be its point, each with the evidence for it."""
        text, found = claim.text, quantities(claim.text)[-_MOST:]
        bold = {q.value for span in prose.bold if span in text for q in quantities(span)[-1:]}
        aside = found and _AFTERTHOUGHT.search(text, found[0].end)
        for i, number in enumerate(found):
            before = text[max(0, number.start - 24) : number.start]
            several = _offers_more(text, found, i) or (i > 0 and _offers_more(text, found, i - 1))
            if not several and _is_incidental(number, before, text):
                continue
            if number.in_words and text[number.start : number.end + 1] in self.topic.text:
                continue  # the question's own word, as the 零 of 零件 is
            if len(found) == len(prose.claims) == 1 and self.references and not prose.wary:
                yield number, 0  # it has no rival to be weighed against
                continue
            new = number.value not in self._given or before.rstrip(" $").endswith("=")
            fit = self._fit(number, text)
            if (
                (prose.wary or not self.references)
                and (fit < 0 or not new)
                and not self.is_bare(text)
            ):
                continue
            lead, rest = _STATEMENT_END.split(text[: number.start])[-1], text[number.end :]
            statement = f"{lead} {_STATEMENT_END.split(rest)[0]}"
            signs = {
                "new": new,
                "result": bool(_RESULT.search(before)),
                "bold": number.value in bold and len(prose.bold) < 4,
                "concluded": bool(_SUMS_UP.search(lead)) or (claim.turns and i == 0),
                "fits": fit > 0,
                "clashes": fit < 0,
                "echo": self.topic.echo(statement),
                "afterthought": bool(
                    aside and number.start > aside.start() and "=" not in text[aside.start() :]
                ),
                "former": bool(_FORMER.search(lead)),
                "working": "=" in rest,
                "small_word": number.in_words and number.value < 3,
                "last_clause": claim is prose.claims[-1],
            }
            weight = sum(_WEIGHTS[name] * sign for name, sign in signs.items())
            yield SEVERAL if several else number, weight

    def _fit(self, number: Quantity, text: str) -> int:
        """1 where the number is of the sort that is asked for, -1 where it is of another, or 0."""
        is_year = 1000 <= number.value < 2200 and text[number.start : number.start + 4].isdigit()
        if self.topic.asks(_ASKS_YEAR):
            return 1 if is_year else -(number.value < 100)
        wanted = self._unit or next((key.unit for key in self._keys if key.unit), None)
        if wanted and number.unit:
            return 1 if number.unit.dimension == wanted.dimension else -1
        counted = content(text[number.end : number.end + 12])[:1]
        if not number.unit and self.topic.ask_words.intersection(counted):
            return 1
        return -(is_year and not number.unit and text.endswith(("in ", "于"), 0, number.start))

    def _as(self, said: Quantity, reference: Quantity) -> list[Fraction]:
        """What the reply's quantity can mean in the reference's terms, the likeliest first."""
        value, unit = said.value, said.unit
        if unit and reference.unit:
            ratio = unit.ratio(reference.unit)
            values = [value * ratio] if ratio else []
        elif unit and unit.dimension == "percent":
            value *= unit.size
            points = abs(reference.value) > 1 or bool(_PERCENT.search(self.topic.text))
            values = [value, value / 100] if points else [value / 100]
            values = values[::-1] if 0 < abs(reference.value) < 1 else values
        elif unit and self._unit:
            values = [value * (unit.ratio(self._unit) or 1)]
        elif reference.unit and reference.unit.dimension == "percent":
            values = [value, value * 100] if abs(value) > 1 else [value * 100, value]
        else:
            values = [value]
        if said.scale != reference.scale and (asked := _ASKS_SCALE.search(self.topic.text)):
            # Asked "in millions", either side may leave the word out.
            scale = SCALES[(asked[1] or asked[2]).lower()]
            shift = Fraction(1, scale) if reference.scale == 1 else Fraction(scale)
            if 1 in (said.scale, reference.scale):
                values = [number * shift for number in values] + values
        return values


def _offers_more(text: str, found: Sequence[Quantity], i: int) -> bool:
    """Whether the number is the first of "18 or 20" or of a range; not of "0.5 or 50%"."""
    if i + 1 >= len(found) or found[i + 1].start - found[i].end > 24:
        return False
    one, other = found[i], found[i + 1]
    gap, before = text[one.end : other.start], text[max(0, one.start - 12) : one.start]
    if _ALTERNATIVE.fullmatch(gap):
        percent = one.value * 100 == other.value or other.value * 100 == one.value
        converted = one.unit != other.unit and (percent or bool(one.unit and other.unit))
        rounding = abs(one.value) / 200 if one.value.denominator > 1 else 0
        return not converted and abs(one.value - other.value) > rounding
    if _RANGE.fullmatch(gap):
        return one.value < other.value and not (_FROM.search(before) or "=" in text[other.end :])
    return bool(_BETWEEN.search(before))


def _is_incidental(number: Quantity, before: str, text: str) -> bool:
    """An operand, a denied value, an ordinal, or a word such as "one" that counts nothing."""
    if _OPERAND_BEFORE.search(before) or _OPERAND_AFTER.match(text, number.end):
        return True
    if _NO_AMOUNT_BEFORE.search(before) or _NO_AMOUNT_AFTER.match(text, number.end):
        return True
    idle = number.in_words and number.value == 1 and not number.unit
    return idle and not (_RESULT.search(before) or quantity_of(text))
