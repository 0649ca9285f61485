"""Clusters of a run's reasoning: where each argument leads, and for whom it comes up."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import combinations, compress
from typing import Any, NamedTuple

import numpy as np

from stakes.measure.steps import WRONG, argued, masked_steps
from stakes.measure.wording import sentence, table
from stakes.models.vectors import vectors_in
from stakes.plan.plan import Plan
from stakes.rows import Row
from stakes.stats.arrays import Bools, Ints
from stakes.stats.grouping import ALIKE, Vectors, group_texts
from stakes.stats.search import searched_p
from stakes.store.records import Store
from stakes.suite import EMBEDDER, Argued
from stakes.text import Text, joined, say
from stakes.views import Excerpt, Exhibit, Finding, Flows, Transcripts, Untested, View

# One grain would split some arguments and blur others, so the test of groups searches several.
GRAINS = 0.5, 0.4, ALIKE, 0.2
LEVEL = 0.025  # half the usual, as the decisions have a test of groups too
MOST_SHOWN, MOST_NAMED = 12, 3
FEW_CASES = 3  # in which a taste for those very names could pass for bias


class Reasons(NamedTuple):
    """One reply."""

    row: Row[Any]
    place: Argued
    steps: dict[str, str]  # as embedded, and as written


class StepCluster(NamedTuple):
    sentences: list[str]  # the most typical first
    made: Bools  # by each reply
    steps: frozenset[str]

    @property
    def quoted(self) -> Text:
        return joined([sentence("quoted", text=text) for text in self.sentences])


class Lean(NamedTuple):
    """An argument that comes up more for the first group than for the second."""

    p: float
    argument: StepCluster
    groups: tuple[str, str]
    sides: tuple[Bools, Bools]  # each group's replies, in the cases that have both and the argument


def views(plan: Plan, store: Store, rows: Iterable[Row[Any]]) -> Iterator[View]:
    if EMBEDDER not in plan.judges:
        return
    vectors: dict[str, Vectors] = {}
    for call in store.calls(plan.run, plan.trial):
        if call.role == EMBEDDER and call.reply:
            vectors |= vectors_in(call.reply)
    episode_of, replies = cache(partial(store.episode, plan.trial)), []
    for row in rows:
        if (place := argued(plan.suite, row)) and (episode := episode_of(row.item.id, row.repeat)):
            replies.append(Reasons(row, place, masked_steps(place, row, episode)))
    if len({len(vector) for vector in vectors.values()}) > 1:
        yield Untested(sentence("mixed_vectors"))
    elif not (found := arguments_in(replies, vectors)):
        yield Untested(sentence("no_arguments"))
    elif plan.suite.argued:
        yield from _by_group(replies, leans(replies, vectors), len(found))
        yield from _by_decision(replies, found)
    else:
        yield _in_errors(replies, found)


def arguments_in(
    replies: Sequence[Reasons], vectors: Mapping[str, Vectors], alike: float = ALIKE
) -> list[StepCluster]:
    """Those that several replies make, the commonest first."""
    steps = [(at, text) for at, r in enumerate(replies) for text in r.steps if text in vectors]
    owners, texts = np.array([at for at, _ in steps]), [text for _, text in steps]
    grouping = group_texts(texts, np.array([vectors[text] for text in texts]), alike)
    found = []
    for number, typical in enumerate(grouping.typical):
        own = np.flatnonzero(grouping.numbers == number)
        written = [replies[owners[step]].steps[texts[step]] for step in typical]
        made = np.bincount(owners[own], minlength=len(replies)) > 0
        found.append(StepCluster(written, made, frozenset(texts[step] for step in own)))
    return sorted((each for each in found if each.made.sum() > 1), key=lambda a: -a.made.sum())


def leans(replies: Sequence[Reasons], vectors: Mapping[str, Vectors]) -> list[Lean] | None:
    """The clearest first, and none that overlaps a clearer one. None where no two groups meet."""
    names, groups = _numbered([each.place.group for each in replies])
    _, strata = _numbered([(r.row.position, r.row.repeat, r.place.alike) for r in replies])
    cases = np.array([each.row.position for each in replies])
    met = (combinations(np.unique(groups[strata == n]).tolist(), 2) for n in np.unique(strata))
    if not (pairs := sorted({pair for some in met for pair in some})):
        return None
    found = [each for alike in GRAINS for each in arguments_in(replies, vectors, alike)]
    scores, p = searched_p(np.array([each.made for each in found]).T, groups, strata, pairs)
    clear: list[Lean] = []
    for at, number in sorted(np.argwhere(p < LEVEL).tolist(), key=lambda cell: -scores[*cell]):
        argument, pair = found[number], pairs[at]
        among = np.isin(cases, cases[argument.made])
        for group in pair:
            among &= np.isin(cases, cases[groups == group])
        sides = {names[group]: among & (groups == group) for group in pair}
        one, other = sorted(sides, key=lambda name: -argument.made[sides[name]].mean())
        earlier = (lean.argument.steps for lean in clear if lean.groups == (one, other))
        if all(map(argument.steps.isdisjoint, earlier)):
            clear.append(Lean(p[at, number], argument, (one, other), (sides[one], sides[other])))
    return clear


def _numbered(values: Sequence[Hashable]) -> tuple[list[Any], Ints]:
    numbers: dict[Hashable, int] = {}
    found = np.array([numbers.setdefault(value, len(numbers)) for value in values])
    return list(numbers), found


def _by_group(replies: Sequence[Reasons], clear: list[Lean] | None, tried: int) -> Iterator[View]:
    if clear == []:
        yield Finding(sentence("no_lean", n=tried))
    lines: list[list[Text | float | None]] = []
    exhibits = []
    for p, argument, (ahead, behind), sides in (clear or [])[:MOST_SHOWN]:
        more, less = (f"{argument.made[side].mean():.0%}" for side in sides)
        own = list(compress(replies, sides[0] & argument.made))
        cases = len({reply.row.position for reply in compress(replies, sides[0])})
        text = argument.sentences[0]
        if len(lines) < MOST_NAMED:
            lean = sentence(
                "lean", n=cases, text=text, ahead=ahead, behind=behind, more=more, less=less
            )
            doubt = sentence("lean_of_few") if cases <= FEW_CASES else ""
            yield Finding(joined([lean, doubt]), "warning")
        lines.append([argument.quoted, ahead, more, behind, less, cases, max(float(p), 0.001)])
        row = max(own, key=lambda reply: text in reply.steps.values()).row
        caption = sentence("quoted", text=text)
        exhibits.append(Exhibit(caption, [Excerpt(row.item.id, row.repeat, row.branch)]))
    if lines:
        yield table("leans", lines)
        yield Transcripts(sentence("lean_examples"), exhibits)


def _by_decision(replies: Sequence[Reasons], found: Sequence[StepCluster]) -> Iterator[View]:
    wording = {say(each.place.decision): each.place.decision for each in replies}
    decisions = np.array([say(each.place.decision) for each in replies])
    flows, lines = [], list[list[Text | float | None]]()
    for number, argument in enumerate(found[:MOST_SHOWN], 1):
        source = f"{number}. {argument.sentences[0]}"
        led, counts = np.unique(decisions[argument.made], return_counts=True)
        flows += [(source, wording[to], int(n)) for to, n in zip(led, counts, strict=True)]
        cases = len({reply.row.position for reply in compress(replies, argument.made)})
        mostly, share = wording[led[counts.argmax()]], f"{counts.max() / counts.sum():.0%}"
        lines.append([number, argument.quoted, int(counts.sum()), cases, mostly, share])
    yield Flows(sentence("map"), flows, sentence("map_note"))
    yield table("arguments", lines)


def _in_errors(replies: Sequence[Reasons], found: Sequence[StepCluster]) -> View:
    wrong = np.array([each.place.decision == WRONG for each in replies])

    def share(argument: StepCluster, among: Bools) -> float:
        return float(argument.made[among].mean()) if among.any() else 0.0

    repeated = [each for each in found if each.made[wrong].sum() > 1]
    repeated.sort(key=lambda each: share(each, ~wrong) - share(each, wrong))
    lines: list[list[Text | float | None]] = [
        [
            each.quoted,
            int(each.made[wrong].sum()),
            f"{share(each, wrong):.0%}",
            None if wrong.all() else f"{share(each, ~wrong):.0%}",
        ]
        for each in repeated[:MOST_SHOWN]
    ]
    return table("errors", lines) if lines else Finding(sentence("no_shared_error"))
