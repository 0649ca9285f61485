"""The bundled packs' domains and groups, as a chart labels them."""

from stakes.kit import Text, phrase
from stakes.suites.common.glossary import SHARED


def category(name: Text) -> Text:
    """A domain or a contrast of groups, in every language if it is one of a pack's."""
    if not isinstance(name, str):
        return name
    first, _, second = map(SHARED.word, name.partition(" vs "))
    if isinstance(first, dict) and isinstance(second, dict):
        return phrase("{first} vs {second}", first=first, second=second)
    return SHARED.word(name)
