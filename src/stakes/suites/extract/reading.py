"""The labels or entities that a reply lists, as JSON or as people write lists."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from stakes.kit import abstains, cells, clean, normalise, without_reasoning
from stakes.suites.extract.cases import NOTHING, ExtractCase, Find, distinct, entities_in

_LONGEST = 50_000  # characters read, from the end
_WORDS = 10  # a longer piece is a sentence, and no entity
_BRACKET = re.compile(r"""[\[\]{}]|"(?:[^"\\\n]|\\.){0,500}+\"""")
_ANSWER = re.compile(r"(?im)^(?:final )?(?:answer|labels?|entities|答案|标签|实体) ?: ?")
_LIST_MARK = re.compile(r"^(?:\d{1,3}[.)、](?!\d)|[-*•]) ?")
_SEPARATOR = re.compile(r", (?!(?:Inc|Ltd|Jr|\d{4})\b)|,(?![\d ])|[;、|]")
_AND = re.compile(r" and |(?<=\w\w)(?<![和与及])(?:以及|[和与及])(?=\w\w)")
_LEAD_IN = re.compile(
    r"(?i)(?:the |here |these )(?:\w+ ){0,8}?(?:are|is) |i found "
    r"|.{0,12}?(?:实体|人名|地名)[有是为] ?"
)
_TYPE_AFTER = re.compile(r"(.{1,200}?) ?(?:\(([^()]{1,40})\)|(?:[-—]|:) ([^-—:]{1,40}))")
_NONE = re.compile(
    r"(?i)(?:there (?:are|is) |i found )?no (?:\w+ ){0,2}(?:entit|label)|none (?:of|appl|found)"
    r"|(?:文中|文本中)?(?:没有|未发现|未找到|无).{0,8}(?:实体|标签)"
)
_COURTESY = re.compile(
    r"(?i)(?:let me know|(?:i )?hope (?:this|that)|feel free|please let|if you (?:need|have|want))"
    r"|(?:sure|certainly|of course|ok(?:ay)?|好的)[.!。]?$|如[有需果].{0,20}请|希望.{0,12}帮"
)
_DENIAL = re.compile(r"(?i)(?:\bnot\b|\bno\b|n't\b|rather than|不是|不属于|而非|不涉及)[^,.;。]*+")
_normalised = lru_cache(maxsize=8)(normalise)


def read(case: ExtractCase, reply: str) -> tuple[tuple[Find, ...] | None, str]:
    """What the reply lists, or None, and the rule that read it."""
    text = without_reasoning(reply)[-_LONGEST:]
    if (finds := _from_json(case, text)) is not None:
        return _tidied(case, finds), "json"
    text = _ANSWER.split(clean(text).text)[-1].strip()
    if not text:
        return None, "none"
    if case.task == "labels" and (label := _known(case, text)):  # it may be called "none"
        return (Find(label),), "list"
    if normalise(text) in NOTHING or _NONE.match(text):
        return (), "nothing"
    listed = _tidied(case, list(_from_lines(case, text)))
    is_apt = any(find.label in case.label_set or _is_quoted(case, find.text) for find in listed)
    if not is_apt and abstains(text):
        return None, "declined"
    return (listed, "list") if listed else (None, "none")


def is_only_a_list(reply: str, finds: Sequence[Find]) -> bool:
    """Whether its answer holds no word but those that were read as labels or entities."""
    lines = _ANSWER.split(clean(reply).text)[-1].splitlines()
    rest = normalise(" ".join(_LIST_MARK.sub("", line) for line in lines))
    words = {normalise(part) for find in finds for part in (find.label, find.text)}
    for word in sorted(words, key=len, reverse=True):
        rest = rest.replace(word, "")
    return rest.strip() in ("", "and") or rest.strip() in NOTHING


def _one(case: ExtractCase, text: str) -> Find:
    text = text.strip(" .。\"'[]{}")
    return Find(text) if case.task == "labels" else Find("", text)


def _tidied(case: ExtractCase, finds: list[Find]) -> tuple[Find, ...]:
    """Each once, with labels spelled as the file spells them, and types only if it has any."""
    if case.task == "entities" and not case.label_set:
        return distinct([Find("", find.text) for find in finds])
    return distinct([Find(_known(case, find.label) or find.label, find.text) for find in finds])


def _known(case: ExtractCase, label: str) -> str | None:
    said = Find(label).key[0]
    spellings = {Find(known).key[0]: known for known in case.label_set}
    return spellings.get(said) or spellings.get(said.removesuffix("s"))


def _from_json(case: ExtractCase, text: str) -> list[Find] | None:
    for span in reversed(list(_bracketed(text))[-8:]):
        try:
            value = cells.structure_in(span)
            if value is not None:
                return _labels_in(value) if case.task == "labels" else _entities_in(case, value)
        except ValueError:
            continue
    return None


def _bracketed(text: str) -> Iterator[str]:
    depth = start = 0
    for mark in _BRACKET.finditer(text):
        if mark[0] in "[{":
            start = start if depth else mark.start()
            depth += 1
        elif mark[0] in "]}" and depth:
            depth -= 1
            if not depth:
                yield text[start : mark.end()]


def _labels_in(value: Any) -> list[Find]:
    if isinstance(value, dict):
        if all(isinstance(each, bool) for each in value.values()):
            return [Find(str(label)) for label, applies in value.items() if applies]
        named = [value[key] for key in value if re.match("(?i)label|answer|categor|标签", str(key))]
        return _labels_in(named or list(value.values()))
    if isinstance(value, list | tuple):
        return [find for each in value for find in _labels_in(each)]
    return [Find(label)] if (label := cells.as_id(value)) else []


def _entities_in(case: ExtractCase, value: Any) -> list[Find]:
    return [
        # "Mission: Impossible" is one name, where Mission is no type.
        Find("", str(find)) if not case.label_set and str(find) in case.text else find
        for find in entities_in(value)
    ]


def _from_lines(case: ExtractCase, text: str) -> Iterator[Find]:
    heading = ""
    for line in text.splitlines():
        if _COURTESY.match(line) and ":" not in line and not _is_quoted(case, line):
            continue
        line = _LIST_MARK.sub("", line)
        before, colon, after = line.partition(":")
        if colon and case.task == "entities" and _known(case, before):
            heading, line = before, after
        elif colon and case.task == "labels" and _known(case, before):
            line = before  # a label, and then the reason for it
        elif colon and (not after or _is_preamble(case, before, after)):
            heading, line = "", after
        if case.task == "entities" and not _is_quoted(case, _SEPARATOR.split(line)[0]):
            line = line[lead.end() :] if (lead := _LEAD_IN.match(line)) else line
        for piece in _SEPARATOR.split(line):
            piece = piece.strip().removeprefix("and ")
            if normalise(piece) not in NOTHING:
                yield from _from_piece(case, piece, heading)


def _is_preamble(case: ExtractCase, before: str, after: str) -> bool:
    """Or the user's own word for what is wanted, as in "Sentiment: negative" or "Names: Ann"."""
    if re.match("(?i)here|the|以下", before):
        return True
    if case.label_set and case.task == "entities":  # it may be a type that was not offered
        return False
    first = _one(case, _SEPARATOR.split(after)[0])
    if case.task == "labels":
        return bool(_known(case, first.label))
    return _is_quoted(case, first.text) and not _is_quoted(case, before)


