"""Bytes to text, for files that do not say how they were encoded."""

import re
from contextlib import suppress

from stakes.errors import InputError

# Of encodings that fit equally well, the earlier one is taken. GB2312 is the everyday part of GBK.
_USUAL = {"gb2312": "GBK", "cp1252": "Windows-1252", "gb18030": "GBK", "cp950": "Big5"}
_WIDE = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]
# A few words fit too many encodings, so these are candidates only where there is more to go by.
_RARER = ["cp932", "cp949", "cp1251"]
_ENOUGH = re.compile(rb"(?:[\0-\x7f]*+[\x80-\xff]){48}")


def decode(data: bytes, name: str) -> tuple[str, tuple[str, ...]]:
    """The text, and a note if its encoding had to be guessed."""
    is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff")) or data.count(0, 0, 200) > 2
    if not is_wide:
        with suppress(UnicodeDecodeError):  # valid UTF-8 needs no guess, which could be wrong
            return data.decode("utf-8", "surrogatepass").lstrip("\ufeff"), ()
        _refuse_damaged_utf8(data, name)
    from charset_normalizer import from_bytes

    if is_wide:
        sample, candidates = data, [*_WIDE, "utf_8"]
    else:  # rows in English would drown the few that tell
        sample = b"\n".join(line for line in data.splitlines() if not line.isascii())
        candidates = [*_USUAL, *_RARER] if _ENOUGH.match(sample) else [*_USUAL]
    fits = from_bytes(sample, cp_isolation=candidates, threshold=0.5)
    ranked = [
        (fit.chaos, -fit.coherence, candidates.index(encoding))
        for fit in fits
        for encoding in fit.could_be_from_charset
    ]
    if not ranked:
        raise InputError(
            f"{name} is not text in an encoding that can be told."
            " Save it as UTF-8 (in Excel, “CSV UTF-8”)."
        )
    best = candidates[min(ranked)[-1]]
    text = data.decode("gb18030" if best == "gb2312" else best).lstrip("\ufeff")
    if is_wide:
        return text, ()
    start = next((max(at - 8, 0) for at, c in enumerate(text) if not c.isascii()), 0)
    example = " ".join("".join(c if c.isprintable() else " " for c in text[start:][:24]).split())
    label = _USUAL.get(best, best)
    note = f"{name} is not UTF-8, and was read as {label}: check that “{example}” is right."
    return text, (note,)


def _refuse_damaged_utf8(data: bytes, name: str) -> None:
    """Another encoding would turn all the sound rows of such a file to garbage."""
    text = data.decode("utf-8", "replace")
    bad = text.count("\ufffd")
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    if good > 3 * bad or text.startswith("\ufeff"):
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise InputError(
            f"{name}, line {line}: this is not valid UTF-8 like the rest. The file is cut short,"
            " or mixes two encodings. Save it as UTF-8 (in Excel, “CSV UTF-8”)."
        )
