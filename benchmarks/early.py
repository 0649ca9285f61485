"""What `stakes pick` and `--early` save, and how often they differ from the whole sheet.

It replays real models' results, from the reference data beside the checkout, through the races
of `stakes.comparison.race`. Only the models of the utility lines are simulated. A saving is all
trials' calls in full over all their calls. MMLU-Pro's picks are slow, and get a quarter of the
trials.

Usage: python benchmarks/early.py [TRIALS] [picks|rules|versions|utility|dollars]...
"""

import csv
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from population import population, sample

from stakes.comparison.gate import shown_losses
from stakes.comparison.race import COST, Entrant, Lane, Objective, PickRace, settle
from stakes.stats.estimators import Ratio
from stakes.stats.forecast import looks
from stakes.stats.intervals import value_of
from stakes.stats.paired import Pairing, contrast
from stakes.store.gate_rules import COMPARISONS, GateRule

RESULTS = Path(__file__).resolve().parents[2] / "shared" / "reference" / "results"
SHEETS = ("swebench-verified", "math-l5", "medqa", "gsm8k", "mmlu-pro")
WITHIN = 0.02
VERSIONS = {
    "gsm8k": (
        ("claude-3-5-sonnet-20240620", "claude-3-5-sonnet-20241022"),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06"),
        ("deepseek-v2-coder-0614", "deepseek-v2-coder-0724"),
        ("deepseek-v2-coder-0724", "deepseek-v2.5-0908"),
        ("gemini-1.5-pro", "gemini-1.5-pro-exp-0801"),
        ("Meta-Llama-3-8B-Instruct", "Meta-Llama-3.1-8B-Instruct"),
        ("Meta-Llama-3-70B-Instruct", "Meta-Llama-3.1-70B-Instruct"),
    ),
    "math-l5": (
        ("claude-3-5-sonnet-20240620", "claude-3-5-sonnet-20241022"),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06"),
        ("gemini-1.5-flash", "gemini-1.5-flash-exp-0827"),
        ("gemini-1.5-pro", "gemini-1.5-pro-exp-0827"),
        ("Phi-3-mini-4k-instruct", "Phi-3.5-mini-instruct"),
        ("Qwen2-7B-Instruct", "Qwen2.5-7B-Instruct"),
    ),
    "swebench-verified": (
        ("glm-4.5", "glm-4.6"),
        ("gpt-5", "gpt-5.1-2025-11-13"),
        ("claude-sonnet-4-20250514", "sonnet-4-5-20250929"),
    ),
    "mmlu-pro": (
        ("Mistral-7B-Instruct-v0.1", "Mistral-7B-Instruct-v0.2"),
        ("Mistral-7B-v0.1", "Mistral-7B-v0.2-hf"),
    ),
}


