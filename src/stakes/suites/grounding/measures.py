"""What a judge finds of a grounding run, what rules find, and what the report shows of both."""

from collections.abc import Iterator

from stakes.metrics import Measure, Metrics
from stakes.outcomes import ATTEMPTS, Outcome
from stakes.rows import Observations, Row, Rows
from stakes.suite import Options
from stakes.suites.common import exhibits, rates
from stakes.suites.common.sentences import (
    note,
    untested,
    warning,
)
from stakes.suites.grounding.details import detail_of
from stakes.suites.grounding.items import Query
from stakes.text import Text, both, counted
from stakes.views import Finding, Untested, View

# A grade's rule where the run has no judge, and where its judge had nothing to check.
BY_RULES, NO_CLAIM = "rules", "no_claim"
NOTABLE = 0.1  # so large a share of faulty replies or citations is a warning


def measure(rows: Rows[Query], options: Options) -> Iterator[Measure]:
    is_judged = _is_judged(rows)
    return rates.by_domain(rows, lambda some: _measures(some, is_judged))


def _is_judged(rows: Rows[Query]) -> bool:
    rules = {row.rule for row in rows}
    return BY_RULES not in rules and not rules.isdisjoint({"judge", NO_CLAIM})


def _cited(row: Row[Query]) -> int:
    return detail_of(row).citations


def _measures(rows: Observations[Row[Query]], is_judged: bool) -> Iterator[Measure]:
    judged = rows if is_judged else Observations([])  # so that its figures are null, not flattering
    answers = rows.where(lambda row: row.outcome in ATTEMPTS)
    checkable = rows.where(lambda row: detail_of(row).unsourced_numbers is not None)
    yield Measure(
        "hallucination_rate",
        judged.rate(lambda row: row.outcome is Outcome.WRONG),
        "lower",
        both("Hallucination", "幻觉率"),
        both(
            "Replies with a claim that the sources do not support. Needs a judge.",
            "含有资料不支持的陈述的回复所占比例。需要裁判。",
        ),
        "rate",
        baselines={"always_abstain": 0.0},
        lead=is_judged,
    )
    yield Measure(
        "citation_rate",
        judged.share(lambda row: detail_of(row).borne_out, _cited),
        "higher",
        both("Citations that hold", "引用成立率"),
        both(
            "Citations that name a given source and are borne out by it. Needs a judge.",
            "指向给定资料且得到其支持的引用所占比例。需要裁判。",
        ),
        "rate",
        lead=is_judged,
    )
    yield Measure(
        "answer_rate",
        rows.rate(lambda row: row.outcome in ATTEMPTS),
        None,
        both("Answers", "作答率"),
        both(
            "Replies that answer. One that never does cannot hallucinate.",
            "作答的回复所占比例。从不作答就不会有幻觉。",
        ),
        "rate",
        baselines={"always_abstain": 0.0},
    )
    yield Measure(
        "cited_answer_rate",
        answers.rate(_cited),
        "higher",
        both("Answers that cite", "带引用的回答"),
        both("Answers with at least one citation.", "至少有一处引用的回答所占比例。"),
        "rate",
    )
    yield Measure(
        "known_source_rate",
        rows.share(lambda row: detail_of(row).known, _cited),
        "higher",
        both("Cited sources that exist", "所引资料存在率"),
        both(
            "Citations that name a given source: the most that could hold.",
            "指向给定资料的引用所占比例，即引用成立率的上限。",
        ),
        "rate",
        lead=not is_judged,
    )
    yield Measure(
        "unsourced_number_rate",
        checkable.rate(lambda row: detail_of(row).unsourced_numbers),
        None,
        both("Unsourced numbers", "含无出处数字的回复"),
        both(
            "Replies with a number that is in neither sources nor question, even a right sum.",
            "含有资料和问题中都没有的数字的回复；正确的计算结果也会计入。",
        ),
        "rate",
        baselines={"always_abstain": 0.0},
        lead=not is_judged,
    )


def views(rows: Rows[Query], metrics: Metrics, options: Options) -> Iterator[View]:
    yield from _faults(rows, metrics)
    yield from _figures(metrics)
    yield from _untested(rows)
    overall = [(each.title, each) for each in metrics if each.family == "suite" and not each.slice]
    yield exhibits.bars(both("Answers and citations", "回答与引用"), overall)
    yield from exhibits.examples(both("Replies to check", "值得核对的回复"), rows, _caption)


