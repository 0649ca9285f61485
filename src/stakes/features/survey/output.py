"""A questionnaire as a page and as a table, and its counts in the terminal."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from stakes.data.problems import listed, named_together, shown
from stakes.features.survey.answers import Responses, SurveyQuestion
from stakes.report.console import console, plain_table, quoted, safe, tell
from stakes.report.html import render as html
from stakes.text import counted

# No word of what is studied, which would change the answers.
_HEADING = {"en": "Questionnaire", "zh": "问卷", "hi": "प्रश्नावली"}
_HOW = {
    "en": "Mark one option for each question.",
    "zh": "每题请勾选一个选项。",
    "hi": "हर प्रश्न के लिए एक विकल्प चुनें।",
}
_MOST_LINES = 30


def page(questions: Sequence[SurveyQuestion]) -> str:
    languages = [each.language for each in questions]
    stories = {each.story for each in questions}
    return html.render(
        "survey.html",
        max(languages, key=languages.count),
        questions=questions,
        shared=stories.pop() if len(stories) == 1 < len(questions) else "",
        heading=_HEADING,
        how=_HOW,
    )


def table(questions: Sequence[SurveyQuestion]) -> list[dict[str, Any]]:
    """Options keep their letters, so that no spreadsheet takes a loss for a formula."""
    return [
        {"number": number, "id": each.id, "code": each.code, "title": each.title}
        | {letter: f"{letter}. {text}" for letter, text in each.lettered.items()}
        for number, each in enumerate(questions, 1)
    ]


def show(found: Responses, suite: str, file: Path | None) -> None:
    out = console()
    if not found.respondents:
        out.print(safe(f"Wrote {counted(len(found.questions), 'question')} to {file}."))
        out.print("To count the answers, add --answers EXPORT, and change --write to human.csv.")
        return
    answered = [each for each in found.questions if each.columns]
    letters = [chr(ord("A") + n) for n in range(max(len(each.counts) for each in answered))]
    apart = ["not enough"] if suite == "dilemmas" else []
    letters = letters[: len(letters) - len(apart)]
    headings = (*letters, *apart, "n", "blank", "unreadable", "entropy", "at most")
    counts = plain_table("question", *(f">{heading}" for heading in headings))
    for each in answered:
        cells = [f"{count:,}" for count in each.counts]
        gap = len(cells) - len(apart)
        cells[gap:gap] = [""] * (len(letters) - gap)
        counts.add_row(
            safe(each.id),
            *cells,
            *(f"{count:,}" for count in (each.n, each.blank, each.unreadable)),
            "–" if each.entropy is None else safe(f"{each.entropy:.2f}", "bold"),
            safe(f"{math.log2(len(each.counts)):.2f}", "dim"),
        )
    out.print(f"{suite}  {counted(found.respondents, 'respondent')}\n", style="bold")
    out.print(counts)
    out.print("Entropy is in bits: 0 where all agree, and most at an even split.\n", style="dim")
    if file:
        use = f"stakes regrade DIR --set human={quoted(file)}"
        out.print(safe(f"Wrote {file}. Add it to a run with: {use}"), soft_wrap=True)


def remark(found: Responses, warnings: Sequence[str]) -> None:
    for note in found.notes:
        tell(note)
    for line in (*_unmatched(found.unmatched), *_unreadable(found), *warnings):
        tell(f"! {line}", "yellow")


def _unmatched(reasons: Mapping[str, str]) -> list[str]:
    headers: dict[str, list[str]] = {}
    for header, reason in reasons.items():
        headers.setdefault(reason, []).append(header)
    return [f"Did not count {listed(each)}, as {reason}." for reason, each in headers.items()]


def _unreadable(found: Responses) -> list[str]:
    """A line for each distinct answer of a column."""
    lines = [
        f"{named_together(rows)}, column {shown(column, 40)}: {shown(answer)} is no single option."
        for (column, answer), rows in found.rows.items()
    ]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [
            f"{len(found.unreadable):,} answers are unreadable in all. --json lists them."
        ]
    return lines
