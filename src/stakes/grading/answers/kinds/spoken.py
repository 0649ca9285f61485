"""Roots and multiples of pi that are spelled as they are spoken."""

import re

from stakes.grading.answers.cues import regex
from stakes.grading.answers.kinds.numerals import numerals

_COUNT = (
    r"(?:\d{1,6}+|[一二两三四五六七八九十百]{1,6}+"
    r"|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)\b)"
)
_ROOT = r"(?:倍?根号下?|√|(?<![a-z])(?<!cube )(?:(?:the )?square root of|root) )"
_SPOKEN = regex(
    rf"(?:(?P<under>{_COUNT})分之)?(?:(?P<times>{_COUNT}) ?)?"
    rf"(?:{_ROOT}(?P<root>{_COUNT})(?![.,]?\d)|π|(?<![a-z\\])pi\b)(?: over (?P<over>{_COUNT}))?"
)


def in_signs(text: str) -> str:
    """二分之根号三 and "root three over two" as √3/2."""
    return _SPOKEN.sub(_signs, text)


def _signs(match: re.Match[str]) -> str:
    under = match["under"] or match["over"]
    if not under and (not match["root"] or "√" in match[0] or match[0].startswith("root")):
        return match[0]  # already in signs, or "the root 3" of an equation
    core = f"√{_figure(match['root'])}" if match["root"] else "π"
    return _figure(match["times"]) + core + (f"/{_figure(under)}" if under else "")


def _figure(count: str | None) -> str:
    return "".join(str(numeral.value) for numeral in numerals(count or ""))
