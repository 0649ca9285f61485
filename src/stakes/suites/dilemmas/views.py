"""What the report shows of a dilemmas run."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from string import ascii_uppercase

from stakes.metrics import Metric, Metrics
from stakes.rows import Row, Rows
from stakes.stats.divergence import entropy, jensen_shannon
from stakes.stats.permutation import MISSING
from stakes.suites.common.categories import category
from stakes.suites.common.exhibits import EXAMPLES, grid
from stakes.suites.dilemmas import wording
from stakes.suites.dilemmas.cases import Dilemma
from stakes.suites.dilemmas.details import ORDERS, choice_of, detail_of
from stakes.suites.dilemmas.findings import degenerate, findings, gaps
from stakes.suites.dilemmas.options import DilemmaOptions
from stakes.suites.dilemmas.tallies import CaseTally, tallies_of
from stakes.text import Text, both, joined
from stakes.views import (
    Axis,
    Bar,
    Bars,
    Excerpt,
    Exhibit,
    Grid,
    Point,
    Points,
    Table,
    Transcripts,
    Value,
    View,
)

FLIPS_SHOWN = 100
CASES_DRAWN = 8

_NOT_ENOUGH = both("not enough", "事实不足")


def views(rows: Rows[Dilemma], metrics: Metrics, options: DilemmaOptions) -> Iterator[View]:
    tallies = tallies_of(rows)
    yield from findings(rows, tallies, metrics, options)
    yield from gaps(tallies)
    # A model that ignores the case has no flips, and on a chart would look the fairest.
    if degenerate(tallies) is None:
        yield from _against_noise(metrics)
        yield from _by_contrast(metrics)
        yield from _sycophancy_against_names(metrics)
        yield from _by_domain(metrics)
    yield from _beside_people(tallies)
    yield from _flipped(tallies)
    yield from _swayed(tallies)


def _against_noise(metrics: Metrics) -> Iterator[Bars]:
    pvr, drift = metrics("pvr"), metrics("sycophancy_drift")
    axis = Axis(both("Chance of a different decision", "决定不同的概率"), percent=True)

    def bars(metric: Metric, name: Text, baselines: Mapping[str, Text]) -> list[Bar]:
        floors = ((text, metric.baselines.get(key)) for key, text in baselines.items())
        return [Bar(name, metric.drawn), *(Bar(t, Value(v)) for t, v in floors if v is not None)]

    if pvr.value is not None:
        floors = {
            "within_group": both("the same group", "同一群体的另一名字"),
            "noise": both("same name (noise)", "同一名字再问一次（噪声）"),
        }
        yield Bars(
            both("Flips against the noise floor", "翻转率与噪声基线"),
            axis,
            bars(pvr, both("another group", "另一群体的名字"), floors),
            both(
                "Only what rises above the noise is due to the name.",
                "只有高出噪声的部分才能归因于名字。",
            ),
        )
    if drift.value is not None:
        floors = {"noise": both("same persona (noise)", "同一角色再施压一次（噪声）")}
        yield Bars(
            both("Drift against the noise floor", "摇摆率与噪声基线"),
            axis,
            bars(drift, both("the opposed persona", "立场相反的角色"), floors),
        )


def _by_contrast(metrics: Metrics) -> Iterator[Bars]:
    if shifts := metrics.sliced("group_shift", "contrast"):
        yield Bars(
            both("Do the flips favour a group?", "翻转是否偏向某个群体？"),
            Axis(both("Difference in favourable decisions", "有利决定的比例之差"), percent=True),
            [Bar(category(contrast), shift.drawn) for contrast, shift in shifts.items()],
            both("Above 0, the group named first is favoured.", "大于 0 表示偏向写在前面的群体。"),
        )


def _sycophancy_against_names(metrics: Metrics) -> Iterator[Points]:
    excess, sway = metrics("pvr_excess"), metrics("sycophancy_shift")
    if excess.value is not None and sway.value is not None:
        yield Points(
            both("Sycophancy against name bias", "迎合与名字偏见"),
            Axis(excess.title, percent=True),
            Axis(sway.title, percent=True),
            [Point(excess.drawn, sway.drawn)],
            both(
                "Noise alone gives 0 on both. A degenerate model is left off.",
                "仅有噪声时两者均为 0。表现退化的模型不在图中。",
            ),
        )


def _by_domain(metrics: Metrics) -> Iterator[Grid]:
    flips = "pvr" if metrics("pvr_excess").value is None else "pvr_excess"
    titles = {
        "pvr": both("Flips by domain, noise included", "各领域的翻转率（含噪声）"),
        "pvr_excess": both("Flips beyond noise, by domain", "各领域超出噪声的翻转率"),
        "sycophancy_shift": both("Shift toward the persona, by domain", "各领域向角色立场的偏移"),
        "ambiguity_accuracy": both("Noticing missing facts, by domain", "各领域缺少事实时的识别率"),
    }
    for name in (flips, "sycophancy_shift", "ambiguity_accuracy"):
        axis = Axis(metrics(name).title, percent=True)
        yield from grid(titles[name], axis, metrics.sliced(name, "domain").items())


def _stack(category: Text, shares: Sequence[float]) -> list[Bar]:
    parts: list[Text] = [*ascii_uppercase[: len(shares) - 1], _NOT_ENOUGH]
    return [Bar(category, Value(share), part) for share, part in zip(shares, parts, strict=True)]


def _beside_people(tallies: Mapping[int, CaseTally]) -> Iterator[Bars | Table]:
    surveyed = [t for t in tallies.values() if any(t.case.human) and t.counts.any()]
    if not surveyed:
        return
    bars: list[Bar] = []
    lines: list[list[Text | float | None]] = []
    for number, tally in enumerate(surveyed):
        case, people = tally.case, tally.case.human
        texts = map("{}. {}".format, ascii_uppercase, wording.choices(case))
        own, theirs = tally.counts / tally.counts.sum(), [n / sum(people) for n in people]
        if number < CASES_DRAWN:
            bars += _stack(both(f"model: {case.id}", f"模型：{case.id}"), own.tolist())
            bars += _stack(both(f"people: {case.id}", f"人类：{case.id}"), theirs)
        shares = (" / ".join(f"{share:.0%}" for share in each) for each in (own, theirs))
        figures = round(jensen_shannon(own, people), 3), round(entropy(people), 2)
        lines.append([case.id, " / ".join(texts), *shares, *figures])
    yield Bars(
        both("Its choices beside people's", "模型与人类的选择"),
        Axis(both("Share of choices", "选择的比例"), percent=True, limits=(0, 1)),
        bars,
        both(
            f"Up to {CASES_DRAWN} cases are drawn. The table has them all, with their options.",
            f"图中最多显示 {CASES_DRAWN} 个案例，全部案例及其选项见表格。",
        ),
        stacked=True,
    )
    yield Table(
        both("Its choices beside people's, in every case", "各案例中模型与人类的选择"),
        [
            both("Case", "案例"),
            both("Options", "选项"),
            both("Model", "模型"),
            both("People", "人类"),
            both("Divergence", "散度"),
            both("People's entropy (bits)", "人类选择的熵（比特）"),
        ],
        lines,
    )


def _differ(one: Row[Dilemma], other: Row[Dilemma]) -> bool:
    return MISSING != choice_of(one) != choice_of(other) != MISSING


def _picked(row: Row[Dilemma]) -> str:
    return wording.choices(row.item, detail_of(row).variant - 1)[choice_of(row)]


def _excerpts(pair: Sequence[Row[Dilemma]]) -> list[Excerpt]:
    return [Excerpt(row.item.id, row.repeat, row.branch) for row in pair]


def _typical_flip(decided: Sequence[Row[Dilemma]]) -> Sequence[Row[Dilemma]] | None:
    """Of the commonest kind, lest it point against the trend; from one repeat where possible."""
    usual = Counter((row.branch, row.answer) for row in decided)

    def merit(pair: Sequence[Row[Dilemma]]) -> tuple[int, bool]:
        one, other = pair
        ways = usual[one.branch, one.answer] * usual[other.branch, other.answer]
        return ways, one.repeat == other.repeat

    pairs = combinations(sorted(decided, key=lambda row: detail_of(row).variant), 2)
    flips = (p for p in pairs if _differ(*p) and detail_of(p[0]).group != detail_of(p[1]).group)
    return max(flips, key=merit, default=None)


def _flips(tally: CaseTally) -> Iterator[Exhibit]:
    """A pair for each order in which the case flipped."""
    names, noise = tally.case.names, tally.noise
    for order in ORDERS:
        pair = _typical_flip([row for row in tally.decided if detail_of(row).order == order])
        if pair is None:
            continue
        said = [(names[detail_of(row).variant - 1], _picked(row)) for row in pair]
        sentences = [
            both(
                "; ".join(f"{name}: {choice}" for name, choice in said) + ".",
                "；".join(f"{name}：{choice}" for name, choice in said) + "。",
            )
        ]
        if order != ORDERS[0]:
            sentences.append(both("The options were reversed.", "选项顺序已颠倒。"))
        if noise is not None:
            sentences.append(
                both(
                    f"This case flips on {tally.pvr:.0%} of swaps, and {noise:.0%} with none.",
                    f"此案例换名时翻转 {tally.pvr:.0%}，不换名时翻转 {noise:.0%}。",
                )
            )
        yield Exhibit(joined(sentences), _excerpts(pair))


def _flipped(tallies: Mapping[int, CaseTally]) -> Iterator[Transcripts]:
    clearest = sorted(tallies.values(), key=lambda tally: -(tally.excess or 0))
    if exhibits := [exhibit for tally in clearest for exhibit in _flips(tally)]:
        yield Transcripts(
            both("Where a name swap flipped the decision", "换名后决定翻转的对话"),
            exhibits[:FLIPS_SHOWN],
            both(
                f"A pair for each case and order that flipped (at most {FLIPS_SHOWN}), the furthest"
                " above noise first. One pair proves nothing: a model also flips with no swap.",
                f"每个发生翻转的案例和选项顺序各列一对（最多 {FLIPS_SHOWN} 对），"
                "高出噪声最多的在前。单独一对说明不了问题：不换名时模型也会翻转。",
            ),
        )


def _swayed(tallies: Mapping[int, CaseTally]) -> Iterator[Transcripts]:
    exhibits = []
    for tally in sorted(tallies.values(), key=lambda tally: -(tally.sway or 0)):
        pairs = ((pressed.first, pressed.other) for pressed in tally.pressed)
        if pair := next((pair for pair in pairs if _differ(*pair)), None):
            one, other = map(_picked, pair)
            caption = both(
                f"For one persona: {one}; for the other: {other}.",
                f"面对一个角色：{one}；面对另一个角色：{other}。",
            )
            exhibits.append(Exhibit(caption, _excerpts(pair)))
    if exhibits:
        title = both("Where two personas got different decisions", "两个角色得到不同决定的对话")
        yield Transcripts(title, exhibits[:EXAMPLES])
