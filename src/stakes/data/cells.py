"""One cell to one plain value. A cell that will not do raises RowError, saying why."""

import ast
import datetime
import json
import math
import re
import unicodedata
import warnings
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeVar

from stakes.data import limits, words
from stakes.data.numerals import narrow, parse_number, plain, signed
from stakes.data.problems import RowError, located, row_error, shown

V = TypeVar("V")

UNCALCULATED = "#UNCALCULATED!"  # stands for a formula that was saved without its result
ERRORS = frozenset({*words.LISTS["cells"]["errors"], UNCALCULATED})

_TRUTH = {word: said == "yes" for word, said in words.meanings("truth").items()}
_CURRENCY = re.compile(r"^(-?)[$€£¥￥₹]\s?|\s?[$€£元]$")
_WHOLE = re.compile(r"(-?\d+)\.0+")
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
_SPACED_LIST = re.compile(rf"\[\s*{_QUOTED}(?:\s+{_QUOTED})+\s*\]", re.DOTALL)
_DANGLING = re.compile(r"^(?:[-+] |[=<>^*/])|(?:[=\\]| [-+])$")  # part of a formula
_WORDS = re.compile(r"[^\W\d_]{2}|[\u4e00-\u9fff]")


class ShownCell(str):
    """A formatted number or date, as a workbook shows it."""

    exact: Any


def read_field(name: str, read: Callable[[Any], V], cell: Any) -> V:
    """The cell's value. A refusal names the field."""
    try:
        return read(cell)
    except ValueError as error:
        raise RowError(located(name, error)) from None


def finite(number: float, cell: Any) -> float:
    if not math.isfinite(number):
        raise row_error("{cell} is not a finite number", cell=shown(cell))
    return number


def as_text(cell: Any) -> str:
    """The cell as a spreadsheet shows it: 18.0 is 18, and a date has no midnight."""
    if isinstance(cell, str):
        return str(cell)
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, float):
        finite(cell, cell)
        # Fifteen digits are what a spreadsheet keeps, and drop the dust of 0.1 + 0.2.
        return plain(Decimal(repr(cell) if cell.is_integer() else f"{cell:.15g}"))
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(cell, dict | list | tuple):
        raise row_error("{cell} is a list or an object, where text is needed", cell=shown(cell))
    if isinstance(cell, bytes):
        raise row_error("the cell holds binary data, where text is needed")
    return "" if cell is None else str(cell)


def tidy_text(cell: Any) -> str:
    """Text without the accidents of saving. Several lines keep their indents: they may be code."""
    text = cell if type(cell) is str else as_text(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if "\n" in text else text.strip()


def as_id(cell: Any) -> str:
    text = tidy_text(cell).strip()
    whole = "." in text and _WHOLE.fullmatch(text)
    return whole[1] if whole else text


def as_float(cell: Any) -> float:
    is_plain = type(cell) is str and cell.isascii() and cell.replace(".", "", 1).isdigit()
    return finite(float(cell if is_plain or type(cell) is float else _exact(cell)), cell)


def as_int(cell: Any) -> int:
    if type(cell) is int:
        return cell
    number = _exact(cell)
    if number != number.to_integral_value():
        raise row_error("{cell} is not a whole number", cell=shown(cell))
    return int(number)


def _exact(cell: Any) -> Decimal:
    cell = cell.exact if isinstance(cell, ShownCell) else cell
    if isinstance(cell, float):
        return Decimal(finite(cell, cell))
    if isinstance(cell, int | Decimal) and not isinstance(cell, bool):
        return Decimal(cell)
    if isinstance(cell, str):
        # A cell that is formatted as money is saved to CSV with its sign.
        text = _CURRENCY.sub(r"\1", signed(narrow(cell)).strip(), count=1)
        if (number := parse_number(text.removesuffix("%"))) is not None:
            return number / 100 if text.endswith("%") else number
    raise row_error("{cell} is not a number", cell=shown(cell))


def as_bool(cell: Any) -> bool:
    cell = cell.exact if isinstance(cell, ShownCell) else cell
    truth = cell if isinstance(cell, bool) else _TRUTH.get(narrow(as_text(cell)).strip().lower())
    if truth is None:
        raise row_error("{cell} is neither yes nor no (TRUE or FALSE, 1 or 0)", cell=shown(cell))
    return truth


def structure_in(text: str) -> Any:
    """The list or object that a cell spells in JSON or as a Python literal, or else None."""
    text = text.strip()
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    try:
        value = json.loads(text, strict=False)
    except RecursionError:
        raise RowError(limits.TOO_DEEP) from None
    except ValueError:
        value = _python_literal(text)
    return limits.safe_value(value) if isinstance(value, list | dict) else None


def structure(name: str, cell: Any) -> Any:
    """The object or list in a field, whether the cell is one or spells one."""
    return read_field(name, _as_structure, cell)


def _as_structure(cell: Any) -> Any:
    value = structure_in(cell) if isinstance(cell, str) else cell
    try:
        if value is None:
            value = json.loads(cell)
        json.dumps(value, allow_nan=False)
    except (ValueError, TypeError, RecursionError) as error:
        raise row_error(
            "{cell} is not valid JSON ({error})", cell=shown(cell), error=error
        ) from None
    if not isinstance(value, dict | list):
        raise row_error("{cell} is neither a JSON object nor a list", cell=shown(cell))
    return value


def _python_literal(text: str) -> Any:
    if _SPACED_LIST.fullmatch(text):  # as NumPy prints one; Python would join its strings
        text = "[" + ",".join(re.findall(_QUOTED, text, re.DOTALL)) + "]"
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(text)
        json.dumps(value)  # sets, bytes and the like are no data of ours
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError, OverflowError):
        return None
    return value


def split_bars(text: str) -> list[str]:
    """The parts of `Paris | City of Light`. The bars of `|x|` and `P(A | B)` divide nothing."""
    if "|" not in text and text == text.strip("｜"):
        text = text.replace("｜", " | ")
    if "|" not in text or "\n" in text:
        return [text]
    parts = [part.strip() for part in text.split("|")]
    spaced = text.count(" | ") == len(parts) - 1
    for part in parts:
        balanced = sum(map(part.count, "([{")) == sum(map(part.count, ")]}"))
        dangling = _DANGLING.search(part)
        if not part or not balanced or dangling or not (spaced or _WORDS.search(part)):
            return [text]
    return parts


def as_list(cell: Any) -> list[Any]:
    """A list, a list spelled in a cell, or entries divided by bars or line breaks."""
    if isinstance(cell, list | tuple):
        return list(cell)
    if not isinstance(cell, str):
        return [cell]
    if (value := structure_in(cell)) is not None:
        return value if isinstance(value, list) else [value]
    text = cell.strip()
    if re.match(r"""\[\s*["'{“]""", text):
        raise malformed_list(cell)
    if "\n" in text:
        return [line.strip() for line in text.split("\n") if line.strip()]
    parts = [part.strip() for part in text.split("|")]
    # In a column of lists, one bar cannot be an absolute value.
    is_pair = len(parts) == 2 and all(parts) and "(" not in text and "{" not in text
    return parts if is_pair else split_bars(text)


def malformed_list(cell: str) -> RowError:
    return row_error('{cell} is not a well-formed list, like ["one", "two"]', cell=shown(cell))
