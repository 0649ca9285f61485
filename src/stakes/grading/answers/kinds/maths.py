"""Maths: find the expression, try the cheap comparisons, and only then do algebra."""

import re
from collections.abc import Sequence
from string import ascii_letters

from stakes.grading.answers.clean import fold
from stakes.grading.answers.cues import CHECK, CONCLUSION, cue, regex
from stakes.grading.answers.kinds.base import SEVERAL, KeyMatch, Prose, Reader, Several
from stakes.grading.answers.kinds.number import NumberReader
from stakes.grading.answers.kinds.quantities import OPENING, Quantity, close, quantity_of, spelled
from stakes.grading.answers.kinds.spoken import in_signs
from stakes.grading.answers.topic import Topic

_LONGEST = 600
_FUNCTION = r"(?:sqrt|arcsin|arccos|arctan|sin|cos|tan|cot|sec|csc|log|ln|exp|pi)"
_DELIMITED = r"\$\$?([^$\n]{1,600}+)\$\$?(?!\d)|\\\((.{1,600}?)\\\)|\\\[(.{1,600}?)\\\]"
# In plain text, maths is a run of digits, signs, commands, functions and lone letters.
_ATOM = (
    rf"(?:倍?根号|\\(?:begin|end)\{{[a-z]{{1,12}}\}}|\\[a-zA-Z]++|\\[{{}}\\]"
    rf"|[₀-₉]|(?<![A-Za-z])[fgy]'{{1,2}}(?![a-z])|{_FUNCTION}(?![a-z]{{2}})|\d++(?:\.\d++)?"
    r"|(?<=\d)[a-z]{2,3}(?=\^| ?[-+=])"
    r"|(?<![A-Za-z'])(?![aAI] [a-z]{2})[A-Za-z](?![A-Za-z']|\.[a-z])"
    r"|[-+*/^_=<>()\[\]{}|&≈√π∞±×÷·≤≥≠∪∩°%²³⁰¹⁴-⁹⁻½¼¾α-ω∅]|(?<=\d)!(?=[ /)*])|(?<=\d):(?=\d))"
)
_EXPRESSION = regex(rf"{_DELIMITED}|({_ATOM}(?:(?:, ?| )?{_ATOM}){{0,600}}+)", re.NOFLAG)
_SUBSTANCE = regex(r"[\d\\√π∞∅½¼¾]|[a-z] ?[-+*/^=²³(]|^[a-z]$|pi")
_JOINT = cue(r",? ?(?:,|、|<and>|(<or>)) ?")
_NO_RESULT = cue(r"(?:<no_amount_before>|<circumstance>) ?\Z")
_STATEMENT_END = cue(
    r"(?<=[\w)$}π]), (?=<afterthought>|and the|so the|[一-鿿])"
    r"|(?<=\d)(?:: | ?\((?=\d{0,9} ?[a-z]{2} |[一-鿿]))"
)
_SOLVES = cue("<solves>")
_WORD = regex(r"(?![a-z]{0,3}\Z)[a-z]{2,20}(?: [a-z]{2,20}){0,4}|odd|yes|no|[一-鿿]{1,12}")
_VARIABLE = regex(r"(?<![\\a-zA-Z])[a-zA-Z](?![a-zA-Z])", re.NOFLAG)
_NAME = regex(r"[a-zA-Zα-ω](?:_\{?\w\}?|[\d₀-₉]|'?\([a-z\d]\))?|\\[a-z]{2,8}", re.NOFLAG)
_SYMBOLS = str.maketrans(
    {"π": r"\pi ", "∞": r"\infty ", "±": r"\pm ", "×": r"\times ", "·": r"\cdot ", "÷": "/"}
    | {"≤": r"\le ", "≥": r"\ge ", "≠": r"\ne ", "∪": r"\cup ", "∩": r"\cap ", "∅": r"\emptyset "}
    | {"½": r"\frac{1}{2}", "¼": r"\frac{1}{4}", "¾": r"\frac{3}{4}", "θ": r"\theta ", "$": ""}
    | {"°": "", "₁": "_1", "₂": "_2", "₃": "_3", "₄": "_4"}
)
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_SUPERSCRIPT = regex("[⁰¹²³⁴-⁹⁻]++")
_GROUP = r"\(((?:[^()]|\([^()]{0,80}+\)){1,200}+)\)"
_REWRITES = (
    (regex(r"\\[()\[\]]"), ""),
    (regex(r"\*\*"), "^"),
    (regex("<="), r"\\le "),
    (regex(">="), r"\\ge "),
    (regex(rf"(?:√|倍?根号|(?<!\\)sqrt) ?(?:{_GROUP}|(\d++(?:\.\d++)?|[a-z]))"), r"\\sqrt{\1\2}"),
    (regex(rf"\^(?:{_GROUP}|(-?\d++))"), r"^{\1\2}"),
    (regex(rf"(?<![\\a-z])({_FUNCTION})(?![a-z]{{2}})"), r"\\\1 "),
    (regex(r",? (?:and|or) |[和或、]"), ", "),
)
_APPROXIMATION = regex(r"≈|\\approx")
_SPACE = regex(r"(?<![a-z\d]) | (?![a-z\d])|(?<=\d) (?!\d)")
_EXCLUDED = regex(r"(?:,|(\())[a-z]\\neq? ?-?\d{1,9}(?(1)\))\Z")  # the ", x ≠ 3" after a result
_LIST_COMMA = regex(r",(?!\d{3}(?!\d))")


