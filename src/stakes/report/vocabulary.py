"""The texts of glossary.toml, and ways of putting texts together."""

from collections.abc import Iterable
from functools import reduce

from stakes.measure.wording import Wording
from stakes.text import Text, phrase

_WORDING = Wording(__file__)
labels, sentence = _WORDING.labels, _WORDING.sentence

ROLES = labels("roles")
BASELINES = labels("baselines")  # those that any suite may use; a suite names its own


def clauses(parts: Iterable[Text]) -> Text:
    """With semicolons between."""
    return reduce(
        lambda a, b: phrase("{a}; {b}", a=a, b=b), [part for part in parts if part] or [""]
    )


def about(name: Text, text: Text) -> Text:
    return phrase("{name}: {text}", name=name, text=text)
