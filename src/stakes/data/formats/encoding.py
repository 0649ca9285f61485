"""Bytes to text, for files that do not say how they were encoded."""

import codecs
import re

from stakes.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    ("\ufeff".encode("gb18030"), "gb18030"),
)
_SAMPLE = 1 << 18
_REMEDY = "Save it as UTF-8 (in Excel, “CSV UTF-8”) or as xlsx."
_BINARY = re.compile(rb"[\x01-\x06\x0e-\x19]")
_FOREIGN = re.compile(r"[^\x00-\x7f]")
_FOREIGN_RUN = re.compile(r"[^\x00-\x7f]{3,}")
_IN_LATIN_WORD = re.compile(
    r"(?<=[a-z])[\u4e00-\u9fff](?![^\x00-\x7f])|(?<![^\x00-\x7f])[\u4e00-\u9fff](?=[a-z])"
)
_WESTERN_MARKS = "\xa0‘’“”„–—…€£¥°±×÷²³µ½¼¾«»¿¡§©®™•·ºª"


def decode(data: bytes, name: str) -> tuple[str, tuple[str, ...]]:
    """The text, and a note if its encoding had to be guessed."""
    encoding = next((codec for mark, codec in _MARKS if data.startswith(mark)), "")
    if encoding := encoding or _unmarked_utf16(data[:4096]):
        try:
            return data.decode(encoding, "surrogatepass").lstrip("\ufeff"), ()
        except UnicodeDecodeError as error:
            raise _damaged(data, name, error) from None
    if len(_BINARY.findall(data[:4096])) > 8 + min(len(data), 4096) // 100:
        raise InputError(f"{name} is not a CSV, spreadsheet, JSON, JSONL or Parquet file.")
    try:
        return data.decode("utf-8", "surrogatepass"), ()
    except UnicodeDecodeError as error:
        if _mostly_utf8(data):
            raise _damaged(data, name, error) from None
    text, label = _guess(data, name)
    found = _FOREIGN.search(text)
    start = max(found.start() - 8, 0) if found else 0
    example = " ".join(
        "".join(c if c.isprintable() else " " for c in text[start : start + 24]).split()
    )
    return text, (
        f"{name} is not UTF-8, and was read as {label}: check that “{example}” is right.",
    )


def _unmarked_utf16(head: bytes) -> str:
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) < max(4, len(head) // 40) or min(even, odd) * 4 > max(even, odd):
        return ""
    if b"\0" not in head[:200] or b"\0\0\0\0" in head:  # padding, not wide characters
        return ""
    return "utf-16-be" if even > odd else "utf-16-le"


def _mostly_utf8(data: bytes) -> bool:
    """Whether this is UTF-8 with a fault in it, which another encoding would turn to garbage."""
    text = data.decode("utf-8", "replace")
    bad = text.count("\ufffd")
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    if good > 3 * bad:
        return True
    # GBK is now and then valid UTF-8 by chance, but a Western encoding almost never is.
    return (
        good > 0
        and _fit_chinese(_decoded(data[:_SAMPLE], "gb18030", whole=False)) < 0.8
        and good >= bad
    )


def _damaged(data: bytes, name: str, error: UnicodeDecodeError) -> InputError:
    line = data[: error.start].decode(error.encoding, "replace").count("\n") + 1
    return InputError(
        f"{name}, line {line}: this is not valid {error.encoding.upper()} like the rest. "
        f"The file is cut short, or mixes two encodings. {_REMEDY}"
    )


def _decoded(data: bytes, encoding: str, *, whole: bool = True) -> str:
    try:
        return codecs.getincrementaldecoder(encoding)().decode(data, final=whole)
    except UnicodeDecodeError:
        return ""


def _guess(data: bytes, name: str) -> tuple[str, str]:
    """The users' two usual encodings are judged directly: detectors fail on a few short rows."""
    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())[:_SAMPLE]
    chinese = _fit_chinese(_decoded(sample, "gb18030", whole=False))
    western = _fit_western(_decoded(sample, "cp1252"))
    encoding, label = ("gb18030", "GBK") if chinese > western else ("cp1252", "Windows-1252")
    if max(chinese, western) >= 0.7 and (text := _decoded(data, encoding)):
        return text, label

    from charset_normalizer import from_bytes

    match = from_bytes(data).best()
    if match is not None and match.coherence >= 0.2 and len(sample) > 200:
        return str(match), match.encoding
    raise InputError(f"{name} is not UTF-8, and its encoding cannot be told for sure. {_REMEDY}")


def _fit_chinese(text: str) -> float:
    """The share of non-ASCII characters that everyday Chinese would have."""
    foreign = _FOREIGN.findall(text)
    if not foreign:
        return 0
    codes = [character.encode("gb18030") for character in foreign]
    # Rows A1–A3 of GB2312 are punctuation, B0–D7 the common characters, and the rest rarer ones.
    common = sum(c[1] > 0xA0 and (0xA1 <= c[0] <= 0xA3 or 0xB0 <= c[0] <= 0xD7) for c in codes)
    # Korean's syllables fall on B0–C8 alone, which no more than a few words of Chinese do.
    if len(codes) > 30 and all(code[0] <= 0xC8 for code in codes):
        return 0
    return (common + 0.4 * (len(codes) - common) - 0.5 * len(_IN_LATIN_WORD.findall(text))) / len(
        codes
    )


def _fit_western(text: str) -> float:
    """The share of non-ASCII characters that are accents or marks among ASCII ones."""
    foreign = _FOREIGN.findall(text)
    if not foreign:
        return 0
    usual = sum(c in _WESTERN_MARKS or c.isalpha() for c in foreign)
    crowded = sum(map(len, _FOREIGN_RUN.findall(text)))
    return 0.95 * (usual - crowded) / len(foreign)
