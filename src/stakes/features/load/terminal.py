"""A load test in the terminal: for each model a table, with a column for each level."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from stakes.features.load.glossary import sentence
from stakes.features.load.record import SUITE
from stakes.features.load.views import KINDS
from stakes.metrics import Metric
from stakes.report import figures
from stakes.report.console import console, numeric, plain_table, safe
from stakes.report.lineup import RunResults
from stakes.report.terminal.next_step import open_report
from stakes.report.terminal.results import outcome_counts, show_findings, show_place
from stakes.report.vocabulary import ROLES
from stakes.results.estimate import RunEstimate
from stakes.results.recorded import Recorded, Results
from stakes.text import listed, phrase, shown

_LINES = (
    *("ttft_p50", "ttft_p95", "ttfa_p50", "latency_p50", "latency_p95", "latency_p99"),
    *("tps_p50", "throughput", "token_throughput", "error_rate", "within_target"),
)
_ID_WIDTH, _LEVEL_WIDTH = 17, 29


def show(results: Results, *, warnings_only: bool = False) -> None:
    """With `warnings_only`, nothing goes to standard output."""
    out = console()
    if not isinstance(results, RunResults):
        if not warnings_only:
            _show_estimates(out, results.estimates)
        return
    (section,) = (each for each in results.sections if each.first.manifest.suite.name == SUITE.name)
    if not warnings_only:
        out.print(Text.assemble("\n", safe(SUITE.title, "bold"), "  ", safe(SUITE.about, "dim")))
        for name, run in section.runs.items():
            _show_run(out, name, run)
    show_findings(out, section, warnings_only=warnings_only)
    if not warnings_only:
        show_place(out, results)
        open_report(Path(results))


def _show_run(out: Console, name: str, run: Recorded) -> None:
    facts = [outcome_counts(run.summary.counts)]
    levels: dict[str, dict[str, Metric]] = {}
    for metric in run.summary.metrics:
        for kind, amount in metric.slice.items():
            levels.setdefault(f"{shown(KINDS[kind])} {amount}", {})[metric.id] = metric
        if metric.id == "cost_total" and metric.value is not None:
            facts.append(figures.dollars(metric.value))
    out.print(Text.assemble("\n", safe(name, "bold cyan"), "  ", safe(listed(facts))))
    names, abreast = list(levels), max(1, (out.width - _ID_WIDTH) // _LEVEL_WIDTH)
    for start in range(0, len(names), abreast):
        some = names[start : start + abreast]
        if start:
            out.print()
        out.print(_table({level: levels[level] for level in some}))


def _table(levels: dict[str, dict[str, Metric]]) -> Table:
    table = plain_table(phrase("metric, 95% interval"), *levels)
    for name in _LINES:
        metrics = [level[name] for level in levels.values() if name in level]
        if any(metric.value is not None for metric in metrics):
            table.add_row(name, *map(_cell, metrics))
    return table


def _cell(metric: Metric) -> Text:
    value = f"{figures.figure(metric.value, metric.style):>7}"
    return Text.assemble((value, "bold"), " ", (figures.interval(metric), "dim"))


def _show_estimates(out: Console, estimates: Sequence[RunEstimate]) -> None:
    out.print("", safe(phrase("A prompt"), "bold"), sep="\n")
    for message in estimates[0].prompts[0]:
        out.print(Text.assemble(safe(ROLES[message.role], "cyan"), "  ", safe(message.content)))
    headings = phrase("measured"), phrase("warm-up"), phrase("tokens in"), phrase("tokens out")
    table = plain_table(phrase("model"), *map(numeric, (*headings, phrase("cost"))))
    for each in estimates:
        numbers = each.items, each.calls - each.items, each.input_tokens, each.output_tokens
        cost = shown(phrase("unknown")) if each.cost is None else figures.dollars(each.cost)
        table.add_row(safe(each.model), *map("{:,}".format, numbers), cost)
    calls = sum(each.calls for each in estimates)
    if any(each.cost is None for each in estimates):
        ending = sentence("unpriced_estimate", n=calls)
    else:
        total = figures.dollars(sum(each.known_cost for each in estimates))
        ending = sentence("estimate", n=calls, cost=total)
    out.print("", table, "", safe(ending), sep="\n")
