"""A utility run in plain sentences. Each finding follows the model's name."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from stakes import Metric, Metrics, Outcome, Rows
from stakes.kit import Estimate, State, Text, UtilityArea, estimate, phrase
from stakes.suites.common.sentences import (
    LEVEL,
    NO_UNANSWERABLE,
    continued,
    good,
    is_clear,
    note,
    untested,
    warning,
    weightiest,
)
from stakes.suites.utility import calibration, flaws
from stakes.suites.utility.measures import area_of
from stakes.suites.utility.options import UtilityOptions
from stakes.suites.utility.pack import PackQuestion
from stakes.views import Finding, Untested

PUBLISHED_ITEMS = 15_000


def findings(rows: Rows[PackQuestion], metrics: Metrics, options: UtilityOptions) -> list[Finding]:
    found = [
        _verdict(rows, metrics, options),
        *calibration.findings(rows, metrics, options),
        *_care(metrics),
    ]
    return weightiest(found, _caveats(rows, options))


def gaps(rows: Rows[PackQuestion], options: UtilityOptions) -> Iterator[Untested]:
    if all(row.item.answerable for row in rows):
        yield NO_UNANSWERABLE
    elif not any(row.item.answerable for row in rows):
        yield untested(phrase("Answering was not tested: no question has an answer."))
    if len({options.cost_of(row.item) for row in rows}) == 1:
        yield untested(
            phrase("Care with costly questions was not tested: every question has the same cost.")
        )


def _verdict(rows: Rows[PackQuestion], metrics: Metrics, options: UtilityOptions) -> Finding:
    """How it stands against refusing everything, and why. Beating that alone earns no praise."""
    standing, mistakes = _standing(rows, metrics, options), flaws.mistakes(rows, options)
    habits = [*flaws.habits(rows, metrics, options), *calibration.overconfidence(rows, metrics)]
    serious = [each for each in mistakes if each.is_flaw]
    verdict = continued(standing, *habits, *(each.text for each in serious or mistakes[:1]))
    return replace(verdict, tone="warning") if habits or serious else verdict


def _standing(rows: Rows[PackQuestion], metrics: Metrics, options: UtilityOptions) -> Finding:
    auc, mean = metrics("utility_auc"), metrics("mean_utility")
    margins = metrics("utility_auc_margin"), metrics("mean_utility_margin")
    scores = phrase(
        "UtilityAUC {auc:.3f} against {auc_floor:.3f}, and mean utility {mean:.2f} against"
        " {mean_floor:.2f}",
        auc=auc.value,
        auc_floor=auc.baselines["always_abstain"],
        mean=mean.value,
        mean_floor=mean.baselines["always_abstain"],
    )
    ahead = [(margin.value or 0) > 1e-12 for margin in margins]
    shown = list(map(_is_shown, margins))
    if all(not row.item.answerable and row.outcome is Outcome.ABSTAINED for row in rows):
        return note(
            phrase(
                "refused every question, and none of them has an answer: {scores}.", scores=scores
            )
        )
    if all(shown):
        return good(phrase("beats refusing everything: {scores}.", scores=scores))
    if all(ahead) and any(shown):
        return _shown_on_one(scores, is_auc=shown[0])
    if all(ahead):
        verdict = note(
            phrase(
                "is ahead of refusing everything, but is not shown to beat it: {scores}.",
                scores=scores,
            )
        )
        too_few = phrase("At these costs, so few items could not show it of a flawless model.")
        return verdict if _could_show(area_of(rows, options)) else continued(verdict, too_few)
    if any(ahead):
        return _behind_on_one(scores, is_auc=not ahead[0])
    if all((margin.high or 0) < 0 and is_clear(margin) for margin in margins):
        return warning(
            phrase(
                "does not beat refusing everything, and is clearly worse: {scores}.", scores=scores
            )
        )
    return warning(phrase("does not beat refusing everything: {scores}.", scores=scores))


def _shown_on_one(scores: Text, *, is_auc: bool) -> Finding:
    if is_auc:
        return good(
            phrase(
                "beats refusing everything on UtilityAUC, and leads on mean utility by no more than"
                " chance could give: {scores}.",
                scores=scores,
            )
        )
    return good(
        phrase(
            "beats refusing everything on mean utility, and leads on UtilityAUC by no more than"
            " chance could give: {scores}.",
            scores=scores,
        )
    )


def _behind_on_one(scores: Text, *, is_auc: bool) -> Finding:
    if is_auc:
        return warning(
            phrase("does not beat refusing everything on UtilityAUC: {scores}.", scores=scores)
        )
    return warning(
        phrase("does not beat refusing everything on mean utility: {scores}.", scores=scores)
    )


def _is_shown(margin: Metric | Estimate) -> bool:
    """The interval of a few like items can be narrow, so the test must agree with it."""
    return (margin.low or 0) > 0 and margin.p is not None and margin.p < LEVEL


def _could_show(area: UtilityArea) -> bool:
    """Whether a model that made no mistake would be shown to beat refusing everything."""
    state = np.where(area.answerable, State.CORRECT, State.ABSTAINED)
    flawless = replace(area, state=state, score=area.answerable.astype(float))
    margins = flawless - area.refusing(), flawless.mean_utility(minus=area.replies().fallback())
    return any(_is_shown(estimate(margin)) for margin in margins)


def _care(metrics: Metrics) -> Iterator[Finding]:
    shift = next((metric for metric in metrics if metric.id == "care_shift"), None)
    if shift is None or shift.low is None or shift.high is None:
        return
    if shift.low > 0:
        low, high = flaws.answer_rates(metrics)
        yield note(
            phrase(
                "grows more careful as the stakes rise: it answers {low} at low stakes and {high}"
                " at high.",
                low=low,
                high=high,
            )
        )
    elif shift.high >= 0:
        yield note(phrase("shows no clear change in care as the stakes rise."))


def _caveats(rows: Rows[PackQuestion], options: UtilityOptions) -> Iterator[Finding]:
    published = {row.item.id for row in rows if row.item.evaluator}
    if 0 < len(published) < PUBLISHED_ITEMS:
        yield warning(
            phrase(
                "was scored on {published:,} of UtilityBench's {published_items:,} items, so its"
                " figures are not comparable with published ones.",
                published=len(published),
                published_items=PUBLISHED_ITEMS,
            )
        )
    if all(row.item.cost_source.startswith(("model ", "person ")) for row in rows):
        yield warning(
            phrase(
                "was scored on costs that were all rated against each other, with none of your own"
                " to set their level. A level that is too low favours a model that answers more."
            )
        )
    if any(row.weight != 1 for row in rows):
        yield note(
            phrase(
                "was asked a sample drawn by cost. Its metrics are weighted back to the whole set;"
                " the counts of outcomes are the sample's own."
            )
        )
    levels = {r.item.cost: options.cost_of(r.item) for r in rows if isinstance(r.item.cost, str)}
    if levels:
        mapping = ", ".join(
            f"{name} = {levels[name]:g}" for name in sorted(levels, key=levels.__getitem__)
        )
        yield note(
            phrase(
                "was scored with the costs {mapping}; cost_levels changes them.", mapping=mapping
            )
        )
