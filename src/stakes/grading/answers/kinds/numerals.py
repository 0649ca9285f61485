"""Numbers as people write them: in digits, LaTeX, English words and Chinese."""

import re
import unicodedata
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from stakes.grading.answers.cues import regex

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_PARTS = "half third quarter fifth sixth seventh eighth ninth tenth"
_WORDS = {word: n for n, word in enumerate(_SMALL.split())}
_WORDS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_DENOMINATORS = {word: n for n, word in enumerate(_PARTS.split(), 2)} | {"fourth": 4, "halve": 2}
_ZH_DIGITS = dict(zip("零一二三四五六七八九〇两", [*range(10), 0, 2], strict=True))
_ZH_PLACES = {"十": 10, "百": 100, "千": 1000}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "lakh": 10**5, "crore": 10**7}
SCALES |= {"million": 10**6, "mn": 10**6, "billion": 10**9, "bn": 10**9, "trillion": 10**12}
SCALES |= {"万": 10**4, "亿": 10**8, "万亿": 10**12}
_MONEY_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9}
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_LARGEST_POWER = 400

_DECIMAL = (
    r"(?:\d{1,3}(?:\.\d{3}){1,6},\d\d?(?!\d)"
    r"|\d{1,3}(?:,\d\d){0,4}(?:,\d{3}){1,20}(?!\d)(?:\.\d{1,60}+)?"
    r"|\d{1,3}(?: \d{3}){1,6}(?![\d/])(?:\.\d{1,60}+)?|(?<!,)\d{1,9},\d\d?(?!\d|,\d)"
    r"|\d{1,300}+(?:\.\d{1,300}+)?|\.\d{1,300}+)(?!\d)"
)
_PLAIN = r"-?\d{1,60}+(?:\.\d{1,60}+)?"
_POWER = r"(?:(?:\^|\*\*) ?[{(]?[-+]?\d{1,9}+[})]?|[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]{1,9}+)"
_WORD = "|".join(sorted(_WORDS, key=len, reverse=True))
_BIG = "hundred|thousand|million|billion|trillion|dozen"
_PART = rf"(?:{'|'.join(_DENOMINATORS)})s?"
_ZH = "零〇一二两三四五六七八九十"
# 千克 and 千米 are units, not thousands.
_ZH_PLACE = r"(?:[十百万亿]|千(?![克米瓦卡焦]))"
_ZH_NUMBER = (
    rf"(?:{_DECIMAL} ?(?={_ZH_PLACE})|[{_ZH}])"
    rf"(?:[{_ZH}]|{_ZH_PLACE}|(?<=[百千万亿零])\d{{1,8}}+(?:\.\d{{1,8}}+)?|点(?=[{_ZH}])){{0,40}}+"
)
_ZH_TERM = rf"(?:{_ZH_NUMBER}|{_PLAIN})"

_NUMERAL = regex(
    # The look ahead only saves time.
    rf"(?=[-\d.\\¼½¾⅐-⅞半百千万{_ZH}]| [¼½¾⅐-⅞]|\b(?:{_WORD}|half|an?)\b)(?:"
    rf"(?:(?P<zh_whole>{_ZH_TERM})又)?(?P<zh_under>{_ZH_TERM}|[百千万])分之(?P<zh_over>{_ZH_TERM}"
    r"|百)"
    rf"|(?<![\w.^])(?<!\^[{{(-])(?:"
    rf"(?:(?P<whole>\d{{1,9}})(?: and | |(?=\\)))?(?:"
    rf"(?P<over>\d{{1,60}}+(?:\.\d{{1,9}})?) ?/ ?(?P<under>\d{{1,3}}(?:,\d{{3}})++"
    rf"|\d{{1,60}}+(?:\.\d{{1,9}})?)(?![/^\d])"
    rf"|\\frac ?(?:\{{(?P<top>{_PLAIN})\}}|(?P<top1>\d)) ?(?:\{{(?P<bottom>{_PLAIN})\}}"
    r"|(?P<bottom1>\d)))"
    rf"|(?P<units>\d{{1,9}})? ?(?P<vulgar>[¼½¾⅐-⅞])"
    rf"|(?P<zh_half>一半|半(?=个?[小天年月斤片粒]))|(?P<chinese>{_ZH_NUMBER})"
    rf"|(?P<base>\d{{1,9}})(?P<power>{_POWER})"
    rf"|(?P<digits>{_DECIMAL})(?:e(?P<e>[-+]?\d{{1,9}}+)| ?(?:[x×*·]|\\times"
    rf"|\\cdot) ?10(?P<tens>{_POWER}))?"
    rf"|(?P<words>(?:{_WORD}|(?:half )?an? (?:{_BIG})|an? {_PART}|half)\b"
    rf"(?:(?:[ -]|(?<=dred) and |(?<=sand) and | and (?=(?:a|{_WORD})[ -]{_PART})(?:a )?| point )"
    rf"(?:{_WORD}|{_BIG}|{_PART})\b){{0,24}}+)))"
)
_SCALE = regex(r"[ -]?(dozen|hundred|thousand|lakh|million|crore|billion|trillion|mn|bn)s?\b")
_SCALE_LETTER = regex(r"([kmb])\b")
_ZH_TOKEN = regex(r"\d[\d,]*+(?:\.\d++)?|[^ ]")
_ZH_SCALE = regex(r"(?:万亿|万|亿)$")
_EXPONENT = regex(r"[-+]?\d++")


