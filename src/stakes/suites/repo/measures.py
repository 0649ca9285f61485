"""The resolution rate, and what the report says of the patches that failed."""

from collections.abc import Iterator

from stakes.grading.code import endings
from stakes.metrics import Measure, Metrics
from stakes.rows import Rows
from stakes.suites.common.rates import (
    is_right,
)
from stakes.suites.common.sentences import (
    note,
    warning,
)
from stakes.suites.repo.tasks import RepoOptions, RepoTask
from stakes.text import both, counted
from stakes.views import View


def measure(rows: Rows[RepoTask], options: RepoOptions) -> Iterator[Measure]:
    by_repo = list(rows.by("repo"))
    for part, some in [({}, rows), *(by_repo if len(by_repo) > 1 else [])]:
        yield Measure(
            "resolution_rate",
            some.rate(is_right),
            "higher",
            both("Resolution rate", "解决率"),
            both(
                "Patches that apply, pass the issue's tests and break none of the others named.",
                "补丁能够应用、通过该问题的测试，且不破坏其他指定测试的比例。",
            ),
            style="rate",
            slice=part,
            baselines={"always_abstain": 0.0},
        )
    if not options.run_report:
        yield Measure(
            "apply_rate",
            rows.rate(lambda row: row.detail.get("applied")),
            "higher",
            both("Patches that apply", "补丁可应用率"),
            both("Replies with a patch that git can apply.", "回复中的补丁能被 git 应用的比例。"),
            style="rate",
        )


def views(rows: Rows[RepoTask], metrics: Metrics, options: RepoOptions) -> Iterator[View]:
    yield from endings.warnings(rows, options)
    rate = metrics("resolution_rate")
    if options.run_report and rate.unscored_range:
        floor = rate.unscored_range[0]
        yield warning(
            f"resolves {floor:.1%} as SWE-bench counts, with errors and missing predictions"
            " as unresolved.",
            f"按 SWE-bench 的算法（出错和缺少预测都算未解决），解决率为 {floor:.1%}。",
        )
    if rejected := len(rows.where(lambda row: row.rule == "not_applied")):
        yield warning(
            f"wrote {counted(rejected, 'patch', 'patches')} that git could not apply.",
            f"有 {rejected:,} 个补丁无法被 git 应用。",
        )
    yield note(
        f"resolves {rate.value:.0%} of {counted(rate.n, 'issue')}.",
        f"在 {rate.n:,} 个问题中解决了 {rate.value:.0%}。",
    )
    if not options.run_report:
        yield from endings.views(rows)
