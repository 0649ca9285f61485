"""The page on which a person labels replies."""

from collections.abc import Sequence

from stakes.features.review.glossary import name_of, sentence
from stakes.features.review.requests import LabelRequest, earlier_answers
from stakes.suite import Rubric
from stakes.text import phrase
from stakes.web import FormChoice, FormQuestion, Panel, Task, serve


def ask(requests: Sequence[LabelRequest], language: str, port: int) -> None:
    def save(index: int, answers: dict[str, str]) -> None:
        request = requests[index]
        request.run.store.save_labels(request.label(*answer) for answer in answers.items())

    if requests[0].sampled:
        intro = sentence("blind")
    else:
        are_guesses = all(request.place in request.run.guessed for request in requests)
        intro = sentence("guessed") if are_guesses else sentence("picked")
    tasks = list(map(_task, requests, earlier_answers(requests)))
    serve(tasks, save, title=phrase("Review"), intro=intro, language=language, port=port)


def _task(request: LabelRequest, answers: dict[str, str]) -> Task:
    turns, references = request.material()
    panels = [Panel(phrase("Conversation"), turns=turns), *(Panel(*r) for r in references)]
    return Task(panels, [_question(request.run.rubrics[name]) for name in request.rubrics], answers)


def _question(rubric: Rubric) -> FormQuestion:
    choices = [
        FormChoice(label, name_of(label), meaning) for label, meaning in rubric.labels.items()
    ]
    return FormQuestion(rubric.name, rubric.question, choices)
