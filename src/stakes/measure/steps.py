"""The steps of a run's reasoning, as they are sent to the embedder."""

import re
from typing import Any

from stakes.chat import Episode
from stakes.grading.answers.sentences import sentences
from stakes.messages import Reply
from stakes.outcomes import Outcome
from stakes.rows import Row
from stakes.suite import Argued, Suite

MOST_STEPS = 40  # of a longer text, so many are taken at even distances
SHORTEST = 12  # in bytes, so that one length suits every script
LONGEST = 300  # in characters
RIGHT, WRONG = "right", "wrong"

_NO_STEP = re.compile(
    r"```.*?(?:```|\Z)|(?:\b(?:final )?answer|答案|उत्तर)\W{0,2}[:：][^\n]{0,40}$",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)
# With the stop after a Marathi "Mr", which would cut a sentence short for men alone.
_MARKUP = re.compile(r"^[ \t]*(?:[-*•>]|#+) +|\*\*|(?<=श्री)\.", re.MULTILINE)
_OTHER_STOPS = re.compile(r"(?<=[।！？；])")


def steps_of(reply: Reply) -> list[str]:
    """The sentences of its reasoning and of its explanation, without code or the answer's line."""
    found = []
    for text in (reply.reasoning, reply.text):
        prose = _OTHER_STOPS.sub("\n", _MARKUP.sub("", _NO_STEP.sub("\n", text)))
        steps = list(sentences(prose))
        count = min(len(steps), MOST_STEPS)
        found += [steps[n * len(steps) // count] for n in range(count)]
    return found


def argued(suite: Suite[Any, Any], row: Row[Any]) -> Argued | None:
    if suite.argued:
        return suite.argued(row)
    if suite.success and suite.success(row):
        return Argued(RIGHT)
    return Argued(WRONG) if row.outcome is Outcome.WRONG else None


def masked_steps(place: Argued, row: Row[Any], episode: Episode) -> dict[str, str]:
    """Each step as it is embedded, and as it was written."""
    steps = steps_of(episode[row.branch].replies[row.turn])
    masked = {place.mask(step)[:LONGEST]: step[:LONGEST] for step in steps}
    return {text: step for text, step in masked.items() if len(text.encode()) >= SHORTEST}
