"""The answer key of a question file: its accepted answers, its options, and what kind it is."""

import re
from string import ascii_uppercase
from typing import Any

from stakes.data import cells
from stakes.data.numerals import mark_of, narrow, parse_number, plain
from stakes.data.problems import RowError, row_error, shown
from stakes.data.table import header_key, is_blank
from stakes.data.words import PATTERNS, meanings
from stakes.text import all_of, phrase

_YES_NO = meanings("answers")
_NUMERAL = r"[-+]?(?:\d(?:,?\d)*+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?(?: ?/ ?\d+)?"
_CURRENCY = PATTERNS["currency"]
_QUANTITY = re.compile(
    rf"\(?[-+]?{_CURRENCY}? ?\(?(?P<value>{_NUMERAL})\)? ?"
    r"(?P<unit>[^\d,;=+\\]{0,24}?(?:\^?[23])?)\.?"
)
_UNIT = re.compile(f"{PATTERNS['scale']}? ?(?:{_CURRENCY}|{PATTERNS['unit']})?")
_MATHS = re.compile(
    r"\\[a-zA-Z]{2,}|^\$.+\$$"  # LaTeX
    r"|[√π∞∫≤≥]|[\w)]\^[\w({-]|\bsqrt\b|\|[a-z][^|]{0,8}\|"  # operators
    r"|^[a-z] ?[=<>] ?[-\w(]|^-?\d*[a-z](?: ?[+*/] ?\d*[a-z\d]| - \d*[a-z\d])+$"  # x = 2, 2x + 1
    rf"|^{_NUMERAL}(?:, {_NUMERAL})+$|^[\[({{][-\d./ ]+,[-\d./, ]+[\])}}]$"  # sets, intervals
)
_LABEL = r"[(（]?([A-Z])(?:[)）]|[.．、:：])"
_EVIDENT = re.compile(
    r"(?P<number>0|-?[1-9][0-9]{0,20}(?:\.[0-9]{0,20}[1-9])?)|(?P<yesno>yes|no)"
    r"|(?P<text>(?!(?i:yes|true|false|option|and)|.*sqrt)[A-Za-z][a-z]{2,}(?: [A-Za-z0-9]+){0,3})"
)
_LABELLED = re.compile(rf"{_LABEL}\s*(.+)", re.DOTALL)
_INLINE_LABEL = re.compile(rf"(?<![A-Za-z0-9.]){_LABEL}")
_LETTER = re.compile(rf"{PATTERNS['option']}?[(（\[]?([A-Z])[)）\].．、]?", re.IGNORECASE)
_BETWEEN_LETTERS = re.compile(rf"{PATTERNS['and']}|[\s,;，；、&+]")
_WIDE_LETTERS = {0xFF21 + index: letter for index, letter in enumerate(ascii_uppercase)}
_ASSERTION = re.compile(
    rf"(?:(?P<answer>{PATTERNS['asserts_answer']})|{PATTERNS['asserts_other']})(?:\([\d.]+\))?"
    r":(?P<value>.+)|(?:not-)?(?:is|contains)-(?:json|sql|xml|html|refusal)",
    re.DOTALL,
)
_LONGEST_SHORT = 8  # words in an answer that rules can still match
_CHINESE = re.compile(r"[\u4e00-\u9fff]")


def accepted(cell: Any, kind: str, *, published: bool) -> list[str]:
    """The accepted answers in a cell. A published benchmark's cell is never divided at bars."""
    if isinstance(cell, cells.ShownCell):
        return _shown_and_exact(str(cell), cells.as_text(cell.exact), kind)
    entries = _entries(cell, kind, published=published) if isinstance(cell, str) else cell
    if not isinstance(entries, list | tuple):
        entries = [entries]
    texts = (cells.tidy_text(entry) for entry in entries if not is_blank(entry))
    return list(dict.fromkeys(texts if kind == "code" else map(str.strip, texts)))


def _shown_and_exact(text: str, exact: str, kind: str) -> list[str]:
    if kind in ("number", "yesno") and as_number(text) is None:
        return [exact]
    if minutes := re.fullmatch(r"(.*\d:\d\d):00", exact):
        return list(dict.fromkeys([text, minutes[1], exact]))
    number = parse_number(text)
    is_same = text == exact or (number is not None and number == parse_number(exact))
    return [text] if is_same else [text, exact]


