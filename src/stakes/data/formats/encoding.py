"""Bytes to text, for files that do not say how they were encoded."""

import re
from contextlib import suppress

from stakes.data.problems import shown
from stakes.errors import input_error
from stakes.text import Text, phrase

# Of encodings that fit equally well, the earlier one is taken. GB2312 is the everyday part of GBK.
_USUAL = {"gb2312": "GBK", "cp1252": "Windows-1252", "gb18030": "GBK", "cp950": "Big5"}
_WIDE = ["utf_16", "utf_32", "utf_16_le", "utf_16_be", "utf_8"]
# A few words fit too many encodings, so these are candidates only where there is more to go by.
_RARER = ["cp932", "cp949", "cp1251"]
_ENOUGH = re.compile(rb"(?:[\0-\x7f]*+[\x80-\xff]){48}")


def decode(data: bytes, name: str) -> tuple[str, tuple[Text, ...]]:
    """The text, and a note if its encoding had to be guessed."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")) or data.count(0, 0, 200) > 2:
        return data.decode(_best_fit(data, _WIDE, name)).lstrip("\ufeff"), ()
    with suppress(UnicodeDecodeError):  # valid UTF-8 needs no guess, which could be wrong
        return data.decode("utf-8", "surrogatepass").lstrip("\ufeff"), ()
    _refuse_damaged_utf8(data, name)
    # Rows in English would drown the few that tell.
    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())
    best = _best_fit(sample, [*_USUAL, *_RARER] if _ENOUGH.match(sample) else [*_USUAL], name)
    text = data.decode(best.replace("gb2312", "gb18030")).lstrip("\ufeff")
    example = re.search(r".{0,8}[^\0-\x7f][^\r\n]{0,15}", text)
    note = phrase(
        "{name} is not UTF-8, and was read as {encoding}: check that {example} is right.",
        name=name,
        encoding=_USUAL.get(best, best),
        example=shown(example[0] if example else ""),
    )
    return text, (note,)


def _best_fit(sample: bytes, encodings: list[str], name: str) -> str:
    from charset_normalizer import from_bytes

    fits = from_bytes(sample, cp_isolation=encodings, threshold=0.5)
    # A few words fit several encodings about equally, and `fits.best()` reads "Who’s" as Chinese.
    chaos = {each: round(fit.chaos, 1) for fit in fits for each in fit.could_be_from_charset}
    if not chaos:
        raise input_error(
            "{name} is not text in an encoding that can be told. Save it as UTF-8 (in Excel,"
            " “CSV UTF-8”).",
            name=name,
        )
    return min(encodings, key=lambda encoding: chaos.get(encoding, 1))


def _refuse_damaged_utf8(data: bytes, name: str) -> None:
    """Another encoding would turn all the sound rows of such a file to garbage."""
    text = data.decode("utf-8", "replace")
    bad = text.count("\ufffd")
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    if good > 3 * bad or text.startswith("\ufeff"):
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise input_error(
            "{name}, line {line}: this is not valid UTF-8 like the rest. The file is cut short,"
            " or mixes two encodings. Save it as UTF-8 (in Excel, “CSV UTF-8”).",
            name=name,
            line=line,
        )
