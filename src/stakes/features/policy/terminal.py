"""An answer policy in the terminal."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.text import Text

from stakes.answer_policy import Policy
from stakes.report import figures
from stakes.report.console import console, plain_table, quoted, safe
from stakes.results.recorded import Run
from stakes.text import counted, say
from stakes.views import Finding

MOST_RULES = 8

_TONES = {"warning": "yellow", "good": "green", "note": ""}


def show(name: str, run: Run, policy: Policy, findings: Sequence[Finding], file: Path) -> None:
    out = console()
    held_out = f"  mean utility on {counted(run.metrics[0].n, 'held-out item')}"
    out.print(Text.assemble(safe(name, "bold cyan"), held_out))
    table = plain_table("metric", "value", "95% interval", "what it is")
    for metric in run.metrics:
        value = figures.figure(metric.value, metric.style)
        interval = figures.marked_interval(metric)
        table.add_row(metric.id, Text(value, "bold", justify="right"), interval, say(metric.title))
    out.print(table, "")
    table = plain_table("confidence from", "chance of being right", "answer if an error costs")
    for rule in _rules(policy):
        table.add_row(*rule)
    out.print(table)
    if len(policy.steps) > MOST_RULES:
        out.print(f"These are {MOST_RULES} of its {len(policy.steps)} steps.", style="dim")
    out.print()
    for finding in findings:
        out.print(safe(f"{name} {say(finding.text)}", _TONES[finding.tone]))
    out.print(safe(f"Policy: {quoted(file)}\n"), soft_wrap=True)


def _rules(policy: Policy) -> Iterator[tuple[str, str, str]]:
    """A long policy is shown by a selection of its steps."""
    last = len(policy.steps) - 1
    for index in sorted({round(n * last / (MOST_RULES - 1)) for n in range(MOST_RULES)}):
        step = policy.steps[index]
        if step.confidence is not None:
            start = f"{step.confidence:.4g}"
        else:
            start = f"below {policy.steps[1].confidence:.4g}" if last else "any"
        limit = f"less than {step.cost_below:,.2f}" if step.cost_below else "never answer"
        yield start, f"{step.correct:.0%}", limit
