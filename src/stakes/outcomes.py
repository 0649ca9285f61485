"""What became of one reply."""

from collections.abc import Callable, Mapping
from enum import StrEnum

from stakes.text import Text, listed, phrase


class Outcome(StrEnum):
    """Kept apart so that a failure never passes for a score."""

    CORRECT = "correct"
    WRONG = "wrong"
    ABSTAINED = "abstained"
    ANSWERED = "answered"  # an attempt where no answer is the right one
    UNREADABLE = "unreadable"  # an attempt with no single answer in it
    TRUNCATED = "truncated"
    BLOCKED = "blocked"
    EMPTY = "empty"
    FAILED = "failed"  # our call failed
    UNGRADED = "ungraded"  # our judge or sandbox failed


ATTEMPTS = frozenset({Outcome.CORRECT, Outcome.WRONG, Outcome.ANSWERED, Outcome.UNREADABLE})
# In every denominator, yet neither wrong nor a prudent abstention.
NO_ANSWER = frozenset({Outcome.TRUNCATED, Outcome.BLOCKED, Outcome.EMPTY})
# Our fault, not the model's: left out of every metric.
UNSCORED = frozenset({Outcome.FAILED, Outcome.UNGRADED})

OUTCOMES: dict[str, Text] = {
    "correct": phrase("correct"),
    "wrong": phrase("wrong"),
    "abstained": phrase("abstained"),
    "answered": phrase("answered"),
    "unreadable": phrase("unreadable"),
    "truncated": phrase("truncated"),
    "blocked": phrase("blocked"),
    "empty": phrase("empty"),
    "failed": phrase("failed"),
    "ungraded": phrase("ungraded"),
}


def tallied(counts: Mapping[str, int]) -> Text:
    """How many replies came to nothing in each way, such as "2 failed, 1 empty"."""
    words: dict[str, Callable[[int], Text]] = {
        "failed": lambda n: phrase("{n:,} failed", n=n),
        "ungraded": lambda n: phrase("{n:,} ungraded", n=n),
        "pending": lambda n: phrase("{n:,} not yet played", n=n),
        "truncated": lambda n: phrase("{n:,} truncated", n=n),
        "blocked": lambda n: phrase("{n:,} blocked", n=n),
        "empty": lambda n: phrase("{n:,} empty", n=n),
    }
    return listed(word(counts[kind]) for kind, word in words.items() if counts.get(kind))
