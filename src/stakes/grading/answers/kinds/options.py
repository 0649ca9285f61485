"""A question's options, and the places where a reply names one by its text or its letter."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from string import ascii_uppercase
from typing import NamedTuple

from stakes.grading.answers.abstention import stance_of
from stakes.grading.answers.clean import fold
from stakes.grading.answers.cues import LEXICON, cue, regex
from stakes.grading.answers.reading import Rule
from stakes.grading.answers.topic import Topic, function_words
from stakes.grading.lexicon import lowered

_LISTED = regex(r"(?:(?<![A-Za-z(])\(?|\()([A-Z]|[a-j](?=\)))(?:[.):、]) ?", re.NOFLAG)
_UNLISTED = "ABCDEFGHIJ"
_ALONE_BEFORE = regex(r"(?:^|[\n:(\"。是为]|[.:)!,] |\b(?:is|be|say|so) )\Z")
_ALONE_AFTER = regex(r"$|[\n.,;:!)\"。]| [-—(]")
_JOINED_BEFORE = regex(r"(?:[a-z\d]|\d[.,/]|[\^√]|(?<![\w ])-| -)\Z")
_JOINED_AFTER = regex(r"(?!s\b)[a-z\d]|[.,/]\d|[\^²³%]")
_ARTICLE = regex(r"^(?:the|an?) (?=\w{2})")
_SURNAME = regex(r"^[A-Z][a-z]++ (?:[a-z]{2,3} )?([A-Z][a-z]{3,20})$", re.NOFLAG)
_GAP = regex(r"(?<=[a-z\d一-鿿])[ -](?=[a-z一-鿿])")  # "mergesort", "5km"

_NAMED = regex(
    r"⟦(?P<text>[A-Z])⟧"
    r"|(?<![\w°'\\/&^-])(?<![A-Za-z]\.)(?P<letter>[A-Z])(?![\w'+#&^]|[.-][A-Za-z]| ?=)"
    r"|(?<=[A-Z]/)(?P<slashed>[A-Z])\b"
    r"|(?:(?<![\w)])\(|\b(?i:option|choice) |选项?)(?P<small>[a-j])(?![\w']| [a-z]{3})",
    re.NOFLAG,
)
# After "A" or "I", these show a label rather than the article or the pronoun.
_LABEL_GOES_ON = cue(r"(?! [a-z\d⟦\"$])| [b-j]\b| ⟦a⟧$| <after_label>")
_PRONOUN_GOES_ON = regex(r" (?!is\b)[a-z]")
_LABELLING, _NAMING = cue(r"<option> \Z"), cue(r"<names_by_letter> ?\Z")
_PLACE = cue(
    "(<first_option>)|(<second_option>)|(<third_option>)|(<fourth_option>)|(<last_option>)"
)
# In "A) C" the second capital may be the option's text: a language, a vitamin, a grade.
_LETTER_AS_TEXT = regex(r"\b([A-Z])([).:] ?| ?\(| - )([A-Z])(?![\w+#])", re.NOFLAG)
_HINDI_LETTERS = {"ए": "A", "बी": "B", "सी": "C", "डी": "D"}
_HINDI = regex(r"(?:^|(?<=विकल्प |पर्याय )|(?<=: ))(ए|बी|सी|डी)(?![\u0900-\u097f])")
_UNKNOWN = cue("<cannot_tell>")


class Mention(NamedTuple):
    letter: str
    start: int
    end: int
    by_text: bool


class OptionList:
    def __init__(self, choices: Sequence[str], topic: Topic) -> None:
        self._choices = choices
        self._topic = topic

    @cached_property
    def texts(self) -> dict[str, str]:
        """Each option's text by its letter, from the question itself where none are given."""
        texts = map(fold, self._choices) if self._choices else _listed(self._topic.text)
        return {
            letter: text.removeprefix(f"{letter}. ").removeprefix(f"{letter}) ").rstrip(" .。;,")
            for letter, text in zip(ascii_uppercase, texts, strict=False)
        }

    @cached_property
    def letters(self) -> str:
        return ascii_uppercase[: len(self._choices or self.texts)] or _UNLISTED

    @cached_property
    def undeterminable(self) -> str | None:
        """The option which says that the facts do not decide the question."""
        texts = self.texts.items()
        lacks = (
            k for k, t in texts if _UNKNOWN.fullmatch(t) or stance_of(t) is Rule.UNDETERMINABLE
        )
        return max(lacks, default=None)

    @cached_property
    def _spellings(self) -> list[tuple[str, str]]:
        """Each way to write each option, the longest first."""
        found: set[tuple[str, str]] = set()
        letters = {"", *self.letters, *self.letters.lower()}
        for letter, text in self.texts.items():
            forms = {text, text.strip("$")} - letters
            if " " in text or "-" in text:
                forms |= {_ARTICLE.sub("", text), _GAP.sub("", text)}
            if (name := _SURNAME.match(text)) and name[1] not in self._topic.text:
                forms.add(name[1] if sum(name[1] in t for t in self.texts.values()) == 1 else text)
            found.update((lowered(form), letter) for form in forms)
        return sorted(found, key=lambda pair: (-len(pair[0]), pair))

    def marked(self, text: str) -> str:
        """The text with each option's words as one token, `⟦B⟧`."""
        taken: dict[int, tuple[int, str]] = {}
        covered = bytearray(len(text))
        plain = lowered(text)
        for spelling, letter in self._spellings:
            for start, end in _occurrences(spelling, plain) if spelling in plain else ():
                if not any(covered[start:end]):
                    covered[start:end] = b"\1" * (end - start)
                    taken[start] = end, letter
        pieces, position = [], 0
        for start, (end, letter) in sorted(taken.items()):
            pieces += [text[position:start], f"⟦{letter}⟧"]
            position = end
        marked = "".join(pieces) + text[position:]
        for place in reversed(list(_PLACE.finditer(marked))) if self.texts else ():
            at = (place.lastindex or 1) - 1
            if letter := self.letters[-1] if at == 4 else self.letters[at : at + 1]:
                marked = f"{marked[: place.start()]}⟦{letter}⟧{marked[place.end() :]}"
        marked = _LETTER_AS_TEXT.sub(self._labelled, marked)
        return marked if marked.isascii() else _HINDI.sub(lambda m: _HINDI_LETTERS[m[1]], marked)

    def mentions(self, marked: str) -> list[Mention]:
        """Where a marked text names options. "B) Mercury" is one mention, and its letter rules."""
        found: list[Mention] = []
        for match in _NAMED.finditer(marked):
            letter = match[match.lastgroup or 0].upper()
            if letter not in self.letters or (match["letter"] and self._is_word(match)):
                continue
            mention = Mention(letter, *match.span(), by_text=bool(match["text"]))
            if found and found[-1].by_text != mention.by_text:
                gap = marked[found[-1].end : mention.start]
                same = found[-1].letter == letter
                if not gap.strip(' .):(-—"、,' if same else " .):(、") and (
                    same or mention.by_text
                ):
                    found[-1] = found[-1]._replace(end=mention.end, by_text=False)
                    continue
            found.append(mention)
        return found

    def _labelled(self, pair: re.Match[str]) -> str:
        letter, gap, text = pair.groups()
        return f"{letter}{gap}⟦{letter}⟧" if self.texts.get(letter) == text else pair[0]

    def _is_word(self, match: re.Match[str]) -> bool:
        """Whether a capital is the article, the pronoun or part of a name, as in "vitamin C"."""
        text, letter = match.string, match[0]
        before = text[max(0, match.start() - 12) : match.start()]
        pronoun = letter == "I" and _PRONOUN_GOES_ON.match(text, match.end())
        opens = not before.strip() or before.rstrip(' "')[-1:] in ".:!?\n"
        article = letter == "A" and opens and not _LABEL_GOES_ON.match(text, match.end())
        return bool(pronoun or article or _NAMING.search(before)) and not _LABELLING.search(before)