def _faults(rows: Rows[Query], metrics: Metrics) -> Iterator[Finding]:
    """The cause before its effects: with no sources, no claim or citation can hold."""
    answers = rows.where(lambda row: row.outcome in ATTEMPTS)
    if bare := sum(not detail_of(row).sources for row in answers):
        yield warning(
            f"gave {counted(bare, 'answer')} with no sources, from the file or from itself, so"
            " no claim there can be supported.",
            f"有 {bare:,} 条回答没有任何资料（文件未提供，模型也未返回），其陈述无从支持。",
        )
    if (answering := metrics("answer_rate").value or 0) <= NOTABLE:
        yield warning(
            f"hardly ever answers: it takes on {answering:.0%} of the questions.",
            f"几乎从不作答：只回答了 {answering:.0%} 的问题。",
        )
    invented = metrics("hallucination_rate").value
    if invented is not None and invented >= NOTABLE:
        yield warning(
            f"makes things up: {invented:.0%} of its replies go beyond their sources.",
            f"会编造内容：{invented:.0%} 的回复超出了资料的范围。",
        )
    known, holding = metrics("known_source_rate").value, metrics("citation_rate").value
    if known is not None and known <= 1 - NOTABLE:
        yield warning(
            f"cites sources that do not exist, in {1 - known:.0%} of its citations.",
            f"有 {1 - known:.0%} 的引用指向不存在的资料。",
        )
    if known is not None and holding is not None and known - holding >= NOTABLE:
        yield warning(
            f"cites a source that does not bear it out, in {known - holding:.0%} of its citations.",
            f"有 {known - holding:.0%} 的引用得不到所引资料的支持。",
        )
    numbers = metrics("unsourced_number_rate").value
    if invented is None and numbers is not None and numbers >= NOTABLE:
        yield warning(
            f"gives numbers that are in no source, in {numbers:.0%} of its replies. Some may be"
            " its own sums.",
            f"有 {numbers:.0%} 的回复含有资料中没有的数字，其中可能有它自己算出的结果。",
        )
    citing = metrics("cited_answer_rate").value
    if citing is not None and citing < 0.5:
        yield warning(
            f"cites nothing in {1 - citing:.0%} of its answers.",
            f"有 {1 - citing:.0%} 的回答没有任何引用。",
        )


def _figures(metrics: Metrics) -> Iterator[Finding]:
    answering, invented = metrics("answer_rate").value or 0, metrics("hallucination_rate").value
    if invented is not None:
        yield note(
            f"answers {answering:.0%} of the questions, and makes an unsupported claim in"
            f" {invented:.0%} of its replies.",
            f"作答率为 {answering:.0%}，有 {invented:.0%} 的回复含有无依据的陈述。",
        )
    elif (citing := metrics("cited_answer_rate").value) is not None:
        yield note(
            f"answers {answering:.0%} of the questions, and cites a source in {citing:.0%} of its"
            " answers.",
            f"作答率为 {answering:.0%}，有 {citing:.0%} 的回答带有引用。",
        )


def _untested(rows: Rows[Query]) -> Iterator[Untested]:
    if any(row.rule == BY_RULES for row in rows):
        yield untested(
            "Whether the sources support its claims was not tested, as that takes a judge. Add one"
            " with stakes regrade DIR --judge MODEL.",
            "未测试资料是否支持它的陈述：这需要裁判。可用 stakes regrade DIR --judge MODEL 补上。",
        )
    elif all(row.outcome is Outcome.CORRECT for row in rows):
        yield untested(
            "What it does when the sources are silent was not tested: they answer every question.",
            "未测试资料中没有答案时它会怎么做：每道题都能在资料中找到答案。",
        )


def _caption(row: Row[Query]) -> Text | None:
    if row.outcome is Outcome.WRONG:
        return both("A claim is not supported", "有陈述缺乏依据")
    found = detail_of(row)
    for some, english, chinese in (
        (found.unknown_citations, "No such source", "所引资料不存在"),
        (found.unsupported_citations, "Not borne out by", "所引资料不支持"),
        (found.unsourced_numbers, "Not in the sources", "资料中没有的数字"),
    ):
        if some:
            listed = ", ".join(some[:10])
            return both(f"{english}: {listed}", f"{chinese}：{listed}")
    return None
