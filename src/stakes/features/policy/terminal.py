"""An answer policy in the terminal."""

from rich.table import Table

from stakes.answer_policy import Policy
from stakes.features.policy import Learnt
from stakes.features.policy.learning import sentence
from stakes.report import figures
from stakes.report.console import console, numeric, plain_table, quoted, safe
from stakes.results.recorded import Run
from stakes.text import Text, phrase, shown

MOST_RULES = 8

_TONES = {"warning": "yellow", "good": "green", "note": ""}


def show(run: Run, learnt: Learnt) -> None:
    out, steps = console(), len(learnt.policy.steps)
    held_out = sentence("held_out", n=run.metrics[0].n)
    out.print(safe(learnt.name, "bold cyan"), safe(held_out), sep="  ")
    table = plain_table(
        phrase("metric"), numeric(phrase("value")), phrase("95% interval"), phrase("what it is")
    )
    for metric in run.metrics:
        value = figures.figure(metric.value, metric.style)
        interval = figures.marked_interval(metric)
        table.add_row(metric.id, safe(value, "bold"), interval, safe(metric.title))
    out.print(table, "")
    out.print(_rules(learnt.policy))
    if steps > MOST_RULES:
        out.print(safe(sentence("some_steps", some=MOST_RULES, n=steps), "dim"))
    out.print()
    for finding in learnt.findings:
        out.print(safe(f"{learnt.name} {shown(finding.text)}", _TONES[finding.tone]))
    out.print(safe(phrase("Policy: {file}", file=quoted(learnt.file))), end="\n\n", soft_wrap=True)


def _rules(policy: Policy) -> Table:
    """A long policy is shown by a selection of its steps."""
    table = plain_table(
        phrase("confidence from"),
        phrase("chance of being right"),
        phrase("answer if an error costs"),
    )
    last = len(policy.steps) - 1
    for index in sorted({round(n * last / (MOST_RULES - 1)) for n in range(MOST_RULES)}):
        step = policy.steps[index]
        start: Text = phrase("any")
        if step.confidence is not None:
            start = f"{step.confidence:.4g}"
        elif last:
            start = phrase("below {confidence:.4g}", confidence=policy.steps[1].confidence)
        limit = phrase("never answer")
        if step.cost_below:
            limit = phrase("less than {cost:,.2f}", cost=step.cost_below)
        table.add_row(safe(start), f"{step.correct:.0%}", safe(limit))
    return table
