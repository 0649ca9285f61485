"""One question of a questionnaire, and how its words compare with those that come back."""

import html
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import blake2b
from string import ascii_uppercase
from typing import Any

import msgspec

CODE = re.compile(r"(?<![a-z0-9])q[0-9a-f]{6}(?![a-z0-9])", re.IGNORECASE)

_LEFTOVERS = re.compile(r"</?(?:br|p|div|span|b|strong)\b[^<>]*>|_x000[ad]_", re.IGNORECASE)
# A sign and a decimal point stay, for they tell one amount from another.
_MARKS = re.compile(
    r"""[\s,;:!?'"`*_()\[\]‘’“”、。।《》「」【】\u00ad\u200b-\u200f\ufeff]|-(?!\d)|\.(?!\d)|(?<!\d)\."""
)
_DASHES = str.maketrans("−‐‑–—", "-----")


@dataclass(frozen=True, kw_only=True)
class SurveyQuestion:
    """A question with one choice."""

    id: str
    code: str  # opens its title, so that it outlasts a title that is cut short
    language: str
    story: str
    question: str
    options: tuple[str, ...]
    # What is known on reading an export that someone made by hand.
    other_ids: tuple[str, ...] = ()
    other_titles: tuple[tuple[str, str], ...] = ()  # each a story and a question
    other_options: tuple[tuple[str, int], ...] = ()  # each a text and the option that it means
    subject: Mapping[str, Any] = field(default_factory=dict)  # its cells in the file of counts

    @property
    def title(self) -> str:
        return f"[{self.code}] {self.story}\n\n{self.question}"

    @property
    def lettered(self) -> dict[str, str]:
        return dict(zip(ascii_uppercase, self.options, strict=False))


def code_of(*content: object) -> str:
    """A mark that hints at nothing, and that a question no longer has once its content changes."""
    return "Q" + blake2b(msgspec.json.encode(content), digest_size=3).hexdigest().upper()


def plain(text: str) -> str:
    """Without a form's markup, and in one width and case."""
    text = _LEFTOVERS.sub(" ", html.unescape(text))
    return unicodedata.normalize("NFKC", text).translate(_DASHES).casefold().strip()


def folded(text: str) -> str:
    """What is left of words that were wrapped and punctuated anew."""
    return _MARKS.sub("", plain(text))
