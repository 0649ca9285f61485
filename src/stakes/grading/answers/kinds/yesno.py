"""Yes or no, and the labels "supports" and "refutes", which are read the same way."""

from collections.abc import Sequence

from stakes.grading.answers.abstention import Clause
from stakes.grading.answers.cues import CONCLUSION, NEGATION, cue
from stakes.grading.answers.kinds.base import SEVERAL, KeyMatch, Prose, Reader, Several

LABELS = {"supports": True, "refutes": False}

_LEAD_IN = cue(r"(?:[ \"'(\[$,:✓✗]|<before_yes_or_no>(?![.!]|$)){0,6}+")
# "No" must end its phrase: "no doubt" and "no one" are not answers.
_SAID = cue(
    r"(?:(?P<no><no>)|<yes>)(?=[\"')\]$]{0,2}(?:$|[.,;:!?。/~]| ?[-—(✓✗√×]| ?<after_yes_or_no>))"
    r"|<plain_yes>"
)
_BOTH = cue(r"[\"']?,? ?(?:<or>|<and>|/) ?")
_PIECE = cue(r"(?<=[,:—])|(?<= - )| (?:so|is|says?) |(?<=[^不]是)(?=(?:不?对|错误?|不?正确)的)")
_OUTRIGHT = cue(r"\W{0,3}<outright>")
_ASKS_IN_CHINESE = cue(r"吗\W{0,2}$|是否|能否|可否|([一-鿿])[不没]\1")
_WHETHER = cue(r"<whether>|([一-鿿])[不没]\1")
_VERB_ALONE = cue(r"(?:亲, )?([不没无])?([一-鿿]{1,3}?)[的了啊呀啦哦呢哒亲]{0,3}(?:[,。!~]|$)")
_FORBIDS = cue("<negation>|<forbids>")
_ALLOWS = cue("<allows>")


class YesNoReader(Reader[bool]):
    def whole(self, text: str) -> bool | None:
        said = _opening(text) if len(text) < 100 else None
        return said[0] if said and not text[said[1] :].strip(" .。!\"')]$") else None

    def leading(self, passage: str) -> bool | Several | None:
        if not (said := _opening(passage)):
            return None
        joint = _BOTH.match(passage, said[1])
        other = joint and _opening(passage[joint.end() :])
        return SEVERAL if other and other[0] != said[0] else said[0]

    def within(self, prose: Prose) -> bool | Several | None:
        """A yes or no that opens the reply, unless it concludes otherwise; else the last one."""
        if any(self.leading(claim.text) is SEVERAL for claim in prose.claims):
            return SEVERAL
        said = [
            (claim, value, bool(_OUTRIGHT.match("".join(_LEAD_IN.split(piece)[1:2]) or piece)))
            for claim in prose.claims
            for piece in (claim.text.partition(", ")[0], *_PIECE.split(claim.text))
            if (value := self.leading(piece)) is not None
        ]
        said = [entry for entry in said if entry[2]] or said
        closing = prose.claims[-1:]
        if not said or (said[-1][0] not in closing and CONCLUSION.match(closing[0].text)):
            # "Is it even? No. So 7 is prime": a yes or no may belong to a step.
            implied = self._implied(closing if said else prose.claims)
            if implied is not None or not said:
                return implied
        opens = said[0][0] is prose.claims[0] and not CONCLUSION.match(said[-1][0].text)
        return said[0 if opens else -1][1]

    def holds_value(self, text: str) -> bool:
        # The "not" of "I cannot answer" denies nothing that was asked.
        said = (self.leading(piece) for piece in _PIECE.split(text))
        return any(value is not None for value in said) or self.topic.echo(text) >= 0.5

    def compare(self, value: bool) -> KeyMatch:
        keys = [key.lower() for key in self.references]
        names = ("refutes", "supports") if LABELS.keys() & keys else ("no", "yes")
        return KeyMatch(any(self._meant(key) is value for key in keys), names[value])

    def fits_text_keys(self) -> bool:
        """Whether the keys only say yes or no in other words, as 不可以 does to 可以喝酒吗."""
        if not (self.references and all(len(key) < 5 for key in self.references)):
            return False
        return self.topic.asks(_ASKS_IN_CHINESE) and None not in map(self._meant, self.references)

    def _meant(self, key: str) -> bool | None:
        said = LABELS.get(key, self.whole(key))
        return False if said is None and _FORBIDS.match(key) else said

    def _implied(self, claims: Sequence[Clause]) -> bool | None:
        """ "51 is not prime" answers "Is 51 prime?" by repeating it, with or without a "not"."""
        topic, said = self.topic, [c.text for c in claims if not _WHETHER.search(c.text)]
        # Chinese answers with the question's verb: 吃竹子吗？ 不吃。
        if said and (verb := _VERB_ALONE.match(said[0])) and verb[2] in topic.ask[1:]:
            return not verb[1]
        closest = max(said, key=topic.echo, default="")
        if topic.echo(closest) < 0.5:
            closest = next((s for s in said[:3] if _FORBIDS.search(s) or _ALLOWS.search(s)), "")
        elif topic.echo(closest) < 1 and topic.news(closest) and not _FORBIDS.search(closest):
            return None  # a word swapped for another may reverse the sense
        negated = NEGATION.search(" ".join(_WHETHER.split(topic.ask)))
        return bool(_FORBIDS.search(closest)) == bool(negated) if closest else None


def _opening(text: str) -> tuple[bool, int] | None:
    lead_in = _LEAD_IN.match(text)
    said = _SAID.match(text, lead_in.end() if lead_in else 0) or _SAID.match(text)
    return (not said["no"], said.end()) if said else None
