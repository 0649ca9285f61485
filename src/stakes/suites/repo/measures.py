"""The resolution rate, and what the report says of the patches that failed."""

from collections.abc import Iterator

from stakes import Measure, Metrics, Rows
from stakes.suites.common import code_endings as endings
from stakes.suites.common.glossary import Glossary
from stakes.suites.common.rates import is_right
from stakes.suites.common.sentences import note, setup_warning, warning
from stakes.suites.repo.tasks import RepoOptions, RepoTask, is_applied
from stakes.views import View

GLOSSARY = Glossary(__file__)
figure, sentence = GLOSSARY.figure, GLOSSARY.sentence


def measure(rows: Rows[RepoTask], options: RepoOptions) -> Iterator[Measure]:
    by_repo = list(rows.by("repo"))
    for part, some in [({}, rows), *(by_repo if len(by_repo) > 1 else [])]:
        yield figure("resolution_rate", some.rate(is_right), part)
    if not options.run_report:
        yield figure("apply_rate", rows.rate(is_applied))


def views(rows: Rows[RepoTask], metrics: Metrics, options: RepoOptions) -> Iterator[View]:
    yield from endings.warnings(rows, options)
    rate = metrics("resolution_rate")
    if options.run_report and rate.unscored_range:
        floor = rate.unscored_range[0]
        yield setup_warning(sentence("as_swe_bench_counts", floor=floor))
    if rejected := len(rows.where(lambda row: row.rule == "not_applied")):
        yield warning(sentence("not_applied", n=rejected))
    yield note(sentence("resolves", rate=rate.value, n=rate.n))
    if not options.run_report:
        yield from endings.views(rows)
