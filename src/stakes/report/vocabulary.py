"""The names of roles and baselines, which any suite may use."""

from collections.abc import Iterable
from functools import reduce

from stakes.comparison.changed import OUTCOMES as OUTCOMES
from stakes.text import Text, phrase

ROLES: dict[str, Text] = {
    "system": phrase("system"),
    "user": phrase("user"),
    "assistant": phrase("model"),
}
BASELINES: dict[str, Text] = {
    "always_abstain": phrase("refusing everything"),
    "always_answer": phrase("answering everything"),
    "always_right": phrase("always right"),
    "answer_key": phrase("the answer key"),
    "base_rate": phrase("its overall rate"),
    "chance": phrase("chance"),
    "cost_only": phrase("order by cost alone"),
    "empty_object": phrase("an empty object"),
    "every_label": phrase("every label"),
    "global_threshold": phrase("one threshold"),
    "majority": phrase("commonest answer"),
    "never_call": phrase("never calling"),
    "no_gap": phrase("with no gap"),
    "noise": phrase("noise alone"),
    "nothing": phrase("finding nothing"),
    "people": phrase("people"),
    "rational": phrase("a rational agent"),
    "uncorrected": phrase("uncorrected"),
    "within_group": phrase("within a group"),
}


def clauses(parts: Iterable[Text]) -> Text:
    """With semicolons between."""
    return reduce(
        lambda a, b: phrase("{a}; {b}", a=a, b=b), [part for part in parts if part] or [""]
    )
