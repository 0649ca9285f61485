"""The findings of several runs, in the order in which a reader should meet them."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stakes.comparison.differences import ALPHA, Change
from stakes.comparison.ranking import Effect, Standing
from stakes.outcomes import NO_ANSWER, UNSCORED
from stakes.report.figures import figure
from stakes.report.lineup import Section
from stakes.store.manifest import Summary
from stakes.text import Text, all_of, joined, listed, phrase, plural, say
from stakes.views import Finding

TONES: dict[str, Text] = {
    "warning": phrase("Warning"),
    "ranking": phrase("Ranking"),
    "effect": phrase("Effect"),
    "good": phrase("Good"),
    "note": phrase("Note"),
}
FIRST_SCREEN, FIRST_WARNINGS = 9, 4
NOTABLE_GAP = 0.01  # of a run's replies


class RunRemark(NamedTuple):
    """One sentence about one run, or about several of which the very same is true."""

    section: Section
    names: list[str]
    text: Text
    tone: str
    order: int  # among its run's findings, of which the weightiest come first

    def subject(self, language: str = "en") -> str:
        names = all_of(self.names)
        if len(self.names) > 1:
            names = phrase("Each of {names}", names=names)
        return say(names, language)

    def sentence(self, language: str = "en") -> str:
        return f"{self.subject(language)} {say(self.text, language)}"


def of_runs(section: Section) -> list[RunRemark]:
    """What each run says of itself."""
    found: dict[str, RunRemark] = {}
    for name, run in section.runs.items():
        own = (view for view in run.summary.views if isinstance(view, Finding))
        for order, view in enumerate(own, start=not _has_gaps(run.summary)):  # they come first
            new = RunRemark(section, [], view.text, view.tone, order)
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


def headlines(
    sections: Sequence[Section], most: int = FIRST_SCREEN
) -> tuple[list[RunRemark], list[RunRemark]]:
    """Those for the first screen, and the rest. Warnings lead, but leave room for the answer."""
    turns = [
        turn
        for section in sections
        for _, alike in itertools.groupby(of_section(section), key=lambda remark: remark.tone)
        for turn in enumerate(alike)
    ]
    # Runs with gaps come first. Then the suites take turns, so that none fills the screen.
    turns.sort(key=lambda turn: (list(TONES).index(turn[1].tone), turn[1].order > 0, turn[0]))
    every = [remark for _, remark in turns]
    warnings = [remark for remark in every if remark.tone == "warning"]
    others = [remark for remark in every if remark.tone != "warning"]
    answers = sum(remark.tone in ("ranking", "effect") for remark in others)
    room = max(FIRST_WARNINGS, most - answers)
    first = [*warnings[:room], *others][:most]
    return first, [remark for remark in every if not any(remark is shown for shown in first)]


def _ranking(standing: Standing) -> Iterator[Text]:
    margins = standing.margins
    title, value = standing.metric.title, figure(standing.metric.value, standing.metric.style)
    behind = [name for name, margin in margins.items() if margin.verdict == "better"]
    ahead = [name for name, margin in margins.items() if margin.verdict == "worse"]
    level = [name for name in margins if name not in behind + ahead]
    if any(round(margin.value or 0, 12) == 0 for margin in margins.values()):
        yield phrase("shares the best estimate on “{title}” ({value}).", title=title, value=value)
    elif behind:
        yield phrase("does best on “{title}” ({value}).", title=title, value=value)
    else:
        yield phrase("has the best estimate on “{title}” ({value}).", title=title, value=value)
    if behind:
        yield phrase("It is clearly ahead of {names}.", names=all_of(behind))
    if ahead:
        yield phrase(
            "Yet on the items that they share, it is clearly behind {names}.", names=all_of(ahead)
        )
    if vague := [name for name, margin in margins.items() if margin.size_is_unclear]:
        yield phrase(
            "Against {names}, the direction is clear, but the size is not.", names=all_of(vague)
        )
    if level:
        yield from _too_close(standing, level)
    holds = [margin.order_holds for margin in margins.values() if margin.order_holds is not None]
    if holds and min(holds) < 1 - ALPHA:
        yield phrase(
            "The order depends on the costs: within their doubt, it holds {share:.0%} of the time.",
            share=min(holds),
        )
    yield next((margin.caveat for margin in margins.values() if margin.caveat), "")
    if standing.differing:
        yield phrase("These runs also differ in {names}.", names=all_of(standing.differing))
    if standing.graders_differ:
        yield phrase(
            "They were graded by different versions of Stakes: use `stakes regrade` on the older."
        )
    if standing.unmatched:
        yield phrase(
            "It has no fair sample in common with {names}.", names=listed(standing.unmatched)
        )


def _too_close(standing: Standing, level: Sequence[str]) -> Iterator[Text]:
    yield plural(
        "{names} are too close to call on one question.",
        "{names} are too close to call on these {n:,} questions.",
        min(standing.items[name] for name in level),
        names=all_of([standing.leader, *level]),
    )
    needed = [standing.margins[name].more_items or 0 for name in level]
    if all(needed):
        # `stakes compare` allows for its many figures, and so gives another number.
        yield phrase(
            "About {count:,} more items would tell, on this figure alone.", count=max(needed)
        )


def _effect(effect: Effect) -> Iterator[Text]:
    told = [change for change in effect.changes if change.verdict != "cannot tell"]
    before, after = effect.before, effect.after
    if told:
        yield phrase("changes with {after} rather than {before}.", after=after, before=before)
    else:
        yield phrase(
            "shows no clear change in any leading figure with {after} rather than {before}.",
            after=after,
            before=before,
        )
    for change in told:
        yield from _moved(change)


def _moved(change: Change) -> Iterator[Text]:
    title, was, now = change.title, figure(change.a, change.style), figure(change.b, change.style)
    yield {
        "better": phrase("“{title}” is better: {was} to {now}.", title=title, was=was, now=now),
        "worse": phrase("“{title}” is worse: {was} to {now}.", title=title, was=was, now=now),
        "higher": phrase("“{title}” is higher: {was} to {now}.", title=title, was=was, now=now),
        "lower": phrase("“{title}” is lower: {was} to {now}.", title=title, was=was, now=now),
    }[change.verdict]
    if change.size_is_unclear:
        yield phrase("The direction is clear, but the size is not.")
    if change.moves_with_noise:
        yield phrase("Its noise floor moved as far.")
    yield change.caveat
