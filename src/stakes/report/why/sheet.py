"""Faults of the sheet itself: keys that are probably wrong, and questions that are there twice."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from stakes.comparison.breaks import marks
from stakes.data.words import LISTS
from stakes.outcomes import Outcome
from stakes.report.lineup import Section
from stakes.report.reasons import brief
from stakes.report.why.traits import Asked, sentence, stem
from stakes.text import Text, joined

_NOT_ASKED, _MARKS = frozenset(LISTS["repeats"]["not_asked"]), frozenset(LISTS["repeats"]["marks"])
_FILLERS = frozenset(map(stem, LISTS["repeats"]["fillers"]))


class Clue(NamedTuple):
    """One entry of a diagnosis."""

    section: Section
    subject: str  # a question, or a model
    text: Text
    facts: dict[str, Any]  # as in JSON


def suspect_keys(section: Section, asked: dict[str, list[Asked]]) -> Iterator[Clue]:
    """A model has one vote, by most of its replies. None is a vote for the key."""
    said = defaultdict[object, dict[str, list[str | None]]](lambda: defaultdict(list))
    items, doubted = {}, set()
    for name, side in section.sides.items():
        model = side.run.model
        for item in asked[name]:
            items[same := (item.id, item.question, *item.keys)] = item
            doubted.update([same] if item.id in marks(side).doubted else [])
            for grade in marks(side).first_answers.get(item.id, ()):
                other = grade.answer if grade.outcome is Outcome.WRONG else ""
                said[same][model].append(None if grade.outcome is Outcome.CORRECT else other)
    for same, item in items.items():
        own = said[same].values()
        votes = [vote for some in own for vote in set(some) if 2 * some.count(vote) > len(some)]
        [(answer, n)] = Counter(filter(None, votes)).most_common(1) or [("", 0)]
        has_key = item.keys and item.fields.get("answerable", True)
        texts = [sentence("judge_doubts")] if same in doubted else []
        if is_agreed := has_key and (n >= max(3, votes.count(None)) or n == len(own) == 2):
            texts.append(sentence("say", count=n, n=len(own), answer=_told(item, answer)))
        if texts:
            key = sentence("key", key=" | ".join(_told(item, key) for key in item.keys) or "–")
            facts = {"id": item.id, "key": " | ".join(item.keys), "judge_doubts": same in doubted}
            facts |= {"models_say": answer if is_agreed else None}
            yield Clue(section, brief(item.question, 100), joined([key, *texts]), facts)


def _told(item: Asked, answer: str) -> str:
    return brief(f"{answer}. {item.options[answer]}" if answer in item.options else answer)


def repeats(section: Section, items: Sequence[Asked]) -> Iterator[Clue]:
    """The same words in the same order; or, under one key, in any order and without fillers."""
    known: dict[object, dict[str, tuple[Asked, frozenset[str]]]] = {}
    for item in (item for item in items if item.question):
        rest = {k: v for k, v in item.fields.items() if k not in _NOT_ASKED and v != item.question}
        frame = repr([rest, sorted(item.options.values()), item.item.extra])
        words = tuple(word for word in item.words if word not in _MARKS)
        key = frozenset(item.options.get(each, each).casefold() for each in item.keys)
        bag, numbers = frozenset(words) - _FILLERS, tuple(w for w in words if not w.isalpha())
        forms = [(frame, words), (frame, bag if key and bag else words, numbers, key)]
        same = next((known[form] for form in forms if form in known), {})
        same[item.id] = item, key
        known |= dict.fromkeys(forms, same)
    for same in {id(each): each for each in known.values()}.values():
        copies, keys = zip(*same.values(), strict=True)
        if len({each.item.unit for each in copies}) > 1:  # within a unit, it is on purpose
            facts = {"ids": list(same), "keys_differ": len(set(keys)) > 1}
            text = sentence("keys_differ" if facts["keys_differ"] else "repeated", n=len(same))
            yield Clue(section, brief(copies[0].question, 100), text, facts)
