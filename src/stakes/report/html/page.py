"""The report: one offline HTML file for any number of runs."""

from collections.abc import Sequence

from stakes.outcomes import OUTCOMES
from stakes.report import doubts, figures, findings
from stakes.report.disclosure import disclosure
from stakes.report.html import links, marks, scorecard, vega
from stakes.report.html.archive import archive
from stakes.report.html.blocks import block, blocks
from stakes.report.html.render import render
from stakes.report.lineup import Section, baselines
from stakes.report.verdict.decide import NO_RULES, decide
from stakes.report.vocabulary import ROLES
from stakes.report.why.diagnosis import diagnose
from stakes.store.gate_rules import GateRules
from stakes.store.manifest import SCRIPTED
from stakes.text import say

SCRIPTS = [f"explore/{job}.js" for job in ("text", "data", "filters", "talk", "grid", "views")]


def page(chapters: Sequence[Section], language: str, rules: GateRules = NO_RULES) -> str:
    runs = [run for chapter in chapters for run in chapter.runs.values()]
    looks = marks.for_runs(name for chapter in chapters for name in chapter.runs)
    places = {run: (each, name) for each in chapters for name, run in each.runs.items()}
    return render(
        "report.html",
        language,
        script=SCRIPTS,
        is_scripted=any(
            name.startswith(SCRIPTED)
            for run in runs
            for name in (run.model, run.manifest.model.spec.name)
        ),
        chapters=chapters,
        has_charts=vega.can_draw(),
        looks=looks,
        verdict=decide(chapters, rules),
        place=places.get,
        findings_of=findings.of_section,
        turning=doubts.turning(chapters),
        tones=findings.TONES,
        layers=scorecard.LAYERS,
        scorecard=scorecard.scorecard(chapters),
        blocks=[list(blocks(chapter, looks, language)) for chapter in chapters],
        board=lambda section, name, table: block(section, {name: table}, looks, language),
        why=diagnose(chapters),
        archive=archive(chapters, language),
        words={name: say(text, language) for name, text in (OUTCOMES | ROLES).items()},
        disclosure=lambda chapter: disclosure(chapter.runs, language),
        baselines_of=baselines,
        every_line=lambda chapter: map(scorecard.line, chapter.table()),
        figures=figures,
        links=links,
    )
