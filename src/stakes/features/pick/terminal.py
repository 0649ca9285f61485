"""A pick in the terminal: the decision alone. The report has every figure."""

from rich.table import Table

from stakes.outcomes import UNSCORED, tallied
from stakes.report import figures
from stakes.report.console import console, numeric, plain_table, safe, tell
from stakes.report.terminal import results as terminal
from stakes.results.recorded import Results
from stakes.text import phrase


def show(results: Results, *, warnings_only: bool = False) -> None:
    pick, out = results.pick, console()
    if pick is None or warnings_only:
        terminal.show(results, warnings_only=warnings_only)
        return
    out.print()
    out.print(safe(pick.headline, "bold green" if pick.model else "bold yellow"))
    for each in pick.candidates:
        if each.standing == "picked" and each.reason:
            out.print(safe(each.reason))
    if pick.against:
        out.print(safe(phrase("\nWhat speaks against it"), "bold"))
        lines = Table.grid(padding=(0, 1))
        for text in pick.against:
            lines.add_row(safe("!", "yellow"), safe(text))
        out.print(lines)
    if others := [each for each in pick.candidates if each.standing != "picked"]:
        table = plain_table(
            phrase("candidate"),
            numeric(phrase("1,000 items")),
            phrase("result"),
        )
        for each in others:
            cost = figures.figure(each.cost_per_1000, "dollars")
            table.add_row(safe(each.name), cost, safe(each.reason))
        out.print()
        out.print(table)
    out.print()
    out.print(safe(pick.saving))
    terminal.show_place(out, results)
    if not pick.decided:
        for run in results.runs:
            if gaps := {kind.value: n for kind in UNSCORED if (n := run.counts.get(kind.value))}:
                tell(
                    phrase(
                        "{name} has calls with no score: {tally}. The report gives the cause.",
                        name=run.model,
                        tally=tallied(gaps),
                    ),
                    "yellow",
                )
    terminal.show_next(results)
