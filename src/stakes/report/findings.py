"""The findings of several runs, in the order in which a reader should meet them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stakes.comparison.differences import Change
from stakes.comparison.ranking import Effect, Standing
from stakes.outcomes import NO_ANSWER, UNSCORED
from stakes.report import doubts
from stakes.report.figures import figure
from stakes.report.lineup import Section
from stakes.report.vocabulary import labels, sentence
from stakes.store.manifest import Summary
from stakes.text import Text, all_of, joined, listed, phrase, say
from stakes.views import Finding

TONES = labels("tones")
BAD = ("serious", "warning")
NOTABLE_GAP = 0.01  # of a run's replies


class RunRemark(NamedTuple):
    """One sentence about one run, or about several of which the very same is true."""

    section: Section
    names: list[str]
    text: Text
    tone: str
    order: int  # among its run's findings, of which the weightiest come first

    @property
    def subject(self) -> Text:
        names = all_of(self.names)
        return phrase("Each of {names}", names=names) if len(self.names) > 1 else names

    @property
    def sentence(self) -> Text:
        return phrase("{name} {finding}", name=self.subject, finding=self.text)


def of_runs(section: Section) -> list[RunRemark]:
    """What each run says of itself."""
    found: dict[str, RunRemark] = {}
    for name, run in section.runs.items():
        own = (view for view in run.summary.views if isinstance(view, Finding))
        for order, view in enumerate(own, start=not _has_gaps(run.summary)):  # they come first
            new = RunRemark(section, [], view.text, "serious" if view.serious else view.tone, order)
            found.setdefault(say(view.text), new).names.append(name)
    return sorted(found.values(), key=lambda remark: remark.order)


def _has_gaps(summary: Summary) -> bool:
    lost = sum(summary.counts.get(outcome, 0) for outcome in (*NO_ANSWER, *UNSCORED))
    return not summary.complete or lost > NOTABLE_GAP * sum(summary.counts.values())


def of_section(section: Section) -> list[RunRemark]:
    """With what the runs say of each other. Warnings first."""
    remarks = of_runs(section)
    remarks += [
        RunRemark(section, [s.leader], joined(_ranking(s)), "ranking", 1) for s in section.standings
    ]
    remarks += [
        RunRemark(section, [e.model], joined(_effect(e)), "effect", 1) for e in section.effects
    ]
    return sorted(remarks, key=lambda remark: (list(TONES).index(remark.tone), remark.order))


def _order(standing: Standing) -> Iterator[Text]:
    margins = standing.margins
    title, value = standing.metric.title, figure(standing.metric.value, standing.metric.style)
    behind, ahead, level = (
        [name for name, margin in margins.items() if margin.verdict == verdict]
        for verdict in ("better", "worse", "cannot tell")
    )
    if any(round(margin.value or 0, 12) == 0 for margin in margins.values()):
        yield sentence("shares_best", title=title, value=value)
    elif behind:
        yield sentence("does_best", title=title, value=value)
    else:
        yield sentence("best_estimate", title=title, value=value)
    if sure := [name for name in behind if not margins[name].could_turn]:
        yield sentence("ahead", names=all_of(sure))
    if unsure := [name for name in behind if name not in sure]:
        yield sentence("ahead_as_graded", names=all_of(unsure))
    if noisy := [name for name in margins if name not in behind + ahead + level]:
        yield sentence("ahead_by_noise", names=all_of(noisy))
    if ahead:
        yield sentence("behind_on_shared", names=all_of(ahead))
    if vague := [name for name, margin in margins.items() if margin.size_is_unclear]:
        yield sentence("lead_size_unclear", names=all_of(vague))
    if level:
        yield from _too_close(standing, level)


def _ranking(standing: Standing) -> Iterator[Text]:
    """The order, and all that it must be read with."""
    margins = standing.margins
    yield from _order(standing)
    yield from doubts.of_costs(margins.values())
    yield next((margin.caveat for margin in margins.values() if margin.caveat), "")
    if standing.differing:
        yield phrase("These runs also differ in {names}.", names=all_of(standing.differing))
    if standing.graders_differ:
        yield sentence("other_graders")
    if standing.unmatched:
        yield sentence("no_fair_sample", names=listed(standing.unmatched))


def _too_close(standing: Standing, level: Sequence[str]) -> Iterator[Text]:
    margins = [standing.margins[name] for name in level]
    shared = min(standing.items[name] for name in level)
    yield sentence("too_close", n=shared, names=all_of([standing.leader, *level]))
    if (n := min(margin.n for margin in margins)) < shared:
        yield sentence("few_cases", n=n)
    if any(margin.could_turn for margin in margins):
        yield phrase("Settling the unsettled replies could decide it.")
    elif all(needed := [margin.more_items or 0 for margin in margins]):
        # `stakes compare` allows for its many figures, and so gives another number.
        yield sentence("more_items", count=max(needed))


def _effect(effect: Effect) -> Iterator[Text]:
    told = [change for change in effect.changes if change.verdict != "cannot tell"]
    before, after = effect.before, effect.after
    if told:
        yield sentence("effect", after=after, before=before)
    else:
        yield sentence("no_effect", after=after, before=before)
    for change in told:
        yield from _moved(change)


def _moved(change: Change) -> Iterator[Text]:
    was, now = figure(change.a, change.style), figure(change.b, change.style)
    verdict = doubts.VERDICTS[change.verdict]
    yield sentence("moved", title=change.title, verdict=verdict, was=was, now=now)
    if change.size_is_unclear:
        yield doubts.SIZE_UNCLEAR
    if change.moves_with_noise:
        yield phrase("Its answers also became more or less random, which may be the cause.")
    yield change.caveat
