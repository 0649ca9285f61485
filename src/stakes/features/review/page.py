"""`stakes review` on the page, and its results in the terminal."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs
from rich.console import Console
from rich.table import Table
from rich.text import Text

from stakes import views
from stakes.features.review.reviewing import LabelRequest, earlier_answers
from stakes.measure import agreement_views
from stakes.measure.agreement import Agreement
from stakes.metrics import ROUGH_BELOW, Metric
from stakes.report.console import plain_table, safe
from stakes.report.terminal.results import metric_table
from stakes.report.vocabulary import OUTCOMES
from stakes.suite import Rubric
from stakes.text import phrase, say
from stakes.web.server import serve
from stakes.web.tasks import FormChoice, FormQuestion, Panel, Task

_BLIND = phrase(
    "Label each reply by your own judgement. You see neither the grade nor the model's name."
)
_PICKED = phrase(
    "These replies were picked by their grade, so your labels check it but correct no rate."
)
_GUESSED = phrase(
    "The rules could only guess at these replies. Your label takes the place of the guess."
)


def ask(requests: Sequence[LabelRequest], language: str, port: int) -> None:
    def save(index: int, answers: dict[str, str]) -> None:
        request = requests[index]
        request.run.store.save_labels(request.label(*answer) for answer in answers.items())

    are_guesses = all(request.place in request.run.guessed for request in requests)
    serve(
        list(map(_task, requests, earlier_answers(requests))),
        save,
        title=phrase("Review"),
        intro=_BLIND if requests[0].sampled else _GUESSED if are_guesses else _PICKED,
        language=language,
        port=port,
    )


def _task(request: LabelRequest, answers: dict[str, str]) -> Task:
    turns, references = request.material()
    panels = [Panel(phrase("Conversation"), turns=turns), *(Panel(*r) for r in references)]
    return Task(panels, [_question(request.run.rubrics[name]) for name in request.rubrics], answers)


def _question(rubric: Rubric) -> FormQuestion:
    choices = [
        FormChoice(label, OUTCOMES.get(label) or label.replace("_", " "), meaning)
        for label, meaning in rubric.labels.items()
    ]
    return FormQuestion(rubric.name, rubric.question, choices)


def show(out: Console, suite: str, model: str, found: Agreement) -> None:
    out.print(Text.assemble("\n", safe(model, "bold cyan"), safe(f"  {suite}, {found.rubric}")))
    if found.metrics:
        out.print(metric_table(_worth_showing(found.metrics)))
    if any(metric.rough for metric in found.metrics):
        out.print(f"~ a rough interval, from fewer than {ROUGH_BELOW} units", style="dim")
    for table in agreement_views.tables(_narrowed(found)):
        out.print(safe(f"\n{say(table.title)}", "bold"))
        out.print(_table(table))
        out.print(safe(say(table.note), "dim"))
    out.print()
    for finding in sorted(agreement_views.findings(found), key=lambda f: f.tone != "warning"):
        mark, style = ("!", "yellow") if finding.tone == "warning" else ("-", "dim")
        out.print(Text.assemble((mark, style), " ", safe(f"{model} {say(finding.text)}")))


def _narrowed(found: Agreement) -> Agreement:
    """A terminal has no room for the columns of labels that nobody gave."""
    tables = found.confusion, found.picked
    cells = [(row, *cell) for table in tables for row in table for cell in table[row].items()]
    used = {label for row, column, count in cells if count for label in (row, column)}
    return replace(found, labels=[label for label in found.labels if label in used])


def _worth_showing(metrics: Sequence[Metric]) -> list[Metric]:
    """Without the rubric, which the heading names, or the labels that nobody gave."""
    return [
        structs.replace(metric, slice={k: v for k, v in metric.slice.items() if k != "rubric"})
        for metric in metrics
        if "label" not in metric.slice or metric.value or metric.baselines["uncorrected"]
    ]


def _table(view: views.Table) -> Table:
    names = (say(column).replace("_", " ") for column in view.columns)
    cells = zip(names, view.rows[0], strict=True)
    table = plain_table(*(f">{name}" if isinstance(cell, int) else name for name, cell in cells))
    for row in view.rows:
        table.add_row(*(safe(say(c) if isinstance(c, str | dict) else f"{c:,}") for c in row))
    return table
