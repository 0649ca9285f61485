"""A number or date as its spreadsheet format shows it (ECMA-376, part 1, 18.8.31)."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

from stakes.data import dates
from stakes.data.cells import as_text
from stakes.data.words import LISTS

_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|General|AM/PM|上午/下午|E[+-]|y+|m+|d+|h+|s+(?:\.0+)?|a{3,4}|.',
    re.IGNORECASE | re.DOTALL,
)
_OF_TIME = re.compile(r"\[?(y+|m+|d+|h+|s+|a{3,4})(\.0+)?\]?", re.IGNORECASE)
_NAMES = LISTS["calendar"]
_DIGITS = ("0", "#", "?")


def formatted(value: float | date | time | timedelta, code: str) -> str:
    """Empty where the format hides the value, or is one with conditions."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:255]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    if re.search(r"\[(?:[<>=]|DBNum)", code):
        return ""
    if not isinstance(value, int | float) or any(map(_OF_TIME.fullmatch, sections[0])):
        return _moment(value, sections[0]).strip()
    at = 1 if value < 0 else 2 if value == 0 else 0
    own = at < len(sections) and sections[at] != ["@"]
    text = _number(abs(Decimal(as_text(value))), sections[at if own else 0]).strip()
    return f"-{text}" if value < 0 and not own and re.search("[1-9]", text) else text


def _literal(token: str) -> str:
    if token.startswith("["):  # a colour, or a currency and its locale
        return token[2:-1].partition("-")[0] if token[1] == "$" else ""
    return "" if token[0] in "_*" else token[1:] if token[0] == "\\" else token.strip('"')


def _number(value: Decimal, tokens: list[str]) -> str:
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(str(value) if t.lower() in ("general", "@") else _literal(t) for t in tokens)
    first, end = places[0] - (tokens[places[0] - 1] == "." and places[0] > 0), places[-1] + 1
    before, body, after = tokens[:first], "".join(map(_literal, tokens[first:end])), tokens[end:]
    value *= 100 ** tokens.count("%")
    while after[:1] == [","]:
        value, after = value / 1000, after[1:]
    unquoted = "".join(token for token in tokens[first:] if len(token) == 1)
    if fraction := re.search(r"/([?#]+|\d+)", unquoted):
        fixed = int(fraction[1]) if fraction[1].isdigit() else 0
        near = Fraction(value).limit_denominator(10 ** len(fraction[1]) - 1)
        top, bottom = (round(value * fixed), fixed) if fixed else near.as_integer_ratio()
        whole, top = divmod(top, bottom) if " " in body else (0, top)
        return f"{whole or ''} {top}/{bottom}" if top else str(whole)
    exponent = ""
    if scientific := re.fullmatch(r"(.*)E[+-](0+)", body, re.IGNORECASE):
        body, power = scientific[1], value.adjusted() if value else 0
        value, exponent = value.scaleb(-power), f"E{power:+0{len(scientific[2]) + 1}}"
    digits = _digits(value, *body.partition(".")[::2])
    return "".join([*map(_literal, before), digits, exponent, *map(_literal, after)])


def _digits(value: Decimal, whole: str, decimals: str) -> str:
    scaled = value.scaleb(len(decimals)).to_integral_value(ROUND_HALF_UP).scaleb(-len(decimals))
    left, _, right = f"{scaled:.{len(decimals)}f}".partition(".")
    left = left.lstrip("0").zfill(whole.count("0"))
    if "," in whole and left:
        left = f"{int(left):,}"
    elif marks := [at for at, mark in enumerate(reversed(whole)) if mark not in "0#?,"]:
        for at in marks:  # as in 000-0000
            cut = max(0, len(left) - at)
            left = left[:cut] + whole[-at - 1] + left[cut:]
    right = right.rstrip("0").ljust(decimals.count("0"), "0")
    return f"{left}.{right}" if right else left


def _moment(value: float | date | time | timedelta, tokens: list[str]) -> str:
    if isinstance(value, time):
        value = datetime.combine(dates.from_serial(0), value)
    elif not isinstance(value, date):
        value = dates.from_serial(value / timedelta(1) if isinstance(value, timedelta) else value)
    at = datetime(*value.timetuple()[:6])
    at += timedelta(seconds=round(getattr(value, "microsecond", 0) / 1e6))
    lowered = [token.lower() for token in tokens]
    hour = (at.hour - 1) % 12 + 1 if {"am/pm", "上午/下午"} & {*lowered} else at.hour
    seconds = int((at - dates.from_serial(0)).total_seconds())
    month, day = _NAMES["months"][at.month - 1], _NAMES["days"][at.weekday()]
    weekday = "一二三四五六日"[at.weekday()]
    words = {"mmm": month[:3], "mmmm": month, "mmmmm": month[0], "ddd": day[:3], "dddd": day}
    words |= {"am/pm": ("AM", "PM")[at.hour > 11], "上午/下午": ("上午", "下午")[at.hour > 11]}
    words |= {"aaa": weekday, "aaaa": f"星期{weekday}", "yy": f"{at.year % 100:02}"}
    numbers = {"y": at.year, "m": at.month, "d": at.day, "h": hour, "s": at.second}
    elapsed = {"h": seconds // 3600, "m": seconds // 60, "s": seconds}
    parts = {n: m[1] for n, token in enumerate(lowered) if (m := _OF_TIME.fullmatch(token))}
    if any("." in lowered[n] for n in parts):
        return ""  # parts of a second
    units = " " + "".join(part[0] for part in parts.values()) + " "
    texts = [words.get(token.lower(), _literal(token)) for token in tokens]
    for rank, (n, part) in enumerate(parts.items(), 1):
        if part not in words:
            is_minute = part[0] == "m" and (units[rank - 1] == "h" or units[rank + 1] == "s")
            number = at.minute if is_minute else numbers[part[0]]
            texts[n] = f"{elapsed[part[0]] if '[' in tokens[n] else number:0{len(part)}}"
    return "".join(texts)
