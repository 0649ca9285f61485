"""What a reader of one kind of answer does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import Enum
from typing import Generic, NamedTuple, TypeVar

from stakes.grading.answers.abstention import Clause
from stakes.grading.answers.reading import Rule
from stakes.grading.answers.topic import Topic

Value = TypeVar("Value")


class Several(Enum):
    """More than one answer is offered, as in "A or B"."""

    ANSWERS = "several"


SEVERAL = Several.ANSWERS


class Found(NamedTuple, Generic[Value]):
    value: Value | Several
    rule: Rule
    strict: bool = False
    settled: bool = False


class Prose(NamedTuple):
    claims: Sequence[Clause]
    bold: Sequence[str] = ()
    # The reply also holds something back, so what merely repeats the question is no answer.
    wary: bool = False
    # All of a long reply, of which `claims` has only the ends.
    full: str = ""


class KeyMatch(NamedTuple):
    right: bool | None  # None where it was too costly to make
    answer: str
    sure: bool = True


class Reader(ABC, Generic[Value]):
    open_ended = False  # any words at all could be an answer
    is_worked_out = False  # a long reply is a calculation, step by step

    def __init__(self, topic: Topic, references: Sequence[str] = ()) -> None:
        self.topic = topic
        self.references = references

    @abstractmethod
    def whole(self, text: str) -> Value | None:
        """The answer, where the text is that and nothing more."""

    @abstractmethod
    def leading(self, passage: str) -> Value | Several | None:
        """The answer with which a passage begins."""

    @abstractmethod
    def within(self, prose: Prose) -> Value | Several | None:
        """The best guess at the answer in prose that never announces one."""

    @abstractmethod
    def compare(self, value: Value) -> KeyMatch:
        """Check a value against the references, and spell it canonically."""

    def marked(self, text: str) -> str:
        """The reply, with anything that must not be cut apart made one token."""
        return text

    def listed(self, text: str) -> Value | None:
        """The answer, where it has several parts and the text opens with one on each line."""
        return None

    def is_bare(self, text: str) -> bool:
        return self.whole(text.rstrip(",;:?~ ")) is not None

    def holds_value(self, text: str) -> bool:
        """Whether anything in the text could be an answer, whatever the text does with it."""
        return self.within(Prose([Clause(text)], wary=True)) is not None

    def has_key(self, text: str) -> bool:
        """Whether a key stands in the text, where keys are looked for."""
        return False

    def undeterminable(self) -> Value | None:
        """The answer that "there is not enough information" amounts to, if there is one."""
        return None