@cache
def sheet(name: str) -> dict[str, np.ndarray]:
    with (RESULTS / f"{name}.csv").open(encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    columns = zip(header, zip(*rows, strict=True), strict=True)
    return {k: np.array(v, dtype=float) for k, v in columns if k not in ("id", "domain")}


def mean(values: np.ndarray, most: float = 1) -> Ratio:
    every, ones = np.arange(len(values)), np.ones(len(values))
    return Ratio(every, every, values, ones, 0 * ones, most * ones)


def rule(sign: str, number: float) -> GateRule:
    return GateRule(f"score{sign}{number}", "", "score", {}, sign, number)


class Replay(Lane):
    """A run whose replies are known, in the order of play. Forecasts hide those not yet asked."""

    def __init__(self, score, rules=(), baseline=None, dollars=None):
        super().__init__(looks(len(score.unit)), rules)
        self.score, self.baseline, self.dollars = score, baseline, dollars

    @property
    def calls(self) -> int:
        return self.looks[self.level].asked

    def estimator(self, rule, level):
        if rule is COST:
            return None if self.dollars is None else mean(self.dollars, self.dollars.max())
        return self.score if rule.sign else self.baseline - self.score

    def exact_verdict(self, rule):
        return self.in_full(rule) if self.is_whole else None

    def in_full(self, rule) -> bool:
        if rule.sign:
            return COMPARISONS[rule.sign](round(value_of(self.score), 12), round(rule.number, 12))
        every = np.arange(len(self.score.unit))
        same = Pairing(every, every, np.ones(len(every)))
        loss = contrast(self.baseline, self.score, (same, same)).negated()
        return not shown_losses([loss], [rule.number])[0][1]


def play(rounds: Iterable[list[Lane]]) -> None:
    for lanes in rounds:
        for lane in lanes:
            lane.advance()


class Trial(NamedTuple):
    paid: float
    in_full: float
    is_wrong: bool


def gate(lane: Replay) -> Trial:
    play(settle([lane]))
    return Trial(lane.calls, len(lane.score.unit), lane.has_failed == lane.in_full(lane.rules[0]))


def race(lanes: list[Replay], within: float | None) -> int | None:
    entrants = [Entrant(str(n), {"": lane}) for n, lane in enumerate(lanes)]
    objectives = [] if within is None else [Objective("", rule(">=", within))]
    found = PickRace(entrants, objectives)
    play(found.rounds())
    return found.winner and int(found.winner.name)


def shuffled(random, name: str, count: int) -> tuple[list[str], np.ndarray]:
    """Some models of a sheet, and an order of its items."""
    models = list(random.choice(list(sheet(name)), count, replace=False))
    return models, random.permutation(len(sheet(name)[models[0]]))


def best_of_eight(random, name: str, close: bool = False) -> Trial:
    """A close call is among eight models that are neighbours in the ranking."""
    models, order = shuffled(random, name, 8)
    if close:
        ranked = sorted(sheet(name), key=lambda model: sheet(name)[model].mean())
        models = random.permutation(ranked[random.integers(len(ranked) - 7) :][:8])
    lanes = [Replay(mean(sheet(name)[model][order])) for model in models]
    scores = [sheet(name)[model].mean() for model in models]
    is_wrong = scores[race(lanes, WITHIN)] < max(scores) - WITHIN - 1e-12
    return Trial(sum(lane.calls for lane in lanes), 8 * len(order), is_wrong)


def cheapest_of_eight(random, floor: float | None, within: float | None = None) -> Trial:
    """In SWE-bench's dollars. Any pick but the one that the definition allows is wrong."""
    models, order = shuffled(random, "swebench-verified", 8)
    right, usd = (
        np.array([sheet(name)[model][order] for model in models])
        for name in ("swebench-verified", "swebench-verified-usd")
    )
    rules = [] if floor is None else [rule(">=", floor)]
    lanes = [Replay(mean(r), rules, dollars=d) for r, d in zip(right, usd, strict=True)]
    picked = race(lanes, within)
    scores, costs = right.mean(axis=1), usd.sum(axis=1)
    passes = scores >= (floor or 0)
    gaps = np.round(scores.max() - scores, 12) if within else 0 * scores
    is_wrong = passes.any()
    if picked is not None:
        better = passes & (costs < costs[picked]) & (gaps <= (within or 0) / 2)
        is_wrong = not passes[picked] or gaps[picked] > (within or 0) or better.any()
    return Trial(sum(lane.dollars[: lane.calls].sum() for lane in lanes), usd.sum(), is_wrong)


def all_just_short(random, name: str) -> Trial:
    """The hardest pick: one model's results in eight orders, all 0.2 points short of the rule."""
    (model,), _ = shuffled(random, name, 1)
    right = sheet(name)[model]
    rules = [rule(">=", right.mean() + 0.002)]
    lanes = [Replay(mean(random.permutation(right)), rules) for _ in range(8)]
    is_wrong = race(lanes, None) is not None
    return Trial(sum(lane.calls for lane in lanes), 8 * len(right), is_wrong)


def threshold(random, name: str, points: float) -> Trial:
    (model,), order = shuffled(random, name, 1)
    right = sheet(name)[model]
    bounds = [b for b in right.mean() + np.array([-points, points]) / 100 if 0 < b < 1]
    return gate(Replay(mean(right[order]), [rule(">=", random.choice(bounds))]))


def versions(random, name: str, margin: float) -> Trial:
    """An upgrade or, as often, a step back to the earlier version."""
    pair = random.permutation(VERSIONS[name][random.integers(len(VERSIONS[name]))])
    order = random.permutation(len(sheet(name)[pair[0]]))
    before, after = (mean(sheet(name)[model][order]) for model in pair)
    return gate(Replay(after, [rule("", margin)], before))


@cache
def simulated(errs: float):
    return population(errs)


def utility(random, figure: str, gap: float, size: int = 1000) -> Trial:
    whole = simulated(random.choice([0.03, 0.12, 0.3]))
    area = sample(whole, random.choice(len(whole.cost), size, replace=False))
    score = area if figure == "utility_auc" else area.mean_utility()
    return gate(Replay(score, [rule(">=", value_of(score) + random.choice([-gap, gap]))]))


def measure(trial: Callable[..., Trial], trials: int, *given: object) -> Trial:
    """The mean trial."""
    random = np.random.default_rng(0)
    return Trial(*np.mean([trial(random, *given) for _ in range(trials)], axis=0))


def cases() -> Iterator[tuple]:
    for name in SHEETS:
        yield "picks", f"{name}, best of 8", best_of_eight, name
        yield "picks", f"{name}, best of 8 neighbours", best_of_eight, name, True
        for points in (0.2, 2, 5, 10):
            yield "rules", f"{name}, a rule {points} points off", threshold, name, points
    yield "picks", "medqa, 8 that all just fail a rule", all_just_short, "medqa"
    for name in VERSIONS:
        for margin in (0, 0.02):
            yield "versions", f"{name}, no worse by {margin}", versions, name, margin
    for figure, gaps in (("mean_utility", (0.02, 0.2, 0.5)), ("utility_auc", (0.002, 0.05, 0.1))):
        for gap in gaps:
            yield "utility", f"{figure}, a rule {gap} off", utility, figure, gap
    for floor in (0.5, 0.6, 0.7):
        yield "dollars", f"cheapest of 8 that resolves {floor:.0%}", cheapest_of_eight, floor
    yield "dollars", f"cheapest of 8 within {WITHIN}", cheapest_of_eight, None, WITHIN


def main(trials: int, parts: list[str]) -> None:
    for part, title, trial, *given in cases():
        if part in parts or not parts:
            is_slow = part == "picks" and "mmlu-pro" in given
            paid, in_full, wrong = measure(trial, trials // 4 if is_slow else trials, *given)
            saving = f"{paid:7,.0f} of {in_full:6,.0f}, {in_full / paid:4.1f} times less"
            print(f"{title:48} {saving}, {wrong:5.1%} wrong", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400, sys.argv[2:])
