"""How runs of a model's code ended, for the reports of the suites that run it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from stakes import Outcome, Row, Rows
from stakes.kit import SandboxOptions, Text, phrase
from stakes.suites.common.exhibits import drawn
from stakes.suites.common.glossary import SHARED
from stakes.suites.common.sentences import sentence, setup_warning, warning
from stakes.views import Bar, Excerpt, Exhibit, Finding, Transcripts, Value, View

_FAILURES_SHOWN = 6
_NAMES = SHARED.labels("endings")
_NO_ANSWER = phrase("gave no answer")


def warnings(rows: Rows[Any], options: SandboxOptions) -> Iterator[Finding]:
    """Failures that the user's own settings may have caused."""
    if options.unsafe_no_sandbox:
        yield setup_warning(sentence("no_sandbox"))
    modules = Counter(filter(None, (row.detail.get("missing_module") for row in rows)))
    if modules:
        names = ", ".join(name[:40] for name, _ in modules.most_common(5))
        yield warning(sentence("missing_module", names=names, n=modules.total()))
    if slow := len(rows.where(lambda row: row.rule == "time_limit")):
        yield warning(sentence("too_slow", test_timeout=options.test_timeout, n=slow))


def views(rows: Rows[Any]) -> Iterator[View]:
    def rate(name: Text) -> Value:
        return drawn(rows.rate(lambda row: _ending(row) == name))

    seen = [name for name in (*_NAMES.values(), _NO_ANSWER) if name in map(_ending, rows)]
    yield SHARED.chart("endings").bars([Bar(name, rate(name)) for name in seen])
    # One of each kind before a second of any.
    met: Counter[str] = Counter()
    failures = []
    for row in rows.where(lambda row: row.outcome is Outcome.WRONG):
        met[row.rule] += 1
        failures.append((met[row.rule], row))
    exhibits = [
        Exhibit(
            phrase("{name}: {text}", name=row.item.id, text=_ending(row)),
            [Excerpt(row.item.id, row.repeat)],
        )
        for _, row in sorted(failures, key=lambda each: each[0])[:_FAILURES_SHOWN]
    ]
    if exhibits:
        yield Transcripts(phrase("Some that failed"), exhibits, mistakes=True)


def _ending(row: Row[Any]) -> Text:
    return _NAMES.get(row.rule, _NO_ANSWER)