class MathsReader(Reader[str]):
    def __init__(self, topic: Topic, references: Sequence[str]) -> None:
        super().__init__(topic, references)
        self._numbers = NumberReader(topic, references)

    def marked(self, text: str) -> str:
        return in_signs(text)

    def whole(self, text: str) -> str | None:
        if len(text) > _LONGEST or "\\boxed" in text:
            return None
        found = _expressions(text := in_signs(text))
        if len(found) == 1 and found[0][1] == 0 and not text[found[0][2] :].strip(" .。"):
            return None if self._is_wavering(found[0][0]) else found[0][0]
        return _spelled(self._numbers.whole(text))

    def leading(self, passage: str) -> str | Several | None:
        found = _expressions(passage)
        if not found or not OPENING.fullmatch(passage[: found[0][1]]):
            return None
        expression, _, end = found[0]
        if passage[end:].lstrip()[:1].isalpha() and "\\" in passage[end:]:
            return passage  # LaTeX with words in it, which the checker may yet parse
        return SEVERAL if self._is_wavering(expression) else expression

    def within(self, prose: Prose) -> str | Several | None:
        """The last expression before any check, unless one is in bold or opens the reply."""
        said: list[tuple[str, str]] = []
        for text in (part for claim in prose.claims for part in _STATEMENT_END.split(claim.text)):
            if said and CHECK.match(text):
                break
            if expression := self._point(text, prose.wary):
                said.append((text, expression))
        if not said:
            number = None if prose.wary else self._numbers.within(prose)
            return number if isinstance(number, Several) else _spelled(number)
        if not CONCLUSION.match(said[-1][0]):
            bold = [pair for pair in said if any(pair[1].lstrip("= ") in s for s in prose.bold)]
            # With nothing worked out after it, the first statement answers and the rest remarks.
            opens = self.is_bare(said[0][0]) and "=" not in said[0][1]
            direct = self.topic.echo(said[0][0]) > max(
                self.topic.echo(text) for text, _ in said[1:] or [("", "")]
            )
            said = bold or (said[:1] if opens or direct else said)
        return SEVERAL if self._is_wavering(said[-1][1]) else said[-1][1]

    def compare(self, value: str) -> KeyMatch:
        tried = [_compare(value, fold(reference)) for reference in self.references]
        tried = tried or [KeyMatch(False, _latex(value))]
        return next((each for each in tried if each.right), tried[0])

    def _point(self, text: str, wary: bool) -> str | None:
        """The expression that a clause is there to state: its last, conditions aside."""
        given, letters = self.topic.text.replace(" ", ""), set(_VARIABLE.findall(self.topic.text))
        weights: dict[str, int] = {}
        for expression, start, _ in reversed(_expressions(text)):
            repeated = expression.replace(" ", "") in given
            # Beside a refusal, a formula in letters that the question never used is no answer.
            general = set(_VARIABLE.findall(expression.rpartition("=")[2])) - letters
            if not (wary and (repeated or general)) and expression.strip(ascii_letters):
                aside = _NO_RESULT.search(text[max(0, start - 16) : start])
                weights.setdefault(expression, -repeated - bool(aside))
        return max(weights, key=weights.__getitem__, default=None)

    def _is_wavering(self, expression: str) -> bool:
        """ "3 or 4" wavers, but "x = 3 or x = 4" lists roots."""
        if " or " not in expression:
            return False
        return not (any(sign in expression for sign in "=<>") or _SOLVES.search(self.topic.text))