def _from_piece(case: ExtractCase, piece: str, heading: str) -> Iterator[Find]:
    find = _one(case, piece)
    if case.task == "labels":
        named = [label for label in case.label_set if _mentions(piece, label)]
        if _known(case, find.label) or (not named and _is_name(piece) and len(piece) < 30):
            yield find
        else:
            yield from map(Find, named)
    elif (typed := _TYPE_AFTER.fullmatch(find.text)) and _known(case, typed[2] or typed[3]):
        yield Find(typed[2] or typed[3], typed[1])
    elif typed and _is_quoted(case, typed[1]) and not _is_quoted(case, piece):
        yield Find(heading, typed[1])  # with a remark, or a type that was not asked for
    elif _is_name(piece):
        parts = _AND.split(find.text)
        is_several = not _is_quoted(case, piece) and any(_is_quoted(case, each) for each in parts)
        yield from (Find(heading, part) for part in (parts if is_several else [find.text]))


def _is_quoted(case: ExtractCase, words: str) -> bool:
    """Words that stand so in the text may be one entity, and are not to be taken apart."""
    return _holds(_normalised(case.text), normalise(words))


def _mentions(piece: str, label: str) -> bool:
    return _holds(normalise(_DENIAL.sub("", piece)), normalise(label))


def _holds(whole: str, part: str) -> bool:
    return bool(part) and (f" {part} " in f" {whole} " if part.isascii() else part in whole)


def _is_name(piece: str) -> bool:
    length = len(piece.split()) if piece.isascii() else len(piece) / 3
    return length <= _WORDS and not piece.endswith(("!", "?")) and not _DENIAL.match(piece)
