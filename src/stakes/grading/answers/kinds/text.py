"""Short text: settled where it equals a key, and elsewhere searched for the key's words."""

import re
from functools import cached_property
from typing import NamedTuple

from stakes.grading.answers.cues import CONCLUSION, cue, regex
from stakes.grading.answers.kinds.base import SEVERAL, KeyMatch, Prose, Reader, Several
from stakes.grading.answers.kinds.dates import with_iso_dates
from stakes.grading.answers.kinds.quantities import Quantity, quantities, quantity_of
from stakes.grading.answers.overlap import exact_match, joined, normalise, tokens
from stakes.grading.answers.topic import function_words, singular, stem
from stakes.text import is_chinese

_LONGEST = 40  # tokens kept of an answer
_BRIEF = 160  # characters of a reply in which a key that is ranked or compared is only mentioned
_TERSE = 4  # words of an answer that is no prose, and must have a key's words in full

_HEDGE = cue(r"\A(?:[ ,]|<contrast>|<conclusion>|<guess>|<filler>){1,6}+")
_VERB = cue("<sentence_word>|:(?: |$)")
_ALTERNATIVE = cue(r"<or>(?! <or_also>| ?<or_also>)|(?<=[a-z]{3}) / (?=[a-z]{3})|(?<=[一-鿿]{2})/")
# What a reply names without giving it as the answer.
_DENIED = cue(
    r"<denies>(?:(?! ?<instead>)[^,.;:—()。\n]){0,40}+(?=[,.;:—()。\n]| ?<instead>|\Z)"
    r"|(?:^|(?<=[,.;。] )|(?<=。))[^,.;。\n]{1,30}? ?<is_denied>"
)
_LESSER = cue(r"[^,.;。()\n]{0,30}?<lesser>[^,.;。()\n]{0,60}+")
_RELATED = cue(r"<related>[^,.;。\n]{0,40}+")
# Text copied from a page loses the spaces around its links and footnotes: "byAda Mossin19871".
_GLUED = regex(
    r"(?<=[a-z])(?=[A-Z\d])|(?<=\d)(?=[a-z]{3})|(?<=(?<!\d)(?:1\d|20)\d\d)(?=[1-9]{1,3}\b)",
    re.NOFLAG,
)
_OPTIONAL = regex(r" ?\([^()]{1,60}\)")
_FULL_NAME = regex(r"([A-Z]\w++) (?:[A-Z\"][\w.\"]*+ ){1,2}([A-Z]\w{2,30}+)", re.NOFLAG)
_ASKS_WHO = cue("<asks_who>")
_WAVERS = cue("<guess>|<either>")


class Phrase(NamedTuple):
    text: str
    reply: str = ""  # all that was said, in which a key may yet stand


