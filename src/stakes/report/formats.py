"""The report as Markdown, JSON or CSV."""

import io
import json
from collections.abc import Iterator, Sequence
from typing import Any

from stakes.metrics import Metric
from stakes.report import doubts, figures, findings, tables
from stakes.report import markdown as md
from stakes.report.disclosure import disclosure
from stakes.report.lineup import Section, baselines
from stakes.report.records import write_records
from stakes.report.verdict import text as verdict_text
from stakes.report.verdict.decide import decide
from stakes.report.vocabulary import clauses
from stakes.results.recorded import Recorded, Results
from stakes.store.gate_rules import GateRules
from stakes.store.manifest import spelt
from stakes.text import phrase, say


def as_json(runs: Sequence[Recorded], language: str) -> str:
    results = Results(None, [run.to_run() for run in runs])
    return json.dumps(results.to_json(), allow_nan=False) + "\n"


def as_csv(runs: Sequence[Recorded], language: str) -> str:
    """A row for each figure, with a column for each baseline."""
    stream = io.BytesIO()
    write_records(lambda: (each for run in runs for each in _records(run, language)), "csv", stream)
    return stream.getvalue().decode()


def _records(run: Recorded, language: str) -> Iterator[dict[str, Any]]:
    head = {"suite": run.manifest.suite.name, "model": run.model}
    head |= {"condition": ", ".join(spelt(run.manifest.condition))}
    for m in run.summary.metrics:
        ends = zip(("unsettled_low", "unsettled_high"), m.unsettled_range or (), strict=False)
        yield (
            {**head, "complete": run.summary.complete, "metric": m.id}
            | {"slice": ", ".join(spelt(m.slice)), "value": m.value, "low": m.low, "high": m.high}
            | {"n": m.n, "p": m.p, "caveat": say(m.caveat, language)}
            | {f"baseline_{name}": value for name, value in m.baselines.items()}
            | dict(ends)
            | ({"uncorrected": m.uncorrected.value} if m.uncorrected else {})
        )


def as_markdown(chapters: Sequence[Section], language: str, rules: GateRules) -> str:
    lede = phrase("Each figure has its 95% interval and its number of independent units.")
    parts = [*verdict_text.as_markdown(decide(chapters, rules), language), "---"]
    parts.append(say(lede, language))
    parts.append(md.with_commands(say(doubts.turning(chapters), language)))
    for section in chapters:
        parts += _chapter(section, language)
    return "\n\n".join(filter(None, parts)) + "\n"


def _chapter(section: Section, language: str) -> Iterator[str]:
    def cell(m: Metric | None) -> str:
        if m is None:
            return ""
        parts = figures.with_doubt(m), *baselines(m, section.baselines), *figures.qualifiers(m)
        return say(clauses([*parts, m.caveat]), language)

    yield f"## {md.text(say(section.title, language))}"
    yield md.text(say(section.first.manifest.suite.about, language))
    yield "\n".join(
        f"- **{say(findings.TONES[each.tone], language)}** {md.text(say(each.sentence, language))}"
        for each in findings.of_section(section)
    )
    yield md.text(" ".join(say(t, language) for t in section.untested))
    for name, board in section.boards():
        sheet = tables.table({name: board}, language)
        yield f"**{md.text(say(board.title, language))}** {md.text(name)}"
        yield md.table(sheet.columns, ([cell.text for cell in row] for row in sheet.rows))
    rows = (
        [say(next(m for m in line if m).title, language), *map(cell, line)]
        for line in section.leading()
    )
    yield md.table(["", *section.runs], rows)
    rows = (
        [term, *(next((f for f in facts if name in facts[f]), "") for name in section.runs)]
        for term, facts in disclosure(section.runs, language).items()
    )
    yield f"<details><summary>{say(phrase('Disclosure'), language)}</summary>"
    yield md.table(["", *section.runs], rows)
    yield "</details>"
