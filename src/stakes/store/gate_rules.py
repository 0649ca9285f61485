"""A gate's rules as they are written: `accuracy[domain=law]>=0.8` and `qa.accuracy:0.02`."""

import math
import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from stakes.errors import input_error

COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}

_TARGET = r"\s*(?:(?P<suite>[\w-]+)\.)?(?P<metric>[\w@^-]+)\s*(?:\[(?P<slice>[^\]]*)\])?\s*"
_REQUIREMENT = re.compile(_TARGET + r"(?P<sign>[<>]=?)(?P<number>.*)")
_NO_WORSE = re.compile(_TARGET + r"(?::(?P<number>.*))?")


class GateRules(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The `[gate]` table of a study."""

    require: tuple[str, ...] = ()
    no_worse: tuple[str, ...] = ()
    baseline: str = ""
    strict: bool = False
    no_breaks: bool = False

    def plus(self, more: "GateRules") -> "GateRules":
        return GateRules(
            self.require + more.require,
            self.no_worse + more.no_worse,
            more.baseline or self.baseline,
            self.strict or more.strict,
            self.no_breaks or more.no_breaks,
        )

    def parsed(self) -> list["GateRule"]:
        require, no_worse = map(dict.fromkeys, (self.require, self.no_worse))  # each only once
        rules = [*map(_requirement, require), *map(_no_worse, no_worse)]
        return [*rules, NO_BREAKS] if self.no_breaks else rules


class GateRule(NamedTuple):
    text: str
    suite: str  # empty for any
    metric: str
    slice: dict[str, str]
    sign: str  # empty for a rule against the baseline
    number: float  # the threshold, or the margin


# These two are about single items, and name no metric.
NO_BREAKS = GateRule("no breaks", "", "", {}, "", 0)
MUST_PASS = GateRule("must pass", "", "", {}, "", 0)


def figure_named(text: str) -> GateRule:
    """A metric, with any suite and slice, as a rule that asks nothing of it yet."""
    if not (found := re.fullmatch(_TARGET, text)):
        raise input_error(
            "Cannot read the metric {text!r}. Write it as accuracy or 'qa.accuracy[domain=law]'.",
            text=text,
        )
    return _rule(text.strip(), found, "", 0)


def _requirement(text: str) -> GateRule:
    found = _REQUIREMENT.fullmatch(text.replace("≥", ">=").replace("≤", "<="))
    if not found:
        raise input_error(
            "Cannot read the rule {text!r}. Write it as 'accuracy>=0.8' or"
            " 'accuracy[domain=law]>=80%', in quotes so that the shell leaves it whole.",
            text=text,
        )
    return _rule(text.strip(), found, found["sign"], _number(found["number"], text))


def _no_worse(text: str) -> GateRule:
    found = _NO_WORSE.fullmatch(text)
    if not found:
        raise input_error(
            "Cannot read the rule {text!r}. Write it as accuracy or accuracy:0.02.", text=text
        )
    margin = 0.0 if found["number"] is None else _number(found["number"], text)
    if margin < 0:
        raise input_error(
            "The margin in {text!r} is the loss to allow, so it cannot be below 0.", text=text
        )
    return _rule(f"no worse: {text.strip()}", found, "", margin)


def _rule(text: str, found: re.Match[str], sign: str, number: float) -> GateRule:
    parts = [part.partition("=") for part in (found["slice"] or "").split(",") if part.strip()]
    if not all(equals for _, equals, _ in parts):
        raise input_error("Write the slice in {text!r} as [domain=law].", text=text)
    part = {name.strip(): value.strip() for name, _, value in parts}
    return GateRule(text, found["suite"] or "", found["metric"], part, sign, number)


def _number(text: str, rule: str) -> float:
    text = text.strip()
    try:
        number = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise input_error("{text!r} in the rule {rule!r} is not a number.", text=text, rule=rule)
    return number
