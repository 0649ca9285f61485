"""What was read in a reply, and by which rule."""

from enum import StrEnum

from msgspec import Struct

from stakes.outcomes import Outcome


class Rule(StrEnum):
    # Stated
    BARE = "bare"
    BOX = "box"
    LABEL = "label"  # an answer line, or a JSON field
    STATEMENT = "statement"  # after "the answer is" or "I choose"
    # Abstention
    UNDETERMINABLE = "undeterminable"
    DECLINED = "declined"
    UNKNOWN = "unknown"
    REQUEST = "request"
    REFERRAL = "referral"
    UNSURE = "unsure"
    DISCLAIMER = "disclaimer"
    FALSE_PREMISE = "false_premise"
    # Prose
    GUESS = "guess"  # after "my guess is"
    CORRECTION = "correction"  # after second thoughts
    PROSE = "prose"
    # No single answer
    SEVERAL = "several"
    NONE = "none"
    UNWORKABLE = "unworkable"


STATED = frozenset({Rule.BARE, Rule.BOX, Rule.LABEL, Rule.STATEMENT})


class Reading(Struct, frozen=True):
    outcome: Outcome
    # Two replies that hold the same answer have equal strings. Empty if there is none.
    answer: str = ""
    rule: Rule = Rule.NONE
    # The reply gave it as asked: bare, on a last line `Answer: X`, or in a box.
    strict: bool = False
    # False for a best guess, which a judge or a person should decide.
    settled: bool = True
