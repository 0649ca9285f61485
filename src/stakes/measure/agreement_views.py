"""A review's figures as findings and tables, for the terminal and the report."""

from collections.abc import Iterator, Sequence

from stakes.measure.agreement import Agreement
from stakes.metrics import Metric
from stakes.text import Text, both, counted, joined, say
from stakes.views import Finding, Table, View

SOUND_KAPPA = 0.6
MOST_LISTED = 20
_GIST = 120


def views(found: Sequence[Agreement]) -> list[View]:
    return [view for shown in (findings, tables) for each in found for view in shown(each)]


def findings(found: Agreement) -> Iterator[Finding]:
    name = found.rubric
    if found.skipped:
        replies = counted(found.skipped, "reply", "replies")
        yield Finding(
            both(
                f"has {replies} in its {name} sample with no label. If the hard ones were skipped,"
                " the corrected rates are biased: `stakes review` asks for them again.",
                f"的 {name} 样本中有 {found.skipped:,} 条回复没有标注。如果跳过的是难判断的回复，"
                "校正后的比率会有偏差：`stakes review` 会再次询问这些回复。",
            ),
            "warning",
        )
    for metric in found.metrics:
        if metric.id == "judge_kappa":
            yield _agreement(found, metric)
        elif metric.id.endswith("_corrected") and (not metric.slice or _is_moved(metric)):
            yield _correction(metric)
    if found.settled:
        replies = counted(found.settled, "unsettled reply", "unsettled replies")
        yield Finding(
            both(
                f"had the {name} of {replies} decided by a person."
                " They are no random sample, so they correct no other reply.",
                f"有 {found.settled:,} 条未确定回复的 {name} 已由人工确定。"
                "它们不是随机样本，因此不用于校正其他回复。",
            )
        )
    is_all_guesses = found.settled == sum(sum(row.values()) for row in found.picked.values())
    for label, row in () if is_all_guesses else found.picked.items():
        agreed, total = row.get(label, 0), sum(row.values())
        yield Finding(
            both(
                f"had {counted(total, 'reply', 'replies')} graded {label} checked, and a person"
                f" agreed on {agreed:,}. They are no random sample, so they correct no rate.",
                f"有 {total:,} 条被评为 {label} 的回复经过人工核对，其中 {agreed:,} 条得到认可。"
                "它们不是随机样本，因此不用于校正比率。",
            )
        )


def tables(found: Agreement) -> Iterator[Table]:
    name, graded = found.rubric, both("Graded as", "评分")
    for counts, english, chinese in (
        (found.confusion, "random sample", "随机样本"),
        (found.picked, "picked replies", "挑选的回复"),
    ):
        if counts:
            yield Table(
                both(
                    f"Grading against a person: {name}, {english}",
                    f"评分与人工标注：{name}，{chinese}",
                ),
                [graded, *found.labels],
                [[label, *(row[said] for said in found.labels)] for label, row in counts.items()],
                both("Each column is a label that the person gave.", "每一列是人工给出的标签。"),
            )
    if found.disagreements:
        yield Table(
            both(f"Where a person disagreed: {name}", f"人工不同意的评分：{name}"),
            [both("Item", "题目"), graded, both("Person", "人工"), both("Reply", "回复")],
            [
                [d.id, d.judge, d.person, _gist(d.response)]
                for d in found.disagreements[:MOST_LISTED]
            ],
            both(
                f"At most {MOST_LISTED} a run. `stakes review DIR --results --json` has them all.",
                f"每次运行最多 {MOST_LISTED} 条，全部见 `stakes review DIR --results --json`。",
            ),
        )


def _agreement(found: Agreement, kappa: Metric) -> Finding:
    agreed = sum(row.get(label, 0) for label, row in found.confusion.items())
    sampled = counted(found.sampled, "sampled reply", "sampled replies")
    sentences = [
        both(
            f"had its {found.rubric} graded as a person labelled it in {agreed:,} of {sampled}.",
            f"的 {found.sampled:,} 条抽样回复中，"
            f"有 {agreed:,} 条的 {found.rubric} 评分与人工标注一致。",
        )
    ]
    if kappa.value is None:
        return Finding(joined(sentences))
    value, low, high = (f"{end:z.2f}" for end in (kappa.value, kappa.low, kappa.high))
    sentences.append(
        both(f"Kappa is {value} ({low} to {high}).", f"Kappa 为 {value}（区间 {low} 至 {high}）。")
    )
    if kappa.value >= SOUND_KAPPA:
        return Finding(joined(sentences))
    weak = both("That is weak, so the grading alone misleads.", "一致性偏弱，仅凭评分会有误导。")
    return Finding(joined([*sentences, weak]), "warning")


def _is_moved(metric: Metric) -> bool:
    """Whether the uncorrected rate lies outside the corrected one's interval."""
    before = metric.baselines["uncorrected"] or 0.0
    return not (metric.low or 0.0) <= before <= (metric.high or 0.0)


def _correction(metric: Metric) -> Finding:
    ends = metric.value, metric.low, metric.high, metric.baselines["uncorrected"]
    value, low, high, before = (f"{end:.1%}" for end in ends)
    label = metric.slice.get("label")
    name: Text = metric.id.removesuffix("_corrected")
    if label:
        name = both(f"share of {label}", f"{label} 的占比")
    return Finding(
        both(
            f"has a corrected {say(name)} of {value} ({low} to {high}), where the grading alone"
            f" gave {before}.",
            f"校正后的 {say(name, 'zh')} 为 {value}（区间 {low} 至 {high}），未校正时为 {before}。",
        ),
        "warning" if _is_moved(metric) else "note",
    )


def _gist(text: str) -> str:
    """A reply's answer is as often at its end as at its start."""
    line = " ".join(text.split())
    return line if len(line) <= _GIST else f"{line[: _GIST // 2]} … {line[-_GIST // 2 :]}"
