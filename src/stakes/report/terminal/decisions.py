"""Comparisons and gates in the terminal."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from stakes.comparison.differences import ALPHA, Change, Compared
from stakes.report import doubts, figures
from stakes.report.console import console, plain_table, safe, tell
from stakes.report.gate import Gate
from stakes.report.reasons import SIZE_UNCLEAR, brief
from stakes.report.terminal.results import show_caveats
from stakes.results.recorded import Run
from stakes.store.manifest import spelt
from stakes.text import counted, say

ITEMS_SHOWN = 8
TEXT_SHOWN = 60  # characters
WIDE = 130  # columns; below it, a cell takes two lines
_STYLES = {"better": "bold green", "worse": "bold red", "cannot tell": "dim"}


def show_comparison(runs: Sequence[Run], *, everything: bool) -> None:
    out = console()
    for run in runs:
        assert isinstance(run, Compared)
        out.print(
            Text.assemble("\n", safe(run.suite, "bold"), f"  {counted(run.items, 'shared item')}")
        )
        for letter, model, condition, other in (
            ("A", run.against["model"], run.against["condition"], run.condition),
            ("B", run.model, run.condition, run.against["condition"]),
        ):
            own = spelt({k: v for k, v in condition.items() if other.get(k) != v})
            out.print(Text.assemble(f"{letter}: ", safe(" ".join([model, *own]), "cyan")))
        for caveat in run.caveats:
            out.print(safe(f"! {caveat}", "yellow"))
        listed = run.metrics if everything else run.metrics.notable
        _show_changes(out, [change for change in listed if isinstance(change, Change)])
        if line := _unsettled(run):
            out.print(safe(line, "yellow"), soft_wrap=True)
        _show_items(out, run, everything)
    out.print(
        '\nA verdict, its p and its "more items" allow for the many figures tested here; an'
        " interval does not.\nA report's ranking tests one figure over every pair of runs, so it"
        " may differ.",
        style="dim",
    )
    if not everything:
        out.print("Slices are shown only where they differ: --all shows every one.", style="dim")


def warn_of_caveats(runs: Sequence[Run]) -> None:
    for run in runs:
        assert isinstance(run, Compared)
        for caveat in filter(None, [*run.caveats, _unsettled(run)]):
            tell(f"{run.suite}: {caveat}", "yellow")


def _unsettled(run: Compared) -> str:
    if any(change.could_turn for change in run.metrics.notable):
        return say(doubts.could_turn(run.runs))
    return ""


def _show_changes(out: Console, changes: Sequence[Change]) -> None:
    table = plain_table("metric", ">A", ">B", "B − A [95% interval]", "B is")
    table.columns[0].no_wrap = table.columns[3].no_wrap = True
    gap = " " if out.width >= WIDE else "\n"
    for change in changes:
        found = figures.change(change.value, change.low, change.high, change.style)
        name = f"{change.id} *" if change.caveat else change.id
        table.add_row(
            safe(name + "".join(f"{gap} {part}" for part in spelt(change.slice))),
            figures.figure(change.a, change.style),
            figures.figure(change.b, change.style),
            found.replace(" [", f"{gap}["),
            Text(_verdict(change), _STYLES.get(change.verdict, "bold")),
        )
    table.columns[3].header = f"B − A{gap}[95% interval]"
    out.print()
    out.print(table)
    show_caveats(out, changes)
    for change in changes:
        name = " ".join([change.id, *spelt(change.slice)])
        if change.size_is_unclear:
            out.print(safe(f"{name}: {SIZE_UNCLEAR}"))
        if change.could_turn and change.unsettled_range:
            low, high = (
                figures.change(e, None, None, change.style) for e in change.unsettled_range
            )
            line = f"{name}: The unsettled replies could make it anything from {low} to {high}."
            out.print(safe(line, "yellow"))
    if any(change.family == "speed" and change.verdict != "cannot tell" for change in changes):
        out.print(
            "Times also depend on the hour and on --concurrency. `stakes load` controls both."
        )
    for change in changes:
        if change.lead and change.order_holds is not None and change.order_holds < 1 - ALPHA:
            out.print(
                f"The order on {change.id} depends on the costs: within their doubt, it holds"
                f" {change.order_holds:.0%} of the time."
            )


def _verdict(change: Change) -> str:
    if change.p_adjusted is None:
        return ""
    p = figures.p_value(change.p_adjusted)
    if change.verdict != "cannot tell" and change.moves_with_noise:
        return f"{change.verdict}, as is noise ({p})"
    said = f"{change.verdict} ({p})"
    if change.more_sample:
        return f"{said}; needs about {change.more_sample}× the sample"
    return f"{said}; needs about {change.more_items:,} more items" if change.more_items else said


def _show_items(out: Console, run: Compared, everything: bool) -> None:
    if not run.changed:
        out.print("\nNo item changed.")
        return
    worse, better = (sum((each.gain or 0) * sign > 0 for each in run.changed) for sign in (-1, 1))
    changed = counted(len(run.changed), "item")
    if worse or better:
        out.print(
            f"\n{changed} changed: {worse:,} for the worse, {better:,} for the better on"
            f" {run.changed_by}."
        )
    else:
        out.print(f"\n{changed} changed.")
    table = plain_table("id", "A", "B", "question")
    for each in run.changed if everything else run.changed[:ITEMS_SHOWN]:
        table.add_row(*map(safe, (each.id, each.a, each.b, brief(each.question, TEXT_SHOWN))))
    out.print(table)
    if not everything and len(run.changed) > ITEMS_SHOWN:
        out.print(f"and {len(run.changed) - ITEMS_SHOWN:,} more", style="dim")


def show_gate(gate: Gate) -> None:
    out = console()
    for check in gate.checks:
        mark = Text("pass", "green") if check.passed else Text("FAIL", "bold red")
        place = safe(f"{check.suite}, {check.model}", "dim")
        out.print(Text.assemble(mark, "  ", safe(check.rule, "bold"), "  ", place), soft_wrap=True)
        out.print(safe(f"      {check.reason}"), soft_wrap=True)
    _show_questions(out, gate)
    out.print(safe(f"\n{gate.summary}", "bold green" if gate else "bold red"))
    for line in gate.limits:
        out.print(safe(line), soft_wrap=True)


def _show_questions(out: Console, gate: Gate) -> None:
    """Those that went wrong, each once. The Markdown summary has them all."""
    for (suite, model), every in gate.questions.items():
        wrong = list({each.id: each for each in every if each.change != "mended"}.values())
        if not wrong:
            continue
        table = plain_table("id", "question", "reply now")
        for each in wrong[:ITEMS_SHOWN]:
            texts = (brief(text, TEXT_SHOWN) for text in (each.question, each.after.reply))
            table.add_row(*map(safe, (each.id, *texts)))
        out.print(safe(f"\nWhat went wrong ({suite}, {model}):"))
        out.print(table)
        if len(wrong) > ITEMS_SHOWN:
            out.print(f"The Markdown summary names all {len(wrong):,}.", style="dim")
