"""All that `stakes why` finds, and its search for groups of errors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, compress
from operator import truediv
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from stakes.comparison.breaks import marks
from stakes.data.formats.sources import collector_paused
from stakes.report.console import quoted
from stakes.report.html.evidence import costs
from stakes.report.lineup import Section
from stakes.report.why import sheet
from stakes.report.why.sheet import Clue
from stakes.report.why.traits import Asked, Embed, Trait, name_of, sentence, traits_of
from stakes.results.recorded import JSON_FORMAT
from stakes.stats.arrays import Floats
from stakes.stats.subgroups import SubgroupSearch
from stakes.text import Text, joined, say


@dataclass(repr=False)
class Diagnosis:
    clues: dict[str, list[Clue]]  # empty where no reply is right or wrong
    models: int

    def to_json(self) -> dict[str, Any]:
        return {"format": JSON_FORMAT} | {
            part: [clue.facts | {"suite": clue.section.suite} for clue in self.clues.get(part, ())]
            for part in ("suspect_keys", "groups", "repeats")
        }

    def parts(self) -> Iterator[tuple[Text, Text, list[Clue], list[str]]]:
        """Each with its title, its note, its entries, and any commands that act on them."""
        for part, clues in self.clues.items():
            is_keys = part == "suspect_keys"
            none = "one_model" if is_keys and self.models < 2 else f"no_{part}"
            runs = {run: 0 for clue in clues if is_keys for run in clue.section.runs.values()}
            files = ((run.folder, run.manifest.data[0].name) for run in runs)
            own = {(folder, name if "." in name else "FILE"): 0 for folder, name in files}
            commands = [f"stakes regrade {quoted(at)} --data {quoted(str(f))}" for at, f in own]
            yield sentence(part), sentence(f"about_{part}" if clues else none), clues, commands


@collector_paused()
def diagnose(sections: Sequence[Section], embed: Embed | None = None) -> Diagnosis:
    """One allowance for chance covers every run, so that more models bring no more false groups."""
    clues: dict[str, list[Clue]] = {"suspect_keys": [], "groups": [], "repeats": []}
    graded = [s for s in sections if any(marks(side).endings for side in s.sides.values())]
    runs: list[RunErrors] = []
    for section in graded:
        version = cache(Asked)
        asked = {name: list(map(version, side.items)) for name, side in section.sides.items()}
        items = list(dict.fromkeys(chain(*asked.values())))
        clues["suspect_keys"] += sheet.suspect_keys(section, asked)
        clues["repeats"] += (repeats := list(sheet.repeats(section, items)))
        runs += errors_of(section, asked, list(traits_of(items, embed)), repeats)
    chance = np.max([run.search.by_chance(run.errors) for run in runs] or [0], axis=0)
    clues["groups"] += (clue for run in runs for clue in run.groups(chance))
    models = {run.model for section in graded for run in section.runs.values()}
    return Diagnosis(clues if graded else {}, len(models))


class RunErrors(NamedTuple):
    section: Section
    name: str
    items: list[Asked]  # that it was scored on
    errors: Floats  # the share of each one's repeats that were not right
    costs: Floats
    traits: Sequence[Trait]
    search: SubgroupSearch

    def groups(self, chance: Floats) -> Iterator[Clue]:
        members, vague = self.search.members, np.array([each.is_vague for each in self.traits])
        for inside, p in self.search.groups(self.errors, chance, vague):
            items = list(compress(self.items, inside))
            own, rest = self.errors[inside], self.errors[~inside]
            is_same = (members @ inside == len(items)) & (members.sum(axis=1) == len(items))
            feature = name_of(list(compress(self.traits, is_same)), items[0])
            k, j, lost = round(own.sum(), 1), round(rest.sum(), 1), self.errors * self.costs
            text = sentence("group", feature=feature, k=k, n=len(own), j=j, m=len(rest))
            if np.ptp(self.costs):
                text = joined([text, sentence("loses", share=lost[inside].sum() / lost.sum())])
            facts = {"model": self.name, "feature": say(feature), "ids": [i.id for i in items]}
            rates = {"rate": float(own.mean()), "rest": float(rest.mean()), "p": p}
            yield Clue(self.section, self.name, text, facts | rates)


def errors_of(
    section: Section, asked: dict[str, list[Asked]], traits: list[Trait], repeats: list[Clue]
) -> Iterator[RunErrors]:
    """A question and its repeats are one unit. Runs on the same items share a search."""
    places = {item: at for at, item in enumerate(dict.fromkeys(chain(*asked.values())))}
    first = {i: clue.facts["ids"][0] for clue in repeats for i in clue.facts["ids"]}
    merged = {item.item.unit: first[item.id] for item in places if item.id in first}
    ends = np.cumsum([0, *(len(each.holders) for each in traits)])
    held = np.fromiter(chain.from_iterable(each.holders for each in traits), int)
    members = sparse.csr_array((np.ones(len(held), "f4"), held, ends), (len(traits), len(places)))
    searches: dict[object, SubgroupSearch] = {}
    for name, side in section.sides.items():
        own, priced, every = marks(side), costs(side.run), enumerate(asked[name])
        scored = {item: priced.get(at, 1.0) for at, item in every if item.id in own.endings}
        errors = np.array([1 - truediv(*own.count(item.id, "graded")) for item in scored])
        if len(set(errors)) > 1:
            prices = np.array(list(scored.values()))
            if (same := tuple(scored.items())) not in searches:
                units = [merged.get(item.item.unit, item.item.unit) for item in scored]
                some, numbers = [places[i] for i in scored], np.unique(units, return_inverse=True)
                searches[same] = SubgroupSearch(members[:, some], numbers[1], prices)
            yield RunErrors(section, name, list(scored), errors, prices, traits, searches[same])
