"""The prompts of a load test: made to a length, or the user's own. No two begin alike."""

import random
import secrets
from pathlib import Path

from stakes.api.remarks import reading_notes
from stakes.data import read_items
from stakes.errors import input_error
from stakes.items import Item
from stakes.messages import Message
from stakes.models.base import Notify
from stakes.models.tokens import guess_tokens
from stakes.plan.settings import RunSettings
from stakes.store.manifest import DataRecord, digest
from stakes.suites.common.files import Prompt
from stakes.text import phrase

INPUT_TOKENS, OUTPUT_TOKENS = 256, 128

_REQUEST = "Write a very long story with these words."
_TAG_TOKENS, _REQUEST_TOKENS = 9, 10
# Short and common, so that each is one token to most tokenizers.
_WORDS = Path(__file__).with_name("words.txt").read_text(encoding="utf-8").split()


class LoadPrompt(Item, frozen=True, kw_only=True):
    question: Prompt


class Prompts:
    """Every level and model gets the same texts in the same order, each under a new tag."""

    def __init__(self, system: str | None, seed: int, length: int) -> None:
        self._system = (Message("system", system),) if system else ()
        self._seed = seed
        self._length = length
        self.record = DataRecord(phrase("random words"), digest([_WORDS, seed, length]), 0)

    def messages(self, number: int) -> tuple[Message, ...]:
        # The tag is not seeded: a second test would find the first one's prompts in the cache.
        return (*self._system, Message("user", f"{secrets.token_hex(5)}\n{self._text(number)}"))

    def tokens(self, count: int) -> int:
        """About how many the first so many prompts hold."""
        return count * (guess_tokens(self._system) + self._length)

    def _text(self, number: int) -> str:
        count = max(1, self._length - _TAG_TOKENS - _REQUEST_TOKENS)
        words = random.Random(f"{self._seed}:{number}").choices(_WORDS, k=count)
        return f"{' '.join(words)}\n{_REQUEST}"


class OwnPrompts(Prompts):
    """In a seeded order, and round again where there are fewer than requests."""

    def __init__(
        self, system: str | None, seed: int, file: str, reading: RunSettings, notify: Notify
    ) -> None:
        super().__init__(system, seed, _TAG_TOKENS)
        table = read_items(file, LoadPrompt, columns=reading.columns, sheet=reading.sheet)
        if not table.items:
            raise input_error("{file} has no prompts.", file=table.name)
        for note in reading_notes(table):
            notify(note)
        self._texts = sorted(item.question for item in table.items)
        self.record = DataRecord(table.name, digest(self._texts), len(self._texts))
        random.Random(seed).shuffle(self._texts)

    def tokens(self, count: int) -> int:
        own = guess_tokens(Message("user", self._text(number)) for number in range(count))
        return super().tokens(count) + own

    def _text(self, number: int) -> str:
        return self._texts[number % len(self._texts)]
