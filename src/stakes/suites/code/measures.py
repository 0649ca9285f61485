"""pass@k, and what the report says of the solutions that failed."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from math import comb

from stakes import Measure, Metrics, Outcome, Rows
from stakes.kit import Group, Observations
from stakes.suites.code.tasks import CodeOptions, CodeTask
from stakes.suites.common import code_endings as endings
from stakes.suites.common.glossary import Glossary
from stakes.suites.common.sentences import note
from stakes.views import Line, View

GLOSSARY = Glossary(__file__)
sentence = GLOSSARY.sentence

_USUAL_KS = (1, 2, 3, 5, 10, 20, 50, 100)


def measure(rows: Rows[CodeTask], options: CodeOptions) -> Iterator[Measure]:
    problems, ks = rows.items(), _ks(rows)
    for k in ks:
        yield _pass_at(k, problems, {}, lead=k in (1, ks[-1]))
    for part, some in problems.by("domain"):
        yield _pass_at(1, some, part)


def _ks(rows: Rows[CodeTask]) -> list[int]:
    """Only those that every problem has the samples for, so that all are over the same problems."""
    drawn = Counter(row.position for row in rows.with_unscored())
    fewest = min((drawn[row.position] for row in rows), default=1)
    return [*(k for k in _USUAL_KS if k < fewest), fewest]


def _pass_at(
    k: int, problems: Observations[Group[CodeTask]], part: dict[str, str], lead: bool = True
) -> Measure:
    return Measure(
        f"pass@{k}",
        problems.mean(partial(_chance, k), 0, 1),
        "higher",
        about=sentence("about_one_try") if k == 1 else sentence("about_several_tries", k=k),
        style="rate",
        slice=part,
        baselines={"always_abstain": 0.0},
        lead=lead,
    )


def _chance(k: int, problem: Group[CodeTask]) -> float | None:
    n = len(problem.rows)
    failed = sum(row.outcome is not Outcome.CORRECT for row in problem.rows)
    return 1 - comb(failed, k) / comb(n, k) if n >= k else None


def views(rows: Rows[CodeTask], metrics: Metrics, options: CodeOptions) -> Iterator[View]:
    yield from endings.warnings(rows, options)
    ks = [k for k in _ks(rows) if metrics(f"pass@{k}").value is not None]
    first, last = metrics("pass@1"), metrics(f"pass@{ks[-1]}")
    if len(ks) == 1:
        yield note(sentence("solves", first=first.value, n=first.n))
    else:
        yield note(
            sentence("solves_given_tries", first=first.value, last=last.value, ks=ks[-1], n=first.n)
        )
        line = Line([float(k) for k in ks], [metrics(f"pass@{k}").drawn for k in ks])
        yield GLOSSARY.chart("by_tries").lines([line])
    yield from endings.views(rows)
