"""The names of roles and of the baselines that any suite may use. A suite names its own."""

from collections.abc import Iterable
from functools import reduce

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
    "majority": phrase("commonest answer"),
    "noise": phrase("noise alone"),
    "people": phrase("people"),
    "rational": phrase("a rational agent"),
    "uncorrected": phrase("uncorrected"),
}


def clauses(parts: Iterable[Text]) -> Text:
    """With semicolons between."""
    return reduce(
        lambda a, b: phrase("{a}; {b}", a=a, b=b), [part for part in parts if part] or [""]
    )


def about(name: Text, text: Text) -> Text:
    return phrase("{name}: {text}", name=name, text=text)
