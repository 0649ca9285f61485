"""Keeps keys out of everything that is shown or stored."""

import json
import math
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from stakes.catalogues import LANGUAGES
from stakes.models.logprobs import Logprobs
from stakes.models.reasoning import encodable
from stakes.text import Text, say

SECRET_NAME = re.compile(r"key|token|secret|auth|passw|cookie|credential|signature|^sig$", re.I)
"""Matches the name of a header, variable or URL parameter whose value is likely a secret."""

_HARMLESS_HEADERS = {
    "accept",
    "accept-language",
    "anthropic-beta",
    "anthropic-version",
    "content-type",
    "http-referer",
    "user-agent",
    "x-title",
}
_NOT_A_KEY = re.compile(r"\$\{\w+\}|\{session\}")
_LIKE_A_KEY = re.compile(r"[\w+/.-]{16}|(?=[\w+/.-]*\d)[\w+/.-]{6}")
_HIDDEN = "[hidden]"
_LONGEST_LINE = 400
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def is_plain_header(name: str, value: str) -> bool:
    """Whether it can be stored: it is known to hold no key, or only names a variable or session."""
    rest = _NOT_A_KEY.sub("", value)
    return name.lower() in _HARMLESS_HEADERS or (rest != value and not _LIKE_A_KEY.search(rest))


class Secrets:
    def __init__(self, values: Iterable[str]) -> None:
        forms = {
            form
            for value in map(encodable, values)
            if len(value) >= 4
            for form in (
                value,
                quote(value, safe=""),
                json.dumps(value)[1:-1],
                value.replace("/", r"\/"),
            )
        }
        self._all = sorted(forms, key=len, reverse=True)
        # A stand-in such as "EMPTY" or "anything" is no key, and hiding it would alter answers.
        self._unmistakable = [s for s in self._all if len(s) >= (16 if s.isalpha() else 8)]

    def scrub(self, text: str) -> str:
        """A model's own text, less any key that it echoes."""
        for secret in self._unmistakable:
            text = text.replace(secret, _HIDDEN)
        return text

    def scrub_json(self, value: Any) -> Any:
        """As it will be read back from the store. A number is left alone, to stay valid JSON."""
        if isinstance(value, dict):
            return {self.scrub_json(name): self.scrub_json(part) for name, part in value.items()}
        if isinstance(value, list | tuple):
            return [self.scrub_json(part) for part in value]
        if isinstance(value, float) and not math.isfinite(value):
            return None
        return self.scrub(encodable(value)) if isinstance(value, str) else value

    def scrub_tokens(self, tokens: Logprobs) -> Logprobs:
        """None at all, if together they spell out a key."""
        spelt = "".join(token for token, _ in tokens)
        return tokens if self.scrub(spelt) == spelt else ()

    def line(self, text: Text) -> Text:
        """An error as one short line that is safe for a terminal, with no secret."""
        return {language: self._line(say(text, language)) for language in LANGUAGES}

    def _line(self, text: str) -> str:
        for secret in self._all:
            text = text.replace(secret, _HIDDEN)
        text = _UNPRINTABLE.sub(" ", encodable(text)).strip()
        return text if len(text) <= _LONGEST_LINE else text[: _LONGEST_LINE - 3] + "..."
