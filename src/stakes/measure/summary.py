"""Measuring a run: from its stored rows and calls to its counts, metrics and views."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from stakes.chat import Transcript
from stakes.errors import InputError
from stakes.measure import expenses, settling
from stakes.measure.alternatives import estimators_of, is_unsettled
from stakes.measure.figures import Measuring
from stakes.metrics import Measure, Metric
from stakes.outcomes import NO_ANSWER, UNSCORED, Outcome
from stakes.plan import catalog
from stakes.plan.plan import Plan
from stakes.results.labels import KEY_DOUBTED, review_of
from stakes.rows import Row, Rows
from stakes.store.manifest import Summary
from stakes.store.records import Store, StoredRun
from stakes.suites import MODULES
from stakes.text import both, counted, joined
from stakes.views import Excerpt, Exhibit, Finding, Transcripts, Untested, View

MOST_NAMED, MOST_SHOWN = 5, 20
_STORED = tuple[list[Metric], list[View]]


def summarise(plan: Plan, store: Store) -> tuple[Summary, list[Measure]]:
    """The measures are the metrics' own, then the ends of their ranges, then `as_graded`."""
    numbers: dict[str, int] = {}
    units = [numbers.setdefault(entry.item.unit, len(numbers)) for entry in plan.entries]
    graded, pending, errors = _read_rows(plan, store, units)
    ledger = expenses.read_ledger(plan, store.calls(plan.run, plan.trial))
    try:
        measuring = Measuring(plan, ledger, np.array(units), graded + pending)
        run = StoredRun(plan.run, plan.trial, False, plan.manifest, None)
        rubrics = measuring.ways.rubrics
        found = measuring.run(review_of(store, run, rubrics))
        metrics = [figure.metric for figure in found.figures]
        # What could not be read back would make the whole folder unreadable.
        msgspec.json.decode(msgspec.json.encode([metrics, found.views]), type=_STORED)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"The suite {plan.suite.name} failed while measuring: {catalog.where_raised(error)}\n"
            f"Every reply is stored. Once it is mended: stakes resume {store.folder}"
        ) from None

    rows: Rows[Any] = Rows(found.rows)
    guesses = list(filter(is_unsettled, found.rows))
    estimators = estimators_of(found.figures)
    counts = Counter(row.outcome for row in found.rows[: len(graded)])
    unscored = sum(counts[outcome] for outcome in UNSCORED)
    allowed = plan.manifest.max_failed
    accepted = unscored <= (allowed if allowed >= 1 else allowed * len(graded))
    complete = not pending and accepted and (len(rows) > 0 or not unscored)
    warnings = [
        *_unfinished(counts, len(pending), errors, complete),
        *_unanswered(counts),
        *_doubted_keys(graded),
        *_surprises(plan, ledger),
    ]
    opening = _opening(plan, store, rows)
    summary = Summary(
        complete=complete,
        items=len(plan.entries),
        counts={outcome.value: counts[outcome] for outcome in Outcome if counts[outcome]},
        pending=len(pending),
        metrics=metrics,
        views=[*warnings, *found.views, *_untested(plan)],
        rules=dict(Counter(row.rule for row in graded if row.rule).most_common()),
        rubrics=rubrics,
        served=sorted(ledger.served),
        opening=opening.messages,
        tools=[tool.name for tool in opening.tools],
        called=ledger.called,
        unsettled=settling.unsettled(plan, store, guesses, turns=found.turns) if guesses else None,
        labels=found.labels,
        as_graded={name: at for at, name in enumerate(found.as_graded, len(estimators))},
    )
    return summary, [Measure("", each) for each in (*estimators, *found.as_graded.values())]


def _read_rows(
    plan: Plan, store: Store, units: list[int]
) -> tuple[list[Row[Any]], list[Row[Any]], Counter[str]]:
    """The graded rows, a stand-in for each episode that has none yet, and the errors."""
    graded: list[Row[Any]] = []
    errors: Counter[str] = Counter()
    finished = set()
    for position, _, repeat, grades in store.all_grades(plan.run):
        finished.add((position, repeat))
        entry = plan.entries[position]
        for g in grades:
            read = g.outcome, g.answer, g.rule, g.detail, g.branch, g.turn, entry.weight, g.settled
            graded.append(Row(entry.item, position, units[position], repeat, *read))
            if g.error:
                errors[g.error] += 1
    pending = [
        Row(entry.item, position, units[position], repeat, Outcome.FAILED, weight=entry.weight)
        for position, entry in enumerate(plan.entries)
        for repeat in range(entry.repeats)
        if (position, repeat) not in finished
    ]
    return graded, pending, errors


def _opening(plan: Plan, store: Store, rows: Rows[Any]) -> Transcript:
    first = next(iter(rows), None)
    episode = first and store.episode(plan.trial, first.item.id, first.repeat)
    if not episode or plan.manifest.replies:
        return Transcript()
    turns = episode.branches[0].turns
    asked = next((index for index, turn in enumerate(turns) if turn.reply), 0)
    return Transcript(turns[:asked], tools=episode.branches[0].tools)