def is_word(reference: str) -> bool:
    """Some keys of maths problems, such as `\\text{even}`, are read better as text."""
    return bool(_WORD.fullmatch(fold(reference)))


def _expressions(text: str) -> list[tuple[str, int, int]]:
    """Each expression with its start and end. Those joined by "and" or "or" make one."""
    found: list[tuple[str, int, int]] = []
    for match in _EXPRESSION.finditer(text):
        expression = _balanced(match[match.lastindex or 0].strip(" .,"))
        if not _SUBSTANCE.search(expression):
            continue
        joint = found and _JOINT.fullmatch(text[found[-1][2] : match.start()])
        if (
            joint
            and ("=" in found[-1][0]) >= ("=" in expression)
            and _are_alike(found[-1][0], expression)
        ):
            one, other = quantity_of(found[-1][0]), quantity_of(expression)
            if one and other and one.value == other.value:  # "1/2, or 0.5"
                found[-1] = (found[-1][0], found[-1][1], match.end())
                continue
            word = " or " if joint[1] else ", "
            found[-1] = (found[-1][0] + word + expression, found[-1][1], match.end())
        else:
            found.append((expression, match.start(), match.end()))
    return found


def _are_alike(first: str, second: str) -> bool:
    """Items of one answer, as "x = 3" and "x = 4" are; not steps, as "2x = 6" and "x = 3"."""
    names = [part.partition("=")[0].strip() for part in (first, second) if "=" in part]
    return len(first) < _LONGEST and all(map(_NAME.fullmatch, names))


def _balanced(expression: str) -> str:
    """Without a bracket that belongs to the sentence around it."""
    opened = sum(map(expression.count, "([")) - sum(map(expression.count, ")]"))
    if opened < 0 and expression.endswith(")"):
        return expression[:-1]
    if opened > 0:
        head, _, tail = expression.rpartition("(")
        return head.strip() or tail
    return expression


def _spelled(number: Quantity | None) -> str | None:
    return None if number is None else str(number.value)


def _latex(expression: str) -> str:
    """One notation for plain text, Unicode and LaTeX."""
    text = _APPROXIMATION.split(expression)[0].strip() or _APPROXIMATION.split(expression)[-1]
    text = _SUPERSCRIPT.sub(lambda run: f"^{{{run[0].translate(_RAISED)}}}", text)
    text = text.translate(_SYMBOLS)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return _SPACE.sub("", text).strip(" .")


def _result(latex: str) -> str:
    """The value that each item of "x=3,x=4" or a chain "2+2=4" comes to."""
    items = _LIST_COMMA.split(latex)
    if len(items) > 1 and all("=" in item for item in items):
        names = [item.partition("=")[0] for item in items]
        if not all(map(_NAME.fullmatch, names)):
            return items[-1].rpartition("=")[2]
        values = ",".join(item.rpartition("=")[2] for item in items)
        return values if len({name[0] for name in names}) == 1 else f"({values})"
    return latex.rpartition("=")[2]


def _number(latex: str) -> Quantity | None:
    plain = not _LIST_COMMA.search(latex) and not any(sign in latex for sign in "([")
    number = quantity_of(latex) if plain else None
    return number if number and number.end == len(latex) and not latex[-1].isalpha() else None


def _compare(expression: str, reference: str) -> KeyMatch:
    if len(expression) > _LONGEST:
        return KeyMatch(None, "")
    boxed = reference.removeprefix("\\boxed{")
    said, wanted = _latex(expression), _latex(boxed[:-1] if boxed != reference else reference)
    said = said if "\\ne" in wanted else _EXCLUDED.sub("", said)
    if "=" not in wanted or all(_NAME.fullmatch(i.partition("=")[0]) for i in wanted.split(",")):
        equation = "=" in said and "=" in wanted and not _NAME.fullmatch(said.partition("=")[0])
        if not (equation and _VARIABLE.search(_result(wanted))):
            said, wanted = _result(said), _result(wanted)
    number, key = _number(said), _number(wanted)
    canonical = spelled(key.value) if key else wanted
    if said == wanted:
        return KeyMatch(True, canonical)
    if number and key:
        percent = Quantity(number.value / 100) if number.unit and not key.unit else number
        scaled = key.value / 100 if key.unit and not number.unit else key.value
        right = close(number.value, key.value) or close(percent.value, scaled)
        return KeyMatch(right, canonical if right else spelled(number.value))
    from stakes.grading.answers.algebra.client import equivalent

    equal, form = equivalent(said, wanted)
    return KeyMatch(
        equal, canonical if equal else spelled(number.value) if number else form or said
    )
