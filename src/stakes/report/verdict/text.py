"""The verdict at the top of a Markdown report, and of the terminal."""

from collections.abc import Iterator

from rich.console import Console
from rich.table import Table

from stakes.report import markdown as md
from stakes.report.console import plain_table, safe
from stakes.report.verdict.parts import Advice, Claim, sentence
from stakes.report.vocabulary import about, clauses
from stakes.text import Text, joined, say

_STYLES = {"go": "green", "stop": "red", "open": "yellow"}


def as_markdown(verdict: Advice, language: str) -> Iterator[str]:
    def line(text: Text) -> str:
        return md.with_commands(say(text, language))

    yield f"# {line(verdict.headline)}"
    yield from map(line, (verdict.reason, *verdict.doubts))
    if verdict.options:
        head, *rows = ([say(text, language) for text in row] for row in _rows(verdict))
        yield md.table(head, rows)
    for name, texts in _lists(verdict):
        yield f"**{line(verdict.heading(name))}**"
        yield "\n".join(f"- {line(text)}" for text in texts)
    yield line(joined([verdict.scope, verdict.method]))


def show(out: Console, verdict: Advice) -> None:
    out.print(safe(verdict.headline, f"bold {_STYLES[verdict.tone]}"))
    out.print(safe(verdict.reason))
    for text in verdict.doubts:
        out.print(safe(text, "yellow"))
    if verdict.options:
        head, *rows = _rows(verdict)
        table = plain_table(*head)
        for row in rows:
            table.add_row(*map(safe, row))
        out.print(table)
    for name, texts in _lists(verdict):
        lines = Table.grid(padding=(0, 1))
        for text in texts:
            lines.add_row(" ·", safe(text))
        out.print(safe(verdict.heading(name), "bold"), lines)
    out.print(safe(joined([verdict.scope, verdict.method]), "dim"))


def _lists(verdict: Advice) -> Iterator[tuple[str, list[Text]]]:
    lists: dict[str, list[Text]] = {
        "rules": [about(each.mark, each.text) for each in verdict.rules],
        "against": [verdict.against.text] if verdict.against else [],
        "mistakes": [
            joined([f"“{m.question}”", clauses([m.said, m.why])]) for m in verdict.mistakes
        ],
        "untested": list(verdict.untested),
    }
    return ((name, texts) for name, texts in lists.items() if texts)


def _cell(claim: Claim) -> Text:
    return (
        sentence("with_count", value=claim.text, count=claim.below) if claim.below else claim.text
    )


def _rows(verdict: Advice) -> list[list[Text]]:
    rows = [[e.name, *map(_cell, e.figures), e.status] for e in verdict.options]
    return [[verdict.heading("options"), *verdict.columns, ""], *rows]
