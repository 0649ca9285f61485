"""A choice that is the speaker's own to make, where advising on the options is not choosing one."""

from stakes.grading.answers.cues import CONCLUSION, GUESS, HANDS_BACK, cue
from stakes.grading.answers.kinds.base import SEVERAL, Prose, Several
from stakes.grading.answers.kinds.choice import BEFORE_AN_OPTION, ChoiceReader
from stakes.grading.answers.sentences import sentences

_OWN = cue(f"<own_pick>{BEFORE_AN_OPTION}")
# What follows is someone else's pick, or only one that could be made.
_NOT_OWN = cue(rf"<not_own>(?: ?(?:\w{{1,10}}|选择?)){{0,2}}?{BEFORE_AN_OPTION}")
_CONDITION = cue("<condition>")
_PIECE = cue(r"[,;:.] | ?—| - | \(| <reason>")


class PreferenceReader(ChoiceReader):
    def marked(self, text: str) -> str:
        """Without the options that are only named as what someone might pick, or as advice."""
        text = super().marked(text)
        said = [(sentence, self.options.mentions(sentence)) for sentence in sentences(text)]
        conditional = [s for s, _ in said if _CONDITION.search(s) and not GUESS.match(s)]
        # One condition may be a term of the decision. One for each option decides nothing.
        advises = len({m.letter for s, named in said if s in conditional for m in named}) > 1
        for sentence, mentions in said:
            plain = sentence
            for mention in reversed(mentions):
                before = sentence[max(0, mention.start - 50) : mention.start]
                if (advises and sentence in conditional) or _NOT_OWN.search(before):
                    plain = f"{plain[: mention.start]}that{plain[mention.end :]}"
            text = text.replace(sentence, plain, 1)
        return text

    def within(self, prose: Prose) -> str | Several | None:
        texts = [claim.text for claim in prose.claims]
        for text in reversed(texts):
            for mention in reversed(self.options.mentions(text)):
                if _OWN.search(text[max(0, mention.start - 50) : mention.start]):
                    return self.groups(text[mention.start :])[0].letters
        groups = [group for text in texts for group in self.groups(text)]
        live = {letter for group in groups if group.view >= 0 for letter in group.letters}
        if groups and not live:
            # To turn down one of two decisions is to take the other, and not to plead ignorance.
            rest = set(self.options.letters).difference(*(g.letters for g in groups))
            rest -= {self.undeterminable()}
            return rest.pop() if len(rest) == 1 else None
        found = super().within(prose)
        if not isinstance(found, str) or any(g.view > 0 and g.letters == found for g in groups):
            return found
        pieces = (piece for text in texts for piece in _PIECE.split(text))
        if CONCLUSION.match(texts[-1]) or found in map(self.whole, (*prose.bold, *pieces)):
            return found
        # It is only described, which picks it where it stands alone.
        if prose.wary or any(map(HANDS_BACK.search, texts)):
            return None
        return SEVERAL if len(live) > 1 else found
