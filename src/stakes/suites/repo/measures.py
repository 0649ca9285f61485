"""The resolution rate, and what the report says of the patches that failed."""

from collections.abc import Iterator

from stakes import Measure, Metrics, Rows
from stakes.kit import phrase, plural
from stakes.suites.common import code_endings as endings
from stakes.suites.common.rates import (
    is_right,
)
from stakes.suites.common.sentences import (
    note,
    warning,
)
from stakes.suites.repo.tasks import RepoOptions, RepoTask
from stakes.views import View


def measure(rows: Rows[RepoTask], options: RepoOptions) -> Iterator[Measure]:
    by_repo = list(rows.by("repo"))
    for part, some in [({}, rows), *(by_repo if len(by_repo) > 1 else [])]:
        yield Measure(
            "resolution_rate",
            some.rate(is_right),
            "higher",
            phrase("Resolution rate"),
            phrase(
                "Patches that apply, pass the issue's tests and break none of the others named."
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
            phrase("Patches that apply"),
            phrase("Replies with a patch that git can apply."),
            style="rate",
        )


def views(rows: Rows[RepoTask], metrics: Metrics, options: RepoOptions) -> Iterator[View]:
    yield from endings.warnings(rows, options)
    rate = metrics("resolution_rate")
    if options.run_report and rate.unscored_range:
        floor = rate.unscored_range[0]
        yield warning(
            phrase(
                "resolves {floor:.1%} as SWE-bench counts, with errors and missing predictions as"
                " unresolved.",
                floor=floor,
            )
        )
    if rejected := len(rows.where(lambda row: row.rule == "not_applied")):
        yield warning(
            plural(
                "wrote {n:,} patch that git could not apply.",
                "wrote {n:,} patches that git could not apply.",
                rejected,
            )
        )
    yield note(
        plural(
            "resolves {rate:.0%} of {n:,} issue.",
            "resolves {rate:.0%} of {n:,} issues.",
            rate.n,
            rate=rate.value,
        )
    )
    if not options.run_report:
        yield from endings.views(rows)
