"""Picking the cheapest candidate that is good enough, with no more calls than that takes."""

from collections.abc import Mapping, Sequence
from typing import Any

from stakes.api.arguments import AnyModel, File, at_least, listed
from stakes.api.runs import run
from stakes.plan.study import AnySuite
from stakes.results.recorded import Results
from stakes.store.decision import Goal
from stakes.store.gate_rules import GateRules, figure_named


def pick(
    suite: File | AnySuite | Sequence[File | AnySuite] = (),
    model: AnyModel | Sequence[AnyModel] = (),
    *,
    require: str | Sequence[str] = (),
    by: str | None = None,
    within: float | None = None,
    data: File | None = None,
    replies: File | Sequence[File] = (),
    label: str | Sequence[str] = (),
    judge: AnyModel | None = None,
    behaviour_judge: AnyModel | None = None,
    roles: Mapping[str, AnyModel] | None = None,
    out: File | None = None,
    repeats: int | None = None,
    limit: int | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    budget: float | None = None,
    batch: bool | None = None,
    cluster: str | None = None,
    dry_run: bool = False,
    fresh: bool = False,
    yes: bool = False,
    report: bool = True,
) -> Results:
    """Race models and conditions, and stop asking those that are out. See `Results.pick`.

    The pick is the cheapest that passes `require` and the study's gate, and is `within` so much of
    the best on the metric `by`. The other options are those of `run`.
    """
    options = {k: v for k, v in locals().items() if k not in ("require", "by", "within")}
    at_least(0, within=within)
    rules = GateRules(tuple(listed(require)))
    goal = Goal(rules, is_pick=True, by=figure_named(by).text if by else "", within=within)
    return run(early=goal, **options)