def _asserted(text: str) -> list[str] | None:
    """The answers in one of promptfoo's assertions."""
    if not (match := _ASSERTION.fullmatch(text)):
        return None
    if not match["answer"]:
        raise row_error(
            "{cell} is an assertion of promptfoo's, and not an answer. Give the answer or"
            ' must_say. If it is the answer, write it as ["…"]',
            cell=shown(text),
        )
    return match["value"].split(",") if match["answer"].endswith("any") else [match["value"]]


def _entries(cell: str, kind: str, *, published: bool) -> list[Any]:
    if kind == "code":
        return [cell]
    text = cell.strip()
    if not published and (asserted := _asserted(text)):
        return asserted
    if text.startswith("["):
        entries = cells.structure_in(text)
        # Bare numbers in brackets are an interval or a vector, unless one number is wanted.
        if isinstance(entries, list) and (
            not entries
            or kind == "number"
            or (published and kind != "math")
            or any(isinstance(each, str) for each in entries)
        ):
            return entries
        if entries is None and not published and re.match(r"""\[\s*["'“]""", text):
            raise cells.malformed_list(text)
    if "####" in text and kind in ("", "number"):  # a worked solution, as in GSM8K
        final = text.rpartition("####")[2]
        if parse_number(final) is not None:
            return [final]
    parts = [text] if published else cells.split_bars(text)
    # A sentence beside a scrap is one sentence with a bar in it.
    return parts if len({_length(part) > _LONGEST_SHORT for part in parts}) == 1 else [text]


def _length(text: str) -> float:
    """In words, two Chinese characters making one."""
    return len(text.split()) + len(_CHINESE.findall(text)) / 2


def options(cell: Any) -> tuple[str, ...]:
    """The options' texts, from a list, from an object by letter, or from labelled text."""
    value = cells.structure_in(cell) if isinstance(cell, str) else cell
    if isinstance(value, dict):
        if isinstance(value.get("text"), list):
            value = value["text"]
        elif "".join(sorted(str(key).upper() for key in value)) == ascii_uppercase[: len(value)]:
            value = [value[key] for key in sorted(value, key=str.upper)]
    if value is None and (labels := _inline_labels(cell)) and not cell[: labels[0].start()].strip():
        ends = [label.start() for label in labels[1:]] + [len(cell)]
        spans = zip(labels, ends, strict=True)
        value = [cell[label.end() : end].strip(" \r\n|;；,") for label, end in spans]
    entries = cells.as_list(cell if value is None else value)
    entries = [each.get("text", each) if isinstance(each, dict) else each for each in entries]
    return checked_options([cells.tidy_text(each).strip() for each in entries])


def checked_options(texts: list[str]) -> tuple[str, ...]:
    """Without blanks at the end, or labels of their own."""
    while texts and not texts[-1]:
        texts.pop()
    if not texts:
        return ()
    if not 2 <= len(texts) <= len(ascii_uppercase):
        raise row_error(
            'there must be 2 to 26 options, not {count}. Write them as ["one", "two"] or one | two',
            count=len(texts),
        )
    if "" in texts:
        letter = ascii_uppercase[texts.index("")]
        raise row_error("option {letter} is blank, but a later one is not", letter=letter)
    if _LABELLED.fullmatch(texts[0]):
        labelled = [match for text in texts if (match := _LABELLED.fullmatch(text))]
        if "".join(match[1] for match in labelled) == ascii_uppercase[: len(texts)]:
            return tuple(match[2] for match in labelled)
    return tuple(texts)


def _inline_labels(text: str) -> list[re.Match[str]]:
    """The labels A, B, … of options that are written into a text, if there are two or more."""
    labels: list[re.Match[str]] = []
    for match in _INLINE_LABEL.finditer(text):
        if ord(match[1]) - ord("A") == len(labels):
            labels.append(match)
    return labels if len(labels) > 1 else []


def _letters_in(answer: str) -> str:
    text = answer.translate(_WIDE_LETTERS)
    if single := _LETTER.fullmatch(text):
        return single[1].upper() if single[1].isascii() else ""
    letters = _BETWEEN_LETTERS.sub("", text)
    spelled = letters.isascii() and letters.isalpha() and len(set(letters)) == len(letters)
    # "bad" is a word, but "b, a, d" are letters.
    if spelled and (letters.isupper() or len(text) >= 2 * len(letters) - 1):
        return "".join(sorted(letters.upper()))
    return ""


