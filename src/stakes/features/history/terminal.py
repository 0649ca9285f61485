"""A history in the terminal: a row for each release, so that any number of them fits."""

from rich.table import Table

from stakes.features.history import Timeline, wording
from stakes.features.history.trends import Series
from stakes.features.history.wording import sentence
from stakes.report import figures
from stakes.report.console import console, plain_table, safe
from stakes.report.reasons import brief
from stakes.text import phrase

MOST_BROKEN = 8
_STYLES = {"worse": "bold red", "better": "bold green", "cannot tell": "dim"}


def show(found: Timeline) -> None:
    out = console()
    out.print(safe(wording.headline(found.series), "bold"))
    for series in found.series:
        out.print(safe(f"\n{series.newest.suite}", "bold"), safe(series.newest.name, "cyan"))
        for trend, said in wording.moves(series):
            out.print(safe(said, _STYLES.get(trend.verdict, "").removeprefix("bold ")))
        out.print(_figures(series))
        for caveat in wording.caveats(series):
            out.print(safe(caveat, "yellow"))
        if broken := wording.own(series, found.broken):
            table = plain_table(phrase("since"), "id", phrase("question"))
            for each in broken[:MOST_BROKEN]:
                table.add_row(safe(each.since), safe(each.id), safe(brief(each.question)))
            out.print("", safe(sentence("broken", n=len(broken))), table, sep="\n")
            if len(broken) > MOST_BROKEN and found.report:
                out.print(safe(sentence("more_broken", n=len(broken)), "dim"))
    if found.report:
        out.print()
        out.print(safe(phrase("Report: {path}", path=found.report)), soft_wrap=True)


def _figures(series: Series) -> Table:
    table = plain_table(phrase("release"), *map(wording.title, series.trends))
    for column in table.columns[1:]:
        column.justify = "right"
    for at, name in enumerate(series.names):
        cells = (
            safe(
                figures.figure(each.values[at], each.about.style),
                "red" if each.began == name else "",
            )
            for each in series.trends
        )
        table.add_row(safe(name), *cells, end_section=name == series.names[-1])
    verdicts = (safe(wording.verdict(t), _STYLES.get(t.verdict, "")) for t in series.trends)
    table.add_row("", *verdicts)
    return table
