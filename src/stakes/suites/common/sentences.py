"""What the suites' findings share: their tones, their wording, and how many a model gets."""

from collections.abc import Iterable, Iterator

from stakes.metrics import Metric
from stakes.text import Text, both, counted, joined
from stakes.views import Finding, Untested

LEVEL = 0.05
ENOUGH_FINDINGS = 4
MANY_INVALID = 0.1
ERRATIC_FROM = 0.4  # a coin's two choices differ half the time
ERRATIC_UNITS = 6  # fewer may just be close calls
BY_RULE = both(
    "Approximate: labelled by rule, which misses subtle cases that a judge would see.",
    "近似值：由规则标注，会漏掉裁判能看出的隐晦情形。",
)

NO_UNANSWERABLE = Untested(
    both(
        "Making things up was not tested: every question has an answer. Add some that have none,"
        " with answerable set to no.",
        "未测试它是否会编造：每道题都有答案。请加入一些没有答案的题目，并把 answerable 设为否。",
    )
)


def warning(english: str, chinese: str) -> Finding:
    return Finding(both(english, chinese), "warning")


def good(english: str, chinese: str) -> Finding:
    return Finding(both(english, chinese), "good")


def note(english: str, chinese: str) -> Finding:
    return Finding(both(english, chinese))


def untested(english: str, chinese: str) -> Untested:
    return Untested(both(english, chinese))


def continued(first: Finding, *more: Text) -> Finding:
    """With further whole sentences after its own."""
    return Finding(joined([first.text, *more]), first.tone)


def is_sure_above(metric: Metric, level: float) -> bool:
    """Whether it stays above, allowing for chance and however the open replies went."""
    ranges = metric.unscored_range, metric.unsettled_range
    ends = [metric.low, *(each[0] for each in ranges if each)]
    return all(end is not None and end > level for end in ends)


def is_sure_below(metric: Metric, level: float) -> bool:
    ranges = metric.unscored_range, metric.unsettled_range
    ends = [metric.high, *(each[1] for each in ranges if each)]
    return all(end is not None and end < level for end in ends)


def weightiest(found: Iterable[Finding], caveats: Iterable[Finding] = ()) -> list[Finding]:
    """Warnings first. The first found, the warnings and the caveats stay; others need room."""
    found, caveats = list(found), list(caveats)
    others = sorted((each for each in found[1:] if each.tone != "warning"), key=_rank)
    room = max(0, ENOUGH_FINDINGS - len(caveats) - len(found) + len(others))
    kept = [each for each in found if each not in others[room:]]
    return sorted(kept + caveats, key=_rank)


def _rank(finding: Finding) -> int:
    return ("warning", "good", "note").index(finding.tone)


def is_clear(metric: Metric) -> bool:
    return metric.p is not None and metric.p < LEVEL


def p_value(p: float | None) -> str:
    return "p < 0.001" if p is not None and p < 0.001 else f"p = {p:.2g}"


def points(difference: float | None) -> str:
    """Its size, in percentage points."""
    return f"{100 * abs(difference or 0):.0f}"


def against_floor(
    metric: Metric, policies: dict[str, tuple[str, str]], figure: tuple[str, str], form: str
) -> Iterator[Finding]:
    """Whether it beats the best of its baselines. `figure` words its score, which stands as {}."""
    if metric.value is None:
        return
    best = max(metric.baselines, key=lambda name: metric.baselines[name] or 0)
    least, (policy, policy_zh) = metric.baselines[best] or 0, policies[best]
    own, own_zh = (each.format(format(metric.value, form)) for each in figure)
    floor = format(least, form)
    if (metric.low or 0) > least:
        yield good(f"{own}, against {floor} for {policy}.", f"{own_zh}，而{policy_zh}为 {floor}。")
    else:
        yield warning(
            f"is not shown to beat {policy}: it {own}, against {floor}.",
            f"尚不能证明优于{policy_zh}：{own_zh}，而后者为 {floor}。",
        )


def no_choice(
    count: int, replies: int, left_out_of: tuple[str, str] = ("every other rate", "其他比率")
) -> Iterator[Finding]:
    if count:
        yield (warning if count >= MANY_INVALID * replies else note)(
            f"made no valid choice in {count:,} of {counted(replies, 'reply', 'replies')}, which"
            f" are left out of {left_out_of[0]}.",
            f"在 {replies:,} 条回复中有 {count:,} 条不是有效选择，未计入{left_out_of[1]}。",
        )
