"""The report: one offline HTML file for any number of runs."""

from collections.abc import Sequence

from stakes.outcomes import OUTCOMES
from stakes.report import doubts, figures, findings
from stakes.report.disclosure import disclosure
from stakes.report.html import links, marks, scorecard, transcripts
from stakes.report.html.blocks import block, blocks
from stakes.report.html.render import render
from stakes.report.lineup import Section, baselines
from stakes.report.vocabulary import ROLES
from stakes.store.manifest import SCRIPTED
from stakes.text import say

CHAPTER_FINDINGS = 5


def page(chapters: Sequence[Section], language: str) -> str:
    runs = [run for chapter in chapters for run in chapter.runs.values()]
    looks = marks.for_runs(name for chapter in chapters for name in chapter.runs)
    first, more = findings.headlines(chapters)
    return render(
        "report.html",
        language,
        script="report.js",
        is_scripted=any(run.manifest.model.spec.name.startswith(SCRIPTED) for run in runs),
        chapters=chapters,
        looks=looks,
        first_findings=first,
        more_findings=more,
        findings_of=lambda chapter: findings.headlines([chapter], CHAPTER_FINDINGS),
        turning=doubts.turning(chapters),
        tones=findings.TONES,
        layers=scorecard.LAYERS,
        scorecard=scorecard.scorecard(chapters),
        blocks=[list(blocks(chapter, looks, language)) for chapter in chapters],
        board=lambda section, name, table: block(section, {name: table}, looks, language),
        archive=transcripts.archive(chapters, language),
        words={name: say(text, language) for name, text in (OUTCOMES | ROLES).items()},
        disclosure=lambda chapter: disclosure(chapter.runs, language),
        baselines_of=baselines,
        every_line=lambda chapter: map(scorecard.line, chapter.table()),
        figures=figures,
        links=links,
    )
