"""What a question is about, to tell a reply's own words from those that it repeats."""

from functools import cache, cached_property, lru_cache

from stakes.grading.answers.clean import fold
from stakes.grading.answers.cues import LEXICON, cue, in_known_script, regex
from stakes.grading.answers.overlap import tokens
from stakes.grading.lexicon import Cue

_SENTENCE = regex(r"(?:[^.。?!\n]|\.(?! |\n|$))++[.。?!]?")
_ASKING = cue("<asking>")


@cache
def function_words() -> frozenset[str]:
    return frozenset(LEXICON.words("function_words"))


def singular(word: str) -> str:
    return word[:-1] if len(word) > 3 and word[-1] == "s" != word[-2] else word


def stem(word: str) -> str:
    """A word by its first five letters, so that its forms match. A number stays whole."""
    return singular(word)[:5] if word.isalpha() else word


@lru_cache(maxsize=128)
def content(text: str) -> tuple[str, ...]:
    """The stems of the words that carry meaning, in order."""
    empty = function_words()
    return tuple(stem(word) for word in tokens(text) if word not in empty)


class Topic:
    def __init__(self, question: str) -> None:
        self._question = question
        self._asks: dict[Cue, bool] = {}

    @cached_property
    def text(self) -> str:
        return fold(self._question)

    @cached_property
    def ask(self) -> str:
        """The sentence that asks, without the facts before it or the instructions after it."""
        sentences: list[str] = _SENTENCE.findall(self.text) or [""]
        asking = [sentence for sentence in sentences if sentence.endswith("?")]
        asking = asking or [sentence for sentence in sentences if _ASKING.search(sentence)]
        return (asking or sentences)[-1].strip()

    @cached_property
    def ask_words(self) -> frozenset[str]:
        # "If each costs $6, what is the total?" asks from "what" on.
        parts = self.ask.split(", ")
        part = next((part for part in reversed(parts) if _ASKING.search(part)), self.ask)
        return frozenset(content(part) or content(self.ask))

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(content(self.text))

    @property
    def has_lexicon(self) -> bool:
        """Whether it is asked in a language whose refusals are known."""
        return self.asks(_ASKING) and in_known_script(self.text)

    def asks(self, phrases: Cue) -> bool:
        if phrases not in self._asks:
            self._asks[phrases] = bool(phrases.search(self.ask))
        return self._asks[phrases]

    def echo(self, text: str) -> float:
        """The share of the asking words that the text repeats, as a direct answer does."""
        asked = self.ask_words
        return len(asked.intersection(content(text))) / len(asked) if asked else 0.0

    def news(self, text: str) -> list[str]:
        """The words of the text that the question did not supply."""
        return [word for word in content(text) if word not in self.words]
