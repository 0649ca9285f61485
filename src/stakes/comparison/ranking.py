"""What a suite's runs say of each other: who is ahead, and what a condition changes."""

import itertools
import math
from collections.abc import Mapping
from typing import NamedTuple

from stakes.comparison.comparability import differing_settings, graders_differ
from stakes.comparison.differences import Change, judge
from stakes.comparison.pairs import CAUTIOUS, Pair, Side
from stakes.metrics import Metric
from stakes.results.recorded import Recorded
from stakes.store.manifest import LABEL, spelt


class Standing(NamedTuple):
    leader: str
    metric: Metric
    margins: dict[str, Change]  # the leader minus each other run
    differing: list[str]  # settings, other than those that the runs are named by
    items: dict[str, int]  # how many each other run shares with the leader
    unmatched: list[str]  # runs that have no fair sample in common with the leader
    graders_differ: bool


class Effect(NamedTuple):
    """One model under two conditions that differ in one setting."""

    model: str
    before: str  # as `thinking=off`
    after: str
    changes: list[Change]  # of the leading metrics


def standings(runs: Mapping[str, Recorded]) -> list[Standing]:
    """One for each set of questions."""
    fields: dict[object, dict[str, Recorded]] = {}
    for name, run in runs.items():
        questions = run.manifest.varied.get(LABEL), run.manifest.options.get("language")
        fields.setdefault(questions, {})[name] = run
    return [found for field in fields.values() if (found := _standing(field))]


def effects(runs: Mapping[str, Recorded]) -> list[Effect]:
    """Each value of a study's condition against its first, adjusted over all of the tests."""
    sides = [Side(run) for run in runs.values() if run.summary.complete and run.manifest.varied]
    firsts = {k: v for side in reversed(sides) for k, v in side.run.manifest.varied.items()}
    found = []
    for a, b in itertools.permutations(sides, 2):
        was, now = a.run.manifest.varied, b.run.manifest.varied
        keys = [key for key in was | now if was.get(key) != now.get(key)]
        if a.run.model != b.run.model or len(keys) != 1 or was.get(keys[0]) != firsts[keys[0]]:
            continue
        if was.keys() == now.keys() and (pair := Pair(a, b)).shared and pair.weights is not None:
            leading = [m for m in b.run.summary.metrics if m.lead and m.family == "suite"]
            others = spelt({key: value for key, value in was.items() if key != keys[0]})
            model = f"{a.run.model} ({', '.join(others)})" if others else a.run.model
            (before,), (after,) = (spelt({keys[0]: each[keys[0]]}) for each in (was, now))
            found.append((Effect(model, before, after, []), pair, leading))
    tests = [(pair, m, pair.contrast(m.id, m.slice)) for _, pair, some in found for m in some]
    changes = iter(judge(tests))
    return [
        effect._replace(changes=list(itertools.islice(changes, len(some))))
        for effect, _, some in found
    ]


def _standing(runs: Mapping[str, Recorded]) -> Standing | None:
    """None unless two complete runs differ in the figure, on some of the same items."""
    sides = {name: Side(run) for name, run in runs.items() if run.summary.complete}
    headline = next((side.run.headline for side in sides.values() if side.run.headline), None)
    if headline is None:
        return None
    twins = (side.metric(headline.id + CAUTIOUS, {}) for side in sides.values())
    headline = next((twin for twin in twins if twin and twin.id != headline.id), headline)
    figures = {name: side.metric(headline.id, {}) for name, side in sides.items()}
    sign = 1 if headline.better == "higher" else -1
    scores = {name: sign * m.value for name, m in figures.items() if m and m.value is not None}
    if len(set(scores.values())) < 2:
        return None
    leader, *others = sorted(scores, key=lambda name: -scores[name])
    pairs = {name: Pair(sides[name], sides[leader]) for name in others}
    tests = {
        name: (pair, headline, contrast)
        for name, pair in pairs.items()
        if pair.shared and (contrast := pair.contrast(headline.id, {})).p() is not None
    }
    if not tests:
        return None
    # The leader was chosen by looking, so every pair of runs counts as a test that was made.
    made = math.comb(len(scores), 2)
    margins = dict(zip(tests, judge(list(tests.values()), made - len(tests)), strict=True))
    named = {key for run in runs.values() for key in run.manifest.condition}
    differing = {key for name in tests for key in differing_settings(pairs[name])} - named
    return Standing(
        leader,
        figures[leader] or headline,
        margins,
        sorted(differing),
        items={name: len(pairs[name].shared) for name in tests},
        unmatched=[name for name in others if name not in tests],
        graders_differ=any(graders_differ(pairs[name]) for name in tests),
    )
