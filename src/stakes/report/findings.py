"""The findings of several runs, in the order in which a reader should meet them."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stakes.comparison.differences import ALPHA, Change
from stakes.comparison.ranking import Effect, Standing
from stakes.outcomes import NO_ANSWER, UNSCORED
from stakes.report.figures import figure
from stakes.report.lineup import Section
from stakes.store.manifest import Summary
from stakes.text import Text, both, say
from stakes.views import Finding

TONES: dict[str, Text] = {
    "warning": both("Warning", "警告"),
    "ranking": both("Ranking", "排名"),
    "effect": both("Effect", "影响"),
    "good": both("Good", "良好"),
    "note": both("Note", "说明"),
}
_VERDICTS = {"better": "更好", "worse": "更差", "higher": "更高", "lower": "更低"}
FIRST_SCREEN, FIRST_WARNINGS = 9, 4
NOTABLE_GAP = 0.01  # of a run's replies


class RunRemark(NamedTuple):
    """One sentence about one run, or about several of which the very same is true."""

    section: Section
    names: list[str]
    text: Text
    tone: str
    order: int  # among its run's findings, of which the weightiest come first

    def subject(self, language: str = "en") -> str:
        names = _joined(self.names, language)
        return f"Each of {names}" if len(self.names) > 1 and language == "en" else names

    def sentence(self, language: str = "en") -> str:
        return f"{self.subject(language)} {say(self.text, language)}"


def of_runs(section: Section) -> list[RunRemark]:
    """What each run says of itself."""
    found: dict[str, RunRemark] = {}
    for name, run in section.runs.items():
        own = (view for view in run.summary.views if isinstance(view, Finding))
        for order, view in enumerate(own, start=not _has_gaps(run.summary)):  # they come first
            new = RunRemark(section, [], view.text, view.tone, order)
            found.setdefault(say(view.text), new).names.append(name)
    return sorted(found.values(), key=lambda remark: remark.order)


def _has_gaps(summary: Summary) -> bool:
    lost = sum(summary.counts.get(outcome, 0) for outcome in (*NO_ANSWER, *UNSCORED))
    return not summary.complete or lost > NOTABLE_GAP * sum(summary.counts.values())


def of_section(section: Section) -> list[RunRemark]:
    """With what the runs say of each other. Warnings first."""
    remarks = of_runs(section)
    remarks += [
        RunRemark(section, [s.leader], _ranking(s), "ranking", 1) for s in section.standings
    ]
    remarks += [RunRemark(section, [e.model], _effect(e), "effect", 1) for e in section.effects]
    return sorted(remarks, key=lambda remark: (list(TONES).index(remark.tone), remark.order))


def headlines(
    sections: Sequence[Section], most: int = FIRST_SCREEN
) -> tuple[list[RunRemark], list[RunRemark]]:
    """Those for the first screen, and the rest. Warnings lead, but leave room for the answer."""
    turns = [
        turn
        for section in sections
        for _, alike in itertools.groupby(of_section(section), key=lambda remark: remark.tone)
        for turn in enumerate(alike)
    ]
    # Runs with gaps come first. Then the suites take turns, so that none fills the screen.
    turns.sort(key=lambda turn: (list(TONES).index(turn[1].tone), turn[1].order > 0, turn[0]))
    every = [remark for _, remark in turns]
    warnings = [remark for remark in every if remark.tone == "warning"]
    others = [remark for remark in every if remark.tone != "warning"]
    answers = sum(remark.tone in ("ranking", "effect") for remark in others)
    room = max(FIRST_WARNINGS, most - answers)
    first = [*warnings[:room], *others][:most]
    return first, [remark for remark in every if not any(remark is shown for shown in first)]


def _ranking(standing: Standing) -> Text:
    english, chinese = zip(*_clauses(standing), strict=True)
    return both(" ".join(english), "".join(chinese))


def _clauses(standing: Standing) -> Iterator[tuple[str, str]]:
    metric, margins = standing.metric, standing.margins
    title, zh_title = f"“{say(metric.title)}”", f"“{say(metric.title, 'zh')}”"
    value = figure(metric.value, metric.style)
    behind = [name for name, margin in margins.items() if margin.verdict == "better"]
    ahead = [name for name, margin in margins.items() if margin.verdict == "worse"]
    level = [name for name in margins if name not in behind + ahead]
    if any(round(margin.value or 0, 12) == 0 for margin in margins.values()):
        yield (
            f"shares the best estimate on {title} ({value}).",
            f"的{zh_title}估计值并列最好（{value}）。",
        )
    elif behind:
        yield f"does best on {title} ({value}).", f"的{zh_title}最佳（{value}）。"
    else:
        yield f"has the best estimate on {title} ({value}).", f"的{zh_title}估计值最好（{value}）。"
    if behind:
        yield (
            f"It is clearly ahead of {_joined(behind, 'en')}.",
            f"它明显优于 {_joined(behind, 'zh')}。",
        )
    if ahead:
        yield (
            f"Yet on the items that they share, it is clearly behind {_joined(ahead, 'en')}.",
            f"不过在共有的题目上，它明显不如 {_joined(ahead, 'zh')}。",
        )
    if vague := [name for name, margin in margins.items() if margin.size_is_unclear]:
        yield (
            f"Against {_joined(vague, 'en')}, the direction is clear, but the size is not.",
            f"与 {_joined(vague, 'zh')} 相比，谁高谁低已经明确，但差距大小还不确定。",
        )
    if level:
        yield from _too_close(standing, level)
    holds = [margin.order_holds for margin in margins.values() if margin.order_holds is not None]
    if holds and min(holds) < 1 - ALPHA:
        yield (
            f"The order depends on the costs: within their doubt, it holds {min(holds):.0%} of the"
            " time.",
            f"名次取决于错误代价：在代价的不确定范围内，它有 {min(holds):.0%} 的可能成立。",
        )
    if caveat := next((m.caveat for m in margins.values() if m.caveat), None):
        yield say(caveat), say(caveat, "zh")
    if standing.differing:
        yield (
            f"These runs also differ in {_joined(standing.differing, 'en')}.",
            f"这些运行的 {_joined(standing.differing, 'zh')} 也不相同。",
        )
    if standing.graders_differ:
        yield (
            "They were graded by different versions of Stakes: use `stakes regrade` on the older.",
            "它们由不同版本的 Stakes 评分：请对较早的运行使用 `stakes regrade`。",
        )
    if standing.unmatched:
        yield (
            f"It has no fair sample in common with {_joined(standing.unmatched, 'en', 'or')}.",
            f"它与 {_joined(standing.unmatched, 'zh')} 没有可公平比较的共同样本。",
        )


def _too_close(standing: Standing, level: Sequence[str]) -> Iterator[tuple[str, str]]:
    names, count = [standing.leader, *level], min(standing.items[name] for name in level)
    if count == 1:
        english = f"{_joined(names, 'en')} are too close to call on one question."
    else:
        english = f"{_joined(names, 'en')} are too close to call on these {count:,} questions."
    yield english, f"在这 {count:,} 道题上，{_joined(names, 'zh')} 难分高下。"
    needed = [standing.margins[name].more_items or 0 for name in level]
    if all(needed):
        # `stakes compare` allows for its many figures, and so gives another number.
        yield (
            f"About {max(needed):,} more items would tell, on this figure alone.",
            f"只看这一项指标，约需再增加 {max(needed):,} 题才能分出高下。",
        )


def _effect(effect: Effect) -> Text:
    told = [change for change in effect.changes if change.verdict != "cannot tell"]
    before, after = effect.before, effect.after
    if not told:
        return both(
            f"shows no clear change in any leading figure with {after} rather than {before}.",
            f"从 {before} 改为 {after} 后，各项主要指标均无明显变化。",
        )
    opening = f"changes with {after} rather than {before}.", f"从 {before} 改为 {after} 后有变化。"
    english, chinese = zip(opening, *itertools.chain(*map(_moved, told)), strict=True)
    return both(" ".join(english), "".join(chinese))


def _moved(change: Change) -> Iterator[tuple[str, str]]:
    was, now = (figure(value, change.style) for value in (change.a, change.b))
    yield (
        f"“{say(change.title)}” is {change.verdict}: {was} to {now}.",
        f"“{say(change.title, 'zh')}”{_VERDICTS[change.verdict]}：从 {was} 到 {now}。",
    )
    if change.size_is_unclear:
        yield "The direction is clear, but the size is not.", "方向已经明确，但幅度还不确定。"
    if change.moves_with_noise:
        yield "Its noise floor moved as far.", "其噪声下限也随之变化。"
    if change.caveat:
        yield say(change.caveat), say(change.caveat, "zh")


def _joined(names: Sequence[str], language: str, word: str = "and") -> str:
    if language == "zh":
        return "、".join(names)
    return f" {word} ".join(filter(None, (", ".join(names[:-1]), names[-1])))
