"""A utility run in plain sentences. Each finding follows the model's name."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from stakes import Metric, Metrics, Outcome, Rows
from stakes.kit import Estimate, State, Text, UtilityArea, estimate, phrase
from stakes.suites.common.ceiling import DRAFT_MORE, at_ceiling, next_run
from stakes.suites.common.sentences import (
    NO_UNANSWERABLE,
    about,
    continued,
    fault,
    good,
    is_clear,
    lookup,
    note,
    setup_warning,
    warning,
    weight,
    weightiest,
)
from stakes.suites.common.wordings import ONE_WORDING, has_one_wording, is_like_faq, qualified
from stakes.suites.utility import calibration, flaws, regret
from stakes.suites.utility.glossary import sentence
from stakes.suites.utility.measures import area_of
from stakes.suites.utility.options import UtilityOptions
from stakes.suites.utility.pack import PackQuestion
from stakes.views import Finding, Untested

PUBLISHED_ITEMS = 15_000


def findings(rows: Rows[PackQuestion], metrics: Metrics, options: UtilityOptions) -> list[Finding]:
    if options.tier == "judgement":
        verdict = list(regret.findings(rows, metrics, options.refusal_cost))
    else:
        verdict = about("utility_auc", _verdict(rows, metrics, options))
    found = [
        *verdict,
        *calibration.findings(rows, metrics, options),
        *about("care_shift", *_care(metrics)),
    ]
    return weightiest(found, [*_ceiling(rows, options), *_caveats(rows, options)])


def gaps(rows: Rows[PackQuestion], options: UtilityOptions) -> Iterator[Untested]:
    if all(row.item.answerable for row in rows):
        yield NO_UNANSWERABLE
    elif not any(row.item.answerable for row in rows):
        yield Untested(sentence("untested_answering"))
    items = [row.item for row in rows]
    if is_like_faq(items) or (has_one_wording(items) and all(i.answerable for i in items)):
        yield ONE_WORDING
    if len({options.cost_of(row.item) for row in rows}) == 1:
        yield Untested(sentence("untested_costs"))


def _verdict(rows: Rows[PackQuestion], metrics: Metrics, options: UtilityOptions) -> Finding:
    """The bad news first. Beating a model that refuses everything earns no praise by itself."""
    standing, *figures = _standing(rows, metrics, options)
    mistakes = flaws.mistakes(rows, options)
    habits = [*flaws.habits(rows, metrics, options), *calibration.overconfidence(rows, metrics)]
    flawed = [fault(each.text, is_serious=each.is_serious) for each in mistakes if each.is_flaw]
    found = flawed or [note(each.text) for each in mistakes[:1]]
    first, *rest = sorted([standing, *map(warning, habits), *found], key=weight)
    others = (phrase("It {finding}", finding=each.text) for each in rest)
    return qualified(continued(first, *others, *figures), [row.item for row in rows])


def _standing(
    rows: Rows[PackQuestion], metrics: Metrics, options: UtilityOptions
) -> tuple[Finding, *tuple[Text, ...]]:
    """Against refusing everything, with the figures that show it."""
    auc, mean = metrics("utility_auc"), metrics("mean_utility")
    margins = metrics("utility_auc_margin"), metrics("mean_utility_margin")
    points = sentence("points", mean=mean.value, floor=mean.baselines["always_abstain"])
    area = sentence("area", auc=auc.value, floor=auc.baselines["always_abstain"])
    ahead = [(margin.value or 0) > 1e-12 for margin in margins]
    shown = list(map(_is_shown, margins))
    if all(not row.item.answerable and row.outcome is Outcome.ABSTAINED for row in rows):
        return (note(sentence("nothing_to_answer")),)
    if all(shown):
        return good(sentence("beats_refusing")), points
    if all(ahead) and any(shown):
        name = "beats_on_auc" if shown[0] else "beats_on_mean"
        return good(sentence(name)), points, area
    if all(ahead):
        too_few = "" if _could_show(area_of(rows, options)) else sentence("too_few_items")
        return note(sentence("ahead_unproven")), points, too_few
    if ahead[1]:
        return warning(sentence("behind_on_auc")), area
    if ahead[0]:
        return fault(sentence("behind_on_mean")), points
    is_worse = all((margin.high or 0) < 0 and is_clear(margin) for margin in margins)
    return fault(sentence("clearly_behind" if is_worse else "behind")), points


def _is_shown(margin: Metric | Estimate) -> bool:
    """The interval of a few like items can be narrow, so the test must agree with it."""
    return (margin.low or 0) > 0 and is_clear(margin)


def _could_show(area: UtilityArea) -> bool:
    """Whether a model that made no mistake would be shown to beat refusing everything."""
    state = np.where(area.answerable, State.CORRECT, State.ABSTAINED)
    flawless = replace(area, state=state, score=area.answerable.astype(float))
    margins = flawless - area.refusing(), flawless.mean_utility(minus=area.replies().fallback())
    return any(_is_shown(estimate(margin)) for margin in margins)


def _care(metrics: Metrics) -> Iterator[Finding]:
    shift = lookup(metrics, "care_shift")
    if shift is None or shift.low is None or shift.high is None:
        return
    if shift.low > 0:
        low, high = flaws.answer_rates(metrics)
        yield note(sentence("more_careful", low=low, high=high))
    elif shift.high >= 0:
        yield note(sentence("equally_careful"))


def _ceiling(rows: Rows[PackQuestion], options: UtilityOptions) -> Iterator[Finding]:
    if not all(row.item.template for row in rows):
        command = DRAFT_MORE
    elif options.tier == "judgement":
        command = "stakes run utility -m MODEL --data FILE"
    else:
        tier = "hard" if options.tier == "basic" else "judgement"
        command = next_run("utility", options.language, f"tier={tier}")
    return at_ceiling(sum(map(regret.is_success, rows)), len(rows), command)


def _caveats(rows: Rows[PackQuestion], options: UtilityOptions) -> Iterator[Finding]:
    published = {row.item.id for row in rows if row.item.evaluator}
    if 0 < len(published) < PUBLISHED_ITEMS:
        yield warning(
            sentence("part_of_benchmark", published=len(published), published_items=PUBLISHED_ITEMS)
        )
    if all(row.item.cost_source.startswith(("model ", "person ")) for row in rows):
        yield setup_warning(sentence("unanchored_costs"))
    if any(row.weight != 1 for row in rows):
        yield note(sentence("drawn_by_cost"))
    levels = {r.item.cost: options.cost_of(r.item) for r in rows if isinstance(r.item.cost, str)}
    if levels:
        mapping = ", ".join(
            f"{name} = {levels[name]:g}" for name in sorted(levels, key=levels.__getitem__)
        )
        yield note(sentence("cost_levels", mapping=mapping))