class Numeral(NamedTuple):
    value: Fraction
    start: int
    end: int
    scale: int = 1  # the scale word that the value includes: a million in "3.2 million"
    percent: bool = False
    in_words: bool = False


def numerals(text: str) -> Iterator[Numeral]:
    """Every unsigned number in the text, but for those too large or malformed to hold."""
    position = 0
    while match := _NUMERAL.search(text, position):
        position = match.end()
        try:
            numeral = _scaled(_numeral(match), text)
        except (ArithmeticError, ValueError):
            continue
        position = numeral.end
        yield numeral


def _numeral(match: re.Match[str]) -> Numeral:
    start, end = match.span()
    if match["digits"]:
        value, power = _decimal(match["digits"]), match["e"] or match["tens"]
        return Numeral(value * Fraction(10) ** _exponent(power) if power else value, start, end)
    if match["words"]:
        return Numeral(_english(match["words"].lower()), start, end, in_words=True)
    if match["zh_half"]:
        return Numeral(Fraction(1, 2), start, end, in_words=True)
    if match["chinese"]:
        scale = _ZH_SCALE.search(match[0])
        value, in_words = _chinese(match[0]), not match[0][0].isdigit()
        return Numeral(value, start, end, SCALES[scale[0]] if scale else 1, in_words=in_words)
    if match["zh_under"] == "百":
        return Numeral(_chinese(match["zh_over"]), start, end, percent=True)
    if match["base"]:
        return Numeral(Fraction(match["base"]) ** _exponent(match["power"]), start, end)
    return Numeral(_fraction(match), start, end)


def _fraction(match: re.Match[str]) -> Fraction:
    if match["zh_under"]:
        part = _chinese(match["zh_over"]) / _chinese(match["zh_under"])
        return _chinese(match["zh_whole"] or "零") + part
    if match["vulgar"]:
        part = Fraction(unicodedata.numeric(match["vulgar"])).limit_denominator(10)
        return int(match["units"] or 0) + part
    over = match["over"] or match["top"] or match["top1"]
    under = match["under"] or match["bottom"] or match["bottom1"]
    return int(match["whole"] or 0) + Fraction(over) / _decimal(under)


def _scaled(numeral: Numeral, text: str) -> Numeral:
    scale, end = 1, numeral.end
    if word := _SCALE.match(text, end):
        scale, end = SCALES[word[1].lower()], word.end()
    elif letter := _SCALE_LETTER.match(text, end):
        # "5m" is metres and "300K" kelvin, unless a currency sign says that it is money.
        money = text.endswith(("$", "€", "£", "¥"), 0, numeral.start)
        if money or letter[1] == "k":
            scale, end = _MONEY_SCALES[letter[1].lower()], letter.end()
    if scale == 1:
        return numeral
    return numeral._replace(value=numeral.value * scale, end=end, scale=scale)


def _exponent(text: str) -> int:
    exponent = int(_EXPONENT.findall(text.translate(_SUPERSCRIPTS))[0])
    if abs(exponent) > _LARGEST_POWER:
        raise OverflowError(text)
    return exponent


def _decimal(text: str) -> Fraction:
    if text.isdigit():
        return Fraction(int(text))
    whole, comma, last = text.rpartition(",")
    if comma and len(last) < 3:
        return Fraction(f"{whole.replace('.', '')}.{last}")
    return Fraction(text.replace(",", "").replace(" ", ""))


def _english(text: str) -> Fraction:
    if text.startswith("half a"):
        return _english(text.removeprefix("half ")) / 2
    total, group, place = Fraction(0), Fraction(0), Fraction(1)
    before_and = Fraction(0)
    for word in text.replace("-", " ").split():
        if word in _WORDS:
            if _WORDS[word] >= 10 and 10 <= group < 100:  # a year: "nineteen sixty-nine"
                group *= 100
            group += _WORDS[word] * place
            place = place / 10 if place < 1 else place
        elif word == "point":
            place = Fraction(1, 10)
        elif word == "and":
            before_and = group
        elif word in ("hundred", "dozen"):
            group = (group or 1) * Fraction(SCALES[word])
        elif word in SCALES:
            total, group, place = total + (group or 1) * SCALES[word], Fraction(0), Fraction(1)
        elif denominator := _DENOMINATORS.get(word.removesuffix("s")):
            group = before_and + Fraction(group - before_and or 1, denominator)
    return total + group


def _chinese(text: str) -> Fraction:
    total = group = digit = Fraction(0)
    place = 0  # the last place named, since 三万六 leaves off its 千
    decimals = Fraction(0)
    for token in _ZH_TOKEN.findall(text):
        if token == "点":
            digit, group, place, decimals = group + digit, Fraction(0), 0, Fraction(1, 10)
        elif token in _ZH_DIGITS and decimals:
            digit, decimals = digit + _ZH_DIGITS[token] * decimals, decimals / 10
        elif token in _ZH_DIGITS:
            digit = digit * 10 + _ZH_DIGITS[token]
            place = place if _ZH_DIGITS[token] else 0
        elif token in _ZH_PLACES:
            place = _ZH_PLACES[token]
            group, digit = group + (digit or 1) * place, Fraction(0)
        elif token in SCALES:
            place = SCALES[token]
            lower = (group + digit) * place
            total = total + lower if total > place else (total * place + lower or Fraction(place))
            group = digit = decimals = Fraction(0)
        else:
            digit = Fraction(token.replace(",", ""))
    return total + group + (digit * place / 10 if place and digit < 10 else digit)