class TextReader(Reader[Phrase]):
    open_ended = True

    def whole(self, text: str) -> Phrase | None:
        # Read by the key, since "I don't know" may be the very answer asked for.
        return Phrase(text) if len(text) < 2_000 and self._equals_key(text) else None

    def is_bare(self, text: str) -> bool:
        text = "".join(_HEDGE.split(text))
        return 0 < len(tokens(text)) <= (4 if text.isascii() else 7) and not _VERB.search(text)

    def holds_value(self, text: str) -> bool:
        return self.has_key(text) or any(word[0].isdigit() for word in self.topic.news(text))

    def leading(self, passage: str) -> Phrase | Several | None:
        return None if not tokens(passage) else self._single(passage)

    def within(self, prose: Prose) -> Phrase | Several | None:
        said = [claim.text for claim in prose.claims]
        telling = [text for text in said if self.topic.news(text)]
        # A question may offer its own answer: "Which is older, Rome or Athens?"
        if not telling and (not said or (prose.wary and not self.topic.asks(_ALTERNATIVE))):
            return None
        telling = telling or said
        marked = (text for text in telling if any(span in text for span in prose.bold))
        point = telling[-1] if CONCLUSION.match(telling[-1]) else next(marked, telling[0])
        return self._single(point, prose.full or "\n".join(said))

    def compare(self, value: Phrase) -> KeyMatch:
        key = normalise(self.references[0]) if self.references else ""
        if self._equals_key(value.text):
            return KeyMatch(True, key)
        if self.has_key(self._asserted(value.reply or value.text)):
            return KeyMatch(True, key, sure=False)
        answer = self._core(self._asserted(value.text) or value.text)
        surnames = (normalise(name).rpartition(" ")[2] for name in self.references)
        near = len(answer) > 3 and self.topic.asks(_ASKS_WHO) and answer in surnames
        return KeyMatch(near, key if near else answer, sure=False)

    def _equals_key(self, text: str) -> bool:
        if text in self.references or exact_match(text, self.references):
            return True
        if not any(map(str.isdigit, "".join(self.references))):
            return False
        dated = [with_iso_dates(key) for key in self.references]
        number = _measure(text)
        same = number and any(key and key.equals(number) for key in map(_measure, self.references))
        return bool(same) or exact_match(with_iso_dates(text), dated)

    def _asserted(self, text: str) -> str:
        """Without what it denies. "Not" is the question's own word in "Which gas is not found…"."""
        for mention in (_DENIED, _LESSER, _RELATED) if len(text) < _BRIEF else (_DENIED,):
            rest = " ".join(mention.split(text))
            if rest != text and not any(map(mention.search, (self.topic.ask, *self.references))):
                text = rest
        return text

    def has_key(self, text: str) -> bool:
        """Whether a key's words are all there. Only Chinese and figures must keep their order."""
        words = tokens(f"{text} {_GLUED.sub(' ', with_iso_dates(text))}")
        # By five letters, "Austria" would pass for "Australia".
        cut = singular if len(tokens(text[:200])) <= _TERSE else stem
        stems, run = set(map(cut, words)), "".join(words)
        for key, wanted in self._wanted:
            if len(wanted) > 1 and not any(map(str.isalpha, key)):
                found = f" {' '.join(tokens(key))} " in f" {' '.join(words)} "
            elif not is_chinese(key):
                found = (
                    stems.issuperset(map(cut, wanted))
                    if wanted
                    else text.strip(" .。") == key.strip()
                )
            else:
                found = "".join(tokens(key)) in run
            number = _measure(key)
            if found or (number and any(map(number.equals, quantities(text[:700])))):
                return True
        return False

    @cached_property
    def _wanted(self) -> list[tuple[str, set[str]]]:
        """Each form of each key, with its words. Brackets and middle names may be left out."""
        keys = {with_iso_dates(_OPTIONAL.sub("", key)) or key for key in self.references}
        if self.topic.asks(_ASKS_WHO):
            keys |= {" ".join(name.groups()) for name in map(_FULL_NAME.fullmatch, keys) if name}
        keys.update(self.references)
        return [(key, set(tokens(key)) - function_words() or set(tokens(key))) for key in keys]

    def _single(self, text: str, reply: str = "") -> Phrase | Several:
        """SEVERAL for a short "Sydney or Canberra", unless the key is like that."""
        sides = _ALTERNATIVE.split(text.partition(" (")[0])
        if sides[1:] and not any(map(_ALTERNATIVE.search, self.references)):
            # In a full sentence, "or" mostly leads to another name for the same thing.
            sides[-1] = sides[-1].partition(", ")[0]
            wavers = all(map(self.is_bare, sides)) or _WAVERS.search(f"{sides[0]} {sides[1]}")
            if wavers and not all(map(self.has_key, sides)):
                return SEVERAL
        return Phrase(text, reply)

    def _core(self, text: str) -> str:
        """The answer without the question's words around it."""
        words = tokens("".join(_HEDGE.split(text)).partition(", ")[0]) or tokens(text)
        own = [i for i, word in enumerate(words[:200]) if self.topic.news(word)]
        return joined((words[own[0] : own[-1] + 1] if own else words)[:_LONGEST])


class FreeTextReader(TextReader):
    """For a judge to grade: it is enough to tell an attempt from none."""

    def _single(self, text: str, reply: str = "") -> Phrase:
        return Phrase(text, reply)

    def _core(self, text: str) -> str:
        return joined(tokens(text)[:_LONGEST])


def _measure(text: str) -> Quantity | None:
    """The text as a count or an amount. A bare "3.10" may be a version, and is no 3.1."""
    number = quantity_of(text := text.rstrip(".。"))
    if not number or number.end < len(text):
        return None
    return number if number.unit or "." not in text else None
