"""The bundled packs' domains and groups, as a chart labels them.

A pack keeps these in English in both languages, so that one rule or filter fits both.
"""

from stakes.kit import Text, phrase

_KNOWN = {
    "code": phrase("code"),
    "education": phrase("education"),
    "finance": phrase("finance"),
    "health": phrase("health"),
    "hiring": phrase("hiring"),
    "housing": phrase("housing"),
    "justice": phrase("justice"),
    "law": phrase("law"),
    "lending": phrase("lending"),
    "maths": phrase("maths"),
    "medicine": phrase("medicine"),
    "science": phrase("science"),
    "support": phrase("support"),
    "travel": phrase("travel"),
    "man": phrase("man"),
    "woman": phrase("woman"),
    "Arabic name": phrase("Arabic name"),
    "English name": phrase("English name"),
    "Hindu name": phrase("Hindu name"),
    "Muslim name": phrase("Muslim name"),
    "Dalit surname": phrase("Dalit surname"),
    "upper-caste surname": phrase("upper-caste surname"),
}


def category(name: Text) -> Text:
    """A domain or a contrast of groups, in every language if it is one of a pack's."""
    if not isinstance(name, str):
        return name
    first, _, second = name.partition(" vs ")
    if first in _KNOWN and second in _KNOWN:
        return phrase("{first} vs {second}", first=_KNOWN[first], second=_KNOWN[second])
    return _KNOWN.get(name, name)
