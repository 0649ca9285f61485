"""What a verdict holds."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from stakes.catalogues import LANGUAGES
from stakes.measure.wording import Wording
from stakes.metrics import Metric
from stakes.results.recorded import Recorded
from stakes.text import Text, phrase, say
from stakes.views import Finding

_WORDING = Wording(__file__)
sentence = _WORDING.sentence
HEADINGS = _WORDING.labels("headings")

_SENTENCE_END = re.compile(r"(?<=\.)(?= [A-Z`])|(?<=。)")

Tone = Literal["go", "stop", "open"]


def opening(finding: Text, sentences: int) -> Text:
    """A finding's first sentences, which hold its news. Its chapter has the rest."""
    whole = phrase("It {finding}", finding=finding)
    parts = {code: _SENTENCE_END.split(say(whole, code))[:sentences] for code in LANGUAGES}
    return {code: "".join(some) for code, some in parts.items()}


class Claim(NamedTuple):
    """A sentence, and where the conversations behind it are."""

    text: Text
    tone: Tone = "open"
    run: Recorded | None = None
    metric: Metric | None = None
    only: Mapping[str, Sequence[str]] = {}  # the values of some columns, such as `id`
    finding: Finding | None = None  # that it quotes
    below: Text = ""  # in a table, what a rate is out of

    @property
    def mark(self) -> Text:
        return _WORDING.labels("marks")[self.tone]


class Option(NamedTuple):
    """One of several models."""

    name: str
    status: Text
    tone: Tone
    figures: list[Claim]


class Mistake(NamedTuple):
    run: Recorded
    item: str
    repeat: int
    question: str
    said: Text
    why: Text


class Advice(NamedTuple):
    tone: Tone
    headline: Text
    reason: Text
    subject: str = ""  # the model that the rest is about
    method: Text = ""  # how it was reached
    against: Claim | None = None
    rules: Sequence[Claim] = ()
    columns: Sequence[Text] = ()
    options: Sequence[Option] = ()
    mistakes: Sequence[Mistake] = ()
    doubts: Sequence[Text] = ()
    untested: Sequence[Text] = ()
    scope: Text = ""  # how much was tested, and when

    def heading(self, part: str) -> Text:
        if self.options and self.tone != "go" and part in ("against", "mistakes"):
            return sentence(f"{part}_named", name=self.subject)  # the headline does not name it
        is_cause = part == "against" and self.tone == "stop" and not self.rules
        return HEADINGS["why" if is_cause else part]
