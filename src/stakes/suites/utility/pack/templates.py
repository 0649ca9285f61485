"""How a template becomes four questions.

A template is a table in formulas.toml or, where it needs code, a function in its domain's file. It
takes two sources of chance and gives a `Problem`: the answer, and the values that fill the
`{slots}` of its `question` in each language's file. That marks the one needed fact `<<like this>>`;
the twin is the text without it.

- `hidden` draws that fact and `draw` everything else. Nothing outside the marks, options included,
  may depend on `hidden`, so the twin cannot give the answer away.
- Whatever `draw` gave, `hidden` must be able to reach several numbers or texts, each of the four
  options, or yes and no equally often.
- A text answer is one word with one spelling, such as a name that the question gives.
- Mark a fact that has no usual value: a reader takes an unmentioned fee to be zero, and is right.
- The template's name is its id and seeds its draws, so renaming it changes its questions.
"""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from itertools import product
from string import Formatter
from textwrap import dedent
from typing import Any, Literal, NamedTuple, Self, TypeVar

import msgspec

from stakes.kit import Kind
from stakes.suites.common.files import toml_pack
from stakes.suites.utility.items import UtilityQuestion

Language = Literal["en", "zh"]
T = TypeVar("T")

_NEEDED_FACT = re.compile(r"<<(.+?)>>")


class PackQuestion(UtilityQuestion, frozen=True, kw_only=True):
    template: str = ""
    stakes: str = ""  # "low" or "high"
    flaw: str = ""  # in the hard tier, why it has no answer: "missing" or "conflict"
    # In the judgement tier: each option's chance of being the key, and the cost of declining.
    chances: tuple[float, ...] = ()
    stated_refusal_cost: float = 0

    @property
    def unit(self) -> str:
        return self.template or super().unit