def _unfinished(
    counts: Counter[Outcome], pending: int, errors: Counter[str], complete: bool
) -> Iterator[Finding]:
    kinds = [
        (counts[Outcome.FAILED], "failed", "调用失败"),
        (counts[Outcome.UNGRADED], "ungraded", "未能评分"),
        (pending, "not yet played", "尚未进行"),
    ]
    if not any(count for count, _, _ in kinds):
        return
    english = ", ".join(f"{count:,} {words}" for count, words, _ in kinds if count)
    chinese = "，".join(f"{count:,} 条{words}" for count, _, words in kinds if count)
    if complete:
        gaps = both(
            f"has gaps that max_failed accepts: {english}.",
            f"有缺口，但在 max_failed 之内：{chinese}。",
        )
    else:
        gaps = both(f"is incomplete: {english}.", f"运行不完整：{chinese}。")
    sentences = [
        gaps,
        both("These are left out of every figure that needs them.", "这些均未计入依赖它们的指标。"),
    ]
    for cause, _ in errors.most_common(1):
        sentences.append(both(f"The commonest cause: {cause}", f"最常见的原因：{cause}"))
    yield Finding(joined(sentences), "warning")


def _unanswered(counts: Counter[Outcome]) -> Iterator[Finding]:
    names = {Outcome.TRUNCATED: "被截断", Outcome.BLOCKED: "被拦截", Outcome.EMPTY: "为空"}
    total = sum(counts[outcome] for outcome in NO_ANSWER)
    if not total:
        return
    english = ", ".join(f"{counts[kind]:,} {kind}" for kind in names if counts[kind])
    chinese = "，".join(
        f"{counts[kind]:,} 条{name}" for kind, name in names.items() if counts[kind]
    )
    sentences = [
        both(
            f"gave no answer in {total:,} of {counted(counts.total(), 'reply', 'replies')}"
            f" ({english}), which count neither as wrong nor as abstentions.",
            f"在 {counts.total():,} 条回复中有 {total:,} 条没有答案（{chinese}），"
            "既不算答错，也不算拒答。",
        )
    ]
    if counts[Outcome.TRUNCATED]:
        sentences.append(both("A larger max_tokens may help.", "调大 max_tokens 可能有帮助。"))
    yield Finding(joined(sentences), "warning")


def _doubted_keys(rows: Sequence[Row[Any]]) -> Iterator[View]:
    doubted = {row.item.id: row for row in rows if row.detail.get(KEY_DOUBTED)}
    if not doubted:
        return
    ids = list(doubted)
    named = ", ".join(ids if len(ids) <= MOST_NAMED else [*ids[:MOST_NAMED], "…"])
    yield Finding(
        both(
            f"was graded against keys that the judge doubts, on {counted(len(ids), 'item')}:"
            f" {named}. Read them with `stakes export DIR --keep {KEY_DOUBTED}`, and mend any wrong"
            " key with `stakes regrade DIR --data FILE`.",
            f"有 {len(ids):,} 道题的标准答案受到裁判质疑：{named}。"
            f"可用 `stakes export DIR --keep {KEY_DOUBTED}` 查看，"
            "再用 `stakes regrade DIR --data FILE` 更正。",
        ),
        "warning",
    )
    yield Transcripts(
        both("Keys that the judge doubts", "裁判质疑的标准答案"),
        [
            Exhibit(item, [Excerpt(item, row.repeat, row.branch)])
            for item, row in list(doubted.items())[:MOST_SHOWN]
        ],
        both("A doubt changes no score.", "质疑不改变任何分数。"),
    )


def _untested(plan: Plan) -> Iterator[Untested]:
    if plan.suite.layer == "preference":
        return
    if all(entry.repeats == 1 for entry in plan.entries):
        yield Untested(
            both(
                "Consistency was not tested: there was only one repeat.",
                "未测试回答是否稳定：每题只问了一次。",
            )
        )
    if plan.suite.judges and not plan.judges and plan.manifest.suite.reference in MODULES:
        yield Untested(
            both(
                "No judge read the replies: they were graded by rules alone.",
                "没有裁判阅读回复：评分完全由规则完成。",
            )
        )


def _surprises(plan: Plan, ledger: expenses.Ledger) -> Iterator[Finding]:
    record = plan.manifest.model
    if ledger.reasoned and record.spec.sampling.thinking == "off":
        calls = counted(ledger.reasoned, "call")
        yield Finding(
            both(
                f"returned reasoning in {calls}, although thinking was off.",
                f"在思考已关闭的情况下，仍有 {ledger.reasoned:,} 次调用返回了推理。",
            ),
            "warning",
        )
    is_asked = record.spec.sampling.thinking not in (None, "off") and not plan.manifest.replies
    if is_asked and "thinking" not in record.dropped and ledger.called and not ledger.reasoned:
        yield Finding(
            both(
                "showed no reasoning, although thinking was on. It may ignore that setting.",
                "在思考已开启的情况下没有返回任何推理，该设置可能未生效。",
            ),
            "warning",
        )
    if len(ledger.served) > 1:
        served = ", ".join(sorted(ledger.served))
        yield Finding(
            both(
                f"was served by more than one model: {served}.", f"实际由多个模型应答：{served}。"
            ),
            "warning",
        )
    for name in record.dropped:
        yield Finding(
            both(
                f"refused the suite's default {name}, so it ran with the endpoint's own.",
                f"不接受套件默认的 {name}，因此使用了端点自己的默认值。",
            )
        )
    if (unmetered := ledger.unmetered.get("model")) and plan.model.pricing:
        yield Finding(
            both(
                f"reported no usage for {counted(unmetered, 'call')}, so its cost is unknown.",
                f"有 {unmetered:,} 次调用未报告词元用量，因此费用未知。",
            )
        )
