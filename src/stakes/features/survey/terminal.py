"""A survey's counts in the terminal."""

import math
from string import ascii_uppercase

from stakes.api.remarks import by_reason, tell_remarks
from stakes.data import problems
from stakes.features.survey.count import in_column
from stakes.features.survey.glossary import sentence
from stakes.features.survey.results import SurveyResults
from stakes.report.console import console, numeric, plain_table, quoted, safe
from stakes.text import phrase, plural, shown

_MOST_LINES = 30
_TOTALS = ("n", phrase("blank"), phrase("unreadable"), phrase("entropy"), phrase("at most"))


def show(found: SurveyResults) -> None:
    out, file = console(), found.file
    if not found.respondents:
        out.print(safe(sentence("wrote_questions", n=len(found.questions), path=file)))
        out.print(safe(sentence("how_to_count")))
        return
    answered = [each for each in found.questions if each.columns]
    apart = [phrase("not enough")] if found.suite == "dilemmas" else []
    letters = ascii_uppercase[: max(len(each.counts) for each in answered) - len(apart)]
    headings = (*letters, *apart, *_TOTALS)
    counts = plain_table(phrase("question"), *map(numeric, headings))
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
    people = plural("{n:,} respondent", "{n:,} respondents", found.respondents)
    out.print(f"{found.suite}  {shown(people)}\n", style="bold")
    out.print(counts, safe(sentence("entropy"), "dim"), "", sep="\n")
    if file:
        use = f"stakes regrade DIR --set human={quoted(file)}"
        out.print(safe(sentence("wrote_counts", path=file, command=use)), soft_wrap=True)


def remark(results: SurveyResults) -> None:
    found = results.responses
    unmatched = [
        sentence("not_counted", columns=problems.listed(headers), why=why)
        for why, headers in by_reason(found.unmatched.items())
    ]
    # A line for each distinct answer of a column.
    unreadable = [
        sentence(
            "unreadable",
            cell=in_column(problems.places_together(rows), column),
            answer=problems.shown(answer),
        )
        for (column, answer), rows in found.rows.items()
    ]
    if len(unreadable) > _MOST_LINES:
        unreadable[_MOST_LINES:] = [sentence("more_unreadable", n=len(found.unreadable))]
    tell_remarks(results, *unmatched, *unreadable)
