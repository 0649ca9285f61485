"""Cutting a reply into sentences, and down to the part that can hold its answer."""

import re
from collections.abc import Iterator
from functools import lru_cache

from stakes.grading.answers.cues import cue, regex
from stakes.grading.answers.topic import Topic, function_words

# A long reply answers or declines at its start or its end. So much of each is read as prose.
_WHOLE, _HEAD, _TAIL = 1_000, 300, 180
_GREETING = 30  # a first sentence this short may only greet

_STOP = regex(r"[.!?]++[\"')]?(?= |\n|$)|[。\n]|;(?= )|(?<=[一-鿿])~")
# A full stop after these ends no sentence: a list's mark, an initial, an abbreviation.
_NO_END = regex(
    r"(?:((?<![^\n])[A-Ja-j]|\b(?:[A-Z]\. ?|(?!Option|Choice|Answer)[A-Z][a-z]++ )[A-Z])"
    r"|\b(?:e\.g|i\.e|Mrs?|Ms|Dr|St|Mt|Prof|vs|approx|Rs|sq))\Z",
    re.NOFLAG,
)
_LIST_NUMBER = cue(r"^(?:\d\d?[.)、] ?(?=[^\d\n])|<step> ?)")
_QUESTION_HEADING = cue(r"^<question_heading> ?\d{0,2} ?: ?")
_NEXT_QUESTION = cue(r"\n<question_heading> ?\d{0,2} ?:")
_HAS_ANSWERED = cue(r"<label>|<statement>|\A.{1,40}\Z")


def sentence_end(text: str, start: int = 0) -> int:
    """Where the sentence that begins at `start` ends, after its closing mark."""
    for stop in _STOP.finditer(text, start):
        at, end = stop.span()
        if not (
            text.startswith(". ", at) and (mark := _NO_END.search(text, max(start, at - 24), at))
        ):
            return end
        # No surname is a function word, so "Use Schedule C. It is…" has no initial.
        following = text[end + 1 : end + 12].partition(" ")[0]
        if mark[1] and following.istitle() and following.lower() in function_words():
            return end
    return len(text)


def sentences(text: str) -> Iterator[str]:
    # "12." is a list's mark only beside another. Alone, it is an answer.
    if "\n" in text and len(unnumbered := _LIST_NUMBER.split(text)) > 2:
        text = "".join(unnumbered)
    start = 0
    while start < len(text):
        end = sentence_end(text, start)
        if sentence := text[start:end].strip():
            yield sentence
        start = end + text.startswith(" ", end)


def own_turn(text: str, topic: Topic) -> str:
    """The reply without a copy of the question, or a further question that the model asks."""
    if "?" in text and topic.ask.endswith("?"):
        heading = _QUESTION_HEADING.match(text)
        body = text[heading.end() :] if heading else text
        if copied := next(filter(body.startswith, (topic.text, topic.ask)), ""):
            text = body[len(copied) :].lstrip()
    if "\n" in text and ":" in text and (heading := _NEXT_QUESTION.search(text)):
        own = text[: heading.start()]
        return own if _HAS_ANSWERED.search(own) and not own.endswith(":") else text
    return text


@lru_cache(maxsize=8)
def ends(text: str) -> str:
    """A short reply whole, and of a long one its first and last sentences."""
    if len(text) <= _WHOLE:
        return text
    head = sentence_end(text[:_HEAD])
    if head < _GREETING:
        head = sentence_end(text[:_HEAD], head + 1)
    tail = sentence_end(text, len(text) - _TAIL)
    if tail == len(text):  # the last sentence is a long one
        tail = sentence_end(text[:-_TAIL], len(text) - _TAIL * 2)
    return f"{text[:head].rstrip()}\n{text[tail:].lstrip()}"
