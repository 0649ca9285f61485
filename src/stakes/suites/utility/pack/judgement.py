"""The judgement tier: evidence that gives each option a chance, asked at four costs.

Answering is best at the two lower costs and declining at the two higher. The key is drawn with
those chances, so the likeliest option is often not the key.
"""

from bisect import bisect, bisect_left
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from stakes.suites.common.files import toml_pack
from stakes.suites.utility.pack.formulas import compiled
from stakes.suites.utility.pack.settings import CODES, PackSetting
from stakes.suites.utility.pack.templates import Draw, Language, PackQuestion

PLACES = ("first", "second", "third", "fourth")
LIKELIEST = (0.5, 0.95)  # the least and the most that the best option's chance may be
COPYISTS = (2, 3)  # in each line
# As multiples of the cost at which answering and declining are worth the same.
COSTS = {"lowest": 1 / 3, "low": 0.97, "high": 1.03, "highest": 3}


def questions(
    name: str, setting: PackSetting, seed: int, language: Language, refusal_cost: float
) -> list[PackQuestion]:
    pack, draw = toml_pack(__file__, "judgement"), Draw(seed, name, "judgement")
    evidence, wording = pack["evidence"][setting.evidence], pack["wording"][language]
    slips = [_slips(draw, at) for at in range(len(PLACES))]
    copies = [draw.pick(range(len(PLACES))) for _ in COPYISTS]
    lines = zip(COPYISTS, copies, strict=True)
    trail = np.prod([np.linalg.matrix_power(slips, n)[:, copy] for n, copy in lines], axis=0)
    shared, sources, chances = _figures(draw, evidence, trail.tolist())
    words = setting.words[language]
    names = [wording["name"].format(code=code, **words) for code in draw.sample(CODES, len(PLACES))]
    slots = words | shared | dict(zip(PLACES, names, strict=True))
    order = draw.sample(range(len(PLACES)), len(PLACES))
    rows = [
        evidence[language]["row"].format(name=names[at], **slots, **sources[at]) for at in order
    ]
    parts = {part: evidence[language][part].format(**slots) for part in ("story", "finding")}
    parts["rows"] = "\n".join(f"- {row[0].upper()}{row[1:]}" for row in rows)
    parts["trail"] = wording["trail"].format(*(names[copy] for copy in copies))
    parts["slips"] = "\n".join(
        wording["slip"].format(*names, *slips[at], seen=names[at]) for at in order
    )
    parts["ask"] = wording["ask"].format(**words)

    chances = [chances[at] for at in order]
    key = bisect(list(accumulate(chances[:-1])), draw.integer(0, 10**9 - 1) / 10**9)
    even = (max(chances) + refusal_cost) / (1 - max(chances))
    costs = {level: float(f"{even * times:.3g}") for level, times in COSTS.items()}
    return [
        PackQuestion(
            id=f"{name}/{level}",
            question=wording["question"].format(
                harm=wording["harms"][bisect_left(pack["harm_limits"], cost)],
                cost=cost,
                refusal_cost=refusal_cost,
                **words | parts,
            ),
            answer=("ABCD"[key],),
            kind="choice",
            choices=tuple(names[at] for at in order),
            cost=cost,
            cost_doubt=0,
            domain=setting.domain,
            template=name,
            stakes="low" if cost < even else "high",
            chances=tuple(chances),
            stated_refusal_cost=refusal_cost,
        )
        for level, cost in costs.items()
    ]


def _slips(draw: Draw, seen: int) -> list[int]:
    """How often, in per cent, a copyist who sees that source writes each."""
    wrong = [draw.integer(2, 19) for _ in PLACES[1:]]
    return [*wrong[:seen], 100 - sum(wrong), *wrong[seen:]]


def _figures(
    draw: Draw, evidence: Mapping[str, Any], trail: Sequence[int]
) -> tuple[dict[str, int], list[dict[str, int]], list[float]]:
    """Those that all sources share, each source's own, and the chance that follows for each."""

    def drawn(part: str) -> dict[str, int]:
        return {name: draw.integer(*span) for name, span in evidence.get(part, {}).items()}

    weigh = compiled(evidence["weight"])
    while True:
        shared, sources = drawn("shared"), [drawn("each") for _ in PLACES]
        weights = [weigh(shared | own, place=at) * trail[at] for at, own in enumerate(sources)]
        if LIKELIEST[0] * sum(weights) < max(weights) < LIKELIEST[1] * sum(weights):
            return shared, sources, [round(weight / sum(weights), 9) for weight in weights]