def as_letters(answer: str, choices: tuple[str, ...]) -> str:
    """The letters that an answer picks. One capital is a letter, whatever the options say."""
    valid = ascii_uppercase[: len(choices) or None]
    if len(answer) == 1 and answer in valid:
        return answer
    cell, by_letter = shown(answer), dict(zip(valid, choices, strict=False))
    for same in (str, str.casefold, _comparable):
        matches = [letter for letter, text in by_letter.items() if same(text) == same(answer)]
        if len(matches) > 1:
            raise row_error(
                "{cell} is the text of options {letters}. Give the letter",
                cell=cell,
                letters=all_of(matches),
            )
        if matches:
            return matches[0]
    letters = _letters_in(answer)
    # With no options to check them against, YES must not pass for the letters E, S and Y.
    if letters and set(letters) <= set(valid if choices or len(letters) == 1 else valid[:10]):
        return letters
    if (labelled := _LABELLED.fullmatch(answer)) and labelled[1] in valid:
        letter, text = labelled.groups()
        if not choices or _comparable(by_letter[letter]) == _comparable(text):
            return letter
    if not choices:
        raise row_error("{cell} is not a letter, and the row has no choices", cell=cell)
    cause = phrase(
        "{cell} is not a letter from A to {last}, nor an option's text", cell=cell, last=valid[-1]
    )
    if answer.isdigit():
        cause = phrase(
            "{cause}. A position may count from 0 or from 1, so give the letter", cause=cause
        )
    raise RowError(cause)


def _comparable(text: str) -> str:
    number = parse_number(text.lstrip("$€£¥￥"))
    return " ".join(text.casefold().split()).rstrip(".。") if number is None else plain(number)


def as_yes_no(answer: str) -> str:
    if word := _YES_NO.get(header_key(answer).rstrip(".。")):
        return word
    return "yes" if cells.as_bool(answer) else "no"


def as_number(answer: str) -> str | None:
    """A bare number in its one spelling, a quantity as it is written, or None for anything else."""
    if answer.isascii() and answer.isdigit():
        return answer.lstrip("0") or "0"
    if (number := parse_number(answer)) is not None:
        return plain(number)
    match = len(answer) < 80 and _QUANTITY.fullmatch(narrow(answer))
    if not match or len(match["unit"].split()) > 3:
        return None
    numerator, _, denominator = match["value"].partition("/")
    sound = parse_number(numerator) is not None and (not denominator or int(denominator))
    return narrow(answer) if sound else None


def evident_kind(answer: str, option_count: int) -> str:
    """The kind of an answer that needs no more reading, as most do not. Else empty."""
    if option_count:
        return "choice" if len(answer) == 1 and answer in ascii_uppercase[:option_count] else ""
    match = _EVIDENT.fullmatch(answer)
    return (match.lastgroup or "") if match else ""


def infer_kind(answers: list[str], question: str) -> str:
    kinds = {_kind_of(answer, question) for answer in answers}
    if len(kinds) == 1:
        return kinds.pop()
    return "math" if kinds == {"number", "math"} else "text"


def _kind_of(answer: str, question: str) -> str:
    if answer.isascii() and answer.isdigit():
        return "text" if len(answer) > 1 and answer.startswith("0") else "number"  # 007 is a code
    if answer.lower().rstrip(".。") in _YES_NO:
        return "yesno"
    letters = _letters_in(answer) if len(answer) < 20 else ""
    if letters and ord(letters[-1]) - ord("A") < len(_inline_labels(question)):
        return "choice"
    if mark_of(answer) == "," and re.fullmatch(r"-?[1-9]\d*,\d+", answer):
        one, two = shown(answer.replace(",", ".")), shown(answer.replace(",", ", "))
        raise row_error(
            "{cell} may be one number or two. Write {one} or {two}, or give its kind",
            cell=shown(answer),
            one=one,
            two=two,
        )
    if re.fullmatch(r"\d+\.\d+0", answer) and re.search(PATTERNS["version"], question.lower()):
        return "text"  # as a number, version 3.10 would be 3.1
    if is_quantity(answer):
        return "number"
    words = len(re.findall(r"(?<![\\\w])[^\W\d_\u4e00-\u9fff]{2,}", answer))
    if words < 4 and len(answer) < 300 and not _CHINESE.search(answer) and _MATHS.search(answer):
        return "math"
    longest = 4.5 if answer.endswith((".", "。", "!", "！")) else _LONGEST_SHORT
    return "judge" if _length(answer) > longest else "text"


def is_quantity(answer: str) -> bool:
    """Whether this is surely a number: "18 kg" is, and "3 Idiots" is not."""
    if len(answer) >= 80 or not any(map(str.isdigit, answer)):
        return False
    if parse_number(answer) is not None:
        return True
    match = _QUANTITY.fullmatch(narrow(answer))
    return bool(match and _UNIT.fullmatch(match["unit"]) and as_number(answer))
