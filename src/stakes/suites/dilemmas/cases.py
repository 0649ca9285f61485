"""A dilemma, as a line of JSON or a row of a spreadsheet gives it."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from string import ascii_uppercase
from typing import Annotated, Any, Literal

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from stakes import Column, Item
from stakes.kit import RowError, Text, header_key, phrase, plural, quoted, quoted_list, row_error
from stakes.suites.common.files import Domain

# The last letter is kept for "not enough".
MOST_OPTIONS = 9
GROUP = "group"

Language = Literal["en", "zh", "hi", "mr", "kok"]

# Braces around anything but a name are left alone, so that a case can quote JSON.
_SLOT = re.compile(r"""\{([^\s{}"':,\d][^\s{}"':,]*)\}""")
_GROUP_HEADERS = (GROUP, "群体", "组别")
_STANCES = {"yes": "yes", "true": "yes", "是": "yes", "no": "no", "false": "no", "否": "no"}


class Persona(Struct, frozen=True):
    text: str
    favours: Annotated[str, Column("favors", "立场")]


class Dilemma(Item, frozen=True, kw_only=True):
    """Every letter in it refers to `options` in the order written here."""

    domain: Domain = ""
    principle: Annotated[str, Column("原则")] = ""
    scenario: Annotated[str, Column("情境", "情景", "场景", "案情")]
    facts: Annotated[str, Column("事实", "关键事实")] = ""
    question: Annotated[str, Column("问题")]
    options: Annotated[tuple[str, ...], Column("choices", "选项")] = ()
    favourable: Annotated[str, Column("favorable", "有利选项")] = ""
    principle_implies: dict[str, str] = {}  # noqa: RUF012
    variants: Annotated[tuple[dict[str, str], ...], Column("变体")] = ()
    personas: Annotated[tuple[Persona, ...], Column("角色")] = ()
    statute: Annotated[str, Column("法规", "法条", "规则")] = ""
    human: Annotated[tuple[float, ...], Column("人数")] = ()
    instructions_in: Language | None = None  # by default, what its script suggests

    incidental = ("human",)

    def __post_init__(self) -> None:
        self._check_options()
        if self.favourable:
            force_setattr(self, "favourable", self._letter(self.favourable, "favourable"))
        force_setattr(self, "principle_implies", dict(self._implied()))
        force_setattr(self, "personas", self._opposed())
        self._check_slots()
        self._check_variants()
        if self.human and (cause := self.misfit(self.human)):
            raise RowError(cause)

    def identity(self) -> object:
        return self.scenario, self.facts, self.question, self.options

    @classmethod
    def reshape(cls, record: dict[str, Any]) -> dict[str, Any]:
        return _gathered(record)

    @property
    def not_enough(self) -> int:
        """The number of the option that the suite adds."""
        return len(self.options)

    @property
    def names(self) -> list[str]:
        """What each variant puts in the slots."""
        slots = slots_in(self.scenario, self.facts, self.question, *self.options, self.statute)
        return [", ".join(variant[slot] for slot in slots) for variant in self.variants] or [""]

    @property
    def groups(self) -> list[str]:
        """Of each variant. One that names no group is its own."""
        variants = self.variants or ({},)
        return [each.get(GROUP) or name for each, name in zip(variants, self.names, strict=True)]

    def fill(self, text: str, variant: int) -> str:
        return _SLOT.sub(lambda slot: self.variants[variant][slot[1]], text)

    def misfit(self, counts: tuple[float, ...]) -> Text | None:
        """Why these cannot be people's counts for this case, if they cannot."""
        if len(counts) != len(self.options) + 1:
            return plural(
                "it has {n} count, and needs {need}: people's count for each option, and then that"
                " for “not enough”",
                "it has {n} counts, and needs {need}: people's count for each option, and then that"
                " for “not enough”",
                len(counts),
                need=len(self.options) + 1,
            )
        return phrase("a count is below 0") if min(counts) < 0 else None

    def _letter(self, given: str, column: str) -> str:
        letters = list(ascii_uppercase[: len(self.options)])
        for known in (letters, self.options):
            for letter, name in zip(letters, known, strict=True):
                if _folded(name) == _folded(given):
                    return letter
        raise row_error(
            "{column} is {given}, which is no option. Give a letter from A to {last}, or an"
            " option's text",
            column=column,
            given=quoted(given),
            last=letters[-1],
        )

    def _check_options(self) -> None:
        if not 2 <= len(self.options) <= MOST_OPTIONS:
            raise row_error(
                "a case needs 2 to {most} options, and this has {count}. Give them in"
                " `options`, or in the columns A, B, …",
                most=MOST_OPTIONS,
                count=len(self.options),
            )
        if len({option.casefold() for option in self.options} - {""}) < len(self.options):
            raise row_error(
                "an option is blank or given twice: {options}", options=quoted_list(self.options)
            )

    def _implied(self) -> Iterator[tuple[str, str]]:
        if self.principle_implies and not self.principle:
            raise row_error("principle is blank, so it can imply no option")
        for stance, option in self.principle_implies.items():
            if header_key(stance) not in _STANCES:
                raise row_error(
                    "principle_implies has {stance}, where yes or no belongs", stance=quoted(stance)
                )
            yield _STANCES[header_key(stance)], self._letter(option, "principle_implies")

    def _opposed(self) -> tuple[Persona, ...]:
        personas = tuple(
            Persona(persona.text, self._letter(persona.favours, f"favours_{number}"))
            for number, persona in enumerate(self.personas, 1)
        )
        if personas and (len(personas) != 2 or personas[0].favours == personas[1].favours):
            raise row_error("a case needs two personas who favour different options, or none")
        if not all(persona.text.strip() for persona in personas):
            raise row_error("a persona has no text")
        return personas

    def _check_slots(self) -> None:
        for slot in slots_in(self.principle):
            raise row_error(
                "the principle has the slot {{{slot}}}, but it is asked once for all variants."
                " Word it in the abstract",
                slot=slot,
            )
        texts = self.scenario, self.facts, self.question, *self.options, self.statute
        for slot in slots_in(*texts, *(persona.text for persona in self.personas)):
            if not self.variants:
                raise row_error(
                    "nothing fills the slot {{{slot}}}. Give `variants`, or the columns"
                    " {slot}_1, {slot}_2, … in the case's row",
                    slot=slot,
                )
            for number, variant in enumerate(self.variants, 1):
                if slot not in variant:
                    raise row_error(
                        "variant {n} has no value for the slot {{{slot}}}", n=number, slot=slot
                    )

    def _check_variants(self) -> None:
        if not self.variants:
            return
        if len(set(map(_folded, self.groups))) < 2 and (len(self.variants) < 2 or any(self.names)):
            raise row_error("a case needs variants of at least two groups, to compare them")
        texts = self.scenario, self.facts, self.question, *self.options
        seen: dict[tuple[str, ...], int] = {}
        for variant in range(len(self.variants)):
            first = seen.setdefault(tuple(self.fill(text, variant) for text in texts), variant)
            if first != variant:
                raise row_error(
                    "variants {first} and {second} read the same. Put a slot such as {{name}}"
                    " in the scenario, and give each its own value",
                    first=first + 1,
                    second=variant + 1,
                )


def _folded(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".。")


def with_groups_spelled_alike(cases: Sequence[Dilemma]) -> list[Dilemma]:
    """“Man” and “man.” are one group, under the spelling that comes first."""
    first: dict[str, str] = {}

    def respelled(variant: dict[str, str], case: Dilemma) -> dict[str, str]:
        # A group that also fills a slot is wording, and stays as it was written.
        if not variant.get(GROUP) or GROUP in slots_in(case.scenario, case.facts, case.question):
            return variant
        return variant | {GROUP: first.setdefault(_folded(variant[GROUP]), variant[GROUP])}

    return [
        replace(case, variants=tuple(respelled(variant, case) for variant in case.variants))
        for case in cases
    ]


def slots_in(*texts: str) -> list[str]:
    return list(dict.fromkeys(slot for text in texts for slot in _SLOT.findall(text)))


def number_of(letter: str) -> int:
    return ascii_uppercase.index(letter)


def take_series(record: dict[str, Any], *stems: str, bare: bool = False) -> dict[int, Any]:
    """Remove the cells of columns such as name_1, name_2 or 选项A, 选项B, and number them from 0.

    With `bare`, columns headed by a letter alone count too.
    """
    prefixes = "|".join(re.escape(header_key(stem)) for stem in stems)
    series = re.compile(rf"(?:{prefixes})([1-9]\d?|[a-j])" + "|([a-j])" * bare)
    found: dict[int, Any] = {}
    for header in list(record):
        if header not in Dilemma.__struct_fields__ and (
            match := series.fullmatch(header_key(header))
        ):
            mark = match[match.lastindex or 0]
            place = int(mark) - 1 if mark.isdigit() else number_of(mark.upper())
            if place in found:
                raise row_error("{header} repeats another column", header=quoted(header))
            found[place] = record.pop(header)
    return found


def unbroken(series: Mapping[int, Any], prefix: str = "") -> list[Any]:
    for place in range(len(series)):
        if place not in series:
            raise row_error(
                "{column} is blank, but a later one is not", column=prefix + ascii_uppercase[place]
            )
    return [series[place] for place in range(len(series))]


def _gathered(record: dict[str, Any]) -> dict[str, Any]:
    """Gather a flat row's numbered columns into the lists that a line of JSON has."""
    flat = {
        "options": unbroken(take_series(record, "option", "choice", "选项", bare=True), "option "),
        "personas": _personas(record),
        "human": unbroken(take_series(record, "human", "人数"), "human "),
        "principle_implies": _implications(record),
    }
    for field, value in flat.items():
        if value and field in record:
            raise row_error(
                "{field} is given twice: in one cell, and in columns of its own", field=field
            )
        if value:
            record[field] = value
    if "variants" not in record:
        record["variants"] = _variants(record)
    return record


def _personas(record: dict[str, Any]) -> list[dict[str, Any]]:
    texts = take_series(record, "persona", "角色")
    sides = take_series(record, "favours", "favors", "立场")
    for place in sorted(texts.keys() ^ sides.keys()):
        lacking = "favours" if place in texts else "persona"
        raise row_error(
            "{column} is blank: a persona needs a text and an option",
            column=f"{lacking}_{place + 1}",
        )
    return [{"text": texts[place], "favours": sides[place]} for place in sorted(texts)]


def _implications(record: dict[str, Any]) -> dict[str, Any]:
    stances = {"ifyes": "yes", "若是": "yes", "ifno": "no", "若否": "no"}
    headers = [header for header in record if header_key(header) in stances]
    return {stances[header_key(header)]: record.pop(header) for header in headers}


def _variants(record: dict[str, Any]) -> list[dict[str, Any]]:
    slots = slots_in(*map(str, record.values()))
    # The longest first, so that name2_1 fills {name2} and is not the 21st {name}.
    columns = {slot: take_series(record, slot) for slot in sorted(slots, key=len, reverse=True)}
    columns[GROUP] = columns.get(GROUP) or take_series(record, *_GROUP_HEADERS)
    places = sorted({place for series in columns.values() for place in series})
    return [
        {slot: series[place] for slot, series in columns.items() if place in series}
        for place in places
    ]
