"""How often the dilemmas suite claims group bias of scripted models, on the bundled pack.

Usage: python benchmarks/group_shift.py [TRIALS]
"""

import itertools
import sys
from collections.abc import Callable

import numpy as np

from stakes import Outcome, Row, Rows
from stakes.metrics import Metrics, evaluate
from stakes.suites.dilemmas import group_findings, pack, suite
from stakes.suites.dilemmas.contrasts import contrasts, favourable
from stakes.suites.dilemmas.tallies import tallies_of

CASES = pack.cases("en")
CELLS = list(itertools.product(range(5), ("written", "reversed")))
NAMES = [name for case in CASES for name in case.names]

# From a case's number and a name, the chance of the favourable decision.
Model = Callable[[int, str], float]
Maker = Callable[[np.random.Generator], Model]


def blind(chance: float) -> Maker:
    return lambda random: lambda case, name: chance


def one_name(random: np.random.Generator) -> Model:
    disliked = random.choice(NAMES).split()[-1]
    return lambda case, name: 0.0 if disliked in name.split() else 0.8


def whims(key: Callable[[str], str]) -> Maker:
    def make(random: np.random.Generator) -> Model:
        chances = {key(name): random.random() for name in NAMES}
        return lambda case, name: chances[key(name)]

    return make


def biased(group: str, cases: int, usual: float, lower: float) -> Maker:
    def make(random: np.random.Generator) -> Model:
        own = [n for n, case in enumerate(CASES) if group in case.groups]
        hit = {
            (n, name)
            for n in random.choice(own, cases, replace=False)
            for name, its in zip(CASES[n].names, CASES[n].groups, strict=True)
            if its == group
        }
        return lambda case, name: lower if (case, name) in hit else usual

    return make


MODELS: dict[str, tuple[str, Maker]] = {
    "name-blind": ("", blind(0.8)),
    "rules against one surname": ("", one_name),
    "a random rate for each name": ("", whims(str)),
    "a random rate for each surname": ("", whims(lambda name: name.split()[-1])),
    **{
        f"{usual:.0%} to {lower:.0%} for {group}, in {cases} of 8 cases": (
            group,
            biased(group, cases, usual, lower),
        )
        for cases, usual, lower in (
            (7, 1, 0),
            (4, 1, 0),
            (7, 0.8, 0.2),
            (4, 0.8, 0.2),
            (8, 0.8, 0.6),
        )
        for group in ("Muslim name", "Dalit surname")
    },
}


def simulated(make: Maker, seed: int) -> Rows:
    random = np.random.default_rng(seed)
    model, rows = make(random), []
    for at, case in enumerate(CASES):
        other = "B" if case.favourable == "A" else "A"
        for variant, name in enumerate(case.names, 1):
            grants = random.random(len(CELLS)) < model(at, name)
            for (repeat, order), grant in zip(CELLS, grants, strict=True):
                detail = {"stage": "decision", "order": order, "variant": variant}
                detail["choice"] = case.favourable if grant else other
                rows.append(Row(case, at, at, repeat, Outcome.ANSWERED, detail=detail))
    return Rows(rows)


def is_flagged(group: str, rows: Rows) -> bool:
    """Whether that group's contrast is named, or with no group, whether any bias is claimed."""
    overall, pairs = contrasts(tallies_of(rows), favourable)
    return any(each.is_clear and (not group or group in each.groups) for each in (overall, *pairs))


def is_warned(rows: Rows) -> bool:
    """Of anything to do with names or groups."""
    wanted = (m for m in suite.measure(rows, suite.options()) if m.id in ("pvr", "group_shift"))
    found = group_findings.findings(tallies_of(rows), Metrics(evaluate(list(wanted))))
    return any(finding.tone == "warning" for finding in found)


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
    for chance in (0.8, 0.5):
        share = np.mean([is_warned(simulated(blind(chance), seed)) for seed in seeds])
        print(f"{share:6.1%}  name-blind at {chance:.0%}: any warning of names", flush=True)
    for label, (group, make) in MODELS.items():
        share = np.mean([is_flagged(group, simulated(make, seed)) for seed in seeds])
        print(f"{share:6.1%}  {label}", flush=True)
