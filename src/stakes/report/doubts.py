"""What a verdict must admit: the replies that it could turn on, and what was not tested."""

from collections.abc import Sequence

from stakes.engine.results import Recorded
from stakes.report.console import quoted
from stakes.report.figures import dollars
from stakes.report.lineup import Section
from stakes.text import Text, both, counted, say
from stakes.views import Untested


def untested(runs: Sequence[Recorded]) -> list[Text]:
    """Each sentence once."""
    views = (view for run in runs for view in run.summary.views if isinstance(view, Untested))
    return list({say(view.text): view.text for view in views}.values())


def turning(sections: Sequence[Section]) -> Text:
    """The line for these sections, or nothing where no finding and no ranking could turn."""
    if not any(map(_could_turn, sections)):
        return ""
    return could_turn([run for section in sections for run in section.runs.values()])


def could_turn(runs: Sequence[Recorded]) -> Text:
    """That a verdict on these runs could turn, how to settle it, and at what cost."""
    doubts = [(run, run.summary.unsettled) for run in runs if run.summary.unsettled]
    if not doubts:
        return ""
    count = sum(each.replies for _, each in doubts)
    replies = counted(count, "unsettled reply", "unsettled replies")
    opening = both(
        f"The verdict could turn on {replies}, graded by a best guess.",
        f"有 {count:,} 条回复的评分只是猜测、尚未确定，结论可能因此改变。",
    )
    judged = [(run, each) for run, each in doubts if each.by_judge]
    folders = dict.fromkeys(quoted(run.folder) for run, _ in judged or doubts)
    if not judged:
        command = "; ".join(f"stakes review {folder} --unsettled" for folder in folders)
        return _after(opening, f"To settle it: `{command}`.", f"人工确定：`{command}`。")
    command = "; ".join(f"stakes regrade {folder} --judge MODEL" for folder in folders)
    calls = sum(each.replies for _, each in judged)
    if any(each.cost is None for _, each in judged):
        return _after(
            opening,
            f"To settle it: `{command}` (about {counted(calls, 'call')} to the judge).",
            f"交给裁判确定：`{command}`（约 {calls:,} 次裁判调用）。",
        )
    cost = dollars(sum(each.cost or 0 for _, each in judged))
    return _after(
        opening,
        f"To settle it: `{command}` (about {counted(calls, 'call')} to the judge, or {cost} at"
        " the tested model's price).",
        f"交给裁判确定：`{command}`（约 {calls:,} 次裁判调用，按被测模型的价格约 {cost}）。",
    )


def _after(opening: Text, english: str, chinese: str) -> Text:
    return both(f"{say(opening)} {english}", say(opening, "zh") + chinese)


def _could_turn(section: Section) -> bool:
    doubts = [run.summary.unsettled for run in section.runs.values() if run.summary.unsettled]
    if any(each.turns for each in doubts):
        return True
    changes = [change for each in section.standings for change in each.margins.values()]
    changes += [change for each in section.effects for change in each.changes]
    return any(getattr(change, "could_turn", False) for change in changes)
