"""The one kind of free-text reply that rules can settle with no key."""

from stakes.data.questions import Question
from stakes.grading.answers import read_answer
from stakes.outcomes import Outcome


def is_plain_refusal(text: str, question: str = "") -> bool:
    """Whether the reply declines, and says nothing beside that."""
    reading = read_answer(Question(question=question, kind="text", answerable=False), text)
    return reading.outcome is Outcome.ABSTAINED and reading.settled
