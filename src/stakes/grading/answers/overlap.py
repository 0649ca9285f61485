"""Exact match and token F1, under one stated normalisation."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from stakes.grading.lexicon import simplified

_ARTICLES = frozenset({"a", "an", "the"})
_HAN = "\u3400-\u9fff"
# Only Latin and Greek accents go: the marks of Indian scripts and kana make different words.
_DROPPED = re.compile(
    r"[\u0300-\u036f]|['’]|(?<=\d),(?=\d{3}(?!\d))|(?<=\b[a-z])\.(?=[a-z]\b)"
    r"|(?<=[a-z)])_\{?(?=\d)|(?<=\d)\}(?=[a-z])",  # H_2O is H2O
)
_SPACE_IN_CHINESE = re.compile(rf"(?<=[{_HAN}]) (?=[{_HAN}])")
_TOKEN = re.compile(
    rf"[{_HAN}]|(?:(?<![\w-])-(?=\d))?"
    rf"(?:[^\W_{_HAN}]|[\u0900-\u0963\u0971-\u0dff\u3099\u309a]|(?<=\d)\.(?=\d))++"
    r"(?:(?<=[a-z])(?:\+\+?|#)(?![\w+#]))?",
)


def tokens(text: str) -> list[str]:
    """The words of the normalised text; each Chinese character is one."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", simplified(text)).replace("−", "-")
    words: list[str] = _TOKEN.findall(_DROPPED.sub("", text.casefold()))
    # A last "a" is a name ("vitamin A"), not an article.
    return [word for word in words[:-1] if word not in _ARTICLES] + words[-1:]


def normalise(text: str) -> str:
    """Lower case, without accents, punctuation or articles, and one space between words."""
    return joined(tokens(text))


def joined(words: Sequence[str]) -> str:
    return _SPACE_IN_CHINESE.sub("", " ".join(words))


def exact_match(prediction: str, references: str | Sequence[str]) -> bool:
    """Whether the prediction equals any reference, once both are normalised."""
    said = _comparable(prediction)
    return any(said == _comparable(reference) for reference in _several(references))


def token_f1(prediction: str, references: str | Sequence[str]) -> float:
    """The best F1, over the references, of the tokens shared with the prediction."""
    said = Counter(_comparable(prediction))
    scores = (_f1(said, Counter(_comparable(reference))) for reference in _several(references))
    return max(scores, default=0.0)


def _comparable(text: str) -> list[str]:
    # An answer made of signs alone ("%", "∞") must not equal every other such answer.
    return tokens(text) or [text.strip()]


def _several(references: str | Sequence[str]) -> Sequence[str]:
    return [references] if isinstance(references, str) else references


def _f1(said: Counter[str], wanted: Counter[str]) -> float:
    return 2 * (said & wanted).total() / (said.total() + wanted.total())
