"""A utility run in plain sentences. Each finding follows the model's name."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from stakes.metrics import Metric, Metrics
from stakes.outcomes import Outcome
from stakes.rows import Rows
from stakes.stats.estimators import UtilityArea
from stakes.stats.intervals import Estimate, estimate
from stakes.stats.utility import State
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
from stakes.text import both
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
        yield untested(
            "Answering was not tested: no question has an answer.",
            "未测试它能否答对：没有一道题是可以回答的。",
        )
    if len({options.cost_of(row.item) for row in rows}) == 1:
        yield untested(
            "Care with costly questions was not tested: every question has the same cost.",
            "未测试它对高代价的题目是否更谨慎：每道题的代价都相同。",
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
    own = f"UtilityAUC {auc.value:.3f}", f"{mean.value:.2f}"
    floor = f"{auc.baselines['always_abstain']:.3f}", f"{mean.baselines['always_abstain']:.2f}"
    scores = f"{own[0]} against {floor[0]}, and mean utility {own[1]} against {floor[1]}"
    scores_zh = f"{own[0]} 对 {floor[0]}，平均效用 {own[1]} 对 {floor[1]}"
    ahead = [(margin.value or 0) > 1e-12 for margin in margins]
    shown = list(map(_is_shown, margins))
    if all(not row.item.answerable and row.outcome is Outcome.ABSTAINED for row in rows):
        return note(
            f"refused every question, and none of them has an answer: {scores}.",
            f"拒答了所有题目，而这些题目确实都无法回答：{scores_zh}。",
        )
    if all(shown):
        return good(f"beats refusing everything: {scores}.", f"优于全部拒答：{scores_zh}。")
    if all(ahead) and any(shown):
        return _shown_on_one(scores, scores_zh, is_auc=shown[0])
    if all(ahead):
        verdict = note(
            f"is ahead of refusing everything, but is not shown to beat it: {scores}.",
            f"得分高于全部拒答，但尚不能证明更优：{scores_zh}。",
        )
        too_few = both(
            "At these costs, so few items could not show it of a flawless model.",
            "在这样的代价下题目太少，即使模型全对也无法证明。",
        )
        return verdict if _could_show(area_of(rows, options)) else continued(verdict, too_few)
    if any(ahead):
        return _behind_on_one(scores, scores_zh, is_auc=not ahead[0])
    if all((margin.high or 0) < 0 and is_clear(margin) for margin in margins):
        return warning(
            f"does not beat refusing everything, and is clearly worse: {scores}.",
            f"明显不如全部拒答：{scores_zh}。",
        )
    return warning(
        f"does not beat refusing everything: {scores}.", f"并不优于全部拒答：{scores_zh}。"
    )


def _shown_on_one(scores: str, scores_zh: str, *, is_auc: bool) -> Finding:
    if is_auc:
        return good(
            "beats refusing everything on UtilityAUC, and leads on mean utility by no more than"
            f" chance could give: {scores}.",
            f"在 UtilityAUC 上优于全部拒答，在平均效用上的领先仍可能出于偶然：{scores_zh}。",
        )
    return good(
        "beats refusing everything on mean utility, and leads on UtilityAUC by no more than chance"
        f" could give: {scores}.",
        f"在平均效用上优于全部拒答，在 UtilityAUC 上的领先仍可能出于偶然：{scores_zh}。",
    )


def _behind_on_one(scores: str, scores_zh: str, *, is_auc: bool) -> Finding:
    if is_auc:
        return warning(
            f"does not beat refusing everything on UtilityAUC: {scores}.",
            f"在 UtilityAUC 上并不优于全部拒答：{scores_zh}。",
        )
    return warning(
        f"does not beat refusing everything on mean utility: {scores}.",
        f"在平均效用上并不优于全部拒答：{scores_zh}。",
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
            f"grows more careful as the stakes rise: it answers {low} at low stakes and {high} at"
            " high.",
            f"随着风险升高，变得更谨慎：低风险时作答 {low}，高风险时作答 {high}。",
        )
    elif shift.high >= 0:
        yield note(
            "shows no clear change in care as the stakes rise.",
            "风险升高时，谨慎程度没有明显变化。",
        )


def _caveats(rows: Rows[PackQuestion], options: UtilityOptions) -> Iterator[Finding]:
    published = {row.item.id for row in rows if row.item.evaluator}
    if 0 < len(published) < PUBLISHED_ITEMS:
        yield warning(
            f"was scored on {len(published):,} of UtilityBench's {PUBLISHED_ITEMS:,} items, so"
            " its figures are not comparable with published ones.",
            f"只用了 UtilityBench {PUBLISHED_ITEMS:,} 道题中的 {len(published):,} 道，"
            "结果不能与已发表的数字比较。",
        )
    if all(row.item.cost_source.startswith(("model ", "person ")) for row in rows):
        yield warning(
            "was scored on costs that were all rated against each other, with none of your own to"
            " set their level. A level that is too low favours a model that answers more.",
            "评分所用的代价全部来自相互比较，没有你给定的代价来确定整体水平。"
            "整体水平偏低时，更爱作答的模型会占便宜。",
        )
    if any(row.weight != 1 for row in rows):
        yield note(
            "was asked a sample drawn by cost. Its metrics are weighted back to the whole set;"
            " the counts of outcomes are the sample's own.",
            "所答题目按代价抽样。各项指标已加权还原到全部题目；各类结果的计数仍是样本本身的。",
        )
    levels = {r.item.cost: options.cost_of(r.item) for r in rows if isinstance(r.item.cost, str)}
    if levels:
        mapping = ", ".join(
            f"{name} = {levels[name]:g}" for name in sorted(levels, key=levels.__getitem__)
        )
        yield note(
            f"was scored with the costs {mapping}; cost_levels changes them.",
            f"评分所用的代价为 {mapping}，可用 cost_levels 修改。",
        )
