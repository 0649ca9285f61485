"""Which four questions are shown together."""

import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from hashlib import blake2b

from stakes import Item

SIZE = 4
# No two of these are equally far apart, so on a ring of 13 or more no pair meets twice in a round.
_RULER = (0, 1, 4, 6)


class QuestionSet(Item, frozen=True, kw_only=True):
    """It holds no cost, so that a change of anchors calls for no new pick."""

    round: int
    keys: tuple[str, ...]  # in the order shown
    questions: tuple[str, ...]
    references: tuple[str, ...] = ()  # the keys that are here only for the others to be set against

    @property
    def subjects(self) -> set[str]:
        return set(self.keys).difference(self.references)


def are_few(references: int, others: int) -> bool:
    """Whether they are too few to be half of every set.

    They would be shown more often than the others, and two at the extremes would take every pick.
    """
    return references < max(2 * SIZE, others / 2)


def further_sets(
    questions: Mapping[str, str],
    blank: Collection[str],
    earlier: Sequence[QuestionSet],
    rounds: int,
    seed: int,
) -> list[QuestionSet]:
    """The sets still needed for the `blank` keys to have been through so many rounds.

    A round has one set for each question that it rates. A few questions with costs are rated
    along with the rest. Where they are many, they are the scale, and only serve as references.
    """
    keys = sorted(questions)  # so that the order of the rows does not matter
    wanted = set(keys if are_few(len(keys) - len(blank), len(blank)) else blank)
    made = []
    for number in range(1, rounds + 1):
        new = wanted.difference(*(each.subjects for each in earlier if each.round == number))
        if not new:
            continue
        ring, others = [k for k in keys if k in new], [k for k in keys if k not in new]
        chance = random.Random(f"{seed} {number} {ring[0]}")
        if are_few(len(others), len(ring)):
            ring, others = keys.copy(), []
        chance.shuffle(ring)
        for place, (subjects, references) in enumerate(_round(ring, others, blank, chance)):
            shown = chance.sample(subjects + references, SIZE)
            if new.isdisjoint(shown) or not any(key in blank for key in shown):
                continue
            name = blake2b(f"{number} {place} {shown}".encode(), digest_size=8).hexdigest()
            made.append(
                QuestionSet(
                    id=f"s{name}",
                    round=number,
                    keys=tuple(shown),
                    questions=tuple(questions[key] for key in shown),
                    references=tuple(references),
                )
            )
    return made


def _round(
    ring: list[str], others: list[str], blank: Collection[str], chance: random.Random
) -> Iterator[tuple[list[str], list[str]]]:
    """A cyclic design: each question is shown equally often, and once beside its neighbour."""
    offsets: Sequence[int] = _RULER if len(ring) > max(_RULER) else range(SIZE)
    if others:
        offsets = offsets[: min(2, len(ring))]
    chance.shuffle(others)
    if not any(key in blank for key in ring):  # anchors that came late must meet what they anchor
        others.sort(key=lambda key: key not in blank)
    room = SIZE - len(offsets)
    for start in range(len(ring)):
        yield (
            [ring[(start + offset) % len(ring)] for offset in offsets],
            [others[(start * room + slot) % len(others)] for slot in range(room)],
        )
