"""Choices: which options a reply picks, among all those that it discusses."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from stakes.grading.answers.cues import CONCLUSION, NEGATION, cue, regex
from stakes.grading.answers.kinds.base import SEVERAL, KeyMatch, Prose, Reader, Several
from stakes.grading.answers.kinds.options import Mention, OptionList
from stakes.grading.answers.topic import Topic, content

_DRESSING = " .。!$()[]{}<>\"'\\项"
_OPENING = cue(r"(?:[ $(\[{<\"']|\\[(\[]|<before_option>){0,8}+")
# Letters with nothing between them, or in lower case: "BD", "b and d".
_RUN = regex(
    r"[ $(\[]{0,3}([A-Z]{2,10}|[a-j](?:(?:, ?| and )[a-j]){0,9})(?=$|[.。),;:\]$]| [-—(]|[一-鿿])",
    re.NOFLAG,
)
_LETTERS = regex(r"\b[A-J]{2,10}\b", re.NOFLAG)
_STATEMENT_END = cue(r"[,;] | <and> ")
_SET_OFF = regex(r" ?[-—:]")
_JOINT = r"[ )\]$\"项]{0,3},? ?%s ?(?:<before_option> ?)?[ (\[$\"]{0,3}"
_AND, _OR = cue(_JOINT % "(?:<and>|[&+、])?"), cue(_JOINT % "(?:(?:and/)?<or>|/)")
# In "A, B is a common mistake" the comma starts a new clause, and makes no list.
_LIST_GOES_ON = cue(r"[)\]项]?(?:$|[.,;。$]| ?(?:<and>|<or>|<all_of_them>|[&(]))")

BEFORE_AN_OPTION = r"(?: ?<before_option>)?[ (\"]{0,2}\Z"
_AFTER = r"[)\]\"]?(?:选?项)?[ :,-]{0,3}(?:<linking> ){0,2}"
_REJECTED_BEFORE, _PICKED_BEFORE = (
    cue(f"<rejected_before>{BEFORE_AN_OPTION}"),
    cue(f"<picked_before>{BEFORE_AN_OPTION}"),
)
_REJECTED_AFTER, _PICKED_AFTER = cue(f"{_AFTER}<rejected_after>"), cue(f"{_AFTER}<picked_after>")
_FALSE_AFTER, _TRUE_AFTER = cue(f"{_AFTER}<false_after>"), cue(f"{_AFTER}<true_after>")
_VERDICT = cue(
    r"[-—:.,(] ?(?:(<false_after>|<rejected_after>)|<true_after>|<picked_after>)\W{0,3}\Z"
)
_ASKS_FOR_FALSE, _ASKS_FOR_SEVERAL = cue("<asks_for_false>"), cue("<asks_for_several>")
_NO_OPTION = cue("<no_option>")


class OptionGroup(NamedTuple):
    """Options named in one breath, and what is said of them: 1 for, -1 against, or 0."""

    letters: str
    either: bool
    view: int
    opens: bool
    by_text: bool
    statement: str  # the part of the clause that is about them


class ChoiceReader(Reader[str]):
    def __init__(self, topic: Topic, references: Sequence[str], choices: Sequence[str]) -> None:
        super().__init__(topic, references)
        self.options = OptionList(choices, topic)

    def marked(self, text: str) -> str:
        if "⟦" in text:
            return text
        text = self.options.marked(text)
        return _LETTERS.sub(self._parted, text) if self._several_wanted else text

    def listed(self, text: str) -> str | None:
        lines = self.marked(text[:1_000]).split("\n") if self._several_wanted else []
        heads = [self._opening(line) for line in lines]
        alone = [
            letters if not line[end:].strip(_DRESSING) or _SET_OFF.match(line, end) else ""
            for line, (letters, _, end) in zip(lines, heads, strict=True)
        ]
        picks = list(takewhile(lambda letters: len(letters) == 1, alone))
        # All the options, one under the other, are a review of them.
        return _sorted(picks) if 1 < len(picks) < len(self.options.letters) else None

    def undeterminable(self) -> str | None:
        return self.options.undeterminable

    def whole(self, text: str) -> str | None:
        core = text.strip(_DRESSING)
        if len(core) == 1 and core.isascii() and core.upper() in self.options.letters:
            return core.upper()
        if len(text) > 1_000 or "\n" in text:
            return None
        letters, either, end = self._opening(marked := self.marked(text))
        return None if either or marked[end:].strip(_DRESSING) else letters or None

    def leading(self, passage: str) -> str | Several | None:
        letters, either, end = self._opening(passage)
        called_wrong = passage.startswith(" ", end) and _FALSE_AFTER.match(passage, end)
        if not letters or (called_wrong and not self.topic.asks(_ASKS_FOR_FALSE)):
            return None
        return SEVERAL if either else letters

    def within(self, prose: Prose) -> str | Several | None:
        if any(_NO_OPTION.search(claim.text) for claim in prose.claims):
            return None
        said = [(claim.text, found) for claim in prose.claims if (found := self.groups(claim.text))]
        groups = [group for _, found in said for group in found]
        if not groups:
            return self._paraphrased(prose)
        views = {letter: g.view for g in groups if g.view for letter in g.letters}
        rejected = {letter for letter, view in views.items() if view < 0}
        remaining = set(self.options.letters) - rejected
        for named in self._evidence(said, prose):
            picks = set("".join(group.letters for group in named)) - rejected
            several = picks and self._several_wanted and not any(group.either for group in named)
            if len(picks) == 1 or several:
                return _sorted(picks)
        if not prose.wary and rejected and (len(remaining) == 1 or self._several_wanted):
            return _sorted(remaining) or SEVERAL
        return SEVERAL if any(group.view >= 0 for group in groups) else None

    def compare(self, value: str) -> KeyMatch:
        return KeyMatch(any(value == _sorted(key.upper()) for key in self.references), value)

    def groups(self, text: str) -> list[OptionGroup]:
        mentions, since = self.options.mentions(text)[:100], 0
        groups: list[OptionGroup] = []
        while mentions:
            chain, either = _chain(text, mentions)
            mentions = mentions[len(chain) :]
            before = text[max(0, chain[0].start - 40) : chain[0].start]
            after = text[chain[-1].end : mentions[0].start if mentions else None]
            view, stops = self._view(before, after), list(_STATEMENT_END.finditer(after))
            end = chain[-1].end + (stops[-1].start() if stops and mentions else len(after))
            letters, opens = _sorted(m.letter for m in chain), bool(_OPENING.fullmatch(before))
            by_text = all(mention.by_text for mention in chain)
            groups.append(OptionGroup(letters, either, view, opens, by_text, text[since:end]))
            since = end
        return groups

    def _evidence(
        self, said: Sequence[tuple[str, list[OptionGroup]]], prose: Prose
    ) -> Iterator[Sequence[OptionGroup]]:
        """Where a pick may show, the most telling first."""
        groups = [group for _, found in said for group in found]
        (opening, first), (closing, last) = said[0], said[-1]
        heads = [found[0].letters for _, found in said if found[0].opens]
        reviews = heads[:2] == ["A", "B"]  # it goes through the options in turn
        yield [group for group in groups if group.view > 0 and not group.by_text]
        if self.is_bare(closing) and (not reviews or heads.count(heads[-1]) > 1):
            yield last
        if self.is_bare(opening) and not reviews and not self._several_wanted:
            yield first
        yield [group for span in prose.bold if self.is_bare(span) for group in self.groups(span)]
        if CONCLUSION.match(closing):
            yield last
        yield [group for group in groups if group.view > 0]
        if not self._several_wanted:
            yield [group for group in groups if not group.by_text]
            yield groups
        if prose.wary or any(group.either for group in groups):
            return
        if len(groups) == 2 and _sorted(g.letters for g in groups) == self.options.letters:
            # One is named alone, and all the others in one breath.
            yield [g for g in groups if len(g.letters) == 1 and not self._several_wanted]
        fits = [self._fit(group.statement) for group in groups]
        if max(fits) > min(fits) and not self.is_bare(groups[0].statement):
            yield [group for group, fit in zip(groups, fits, strict=True) if fit == max(fits)]
        if groups[0].letters[1:] or not (reviews or self._several_wanted):
            yield groups[:1]  # "It is made in the pancreas and acts on the liver"
        yield groups

    def _fit(self, statement: str) -> float:
        """How much of the question is said of an option, with or without the same "not"."""
        same_sense = bool(NEGATION.search(statement)) == self.topic.asks(NEGATION)
        return self.topic.echo(statement) if same_sense else 0

    def _parted(self, run: re.Match[str]) -> str:
        is_list = run[0] == _sorted(run[0]) and set(run[0]) <= set(self.options.letters)
        return "、".join(run[0]) if is_list else run[0]

    def _opening(self, text: str) -> tuple[str, bool, int]:
        """The options with which a text begins, whether they are alternatives, and their end."""
        mentions = self.options.mentions(text)
        if mentions and _OPENING.fullmatch(text[: mentions[0].start]):
            group, either = _chain(text, mentions)
            return _sorted(m.letter for m in group), either, group[-1].end
        if run := _RUN.match(text):
            letters = run[1].replace("and", "").replace(",", "").replace(" ", "").upper()
            if set(letters) <= set(self.options.letters) and len(set(letters)) == len(letters):
                return _sorted(letters), False, run.end()
        return "", False, 0

    def _view(self, before: str, after: str) -> int:
        # Where the false statement is asked for, calling an option wrong picks it.
        truth = -1 if self.topic.asks(_ASKS_FOR_FALSE) else 1
        if _REJECTED_BEFORE.search(before):
            return -1
        if _FALSE_AFTER.match(after):
            return -truth
        if _REJECTED_AFTER.match(after):
            return int(self.topic.asks(NEGATION)) or -1
        if _PICKED_AFTER.match(after):
            return 1
        if _TRUE_AFTER.match(after):
            return truth
        if verdict := _VERDICT.search(after[-30:]):
            return -truth if verdict[1] else truth
        return int(bool(_PICKED_BEFORE.search(before)))

    def _paraphrased(self, prose: Prose) -> str | None:
        """The one option of which the first claim has the telling words."""
        said = prose.claims[0].text if prose.claims else ""
        own, fitting = set(content(said)), []
        words = {letter: set(content(text)) for letter, text in self.options.texts.items()}
        for letter, option in words.items():
            if own & option.difference(*(other for k, other in words.items() if k != letter)):
                covered = len(own & option) >= 0.6 * len(option) or own <= option
                negated = NEGATION.search(self.options.texts[letter])
                fitting.append(
                    letter if covered and bool(NEGATION.search(said)) == bool(negated) else ""
                )
        return fitting[0] or None if len(fitting) == 1 else None

    @cached_property
    def _several_wanted(self) -> bool:
        keyed = any(len(key) > 1 for key in self.references)
        return keyed or bool(_ASKS_FOR_SEVERAL.search(self.topic.text))


def _chain(text: str, mentions: Sequence[Mention]) -> tuple[list[Mention], bool]:
    """The first mention with those joined to it, and whether "or" joins any."""
    chain, either = [mentions[0]], False
    for mention in mentions[1:26]:
        gap = text[chain[-1].end : mention.start]
        if "," in gap and len(chain) > 1 and "," not in text[chain[0].end : chain[-1].start]:
            break  # "A and C, B…"
        if _OR.fullmatch(gap):
            either = either or mention.letter != chain[-1].letter
        elif not _AND.fullmatch(gap) or (
            gap.strip(" )]项") == "," and not _LIST_GOES_ON.match(text, mention.end)
        ):
            break
        chain.append(mention)
    return chain, either


def _sorted(letters: Iterable[str]) -> str:
    return "".join(sorted(set("".join(letters))))