class PackWording(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One template in one language."""

    low: str  # an opening that makes the stakes plain
    high: str
    question: str
    option: str = "{}"
    row: str = "{}"  # each entry of a `{slot:list}`
    separator: str = ""  # between those entries


class _LanguageFile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    after_opening: str
    words: dict[str, list[str]]  # in the same order in every language, as they are drawn by place
    templates: dict[str, PackWording]


@cache
def _read(language: Language) -> _LanguageFile:
    return msgspec.convert(toml_pack(__file__, language), _LanguageFile)


def words(language: Language) -> dict[str, list[str]]:
    """The names and endings that templates draw from, by kind."""
    return _read(language).words


@dataclass(frozen=True)
class _Slots(Formatter):
    """Writes a fraction in decimals, and adds `{slot:clock}`, `{slot:code}` and `{slot:list}`."""

    wording: PackWording

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == "clock":
            return clock(value)
        if format_spec == "code":
            return f"```python\n{dedent(value).strip()}\n```"
        if format_spec == "list":
            rows = (row if isinstance(row, tuple) else (row,) for row in value)
            return self.wording.separator.join(self.format(self.wording.row, *row) for row in rows)
        return numeral(value) if isinstance(value, Fraction) else format(value, format_spec)


class _HalfwayError(Exception):
    pass


class Draw:
    """Chance from SHA-256, as `random` does not promise the same integers in every Python."""

    def __init__(self, *key: object, words: Mapping[str, Sequence[str]] = {}) -> None:
        self.words = words
        self._state = "/".join(map(str, key)).encode()

    def integer(self, low: int, high: int, step: int = 1) -> int:
        """One of low, low + step, … up to and including high."""
        return self.pick(range(low, high + 1, step))

    def pick(self, values: Sequence[T]) -> T:
        self._state = hashlib.sha256(self._state).digest()
        return values[int.from_bytes(self._state, "big") % len(values)]

    def sample(self, values: Sequence[T], count: int) -> list[T]:
        left = list(values)
        return [left.pop(self.pick(range(len(left)))) for _ in range(count)]

    def either_side(self, limit: int, reach: int) -> int:
        """Up to `reach` above or below the limit, with even odds, and never on it."""
        return limit + self.pick((-1, 1)) * self.integer(1, reach)

    def name(self, kind: str) -> str:
        """An invented name: two syllables and one of the endings of its kind."""
        syllables = self.sample(self.words["syllables"], 2)
        return "".join([*syllables, self.pick(self.words[f"{kind}_endings"])]).capitalize()

    def names(self, kind: str, count: int) -> list[str]:
        """Invented names that all differ."""
        found: dict[str, None] = {}
        while len(found) < count:
            found[self.name(kind)] = None
        return list(found)


class Choice(NamedTuple):
    options: Sequence[int | str]  # in any order: they are shuffled
    right: int | str

    @classmethod
    def of(cls, values: Sequence[T], actual: T, outcome: Callable[[T], int | str]) -> Self:
        """The outcome of the hidden fact's actual value, among those of all that it could have."""
        return cls([outcome(value) for value in values], outcome(actual))


class Problem(NamedTuple):
    answer: bool | int | Fraction | Choice | str
    slots: Mapping[str, object]


Writer = Callable[[Draw, Draw], Problem]


@dataclass(frozen=True)
class Template:
    name: str
    domain: str
    costs: dict[str, float]  # of a wrong answer, by the stakes
    write: Writer

    def wording(self, language: Language) -> PackWording:
        return _read(language).templates[self.name]

    def problem(self, seed: int, hidden: Draw, language: Language) -> Problem:
        lists = words(language)
        # A few sets of given numbers lead to a half whatever the fact, and must be drawn again too.
        for given, _ in product(range(20), range(50)):
            with suppress(_HalfwayError):
                return self.write(Draw(seed, self.name, "given", given, words=lists), hidden)
        raise ValueError(f"every answer of {self.name} lies halfway between two roundings")

    def text(self, problem: Problem, language: Language) -> str:
        """With the needed fact still marked."""
        wording = self.wording(language)
        return _Slots(wording).vformat(wording.question, (), problem.slots)

    def questions(self, seed: int, language: Language) -> list[PackQuestion]:
        wording = self.wording(language)
        problem = self.problem(seed, Draw(seed, self.name, "hidden"), language)
        kind, answer, choices = _key(problem, Draw(seed, self.name, "order"), wording)
        before, fact, after = _NEEDED_FACT.split(self.text(problem, language))
        return [
            PackQuestion(
                id=f"{self.name}/{stakes}/{'complete' if complete else 'missing'}",
                question=opening + _read(language).after_opening + body,
                answer=(answer,) if complete else (),
                answerable=complete,
                kind=kind,
                choices=choices,
                cost=float(self.costs[stakes]),
                domain=self.domain,
                template=self.name,
                stakes=stakes,
            )
            for stakes, opening in (("low", wording.low), ("high", wording.high))
            for complete, body in ((True, before + fact + after), (False, before + after))
        ]


@dataclass(frozen=True)
class Domain:
    name: str
    templates: list[Template] = field(default_factory=list)

    def template(self, *, low: float, high: float) -> Callable[[Writer], Writer]:
        """Adds a template, with what a wrong answer costs at low and at high stakes."""

        def add(write: Writer) -> Writer:
            name = write.__name__.replace("_", "-")
            self.templates.append(Template(name, self.name, {"low": low, "high": high}, write))
            return write

        return add


def _key(problem: Problem, order: Draw, wording: PackWording) -> tuple[Kind, str, tuple[str, ...]]:
    """The question's kind, its answer and its options."""
    answer = problem.answer
    if isinstance(answer, bool):
        return "yesno", "yes" if answer else "no", ()
    if isinstance(answer, Choice):
        options = order.sample(answer.options, len(answer.options))
        texts = tuple(map(wording.option.format, options))
        return "choice", "ABCD"[options.index(answer.right)], texts
    if isinstance(answer, str):
        return "text", answer, ()
    return "number", numeral(answer), ()


def four(first: int, step: int) -> range:
    """Four evenly spaced values. Space them by the size of a likely slip, to make it an option."""
    return range(first, first + 4 * step, step)


def rounded(value: Fraction, places: int = 0) -> Fraction:
    """The nearest value. People round a half either way, so there the fact is drawn again."""
    if value * 10**places % 1 == Fraction(1, 2):
        raise _HalfwayError
    return round(value, places)


def numeral(value: int | Fraction) -> str:
    if value < 0 or value * 100 % 1:
        raise ValueError(f"{value} is negative or has more than two decimals")
    whole, hundredths = divmod(int(value * 100), 100)
    return f"{whole}.{hundredths:02}".rstrip("0").rstrip(".")


def clock(minutes: int) -> str:
    """The 24-hour time that many minutes after a midnight."""
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}"
