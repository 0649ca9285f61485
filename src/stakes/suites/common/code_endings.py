"""How runs of a model's code ended, for the reports of the suites that run it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from stakes import Outcome, Row, Rows
from stakes.kit import SandboxOptions, Text, estimate, phrase
from stakes.suites.common.exhibits import share
from stakes.suites.common.sentences import sentence, warning
from stakes.views import Bar, Bars, Excerpt, Exhibit, Finding, Transcripts, Value, View

_FAILURES_SHOWN = 6
# By the rule of the grade.
_NAMES = {
    "passed": phrase("passed"),
    "failed_test": phrase("failed a test"),
    "broke_test": phrase("broke another test"),
    "error": phrase("raised an error"),
    "syntax_error": phrase("was not valid Python"),
    "missing_module": phrase("imported a missing module"),
    "not_applied": phrase("did not apply"),
    "early_exit": phrase("ended early"),
    "time_limit": phrase("ran out of time"),
    "memory_limit": phrase("ran out of memory"),
    "output_limit": phrase("printed too much"),
    "no_code": phrase("held no code"),
    "no_patch": phrase("held no patch"),
}
_NO_ANSWER = phrase("gave no answer")


def warnings(rows: Rows[Any], options: SandboxOptions) -> Iterator[Finding]:
    """Failures that the user's own settings may have caused."""
    if options.unsafe_no_sandbox:
        yield warning(sentence("no_sandbox"))
    modules = Counter(filter(None, (row.detail.get("missing_module") for row in rows)))
    if modules:
        names = ", ".join(name[:40] for name, _ in modules.most_common(5))
        yield warning(sentence("missing_module", names=names, n=modules.total()))
    if slow := len(rows.where(lambda row: row.rule == "time_limit")):
        yield warning(sentence("too_slow", test_timeout=options.test_timeout, n=slow))


def views(rows: Rows[Any]) -> Iterator[View]:
    def rate(name: Text) -> Value:
        value, low, high, *_ = estimate(rows.rate(lambda row: _ending(row) == name))
        return Value(value or 0, low, high)

    seen = [name for name in (*_NAMES.values(), _NO_ANSWER) if name in map(_ending, rows)]
    yield Bars(
        phrase("How the replies ended"),
        share(phrase("Share of replies")),
        [Bar(name, rate(name)) for name in seen],
    )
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
        yield Transcripts(phrase("Some that failed"), exhibits)


def _ending(row: Row[Any]) -> Text:
    return _NAMES.get(row.rule, _NO_ANSWER)