def _listed(question: str) -> list[str]:
    """The options written in a question: the last run of marks A, B, C… in order."""
    best: list[re.Match[str]] = []
    run: list[re.Match[str]] = []
    marks = list(_LISTED.finditer(question))[-200:]
    for mark in marks:
        letter = mark[1].upper()
        # "Vitamin A." can end an option. So within a list of lines, a mark in mid-line counts only
        # if it is the next one, and that letter opens no later line.
        if run and _opens_line(run[0]) and not _opens_line(mark):
            following = chr(ord("A") + len(run))
            later = (m[1].upper() for m in marks if m.start() > mark.start() and _opens_line(m))
            if letter != following or following in later:
                continue
        if letter == "A":
            run = [mark]
        elif run and ord(letter) - ord("A") == len(run):
            run.append(mark)
            best = run
    ends = [mark.start() for mark in best[1:]] + [len(question)]
    texts = (question[mark.end() : end] for mark, end in zip(best, ends, strict=False))
    return [text.strip().partition("\n")[0] for text in texts]


def _opens_line(mark: re.Match[str]) -> bool:
    return mark.start() == 0 or mark.string[mark.start() - 1] == "\n"


def _occurrences(option: str, text: str) -> Iterator[tuple[int, int]]:
    # An option that is an everyday word counts only where it stands alone.
    everyday = option in function_words() or option in LEXICON.words("everyday_options")
    start = text.find(option)
    while start >= 0:
        end = start + len(option)
        before = text[max(0, start - 6) : start]
        joined = option[0].isascii() and _JOINED_BEFORE.search(before)
        joined = joined or (option[-1].isascii() and _JOINED_AFTER.match(text, end))
        alone = _ALONE_BEFORE.search(before) and _ALONE_AFTER.match(text, end)
        if not joined and (alone or not everyday):
            yield start, end + (text[end : end + 1] == "s" and option[-1].isascii())
        start = text.find(option, end)
