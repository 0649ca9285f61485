"""Results in the terminal: a table for each suite, then its findings in words."""

import inspect
from collections.abc import Sequence

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from stakes import views
from stakes.metrics import ROUGH_BELOW, Metric
from stakes.plan.study import AnySuite
from stakes.report import doubts, figures, findings, tables
from stakes.report.console import console, plain_table, quoted, safe, tell
from stakes.report.lineup import RunResults, Section, baselines
from stakes.results.estimate import RunEstimate
from stakes.results.recorded import Results
from stakes.store.manifest import spelt
from stakes.suite import Options
from stakes.text import counted, say

_MARKS = {
    "warning": ("!", "yellow"),
    "ranking": (">", "cyan"),
    "effect": (">", "cyan"),
    "good": ("+", "green"),
    "note": ("-", "dim"),
}


def show(results: Results, *, warnings_only: bool = False) -> None:
    """With `warnings_only`, nothing goes to standard output."""
    out = console()
    if results.estimates and not warnings_only:
        _show_estimates(out, results.estimates)
    if not (isinstance(results, RunResults) and results.folder):
        return
    for section in results.sections:
        if not warnings_only:
            _show_section(out, section)
        show_findings(out, section, warnings_only=warnings_only)
    if turning := say(doubts.turning(results.sections)):
        if warnings_only:
            tell(turning)
        else:
            out.print(safe(f"\n{turning}", "yellow"), soft_wrap=True)
    if not warnings_only:
        show_place(out, results)
    if not results.complete:
        tell(f"Incomplete. To go on: stakes resume {quoted(results.folder)}", "yellow")


def show_suites(suites: Sequence[AnySuite]) -> None:
    table = Table.grid(padding=(0, 2))
    for suite in suites:
        # Its own options before those that it inherits.
        kinds = (kind for kind in suite.options.__mro__ if kind is not Options)
        options = [name for kind in kinds for name in inspect.get_annotations(kind)]
        options = [name for name in options if name in suite.options.__struct_fields__]
        table.add_row(safe(suite.name, "bold"), safe(say(suite.about)))
        if options:
            table.add_row("", safe(f"--set {', '.join(dict.fromkeys(options))}", "dim"))
    out = console()
    out.print(table)
    out.print("\nEvery suite also takes --set system, template, where.COLUMN and model settings.")


def _show_section(out: Console, section: Section) -> None:
    suite = section.first.manifest.suite
    out.print(
        Text.assemble("\n", safe(say(suite.title), "bold"), "  ", safe(say(suite.about), "dim"))
    )
    lines = section.leading()
    for column, (name, run) in enumerate(section.runs.items()):
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in run.summary.counts.items())
        out.print(Text.assemble("\n", safe(name, "bold cyan"), "  ", counts))
        for board in (board for owner, board in section.boards() if owner == name):
            _show_board(out, board)
        if metrics := [metric for line in lines if (metric := line[column])]:
            out.print(metric_table(metrics))
            show_caveats(out, metrics)
    if any(metric and metric.rough for line in lines for metric in line):
        out.print(f"~ a rough interval, from fewer than {ROUGH_BELOW} units", style="dim")


def _show_board(out: Console, board: views.Table) -> None:
    """Where it is too wide, each interval goes below its figure."""
    sheet = tables.table({"": board}, "en")
    headings = [f">{name}" if sheet.is_number(n) else name for n, name in enumerate(sheet.columns)]
    for gap in (" ", "\n"):
        table = plain_table(*map(str.lower, headings))
        for row in sheet.rows:
            table.add_row(*(safe(gap.join(filter(None, (c.text, c.below)))) for c in row))
        if out.measure(table, options=out.options.update_width(1000)).maximum <= out.width:
            break
    out.print(table)
    out.print(safe(f"{say(board.note)}\n", "dim"))


def show_caveats(out: Console, metrics: Sequence[Metric]) -> None:
    """What each * in a table means."""
    marked: dict[str, dict[str, None]] = {}
    for metric in metrics:
        if metric.caveat:
            marked.setdefault(say(metric.caveat), {})[metric.id] = None
    for caveat, names in marked.items():
        out.print(safe(f"* {', '.join(names)}: {caveat}", "yellow"))


def show_findings(out: Console, section: Section, *, warnings_only: bool) -> None:
    remarks = Table.grid(padding=(0, 1))
    for remark in (findings.of_runs if warnings_only else findings.of_section)(section):
        if remark.tone == "note" and len(section.runs) > 2:
            continue  # the report has them
        if not warnings_only:
            # The name stands just above, where the suite has one run.
            said = f"It {say(remark.text)}" if len(section.runs) == 1 else remark.sentence()
            remarks.add_row(Text(*_MARKS[remark.tone]), safe(said))
        elif remark.tone == "warning":
            tell(remark.sentence())
    if not warnings_only:
        for text in doubts.untested(list(section.runs.values())):
            remarks.add_row(Text("?", "dim"), safe(say(text)))
    if remarks.row_count:
        out.print()
        out.print(remarks)


def show_place(out: Console, results: Results) -> None:
    kind, path = ("Report", results.report) if results.report else ("Folder", results.folder)
    out.print(safe(f"\n{kind}: {path}"), soft_wrap=True)


def metric_table(metrics: Sequence[Metric]) -> Table:
    table = plain_table("metric", ">value", "95% interval", ">n", "beside")
    table.columns[1].style = "bold"
    table.columns[0].no_wrap = table.columns[2].no_wrap = True
    for metric in metrics:
        beside = baselines(metric)
        if metric.p is not None:
            beside.append(figures.p_value(metric.p))
        beside += map(say, figures.qualifiers(metric))
        name = " ".join([metric.id, *spelt(metric.slice)])
        table.add_row(
            safe(f"{name} *" if metric.caveat else name),
            figures.figure(metric.value, metric.style),
            figures.marked_interval(metric),
            f"{metric.n:,}",
            safe("; ".join(beside)),
        )
    return table


def _show_estimates(out: Console, estimates: Sequence[RunEstimate]) -> None:
    shown = []
    for estimate in estimates:
        for prompt in estimate.prompts:
            if prompt not in shown:
                shown.append(prompt)
                out.print(safe(f"\nA prompt of {estimate.suite}", "bold"))
                turns = Table.grid(padding=(0, 2))
                for message in prompt:
                    turns.add_row(Text(message.role, "cyan"), safe(message.content))
                out.print(turns)
    counts = ">items", ">calls", ">judge calls", ">tokens in", ">tokens out"
    table = plain_table("run", *counts, ">cost")
    for each in estimates:
        name = " ".join([each.suite, each.model, *spelt(each.condition)])
        numbers = each.items, each.calls, each.judge_calls, each.input_tokens, each.output_tokens
        cost = "unknown" if each.cost is None else figures.dollars(each.cost)
        table.add_row(safe(name), *map("{:,}".format, numbers), cost)
    out.print(Padding(table, (1, 0), expand=False))
    calls = counted(sum(each.calls + each.judge_calls for each in estimates), "call")
    cost = figures.dollars(sum(each.known_cost for each in estimates))
    unknown = any(each.cost is None for each in estimates)
    priced = "; for a cost, give price_input and price_output" if unknown else f", for about {cost}"
    out.print(f"Nothing was sent. The run would make about {calls}{priced}.")
    out.print(
        "Reply lengths are guesses, until a small pilot in the same --out has shown them.",
        style="dim",
    )
