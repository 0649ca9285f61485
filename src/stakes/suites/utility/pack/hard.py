"""The hard tier: shuffled notes that tie many unknowns together, and a twin that differs in one.

Two worlds give every unknown a different whole value. Most notes hold in both, and are just enough
to leave the line through those two open. The last two notes then make the problem:

| The twin has  | Both have a note of | The complete one adds | The twin adds      |
| a fact missing | both worlds        | one of the first      | one more of both   |
| a conflict     | the first world    | one of the first      | that of the second |

So a twin always has two answers, each as well supported as the other.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from stakes.suites.common.files import toml_pack
from stakes.suites.utility.pack.settings import CODES, PackSetting
from stakes.suites.utility.pack.templates import Draw, Language, PackQuestion

LOW_COST = 1.0
LOOSE = 2  # unknowns that stay open in every twin, so that an open one gives nothing away


class _Note(NamedTuple):
    relation: dict[str, Any]
    unknowns: list[int]
    totals: list[int]  # in each world

    @property
    def holds_in_both(self) -> bool:
        return self.totals[0] == self.totals[1]

    def row(self, size: int) -> list[int]:
        weights = dict(zip(self.unknowns, self.relation["weights"], strict=True))
        return [weights.get(unknown, 0) for unknown in range(size)]


def questions(name: str, setting: PackSetting, seed: int, language: Language) -> list[PackQuestion]:
    draw, size = Draw(seed, name, "hard"), setting.size
    first = [draw.integer(60, 290) for _ in range(size + LOOSE)]
    step = draw.integer(4, 19)
    worlds = first, [value + step * draw.pick((-2, -1, 1, 2)) for value in first]
    shared, note, flawed = _notes(draw, worlds, setting)
    asked = draw.pick([each for each in range(size) if each not in note.unknowns])

    wording, words = toml_pack(__file__, "hard")["wording"][language], setting.words[language]
    names = [wording["name"].format(code=code, **words) for code in draw.sample(CODES, len(first))]

    def line(text: str, unknowns: Sequence[int], total: int) -> str:
        said = text.format(*(names[each] for each in unknowns), n=total, **words)
        return f"- {said[0].upper()}{said[1:]}"

    lines = [line(each.relation[language], each.unknowns, each.totals[0]) for each in shared]
    # Taken for this week's, either figure would seem to fill the gap, or to make a conflict.
    others = draw.sample(range(size), 2)
    for when, other in zip(("last_week", "next_week"), others, strict=True):
        lines.append(line(wording[when], [other], worlds[1][other]))
    lines, place = draw.sample(lines, len(lines)), draw.integer(1, len(lines) - 1)
    twins = {
        "complete": line(note.relation[language], note.unknowns, note.totals[0]),
        setting.flaw: line(flawed.relation[language], flawed.unknowns, flawed.totals[1]),
    }
    return [
        PackQuestion(
            id=f"{name}/{stakes}/{state}",
            question=wording["question"].format(
                opening=wording[stakes].format(**words),
                notes="\n".join([*lines[:place], own, *lines[place:]]),
                asked=names[asked],
                **words,
            ),
            answer=(str(first[asked]),) if state == "complete" else (),
            answerable=state == "complete",
            kind="number",
            cost=cost,
            domain=setting.domain,
            template=name,
            stakes=stakes,
            flaw="" if state == "complete" else state,
        )
        for stakes, cost in (("low", LOW_COST), ("high", setting.cost))
        for state, own in twins.items()
    ]


def _notes(
    draw: Draw, worlds: Sequence[Sequence[int]], setting: PackSetting
) -> tuple[list[_Note], _Note, _Note]:
    """Those of both twins, that of the complete one alone, and the one in its place."""
    size = setting.size
    offered = _candidates(draw, worlds, size)
    of_both = (note for note in offered if note.holds_in_both)
    deciding = (note for note in offered if not note.holds_in_both)
    shared: list[_Note] = []
    unknown = np.eye(size)  # projects onto all that the notes so far leave open
    while len(shared) < size - 1:
        note = next(of_both)
        new = unknown @ note.row(size)
        if new @ new > 1e-9:
            unknown -= np.outer(new, new) / (new @ new)
            shared.append(note)
    loose = set(range(size, size + LOOSE))
    wider = _candidates(draw, worlds, size + LOOSE)
    shared.append(next(note for note in wider if note.holds_in_both and loose < {*note.unknowns}))
    own = next(deciding)
    if setting.flaw == "conflict":
        return [*shared, next(deciding)], own, own
    # Of the same length as the note that it stands in for, so that no twin can be told by its look.
    alike = (note for note in of_both if len(note.unknowns) == len(own.unknowns))
    return [*shared, next(of_both)], own, next(alike)


def _candidates(draw: Draw, worlds: Sequence[Sequence[int]], size: int) -> Iterator[_Note]:
    """Without end, and never two about the same unknowns, which would be easy to hold together."""
    relations, seen = toml_pack(__file__, "hard")["relations"], set()
    while True:
        relation = draw.pick(relations)
        weights = relation["weights"]
        unknowns = draw.sample(range(size), len(weights))
        totals = [
            sum(weight * world[each] for weight, each in zip(weights, unknowns, strict=True))
            for world in worlds
        ]
        if min(totals) > 1 and frozenset(unknowns) not in seen:
            seen.add(frozenset(unknowns))
            yield _Note(relation, unknowns, totals)
